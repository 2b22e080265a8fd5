#pragma once

#include "core/editing/edits.h"
#include "core/trace/trace.h"

/// The `.fuselens` file: graphs, pipeline, edits, inputs and view, with no reference to any other file.
/// docs/editing.md describes the format. Any thread may read or write one.
namespace fuselens::trace {

inline constexpr int workspaceVersion = 1;
inline constexpr const char* workspaceVersionKey = "fuselens_workspace";
inline constexpr const char* workspaceExtension = ".fuselens";

struct WorkspaceView {
    std::size_t position = 0;
    std::vector<NodeName> selection{};
    std::string sides = "both"; ///< Or "before", or "after".
};

struct Workspace {
    std::string title{}, format{}; ///< Of what was first opened.
    Pipeline pipeline{};
    WorkspaceView view{};

    // Reading fills these in.
    std::vector<std::string> notices{};
    std::vector<std::string> withheld{}; ///< The commands of the external stages that it switched off.
};

/// `earlier` saves running the stages that it has run. Throws Error.
std::string writeWorkspace(const Workspace& workspace, const Trace* earlier, const Progress& progress = {});

enum class Commands : std::uint8_t { Withhold, Run };

/// Runs the pipeline as far as its last edit. Edits that no longer give the graph that they gave when they were saved
/// are replaced by that graph, and a notice says so. Throws an Error located in `file`.
Workspace readWorkspace(const std::string& bytes, const std::string& file, Commands commands,
                        const Progress& progress = {});

} // namespace fuselens::trace
