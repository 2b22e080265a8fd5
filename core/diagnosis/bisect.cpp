#include "core/diagnosis/bisect.h"

#include "core/analysis/matching/through_bodies.h"
#include "core/base/wording.h"
#include "core/diff/difference.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/judge/judge.h"
#include "core/judge/verify.h"
#include "core/judge/witness.h"
#include "core/ops/mlir/memory.h"
#include "core/sources/stages.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>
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
        // Loop passes make index constants by the dozen, and those would bury the rest.
        const bool isIndex = id != node && after.contains(id) && after.node(id).kind == NodeKind::Constant
            && ops::mlir::isScalar(after.value(after.node(id).result()).type)
            && isInteger(after.value(after.node(id).result()).type.dtype);
        if (const auto found = touched.find(id); found != touched.end() && !isIndex)
            bad.suspects.push_back({found->second, id, qualifiedName(after.contains(id) ? after : before, id)});
        if (after.contains(id))
            work.push_back(id);
    };
    visit(node);
    if (const auto found = touched.find(node); found != touched.end() && after.contains(node)) {
        for (const NodeId member : analysis::strayMembers(before, after, node)) {
            seen.insert(member);
            bad.suspects.push_back({found->second, member, qualifiedName(after, member)});
        }
    }
    for (; !work.empty(); work.pop_front()) {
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

class Bisector {
public:
    Bisector(judge::Judge& judge, const Progress& progress)
        : judge_(judge), trace_(*judge.trace()), options_(trace_.pipeline().judging), progress_(progress)
    {
    }

    Bisection run() &&
    {
        for (std::size_t index = 0; index < trace_.runs().size() && !isDone(); ++index)
            judgeRun(index);
        if (!result_.firstBad && !trace_.verdict(0).introduced.empty())
            blameLint({.pass = trace_.pipeline().inputName}, trace_.verdict(0).introduced.front());
        return std::move(result_);
    }

private:
    bool isDone() const { return result_.firstBad && !options_.keepGoing; }

    void report(BadStep bad)
    {
        if (result_.firstBad)
            result_.laterBad.push_back(std::move(bad));
        else
            result_.firstBad = std::move(bad);
    }

    void judgeRun(std::size_t index)
    {
        const StageRun& run = trace_.runs()[index];
        if (run.stage.traits().onlyDescribes)
            return;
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
        for (std::size_t begin = run.begin; begin < run.end && !isDone(); begin += length)
            judge(spanOf(begin, begin + length), run.stage);
        if (run.failure.empty() || isDone())
            return;
        if (isDump)
            result_.unchecked.push_back({spanOf(run.end, run.end), run.failure});
        else
            report({.span = spanOf(run.end, run.end),
                    .fault = Fault::Crash,
                    .message = run.failure,
                    .node = {run.end, {}, {}}});
    }

    void judge(const Span& span, const Stage& stage)
    {
        if (const lint::Finding* finding = judge_.newError(span.end)) {
            if (options_.accepted.contains({stage.id, std::string(finding->rule)}))
                ++result_.accepted;
            else
                blameLint(span, *finding);
            return;
        }
        if (stage.judgedAsWhole() && span.end == span.begin + 1 && onlyRenames(trace_.step(span.begin))
            && judge_.ofStep(span.begin, progress_).same())
            return;

        std::vector<std::pair<std::size_t, eval::Comparison>> faults;
        for (std::size_t index = span.begin; index < span.end; ++index) {
            progress_.report(index, trace_.stepCount());
            eval::Comparison verdict = judge_.ofStep(index, progress_);
            if (verdict.accepted)
                ++result_.accepted;
            else if (verdict.different())
                faults.emplace_back(index, std::move(verdict));
            else if (!verdict.caveat.empty())
                noteCaveat(span, index, std::move(verdict));
        }
        const eval::Comparison values = judge_.ofSteps(span.begin, span.end, progress_);
        if (!values.checked() && !blamesGap(span, stage)) {
            gapBegin_ = gapBegin_.value_or(span.begin);
            result_.unchecked.push_back({span, values.reason});
            return;
        }
        gapBegin_.reset();
        if (values.checked())
            result_.checked.push_back({span, values});
        while (!faults.empty() && !isDone()) {
            const auto [index, fault] = faults.front();
            const std::size_t count = std::erase_if(
                faults, [&like = fault](const auto& each) { return each.second.likeness == like.likeness; });
            blameValues(span, index, fault, count - 1);
        }
    }

    void noteCaveat(Span span, std::size_t index, eval::Comparison verdict)
    {
        span.end = index + 1;
        if (std::ranges::none_of(result_.caveats, [&](const Bisection::Checked& known) {
                return known.span.run == span.run && known.values.caveat == verdict.caveat
                    && known.values.likeness == verdict.likeness;
            }))
            result_.caveats.push_back({std::move(span), std::move(verdict)});
    }

    /// A graph that cannot be run hides the passes on both sides of it, but the graphs around it still compare.
    bool blamesGap(Span span, const Stage& stage)
    {
        if (!gapBegin_ || !stage.judgedAsWhole() || options_.toleranceOf(stage.id).isGiven())
            return false;
        eval::Comparison across = judge_.between(*gapBegin_, span.end, progress_);
        if (across.same())
            gapBegin_ = span.end;
        if (!across.different())
            return false;
        across.reason += " The unchecked steps just before this one may be at fault instead.";
        result_.checked.push_back({span, across});
        span.begin = *gapBegin_;
        blameValues(span, span.end - 1, across, 0);
        return true;
    }

    void blameLint(const Span& span, const lint::Finding& finding)
    {
        BadStep bad{
            .span = span, .rule = std::string(finding.rule), .message = finding.message, .related = finding.related};
        findSuspects(trace_, judge_.runnableAt(span.begin), judge_.runnableAt(span.end), finding.node, bad);
        report(std::move(bad));
    }

    void blameValues(const Span& span, std::size_t index, const eval::Comparison& values, std::size_t likePlaces)
    {
        BadStep bad{.span = span,
                    .fault = Fault::Numeric,
                    .message = values.reason,
                    .values = values,
                    .likePlaces = likePlaces};
        const Graph before = judge_.runnableAt(span.begin);
        const Graph after = judge_.runnableAt(span.end);
        if (values.witness && values.witness->isForWholeGraph)
            bad.divergence = findDivergence(before, after, values.witness->inputs, values, progress_);
        // Elsewhere the witness may show another rewrite's fault first.
        const NodeId first = bad.divergence.first ? after.producer(bad.divergence.first) : NodeId();
        const bool isBlamed = blamed_.contains({span.begin, first});
        const bool isOurs = first && !isBlamed && (!values.at || !comesFirst(after, values.at, first));
        if (isBlamed)
            bad.message +=
                fmt::format(" The fault at {} comes first, and may be the cause.", qualifiedName(after, first));
        const NodeId node = isOurs ? first : values.at && after.contains(values.at) ? values.at : after.output();
        blamed_.emplace(span.begin, node);
        findSuspects(trace_, before, after, node, bad);
        if (!isOurs)
            putFirst(index, before, after, bad);
        report(std::move(bad));
    }

    /// Makes a Step's own nodes the first suspects.
    void putFirst(std::size_t index, const Graph& before, const Graph& after, BadStep& bad) const
    {
        const Step& step = trace_.step(index);
        std::ranges::stable_partition(bad.suspects, [&](const NodeAt& each) { return each.position == index + 1; });
        if (bad.suspects.empty() || bad.suspects.front().position != index + 1) {
            std::vector<NodeAt> own;
            for (const auto* list : {&step.produced, &step.changed, &step.consumed}) {
                for (const NodeId id : *list)
                    own.push_back({index + 1, id, qualifiedName(after.contains(id) ? after : before, id)});
            }
            bad.suspects.insert(bad.suspects.begin(), own.begin(), own.end());
        }
        bad.node.position = index + 1;
    }

    judge::Judge& judge_;
    const Trace& trace_;
    const JudgingOptions& options_;
    const Progress& progress_;
    std::optional<std::size_t> gapBegin_;             ///< The position before the spans that went unchecked in a row.
    std::set<std::pair<std::size_t, NodeId>> blamed_; ///< The nodes named so far, by where their span begins.
    Bisection result_;
};

} // namespace

