#include "core/trace/pass_summary.h"

#include "core/base/wording.h"
#include "core/diff/headline.h"
#include "core/trace/cursor.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace fuselens::trace {

namespace {

/// The nodes that a Step is about, in the graph before it and in the one after.
struct Subject {
    std::vector<NodeId> from, to;
    bool replaces = false; ///< A call came or went.
};

Subject subjectOf(const Step& step, const Graph& before, const Graph& after)
{
    const auto callsAmong = [](const Graph& graph, std::vector<NodeId> nodes) {
        std::erase_if(nodes, [&](NodeId id) { return !graph.contains(id) || graph.node(id).kind != NodeKind::Call; });
        return nodes;
    };
    Subject subject{callsAmong(before, step.consumed), callsAmong(after, step.produced)};
    subject.replaces = !subject.from.empty() || !subject.to.empty();
    for (const NodeId id : callsAmong(before, callsAmong(after, step.changed))) {
        const Node &old = before.node(id), &now = after.node(id);
        if (!subject.replaces || old.op != now.op || old.results != now.results
            || old.operands.size() != now.operands.size()) {
            subject.from.push_back(id);
            subject.to.push_back(id);
        }
    }
    if (subject.from.empty() && subject.to.empty()) {
        subject = {step.consumed, step.produced};
        for (std::vector<NodeId>* side : {&subject.from, &subject.to})
            side->insert(side->end(), step.changed.begin(), step.changed.end());
    }
    for (const auto& [side, graph] : {std::pair(&subject.from, &before), {&subject.to, &after}}) {
        std::erase_if(*side, [in = graph](NodeId id) { return !in->contains(id); });
        std::ranges::stable_sort(*side, {}, [in = graph](NodeId id) { return in->rank(id); });
    }
    return subject;
}

std::string titleOf(const Step& step, const Subject& subject, const Graph& before, const Graph& after)
{
    const std::vector<std::string> old = operatorWords(before, subject.from), now = operatorWords(after, subject.to);
    if (old.empty() && now.empty())
        return step.title.empty() ? step.summary : step.title;
    return old == now ? "Changed " + distinctWords(now) : rewriteTitle(old, now);
}

/// For a piece of a change that is judged as a whole, where the Trace has no figures between the pieces.
analysis::Cost costChange(const Step& step, const State& before, const State& after)
{
    const auto costIn = [&](const State& state, const std::vector<NodeId>& own) {
        analysis::Cost cost;
        for (const std::vector<NodeId>* nodes : {&own, &step.changed}) {
            for (const NodeId id : *nodes) {
                if (state.graph.contains(id) && state.graph.blockOf(id) == Graph::root)
                    cost += analysis::costOf(state.graph, state.types, id);
            }
        }
        return cost;
    };
    const analysis::Cost old = costIn(before, step.consumed), now = costIn(after, step.produced);
    analysis::Cost change = now - old;
    change.uncounted = old.uncounted + now.uncounted;
    return change;
}

std::string withSign(double amount, const std::string& text)
{
    return (amount < 0 ? "−" : "+") + text;
}

} // namespace

std::size_t PassSummary::quietSteps() const
{
    std::size_t count = 0;
    for (std::size_t kind = loudKinds; kind < kinds.size(); ++kind)
        count += kinds[kind].steps.size();
    return count;
}

bool isQuiet(const Stage& stage, const Step& step)
{
    return stage.judgedAsWhole() && isQuietTitle(step.title);
}

