#include "core/judge/check.h"

#include "core/analysis/bodies.h"
#include "core/base/error.h"
#include "core/eval/execution.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/judge/region.h"

#include <algorithm>

#include <fmt/core.h>

namespace fuselens::eval {

namespace {

/// What one side showed at each probe, and then what its operands held at the end.
using Readings = std::vector<Attribute>;

bool isElementwise(const Graph& graph, NodeId node)
{
    return !analysis::anyCallWithin(
        graph, node, [](const ops::Call& call) { return call.definition() != nullptr && !call.has(ops::Elementwise); });
}

class RegionCheck {
public:
    RegionCheck(const Region& region, const analysis::Types& types, const Inputs& inputs, const Progress& progress)
        : region_(region), types_(types), inputs_(inputs), progress_(progress)
    {
        for (const NodeId id : region.hasWrites() ? region.side(Region::before).nodes : std::vector<NodeId>()) {
            for (const ValueId read : readsOf(region.graph(Region::before), id)) {
                if (isOperandOfBothSides(read))
                    lasting_.insert(read);
            }
        }
    }

    Comparison run(bool faint) const
    {
        // A region of a few cells, as Concrete's are, says little about its function in one trial.
        constexpr std::int64_t enoughCells = 128;
        constexpr std::uint64_t mostTrials = 16;
        Comparison total{Comparison::Verdict::Same};
        std::int64_t cells = 0;
        try {
            for (const std::size_t side : {Region::before, Region::after})
                Execution::requireEvaluable(region_.graph(side), region_.side(side).nodes);
            for (std::uint64_t trial = 0;
                 trial < mostTrials && total.same() && (trial == 0 || (cells > 0 && cells < enoughCells)); ++trial) {
                Feed feed(inputs_, region_.graph(Region::before), &types_,
                          {.assumesTypes = true, .faint = faint, .trial = trial});
                accumulate(total, compareSides(feed));
                cells += feed.cellsMadeUp();
            }
        } catch (const Unevaluable& refusal) {
            return Comparison::notChecked(refusal.what());
        }
        return total;
    }

private:
    bool isOperandOfBothSides(ValueId value) const
    {
        const auto isFed = [&](std::size_t side) {
            const NodeId producer = region_.graph(side).producer(value);
            return producer && isSource(region_.graph(side), producer)
                && region_.graph(side).node(producer).kind == NodeKind::Input;
        };
        return region_.side(Region::before).boundary.contains(value) || (isFed(Region::before) && isFed(Region::after));
    }

    Comparison compareSides(Feed& feed) const
    {
        const Readings expected = read(Region::before, feed);
        const Readings actual = read(Region::after, feed);
        const Graph& graph = region_.graph(Region::after);
        std::vector<ValueId> values;
        for (const Region::Probe& probe : region_.probes())
            values.push_back(probe.values[Region::after]);
        values.insert(values.end(), lasting_.begin(), lasting_.end());
        Comparison total{Comparison::Verdict::Same};
        for (std::size_t i = 0; i < expected.size(); ++i) {
            Comparison next = compare(expected[i], actual[i]);
            if (const NodeId producer = graph.producer(values[i]); producer && next.different())
                next.node = qualifiedName(graph, producer);
            accumulate(total, next);
        }
        if (total.same() && feed.hasAssumedTypes())
            total.reason = "on assumed shapes, since the file gives none";
        return total;
    }

    Readings read(std::size_t side, Feed& feed) const
    {
        const Graph& graph = region_.graph(side);
        const std::vector<Region::Probe>& probes = region_.probes();
        // The nodes to run and the probes, together in program order. A node has no index of a probe.
        std::vector<std::pair<NodeId, std::size_t>> turns;
        for (const NodeId id : region_.side(side).nodes)
            turns.emplace_back(id, probes.size());
        for (std::size_t i = 0; i < probes.size(); ++i)
            turns.emplace_back(probes[i].use.user, i);
        std::ranges::stable_sort(turns,
                                 [&](const auto& a, const auto& b) { return comesFirst(graph, a.first, b.first); });

        const ops::Context context(graph.dialect(), inputs_.memoryLimit, progress_);
        Execution execution(graph, feed);
        Readings readings(probes.size());
        refusing([&] {
            const auto fetch = [&](ValueId value, const ops::Datum& sibling = {}) {
                const bool isBoundary = region_.side(side).boundary.contains(value)
                    || (lasting_.contains(value) && region_.side(Region::before).boundary.contains(value));
                if (isBoundary && !execution.holds(value))
                    execution.set(value, feed.standIn(value, sibling));
            };
            for (const auto& [node, probe] : turns) {
                if (probe == probes.size()) {
                    const std::vector<ValueId> reads = readsOf(graph, node);
                    const auto made = std::ranges::find_if(reads, [&](ValueId read) { return execution.holds(read); });
                    const ops::Datum sibling =
                        made != reads.end() && isElementwise(graph, node) ? execution.get(*made) : ops::Datum();
                    for (const ValueId read : reads)
                        fetch(read, sibling);
                    execution.execute(node);
                } else {
                    fetch(probes[probe].values[side]);
                    readings[probe] = execution.get(probes[probe].values[side]).toAttribute();
                }
            }
            for (const ValueId value : lasting_) {
                fetch(value);
                const ops::Datum datum = execution.get(value);
                readings.push_back(datum.isTensor() ? datum.toAttribute() : Attribute());
            }
        });
        return readings;
    }

    const Region& region_;
    const analysis::Types& types_;
    const Inputs& inputs_;
    const Progress& progress_;
    std::set<ValueId> lasting_;
};

/// Whether an epsilon may be at work, which values of ordinary size would hide.
bool dividesByDeviation(const Region& region)
{
    const Graph& graph = region.graph(Region::before);
    return std::ranges::any_of(region.side(Region::before).nodes, [&](NodeId id) {
        const ops::Call call = ops::bind(graph, id);
        return call.argument("eps") != nullptr || call.is("sqrt") || call.is("rsqrt");
    });
}

Comparison checkRegion(Region& region, const analysis::Types& types, const Inputs& inputs, const Progress& progress)
{
    const auto attempt = [&](bool faint) { return RegionCheck(region, types, inputs, progress).run(faint); };
    Comparison result = attempt(false);
    if (!result.same() && region.widen())
        result = attempt(false);
    if (result.same()) {
        const Comparison faint = dividesByDeviation(region) ? attempt(true) : result;
        return faint.different() ? faint : result;
    }
    // The Step may rely on what comes before it, such as a result that is never negative.
    constexpr int depth = 3;
    bool deepened = false;
    for (int level = 0; level < depth; ++level)
        deepened = region.deepen() || deepened;
    const Comparison deeper = deepened ? attempt(false) : result;
    return deeper.same() || !result.checked() ? deeper : result;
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
    Comparison local;
    try {
        Region region(before, after, step);
        local = checkRegion(region, types, inputs, progress);
    } catch (const Unevaluable& refusal) {
        local = Comparison::notChecked(refusal.what());
    }
    // Running a large graph twice for each of its Steps would take hours.
    constexpr std::size_t largestWhole = 1000;
    if (local.checked() || (before.nodeCount() > largestWhole && step.edits.size() < before.nodeCount() / 10))
        return local;
    const Comparison whole = compareGraphs(before, after, inputs, progress);
    return whole.checked() ? whole : local;
}

} // namespace fuselens::eval
