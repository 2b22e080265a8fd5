// How the real window responds. Usage: window_bench NODES | FILE | FOLDER | OUTLINE NODES
// Prints a label and a figure on each line, for scripts/bench to set side by side. A file is only loaded and
// fused, a folder of dumps is bisected, and a graph of an outline is expanded.

#include "core/formats/flg/flg.h"
#include "core/ir/names.h"
#include "tests/bench/large_graphs.h"
#include "tests/bench/memory.h"
#include "ui/canvas/graph_view.h"
#include "ui/debugging/debugger.h"
#include "ui/debugging/verdict_banner.h"
#include "ui/editing/graph_edits.h"
#include "ui/launch.h"
#include "ui/window/main_window.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QStandardPaths>
#include <QTest>
#include <QTimer>
#include <QWheelEvent>
#include <fmt/core.h>

#include <algorithm>

using namespace fuselens;

namespace {

constexpr int keyRepeat = 40; ///< The milliseconds between two Steps while the key is held, as X11 has it.

double millisecondsOn(const QElapsedTimer& timer)
{
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

double medianOf(int runs, const std::function<void(int run)>& work, int pause = 0)
{
    std::vector<double> times;
    for (int run = 0; run < runs; ++run) {
        if (pause > 0)
            QTest::qWait(pause);
        QElapsedTimer timer;
        timer.start();
        work(run);
        times.push_back(millisecondsOn(timer));
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

/// The longest that the event loop goes without serving a timer.
class StallWatch {
public:
    StallWatch()
    {
        QObject::connect(&ticker_, &QTimer::timeout, [this] {
            longest_ = std::max(longest_, millisecondsOn(sinceTick_));
            sinceTick_.start();
        });
        ticker_.setTimerType(Qt::PreciseTimer);
        ticker_.start(1);
        sinceTick_.start();
    }

    double longest() const { return longest_; }

private:
    QTimer ticker_;
    QElapsedTimer sinceTick_;
    double longest_ = 0;
};

trace::Request layers(std::size_t nodes)
{
    return {.pasted = formats::writeFlg(bench::largeGraph(bench::Outline::Layers, nodes))};
}

void report(std::string_view label, double figure)
{
    fmt::print("{} | {:.1f}\n", label, figure);
    std::fflush(stdout);
}

class Session {
public:
    Session()
    {
        window_.resize(1560, 900);
        window_.show();
        view_.setAnimated(false);
        document_.setChecksValues(false);
        // Loads the fonts, the operators and the workers, which no larger graph pays for again.
        stallDuring([&] { document_.open(layers(100)); });
        document_.close();
    }

    void loadAndFuse(trace::Request request)
    {
        request.passes = "dce";
        emptyBytes_ = bench::residentBytes();

        report("Longest stall while loading, ms", stallDuring([&] { document_.open(request); }));
        folded_ = view_.options();
        ui::ViewOptions options = folded_;
        options.collapse = {};
        report("Longest stall while unfolding, ms", stallDuring([&] { view_.setOptions(options); }));
        report("Memory a node, kB", kilobytesPerNode());

        trace::Pipeline pipeline = document_.pipeline();
        for (const std::string& name : passes::expandPassList("default"))
            pipeline.stages.push_back({.name = name});
        report("Longest stall while running passes, ms", stallDuring([&] { document_.change("default", pipeline); }));
        report("Memory a node with a `default` Trace, kB", kilobytesPerNode());
        report("Longest stall while checking values, ms", stallDuring([&] {
                   document_.setChecksValues(true);
                   const std::size_t last = std::min<std::size_t>(document_.trace().stepCount() - 1, 2000);
                   waitUntil([&] { return document_.valuesOfStep(last) != nullptr; });
                   document_.setChecksValues(false);
               }));
    }

    void stepAbout()
    {
        step(document_.trace().stepCount());
        step(document_.trace().stepCount() / 2);
        report("Memory a node once every Step has been drawn, kB", kilobytesPerNode());
        report("Step forward, ms", medianOf(31, [&](int) { step(document_.position() + 1); }));
        report("Step back, ms", medianOf(31, [&](int) { step(document_.position() - 1); }));
    }

    void panAndZoom()
    {
        double zoomFrame = 0, panFrame = 0;
        for (const double zoom : {1.0, 0.4, 0.1, 0.01, 0.001}) {
            view_.zoomBy(zoom / view_.zoom());
            paint();
            zoomFrame = std::max(zoomFrame, medianOf(15, [&](int run) {
                                     view_.zoomBy(run % 2 == 0 ? 1.05 : 1 / 1.05);
                                     view_.repaint();
                                 }));
            panFrame = std::max(panFrame, medianOf(15, [&](int run) {
                                    scrollBy(run % 4 < 2 ? 60 : -60);
                                    view_.repaint();
                                }));
        }
        view_.zoomBy(1 / view_.zoom());
        report("A zoom frame, at the slowest of five zooms, ms", zoomFrame);
        report("A pan frame, likewise, ms", panFrame);
    }

    void editAbout()
    {
        using Verb = trace::EditCommand::Verb;
        step(document_.trace().stepCount());
        NodeId node = nodeNamed(document_.graph(), "v5");
        report("Change an operator after the passes, ms", medianOf(11, [&](int run) {
                   edit(node, {.verb = Verb::SetOperator, .text = run % 2 == 0 ? "add" : "matmul"});
                   node = document_.selection().front();
               }));
        report("Add a node after the passes, ms",
               medianOf(11, [&](int) { edit(node, {.verb = Verb::Add, .text = "relu"}); }));
        step(0);
        node = nodeNamed(document_.graph(), "v5");
        report("Add a node to the input, while the passes run again, ms",
               medianOf(11, [&](int) { edit(node, {.verb = Verb::Add, .text = "relu"}); }));
    }

    void stepWhileFolded()
    {
        const ui::ViewOptions unfolded = view_.options();
        stallDuring([&] { view_.setOptions(folded_); });
        step(document_.trace().stepCount() / 2);
        const auto forward = [&](int) { step(document_.position() + 1); };
        report("Step forward in the folded view, with the key held, ms", medianOf(31, forward, keyRepeat));
        report("The same with no pause between Steps, ms", medianOf(31, forward));
        stallDuring([&] { view_.setOptions(unfolded); });
    }

    void bisect(const std::string& folder)
    {
        document_.setChecksValues(true);
        report("To the verdict on screen, ms", medianOf(1, [&](int) {
                   document_.open({.paths = {folder}});
                   waitUntil([&] { return document_.isOpen(); });
                   window_.part<ui::Debugger>().findFirstBadStep();
                   waitUntil([&] { return window_.findChild<ui::VerdictBanner*>()->isVisible(); });
                   paint();
               }));
    }

    void expand(bench::Outline outline, std::size_t nodes)
    {
        const trace::Request request{.pasted = formats::writeFlg(bench::largeGraph(outline, nodes)), .passes = "dce"};
        stallDuring([&] { document_.open(request); });
        ui::ViewOptions options = view_.options();
        options.collapse = {};
        bool previewed = false;
        QObject::connect(&view_, &ui::GraphView::previewed, [&] { previewed = true; });
        report("To the first screen, ms", medianOf(1, [&](int) {
                   view_.setOptions(options);
                   waitUntil([&] { return previewed || view_.isDrawn(); });
                   view_.repaint();
               }));
    }

private:
    static void waitUntil(const std::function<bool()>& done)
    {
        QTimer wake;
        wake.start(1);
        while (!done())
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }

    double kilobytesPerNode() const
    {
        return (bench::residentBytes() - emptyBytes_) / static_cast<double>(document_.trace().input().graph.nodeCount())
            / 1000;
    }

    void paint()
    {
        waitUntil([&] { return view_.isDrawn(); });
        QCoreApplication::sendPostedEvents();
    }

    void step(std::size_t position)
    {
        document_.seek(position);
        paint();
    }

    void scrollBy(int pixels)
    {
        QWheelEvent event({100, 100}, {}, {}, {0, pixels}, {}, Qt::ShiftModifier, Qt::ScrollUpdate, false);
        QCoreApplication::sendEvent(view_.pane(), &event);
    }

    void edit(NodeId node, trace::EditCommand command)
    {
        const std::size_t position = document_.position();
        ui::editNodes(document_, "Edit %1", {node}, std::move(command));
        waitUntil([&] { return document_.position() != position; });
        paint();
    }

    double stallDuring(const std::function<void()>& start)
    {
        const StallWatch watch;
        start();
        waitUntil([&] { return document_.isOpen() && document_.isSettled() && view_.isDrawn(); });
        QTest::qWait(300);
        return watch.longest();
    }

    ui::MainWindow window_{ui::allFeatures()};
    ui::Document& document_ = window_.document();
    ui::GraphView& view_ = window_.canvas();
    ui::ViewOptions folded_;
    double emptyBytes_ = 0;
};

} // namespace

int main(int argc, char** argv)
{
    const QApplication application(argc, argv);
    QStandardPaths::setTestModeEnabled(true);
    const std::string subject = argc > 1 ? argv[1] : "1000";
    Session session;
    for (const auto& [outline, name] : bench::outlines) {
        if (name == subject && argc > 2) {
            session.expand(outline, std::stoul(argv[2]));
            return 0;
        }
    }
    if (std::filesystem::is_directory(subject)) {
        session.bisect(subject);
        return 0;
    }
    if (std::filesystem::exists(subject)) {
        session.loadAndFuse({.paths = {subject}});
        return 0;
    }
    session.loadAndFuse(layers(std::stoul(subject)));
    session.stepAbout();
    session.panAndZoom();
    session.stepWhileFolded();
    session.editAbout();
}