PassSummary summarise(const std::shared_ptr<const Trace>& trace, std::size_t stage, const Progress& progress)
{
    const StageRun& run = trace->runs().at(stage);
    PassSummary summary{.begin = run.begin, .places = std::vector<PassSummary::Place>(run.stepCount())};
    if (run.stepCount() == 0)
        return summary;
    // The pieces of a whole touch each node once, so the graphs at its two ends serve for all of them.
    const bool whole = run.stage.judgedAsWhole();
    State before = Cursor(trace, run.begin).after();
    State after = whole ? Cursor(trace, run.end).after() : before;

    KindSorter sorter;
    std::vector<analysis::Cost> changes;
    std::unordered_map<std::size_t, std::pair<Sketch, Sketch>> sketches;
    for (std::size_t index = run.begin; index < run.end; ++index) {
        progress.check();
        const Step& step = trace->step(index);
        if (!whole)
            step.redo(after.graph);
        const Subject subject = subjectOf(step, before.graph, after.graph);
        const bool hasTitle =
            !step.title.empty() && (whole || run.stage.traits().isUsersOwn || run.stage.traits().onlyDescribes);
        if (sorter.add(index, hasTitle ? step.title : titleOf(step, subject, before.graph, after.graph),
                       isQuiet(run.stage, step),
                       subject.from.empty() ? siteOf(after.graph, subject.to) : siteOf(before.graph, subject.from),
                       std::max(subject.from.size(), subject.to.size())))
            sketches[index] = {sketchOf(before.graph, subject.from), sketchOf(after.graph, subject.to)};
        changes.push_back(whole ? costChange(step, before, after)
                                : trace->verdict(index + 1).cost - trace->verdict(index).cost);
        changes.back().uncounted = std::abs(changes.back().uncounted);
        if (!whole)
            step.redo(before.graph);
    }

    for (RewriteKind& sorted : std::move(sorter).kinds()) {
        PassSummary::Kind kind{std::move(sorted)};
        kind.names = instanceNames(kind);
        std::tie(kind.before, kind.after) = std::move(sketches[kind.steps.front()]);
        for (std::size_t instance = 0; instance < kind.steps.size(); ++instance) {
            summary.places[kind.steps[instance] - run.begin] = {summary.kinds.size(), instance};
            kind.change += changes[kind.steps[instance] - run.begin];
        }
        summary.loudKinds += kind.quiet ? 0 : 1;
        summary.kinds.push_back(std::move(kind));
    }
    return summary;
}

std::string headlineOf(const StageRun& run, const PassSummary& summary)
{
    if (!run.stage.enabled)
        return run.stage.name + " is switched off.";
    if (!run.failure.empty())
        return fmt::format("{} failed: {}", run.stage.name, run.failure.substr(0, run.failure.find('\n')));
    if (summary.loudKinds == 0)
        return run.stage.name + (summary.kinds.empty() ? " changed nothing." : " changed nothing that matters.");
    const bool allFuse = std::ranges::all_of(summary.kinds, [](const PassSummary::Kind& kind) {
        return kind.quiet || (kind.before.boxes.size() > 1 && kind.after.boxes.size() == 1);
    });
    const std::size_t count = run.stepCount() - summary.quietSteps();
    return fmt::format("{} made {}{}.", run.stage.name, counted(count, allFuse ? "fusion" : "rewrite"),
                       count == 1 ? "" : " of " + counted(summary.loudKinds, "kind"));
}

std::vector<std::string> figuresOf(const Trace& trace, const StageRun& run)
{
    const Verdict &before = trace.verdict(run.begin), &after = trace.verdict(run.end);
    const auto course = [](std::string_view what, auto from, auto to) {
        return from == to ? fmt::format("{} {}", what, to) : fmt::format("{} {} → {}", what, from, to);
    };
    std::vector<std::string> figures{course("Operators", before.ops, after.ops),
                                     course("kernels", before.cost.kernels, after.cost.kernels)};
    const double change = after.cost.traffic - before.cost.traffic;
    if (before.cost.complete() && after.cost.complete() && before.cost.traffic > 0 && change != 0) {
        const double percent = 100 * std::abs(change) / before.cost.traffic;
        figures.push_back(
            "memory traffic "
            + withSign(change, percent < 1 ? scaled(std::abs(change), "B") : fmt::format("{:.0f}%", percent)));
    }
    return figures;
}

std::vector<std::string> figuresOf(const PassSummary::Kind& kind)
{
    std::vector<std::string> figures;
    if (const std::string where = whereabouts(kind); !where.empty())
        figures.push_back((where.starts_with('i') ? 'I' : 'A') + where.substr(1));
    const analysis::Cost& change = kind.change;
    if (change.kernels != 0) {
        figures.push_back(withSign(static_cast<double>(change.kernels),
                                   counted(static_cast<std::size_t>(std::abs(change.kernels)), "kernel")));
    }
    // Where nodes of unknown size were touched, the difference of two lower bounds says nothing.
    if (change.complete() && change.traffic != 0)
        figures.push_back(withSign(change.traffic, scaled(std::abs(change.traffic), "B")));
    if (change.complete() && change.lookups != 0)
        figures.push_back(
            withSign(change.lookups, counted(static_cast<std::size_t>(std::abs(change.lookups)), "lookup")));
    return figures;
}

} // namespace fuselens::trace
