#include "core/base/error.h"
#include "core/ir/names.h"
#include "core/ir/statistics.h"
#include "core/judge/verify.h"
#include "core/lint/linter.h"
#include "core/rewrite/rewriter.h"
#include "core/sources/request.h"
#include "tests/support/graphs.h"
#include "tests/support/random_edits.h"

#include <QTest>

#include <random>

using namespace fuselens;
using namespace fuselens::testing;
using namespace fuselens::trace;

namespace {

class Script : public Action {
public:
    explicit Script(std::function<void(Workbench&)> work) : work_(std::move(work)) {}
    void perform(Workbench& bench) const override { work_(bench); }

private:
    std::function<void(Workbench&)> work_;
};

std::shared_ptr<const Trace> traceOf(Stage::Kind kind, std::function<void(Workbench&)> work)
{
    const Graph graph = graphOf("%x: f32[4] = input\n%a = torch.relu(%x)\n%b = torch.tanh(%a)\nreturn %b");
    const Stage stage{.kind = kind, .name = "mine", .action = std::make_shared<Script>(std::move(work))};
    return std::make_shared<const Trace>(Pipeline{.input = std::make_shared<Graph>(graph), .stages = {stage}});
}

void respell(Rewriter& rewriter, std::string_view name, std::string_view op)
{
    const NodeId id = nodeNamed(rewriter.graph(), name);
    Node node = rewriter.graph().node(id);
    node.op = Symbol(op);
    rewriter.update(id, node);
}

/// Two Steps: `a` goes, leaving `b` dangling, and then `b` reads the input.
void dropAInTwoSteps(Workbench& bench)
{
    const Graph& graph = bench.rewriter.graph();
    bench.rewriter.erase(nodeNamed(graph, "a"));
    bench.commit({});
    bench.rewriter.setOperand({nodeNamed(graph, "b"), 0}, graph.node(graph.first()).result());
    bench.commit({});
}

Pipeline example(const std::string& file, const std::string& passes)
{
    return open({.paths = {":/examples/" + file}, .passes = passes}).pipeline;
}

} // namespace

class TraceTest : public QObject {
    Q_OBJECT

private slots:
    void anyPositionIsTheSameByAnyRoute_data()
    {
        QTest::addColumn<QString>("file");
        for (const char* file : {"transformer_64.txt.gz", "residual_net.onnx", "gated_loop.txt", "broken_graph.flg"})
            QTest::newRow(file) << file;
    }

    void anyPositionIsTheSameByAnyRoute()
    {
        QFETCH(QString, file);
        const auto trace = std::make_shared<const Trace>(example(file.toStdString(), "default,unfuse"));
        std::mt19937 random(1);
        Cursor cursor(trace);
        for (int jump = 0; jump < 12; ++jump) {
            cursor.seek(random() % (trace->stepCount() + 1));
            Graph replayed = trace->input().graph;
            for (std::size_t index = 0; index < cursor.position(); ++index)
                trace->step(index).redo(replayed);
            QVERIFY(cursor.after().graph == replayed);
            QVERIFY(cursor.findings() == lint::lintGraph(replayed));
            QCOMPARE(cursor.verdict().ops, operatorCount(replayed));
            QVERIFY(cursor.verdict().cost == analysis::costOf(replayed, analysis::Types(replayed)));
            for (std::size_t index = cursor.position(); index > 0; --index)
                trace->step(index - 1).undo(replayed);
            QVERIFY(replayed == *trace->pipeline().input);
        }
    }

    void aRerunTakesOverTheStagesThatDidNotChange()
    {
        Pipeline pipeline = example("residual_net.txt", "fuse-patterns,unfuse");
        const Trace first(pipeline);
        pipeline.stages[1].stepLimit = 2;
        const Trace second(pipeline, {}, &first);
        QVERIFY(first.runs()[1].stepCount() > 2);
        QCOMPARE(second.runs()[1].stepCount(), 2U);
        QCOMPARE(second.sharedSteps(first), first.runs()[0].end + 2);

        pipeline.passOptions.rules.emplace();
        QCOMPARE(Trace(pipeline, {}, &second).stepCount(), 0U);
    }

    void theBeginningOfAPassIsTakenOverAsItWouldRun()
    {
        Pipeline pipeline = example("transformer_64.txt.gz", "fuse-pointwise");
        const Trace whole(pipeline);
        pipeline.stages[0].stepLimit = whole.stepCount() / 2 + 1;
        pipeline.stages.push_back({.name = "unfuse"});
        const Trace taken(pipeline, {}, &whole), afresh(pipeline);
        QCOMPARE(taken.sharedSteps(whole), pipeline.stages[0].stepLimit);
        QCOMPARE(taken.runs()[0].remarks.size(), afresh.runs()[0].remarks.size());
        QVERIFY(taken.output().graph == afresh.output().graph);
        QVERIFY(taken.verdict(taken.stepCount()).cost == afresh.verdict(afresh.stepCount()).cost);
    }

