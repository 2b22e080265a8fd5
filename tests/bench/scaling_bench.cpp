// How time and memory grow with the graph. Usage: scaling_bench [PATTERN [NODES]]
// Prints a Markdown row for each piece of work whose label matches, at a tenth of NODES and at NODES.

#include "core/analysis/matching.h"
#include "core/formats/formats.h"
#include "core/layout/layout.h"
#include "core/lint/linter.h"
#include "core/trace/trace.h"
#include "tests/bench/large_graphs.h"
#include "tests/bench/memory.h"
#include "tests/bench/pass_work.h"

#include <QElapsedTimer>
#include <QRegularExpression>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace fuselens;
using namespace fuselens::bench;

namespace {

constexpr unsigned secondsAllowed = 120;

struct Work {
    std::string label;
    /// Does what is not to be measured, and returns what is.
    std::function<std::function<void()>(std::size_t nodes)> prepare;
};

struct Figures {
    double milliseconds = 0;
    double megabytes = 0;
};

/// In a process of its own, so that no run warms another's caches or heap. Nothing if it fails or runs out of time.
std::optional<Figures> measure(const Work& work, std::size_t nodes)
{
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0)
        return std::nullopt;
    Figures figures;
    if (fork() == 0) {
        alarm(secondsAllowed);
        const auto run = work.prepare(nodes);
        const double resident = residentBytes();
        QElapsedTimer timer;
        timer.start();
        run();
        figures = {static_cast<double>(timer.nsecsElapsed()) / 1e6, (peakResidentBytes() - resident) / 1e6};
        _exit(write(ends[1], &figures, sizeof figures) > 0 ? 0 : 1);
    }
    close(ends[1]);
    int status = 0;
    const bool finished = wait(&status) > 0 && status == 0 && read(ends[0], &figures, sizeof figures) > 0;
    close(ends[0]);
    return finished ? std::optional(figures) : std::nullopt;
}

/// The quickest of up to five runs, as many as fit in a few seconds: other work on the machine only ever adds time.
std::optional<Figures> best(const Work& work, std::size_t nodes)
{
    std::optional<Figures> quickest;
    QElapsedTimer timer;
    timer.start();
    for (int run = 0; run < 5 && timer.elapsed() < 4000; ++run) {
        const std::optional<Figures> figures = measure(work, nodes);
        if (!figures)
            return std::nullopt;
        if (!quickest || figures->milliseconds < quickest->milliseconds)
            quickest = figures;
    }
    return quickest;
}

Work reading(const std::string& label, Dialect dialect, const std::string& format)
{
    return {"read " + label, [=](std::size_t nodes) -> std::function<void()> {
                return [bytes = formats::write(largeGraph(Outline::Layers, nodes, dialect), format)] {
                    formats::readBytes(bytes, "bench");
                };
            }};
}

/// Returns the number of Steps.
std::size_t runPasses(const Graph& graph, const std::string& list)
{
    trace::Pipeline pipeline{.input = std::make_shared<Graph>(graph)};
    for (const std::string& name : passes::expandPassList(list))
        pipeline.stages.push_back({.name = name});
    const trace::Trace trace(std::move(pipeline));
    for (const trace::StageRun& run : trace.runs()) {
        if (!run.failure.empty())
            throw std::runtime_error(run.failure);
    }
    return trace.stepCount();
}

std::vector<Work> allWork()
{
    std::vector<Work> works{reading(".flg", Dialect::Fx, "flg"),
                            reading("torch.fx", Dialect::Fx, "source"),
                            reading("TorchScript", Dialect::TorchScript, "source"),
                            reading("2017 JIT", Dialect::Jit2017, "source"),
                            reading("ONNX", Dialect::Onnx, "source"),
                            reading("Concrete", Dialect::Concrete, "source")};
    const std::vector<std::pair<std::string, void (*)(const Graph&)>> tasks{
        {"types and lint", [](const Graph& graph) { lint::lintGraph(graph); }},
        {"default passes", [](const Graph& graph) { runPasses(graph, "default"); }},
        {"matching", [](const Graph& graph) { const analysis::Matching matching(graph, graph); }},
        {"layout",
         [](const Graph& graph) {
             layout::Job job;
             layout::layOut(layout::Diagram(graph, Graph::root), {}, job);
         }},
    };
    for (const passes::Pass& pass : passes::allPasses()) {
        works.push_back({std::string(pass.name), [name = std::string(pass.name)](std::size_t nodes) {
                             return [=, graph = workFor(name, nodes)] {
                                 if (runPasses(graph, name) < nodes / 10)
                                     throw std::runtime_error(name + " found too little to do");
                             };
                         }});
    }
    for (const auto& task : tasks) {
        for (const auto& outline : outlines) {
            works.push_back(
                {fmt::format("{}, {}", task.first, outline.second), [=](std::size_t nodes) -> std::function<void()> {
                     return [graph = largeGraph(outline.first, nodes), run = task.second] { run(graph); };
                 }});
        }
    }
    return works;
}

} // namespace

int main(int argc, char** argv)
{
    const QRegularExpression wanted(argc > 1 ? argv[1] : "");
    const std::size_t nodes = argc > 2 ? std::stoul(argv[2]) : 300'000;
    fmt::print("| Work | ms at {0} | ms at {1} | Ratio | MB at {0} | MB at {1} | Ratio |\n", nodes / 10, nodes);
    fmt::print("| --- | --: | --: | --: | --: | --: | --: |\n");
    bool allFinished = true;
    for (const Work& work : allWork()) {
        if (!wanted.match(QString::fromStdString(work.label)).hasMatch())
            continue;
        std::fflush(stdout);
        const auto small = best(work, nodes / 10);
        const auto large = small ? best(work, nodes) : std::nullopt;
        allFinished &= large.has_value();
        if (large)
            fmt::print("| {} | {:.0f} | {:.0f} | {:.1f} | {:.0f} | {:.0f} | {:.1f} |\n", work.label,
                       small->milliseconds, large->milliseconds, large->milliseconds / small->milliseconds,
                       small->megabytes, large->megabytes, large->megabytes / small->megabytes);
        else
            fmt::print("| {} | failed, or took over {} s | | | | | |\n", work.label, secondsAllowed);
    }
    return allFinished ? 0 : 1;
}
