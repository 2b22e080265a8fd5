#include "core/judge/judge.h"

#include "core/diff/difference.h"
#include "core/diff/rewrites.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/judge/inductor_order.h"
#include "core/judge/rewrites.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace fuselens::judge {

namespace {

using eval::Comparison;
using trace::Cursor;
using trace::StageRun;

bool isFinding(const Comparison& verdict)
{
    return verdict.different() || !verdict.caveat.empty();
}

/// Whether the element that a witness shows is within the tolerance.
bool admits(const trace::Tolerance& tolerance, const Comparison& verdict)
{
    const double allowed = tolerance.absolute.value_or(0) + tolerance.relative.value_or(0) * std::abs(verdict.expected);
    return (!tolerance.leastSqnr || -20 * std::log10(verdict.relativeDifference) >= *tolerance.leastSqnr)
        && ((!tolerance.absolute && !tolerance.relative) || std::abs(verdict.actual - verdict.expected) <= allowed);
}

std::optional<std::pair<std::string, std::string>> renamedOutput(const Change& change)
{
    const auto renamed = trace::renamedOutputs(change.graphs[before], change.graphs[after]);
    return renamed.empty() ? std::nullopt : std::optional(renamed.front());
}

/// The first draw that comes at another turn, and so gets other numbers from the same seed.
NodeId reorderedDraw(const Change& change)
{
    std::array<std::vector<NodeId>, 2> draws;
    for (const std::size_t side : sides) {
        std::ranges::copy_if(change.graphs[side].nodes().toVector(), std::back_inserter(draws[side]), [&](NodeId id) {
            return change.types[side].meaningOf(id).has(ops::Random) && isDraw(change.graphs[side], id);
        });
    }
    for (std::size_t turn = 0; turn < draws[after].size(); ++turn) {
        const NodeId id = draws[after][turn];
        if (change.isShared(id) && (turn >= draws[before].size() || draws[before][turn] != id))
            return id;
    }
    return {};
}

} // namespace

class Judge::State {
public:
    explicit State(std::shared_ptr<const trace::Trace> judged)
        : trace(std::move(judged)), verdicts(trace->stepCount()), cursor_(trace)
    {
    }

    Comparison ofStep(std::size_t index, const Progress& progress)
    {
        std::optional<Comparison> verdict = known(index);
        if (!verdict) {
            const auto lock = turn(progress);
            verdict = known(index);
            if (!verdict)
                verdict = judgeStep(index, progress);
            const std::scoped_lock tables(tableMutex);
            verdicts[index] = verdict;
        }
        return underOptions(std::move(*verdict), trace->runOfStep(index), progress);
    }

    Comparison between(std::size_t begin, std::size_t end, const Progress& progress)
    {
        const auto lock = turn(progress);
        return judgeOf(begin, end, false).judgeWhole(false, progress);
    }

    /// Whether the graph has nodes ahead of their operands, as Inductor leaves them for later.
    bool awaitsSorting(std::size_t position) const
    {
        return trace->verdict(position).errors > 0 && std::ranges::any_of(trace->runs(), [&](const StageRun& run) {
                   return run.begin < position && trace::leavesSortingForLater(run.stage);
               });
    }

    trace::State stateAt(std::size_t position) const
    {
        trace::State state = Cursor(trace, position).after();
        if (auto sorted = awaitsSorting(position) ? trace::sortedByOperands(state.graph) : std::nullopt) {
            state.graph = std::move(*sorted);
            state.types = analysis::Types(state.graph);
        }
        return state;
    }

    std::shared_ptr<const trace::Trace> trace;
    std::shared_ptr<Memo> memo = std::make_shared<Memo>();
    mutable std::mutex tableMutex; ///< Of the next two.
    std::vector<std::optional<Comparison>> verdicts;
    std::map<std::size_t, std::shared_ptr<const std::array<Run, 2>>> outputs; ///< Around a stage, by where it ends.

private:
    const trace::JudgingOptions& options() const { return trace->pipeline().judging; }

