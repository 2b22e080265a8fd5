#include "core/judge/check.h"

#include "core/base/error.h"
#include "core/eval/execution.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/judge/rewrites.h"

#include <algorithm>

#include <fmt/core.h>

namespace fuselens::eval {

namespace {

std::string producerOfOutput(const Graph& graph, std::size_t index, std::size_t count)
{
    const std::vector<Attribute> leaves = outputLeaves(graph);
    const auto slot =
        leaves.size() == count ? leaves[index].asSlot() : (leaves.size() == 1 ? leaves[0].asSlot() : std::nullopt);
    const NodeId producer = slot ? graph.producer(graph.node(graph.output()).operands.at(*slot)) : NodeId();
    return qualifiedName(graph, producer ? producer : graph.output());
}

} // namespace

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

Comparison checkStep(const Graph& before, const Graph& after, const Step& step, const analysis::Types& types,
                     const Inputs& inputs, const Progress& progress)
{
    judge::Change change{{before, after}, {types, types}, inputs};
    change.types[judge::after].update(after, footprintOf(step.edits));
    change.hasWrites = judge::hasWrites(before, types) || judge::hasWrites(after, change.types[judge::after]);
    change.mayAssumeShapes = true;
    return judge::RewriteJudge(std::move(change), trace::Effort::Normal, std::make_shared<judge::Memo>())
        .judge(judge::touchedBy(step), progress);
}

} // namespace fuselens::eval
