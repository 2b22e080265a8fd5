#pragma once

#include "core/ir/graph.h"

#include <string>

namespace fuselens::formats {

/// For Graphviz: a box for each node, an edge for each operand, and a cluster for each nested graph.
std::string writeDot(const Graph& graph);

} // namespace fuselens::formats
