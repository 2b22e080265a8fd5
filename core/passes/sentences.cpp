#include "core/passes/sentences.h"

#include "core/base/wording.h"
#include "core/ir/names.h"
#include "core/ops/call.h"
#include "core/ops/side_effects.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::passes {

namespace {

std::string asName(const std::string& name)
{
    return name.find_first_not_of("0123456789") == std::string::npos ? "%" + name : name;
}

} // namespace

std::string mention(const Graph& graph, NodeId node)
{
    return asName(nameOf(graph, node));
}

std::string mention(const Graph& graph, ValueId value)
{
    return asName(graph.value(value).name);
}

std::string mention(const Graph& graph, const std::vector<NodeId>& nodes)
{
    std::vector<std::string> names;
    names.reserve(nodes.size());
    for (const NodeId node : nodes)
        names.push_back(mention(graph, node));
    return listed(names);
}

std::string titleOf(const Graph& graph, const std::vector<NodeId>& nodes)
{
    constexpr std::size_t longest = 26;
    const std::string first = mention(graph, nodes.front());
    std::string title = first;
    for (std::size_t i = 1; i < nodes.size(); ++i) {
        title += " + " + mention(graph, nodes[i]);
        if (title.size() > longest)
            return fmt::format("{} + {}", first, nodes.size() - 1);
    }
    return title;
}

std::string operatorsOf(const Graph& graph, const std::vector<NodeId>& nodes)
{
    std::vector<std::string> names;
    std::vector<std::size_t> counts;
    for (const NodeId node : nodes) {
        std::string name = ops::operatorName(graph, node);
        const auto at = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
        if (at == names.size()) {
            names.push_back(std::move(name));
            counts.push_back(0);
        }
        ++counts[at];
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (counts[i] > 1)
            names[i] = fmt::format("{} {}", counts[i], names[i]);
    }
    return listed(names);
}

OtherUse otherUseOf(const Graph& graph, ValueId value, NodeId reader)
{
    const std::string subject = mention(graph, graph.producer(value)) + "'s result";
    std::vector<Use> uses;
    // An assertion is to blame only if nothing else is. The first few uses hold any other that there is.
    constexpr std::size_t mostUses = 32;
    for (const Use use : graph.uses(value)) {
        if (use.user != reader)
            uses.push_back(use);
        if (uses.size() == mostUses)
            break;
    }
    std::ranges::stable_partition(uses, [&](Use use) { return !ops::assertsMetadata(graph.node(use.user)); });
    if (!uses.empty()) {
        const Use use = uses.front();
        if (graph.node(use.user).kind == NodeKind::Output)
            return {use.user, subject + " is also returned."};
        return {use.user, fmt::format("{} is also read by {}.", subject, mention(graph, use.user))};
    }
    return {reader,
            fmt::format("{} fills {} of {}.", subject, counted(graph.useCount(value), "slot"), mention(graph, reader))};
}

std::string stageSentence(const Graph& graph, NodeId a, NodeId b)
{
    return fmt::format("{} is in stage {} and {} in stage {}.", mention(graph, a), graph.node(a).stage,
                       mention(graph, b), graph.node(b).stage);
}

std::string writeClause(const Graph& graph, NodeId writer, ValueId value)
{
    const bool opaque = ops::bind(graph, writer).has(ops::Opaque);
    return fmt::format("{} {} {} in place", mention(graph, writer), opaque ? "is unknown and may write" : "writes",
                       mention(graph, value));
}

std::string writeBetweenSentence(const Graph& graph, NodeId writer, ValueId value, NodeId from, NodeId to)
{
    return fmt::format("{} between {} and {}.", writeClause(graph, writer, value), mention(graph, from),
                       mention(graph, to));
}

} // namespace fuselens::passes
