#pragma once

#include "core/ir/traversal.h"
#include "core/lint/finding.h"

#include <vector>

namespace fuselens::lint {

using fuselens::Reach;
using fuselens::reachOf;

/// defined-before-use. The search for cycles spends `budget`, a count of edges, so that a graph with many late operands
/// still lints in linear time; once that is gone, an operand is only called late.
void checkDefinitions(const Graph& graph, NodeId id, std::size_t& budget, std::vector<Finding>& found);

} // namespace fuselens::lint