    void aTraceThatGrowsByEditsKeepsTrueVerdicts()
    {
        for (unsigned seed = 0; seed < 40; ++seed) {
            Pipeline pipeline{.input = std::make_shared<Graph>(chainOfAdds(10))};
            auto trace = std::make_shared<const Trace>(pipeline);
            for (unsigned edit = 0; edit < 15; ++edit) {
                const auto script = std::make_shared<Script>([=](Workbench& bench) {
                    std::mt19937 random(seed * 100 + edit);
                    editAtRandom(bench.rewriter, random);
                    bench.commit({});
                });
                pipeline.stages.push_back({.kind = Stage::Kind::Edit, .name = "edit", .action = script});
                trace = std::make_shared<const Trace>(pipeline, Progress(), trace.get());
                const Graph& graph = trace->output().graph;
                const Verdict& verdict = trace->verdict(trace->stepCount());
                QVERIFY2(trace->output().findings.all(graph) == lint::lintGraph(graph), linesOf(graph).c_str());
                QCOMPARE(verdict.ops, operatorCount(graph));
                QVERIFY2(verdict.cost == analysis::costOf(graph, analysis::Types(graph)), linesOf(graph).c_str());
            }
        }
    }

    void anErrorBelongsToTheStepThatMadeIt()
    {
        const auto trace = traceOf(Stage::Kind::Pass, dropAInTwoSteps);
        QCOMPARE(trace->verdict(1).introduced.size(), 1U);
        QCOMPARE(trace->verdict(1).introduced[0].message, "b reads a, which nothing defines.");
        QCOMPARE(trace->verdict(2).errors, 0U);
    }

    void aDumpIsJudgedOnlyAsAWhole()
    {
        const auto trace = traceOf(Stage::Kind::Dump, dropAInTwoSteps);
        QVERIFY(!trace->verdict(1).judged);
        QVERIFY(Cursor(trace, 1).findings().empty());
        QVERIFY(trace->verdict(2).judged);
        QVERIFY(verifyStep(Cursor(trace, 1)).different());
    }

    void aStepMayNotChangeAnOutputType()
    {
        const auto sumInstead = [](Workbench& bench) {
            respell(bench.rewriter, "a", "torch.sum");
            bench.commit({});
        };
        const auto found = Cursor(traceOf(Stage::Kind::Pass, sumInstead), 1).findings();
        QCOMPARE(found.size(), 1U);
        QCOMPARE(found[0].message, "Output 0 (b) was f32[4] and is now f32[].");
        QVERIFY(Cursor(traceOf(Stage::Kind::Edit, sumInstead), 1).findings().empty());
    }

    void aFailedStageKeepsItsWholeSteps()
    {
        const auto trace = traceOf(Stage::Kind::Pass, [](Workbench& bench) {
            respell(bench.rewriter, "a", "torch.sin");
            bench.commit({});
            respell(bench.rewriter, "b", "torch.cos");
            throw Error("gave up");
        });
        QCOMPARE(trace->runs()[0].failure, "gave up");
        QCOMPARE(linesOf(trace->output().graph),
                 "%x: f32[4] = input\n%a = torch.sin(%x)\n%b = torch.tanh(%a)\nreturn %b\n");
    }

    void aCancelledRunThrows()
    {
        const Progress progress;
        progress.cancel();
        QVERIFY_THROWS_EXCEPTION(Cancelled, Trace(example("residual_net.txt", "default"), progress));
    }

    void declarationsFillInWhatADumpLacks()
    {
        const Graph graph = graphOf("%x: f32[2] = input\n%c = module stem.0(%x)\nreturn %c");
        QCOMPARE(linesOf(declare(graph, {{{"x", "f16"}}, {{"stem.0", "torch.nn.ReLU(inplace=True)"}}})),
                 "%x: f16[2] = input\n%c = module stem.0(%x) @class(ReLU(inplace=True))\nreturn %c\n");
        QVERIFY_THROWS_EXCEPTION(Error, requireDeclaredNames(graph, {.types = {{"y", "f32"}}}));
        QVERIFY_THROWS_EXCEPTION(Error, declare(graph, {.types = {{"x", "f32[2"}}}));
    }
};

QTEST_GUILESS_MAIN(TraceTest)
#include "trace_test.moc"
