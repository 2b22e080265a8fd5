#pragma once

#include "core/trace/edits.h"
#include "ui/canvas/view_options.h"
#include "ui/document/document.h"

/// The `.fuselens` file: graphs, pipeline, edits, inputs and view, with no reference to any other file.
/// docs/editing.md describes the format. Any thread may read or write one.
namespace fuselens::ui {

inline constexpr int workspaceVersion = 1;
inline constexpr QLatin1String workspaceExtension(".fuselens");

struct WorkspaceView {
    std::size_t position = 0;
    std::vector<trace::NodeName> selection{};
    Sides sides = Sides::Both;
};

struct Workspace {
    Source source; ///< Only its title and format are saved.
    trace::Pipeline pipeline;
    WorkspaceView view{};
    /// The commands of the external stages that reading switched off.
    QStringList withheld{};
};

/// `earlier` saves running the stages that it has run. Throws Error.
std::string writeWorkspace(const Workspace& workspace, const trace::Trace* earlier, const Progress& progress = {});

enum class Commands : std::uint8_t { Withhold, Run };

/// Runs the pipeline as far as its last edit. Edits that no longer give the graph that they gave when they were saved
/// are replaced by that graph, and a notice says so. Throws an Error located in `file`.
Workspace readWorkspace(const std::string& bytes, const std::string& file, Commands commands,
                        const Progress& progress = {});

} // namespace fuselens::ui
