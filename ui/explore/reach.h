#pragma once

#include "core/ir/graph.h"

#include <vector>

/// The sets of nodes that one can focus on. Each includes the nodes that it starts from, stays in the block of the
/// first, and is linear in what it visits.
namespace fuselens::ui {

/// Up to two operands or users away.
std::vector<NodeId> neighbourhoodOf(const Graph& graph, const std::vector<NodeId>& nodes);
std::vector<NodeId> ancestorsOf(const Graph& graph, const std::vector<NodeId>& nodes);
std::vector<NodeId> descendantsOf(const Graph& graph, const std::vector<NodeId>& nodes);
/// All that lies on a path from one of the nodes to another.
std::vector<NodeId> pathsBetween(const Graph& graph, const std::vector<NodeId>& nodes);

} // namespace fuselens::ui
