#include "core/eval/interpreter.h"

#include "core/analysis/bodies.h"
#include "core/base/error.h"
#include "core/eval/check.h"
#include "core/eval/execution.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace fuselens::eval {

namespace {

std::vector<Attribute> attributesOf(const ops::Data& data)
{
    std::vector<Attribute> attributes;
    for (const ops::Datum& datum : data)
        attributes.push_back(datum.toAttribute());
    return attributes;
}

std::vector<Attribute> outputsOf(const Graph& graph, Feed& feed, const Inputs& inputs, const Progress& progress,
                                 const Observer& observer)
{
    const ops::Context context(graph.dialect(), inputs.memoryLimit, progress);
    std::vector<Attribute> outputs;
    refusing([&] { outputs = attributesOf(ops::flattened(Execution(graph, feed, observer).run(Graph::root, {}))); });
    return outputs;
}

/// The top-level node that has to run for `value` to be made.
NodeId topLevelMaker(const Graph& graph, ValueId value)
{
    const NodeId top = ancestorIn(graph, Graph::root, graph.producer(value));
    if (!top)
        throw Unevaluable("nothing defines this value");
    const std::vector<NodeId> callers =
        top != graph.producer(value) && isSource(graph, top) ? usersOf(graph, top) : std::vector<NodeId>();
    return callers.empty() ? top : ancestorIn(graph, Graph::root, callers.front());
}

/// `last`, what it reads, and the in-place writes that come before it, with all that those read.
std::vector<NodeId> scheduleUpTo(const Graph& graph, NodeId last)
{
    std::unordered_set<NodeId> needed{last};
    std::vector<NodeId> schedule;
    for (NodeId id = last; id; id = graph.previous(id)) {
        if (!needed.contains(id) && !analysis::hasWithin(graph, id, ops::InPlace))
            continue;
        schedule.push_back(id);
        for (const ValueId read : readsOf(graph, id))
            needed.insert(graph.producer(read));
    }
    std::ranges::reverse(schedule);
    return schedule;
}

std::string producerOfOutput(const Graph& graph, std::size_t index, std::size_t count)
{
    const std::vector<Attribute> leaves = outputLeaves(graph);
    const auto slot =
        leaves.size() == count ? leaves[index].asSlot() : (leaves.size() == 1 ? leaves[0].asSlot() : std::nullopt);
    const NodeId producer = slot ? graph.producer(graph.node(graph.output()).operands.at(*slot)) : NodeId();
    return qualifiedName(graph, producer ? producer : graph.output());
}

} // namespace

std::vector<Attribute> evaluate(const Graph& graph, const Inputs& inputs, const Progress& progress,
                                const Observer& observer)
{
    Execution::requireEvaluable(graph, graph.nodes().toVector());
    Feed feed(inputs, graph, nullptr, {});
    return outputsOf(graph, feed, inputs, progress, observer);
}

Attribute evaluateValue(const Graph& graph, ValueId value, const Inputs& inputs, const Progress& progress)
{
    const NodeId maker = topLevelMaker(graph, value);
    const std::vector<NodeId> schedule = isSource(graph, maker) ? std::vector<NodeId>() : scheduleUpTo(graph, maker);
    Execution::requireEvaluable(graph, schedule);
    const ops::Context context(graph.dialect(), inputs.memoryLimit, progress);
    Feed feed(inputs, graph, nullptr, {});
    std::optional<Attribute> content;
    Execution execution(graph, feed, [&](NodeId, ValueId, const Attribute& made) { content = made; }, value);
    refusing([&] {
        execution.execute(schedule);
        if (!content && isSource(graph, graph.producer(value)))
            execution.get(value);
    });
    if (!content)
        throw Unevaluable("on these inputs it is never computed, or it holds no numbers");
    return *content;
}

std::vector<Attribute> evaluateNode(const Graph& graph, NodeId node, const std::function<Attribute(ValueId)>& contentOf,
                                    const Progress& progress)
{
    const Inputs none;
    const ops::Context context(graph.dialect(), none.memoryLimit, progress);
    Feed feed(none, graph, nullptr, {.makesUp = false});
    Execution execution(graph, feed);
    ops::Data results;
    std::vector<Attribute> attributes;
    refusing([&] {
        for (const ValueId read : readsOf(graph, node))
            execution.set(read, ops::Datum::of(contentOf(read)));
        execution.execute(node);
        for (const ValueId result : graph.node(node).results)
            results.push_back(execution.get(result));
        attributes = attributesOf(results);
    });
    return attributes;
}

Comparison compareGraphs(const Graph& before, const Graph& after, const Inputs& inputs, const Progress& progress,
                         const Observer& observeBefore, const Observer& observeAfter)
{
    try {
        Execution::requireEvaluable(before, before.nodes().toVector());
        Execution::requireEvaluable(after, after.nodes().toVector());
        Feed feed(inputs, before, nullptr, {});
        const std::vector<Attribute> expected = outputsOf(before, feed, inputs, progress, observeBefore);
        feed.turnTo(after);
        const std::vector<Attribute> actual = outputsOf(after, feed, inputs, progress, observeAfter);
        if (expected.size() != actual.size())
            return Comparison::notChecked(
                fmt::format("the graphs have {} and {} outputs", expected.size(), actual.size()));
        Comparison total{Comparison::Verdict::Same};
        for (std::size_t i = 0; i < expected.size(); ++i) {
            Comparison next = compare(expected[i], actual[i]);
            if (next.different())
                next.node = producerOfOutput(after, i, actual.size());
            accumulate(total, next);
        }
        if (const std::string forsaken = feed.forsakenParameter(); total.different() && !forsaken.empty())
            return Comparison::notChecked(
                fmt::format("{} may have been folded into weights whose values are not given", forsaken));
        return total;
    } catch (const Unevaluable& refusal) {
        return Comparison::notChecked(refusal.what());
    }
}

} // namespace fuselens::eval
