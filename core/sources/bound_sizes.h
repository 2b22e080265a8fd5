#pragma once

#include "core/ir/graph.h"

#include <map>

/// Giving numbers to a graph's symbolic sizes.
namespace fuselens::trace {

using Sizes = std::map<std::string, std::int64_t>;

/// In place of a number: makes a size that was bound symbolic again.
inline constexpr std::int64_t leftOpen = -1;

/// Puts the numbers into every declared type. The graph remembers its symbols, also when saved as `.flg`, so that a
/// later call can bind them otherwise; those that it does not name keep their numbers. Throws Error if an extent comes
/// out negative.
Graph bindSizes(Graph graph, const Sizes& sizes);

/// The symbols in the types of the graph's inputs and parameters, each with its number or `leftOpen`.
Sizes inputSizesOf(const Graph& graph);
/// The same, for all its values.
Sizes allSizesOf(const Graph& graph);

/// Call when a value is given a new type, which then no longer follows the symbols of the old one.
void forgetSymbols(Value& value);

} // namespace fuselens::trace
