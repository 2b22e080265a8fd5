#pragma once

#include "core/ops/call.h"

#include <functional>

namespace fuselens::analysis {

/// The graphs that a call runs: its own bodies, or the nested FX modules that a higher-order call takes as operands.
std::vector<BlockId> bodiesRunBy(const ops::Call& call);

/// Whether `test` holds for the node, or for one in the graphs that it runs.
bool anyCallWithin(const Graph& graph, NodeId node, const std::function<bool(const ops::Call&)>& test);
/// Whether the node, or one in the graphs that it runs, has any of these traits.
bool hasWithin(const Graph& graph, NodeId node, ops::Trait traits);

} // namespace fuselens::analysis
