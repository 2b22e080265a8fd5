#pragma once

#include "core/analysis/types.h"
#include "core/rewrite/rewriter.h"

#include <string>
#include <string_view>
#include <vector>

/// Copies of some nodes of a graph. Of the nodes given, those count that share a block with the first.
namespace fuselens::trace {

/// A graph of its own: what they read becomes its inputs, and what others read of them, or nobody does, its outputs.
/// Constants and parameters that they read come along. Throws Error if there is nothing to take.
Graph extractNodes(const Graph& graph, const analysis::Types& types, const std::vector<NodeId>& nodes);

/// `.flg` for the clipboard, in which what they read from elsewhere dangles.
std::string fragmentOf(const Graph& graph, const std::vector<NodeId>& nodes);

/// Inserts a fragment's nodes under fresh names, and returns them. An operand from outside it is joined to the value
/// of the same name, if there is one. Throws Error.
std::vector<NodeId> pasteFragment(Rewriter& rewriter, std::string_view fragment, Position forInputs,
                                  Position forOthers);

} // namespace fuselens::trace
