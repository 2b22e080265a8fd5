#pragma once

#include "core/ir/graph.h"

#include <string>

namespace fuselens::ops {

/// A node's operator as its own file names it, without namespace or overload: "Gemm", "view", "BiasGelu", or a
/// module's class. For a fused node, and for any node that is no Call, the same as operatorName.
std::string writtenName(const Graph& graph, NodeId id);

} // namespace fuselens::ops
