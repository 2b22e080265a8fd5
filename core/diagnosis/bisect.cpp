#include "core/diagnosis/bisect.h"

#include "core/base/wording.h"
#include "core/diff/difference.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/judge/inductor_order.h"
#include "core/judge/verify.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <unordered_set>
#include <utility>

namespace fuselens::trace {

namespace {

using Fault = BadStep::Fault;

/// The position after the Step of the span that touched each node.
std::unordered_map<NodeId, std::size_t> touchedBy(const Trace& trace, const Span& span)
{
    std::unordered_map<NodeId, std::size_t> touched;
    for (std::size_t index = span.begin; index < span.end; ++index) {
        const Step& step = trace.step(index);
        for (const auto* list : {&step.consumed, &step.produced, &step.changed}) {
            for (const NodeId node : *list)
                touched[node] = index + 1;
        }
    }
    return touched;
}

/// Fills in the suspects and the guilty Step. The search upstream stops at values that are known to be right.
void findSuspects(const Trace& trace, const Graph& before, const Graph& after, NodeId node, BadStep& bad)
{
    bad.node = {bad.span.end, node, node ? qualifiedName(after, node) : std::string()};
    const auto touched = touchedBy(trace, bad.span);
    std::unordered_set<NodeId> seen{NodeId()};
    std::deque<NodeId> work;
    const auto visit = [&](NodeId id) {
        if (!seen.insert(id).second)
            return;
        if (const auto found = touched.find(id); found != touched.end())
            bad.suspects.push_back({found->second, id, qualifiedName(after.contains(id) ? after : before, id)});
        if (after.contains(id))
            work.push_back(id);
    };
    for (visit(node); !work.empty(); work.pop_front()) {
        const NodeId id = work.front();
        for (const ValueId value : readsOf(after, id)) {
            if (!bad.divergence.isSame(value))
                visit(after.producer(value) || !before.contains(value) ? after.producer(value)
                                                                       : before.producer(value));
        }
        for (const BlockId body : after.node(id).bodies)
            visit(after.output(body));
        if (after.node(id).kind == NodeKind::Input)
            visit(after.parent(id));
    }
    if (!bad.suspects.empty())
        bad.node.position = bad.suspects.front().position;
}

std::string sizeOfError(const Graph& before, const Graph& after, const eval::Comparison& outputs,
                        const Divergence& divergence)
{
    std::string text = std::isfinite(outputs.maxDifference)
        ? fmt::format("The outputs differ by up to {:.3g}.", outputs.maxDifference)
        : fmt::format("In the outputs, {}.", toString(outputs));
    if (!divergence.first)
        return text;
    const auto& [counterpart, comparison, diverges] = divergence.errors.at(divergence.first);
    const std::string& name = after.value(divergence.first).name;
    const std::string& earlier = before.value(counterpart).name;
    return fmt::format("{} {} is off by up to {:.3g} from {}.", text, name, comparison.maxDifference,
                       earlier == name ? "what it was" : "the earlier " + earlier);
}

class Bisector {
public:
    Bisector(const std::shared_ptr<const Trace>& trace, const Progress& progress)
        : trace_(*trace), progress_(progress), cursor_(trace)
    {
    }

    Bisection run() &&
    {
        for (std::size_t index = 0; index < trace_.runs().size() && !result_.firstBad; ++index)
            judgeRun(index);
        if (!result_.firstBad && !trace_.verdict(0).introduced.empty())
            blameLint({.pass = trace_.pipeline().inputName}, trace_.verdict(0).introduced.front());
        return std::move(result_);
    }

private:
    Graph graphAt(std::size_t position)
    {
        cursor_.seek(position);
        return cursor_.after().graph;
    }

