#include "app/commands/commands.h"
#include "app/kinds.h"
#include "app/leftovers.h"
#include "app/reports.h"
#include "app/terminal.h"
#include "app/verdicts.h"
#include "core/base/wording.h"
#include "core/ir/names.h"
#include "core/judge/verify.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::app {

namespace {

using Checks = std::vector<eval::Comparison>; ///< One for each Step, or none.

bool isFault(const eval::Comparison& check)
{
    return check.different() && !check.accepted;
}

/// The findings on the last graph, then each error that a Step made and that is not among them.
Json diagnosticsOf(const std::shared_ptr<const trace::Trace>& trace)
{
    const trace::State& output = trace->output();
    Json diagnostics = Json::array();
    for (const lint::Finding& finding : output.findings.all(output.graph))
        diagnostics.push_back(findingJson(output.graph, finding));

    trace::Cursor cursor(trace);
    for (std::size_t position = 1; position <= trace->stepCount(); ++position) {
        for (const lint::Finding& finding : trace->verdict(position).introduced) {
            const auto& lasting = output.findings.at(finding.node);
            if (std::ranges::find(lasting, finding.rule, &lint::Finding::rule) != lasting.end())
                continue;
            cursor.seek(position);
            diagnostics.push_back(findingJson(cursor.after().graph, finding));
            diagnostics.back()["step"] = position;
        }
    }
    return diagnostics;
}

Json stepsJson(const trace::Trace& trace, const Checks& checks)
{
    Json steps = Json::array();
    Graph graph = trace.input().graph;
    for (std::size_t index = 0; index < trace.stepCount(); ++index) {
        const Step& step = trace.step(index);
        Json json{{"pass", step.pass.view()}, {"consumed", qualifiedNames(graph, step.consumed)}};
        step.redo(graph);
        json["produced"] = qualifiedNames(graph, step.produced);
        json["changed"] = qualifiedNames(graph, step.changed);
        json["summary"] = step.summary;
        json["why"] = step.why;
        json["details"] = Json::array();
        for (const Detail& detail : step.details)
            json["details"].push_back({{"label", detail.label}, {"text", detail.text}});
        if (!checks.empty())
            json["values"] = comparisonJson(checks[index]);
        steps.push_back(std::move(json));
    }
    return steps;
}

void printRunJson(const std::shared_ptr<const trace::Trace>& shared, const Checks& checks, Json diagnostics)
{
    const trace::Trace& trace = *shared;
    Json remarks = Json::array();
    Json failures = Json::array();
    for (const trace::StageRun& run : trace.runs()) {
        for (const trace::NotedRemark& noted : run.remarks)
            remarks.push_back({{"pass", noted.remark.pass.view()},
                               {"guard", noted.remark.guard.view()},
                               {"nodes", noted.nodeNames},
                               {"blame", noted.blameName},
                               {"message", noted.remark.message}});
        if (!run.failure.empty())
            failures.push_back({{"pass", run.stage.name}, {"message", run.failure}});
    }
    const auto side = [&](const trace::State& state, std::size_t position) {
        Json statistics = statisticsOf(state.graph);
        const analysis::Cost& cost = trace.verdict(position).cost;
        statistics["cost"] = {
            {"kernels", cost.kernels}, {"flops", cost.flops},
            {"traffic", cost.traffic}, {"peak_memory", analysis::liveMemory(state.graph, state.types).peak},
            {"lookups", cost.lookups}, {"complete", cost.complete()}};
        return statistics;
    };
    Json report{{"before", side(trace.input(), 0)}, {"after", side(trace.output(), trace.stepCount())}};
    report["steps"] = stepsJson(trace, checks);
    report["kinds"] = kindsJson(shared);
    report["remarks"] = std::move(remarks);
    report["diagnostics"] = std::move(diagnostics);
    report["failures"] = std::move(failures);
    printJson(report);
}

void printChecks(const trace::Trace& trace, const Checks& checks)
{
    std::map<std::string, std::size_t> uncheckedFor;
    std::set<std::string> caveats;
    for (std::size_t index = 0; index < checks.size(); ++index) {
        if (checks[index].different())
            printLine(fmt::format("Step {} ({}): {}", index + 1, trace.step(index).title, toString(checks[index])));
        else if (!checks[index].checked())
            ++uncheckedFor[checks[index].reason];
        else if (!checks[index].caveat.empty() && caveats.insert(checks[index].caveat + checks[index].likeness).second)
            printLine(fmt::format("Step {} ({}): {}", index + 1, trace.step(index).title, toString(checks[index])));
    }
    for (const auto& [reason, count] : uncheckedFor)
        printLine(fmt::format("{} not checked: {}", counted(count, "Step"), reason));
    const auto same = static_cast<std::size_t>(std::ranges::count_if(checks, &eval::Comparison::same));
    printLine(fmt::format("Same values in {} of {}", same, counted(checks.size(), "Step")));
    if (const auto last = std::find_if(checks.rbegin(), checks.rend(), std::mem_fn(&eval::Comparison::same));
        last != checks.rend())
        printLine(fmt::format("Tried on Step {}: {}", checks.rend() - last, last->tried));
}

void printRunText(const std::shared_ptr<const trace::Trace>& shared, const Checks& checks, const Json& diagnostics,
                  bool verbose)
{
    const trace::Trace& trace = *shared;
    for (const trace::StageRun& run : trace.runs()) {
        std::string line = fmt::format("{:<16} ", run.stage.name);
        line += run.stepCount() == 0 ? "no change"
                                     : fmt::format("{}, {} → {} operators", counted(run.stepCount(), "Step"),
                                                   trace.verdict(run.begin).ops, trace.verdict(run.end).ops);
        if (!run.remarks.empty())
            line += ", " + counted(run.remarks.size(), "remark");
        printLine(run.failure.empty() ? line : line + "; failed: " + run.failure);
        printKinds(shared, static_cast<std::size_t>(&run - trace.runs().data()), checks);
        if (!verbose)
            continue;
        for (std::size_t index = run.begin; index < run.end; ++index)
            printLine(fmt::format("  {}. {}: {} {}", index + 1, trace.step(index).title, trace.step(index).summary,
                                  trace.step(index).why));
        for (const trace::NotedRemark& noted : run.remarks)
            printLine(fmt::format("  ? {}: {} [{}]", listed(noted.nodeNames), noted.remark.message,
                                  noted.remark.guard.view()));
    }

    const analysis::Cost& before = trace.verdict(0).cost;
    const analysis::Cost& after = trace.verdict(trace.stepCount()).cost;
    std::string totals = fmt::format("Kernels {} → {}", before.kernels, after.kernels);
    if (before.complete() && after.complete())
        totals += fmt::format(", memory traffic {} → {}", scaled(before.traffic, "B"), scaled(after.traffic, "B"));
    printLine(totals);

    std::size_t warnings = 0;
    for (const Json& finding : diagnostics) {
        const bool isWarning = finding["severity"] == "warning";
        warnings += isWarning ? 1 : 0;
        if (verbose || !isWarning)
            printLine(findingLine(finding));
    }
    printLine(counted(diagnostics.size() - warnings, "error") + ", " + counted(warnings, "warning"));
    if (!checks.empty())
        printChecks(trace, checks);
}

Exit runPasses(const Invocation& call)
{
    trace::Request request = call.request();
    if (!call.has("passes") && !isWorkspace(request))
        request.passes = "default";
    const auto trace = std::make_shared<const trace::Trace>(call.openToRun(request).pipeline, call.progress());
    keepUntilExit(trace);
    Checks checks;
    if (call.has("verify") || call.has("witness") || call.has("strict"))
        trace::verifySteps(trace, 0, call.progress(),
                           [&](std::size_t, const eval::Comparison& check) { checks.push_back(check); });
    auto finding = std::ranges::find_if(checks, isFault);
    if (finding == checks.end())
        finding = std::ranges::find_if(checks, [](const eval::Comparison& check) { return !check.caveat.empty(); });
    saveWitnessIfAsked(call, finding != checks.end() ? &*finding : nullptr);
    if (call.has("output"))
        saveOutput(call, trace->output().graph);

    Json diagnostics = diagnosticsOf(trace);
    const bool found = std::ranges::any_of(diagnostics, [](const Json& each) { return each["severity"] == "error"; })
        || std::ranges::any_of(checks, isFault)
        || std::ranges::any_of(trace->runs(), [](const trace::StageRun& run) { return !run.failure.empty(); });
    if (call.json())
        printRunJson(trace, checks, std::move(diagnostics));
    else if (call.value("output") != "-")
        printRunText(trace, checks, diagnostics, call.has("verbose"));

    if (found)
        return Exit::Finding;
    const auto unchecked = std::ranges::find_if_not(checks, &eval::Comparison::checked);
    if (unchecked == checks.end())
        return Exit::Fine;
    printMessage(fmt::format("Step {} was not checked: {}", unchecked - checks.begin() + 1, unchecked->reason));
    return Exit::Unevaluated;
}

} // namespace

Command runCommand()
{
    const Options own{
        {"output", "FILE", "Write the last graph here; - is standard output, and replaces the report", 'o'},
        formatOption,
        {"verify", "", "Check that each Step keeps the values"},
        {"verbose", "", "List every Step, remark and warning", 'v'}};
    return {.name = "run",
            .operands = "FILE",
            .summary = "Run passes on a graph; without --passes, the default pipeline",
            .options = passOptions() + own + judgingOptions() + readingOptions(),
            .run = runPasses};
}

} // namespace fuselens::app
