#pragma once

#include "core/ir/graph.h"

#include <vector>

/// Walks over a Graph. All are safe on broken graphs.
namespace fuselens {

/// The nodes of `block` and of every body below it in program order, each owner ahead of its bodies.
std::vector<NodeId> allNodes(const Graph& graph, BlockId block = Graph::root);
/// `block` and every body below it, outer ones first.
std::vector<BlockId> allBlocks(const Graph& graph, BlockId block = Graph::root);

/// The Input nodes of a block, in order. Costs the length of the block.
std::vector<NodeId> inputsOf(const Graph& graph, BlockId block = Graph::root);
/// What a block returns, flattened: an Operand of its Output node or a literal for each leaf. A dict gives its values.
std::vector<Attribute> outputLeaves(const Graph& graph, BlockId block = Graph::root);

/// `node` if it lies in `block`, else the node of `block` whose body holds it at some depth, else no id.
NodeId ancestorIn(const Graph& graph, BlockId block, NodeId node);
/// The nearest isolated block around `block`, or itself: the reach of its names.
BlockId namingScope(const Graph& graph, BlockId block);
/// Program order across blocks; an owner comes ahead of its bodies.
bool comesFirst(const Graph& graph, NodeId a, NodeId b);

enum class Reach : std::uint8_t { Fine, Missing, Late, OutOfScope };

/// Whether `value` exists by the time that `user` runs.
Reach reachOf(const Graph& graph, ValueId value, NodeId user);

/// The distinct nodes that read any result of `node`, in program order.
std::vector<NodeId> usersOf(const Graph& graph, NodeId node);
/// The distinct values that the bodies of `node` read from outside it.
std::vector<ValueId> capturesOf(const Graph& graph, NodeId node);
/// The operands of `node`, then its captures: all that must exist before it runs.
std::vector<ValueId> readsOf(const Graph& graph, NodeId node);

} // namespace fuselens
