#include "ui/explore/reach.h"

#include "core/ir/traversal.h"
#include "core/layout/diagram.h"

namespace fuselens::ui {
namespace {

struct Ways {
    bool operands = false, users = false;
    std::size_t mostHops = SIZE_MAX;
};

std::vector<NodeId> reach(const Graph& graph, const std::vector<NodeId>& nodes, Ways ways)
{
    const BlockId block = graph.blockOf(nodes.front());
    const layout::Diagram diagram(graph, block);
    std::vector<NodeId> reached;
    std::vector<bool> seen(graph.nodeCapacity());
    const auto visit = [&](NodeId any) {
        if (const NodeId node = ancestorIn(graph, block, any); node && !seen[node.index]) {
            seen[node.index] = true;
            reached.push_back(node);
        }
    };
    std::ranges::for_each(nodes, visit);
    for (std::size_t hops = 0, next = 0; hops < ways.mostHops && next < reached.size(); ++hops) {
        for (const std::size_t end = reached.size(); next < end; ++next) {
            const NodeId node = reached[next];
            for (const ValueId value : ways.operands ? readsOf(graph, node) : std::vector<ValueId>())
                visit(graph.producer(value));
            // Sharing a constant does not make two nodes neighbours.
            if (!ways.users || (hops > 0 && ways.operands && diagram.isInlined(node)))
                continue;
            for (const ValueId value : graph.node(node).results)
                std::ranges::for_each(graph.uses(value).toVector(), [&](Use use) { visit(use.user); });
        }
    }
    return reached;
}

} // namespace

std::vector<NodeId> neighbourhoodOf(const Graph& graph, const std::vector<NodeId>& nodes)
{
    return reach(graph, nodes, {true, true, 2});
}

std::vector<NodeId> ancestorsOf(const Graph& graph, const std::vector<NodeId>& nodes)
{
    return reach(graph, nodes, {.operands = true});
}

std::vector<NodeId> descendantsOf(const Graph& graph, const std::vector<NodeId>& nodes)
{
    return reach(graph, nodes, {.users = true});
}

std::vector<NodeId> pathsBetween(const Graph& graph, const std::vector<NodeId>& nodes)
{
    std::vector<bool> above(graph.nodeCapacity());
    for (const NodeId node : ancestorsOf(graph, nodes))
        above[node.index] = true;
    std::vector<NodeId> between = descendantsOf(graph, nodes);
    std::erase_if(between, [&](NodeId node) { return !above[node.index]; });
    return between;
}

} // namespace fuselens::ui
