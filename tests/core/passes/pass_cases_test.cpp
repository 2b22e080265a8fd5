#include "core/base/error.h"
#include "core/base/files.h"
#include "core/formats/formats.h"
#include "core/ir/names.h"
#include "core/ops/call.h"
#include "core/passes/fuse_selection.h"
#include "core/passes/lookups/lookup_table.h"
#include "core/passes/why_not.h"
#include "tests/support/data.h"
#include "tests/support/graphs.h"
#include "tests/support/pass_runs.h"

#include <QTest>

using namespace fuselens;
using namespace fuselens::testing;

namespace {

QString sentencesOf(const PassRun& run)
{
    std::string text;
    for (const Step& step : run.steps) {
        text += step.summary + " " + step.why + "\n";
        for (const Detail& detail : step.details)
            text += detail.text + "\n";
    }
    for (const Remark& remark : run.remarks)
        text += remark.message + "\n";
    return QString::fromStdString(text);
}

QString errorOf(const std::function<void()>& action)
{
    try {
        action();
    } catch (const Error& problem) {
        return problem.what();
    }
    return {};
}

QString chain(int length, const QString& line)
{
    QString text;
    for (int i = 1; i <= length; ++i)
        text += QString(line).replace("THIS", QString::number(i)).replace("LAST", QString::number(i - 1)) + "\n";
    return text + QString("return %t") + QString::number(length) + "\n";
}

constexpr std::string_view cycle = R"(
    %x: f32[10,10] = input
    %a = torch.sin(%x)
    %m = torch.mm(%a, %a)
    %b = torch.add(%a, %m)
    %c = torch.relu(%b)
    return %c)";

} // namespace

class PassCasesTest : public QObject {
    Q_OBJECT

private slots:
    /// tests/data/passes/README.md has the format.
    void cases_data()
    {
        QTest::addColumn<QString>("pass");
        QTest::addColumn<QStringList>("lines");
        for (const passes::Pass& pass : passes::allPasses()) {
            const QString name = QString::fromUtf8(pass.name);
            const QString text =
                "\n" + QString::fromStdString(readFile(dataPath("passes/" + name.toStdString() + ".txt")));
            for (const QString& one : text.split("\n== ", Qt::SkipEmptyParts)) {
                QStringList lines = one.split('\n');
                const QString title = name + ": " + lines.takeFirst();
                QTest::newRow(qPrintable(title)) << name << lines;
            }
        }
    }

    void cases()
    {
        QFETCH(QString, pass);
        QFETCH(QStringList, lines);
        QMultiMap<QString, QString> expected;
        QString program;
        for (const QString& line : lines) {
            if (line.startsWith("-- "))
                expected.insert(line.mid(3).section(": ", 0, 0), line.section(": ", 1));
            else
                program += line + "\n";
        }
        passes::Options options;
        if (expected.contains("rules"))
            options.rules = passes::parseRules(expected.value("rules").toStdString(), "rules.yaml");
        const Graph graph = graphOf(program.toStdString(), expected.value("dialect", "fx").toStdString());
        const PassRun run =
            runPasses(runPasses(graph, expected.value("first").toStdString()).graph, pass.toStdString(), options);

        QCOMPARE(QString::fromStdString(run.consumed), expected.value("steps"));
        QCOMPARE(QString::fromStdString(run.remarked), expected.value("remarks"));
        QCOMPARE(QString::fromStdString(run.damage), "");
        QVERIFY2(run.unchecked.empty() || expected.contains("unchecked"), run.unchecked.c_str());
        const QString result = QString::fromStdString(linesOf(run.graph));
        for (const QString& text : expected.values("has"))
            QVERIFY2(result.contains(text), qPrintable(result));
        for (const QString& text : expected.values("says"))
            QVERIFY2(sentencesOf(run).contains(text), qUtf8Printable(sentencesOf(run)));
    }