    std::optional<Comparison> known(std::size_t index) const
    {
        const std::scoped_lock tables(tableMutex);
        return verdicts.at(index);
    }

    /// Waits for any other thread's Step, but not past being cancelled.
    std::unique_lock<std::timed_mutex> turn(const Progress& progress)
    {
        std::unique_lock lock(workMutex_, std::defer_lock);
        // By the system's clock, since g++ 12's ThreadSanitizer does not see a lock that is timed by the steady one.
        while (!lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(20)))
            progress.check();
        return lock;
    }

    RewriteJudge& judgeOf(std::size_t begin, std::size_t end, bool isStep)
    {
        if (current_ && span_ == std::tuple(begin, end, isStep))
            return *current_;
        current_.reset();
        if (isStep)
            cursor_.seek(end);
        const trace::State old = isStep ? cursor_.before() : stateAt(begin);
        const trace::State now = isStep ? cursor_.after() : stateAt(end);
        Change change{{old.graph, now.graph}, {old.types, now.types}, trace->pipeline().inputs};
        change.mayAssumeShapes = isStep;
        change.hasWrites = isStep ? stageWrites(trace->runOfStep(begin)) || stepWrites(now.graph, trace->step(begin))
                                  : hasWrites(old.graph, old.types) || hasWrites(now.graph, now.types);
        span_ = {begin, end, isStep};
        return current_.emplace(std::move(change), options().effort, memo);
    }

    static bool stepWrites(const Graph& graph, const Step& step)
    {
        return std::ranges::any_of(touchedBy(step), [&](NodeId id) { return graph.contains(id) && writes(graph, id); });
    }

    bool stageWrites(std::size_t run)
    {
        const auto [entry, isNew] = stageWrites_.try_emplace(run);
        for (const std::size_t position : {trace->runs()[run].begin, trace->runs()[run].end}) {
            if (isNew && !entry->second) {
                const trace::State state = stateAt(position);
                entry->second = hasWrites(state.graph, state.types);
            }
        }
        return entry->second;
    }

    /// A rewrite that closes a cycle through other nodes looks right when it is run alone.
    const lint::Finding* lateOperandAt(std::size_t index, const StageRun& run) const
    {
        const std::size_t position = run.stage.judgedAsWhole() ? run.end : index + 1;
        const std::vector<lint::Finding>& errors = trace->verdict(position).introduced;
        if (errors.empty() || awaitsSorting(position))
            return nullptr;
        const std::vector<NodeId> touched = touchedBy(trace->step(index), !run.stage.judgedAsWhole());
        const auto error = std::ranges::find_if(errors, [&](const lint::Finding& each) {
            return each.rule == "defined-before-use"
                && (std::ranges::count(touched, each.node) > 0
                    || std::ranges::find_first_of(each.related, touched) != each.related.end());
        });
        return error != errors.end() ? &*error : nullptr;
    }

    Comparison judgeStep(std::size_t index, const Progress& progress)
    {
        const StageRun& run = trace->runs()[trace->runOfStep(index)];
        const Step& step = trace->step(index);
        if (run.stage.traits().onlyDescribes)
            return Comparison::notChecked("this shows the compiler's grouping, and its generated code is not run");
        if (const lint::Finding* error = lateOperandAt(index, run))
            return Comparison::notChecked("the graph cannot be run. " + error->message);
        if (!run.stage.judgedAsWhole())
            return judgeOf(index, index + 1, true).judge(touchedBy(step), progress);

        RewriteJudge& judge = judgeOf(run.begin, run.end, false);
        const Change& change = judge.change();
        std::vector<NodeId> touched = touchedBy(step, false);
        const bool isLast = index + 1 == run.end;
        if (isLast && change.graphs[before].info().opsets != change.graphs[after].info().opsets) {
            std::ranges::copy_if(allNodes(change.graphs[after]), std::back_inserter(touched),
                                 [&](NodeId id) { return change.graphs[before].contains(id) && !change.isShared(id); });
        }
        Comparison verdict = judge.judge(touched, progress);
        if (verdict.same() && !isFinding(verdict) && (awaitsSorting(run.begin) || awaitsSorting(run.end)))
            verdict.reason = "some nodes come ahead of their operands, as Inductor leaves them until it sorts the "
                             "graph; they were sorted first";
        if (const auto renamed = isLast ? renamedOutput(change) : std::nullopt;
            renamed && verdict.same() && !isFinding(verdict)) {
            verdict.caveat = verdict.likeness = "output-name";
            verdict.at = change.graphs[after].output();
            verdict.node = renamed->second;
            verdict.reason = fmt::format("The output {} is now called {}, and callers ask for outputs by name.",
                                         renamed->first, renamed->second);
        }
        return isLast && !verdict.different() ? withWholeStage(std::move(verdict), run, judge, progress) : verdict;
    }

    /// What only the stage as a whole can show falls to its last Step.
    Comparison withWholeStage(Comparison verdict, const StageRun& run, RewriteJudge& judge, const Progress& progress)
    {
        Comparison whole = judge.judgeWhole(true, progress);
        if (whole.different()) {
            for (std::size_t index = run.begin; index + 1 < run.end; ++index) {
                if (known(index).value_or(Comparison()).different()
                    || (!known(index) && judgeStep(index, progress).different()))
                    return verdict;
            }
            whole.likeness = "the whole graph";
            return whole;
        }
        if (const NodeId draw = reorderedDraw(judge.change()); draw && verdict.same() && verdict.caveat.empty()) {
            verdict.caveat = verdict.likeness = "random-order";
            verdict.at = draw;
            verdict.node = qualifiedName(judge.change().graphs[after], draw);
            verdict.reason = fmt::format(
                "{} draws its random numbers at another turn, so one seed gives other numbers.", verdict.node);
        }
        return verdict;
    }

    Comparison underOptions(Comparison verdict, std::size_t runIndex, const Progress& progress)
    {
        if (!isFinding(verdict))
            return verdict;
        const StageRun& run = trace->runs()[runIndex];
        if (const trace::Tolerance& tolerance = options().toleranceOf(run.stage.id); tolerance.isGiven())
            applyTolerance(verdict, tolerance, run, progress);
        if (options().strict && !verdict.caveat.empty())
            verdict.verdict = Comparison::Verdict::Different;
        verdict.accepted = isFinding(verdict) && options().accepted.contains({run.stage.id, verdict.likeness});
        return verdict;
    }

    /// A tolerance is on what the whole stage does to the outputs.
    void applyTolerance(Comparison& verdict, const trace::Tolerance& tolerance, const StageRun& run,
                        const Progress& progress)
    {
        const auto lock = turn(progress);
        std::unique_lock tables(tableMutex);
        if (!outputs.contains(run.end)) {
            tables.unlock();
            auto measured = judgeOf(run.begin, run.end, false).outputs(progress);
            tables.lock();
            outputs[run.end] = std::move(measured);
        }
        const auto runs = outputs[run.end];
        tables.unlock();
        if (!runs) {
            if (verdict.different())
                verdict.reason += " The tolerance could not be applied, since the whole graphs cannot be run.";
            return;
        }
        const auto& [old, now] = *runs;
        if (const std::string excess = excessOver(tolerance, old, now); !excess.empty()) {
            if (verdict.different() || verdict.caveat == "precision" || verdict.caveat == "rounding") {
                verdict.verdict = Comparison::Verdict::Different;
                verdict.caveat.clear();
                verdict.reason += fmt::format(" At the outputs, {}.", excess);
            }
        } else if (verdict.different() && !verdict.sqnr && trace->pipeline().inputs.tensors.empty()
                   && !admits(tolerance, verdict)) {
            verdict.reason += " That is beyond the tolerance, though other inputs stay within it.";
        } else if (verdict.different()) {
            const auto [absolute, relative] = largestDifference(old, now);
            verdict = {.verdict = Comparison::Verdict::Same,
                       .maxDifference = absolute,
                       .relativeDifference = relative,
                       .reason = fmt::format("only within the tolerance: the outputs keep {:.1f} dB", sqnrOf(old, now)),
                       .tried = verdict.tried,
                       .sqnr = sqnrOf(old, now)};
        }
    }

    std::timed_mutex workMutex_; ///< Of the rest.
    Cursor cursor_;
    std::optional<RewriteJudge> current_;
    std::tuple<std::size_t, std::size_t, bool> span_;
    std::map<std::size_t, bool> stageWrites_;
};

