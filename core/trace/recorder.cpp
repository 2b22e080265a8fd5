#include "core/trace/recorder.h"

#include "core/base/error.h"
#include "core/base/internal_error.h"
#include "core/ir/names.h"
#include "core/ir/statistics.h"
#include "core/ir/traversal.h"

#include <algorithm>
#include <utility>

namespace fuselens::trace {

namespace {

/// A checkpoint costs a little for every node, so in a large graph they lie further apart.
std::size_t checkpointSpacing(const Graph& graph)
{
    return std::max<std::size_t>(256, graph.nodeCount() / 128);
}

/// Appends the errors of `after` whose rule had no error in `before`.
void addNewErrors(const std::vector<lint::Finding>& before, const std::vector<lint::Finding>& after,
                  std::vector<lint::Finding>& introduced)
{
    for (const lint::Finding& finding : after) {
        if (finding.isError() && std::ranges::find(before, finding.rule, &lint::Finding::rule) == before.end())
            introduced.push_back(finding);
    }
}

std::ptrdiff_t changeInOperators(const Step& step)
{
    const auto counts = [](const std::shared_ptr<const Node>& node, Position position) {
        return node && node->kind == NodeKind::Call && position.block == Graph::root ? 1 : 0;
    };
    std::ptrdiff_t change = 0;
    for (const Edit& edit : step.edits) {
        if (const auto* each = edit.ofNode())
            change += counts(each->after, each->to) - counts(each->before, each->from);
    }
    return change;
}

void sortByPlace(const Graph& graph, std::vector<lint::Finding>& findings)
{
    std::ranges::stable_sort(findings, [&](const auto& a, const auto& b) { return lint::listedFirst(graph, a, b); });
}

} // namespace

Recorder::Recorder(Trace& trace, const Progress& progress) : trace_(trace), progress_(progress)
{
    if (trace.checkpoints_.empty()) {
        state_.graph = *trace.pipeline_.input;
        analyseFromScratch();
        trace.inputVerdict_ = currentVerdict();
        addNewErrors({}, state_.findings.all(state_.graph), trace.inputVerdict_.introduced);
        addCheckpoint();
    } else {
        state_ = trace.output();
        linter_.emplace(state_.graph, state_.types, trace.pipeline_.lintOptions, state_.findings);
        ops_ = trace.verdict(trace.stepCount()).ops;
        cost_ = trace.verdict(trace.stepCount()).cost;
    }
    interface_.emplace(state_.graph, state_.types);
}

void Recorder::analyseFromScratch()
{
    state_.types = analysis::Types(state_.graph, progress_);
    linter_.emplace(state_.graph, state_.types, trace_.pipeline_.lintOptions, progress_);
    state_.findings = linter_->findings();
    ops_ = operatorCount(state_.graph);
    cost_ = analysis::costOf(state_.graph, state_.types);
}

void Recorder::run(const Stage& stage)
{
    StageRun run{stage, trace_.stepCount(), trace_.stepCount()};
    const lint::Findings earlier = state_.findings;
    try {
        if (stage.enabled && stage.stepLimit != 0)
            perform(run);
    } catch (const LimitReached&) {
    } catch (const std::exception&) {
        run.failure = messageOfCurrentException();
        // The stage may have stopped in the middle of a Step, so go back to the last whole one.
        const Trace::Checkpoint& last = trace_.checkpoints_.back();
        state_.graph = last.state->graph;
        state_.types = last.state->types;
        for (std::size_t index = last.position; index < trace_.stepCount(); ++index) {
            trace_.step(index).redo(state_.graph);
            state_.types.update(state_.graph, footprintOf(trace_.step(index).edits));
        }
    }
    run.end = trace_.stepCount();
    run.remarks = std::exchange(remarks_, {});
    if (stage.judgedAsWhole() && run.stepCount() > 0)
        judgeWhole(run, earlier);
    addCheckpoint();
    trace_.runs_.push_back(std::move(run));
}

void Recorder::perform(const StageRun& run)
{
    Graph& graph = state_.graph;
    const auto onStep = [&](Step&& step, const std::vector<NodeId>& retyped) {
        if (run.stage.judgedAsWhole())
            append(run, pieceOfWhole(std::move(step)));
        else
            recordJudged(run, std::move(step), retyped);
    };
    const auto onRemark = [&](Remark&& remark) {
        auto names = qualifiedNames(graph, remark.nodes);
        auto blame = remark.blame ? qualifiedName(graph, remark.blame) : std::string();
        remarks_.push_back({std::move(remark), trace_.stepCount(), std::move(names), std::move(blame)});
    };
    runStage(run.stage, trace_.pipeline_, graph, state_.types, progress_, {onStep, onRemark});
}

void Recorder::recordJudged(const StageRun& run, Step step, const std::vector<NodeId>& retyped)
{
    const Graph& graph = state_.graph;
    Footprint touched = footprintOf(step.edits);
    const bool returnEdited = !graph.output() || std::ranges::binary_search(touched.nodes, graph.output());
    for (const NodeId id : retyped) {
        touched.nodes.push_back(id);
        if (graph.contains(id))
            touched.values.insert(touched.values.end(), graph.node(id).results.begin(), graph.node(id).results.end());
    }
    for (const BlockId block : touched.blocks) {
        if (graph.owner(block))
            touched.nodes.push_back(graph.owner(block));
    }
    recount(touched.nodes);
    ops_ += static_cast<std::size_t>(changeInOperators(step));

    std::vector<lint::Findings::Change> changes = linter_->update(step.edits, retyped);
    std::vector<lint::Finding> introduced;
    for (const lint::Findings::Change& change : changes) {
        if (change.after)
            addNewErrors(state_.findings.at(change.node), *change.after, introduced);
        state_.findings.set(change.node, change.after);
    }
    sortByPlace(graph, introduced);
    const auto onInterface = interface_->update(graph, state_.types, touched.values, returnEdited);
    if (!run.stage.traits().isUsersOwn && !run.stage.traits().onlyDescribes)
        introduced.insert(introduced.end(), onInterface.begin(), onInterface.end());

    Verdict verdict = currentVerdict();
    verdict.introduced = std::move(introduced);
    append(run, {std::move(step), std::move(changes), std::move(verdict)});
}

/// Half of a change is bound to look broken, so it is not linted: the findings that it may have outdated just go.
Trace::Record Recorder::pieceOfWhole(Step step)
{
    std::vector<lint::Findings::Change> changes;
    const Footprint touched = footprintOf(step.edits);
    for (const NodeId id : touched.nodes) {
        if (!state_.findings.at(id).empty())
            changes.push_back({id, state_.findings.set(id, nullptr), nullptr});
    }
    ops_ += static_cast<std::size_t>(changeInOperators(step));
    Verdict verdict = trace_.verdict(trace_.stepCount());
    verdict.judged = false;
    verdict.ops = ops_;
    verdict.introduced.clear();
    return {std::move(step), std::move(changes), std::move(verdict)};
}

void Recorder::judgeWhole(const StageRun& run, const lint::Findings& earlier)
{
    const Graph& graph = state_.graph;
    lint::Findings unjudged = state_.findings;
    analyseFromScratch();

    Trace::Record last = *trace_.records_.back();
    last.verdict = currentVerdict();
    std::vector<lint::Finding>& introduced = last.verdict.introduced;
    for (std::size_t index = 0; index <= graph.nodeCapacity(); ++index) {
        const NodeId id = index < graph.nodeCapacity() ? NodeId(index) : NodeId();
        const std::vector<lint::Finding>& found = state_.findings.at(id);
        addNewErrors(earlier.at(id), found, introduced);
        if (found == unjudged.at(id))
            continue;
        const auto after = found.empty() ? nullptr : std::make_shared<const std::vector<lint::Finding>>(found);
        last.changes.push_back({id, unjudged.set(id, after), after});
    }
    sortByPlace(graph, introduced);
    for (lint::Finding& finding : interface_->update(graph, state_.types, {}, true))
        introduced.push_back(std::move(finding));
    trace_.records_[run.end - 1] = std::make_shared<const Trace::Record>(std::move(last));
}

void Recorder::append(const StageRun& run, Trace::Record record)
{
    trace_.records_.push_back(std::make_shared<const Trace::Record>(std::move(record)));
    // Inside a stage that is judged as a whole, the types are not kept up.
    if (!run.stage.judgedAsWhole()
        && trace_.stepCount() - trace_.checkpoints_.back().position >= checkpointSpacing(state_.graph))
        addCheckpoint();
    if (trace_.stepCount() - run.begin == run.stage.stepLimit)
        throw LimitReached{};
    progress_.check();
}

void Recorder::addCheckpoint()
{
    if (trace_.checkpoints_.empty() || trace_.checkpoints_.back().position < trace_.stepCount())
        trace_.checkpoints_.push_back({trace_.stepCount(), std::make_shared<const State>(state_)});
    recounted_.clear();
}

void Recorder::recount(std::vector<NodeId> nodes)
{
    const Graph& graph = state_.graph;
    const State& base = *trace_.checkpoints_.back().state;
    const auto costIn = [](const State& state, NodeId id) {
        return state.graph.blockOf(id) == Graph::root ? analysis::costOf(state.graph, state.types, id)
                                                      : analysis::Cost();
    };
    for (std::size_t i = 0, touched = nodes.size(); i < touched; ++i)
        nodes.push_back(ancestorIn(graph, Graph::root, nodes[i]));
    std::erase(nodes, NodeId());
    std::ranges::sort(nodes);
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    for (const NodeId id : nodes) {
        const auto [entry, isNew] = recounted_.try_emplace(id);
        cost_ -= isNew ? costIn(base, id) : entry->second;
        cost_ += entry->second = costIn(state_, id);
    }
}

Verdict Recorder::currentVerdict() const
{
    return {
        .ops = ops_, .cost = cost_, .errors = state_.findings.errorCount(), .warnings = state_.findings.warningCount()};
}

} // namespace fuselens::trace