    void onlyExportedStateIsAParameter_data()
    {
        QTest::addColumn<QString>("inputs");
        QTest::addColumn<QString>("function");
        QTest::addColumn<bool>("isParameter");
        QTest::newRow("export") << "c_scale, x" << "torch.ops.aten.tanh.default" << true;
        QTest::newRow("after an ordinary input") << "x, c_prev" << "torch.ops.aten.tanh.default" << false;
        QTest::newRow("symbolic trace") << "c_prev, x" << "torch.tanh" << false;
        QTest::newRow("make_fx") << "c_prev_1, x_1" << "torch.ops.aten.tanh.default" << false;
        QTest::newRow("numbered") << "c_0, x" << "torch.ops.aten.tanh.default" << false;
    }

    void onlyExportedStateIsAParameter()
    {
        QFETCH(QString, inputs);
        QFETCH(QString, function);
        QFETCH(bool, isParameter);
        const QString name = inputs.split(", ").filter("c_").front();
        const QString text =
            QString("def forward(self, %1):\n    t = %2(%3)\n    return t\n").arg(inputs, function, name);
        const Graph read = formats::readBytes(text.toStdString(), "dump").graphs.front().graph;
        for (const Graph& graph : {read, graphOf(linesOf(read))})
            QCOMPARE(ops::isParameter(graph, graph.node(nodeNamed(graph, name.toStdString())).result()), isParameter);
    }

    void longEinsumChainsAreCut()
    {
        const QString text = "%t0: f64[2] = input\n" + chain(105, "%tTHIS = torch.einsum('i,i->i', %tLAST, %t0)");
        const PassRun run = runPasses(graphOf(text.toStdString()), "fuse-einsums");
        QCOMPARE(QString::fromStdString(run.remarked), "too-many-operands t99 t105 !t99");
    }

    void lookupsNestOnlySoDeep()
    {
        const QString text = "%x: enc i64<u2>[] = input\n%t0: enc i64[] = negative(%x)\n"
            + chain(52, "%tTHIS: enc i64[] = maximum(%tLAST, %x)");
        const PassRun run = runPasses(graphOf(text.toStdString(), "concrete"), "fuse-lookups");
        QCOMPARE(run.steps.size(), 50U);
        QCOMPARE(QString::fromStdString(run.remarked), "too-deep x t51 !lookup_50; too-deep x t52 !lookup_50");
    }

    void aLookupIsMarkedAndTabulated()
    {
        const Graph graph = graphOf(R"(
            %x: enc i64<u2>[] = input
            %y: enc i64<u1>[] = input
            %start: enc i64<u1>[] = subtract(%x, %y)
            %k: f64[] = constant(value=<f64[] = [2.5]>)
            %m: enc f64[] = multiply(%start, %k)
            %r: enc i64<u1>[] = astype(%m, dtype=int_)
            return %r)",
                                    "concrete");
        const PassRun run = runPasses(graph, "fuse-lookups");
        const Step& step = run.steps.at(0);
        QCOMPARE(nameOf(graph, step.marks.at(0).node) + " is the " + step.marks.at(0).label, "start is the start");
        QCOMPARE(nameOf(graph, step.marks.at(1).node) + " is the " + step.marks.at(1).label, "r is the terminal");