Judge::Judge(std::shared_ptr<const trace::Trace> trace, const Judge* earlier)
    : state_(std::make_unique<State>(std::move(trace)))
{
    if (earlier == nullptr)
        return;
    const State& old = *earlier->state_;
    const trace::Pipeline &mine = state_->trace->pipeline(), &theirs = old.trace->pipeline();
    const std::optional<std::size_t> shared = state_->trace->sharedSteps(*old.trace);
    if (!shared || mine.judging.effort != theirs.judging.effort || mine.inputs.seed != theirs.inputs.seed
        || mine.inputs.memoryLimit != theirs.inputs.memoryLimit || mine.inputs.tensors != theirs.inputs.tensors)
        return;
    const std::scoped_lock tables(old.tableMutex);
    state_->memo = old.memo;
    std::copy_n(old.verdicts.begin(), *shared, state_->verdicts.begin());
    state_->outputs.insert(old.outputs.begin(), old.outputs.upper_bound(*shared));
}

Judge::~Judge() = default;

const std::shared_ptr<const trace::Trace>& Judge::trace() const
{
    return state_->trace;
}

Comparison Judge::ofStep(std::size_t index, const Progress& progress)
{
    return state_->ofStep(index, progress);
}

Comparison Judge::ofSteps(std::size_t begin, std::size_t end, const Progress& progress)
{
    const auto weight = [](const Comparison& each) {
        return each.different() && !each.accepted ? 5
            : !each.checked()                     ? 4
            : isFinding(each)                     ? (each.accepted ? 2 : 3)
            : each.reason.empty()                 ? 0
                                                  : 1;
    };
    std::optional<Comparison> worst;
    for (std::size_t index = begin; index < end && !(worst && weight(*worst) == 5); ++index) {
        progress.check();
        Comparison next = ofStep(index, progress);
        if (!worst
            || std::pair(weight(next), weight(next) == 0 ? next.maxDifference : 0)
                > std::pair(weight(*worst), weight(*worst) == 0 ? worst->maxDifference : 0))
            worst = std::move(next);
    }
    if (worst && end - begin > 1 && weight(*worst) <= 1)
        worst->tried = fmt::format("each of {} rewrites; for one of them, {}", end - begin, worst->tried);
    return worst.value_or(Comparison{.verdict = Comparison::Verdict::Same, .tried = "nothing: the graph is unchanged"});
}

Comparison Judge::between(std::size_t begin, std::size_t end, const Progress& progress)
{
    return state_->between(begin, end, progress);
}

Graph Judge::runnableAt(std::size_t position) const
{
    return state_->stateAt(position).graph;
}

const lint::Finding* Judge::newError(std::size_t position) const
{
    const trace::Trace& trace = *state_->trace;
    const std::vector<lint::Finding>& introduced = trace.verdict(position).introduced;
    if (introduced.empty())
        return nullptr;
    const trace::Stage* stage = position > 0 ? &trace.runs()[trace.runOfStep(position - 1)].stage : nullptr;
    const Graph graph = Cursor(state_->trace, position).after().graph;
    const bool isSortedLater =
        stage != nullptr && trace::leavesSortingForLater(*stage) && trace::sortedByOperands(graph);
    const auto error = std::ranges::find_if_not(
        introduced, [&](const lint::Finding& each) { return isSortedLater && trace::isLateOperand(graph, each); });
    return error == introduced.end() ? nullptr : &*error;
}

} // namespace fuselens::judge
