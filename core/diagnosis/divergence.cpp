#include "core/diagnosis/divergence.h"

#include "core/ir/traversal.h"
#include "core/judge/check.h"
#include "core/ops/call.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace fuselens::trace {

namespace {

using Counterparts = std::unordered_map<ValueId, std::vector<ValueId>>;

Counterparts counterpartsOf(const Graph& before, const Graph& after)
{
    constexpr std::size_t most = 4;
    Counterparts counterparts;
    const auto add = [&](ValueId value, ValueId counterpart) {
        if (!before.contains(counterpart) || !before.producer(counterpart)
            || before.blockOf(before.producer(counterpart)) != Graph::root)
            return;
        std::vector<ValueId>& known = counterparts[value];
        if (known.size() < most && std::ranges::find(known, counterpart) == known.end())
            known.push_back(counterpart);
    };
    for (const NodeId id : after.nodes()) {
        const Node& node = after.node(id);
        for (const ValueId result : node.results)
            add(result, result);
        if (!before.contains(id) || before.node(id).operands.size() != node.operands.size())
            continue;
        for (std::size_t slot = 0; slot < node.operands.size(); ++slot)
            add(node.operands[slot], before.node(id).operands[slot]);
    }
    return counterparts;
}

std::size_t bytesOf(const Attribute& content)
{
    std::size_t bytes =
        content.asTensor() != nullptr && content.asTensor()->hasData() ? content.asTensor()->bytes().size() : 0;
    for (const Argument& item : content.items())
        bytes += bytesOf(item.value);
    return bytes;
}

/// Tensors of different shapes, as after a change of layout, say nothing of each other.
bool areComparable(const Attribute& a, const Attribute& b)
{
    if (a.asTensor() != nullptr && b.asTensor() != nullptr)
        return a.asTensor()->shape() == b.asTensor()->shape() && a.asTensor()->dtype() == b.asTensor()->dtype();
    return a.kind() == b.kind() && a.items().size() == b.items().size();
}

/// The values that depend on the model's own inputs, and not on weights alone.
std::unordered_set<ValueId> activationsOf(const Graph& graph)
{
    std::unordered_set<ValueId> activations;
    for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        const bool isActive = node.kind == NodeKind::Input
            ? !ops::isParameter(graph, node.result())
            : std::ranges::any_of(readsOf(graph, id), [&](ValueId value) { return activations.contains(value); });
        if (isActive && !(node.result() && ops::isParameter(graph, node.result())))
            activations.insert(node.results.begin(), node.results.end());
    }
    return activations;
}

ValueId firstToReachAnOutput(const Graph& graph, const Divergence& divergence,
                             const std::unordered_set<ValueId>& activations)
{
    std::unordered_set<ValueId> onPath;
    std::vector<NodeId> work;
    if (graph.output())
        work.push_back(graph.output());
    while (!work.empty()) {
        const NodeId user = work.back();
        work.pop_back();
        for (const ValueId value : readsOf(graph, user)) {
            if (!divergence.isSame(value) && onPath.insert(value).second && graph.producer(value))
                work.push_back(graph.producer(value));
        }
    }
    ValueId weight;
    for (const NodeId id : graph.nodes()) {
        for (const ValueId result : graph.node(id).results) {
            if (!onPath.contains(result) || !divergence.errors.contains(result))
                continue;
            if (activations.contains(result))
                return result;
            weight = weight ? weight : result;
        }
    }
    return weight;
}

} // namespace

bool Divergence::isSame(ValueId value) const
{
    const auto found = errors.find(value);
    return found != errors.end() && !found->second.diverges;
}

Divergence findDivergence(const Graph& before, const Graph& after, const eval::Inputs& inputs,
                          const eval::Comparison& outputs, const Progress& progress)
{
    // An error can start within tolerance and grow on its way down, so one near the size of the outputs' counts too.
    const double noticeable = std::max(outputs.relativeDifference / 10, 1e-5);
    const Counterparts counterparts = counterpartsOf(before, after);
    std::unordered_map<ValueId, Attribute> earlier;
    std::size_t bytes = 0;
    Divergence divergence;

    const auto keep = [&](NodeId node, ValueId value, const Attribute& content) {
        if (before.blockOf(node) == Graph::root && (bytes += bytesOf(content)) <= inputs.memoryLimit / 2)
            earlier.insert_or_assign(value, content);
    };
    const auto judge = [&](NodeId node, ValueId value, const Attribute& content) {
        const auto candidates = counterparts.find(value);
        if (after.blockOf(node) != Graph::root || candidates == counterparts.end())
            return;
        for (const ValueId counterpart : candidates->second) {
            const auto expected = earlier.find(counterpart);
            if (expected == earlier.end() || !areComparable(expected->second, content))
                continue;
            ValueError error{counterpart, eval::compare(expected->second, content)};
            error.diverges = error.comparison.different() || error.comparison.relativeDifference > noticeable;
            const auto known = divergence.errors.find(value);
            if (error.comparison.checked()
                && (known == divergence.errors.end()
                    || error.comparison.maxDifference <= known->second.comparison.maxDifference))
                divergence.errors.insert_or_assign(value, std::move(error));
        }
    };
    eval::compareGraphs(before, after, inputs, progress, keep, judge);
    const std::unordered_set<ValueId> activations = activationsOf(after);
    divergence.first = firstToReachAnOutput(after, divergence, activations);
    // A weight that stands in for another, as a folded one does, is meant to differ from it.
    std::erase_if(divergence.errors, [&](const auto& entry) {
        const auto& [value, error] = entry;
        return error.diverges && error.counterpart != value && value != divergence.first
            && !activations.contains(value);
    });
    return divergence;
}

} // namespace fuselens::trace