std::string_view nameOf(BadStep::Fault fault)
{
    return fault == Fault::Lint ? "lint" : fault == Fault::Numeric ? "numeric" : "crash";
}

Bisection bisect(const std::shared_ptr<const Trace>& trace, const Progress& progress)
{
    judge::Judge judge(trace);
    return bisect(judge, progress);
}

Bisection bisect(judge::Judge& judge, const Progress& progress)
{
    return Bisector(judge, progress).run();
}

eval::Comparison judgeGraphs(const Graph& before, const Graph& after, const eval::Inputs& inputs,
                             const Progress& progress)
{
    const Pipeline pair{.input = std::make_shared<const Graph>(before),
                        .stages = {dumpStage("after", std::make_shared<const Graph>(after))},
                        .inputs = inputs};
    judge::Judge judge(std::make_shared<const Trace>(pair, progress));
    return judge.ofSteps(0, judge.trace()->stepCount(), progress);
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
    if (bisection.accepted > 0)
        return fmt::format("No bad step but for the {} that you accepted.", counted(bisection.accepted, "finding"));
    return fmt::format("No bad step: no lint error, and the same values after {}{}.",
                       counted(bisection.checked.size(), "change"),
                       bisection.caveats.empty() ? "" : ", with " + counted(bisection.caveats.size(), "caveat"));
}

std::string whatWasTried(const Bisection& bisection)
{
    if (const std::optional<BadStep>& bad = bisection.firstBad) {
        return bad->fault == Fault::Numeric ? fmt::format("Tried on {}: {}.", bad->span.label(), bad->values.tried)
                                            : fmt::format("No values were tried on {}.", bad->span.label());
    }
    if (bisection.checked.empty())
        return "No values were tried.";
    const auto& [span, values] = bisection.checked.back();
    return fmt::format("Tried on {}{}: {}.", span.label(), bisection.checked.size() > 1 ? ", for example" : "",
                       values.tried);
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
        std::string step = fmt::format("{} ({})", span.label(), span.pass);
        if (steps[entry->second].empty() || steps[entry->second].back() != step)
            steps[entry->second].push_back(std::move(step));
    };
    for (const auto& [span, reason] : bisection.unchecked)
        add(span, "not checked: " + reason);
    for (const auto& [span, values] : bisection.checked) {
        if (values.same() && values.caveat.empty() && !values.reason.empty())
            add(span, "checked with a caveat: " + values.reason);
    }
    for (const auto& [span, values] : bisection.caveats)
        add(span, fmt::format("has a caveat ({}): {}", values.caveat, values.reason));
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
