#include "core/diagnosis/accuracy.h"

#include "app/commands/commands.h"
#include "app/reports.h"
#include "app/terminal.h"
#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/eval/input_sets.h"
#include "core/trace/trace.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::app {

namespace {

using accuracy::decibelsOf;
using accuracy::decibelText;

Graph lastGraphOf(const trace::Pipeline& pipeline, const Progress& progress)
{
    if (pipeline.stages.empty())
        throw Error("accuracy compares two graphs: give two files, a folder of dumps, or a file and --passes");
    if (const trace::Stage& last = pipeline.stages.back(); last.enabled && !last.stepLimit) {
        if (std::optional<Graph> graph = last.behaviour()->fixedResult(progress))
            return std::move(*graph);
    }
    const trace::Trace trace(pipeline, progress);
    for (const trace::StageRun& run : trace.runs()) {
        if (!run.failure.empty())
            throw Error(fmt::format("{} failed: {}", run.stage.name, run.failure));
    }
    return trace.output().graph;
}

/// JSON has no infinity.
double bounded(double decibels)
{
    return std::clamp(decibels, -999.0, 999.0);
}

Json lossJson(const accuracy::Loss& loss)
{
    return {{"max_error", loss.maxError()}, {"sqnr_db", bounded(loss.sqnr())}, {"cosine", loss.cosine()}};
}

Json reportJson(const accuracy::Subject& subject, const accuracy::Report& report)
{
    Json outputs = Json::array();
    std::ranges::transform(report.outputs, std::back_inserter(outputs), lossJson);
    Json nodes = Json::array();
    for (const accuracy::Layer& layer : report.layers) {
        Json causes = Json::array();
        for (const accuracy::Cause& cause : layer.causes)
            causes.push_back({{"kind", nameOf(cause.kind)}, {"message", cause.message}});
        nodes.push_back({{"node", layer.name},
                         {"sqnr_db", bounded(layer.own.sqnr())},
                         {"share", layer.share},
                         {"output_sqnr_db", bounded(decibelsOf(layer.cost))},
                         {"measured", layer.isMeasured},
                         {"causes", std::move(causes)}});
    }
    Json tensors = Json::array();
    for (const accuracy::PairedTensor& tensor : report.tensors) {
        tensors.push_back({{"name", subject.before.value(tensor.before).name},
                           {"counterpart", subject.after.value(tensor.after).name},
                           {"own_sqnr_db", bounded(tensor.own.sqnr())}});
        tensors.back().update(lossJson(tensor.total));
    }
    return {{"outputs", std::move(outputs)},
            {"nodes", std::move(nodes)},
            {"tensors", std::move(tensors)},
            {"overflows", report.overflows},
            {"exceeds_tolerance", report.exceedsTolerance},
            {"input_sets", subject.inputs.size()},
            {"evaluations", report.evaluations},
            {"warnings", report.warnings}};
}

std::string lossLine(const accuracy::Loss& loss)
{
    if (loss.overflows > 0)
        return counted(loss.overflows, "element") + " infinite or NaN";
    return fmt::format("{}, cosine {:.6f}, largest error {:.3g}", decibelText(loss.sqnr()), loss.cosine(),
                       loss.maxError());
}

void printLayers(const accuracy::Report& report)
{
    constexpr std::size_t mostShown = 10;
    const auto lossy = static_cast<std::size_t>(
        std::ranges::count_if(report.layers, [](const accuracy::Layer& layer) { return layer.own.ratio() > 0; }));
    if (lossy == 0)
        return;
    printLine(fmt::format("\n{:>5}  {:>11}  {:>11}  {}", "share", "outputs", "own result", "layer"));
    for (std::size_t i = 0; i < std::min(lossy, mostShown); ++i) {
        const accuracy::Layer& layer = report.layers[i];
        printLine(fmt::format("{:>4.0f}%  {:>11}  {:>11}  {}", layer.share * 100,
                              (layer.isMeasured ? "" : "~") + decibelText(decibelsOf(layer.cost)),
                              decibelText(layer.own.sqnr()), layer.name));
        for (const accuracy::Cause& cause : layer.causes)
            printLine(fmt::format("{:7}{}: {}", "", nameOf(cause.kind), cause.message));
    }
    if (lossy > mostShown)
        printLine(fmt::format("and {} more; --json lists all", lossy - mostShown));
    printLine("\n'outputs' is their SQNR if only that layer were lossy; ~ marks an estimate.");
}

void printReport(const accuracy::Subject& subject, const accuracy::Report& report, bool listsTensors)
{
    for (std::size_t i = 0; i < report.outputs.size(); ++i)
        printLine(fmt::format("output_{}: {}", i, lossLine(report.outputs[i])));
    printLayers(report);
    for (std::size_t i = 0; listsTensors && i < report.tensors.size(); ++i)
        printLine(fmt::format("{}{}: {}", i == 0 ? "\n" : "", subject.before.value(report.tensors[i].before).name,
                              lossLine(report.tensors[i].total)));
    if (report.overflows)
        printLine("Values overflow.");
    if (report.exceedsTolerance)
        printLine("The outputs exceed the tolerance.");
}

Exit compareAccuracy(const Invocation& call)
{
    std::vector<std::string> folders;
    for (const std::string& folder : call.values("inputs"))
        std::ranges::copy(eval::inputSetsIn(folder), std::back_inserter(folders));
    trace::Request request = call.request();
    request.inputsFolder = folders.empty() ? "" : folders.front();
    const trace::Pipeline pipeline = call.openToRun(request).pipeline;
    accuracy::Subject subject{*pipeline.input, lastGraphOf(pipeline, call.progress()), {pipeline.inputs}};
    for (std::size_t i = 1; i < folders.size(); ++i)
        subject.addInputs(folders[i]);

    const accuracy::Report report =
        accuracy::study(subject, pipeline.judging.effort, pipeline.judging.tolerance, call.progress());
    std::ranges::for_each(report.warnings, [](const std::string& warning) { printMessage(warning); });
    if (call.json())
        printJson(reportJson(subject, report));
    else
        printReport(subject, report, call.has("tensors"));
    return report.overflows || report.exceedsTolerance ? Exit::Finding : Exit::Fine;
}

} // namespace

Command accuracyCommand()
{
    const Options own{
        {"tensors", "", "Also list every paired tensor"},
        {"effort", "LEVEL", "Measure the cost of no layer (quick), the first seven (normal) or all (thorough)"},
        {"rtol", "X", "Exit with 1 if an output leaves this relative tolerance"},
        {"atol", "X", "The same, with an absolute tolerance"},
        {"min-sqnr", "DB", "Exit with 1 if an output's signal-to-noise ratio is lower"},
    };
    return {.name = "accuracy",
            .operands = "A B",
            .mostOperands = 2,
            .summary = "Measure what a quantised or half-precision model loses, and rank the layers that lose it",
            .options = own + passOptions() + seedOptions() + readingOptions(),
            .run = compareAccuracy};
}

} // namespace fuselens::app
