#pragma once

#include "core/ir/graph.h"

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

/// A node's arguments as text that a user can change, in the syntax of `.flg`.
namespace fuselens::trace {

/// "%x", "[%a, %b]", "dim=1". A large tensor is only referred to.
std::vector<std::string> argumentTexts(const Graph& graph, NodeId node);

/// The node with the arguments in `text`: those of argumentTexts, changed at will, with commas between. Throws Error.
Node withArguments(const Graph& graph, NodeId node, std::string_view text);

/// Reads "Conv2d" or "torch.nn.ReLU(inplace=True)". Throws Error.
std::shared_ptr<const Module> parseModule(const std::string& text);

/// The values that a node of `block` can read, by name. Linear.
std::unordered_map<std::string, ValueId> valuesInReach(const Graph& graph, BlockId block);

} // namespace fuselens::trace
