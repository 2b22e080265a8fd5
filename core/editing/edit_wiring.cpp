#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/editing/edit_verbs.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/passes/fuse_selection.h"
#include "core/rewrite/outline.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace fuselens::trace {

namespace {

/// Distinct, in program order, and without the Output nodes, which every block keeps.
std::vector<NodeId> ordinaryNodes(const EditSite& site)
{
    std::vector<NodeId> nodes = site.nodes;
    std::erase_if(nodes, [&](NodeId id) { return site.graph.node(id).kind == NodeKind::Output; });
    if (nodes.empty())
        throw Error("That cannot be done to the output itself; select the nodes that it returns.");
    std::ranges::sort(nodes, [&](NodeId a, NodeId b) { return comesFirst(site.graph, a, b); });
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    return nodes;
}

std::string listOf(const Graph& graph, const std::vector<NodeId>& nodes)
{
    return listed(qualifiedNames(graph, nodes), 4);
}

bool mentionsOperand(const Attribute& attribute)
{
    std::vector<std::uint32_t> mentioned;
    attribute.collectSlots(mentioned);
    return !mentioned.empty();
}

/// Adds to the node's list of operands if it has one, as cat does, and otherwise after its positional arguments.
void appendOperand(Node& node, ValueId value)
{
    const Attribute operand = node.addOperand(value);
    const auto list = std::ranges::find_if(node.arguments, [&](const Argument& argument) {
        return argument.value.isSequence() && (node.kind == NodeKind::Output || mentionsOperand(argument.value));
    });
    if (list != node.arguments.end()) {
        Arguments items = list->value.items();
        items.push_back({{}, operand});
        list->value = Attribute::nest(list->value.kind(), std::move(items));
    } else {
        const auto named =
            std::ranges::find_if(node.arguments, [](const Argument& each) { return !each.name.empty(); });
        node.arguments.insert(named, {{}, operand});
    }
    node.renumberOperands();
}

/// Drops each operand that `goes`, however deep. In a dictionary it becomes None.
Arguments without(const Arguments& arguments, const std::function<bool(std::uint32_t slot)>& goes)
{
    Arguments kept;
    for (const Argument& argument : arguments) {
        const Attribute& value = argument.value;
        if (value.isSequence())
            kept.push_back({argument.name, Attribute::nest(value.kind(), without(value.items(), goes))});
        else if (!value.asSlot() || !goes(*value.asSlot()))
            kept.push_back({argument.name, value.withOperands([&](std::uint32_t slot) {
                                return goes(slot) ? Attribute() : Attribute::operand(slot);
                            })});
    }
    return kept;
}

void stopReturning(Rewriter& rewriter, const std::vector<NodeId>& nodes)
{
    const Graph& graph = rewriter.graph();
    const std::unordered_set<NodeId> dropped(nodes.begin(), nodes.end());
    std::unordered_set<BlockId> done;
    for (const NodeId id : nodes) {
        const NodeId output = graph.output(graph.blockOf(id));
        if (!output || !done.insert(graph.blockOf(id)).second)
            continue;
        Node node = graph.node(output);
        const auto goes = [&](std::uint32_t slot) { return dropped.contains(graph.producer(node.operands[slot])); };
        node.arguments = without(node.arguments, goes);
        node.renumberOperands();
        if (node.operands != graph.node(output).operands)
            rewriter.update(output, std::move(node));
    }
}

} // namespace

bool pullOperandsAhead(Rewriter& rewriter, NodeId node)
{
    const Graph& graph = rewriter.graph();
    std::vector<NodeId> late, pending{node};
    std::unordered_set<NodeId> seen;
    while (!pending.empty()) {
        const NodeId reader = pending.back();
        pending.pop_back();
        for (const ValueId value : readsOf(graph, reader)) {
            const NodeId producer = graph.producer(value);
            if (producer == node)
                return false;
            if (producer && graph.blockOf(producer) == graph.blockOf(node) && graph.precedes(node, producer)
                && seen.insert(producer).second) {
                late.push_back(producer);
                pending.push_back(producer);
            }
        }
    }
    std::ranges::sort(late, [&](NodeId a, NodeId b) { return graph.precedes(a, b); });
    for (const NodeId id : late)
        rewriter.move(id, graph.before(node));
    return true;
}

