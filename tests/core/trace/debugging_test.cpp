#include "core/base/error.h"
#include "core/base/files.h"
#include "core/diagnosis/reduce.h"
#include "core/formats/flg/flg.h"
#include "core/ir/names.h"
#include "core/ir/statistics.h"
#include "core/sources/lineages.h"
#include "core/sources/recording.h"
#include "core/trace/cursor.h"
#include "tests/support/data.h"
#include "tests/support/graphs.h"

#include <QTemporaryDir>
#include <QTest>
#include <fmt/core.h>

using namespace fuselens;
using namespace fuselens::trace;
using testing::dataPath;
using testing::graphOf;
using Fault = BadStep::Fault;
using Names = std::vector<std::string>;
using SharedTrace = std::shared_ptr<const Trace>;

namespace {

SharedTrace traceOf(const Request& request)
{
    return std::make_shared<const Trace>(open(request).pipeline);
}

/// Each of `bodies` is the lines of one dump, after the input %x.
SharedTrace dumpsOf(const Names& bodies)
{
    Pipeline pipeline;
    for (const std::string& body : bodies) {
        auto graph = std::make_shared<const Graph>(graphOf("%x: f32[4] = input\n" + body));
        if (pipeline.input)
            pipeline.stages.push_back(dumpStage(fmt::format("pass{}", pipeline.stages.size() + 1), graph));
        else
            pipeline.input = graph;
    }
    return std::make_shared<const Trace>(std::move(pipeline));
}

template <typename Items, typename Name> Names namesOf(const Items& items, Name name)
{
    Names names;
    for (const auto& item : items)
        names.push_back(std::invoke(name, item));
    return names;
}

std::string scaledBy(std::string_view factor)
{
    return fmt::format("%a = torch.mul(%x, {})\n%b = torch.tanh(%a)\nreturn %b", factor);
}

class Folder {
public:
    std::string path(const std::string& name = {}) const { return folder_.filePath(name.c_str()).toStdString(); }
    std::string add(const std::string& name, const std::string& body) const
    {
        writeFile(path(name), "flg 1 fx\n%x: f32[4] = input\n" + body);
        return path(name);
    }

private:
    QTemporaryDir folder_;
};

} // namespace

class DebuggingTest : public QObject {
    Q_OBJECT

private slots:
    void aFolderOpensInNaturalOrderAndSurvivesABadFile()
    {
        const Folder folder;
        folder.add("net-1-input.flg", scaledBy("2"));
        folder.add("net-2-cse.flg", scaledBy("2"));
        writeFile(folder.path("net-9-crashed.txt"), "Segmentation fault");
        folder.add("net-10-fold.flg", scaledBy("3"));
        writeFile(folder.path("README.txt"), "notes");

        const Opened opened = open({.paths = {folder.path()}});
        QCOMPARE(namesOf(opened.pipeline.stages, &Stage::name), Names({"cse", "crashed", "fold"}));
        QVERIFY(opened.dump.notices.at(0).find("README.txt") != std::string::npos);
        const Bisection found = bisect(std::make_shared<const Trace>(opened.pipeline));
        QCOMPARE(found.unchecked.size(), 1U);
        QCOMPARE(found.unchecked[0].span.step, 2U);
        QCOMPARE(headline(found), "Pass 3, fold, changes the values, first at a.");
    }

    void anUnreadableFirstFileKeepsTheNumbersOfTheRest()
    {
        const Folder folder;
        writeFile(folder.path("0.txt"), "");
        folder.add("1.flg", scaledBy("2"));
        folder.add("2.flg", scaledBy("3"));
        QCOMPARE(bisect(traceOf({.paths = {folder.path()}})).firstBad.value().span.step, 2U);
        QVERIFY_THROWS_EXCEPTION(Error, open({.paths = {Folder().path()}}));
    }

    void anInductorFolderHasALineageForEachGraph()
    {
        const Folder folder;
        for (const std::string graph : {"run/model__0_backward_3.1", "run/model__0_forward_1.0"}) {
            makeFolder(folder.path(graph));
            folder.add(graph + "/fx_graph_readable.py", scaledBy("2"));
            folder.add(graph + "/fx_graph_transformed.py", scaledBy("2"));
            writeFile(folder.path(graph + "/ir_pre_fusion.txt"), "op0");
        }
        const Opened opened = open({.paths = {folder.path()}});
        QCOMPARE(opened.lineages.size(), 2U);
        QCOMPARE(opened.lineages[opened.lineage].title, "model__0_forward_1.0");
        QCOMPARE(namesOf(opened.pipeline.stages, &Stage::name), Names{"transformed"});
        QCOMPARE(open({.paths = {folder.path()}, .graph = 0}).lineage, 0U);
    }