    void judgeRun(std::size_t index)
    {
        const StageRun& run = trace_.runs()[index];
        const bool isDump = run.stage.traits().comesFromFiles;
        const auto spanOf = [&](std::size_t begin, std::size_t end) {
            return Span{index,
                        begin,
                        end,
                        isDump ? index + 1 : std::max(end, begin + 1),
                        run.stage.name,
                        run.stage.judgedAsWhole() || begin == end};
        };
        const std::size_t length = run.stage.judgedAsWhole() ? run.stepCount() : 1;
        for (std::size_t begin = run.begin; begin < run.end && !result_.firstBad; begin += length) {
            progress_.report(begin, trace_.stepCount());
            judge(spanOf(begin, begin + length), run.stage);
        }
        if (run.failure.empty() || result_.firstBad)
            return;
        if (isDump)
            result_.unchecked.push_back({spanOf(run.end, run.end), run.failure});
        else
            result_.firstBad = {.span = spanOf(run.end, run.end),
                                .fault = Fault::Crash,
                                .message = run.failure,
                                .node = {run.end, {}, {}}};
    }

    void judge(const Span& span, const Stage& stage)
    {
        if (const lint::Finding* finding = newError(span, stage))
            return blameLint(span, *finding);
        if (stage.judgedAsWhole() && span.end == span.begin + 1 && onlyRenames(trace_.step(span.begin)))
            return;

        eval::Comparison values = compareValues(span);
        std::size_t baseline = span.begin;
        // A graph that cannot be run hides the passes on both sides of it, but the graphs around it still compare.
        if (!values.checked() && gapBegin_ && stage.judgedAsWhole()) {
            eval::Comparison across = compareDumps(graphAt(*gapBegin_), graphAt(span.end), inputs(), progress_);
            if (across.different()) {
                values = std::move(across);
                baseline = *gapBegin_;
            } else if (across.same()) {
                gapBegin_ = span.end;
            }
        }
        if (!values.checked()) {
            gapBegin_ = gapBegin_.value_or(span.begin);
            result_.unchecked.push_back({span, values.reason});
            return;
        }
        gapBegin_.reset();
        result_.checked.push_back({span, values});
        if (values.different())
            blameValues(span, baseline, values);
    }

    const lint::Finding* newError(const Span& span, const Stage& stage)
    {
        const std::vector<lint::Finding>& introduced = trace_.verdict(span.end).introduced;
        auto error = introduced.begin();
        if (error != introduced.end() && leavesSortingForLater(stage)) {
            if (const Graph graph = graphAt(span.end); sortedByOperands(graph)) {
                error =
                    std::ranges::find_if_not(introduced, [&](const auto& each) { return isLateOperand(graph, each); });
                awaitsSorting_ = true;
            }
        }
        return error == introduced.end() ? nullptr : &*error;
    }

    /// The graph at a position in the order in which it will run.
    Graph runnableAt(std::size_t position)
    {
        const Graph graph = graphAt(position);
        return awaitsSorting_ ? sortedByOperands(graph).value_or(graph) : graph;
    }

    eval::Comparison compareValues(const Span& span)
    {
        if (!awaitsSorting_ || trace_.verdict(span.begin).errors + trace_.verdict(span.end).errors == 0) {
            cursor_.seek(span.end);
            return verifyStep(cursor_, progress_);
        }
        eval::Comparison values = compareDumps(runnableAt(span.begin), runnableAt(span.end), inputs(), progress_);
        if (values.same())
            values.reason = "some nodes come ahead of their operands, as Inductor leaves them until it sorts the "
                            "graph; they were sorted first";
        return values;
    }

    void blameLint(const Span& span, const lint::Finding& finding)
    {
        BadStep bad{
            .span = span, .rule = std::string(finding.rule), .message = finding.message, .related = finding.related};
        findSuspects(trace_, graphAt(span.begin), graphAt(span.end), finding.node, bad);
        result_.firstBad = std::move(bad);
    }

