#include "core/analysis/types.h"
#include "core/formats/flg/flg.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/lint/linter.h"
#include "core/rewrite/rewriter.h"
#include "tests/support/graphs.h"
#include "tests/support/random_edits.h"

#include <QTest>

using namespace fuselens;
using namespace fuselens::testing;

namespace {

/// A line for each finding: "rule@node: message".
QString report(const Graph& graph, const std::vector<lint::Finding>& findings)
{
    std::string text;
    for (const lint::Finding& finding : findings)
        text += std::string(finding.rule) + "@" + (finding.node ? qualifiedName(graph, finding.node) : "") + ": "
            + finding.message + "\n";
    return QString::fromStdString(text).trimmed();
}

} // namespace

class StructureTest : public QObject {
    Q_OBJECT

private slots:
    void reportsEachFaultOnce_data()
    {
        QTest::addColumn<QString>("lines");
        QTest::addColumn<QString>("findings");
        QTest::newRow("sound") << "%a = torch.relu(%x)\nreturn %a" << "";
        QTest::newRow("missing") << "%a = torch.add(%y, %y)\nreturn %a"
                                 << "defined-before-use@a: a reads y, which nothing defines.";
        QTest::newRow("late") << "%a = torch.relu(%b)\n%b = torch.relu(%x)\nreturn %a"
                              << "defined-before-use@a: a reads b, which is only defined later.";
        QTest::newRow("cycle") << "%a = torch.relu(%c)\n%b = torch.relu(%a)\n%c = torch.relu(%b)\nreturn %c"
                               << "defined-before-use@a: a reads c, which closes the cycle a → b → c → a.";
        QTest::newRow("self") << "%a = torch.relu(%a)\nreturn %a"
                              << "defined-before-use@a: a reads a, which closes the cycle a → a.";
        QTest::newRow("escaped")
            << "%g = group g() {\n%b~1 = constant(value=1)\nreturn %b~1\n}\nreturn %g, %b~1"
            << "defined-before-use@output: The graph returns b, which exists only inside a body of g.";
        QTest::newRow("captured")
            << "%a~1 = torch.relu(%x)\n%g = group g() {\n%b = torch.relu(%a~1)\nreturn %b\n}\nreturn %g"
            << "defined-before-use@g/b: b reads a, which is defined outside a body that can only read its own inputs.";
        QTest::newRow("twice") << "%x = torch.relu(%x)\nreturn %x"
                               << "defined-before-use@x: x reads x, which closes the cycle x → x.\n"
                                  "unique-ids@x: x is defined a second time in one scope.";
        QTest::newRow("inputs") << "%g = group g(%x, %x) {\n%x = input\nreturn %x\n}\nreturn %g"
                                << "group-signature@g: g passes 2 values to a body that takes 1.";
        QTest::newRow("results") << "%g = group g(%x) {\n%x = input\nreturn %x, %x\n}\nreturn %g"
                                 << "group-signature@g: g needs 1 value from a body that returns 2.";
        QTest::newRow("dead") << "%a = torch.relu(%x)\n%b = method relu_(%x)\nreturn %x"
                              << "dead-node@a: Nothing reads a, and it has no effect.";
    }

    void reportsEachFaultOnce()
    {
        QFETCH(QString, lines);
        const Graph graph = graphOf("%x = input\n" + lines.toStdString());
        QTEST(report(graph, lint::lintGraph(graph)), "findings");
    }

    void aBodyMustTakeTheTypesItIsGiven()
    {
        const Graph graph =
            graphOf("%x: f32[3] = input\n%g = group g(%x) {\n%y: f32[2] = input\nreturn %y\n}\nreturn %g");
        const lint::Finding first = lint::lintGraph(graph).at(0);
        QCOMPARE(report(graph, {first}), "group-signature@g: g passes x (f32[3]) for the body's input y (f32[2]).");
        QCOMPARE(first.slot, 0U);
    }

    void aDumpThatIsCutShortHasOneError()
    {
        const Graph graph = formats::readFlg("flg 1\n%x = input\n%a = torch.relu(%x)\n");
        QCOMPARE(report(graph, lint::lintGraph(graph)),
                 "cut-short@: The file is cut short at line 3, before its return.");
    }

    void updatesAgreeWithLintingAfresh()
    {
        for (unsigned seed = 0; seed < 60; ++seed) {
            std::mt19937 random(seed);
            Graph graph = chainOfAdds(10);
            analysis::Types types(graph);
            lint::Linter linter(graph, types);
            Rewriter rewriter(graph);
            for (int step = 0; step < 20; ++step) {
                editAtRandom(rewriter, random);
                const std::vector<Edit> edits = rewriter.commit({}).edits;
                linter.update(edits, types.update(graph, footprintOf(edits)));
                const QString updated = report(graph, linter.findings().all(graph));
                const QString afresh = report(graph, lint::Linter(graph, types).findings().all(graph));
                QVERIFY2(updated == afresh, qPrintable(QString("seed %1:\n%2\n--\n%3").arg(seed).arg(updated, afresh)));
            }
        }
    }
};

QTEST_GUILESS_MAIN(StructureTest)
#include "structure_test.moc"
