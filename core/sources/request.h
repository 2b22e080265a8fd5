#pragma once

#include "core/formats/formats.h"
#include "core/sources/declarations.h"
#include "core/trace/pipeline.h"

#include <optional>
#include <string>
#include <vector>

namespace fuselens::trace {

/// What to open and what to run on it, in the words of the command line. The window makes the same.
struct Request {
    std::vector<std::string> paths{};
    std::optional<std::string> pasted{}; ///< Text to read instead of `paths`.
    std::optional<std::size_t> graph{};  ///< Which graph of a file that holds several, from 0.
    Declarations declarations{};
    std::string inputsFolder{};
    std::string dtypeSpec{};

    std::string passes{};                         ///< A comma-separated list.
    std::vector<std::string> externalPasses{};    ///< Each "NAME=COMMAND {in} {out}".
    std::optional<std::size_t> externalTimeout{}; ///< In seconds.
    std::string rulesFile{};
    std::vector<std::string> ignoredGuards{}; ///< Each "PASS:GUARD".
    std::optional<std::uint64_t> seed{};
    std::optional<std::size_t> memoryLimit{}; ///< In bytes.
    bool runsSavedCommands = false;           ///< Otherwise a workspace's external stages are switched off.
    bool namesMayBeGone = false;              ///< Whether to pass over a declaration of a name that the graph lacks.
    JudgingOptions judging{};
    bool playsSchedule =
        false;               ///< Whether Inductor's lowering and merges follow the dumps, if no passes are asked for.
    std::string fusionLog{}; ///< The text of XLA's, for a folder that has none beside it.

    bool operator==(const Request&) const = default;
};

/// The versions of one program among the graphs of a log or an Inductor debug folder.
struct Lineage {
    std::string title;
    std::size_t graph = 0;    ///< What Request::graph must be to open it.
    std::size_t length = 0;   ///< How many graphs it has.
    bool hasSchedule = false; ///< Whether Inductor's kernels follow them. A log is searched only with playsSchedule.
};

struct Opened {
    Pipeline pipeline;
    /// The first file as it was read, with all its graphs and notices.
    formats::Dump dump;
    std::size_t graph = 0;               ///< The one of those that is the pipeline's input.
    std::vector<Lineage> lineages{};     ///< Empty unless there are several.
    std::size_t lineage = 0;             ///< The one of those that is open.
    std::vector<std::string> withheld{}; ///< The commands of a workspace that were switched off.
};

/// "resnet18.onnx", "3 files", "Pasted text"
std::string titleOf(const Request& request);
bool isWorkspace(const Request& request);

/// The stages that `passes` names, external ones included. Throws Error.
std::vector<Stage> passStagesOf(const Request& request);

/// Reads the first graph and makes the stages, without running any. Throws Error.
///
/// A folder or several files give a stage for each later dump, ahead of the passes. So does a log, unless passes are
/// asked for: the chosen graph is followed by the rest of its lineage, and the longest lineage is the default.
/// A workspace gives its own pipeline, followed by the passes.
Opened open(const Request& request, const Progress& progress = {});

/// What to open so that the files are read again and told all that `pipeline`, which came from them, has been told.
Request toReopen(Request request, const Pipeline& pipeline);

/// Tells the input and every dump more types and classes, and loads the inputs in `inputsFolder` unless that is empty.
/// Throws Error.
Pipeline redeclared(Pipeline pipeline, const Declarations& more, const std::string& inputsFolder);

} // namespace fuselens::trace
