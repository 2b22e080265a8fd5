#pragma once

#include "core/lint/finding.h"

#include <vector>

namespace fuselens::lint {

enum class Reach : std::uint8_t { Fine, Missing, Late, OutOfScope };

/// Whether `value` exists by the time that `user` runs.
Reach reachOf(const Graph& graph, ValueId value, NodeId user);

/// defined-before-use. The search for cycles spends `budget`, a count of edges, so that a graph with many late operands
/// still lints in linear time; once that is gone, an operand is only called late.
void checkDefinitions(const Graph& graph, NodeId id, std::size_t& budget, std::vector<Finding>& found);

} // namespace fuselens::lint
