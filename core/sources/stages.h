#pragma once

#include "core/trace/pipeline.h"

#include <chrono>
#include <functional>
#include <optional>
#include <string>

/// The stages that come from the user's own compiler.
namespace fuselens::trace {

/// Gives a graph, on any thread and any number of times. Throws Error.
using DumpReader = std::function<Graph(const Progress& progress)>;

/// A Remark that was made outside this Trace, on nodes that go by their qualified names in the dump before.
struct RecordedRemark {
    std::string guard;
    std::vector<std::string> nodes;
    std::string blame;
    std::string message;
};

/// In place of a guard: the nodes were merged into the last of them, in this order. It becomes a Detail of that Step.
inline constexpr std::string_view mergeGuard = "merged";

/// A stage that turns the graph into the next dump. A dump that cannot be read fails only its own stage.
Stage dumpStage(std::string name, DumpReader read);
Stage dumpStage(std::string name, std::shared_ptr<const Graph> graph);
Stage dumpStage(std::string name, DumpReader read, std::vector<RecordedRemark> remarks);
Stage restoreDumpStage(std::string name, const SavedStage& saved);

inline constexpr std::chrono::seconds defaultTimeout{60};
/// A user's number of seconds, cut to what a timer can hold.
std::chrono::seconds timeoutOf(std::size_t seconds);

/// A stage that runs a program, with no shell. `command` is split at blanks outside quotes. `{in}` stands for a file
/// that holds the graph in its own dialect and `{out}` for the file to write, or `{in.flg}` and `{out.flg}` for .flg
/// files. Standard input and output stand in for whichever is left out. Throws Error if `command` cannot be split.
Stage externalStage(std::string name, const std::string& command, std::chrono::seconds timeout = defaultTimeout);
Stage restoreExternalStage(std::string name, const SavedStage& saved);

/// The usual extension, with its dot, of a file in the graph's own dialect.
std::string sourceExtension(const Graph& graph);

} // namespace fuselens::trace
