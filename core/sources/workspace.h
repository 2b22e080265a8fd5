#pragma once

#include "core/editing/edits.h"
#include "core/trace/trace.h"

/// The `.fuselens` file: graphs, pipeline, edits, inputs and view, with no reference to any other file.
/// docs/editing.md describes the format. Any thread may read or write one.
namespace fuselens::trace {

inline constexpr int workspaceVersion = 2;
inline constexpr const char* workspaceVersionKey = "fuselens_workspace";
inline constexpr const char* workspaceExtension = ".fuselens";

class Consent;
class WeightsFile;

/// `.flg` that has been typed over the graph at a position, and not applied.
struct DraftText {
    std::string text{};
    std::size_t position = 0;
    std::vector<Tensor> held{};
};

struct WorkspaceView {
    std::size_t position = 0;
    std::vector<NodeName> selection{};
    std::string sides = "both"; ///< Or "before", or "after".
    std::optional<DraftText> draft{};
};

struct Workspace {
    std::string title{}, format{}; ///< Of what was first opened.
    Pipeline pipeline{};
    WorkspaceView view{};

    // Reading fills these in.
    std::vector<std::string> notices{};
    std::vector<std::string> withheld{}; ///< The commands of the external stages that it switched off.
    std::shared_ptr<Consent> consent{};  ///< Its external stages fail until this is given for their commands.
};

/// `earlier` saves running the stages that it has run. Throws Error.
std::string writeWorkspace(const Workspace& workspace, const Trace* earlier, const Progress& progress = {});

/// With the tensors in a file beside it, where readWorkspace() finds them.
std::string writeWorkspace(const Workspace& workspace, const Trace* earlier, WeightsFile& weights,
                           const Progress& progress);

/// Run covers only the stages that were saved switched on, whose commands are the ones in `withheld`.
enum class Commands : std::uint8_t { Withhold, Run };

/// Runs the pipeline as far as its last edit. Edits that no longer give the graph that they gave when they were saved
/// are replaced by that graph, and a notice says so. Throws an Error located in `file`.
Workspace readWorkspace(const std::string& bytes, const std::string& file, Commands commands,
                        const Progress& progress = {});

} // namespace fuselens::trace
