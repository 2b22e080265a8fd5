#include "core/base/files.h"
#include "core/ir/names.h"
#include "core/kernels/kernels.h"
#include "core/rewrite/rewriter.h"
#include "core/sources/recording.h"
#include "core/sources/request.h"
#include "core/sources/workspace.h"
#include "core/trace/cursor.h"
#include "tests/support/data.h"
#include "tests/support/graphs.h"

#include <QTemporaryDir>
#include <QTest>

using namespace fuselens;
using namespace fuselens::testing;
using namespace fuselens::trace;

namespace {

std::string scaledBy(int factor)
{
    return "%x = input\n%a = torch.mul(%x, " + std::to_string(factor) + ")\n%b = torch.tanh(%a)\nreturn %b\n";
}

class Refuser : public Action {
public:
    void perform(Workbench& bench) const override
    {
        const NodeId a = nodeNamed(bench.rewriter.graph(), "a"), b = nodeNamed(bench.rewriter.graph(), "b");
        bench.remark({.guard = Symbol("mood"), .nodes = {a, b}, .blame = b, .message = "Not today."});
    }
};

class Buggy : public Action {
public:
    void perform(Workbench& bench) const override { bench.rewriter.erase(NodeId(99)); }
};

Pipeline pipelineWith(std::shared_ptr<const Action> action)
{
    return {.input = std::make_shared<Graph>(graphOf(scaledBy(2))),
            .stages = {{.name = "mine", .action = std::move(action)}}};
}

std::string firstAnswer(const Pipeline& pipeline)
{
    const Graph& graph = *pipeline.input;
    const passes::Answer answer =
        whyNotFused(pipeline, graph, analysis::Types(graph), nodeNamed(graph, "a"), nodeNamed(graph, "b"))
            .answers.front();
    return std::string(answer.pass) + ": " + answer.message;
}

Pipeline savedAndRead(Pipeline pipeline)
{
    return readWorkspace(writeWorkspace({.pipeline = std::move(pipeline)}, nullptr), "", Commands::Run).pipeline;
}

} // namespace

class StageTest : public QObject {
    Q_OBJECT

private slots:
    void namesakesGetIdsThatLast()
    {
        std::vector<Stage> stages{{.name = "dce"}, {.name = "cse"}, {.name = "dce"}};
        identify(stages);
        stages.erase(stages.begin());
        stages.push_back({.name = "dce"});
        identify(stages);
        QCOMPARE(stages[1].id, "dce#2");
        QCOMPARE(stages[2].id, "dce#1");
        QCOMPARE(savedAndRead({.input = std::make_shared<Graph>(graphOf(scaledBy(2))), .stages = stages}).stages[1].id,
                 "dce#2");
    }

    void aPassOfOnesOwnExplainsARefusalWhereverItIsSaved()
    {
        const auto trace = std::make_shared<const Trace>(pipelineWith(std::make_shared<Refuser>()));
        QCOMPARE(trace->runs()[0].remarks.at(0).blameName, "b");
        QCOMPARE(firstAnswer(trace->pipeline()), "mine: Not today.");

        const QTemporaryDir folder;
        writeRecording(trace, folder.path().toStdString());
        const Pipeline recorded = savedAndRead(open({.paths = {folder.path().toStdString()}}).pipeline);
        QCOMPARE(Trace(recorded).runs()[0].remarks.at(0).remark.guard.str(), "mood");
        QCOMPARE(firstAnswer(recorded), "mine: Not today.");
    }

    void aBugInAStageIsCalledOne()
    {
        const Trace trace(pipelineWith(std::make_shared<Buggy>()));
        QVERIFY2(trace.runs()[0].failure.starts_with("internal error"), trace.runs()[0].failure.c_str());
    }

    void dumpsOfOneNameStayApartWhenRedeclared()
    {
        const QTemporaryDir folder;
        for (int index = 0; index < 4; ++index) {
            const QString name = QString::number(index) + (index == 0 ? "_input.flg" : "_pattern_matcher.flg");
            writeFile(folder.filePath(name).toStdString(), "flg 1 fx\n" + scaledBy(index));
        }
        const auto trace = std::make_shared<const Trace>(
            redeclared(open({.paths = {folder.path().toStdString()}}).pipeline, {.types = {{"x", "f32[2]"}}}, ""));
        for (int index = 1; index < 4; ++index)
            QCOMPARE(linesOf(Cursor(trace, trace->runs().at(index - 1).end).after().graph),
                     "%x: f32[2]" + scaledBy(index).substr(2));
    }

    void aWorkspaceKeepsTheTimeout()
    {
        const Pipeline pipeline = open({.pasted = "flg 1 fx\n" + scaledBy(2),
                                        .passes = "slow",
                                        .externalPasses = {"slow=sleep 30"},
                                        .externalTimeout = 1})
                                      .pipeline;
        QCOMPARE(Trace(savedAndRead(pipeline)).runs()[0].failure, "sleep timed out after 1 s");
    }

    void aRecordingOfVersion2StillOpens()
    {
        QCOMPARE(firstAnswer(open({.paths = {dataPath("recording_version2")}}).pipeline), "mine: Not today.");
    }

    void aWorkspaceOfVersion2StillOpens()
    {
        const Pipeline pipeline = open({.paths = {dataPath("workspace/version2.fuselens")}}).pipeline;
        QVERIFY(pipeline.judging
                == JudgingOptions({.effort = Effort::Quick,
                                   .strict = true,
                                   .tolerance = {.relative = 0.25},
                                   .accepted = {{"mine", "nan"}}}));
        const auto trace = std::make_shared<const Trace>(pipeline);
        const kernels::Fusion fusion = kernels::fusionOf(trace, trace->stepCount());
        QCOMPARE(fusion.compiler, "Inductor");
        QCOMPARE(fusion.kernels.size(), 6);
    }
};

QTEST_GUILESS_MAIN(StageTest)
#include "stage_test.moc"
