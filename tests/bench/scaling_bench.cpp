// How time and memory grow with the graph. Usage: scaling_bench [PATTERN [NODES]]
// Prints a Markdown row for each piece of work whose label matches, with its growth from a tenth of NODES to NODES.

#include "core/analysis/matching.h"
#include "core/base/files.h"
#include "core/formats/formats.h"
#include "core/layout/layout.h"
#include "core/lint/linter.h"
#include "core/trace/trace.h"
#include "tests/bench/large_graphs.h"
#include "tests/bench/memory.h"
#include "tests/bench/pass_work.h"

#include <QElapsedTimer>
#include <QRegularExpression>
#include <QTemporaryFile>
#include <fmt/core.h>
#include <sys/resource.h>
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
    double userMilliseconds = 0; ///< Leaves out the kernel, whose work is mostly fresh pages, and the layout workers.
    double megabytes = 0;
};

double userMilliseconds()
{
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec) * 1e3 + static_cast<double>(usage.ru_utime.tv_usec) / 1e3;
}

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
        const double resident = residentBytes(), used = userMilliseconds();
        QElapsedTimer timer;
        timer.start();
        run();
        figures = {static_cast<double>(timer.nsecsElapsed()) / 1e6, userMilliseconds() - used,
                   (peakResidentBytes() - resident) / 1e6};
        _exit(write(ends[1], &figures, sizeof figures) > 0 ? 0 : 1);
    }
    close(ends[1]);
    int status = 0;
    const bool finished = wait(&status) > 0 && status == 0 && read(ends[0], &figures, sizeof figures) > 0;
    close(ends[0]);
    return finished ? std::optional(figures) : std::nullopt;
}

/// The mean of some runs at a tenth of the size, and one run at the full size in their midst, so that both see the same
/// spells of a busy machine.
std::optional<std::pair<Figures, Figures>> compare(const Work& work, std::size_t nodes)
{
    constexpr int smallRuns = 6;
    Figures small;
    std::optional<Figures> large;
    for (int run = 0; run < smallRuns; ++run) {
        const std::optional<Figures> figures = measure(work, nodes / 10);
        if (!figures)
            return std::nullopt;
        small.milliseconds += figures->milliseconds / smallRuns;
        small.userMilliseconds += figures->userMilliseconds / smallRuns;
        small.megabytes += figures->megabytes / smallRuns;
        if (run + 1 == smallRuns / 2)
            large = measure(work, nodes);
    }
    return large ? std::optional(std::pair(small, *large)) : std::nullopt;
}

/// The file is written by another process, whose freed memory the reader cannot then use unseen.
Work reading(const std::string& label, Dialect dialect, const std::string& format)
{
    return {"read " + label, [=](std::size_t nodes) -> std::function<void()> {
                QTemporaryFile file;
                file.open();
                const std::string path = file.fileName().toStdString();
                if (fork() == 0) {
                    formats::save(largeGraph(Outline::Layers, nodes, dialect), path, format);
                    _exit(0);
                }
                wait(nullptr);
                return [bytes = readFile(path)] { formats::readBytes(bytes, "bench"); };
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
    for (const auto& [outline, name] : outlines) {
        works.push_back({fmt::format("matching, {}", name), [outline = outline](std::size_t nodes) {
                             return [before = largeGraph(outline, nodes), after = largeGraph(outline, nodes * 9 / 10)] {
                                 const analysis::Matching matching(before, after);
                             };
                         }});
    }
    return works;
}

} // namespace

int main(int argc, char** argv)
{
    const QRegularExpression wanted(argc > 1 ? argv[1] : "");
    const std::size_t nodes = argc > 2 ? std::stoul(argv[2]) : 300'000;
    fmt::print("| Work on {} nodes | ms | Growth | Of user time | MB | Growth |\n", nodes);
    fmt::print("| --- | --: | --: | --: | --: | --: |\n");
    bool allFinished = true;
    for (const Work& work : allWork()) {
        if (!wanted.match(QString::fromStdString(work.label)).hasMatch())
            continue;
        std::fflush(stdout);
        const auto figures = compare(work, nodes);
        allFinished &= figures.has_value();
        if (!figures) {
            fmt::print("| {} | failed, or took over {} s | | | | |\n", work.label, secondsAllowed);
            continue;
        }
        const auto [small, large] = *figures;
        fmt::print("| {} | {:.0f} | {:.1f} | {:.1f} | {:.0f} | {:.1f} |\n", work.label, large.milliseconds,
                   large.milliseconds / small.milliseconds, large.userMilliseconds / small.userMilliseconds,
                   large.megabytes, large.megabytes / small.megabytes);
    }
    return allFinished ? 0 : 1;
}
