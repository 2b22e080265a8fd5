// Every long job, cancelled from another thread at random moments. It must stop or finish, and never give a part of
// its answer for the whole.

#include "core/analysis/matching.h"
#include "core/diagnosis/reduce.h"
#include "core/formats/formats.h"
#include "core/judge/verify.h"
#include "core/layout/drawing_json.h"
#include "core/layout/engine.h"
#include "core/layout/layout.h"
#include "core/sources/stages.h"
#include "tests/support/graphs.h"
#include "tests/support/models.h"
#include "ui/lessons/slides.h"
#include "ui/scene/picture.h"

#include <QTest>

#include <chrono>
#include <random>
#include <thread>

using namespace fuselens;
using namespace fuselens::testing;

namespace {

using SharedTrace = std::shared_ptr<const trace::Trace>;
/// Returns a description of its result.
using LongJob = std::function<std::string(const Progress&)>;

Graph model()
{
    return graphOf(decoderLines(4));
}

SharedTrace fused()
{
    return traceOfPasses(model(), "default");
}

SharedTrace withWrongValues()
{
    const Graph wrong =
        graphOf(QString::fromStdString(decoderLines(4)).replace("softmax", "log_softmax").toStdString());
    return std::make_shared<const trace::Trace>(
        trace::Pipeline{.input = std::make_shared<Graph>(model()),
                        .stages = {trace::dumpStage("bad", std::make_shared<Graph>(wrong))}});
}

LongJob reading()
{
    return [text = formats::write(model(), "flg")](const Progress& progress) {
        return linesOf(formats::readBytes(text, "model", progress).graphs.at(0).graph);
    };
}

LongJob passes()
{
    return [pipeline = fused()->pipeline()](const Progress& progress) {
        return linesOf(trace::Trace(pipeline, progress).output().graph);
    };
}

LongJob externalPass()
{
    const trace::Pipeline pipeline{.input = std::make_shared<Graph>(model()),
                                   .stages = {trace::externalStage("mine", "sed s/softmax/log_softmax/ {in.flg}")}};
    return [=](const Progress& progress) { return linesOf(trace::Trace(pipeline, progress).output().graph); };
}

LongJob matching()
{
    return [trace = fused()](const Progress& progress) {
        return std::to_string(analysis::Matching(trace->input().graph, trace->output().graph, progress).kept().size());
    };
}

LongJob valueChecks()
{
    return [trace = fused()](const Progress& progress) {
        std::string verdicts;
        trace::verifySteps(trace, 0, progress,
                           [&](std::size_t, const eval::Comparison& verdict) { verdicts += toString(verdict); });
        return verdicts;
    };
}

LongJob bisection()
{
    return [trace = withWrongValues()](const Progress& progress) { return headline(bisect(trace, progress)); };
}

LongJob reduction()
{
    const SharedTrace trace = withWrongValues();
    return [trace, bad = bisect(trace).firstBad.value()](const Progress& progress) {
        return linesOf(reduce(trace, bad, progress).trace->input().graph);
    };
}

LongJob layingOut()
{
    return [graph = model()](const Progress& progress) {
        layout::Engine engine;
        layout::Job job{progress, &engine};
        const layout::Diagram diagram(graph, Graph::root);
        return toJson(layOut(diagram, {}, job), diagram) + job.notice;
    };
}

LongJob picture()
{
    return [trace = fused()](const Progress& progress) {
        const ui::Scenes scenes = ui::SceneMaker().make({trace::Cursor(trace, trace->stepCount())}, progress);
        return ui::Picture::ofGraph(scenes).bytes(ui::PictureFormat::Svg, progress).toStdString();
    };
}

LongJob slides()
{
    return [trace = traceOfPasses(graphOf(decoderLines(1)), "fuse-pointwise")](const Progress& progress) {
        return std::to_string(ui::lessons::slidesOf(trace, 0, "model", {}, progress).count("/Type /Page\n"));
    };
}

const std::map<std::string, LongJob (*)()> longJobs{
    {"reading", reading},    {"passes", passes},       {"external pass", externalPass}, {"matching", matching},
    {"values", valueChecks}, {"bisection", bisection}, {"reduction", reduction},        {"layout", layingOut},
    {"picture", picture},    {"slides", slides}};

} // namespace

class CancellingTest : public QObject {
    Q_OBJECT

private slots:
    void aJobStopsOrGivesItsWholeAnswer_data()
    {
        QTest::addColumn<QString>("name");
        for (const auto& [name, make] : longJobs)
            QTest::newRow(name.c_str()) << QString::fromStdString(name);
    }

    void aJobStopsOrGivesItsWholeAnswer()
    {
        QFETCH(QString, name);
        const LongJob job = longJobs.at(name.toStdString())();
        const auto start = std::chrono::steady_clock::now();
        const std::string whole = job({});
        const auto length = std::chrono::steady_clock::now() - start;
        QVERIFY(!whole.empty() && whole != "0");

        const Progress cancelled;
        cancelled.cancel();
        QVERIFY_THROWS_EXCEPTION(Cancelled, job(cancelled));

        std::mt19937 random(1);
        for (int round = 0; round < 10; ++round) {
            const Progress progress;
            const std::jthread canceller([&, delay = length * static_cast<int>(random() % 100) / 100] {
                std::this_thread::sleep_for(delay);
                progress.cancel();
            });
            std::optional<std::string> answer;
            try {
                answer = job(progress);
            } catch (const Cancelled&) {
                continue;
            }
            QCOMPARE(answer, whole);
        }
        QCOMPARE(job({}), whole);
    }
};

QTEST_MAIN(CancellingTest)
#include "cancelling_test.moc"
