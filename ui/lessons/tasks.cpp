#include "core/base/wording.h"
#include "core/diagnosis/bisect.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/trace/cursor.h"
#include "ui/lessons/marking.h"
#include "ui/lessons/outline.h"

namespace fuselens::ui::lessons {

namespace {

Outcome outcome(bool met, const std::string& text)
{
    return {met, QString::fromStdString(text)};
}

/// Fusing by hand, or past a guard, does not count.
Outcome markFused(const std::vector<std::string>& names, const SharedTrace& trace)
{
    trace::Cursor cursor(trace);
    for (const trace::StageRun& run : trace->runs()) {
        for (std::size_t index = run.begin; run.stage.traits().runsInProcess && index < run.end; ++index) {
            cursor.seek(index + 1);
            const Step& step = trace->step(index);
            const std::vector<std::string> consumed = qualifiedNames(cursor.before().graph, step.consumed);
            if (!std::ranges::all_of(names,
                                     [&](const std::string& name) { return std::ranges::count(consumed, name); }))
                continue;
            if (!step.ignoredGuard.empty())
                return outcome(false, "They fuse only because the guard " + step.ignoredGuard.str() + " is overruled.");
            return outcome(true, run.stage.name + " fuses " + listed(names) + ".");
        }
    }
    return outcome(false, "No pass fuses " + listed(names) + " yet.");
}

Outcome markLint(const trace::State& output)
{
    if (output.findings.errorCount() == 0)
        return {true, "Lint finds no error."};
    return outcome(false, output.findings.all(output.graph).front().message);
}

Outcome markValues(const Graph& reference, const trace::Trace& trace, const Progress& progress)
{
    if (trace.output().findings.errorCount() > 0)
        return {false, "The values cannot be compared while there is a lint error."};
    const eval::Comparison values =
        trace::judgeGraphs(reference, trace.output().graph, trace.pipeline().inputs, progress);
    if (values.same())
        return {true, "The outputs have the right values."};
    return outcome(false, (values.checked() ? "The outputs are wrong: " : "Not checked: ") + values.reason);
}

Outcome markLimit(const Goal& goal, const trace::Verdict& verdict)
{
    const QString unit = QString::fromUtf8(goal.measure->name);
    if (!goal.measure->isKnown(verdict))
        return {false, QString("The %1 cannot be counted while a shape or an operator is unknown.").arg(unit)};
    const double figure = goal.measure->of(verdict);
    return {figure <= goal.limit,
            QString("%1%2: %3, and the goal is at most %4.")
                .arg(unit.front().toUpper(), unit.sliced(1), wordsFor(figure), wordsFor(goal.limit))};
}

Outcome markForced(const passes::IgnoredGuard& guard, const trace::Trace& trace)
{
    for (std::size_t index = 0; index < trace.stepCount(); ++index) {
        if (trace.step(index).pass.view() == guard.pass && trace.step(index).ignoredGuard.view() == guard.guard)
            return outcome(true, "A Step was forced past " + guard.guard + ".");
    }
    return outcome(false, "No Step has been forced past " + guard.guard + " yet.");
}

Outcome markSelection(const SharedTrace& trace, const std::vector<NodeId>& selection, const Progress& progress)
{
    const trace::Bisection bisection = trace::bisect(trace, progress);
    const std::optional<trace::BadStep>& bad = bisection.firstBad;
    if (!bad)
        return {false, "Nothing is found to be broken yet."};
    if (selection.size() != 1)
        return {false, "Select one node: the first where it goes wrong."};
    if (selection[0] != bad->node.node && std::ranges::count(bad->suspects, selection[0], &trace::NodeAt::node) == 0)
        return {false, "The fault does not begin at the selected node."};
    return outcome(true, trace::headline(bisection));
}

Outcome markGoal(const Goal& goal, const SharedTrace& trace, const std::vector<NodeId>& selection,
                 const Progress& progress)
{
    switch (goal.kind) {
    case Goal::Kind::Fused:
        return markFused(goal.nodes, trace);
    case Goal::Kind::LintClean:
        return markLint(trace->output());
    case Goal::Kind::SameValues:
        return markValues(*goal.reference, *trace, progress);
    case Goal::Kind::AtMost:
        return markLimit(goal, trace->verdict(trace->stepCount()));
    case Goal::Kind::Forced:
        return markForced(goal.guard, *trace);
    case Goal::Kind::FaultSelected:
        break;
    }
    return markSelection(trace, selection, progress);
}

void requireLinks(const Page& page, const SharedTrace& trace, const QString& file)
{
    std::vector<std::string> names = qualifiedNames(trace->input().graph, allNodes(trace->input().graph));
    for (trace::Cursor cursor(trace); cursor.position() < trace->stepCount();) {
        cursor.seek(cursor.position() + 1);
        std::ranges::move(qualifiedNames(cursor.after().graph, cursor.step()->produced), std::back_inserter(names));
    }
    std::ranges::sort(names);
    for (const NodeLink& link : page.links) {
        if (!std::ranges::binary_search(names, link.name))
            throw Error({file.toStdString(), link.line}, unknownName("node", link.name, names));
    }
}

void rehearseTask(const Challenge& task, const SharedTrace& start, const QString& file, const Progress& progress)
{
    if (std::ranges::all_of(markTask(task.goals, start, {}, progress), &Outcome::met))
        throw errorAt(file, task.line, "this task's goals are met before the student does anything");
    const auto solved = std::make_shared<const trace::Trace>(task.solution, progress, start.get());
    for (const Outcome& each :
         markTask(task.goals, solved, viewingOf(task.goals, solved, progress).selection, progress)) {
        if (!each.met)
            throw errorAt(file, task.line, "this task needs a 'solution' that meets its goals. " + each.text);
    }
}

} // namespace

std::vector<Outcome> markTask(const std::vector<Goal>& goals, const SharedTrace& trace,
                              const std::vector<NodeId>& selection, const Progress& progress)
{
    std::vector<Outcome> outcomes;
    for (const trace::StageRun& run : trace->runs()) {
        if (!run.failure.empty())
            outcomes.push_back(outcome(false, run.stage.name + " failed: " + run.failure));
    }
    for (const Goal& goal : goals)
        outcomes.push_back(markGoal(goal, trace, selection, progress));
    return outcomes;
}

Viewing viewingOf(const std::vector<Goal>& goals, const SharedTrace& solution, const Progress& progress)
{
    if (std::ranges::count(goals, Goal::Kind::FaultSelected, &Goal::kind) == 0)
        return {};
    const std::optional<trace::BadStep> bad = trace::bisect(solution, progress).firstBad;
    return bad ? Viewing{bad->node.position, {bad->node.node}} : Viewing();
}

void rehearse(const Page& page, const QString& file, const Progress& progress)
{
    const auto trace = std::make_shared<const trace::Trace>(page.setup.pipeline, progress);
    for (const trace::StageRun& run : trace->runs()) {
        if (!run.failure.empty())
            throw Error({file.toStdString(), page.line}, run.stage.name + " fails on this page: " + run.failure);
    }
    if (const std::size_t step = page.setup.step.value_or(0); step != lastStep && step > trace->stepCount()) {
        throw Error({file.toStdString(), page.line},
                    "this page shows Step " + std::to_string(step) + ", and its passes take "
                        + counted(trace->stepCount(), "Step"));
    }
    requireLinks(page, trace, file);
    if (!page.challenge)
        return;
    if (!page.isPrediction()) {
        rehearseTask(*page.challenge, trace, file, progress);
        return;
    }
    const Topic& topic = *page.challenge->topic;
    if (wordsFor(topic.truth(trace, progress), trace->input().graph).isEmpty()) {
        throw errorAt(file, page.challenge->line,
                      QString("with this graph and these passes, a question about '%1' has no answer")
                          .arg(QString::fromUtf8(topic.name)));
    }
}

} // namespace fuselens::ui::lessons
