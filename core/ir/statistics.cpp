#include "core/ir/statistics.h"

#include <algorithm>

namespace fuselens {

std::size_t operatorCount(const Graph& graph, BlockId block)
{
    const auto nodes = graph.nodes(block);
    return static_cast<std::size_t>(
        std::count_if(nodes.begin(), nodes.end(), [&](NodeId id) { return graph.node(id).kind == NodeKind::Call; }));
}

} // namespace fuselens