Step connectNodes(const EditSite& site)
{
    const Graph& graph = site.graph;
    const NodeId from = site.nodes[0], to = site.nodes[1];
    if (site.command.result >= graph.node(from).results.size())
        throw Error(fmt::format("{} has no such result.", nameOf(graph, from)));
    Node user = graph.node(to);
    if (user.kind != NodeKind::Call && user.kind != NodeKind::Output)
        throw Error(fmt::format("{} takes no operands.", nameOf(graph, to)));

    const ValueId value = graph.node(from).results[site.command.result];
    if (site.command.slot < user.operands.size())
        user.operands[site.command.slot] = value;
    else
        appendOperand(user, value);
    if (user.operands == graph.node(to).operands)
        return {};
    site.rewriter.update(to, std::move(user));
    const NodeId reader = ancestorIn(graph, graph.blockOf(from), to);
    const bool acyclic = !reader || pullOperandsAhead(site.rewriter, reader);
    return {.summary = fmt::format("Connected {} to {}.", graph.value(value).name, nameOf(graph, to)),
            .why = acyclic ? "" : "That makes a cycle."};
}

Step deleteNodes(const EditSite& site)
{
    Step step{.consumed = ordinaryNodes(site)};
    step.summary = fmt::format("Deleted {}.", listOf(site.graph, step.consumed));
    stopReturning(site.rewriter, step.consumed);
    for (const NodeId id : step.consumed) {
        if (site.graph.contains(id))
            site.rewriter.erase(id);
    }
    return step;
}

Step bypassNodes(const EditSite& site)
{
    const Graph& graph = site.graph;
    Step step{.why = "Each user reads the first operand instead.", .consumed = ordinaryNodes(site)};
    step.summary = fmt::format("Bypassed {}.", listOf(graph, step.consumed));
    for (const NodeId id : step.consumed) {
        if (!graph.contains(id))
            continue;
        const Node node = graph.node(id);
        if (node.operands.empty())
            throw Error(fmt::format("{} has no operand to pass on.", nameOf(graph, id)));
        site.rewriter.erase(id);
        for (const ValueId result : node.results)
            site.rewriter.replaceUses(result, node.operands.front());
    }
    return step;
}

Step markOutputs(const EditSite& site)
{
    const Graph& graph = site.graph;
    const std::vector<NodeId> nodes = ordinaryNodes(site);
    for (const NodeId id : nodes) {
        NodeId output = graph.output(graph.blockOf(id));
        if (!output)
            output = site.rewriter.insert({.kind = NodeKind::Output}, graph.end(graph.blockOf(id)));
        Node node = graph.node(output);
        for (const ValueId result : graph.node(id).results) {
            if (std::ranges::count(node.operands, result) == 0)
                appendOperand(node, result);
        }
        if (node.operands != graph.node(output).operands)
            site.rewriter.update(output, std::move(node));
    }
    return {.summary = fmt::format("Marked {} as output.", listOf(graph, nodes))};
}

Step unmarkOutputs(const EditSite& site)
{
    const std::vector<NodeId> nodes = ordinaryNodes(site);
    stopReturning(site.rewriter, nodes);
    return {.summary = fmt::format("Stopped returning {}.", listOf(site.graph, nodes))};
}

Step reorderNode(const EditSite& site)
{
    const std::string name = nameOf(site.graph, site.nodes.front());
    for (NodeId node = site.nodes.front(); node; node = site.graph.parent(node)) {
        if (!pullOperandsAhead(site.rewriter, node))
            throw Error(fmt::format("{} depends on itself, so no order can mend it.", name));
    }
    return {.summary = fmt::format("Moved what {} reads ahead of it.", name)};
}

Step fuseNodes(const EditSite& site)
{
    return passes::fuseSelection(site.rewriter, site.nodes);
}

Step unfuseNodes(const EditSite& site)
{
    Step step{.consumed = ordinaryNodes(site)};
    const std::vector<NodeId> chosen = step.consumed;
    std::erase_if(step.consumed, [&](NodeId id) { return !Inliner::canInline(site.graph, id); });
    if (step.consumed.empty())
        throw Error(fmt::format("There is nothing to unfuse in {}.", listOf(site.graph, chosen)));
    step.summary = fmt::format("Unfused {}.", listOf(site.graph, step.consumed));
    Inliner inliner(site.rewriter);
    for (const NodeId id : step.consumed)
        std::ranges::copy(inliner.inlineBody(id), std::back_inserter(step.produced));
    std::erase_if(step.produced, [&](NodeId id) { return !site.graph.contains(id); });
    return step;
}

} // namespace fuselens::trace
