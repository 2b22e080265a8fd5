#include "core/eval/interpreter.h"

#include "core/analysis/bodies.h"
#include "core/base/error.h"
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

} // namespace

std::vector<Attribute> outputsOf(const Graph& graph, Feed& feed, const Inputs& inputs, const Progress& progress,
                                 const Observer& observer)
{
    const ops::Context context(graph.dialect(), inputs.memoryLimit, progress);
    std::vector<Attribute> outputs;
    refusing([&] { outputs = attributesOf(ops::flattened(Execution(graph, feed, observer).run(Graph::root, {}))); });
    return outputs;
}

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

} // namespace fuselens::eval
