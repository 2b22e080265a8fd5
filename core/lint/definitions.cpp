#include "core/lint/definitions.h"

#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/mlir/memory.h"

#include <fmt/core.h>

#include <unordered_map>
#include <unordered_set>

namespace fuselens::lint {

namespace {

/// The shortest chain of operands that leads from `user` on to `producer`, in the direction that data flows.
std::vector<NodeId> pathBetween(const Graph& graph, NodeId user, NodeId producer, std::size_t& budget)
{
    std::unordered_map<NodeId, NodeId> feeds{{producer, NodeId()}};
    std::vector<NodeId> queue{producer};
    for (std::size_t i = 0; i < queue.size() && !feeds.contains(user); ++i) {
        for (const ValueId operand : graph.node(queue[i]).operands) {
            if (budget == 0)
                return {};
            --budget;
            if (const NodeId source = graph.producer(operand); source && feeds.emplace(source, queue[i]).second)
                queue.push_back(source);
        }
    }
    std::vector<NodeId> path;
    for (NodeId at = feeds.contains(user) ? user : NodeId(); at; at = feeds.at(at))
        path.push_back(at);
    return path;
}

std::string cycleText(const Graph& graph, const std::vector<NodeId>& cycle)
{
    constexpr std::size_t mostNamed = 8;
    std::string text;
    for (std::size_t i = 0; i < cycle.size() && i < mostNamed; ++i)
        text += nameOf(graph, cycle[i]) + " → ";
    if (cycle.size() > mostNamed)
        text += fmt::format("({} more) → ", cycle.size() - mostNamed);
    return text + nameOf(graph, cycle.front());
}

} // namespace

void checkDefinitions(const Graph& graph, NodeId id, std::size_t& budget, std::vector<Finding>& found)
{
    const Node& node = graph.node(id);
    std::unordered_set<ValueId> reported;
    for (std::uint32_t slot = 0; slot < node.operands.size(); ++slot) {
        const ValueId value = node.operands[slot];
        const Reach reach = reachOf(graph, value, id);
        const bool closesLoop = reach == Reach::Late && ops::mlir::beginsBlock(graph, node);
        if (reach == Reach::Fine || closesLoop || !reported.insert(value).second)
            continue;

        const NodeId producer = graph.producer(value);
        Finding finding{.rule = "defined-before-use", .node = id, .slot = slot};
        finding.message =
            fmt::format("{} {}, ", node.kind == NodeKind::Output ? "The graph returns" : nameOf(graph, id) + " reads",
                        graph.value(value).name);
        if (producer)
            finding.related = {producer};

        if (reach == Reach::Missing) {
            finding.message += "which nothing defines.";
        } else if (reach == Reach::OutOfScope) {
            const NodeId owner = graph.parent(producer);
            finding.message += ancestorIn(graph, graph.blockOf(producer), id)
                ? "which is defined outside a body that can only read its own inputs."
                : fmt::format("which exists only inside a body of {}.", owner ? nameOf(graph, owner) : "no node");
        } else if (std::vector<NodeId> cycle = pathBetween(graph, id, producer, budget); !cycle.empty()) {
            finding.message += fmt::format("which closes the cycle {}.", cycleText(graph, cycle));
            finding.related.insert(finding.related.end(), cycle.begin() + 1,
                                   std::max(cycle.begin() + 1, cycle.end() - 1));
        } else {
            finding.message += "which is only defined later.";
        }
        found.push_back(std::move(finding));
    }
}

} // namespace fuselens::lint
