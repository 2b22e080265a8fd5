#pragma once

#include "core/ir/graph.h"
#include "core/ops/array/symbols.h"

#include <functional>
#include <set>

/// Choosing numbers for a graph's symbolic sizes.
namespace fuselens::eval {

/// The symbols in the types of the graph's inputs, in the order in which they appear. What is no expression counts as
/// one symbol.
std::vector<std::string> openSizesOf(const Graph& graph);

/// The whole numbers from 2 to 1,024 among the graph's arguments and small constants, the largest first.
std::vector<std::int64_t> sizeConstantsOf(const Graph& graph);

/// How many nodes of a graph accept some sizes before one refuses them; nothing if none does.
using Acceptance = std::function<std::optional<std::size_t>(const ops::SymbolValues& sizes)>;

/// Changes `sizes`, one at a time and never a `fixed` one, until the graph accepts them: to another size, to the sum,
/// difference or product of two, or to a multiple of a constant. So it finds relations such as total = past + seq.
/// Nothing if `mostTries` do not find any.
std::optional<ops::SymbolValues> relatedSizes(ops::SymbolValues sizes, const std::set<std::string>& fixed,
                                              const std::vector<std::int64_t>& constants, const Acceptance& accepts,
                                              int mostTries);

} // namespace fuselens::eval
