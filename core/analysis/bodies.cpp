#include "core/analysis/bodies.h"

#include "core/ir/traversal.h"

#include <algorithm>

namespace fuselens::analysis {

std::vector<BlockId> bodiesRunBy(const ops::Call& call)
{
    const Graph& graph = call.graph();
    std::vector<BlockId> bodies = call.node().bodies;
    if (!call.has(ops::ControlFlow))
        return bodies;
    for (const ValueId operand : call.node().operands) {
        // In a broken graph a module could be an operand of a call inside itself.
        const NodeId holder = graph.producer(operand);
        const NodeId caller = holder ? ancestorIn(graph, graph.blockOf(holder), call.id()) : NodeId();
        if (caller && graph.precedes(holder, caller) && graph.node(holder).kind == NodeKind::Parameter)
            bodies.insert(bodies.end(), graph.node(holder).bodies.begin(), graph.node(holder).bodies.end());
    }
    return bodies;
}

bool anyCallWithin(const Graph& graph, NodeId node, const std::function<bool(const ops::Call&)>& test)
{
    const ops::Call call = ops::bind(graph, node);
    return test(call) || std::ranges::any_of(bodiesRunBy(call), [&](BlockId body) {
               return std::ranges::any_of(allNodes(graph, body),
                                          [&](NodeId inner) { return test(ops::bind(graph, inner)); });
           });
}

bool hasWithin(const Graph& graph, NodeId node, ops::Trait traits)
{
    return anyCallWithin(graph, node, [=](const ops::Call& call) { return call.has(traits); });
}

} // namespace fuselens::analysis
