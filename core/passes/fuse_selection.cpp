#include "core/passes/fuse_selection.h"

#include "core/base/error.h"
#include "core/ops/side_effects.h"
#include "core/passes/context.h"
#include "core/passes/dependences.h"
#include "core/passes/sentences.h"
#include "core/rewrite/outline.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::passes {

namespace {

void requirePeers(const Graph& graph, const std::vector<NodeId>& nodes, const analysis::Effects& effects)
{
    for (const NodeId node : nodes) {
        const std::string name = mention(graph, node);
        if (graph.blockOf(node) != graph.blockOf(nodes.front()))
            throw Error(fmt::format("{} and {} are in different graphs.", mention(graph, nodes.front()), name));
        if (graph.node(node).stage != graph.node(nodes.front()).stage)
            throw Error(stageSentence(graph, nodes.front(), node));
        if (!hasSoundEdges(graph, node))
            throw Error(fmt::format("{} has an edge that is missing or out of order. Mend that first.", name));
        if (effects.isOpaque(node))
            throw Error(fmt::format("Nothing is known of what {} does, so it is never moved.", name));
    }
    for (NodeId node = nodes.front(); node != graph.next(nodes.back()); node = graph.next(node)) {
        if (ops::modeSwitchOf(graph.node(node)) != ops::ModeSwitch::None) {
            throw Error(fmt::format("{} switches a mode among the selected nodes, so they cannot run as one.",
                                    mention(graph, node)));
        }
    }
}

[[noreturn]] void refuseCycle(const Graph& graph, const Dependences& dependences, const Dependence& out,
                              const Dependence& in, const analysis::Effects& effects)
{
    const auto name = [&](std::uint32_t place) { return mention(graph, dependences.nodes[place]); };
    std::string cause;
    for (const Dependence& edge : {out, in}) {
        if (edge.kind == Dependence::Kind::Storage)
            cause = ", since " + writeClause(graph, writerOf(dependences, edge, effects), edge.value);
    }
    throw Error(fmt::format("{} must run after {} and before {}{}, so it cannot stay outside the group. Select it too.",
                            name(out.to), name(out.from), name(in.to), cause));
}

/// The outside nodes ahead of the last member that depend on a member, in program order.
std::vector<NodeId> dependentsAmong(const Graph& graph, const std::vector<NodeId>& members,
                                    const analysis::Effects& effects)
{
    const Dependences dependences = dependencesIn(graph, graph.blockOf(members.front()), effects);
    std::vector<bool> isMember(dependences.nodes.size());
    for (const NodeId member : members)
        isMember[dependences.places.at(member)] = true;

    std::vector<const Dependence*> exits(isMember.size()); // The edge by which each dependent's path left the members.
    std::vector<NodeId> dependents;
    for (const Dependence& edge : dependences.edges) {
        if (edge.to > dependences.places.at(members.back()))
            break;
        if (isMember[edge.to] && exits[edge.from] != nullptr)
            refuseCycle(graph, dependences, *exits[edge.from], edge, effects);
        if (isMember[edge.to] || exits[edge.to] != nullptr)
            continue;
        exits[edge.to] = isMember[edge.from] ? &edge : exits[edge.from];
        if (exits[edge.to] != nullptr)
            dependents.push_back(dependences.nodes[edge.to]);
    }
    return dependents;
}

} // namespace

Step fuseSelection(Rewriter& rewriter, std::vector<NodeId> nodes)
{
    const Graph& graph = rewriter.graph();
    std::erase_if(nodes, [&](NodeId node) { return !graph.contains(node) || graph.node(node).kind != NodeKind::Call; });
    std::ranges::sort(nodes, {}, [&](NodeId node) { return std::pair(graph.blockOf(node), graph.rank(node)); });
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    if (nodes.size() < 2)
        throw Error("Select at least two operators to fuse.");
    const analysis::Effects effects(graph);
    requirePeers(graph, nodes, effects);
    const std::vector<NodeId> dependents = dependentsAmong(graph, nodes, effects);

    Step step{.title = titleOf(graph, nodes),
              .summary = fmt::format("Fused {}.", operatorsOf(graph, nodes)),
              .why = "Nothing outside the selection has to run between them."};
    if (!dependents.empty())
        step.details.push_back({"Moved below the group", mention(graph, dependents)});
    const NodeId group = outline(rewriter, {.op = Symbol("fusion_group"), .members = nodes}, step);
    for (auto dependent = dependents.rbegin(); dependent != dependents.rend(); ++dependent)
        rewriter.move(*dependent, graph.after(group));
    return step;
}

} // namespace fuselens::passes
