#pragma once

#include "core/ir/graph.h"

#include <string>

/// The user's definitions of unknown operators, as `.flg` subroutines. docs/accuracy.md describes them.
namespace fuselens::trace {

/// Whether the node calls a function that has no meaning.
bool isDefinable(const Graph& graph, NodeId node);

/// Gives each unknown call the first definition that fits it, in place of any that it had. An empty text changes
/// nothing. Throws an Error with the line.
Graph define(const Graph& graph, const std::string& definitions);

/// `definitions` with one more, and with a header for the graph's dialect if it was empty.
std::string withDefinition(std::string definitions, const Graph& graph, const std::string& addition);

/// A definition of the node's operator that lacks only what it computes.
std::string blankDefinition(const Graph& graph, NodeId node);

/// For the graphs on either side of the Step that made the node. Throws Error if the nodes that it replaced do not
/// compute its results from its operands.
std::string definitionAsReplaced(const Graph& before, const Graph& after, NodeId node);

} // namespace fuselens::trace