    void aLogIsSortedIntoLineages()
    {
        std::string log;
        for (const auto& [title, source] : {std::pair("Before all", "f.py:1:0"),
                                            {"After Inline", "g.py:7:0"},
                                            {"After Peephole", "f.py:1:0"},
                                            {"After DCE", "f.py:1:0"}})
            log += fmt::format("{}:\ngraph(%x.1 : Tensor):\n  %1 : Tensor = aten::relu(%x.1) # {}\n  return (%1)\n",
                               title, source);
        const Opened opened = open({.pasted = log});
        QCOMPARE(sortIntoLineages(opened.dump.graphs), std::vector<std::vector<std::size_t>>({{0, 2, 3}, {1}}));
        QCOMPARE(namesOf(opened.pipeline.stages, &Stage::name), Names({"Peephole", "DCE"}));
        QVERIFY(open({.pasted = log, .graph = 1}).pipeline.stages.empty());
    }

    void overloadsAreSeparateLineages()
    {
        const Opened opened =
            open({.pasted = "graph(%x : float[]):\n  return (%x)\ngraph(%x : int[]):\n  return (%x)\n"});
        QCOMPARE(opened.lineages.size(), 2U);
    }

    void pinsRealFaults_data()
    {
        QTest::addColumn<QString>("folder");
        QTest::addColumn<QString>("verdict");
        QTest::addColumn<QString>("suspect");
        QTest::addColumn<int>("reducedOps");
        QTest::newRow("fx") << "dropped_epsilon" << "Pass 3, fold_bn, changes the values, first at conv2d_default."
                            << "rsqrt_default" << 2;
        QTest::newRow("onnx") << "transposed_weight" << "Pass 4, pack_gemm, changes the values, first at /fc1/Gemm."
                              << "/fc1/Gemm" << 1;
        QTest::newRow("torchscript") << "hoisted" << "Pass 1, hoist, makes a lint error at 24." << "24" << 4;
    }
    void pinsRealFaults()
    {
        QFETCH(QString, folder);
        QFETCH(QString, verdict);
        QFETCH(QString, suspect);
        QFETCH(int, reducedOps);
        const SharedTrace trace = traceOf({.paths = {dataPath("pipelines/" + folder.toStdString())}});
        const Bisection found = bisect(trace);
        QCOMPARE(QString::fromStdString(headline(found)), verdict);
        QVERIFY(std::ranges::count(found.firstBad->suspects, suspect.toStdString(), &NodeAt::name) == 1);

        const Reduction reduction = reduce(trace, *found.firstBad);
        QVERIFY(std::cmp_less_equal(operatorCount(reduction.trace->input().graph), reducedOps));
        const Folder output;
        writeReproducer(reduction, {}, output.path());
        writeReproducer(reduction, {}, output.path());
        const BadStep again = bisect(traceOf({.paths = {output.path()}})).firstBad.value();
        QVERIFY(isSameFailure(again, *found.firstBad));
        QCOMPARE(again.node.name, found.firstBad->node.name);
    }

    void theGuiltyStepNamesTheDroppedEpsilon()
    {
        const SharedTrace trace = traceOf({.paths = {dataPath("pipelines/dropped_epsilon")}});
        const BadStep bad = bisect(trace).firstBad.value();
        QCOMPARE(trace->step(bad.node.position - 1).why, "No new node takes eps=0.001 of batch_norm.");
    }

    void aFaultThatALaterPassHidesIsFound()
    {
        const SharedTrace trace =
            dumpsOf({scaledBy("2"), scaledBy("2.0"), scaledBy("3"), scaledBy("2"), scaledBy("2.0")});
        QCOMPARE(bisect(trace).firstBad.value().span.step, 2U);
        const std::vector<StageError> errors = errorsByStage(trace);
        QVERIFY(errors.at(2).againstPrevious.different() && errors.at(2).againstInput.same());
    }

    void aDifferenceThatCancelsIsNotTheFirstDivergence()
    {
        const auto lines = [](int scale, int shift) {
            return fmt::format("%a = torch.mul(%x, {0})\n%b = torch.div(%a, {0})\n%c = torch.tanh(%b)\n"
                               "%d = torch.add(%c, {1})\n%e = torch.neg(%d)\nreturn %e",
                               scale, shift);
        };
        const BadStep bad = bisect(dumpsOf({lines(2, 1), lines(4, 2)})).firstBad.value();
        QCOMPARE(bad.node.name, "d");
        QCOMPARE(namesOf(bad.suspects, &NodeAt::name), Names{"d"});
    }

