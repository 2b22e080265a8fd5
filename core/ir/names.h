#pragma once

#include "core/ir/graph.h"

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

/// What nodes are called in messages, JSON and drawings.
namespace fuselens {

/// The node's own name, else its first result's, else "output" or its operator's spelling.
const std::string& nameOf(const Graph& graph, NodeId node);

/// As nameOf, after the name of each isolated body around the node: "fusion_group_0/3".
std::string qualifiedName(const Graph& graph, NodeId node);
std::vector<std::string> qualifiedNames(const Graph& graph, const std::vector<NodeId>& nodes);

/// The nodes that have each of some qualified names, in program order.
using Bearers = std::unordered_map<std::string, std::vector<NodeId>>;
/// One sweep over the graph's NameTags.
Bearers bearersOf(const Graph& graph, const std::vector<std::string>& names);

/// The first node with this qualified name, else the first with a result of this name, else no id. Linear.
NodeId nodeNamed(const Graph& graph, std::string_view name);

} // namespace fuselens