        const passes::LookupTable table = passes::tabulate(run.graph, analysis::Types(run.graph), step.produced.at(0));
        QVERIFY(table.exact);
        QCOMPARE(table.points, (std::vector<std::int64_t>{-1, 0, 1, 2, 3}));
        QCOMPARE(table.tables, (std::vector<std::vector<std::int64_t>>{{-2, 0, 2, 5, 7}}));
        QCOMPARE(table.input.bits(), 3);
        QCOMPARE(table.output.bits(), 4);
    }

    void forcingOneRemarkLeavesTheOthers()
    {
        const Graph graph = graphOf(R"(
            %x: f32[2] = input
            %a = torch.add(%x, 1)
            %b = torch.relu(%a)
            %c = torch.add(%x, 2)
            %d = torch.relu(%c)
            return %a, %b, %c, %d)");
        const PassRun run =
            runPasses(graph, "fuse-patterns", {.forcedRemarks = {runPasses(graph, "fuse-patterns").forcings.at(1)}});
        QCOMPARE(run.consumed, "c d");
        QCOMPARE(run.remarked, "single-use a b !output");
        QCOMPARE(run.steps.at(0).ignoredGuard.str(), "single-use");
        QVERIFY(!run.damage.empty());
    }

    void eachPassAnswersWhyNot()
    {
        const Graph graph = graphOf(cycle);
        const auto ask = [&](const char* a, const char* b) {
            return passes::whyNotFused(graph, analysis::Types(graph), nodeNamed(graph, a), nodeNamed(graph, b), {});
        };
        const passes::WhyNot refused = ask("b", "a");
        QCOMPARE(refused.traffic, 400.0); // m still needs it written.
        QCOMPARE(refused.answers.size(), 7U);
        QCOMPARE(refused.answers.at(0).remark.value().guard.str(), "would-cycle");
        QCOMPARE(refused.answers.at(0).remark.value().blame, nodeNamed(graph, "m"));
        for (const passes::Answer& answer : refused.answers)
            QVERIFY(!answer.message.empty() && answer.verdict != passes::Answer::Verdict::Fuses);

        const passes::WhyNot fused = ask("b", "c");
        QCOMPARE(fused.traffic, 800.0);
        QCOMPARE(fused.answers.at(0).verdict, passes::Answer::Verdict::Fuses);
        QCOMPARE(fused.answers.at(1).verdict, passes::Answer::Verdict::Fuses);
        QCOMPARE(ask("a", "m").answers.at(0).message, "m (matmul) is not an elementwise operator on tensors.");
        QCOMPARE(ask("x", "a").answers.at(0).message, "x is not an operator with a result.");
    }

    void aSelectionWithAGapIsRefused()
    {
        Graph graph = graphOf(cycle);
        Rewriter rewriter(graph);
        QCOMPARE(errorOf([&] { passes::fuseSelection(rewriter, {nodeNamed(graph, "a"), nodeNamed(graph, "b")}); }),
                 "m must run after a and before b, so it cannot stay outside the group. Select it too.");
        QVERIFY(!rewriter.hasEdits());
    }

    void unknownNamesGetTheNearest()
    {
        QCOMPARE(passes::expandPassList(" default , mine", {"mine"}).size(), 9U);
        QCOMPARE(errorOf([] { passes::expandPassList("cse,fuse-einsum"); }),
                 "item 2 of the pass list: unknown pass 'fuse-einsum'; did you mean 'fuse-einsums'?");
        QVERIFY(errorOf([] { passes::parseIgnoredGuard("fuse-patterns:singel-use"); }).endsWith("'single-use'?"));
        QVERIFY(errorOf([] {
                    passes::parseIgnoredGuard("fuse-einsums:out-of-labels");
                }).contains("cannot be switched off"));
        QVERIFY(errorOf([] { passes::parseIgnoredGuard("cse"); }).contains("PASS:GUARD"));
    }

    void ruleFilesReadBackOrSayWhere()
    {
        QVERIFY(passes::parseRules(passes::printRules(passes::builtInRules()), "f") == passes::builtInRules());
        QCOMPARE(passes::parseRules("\xEF\xBB\xBFpatterns:\r\n  - name: a\r\n    chain: [add, relu]\r\n", "f").size(),
                 1U);
        const auto read = [](const char* text) { return errorOf([&] { passes::parseRules(text, "f.yaml"); }); };
        QCOMPARE(read("patterns:\n  - {name: a, chain: [Conv2d, rellu]}"),
                 "f.yaml:2:31: unknown operator 'rellu'; did you mean 'ReLU'?");
        QCOMPARE(read("patterns:\n  - {name: a, chian: []}"),
                 "f.yaml:2:15: unknown key 'chian'; did you mean 'chain'?");
        QCOMPARE(read("patterns:\n  - {name: a, chain: [relu]}"), "f.yaml:2:22: a chain needs at least two operators");
        QVERIFY(read("patterns: [").contains("not valid YAML"));
        QVERIFY(read("").startsWith("f.yaml:1:1: expected a rule file"));
    }
};

QTEST_GUILESS_MAIN(PassCasesTest)
#include "pass_cases_test.moc"
