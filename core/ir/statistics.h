#pragma once

#include "core/ir/graph.h"

namespace fuselens {

/// The Calls of one block; not its inputs, parameters, constants or return, nor anything in a body. Linear.
std::size_t operatorCount(const Graph& graph, BlockId block = Graph::root);

} // namespace fuselens
