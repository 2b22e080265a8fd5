#include "core/judge/inductor_order.h"

#include "core/rewrite/rewriter.h"

#include <queue>

namespace fuselens::trace {

bool leavesSortingForLater(const Stage& stage)
{
    return stage.behaviour()->leavesSortingForLater();
}

bool isLateOperand(const Graph& graph, const lint::Finding& finding)
{
    if (finding.rule != "defined-before-use" || !finding.slot)
        return false;
    const NodeId producer = graph.producer(graph.node(finding.node).operands.at(*finding.slot));
    return producer && graph.blockOf(producer) == Graph::root && graph.blockOf(finding.node) == Graph::root;
}

std::optional<Graph> sortedByOperands(Graph graph)
{
    const Graph original = graph;
    const auto isLater = [&](NodeId a, NodeId b) { return original.precedes(b, a); };
    std::priority_queue<NodeId, std::vector<NodeId>, decltype(isLater)> ready(isLater);
    std::vector<std::size_t> awaited(original.nodeCapacity());
    for (const NodeId id : original.nodes()) {
        for (const ValueId operand : original.node(id).operands)
            awaited[id.index] += original.producer(operand) ? 1 : 0;
        if (awaited[id.index] == 0)
            ready.push(id);
    }
    Rewriter rewriter(graph);
    Position place{Graph::root, {}};
    std::size_t placed = 0;
    for (; !ready.empty(); ++placed) {
        const NodeId id = ready.top();
        ready.pop();
        rewriter.move(id, place);
        place.after = id;
        for (const ValueId result : original.node(id).results) {
            for (const Use use : original.uses(result)) {
                if (original.blockOf(use.user) == Graph::root && --awaited[use.user.index] == 0)
                    ready.push(use.user);
            }
        }
    }
    return placed == original.nodeCount(Graph::root) ? std::optional(std::move(graph)) : std::nullopt;
}

} // namespace fuselens::trace
