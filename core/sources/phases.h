#pragma once

#include "core/sources/series.h"

/// torch.compile works on four programs in turn, and no pass turns one into the next.
namespace fuselens::trace {

enum class Phase : std::uint8_t { Unknown, PreGrad, Joint, Forward, Backward };

/// "joint graph"
std::string_view titleOf(Phase phase);

/// From the names that Dynamo and AOTAutograd give to inputs, and from `title`, which is a file's name or a log's line.
/// A graph for inference counts as a forward graph.
Phase phaseOf(const Graph& graph, std::string_view title);

/// Whether the dumps may be of several phases, going by the files' names and first lines.
bool mayMixPhases(const std::vector<std::string>& paths);

/// Cuts the dumps wherever another program begins: the next phase, or the next graph after a graph break. This reads
/// them. One that cannot be read stays with the dump before it. `paths` has the file of each.
std::vector<Series> splitIntoPhases(Series series, const std::vector<std::string>& paths, const Progress& progress);

} // namespace fuselens::trace