    void aGraphThatCannotRunIsReportedAndBridged()
    {
        const std::string opaque = "%b = vendor.fused(%x)\nreturn %b";
        const Bisection sound = bisect(dumpsOf({scaledBy("2"), opaque, scaledBy("2")}));
        QVERIFY(!sound.firstBad);
        QCOMPARE(sound.unchecked.size(), 2U);
        QVERIFY(caveatsOf(sound).at(0).text.find("vendor.fused") != std::string::npos);
        QCOMPARE(bisect(dumpsOf({scaledBy("2"), opaque, scaledBy("3")})).firstBad.value().span.step, 2U);
    }

    void weightsThatTheDumpsHideRaiseNoAlarm()
    {
        const Bisection found =
            bisect(dumpsOf({"%w: f32[4] = parameter w\n%v = torch.neg(%w)\n%a = torch.mul(%x, %v)\nreturn %a",
                            "%v: f32[4] = parameter folded\n%a = torch.mul(%x, %v)\nreturn %a"}));
        QVERIFY(!found.firstBad);
        QCOMPARE(found.unchecked.size(), 1U);
    }

    void onlyInductorsMatcherMayLeaveNodesUnsorted()
    {
        const auto verdictOn = [](const std::string& pass, const std::string& lines) {
            const Folder folder;
            folder.add("0_input.flg", scaledBy("2"));
            folder.add("1_" + pass + ".flg", lines + "\nreturn %b");
            return bisect(traceOf({.paths = {folder.path()}}));
        };
        const std::string late = "%b = torch.tanh(%a)\n%a = torch.add(%x, %x)";
        QVERIFY(verdictOn("schedule", late).firstBad.value().fault == Fault::Lint);
        QVERIFY(!verdictOn("pattern_matcher", late).firstBad);
        QCOMPARE(caveatsOf(verdictOn("pattern_matcher", late)).size(), 1U);
        QVERIFY(verdictOn("pattern_matcher", "%b = torch.tanh(%a)\n%a = torch.neg(%x)").firstBad.value().fault
                == Fault::Numeric);
        QVERIFY(verdictOn("pattern_matcher", "%b = torch.tanh(%a)\n%a = torch.neg(%b)").firstBad.value().fault
                == Fault::Lint);
    }

    void anErrorOfTheInputIsNotLaidOnAPass()
    {
        const std::string broken = "%dead = torch.neg(%gone)\n";
        QVERIFY(bisect(dumpsOf({broken + scaledBy("2"), broken + scaledBy("2.0")})).firstBad.value().isInput());
        const BadStep bad =
            bisect(dumpsOf({broken + scaledBy("2"), broken + "%b = torch.tanh(%a)\nreturn %b"})).firstBad.value();
        QCOMPARE(bad.node.name, "b");
        QCOMPARE(namesOf(bad.suspects, &NodeAt::name), Names{"a"});
    }

    void aFailingCommandIsAFailedStage_data()
    {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("failure");
        QTest::newRow("exit") << "sh -c 'echo oh no >&2; exit 3'"
                              << "sh ended with exit code 3. Its standard error:\noh no";
        QTest::newRow("crash") << "sh -c 'kill -SEGV $$'" << "sh crashed (Segmentation fault)";
        QTest::newRow("slow") << "sleep 100" << "sleep timed out after 1 s";
        QTest::newRow("missing") << "no-such-program {in}" << "cannot start no-such-program";
        QTest::newRow("silent") << "true {in} {out}" << "the command wrote no graph";
        QTest::newRow("garbage") << "echo hello" << "the command's output cannot be read";
        QTest::newRow("cut short") << "head -n 3 {in.flg}" << "the command's output cannot be read";
        QTest::newRow("no shell") << R"(sh -c 'echo "$0" >&2; false' "$HOME; *")"
                                  << "sh ended with exit code 1. Its standard error:\n$HOME; *";
    }
    void aFailingCommandIsAFailedStage()
    {
        QFETCH(QString, command);
        QFETCH(QString, failure);
        const Folder folder;
        const SharedTrace trace = traceOf({.paths = {folder.add("g.flg", "%dead = torch.neg(%x)\n" + scaledBy("2"))},
                                           .passes = "mine,dce",
                                           .externalPasses = {"mine=" + command.toStdString()},
                                           .externalTimeout = failure.contains("timed out") ? 1 : 60});
        QCOMPARE(QString::fromStdString(trace->runs()[0].failure).left(failure.size()), failure);
        QCOMPARE(trace->runs()[1].stepCount(), 1U);
        QVERIFY(bisect(trace).firstBad.value().fault == Fault::Crash);
    }

    void aCommandThatCopiesChangesNothing()
    {
        for (const char* file :
             {"dropped_epsilon/00_input.readable.txt", "transposed_weight/00_input.onnx", "hoisted/03_cse.txt"}) {
            const Bisection found = bisect(traceOf({.paths = {dataPath(std::string("pipelines/") + file)},
                                                    .passes = "copy",
                                                    .externalPasses = {"copy=cp {in} {out}"}}));
            QVERIFY2(!found.firstBad && found.checked.empty() && found.unchecked.empty(), file);
        }
    }