    void blameValues(Span span, std::size_t baseline, const eval::Comparison& values)
    {
        BadStep bad{.span = std::move(span), .fault = Fault::Numeric};
        const bool spansGap = std::exchange(bad.span.begin, baseline) != baseline;
        const Graph before = runnableAt(baseline);
        const Graph after = runnableAt(bad.span.end);
        bad.divergence = findDivergence(before, after, inputs(), values, progress_);
        bad.message = sizeOfError(before, after, values, bad.divergence);
        if (spansGap)
            bad.message += " The unchecked steps just before this one may be at fault instead.";
        const NodeId node = bad.divergence.first ? after.producer(bad.divergence.first) : nodeNamed(after, values.node);
        findSuspects(trace_, before, after, node ? node : after.output(), bad);
        result_.firstBad = std::move(bad);
    }

    const eval::Inputs& inputs() const { return trace_.pipeline().inputs; }

    const Trace& trace_;
    const Progress& progress_;
    Cursor cursor_;
    std::optional<std::size_t> gapBegin_; ///< The position before the spans that went unchecked in a row.
    bool awaitsSorting_ = false;
    Bisection result_;
};

} // namespace

std::string_view nameOf(BadStep::Fault fault)
{
    return fault == Fault::Lint ? "lint" : fault == Fault::Numeric ? "numeric" : "crash";
}

Bisection bisect(const std::shared_ptr<const Trace>& trace, const Progress& progress)
{
    return Bisector(trace, progress).run();
}

std::string headline(const Bisection& bisection)
{
    if (const std::optional<BadStep>& bad = bisection.firstBad) {
        const std::string where = bad->node.name.empty() ? "" : " at " + bad->node.name;
        if (bad->isInput())
            return fmt::format("The input already has a lint error{}.", where);
        const std::string what = bad->fault == Fault::Crash ? "failed"
            : bad->fault == Fault::Lint                     ? "makes a lint error" + where
                                                            : "changes the values, first" + where;
        return fmt::format("{}, {}, {}.", bad->span.label(), bad->span.pass, what);
    }
    if (!bisection.unchecked.empty()) {
        return fmt::format("No bad step found, but {} of {} could not be checked by value.", bisection.unchecked.size(),
                           counted(bisection.unchecked.size() + bisection.checked.size(), "change"));
    }
    if (bisection.checked.empty())
        return "No bad step: nothing changes the graph, and it has no lint error.";
    return fmt::format("No bad step: no lint error, and the same values after {}.",
                       counted(bisection.checked.size(), "change"));
}

std::vector<Caveat> caveatsOf(const Bisection& bisection)
{
    std::vector<Caveat> caveats;
    std::vector<std::vector<std::string>> steps;
    std::unordered_map<std::string, std::size_t> byText;
    const auto add = [&](const Span& span, const std::string& text) {
        const auto [entry, isNew] = byText.try_emplace(text, caveats.size());
        if (isNew) {
            caveats.push_back({span.end, text});
            steps.emplace_back();
        }
        steps[entry->second].push_back(fmt::format("{} ({})", span.label(), span.pass));
    };
    for (const auto& [span, reason] : bisection.unchecked)
        add(span, "not checked: " + reason);
    for (const auto& [span, values] : bisection.checked) {
        if (values.same() && !values.reason.empty())
            add(span, "checked with a caveat: " + values.reason);
    }
    for (std::size_t i = 0; i < caveats.size(); ++i)
        caveats[i].text = listed(steps[i], 4) + " " + caveats[i].text;
    return caveats;
}

std::vector<StageError> errorsByStage(const std::shared_ptr<const Trace>& trace, const Progress& progress)
{
    const eval::Inputs& inputs = trace->pipeline().inputs;
    std::vector<StageError> errors;
    Graph previous = trace->input().graph;
    for (std::size_t index = 0; index < trace->runs().size(); ++index) {
        const StageRun& run = trace->runs()[index];
        if (run.stepCount() == 0)
            continue;
        progress.report(run.begin, trace->stepCount());
        const Graph graph = Cursor(trace, run.end).after().graph;
        const eval::Comparison local = compareDumps(std::exchange(previous, graph), graph, inputs, progress);
        errors.push_back(
            {index, local, run.begin == 0 ? local : compareDumps(trace->input().graph, graph, inputs, progress)});
    }
    return errors;
}

} // namespace fuselens::trace
