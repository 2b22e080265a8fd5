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

/// A stage that turns the graph into the next dump. A dump that cannot be read fails only its own stage.
Stage dumpStage(std::string name, DumpReader read);
Stage dumpStage(std::string name, std::shared_ptr<const Graph> graph);
/// The graph of a stage that dumpStage made. Throws Error.
Graph dumpOf(const Stage& stage, const Progress& progress = {});

inline constexpr std::chrono::seconds defaultTimeout{60};

/// A stage that runs a program, with no shell. `command` is split at blanks outside quotes. `{in}` stands for a file
/// that holds the graph in its own dialect and `{out}` for the file to write, or `{in.flg}` and `{out.flg}` for .flg
/// files. Standard input and output stand in for whichever is left out. Throws Error if `command` cannot be split.
Stage externalStage(std::string name, const std::string& command, std::chrono::seconds timeout = defaultTimeout);
/// The command of a stage that externalStage made.
std::optional<std::string> commandOf(const Stage& stage);

/// An external stage that a Trace will run afresh, for when its program has changed. Any other stage is left as it is.
Stage renewed(Stage stage);

/// The usual extension, with its dot, of a file in the graph's own dialect.
std::string sourceExtension(const Graph& graph);

} // namespace fuselens::trace