    void aOneNodeBugInAThousandNodesReduces_data()
    {
        QTest::addColumn<QString>("command");
        QTest::newRow("numeric") << "sed s/torch.sigmoid/torch.relu/ {in}";
        QTest::newRow("lint") << "sed /torch.sigmoid/d {in.flg}";
        QTest::newRow("crash") << R"(sh -c '! grep -q sigmoid "$0" && cat "$0"' {in})";
    }
    void aOneNodeBugInAThousandNodesReduces()
    {
        QFETCH(QString, command);
        std::string lines = "%v0 = torch.neg(%x)\n";
        for (int i = 1; i < 500; ++i) {
            lines += fmt::format("%t{0} = torch.{2}(%v{1})\n%v{0} = torch.add(%t{0}, %v{1}, alpha=1)\n", i, i - 1,
                                 i == 321 ? "sigmoid" : "tanh");
        }
        const Folder folder;
        const Request request{.paths = {folder.add("g.flg", lines + "return %v499")},
                              .passes = "mine",
                              .externalPasses = {"mine=" + command.toStdString()}};
        const SharedTrace trace = traceOf(request);
        const BadStep bad = bisect(trace).firstBad.value();
        const Reduction reduction = reduce(trace, bad);
        QVERIFY(operatorCount(reduction.trace->input().graph) <= 2);
        QVERIFY(nodeNamed(reduction.trace->input().graph, "t321"));
        QVERIFY(isSameFailure(reduction.bad, bad));
    }

    void aReproducerOverwritesNoDumps()
    {
        const Folder folder;
        folder.add("00_input.flg", scaledBy("2"));
        folder.add("01_bad.flg", scaledBy("3"));
        const SharedTrace trace = traceOf({.paths = {folder.path()}});
        QVERIFY_THROWS_EXCEPTION(Error, writeReproducer(reduce(trace, *bisect(trace).firstBad), {}, folder.path()));
        QVERIFY(readFile(folder.path("01_bad.flg")).ends_with(scaledBy("3")));
    }

    void aNodeIsFollowedBothWays()
    {
        const SharedTrace trace =
            dumpsOf({"%a = torch.neg(%x) @source(\"m.py:1\")\n%b = torch.abs(%a) @source(\"m.py:2\")\n%c = "
                     "torch.exp(%b)\nreturn %c",
                     "%f = neg_abs(%x)\n%c = torch.exp(%f)\nreturn %c", "%g = all_three(%x)\nreturn %g"});
        const Origin origin = originOf(trace, 2, nodeNamed(trace->output().graph, "g"));
        QCOMPARE(namesOf(origin.madeFrom, &NodeAt::name), Names({"f", "c"}));
        QCOMPARE(namesOf(origin.roots, &NodeAt::name), Names({"a", "b", "c"}));
        QCOMPARE(origin.sources, Names({"m.py:1", "m.py:2"}));
        const Fate fate = fateOf(trace, 0, nodeNamed(trace->input().graph, "a"));
        QCOMPARE(fate.step, 0U);
        QCOMPARE(namesOf(fate.became, &NodeAt::name), Names{"f"});
        QCOMPARE(namesOf(fate.heirs, &NodeAt::name), Names{"g"});
    }

    void aRecordingOpensAsItWasWritten()
    {
        const SharedTrace trace = traceOf({.paths = {dataPath("pipelines/dropped_epsilon")}});
        const Folder folder;
        writeRecording(trace, folder.path());
        const SharedTrace again = traceOf({.paths = {folder.path()}});
        QCOMPARE(formats::writeFlg(again->output().graph), formats::writeFlg(trace->output().graph));
        QCOMPARE(bisect(again).firstBad.value().message, bisect(trace).firstBad.value().message);
    }

    void aRecordingOfVersion1StillOpens()
    {
        QCOMPARE(headline(bisect(traceOf({.paths = {dataPath("recording_version1")}}))),
                 "Pass 1, transpose, changes the values, first at linear.");
    }

    void aBadManifestIsRefused()
    {
        const Folder folder;
        for (const char* manifest :
             {"{", R"({"format": "fuselens-recording", "version": 3, "steps": []})",
              R"({"format": "fuselens-recording", "version": 1, "steps": [{"name": "a", "graph": "../g.flg"}]})"}) {
            writeFile(folder.path("recording.json"), manifest);
            QVERIFY_THROWS_EXCEPTION(Error, readRecording(folder.path()));
        }
    }
};

QTEST_GUILESS_MAIN(DebuggingTest)
#include "debugging_test.moc"
