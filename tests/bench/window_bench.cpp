// How the real window responds. Usage: window_bench NODES
// Prints one Markdown row; scripts/bench has the headings.

#include "core/formats/flg/flg.h"
#include "core/ir/names.h"
#include "core/rewrite/rewriter.h"
#include "tests/bench/large_graphs.h"
#include "tests/bench/memory.h"
#include "ui/canvas/graph_view.h"
#include "ui/window/main_window.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QStandardPaths>
#include <QTest>
#include <QTimer>
#include <fmt/core.h>

#include <algorithm>

using namespace fuselens;

namespace {

double millisecondsOn(const QElapsedTimer& timer)
{
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

double medianOf(int runs, const std::function<void(int run)>& work)
{
    std::vector<double> times;
    for (int run = 0; run < runs; ++run) {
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

class SwapOperands : public trace::Action {
public:
    explicit SwapOperands(NodeId id) : id_(id) {}

    void perform(trace::Workbench& bench) const override
    {
        Node node = bench.rewriter.graph().node(id_);
        std::ranges::reverse(node.operands);
        bench.rewriter.update(id_, std::move(node));
        bench.commit({.title = "swap"});
    }

private:
    NodeId id_;
};

class Session {
public:
    explicit Session(std::size_t nodes)
    {
        window_.resize(1560, 900);
        window_.show();
        view_.setAnimated(false);
        document_.setChecksValues(false);
        waitUntil([&] { return window_.isVisible(); });
        const std::string text = formats::writeFlg(bench::largeGraph(bench::Outline::Layers, nodes));
        const double empty = bench::residentBytes();
        const auto perNode = [&] { return (bench::residentBytes() - empty) / static_cast<double>(nodes); };

        whileWatching([&] { document_.open({.pasted = text, .passes = "dce"}); });
        ui::ViewOptions options = view_.options();
        options.collapse = {};
        whileWatching([&] { view_.setOptions(options); });
        openBytes_ = perNode();
        trace::Pipeline pipeline = document_.pipeline();
        for (const std::string& name : passes::expandPassList("default"))
            pipeline.stages.push_back({.name = name});
        whileWatching([&] { document_.change("default", pipeline); });
        tracedBytes_ = perNode();
        whileWatching([&] {
            document_.setChecksValues(true);
            waitUntil([&] { return document_.valuesOfStep(50) != nullptr; });
            document_.setChecksValues(false);
        });
    }

    void report(std::size_t nodes)
    {
        const std::size_t middle = document_.trace().stepCount() / 2;
        step(middle);
        const double forward = medianOf(31, [&](int) { step(document_.position() + 1); });
        const double back = medianOf(31, [&](int) { step(document_.position() - 1); });
        double frame = 0;
        for (const double zoom : {1.0, 0.4, 0.1, 0.01, 0.001}) {
            view_.zoomBy(zoom / view_.zoom());
            paint();
            frame = std::max(frame, medianOf(15, [&](int run) {
                                 view_.zoomBy(run % 2 == 0 ? 1.05 : 1 / 1.05);
                                 view_.repaint();
                             }));
        }
        view_.zoomBy(1 / view_.zoom());
        step(document_.trace().stepCount());
        const NodeId edited = nodeNamed(document_.graph(), "v5");
        const double edit = medianOf(7, [&](int) {
            const std::size_t position = document_.position();
            document_.edit("swap", std::make_shared<SwapOperands>(edited));
            waitUntil([&] { return document_.position() != position; });
            paint();
        });
        fmt::print("| {} | {:.1f} | {:.1f} | {:.1f} | {:.1f} | {:.0f} | {:.0f} | {:.0f} |\n", nodes, forward, back,
                   edit, frame, stall_, openBytes_, tracedBytes_);
    }

private:
    static void waitUntil(const std::function<bool()>& done)
    {
        QTimer wake;
        wake.start(1);
        do
            QCoreApplication::processEvents(done() ? QEventLoop::AllEvents : QEventLoop::WaitForMoreEvents);
        while (!done());
    }

    void paint()
    {
        waitUntil([&] { return view_.isDrawn(); });
    }

    void step(std::size_t position)
    {
        document_.seek(position);
        paint();
    }

    void whileWatching(const std::function<void()>& start)
    {
        const StallWatch watch;
        start();
        waitUntil([&] { return document_.isOpen() && document_.isSettled() && view_.isDrawn(); });
        QTest::qWait(50);
        stall_ = std::max(stall_, watch.longest());
    }

    ui::MainWindow window_;
    ui::Document& document_ = window_.document();
    ui::GraphView& view_ = window_.canvas();
    double stall_ = 0, openBytes_ = 0, tracedBytes_ = 0;
};

} // namespace

int main(int argc, char** argv)
{
    const QApplication application(argc, argv);
    QStandardPaths::setTestModeEnabled(true);
    const std::size_t nodes = argc > 1 ? std::stoul(argv[1]) : 1000;
    Session(nodes).report(nodes);
}
