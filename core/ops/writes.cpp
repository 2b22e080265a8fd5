#include "core/ops/writes.h"

#include "core/ir/traversal.h"

#include <algorithm>
#include <functional>
#include <unordered_set>

namespace fuselens::ops {

namespace {

using Links = std::function<std::vector<ValueId>(const Call&)>;

/// `start`, and all that is tied to it through calls whose results `links` ties to some of their operands.
std::vector<ValueId> closureOf(const Graph& graph, ValueId start, const Links& links)
{
    std::vector<ValueId> values{start};
    std::unordered_set<ValueId> seen{start};
    const auto reach = [&](const std::vector<ValueId>& more) {
        std::ranges::copy_if(more, std::back_inserter(values),
                             [&](ValueId value) { return graph.contains(value) && seen.insert(value).second; });
    };
    for (std::size_t i = 0; i < values.size(); ++i) {
        const ValueId value = values[i];
        if (const NodeId producer = graph.producer(value))
            reach(links(bind(graph, producer)));
        for (const Use use : graph.uses(value)) {
            if (std::ranges::count(links(bind(graph, use.user)), value) > 0)
                reach(graph.node(use.user).results);
        }
    }
    return values;
}

std::vector<ValueId> sharedOperands(const Call& call)
{
    if (call.has(Container) || call.node().callsBody())
        return call.node().operands;
    if (call.has(InPlace))
        return valuesWrittenBy(call);
    return call.has(MayAlias) ? std::vector{call.operand("input")} : std::vector<ValueId>();
}

bool mayWrite(const Graph& graph, NodeId id, ValueId value)
{
    const Call call = bind(graph, id);
    return std::ranges::count(valuesWrittenBy(call), value) > 0
        || std::ranges::any_of(call.node().bodies, [&](BlockId body) {
               return std::ranges::any_of(allNodes(graph, body),
                                          [&](NodeId inner) { return bind(graph, inner).has(InPlace); });
           });
}

} // namespace

std::vector<ValueId> valuesWrittenBy(const Call& call)
{
    if (!call.has(InPlace))
        return {};
    const Attribute* input = call.argument("input");
    if (input != nullptr && input->isSequence())
        return call.operands("input");
    return {call.written()};
}

ValueId asReshapedFor(const Graph& graph, ValueId value, NodeId user)
{
    // Every read asks, so a value with very many users is not searched.
    constexpr std::size_t mostUses = 32;
    while (graph.contains(value) && graph.useCount(value) > 1 && graph.useCount(value) <= mostUses) {
        NodeId last;
        for (const Use use : graph.uses(value)) {
            const std::string_view op = graph.node(use.user).op.view();
            const bool isSuspect = use.slot == 0 && (op.ends_with('_') || op.find("_.") != std::string_view::npos);
            if (isSuspect && graph.node(use.user).result()
                && reachOf(graph, graph.node(use.user).result(), user) == Reach::Fine
                && (!last || comesFirst(graph, last, use.user)) && reshapesInPlace(bind(graph, use.user)))
                last = use.user;
        }
        if (!last || reachOf(graph, value, last) != Reach::Fine)
            break;
        value = graph.node(last).result();
    }
    return value;
}

std::vector<ValueId> otherNamesOf(const Graph& graph, ValueId value)
{
    return closureOf(graph, value, [](const Call& call) {
        const bool returnsIt = call.has(InPlace) && call.written() == call.operand("input");
        return returnsIt ? std::vector{call.written()} : std::vector<ValueId>();
    });
}

bool isWrittenLater(const Call& call)
{
    const Graph& graph = call.graph();
    if (!call.node().result())
        return false;
    for (const ValueId value : closureOf(graph, call.node().result(), sharedOperands)) {
        for (const Use use : graph.uses(value)) {
            if (comesFirst(graph, call.id(), use.user) && mayWrite(graph, use.user, value))
                return true;
        }
    }
    return false;
}

} // namespace fuselens::ops
