#include "core/base/files.h"
#include "core/formats/formats.h"
#include "core/ir/names.h"
#include "core/lint/linter.h"
#include "tests/support/data.h"

#include <QTest>

using namespace fuselens;

class Jit2017Test : public QObject {
    Q_OBJECT

private slots:
    void reportsTheBrokenInvariant_data()
    {
        QTest::addColumn<QString>("from");
        QTest::addColumn<QString>("to");
        QTest::addColumn<QString>("finding");
        QTest::newRow("sound") << "neg" << "neg" << "";
        QTest::newRow("slot")
            << "%5.i0" << "%5.i7"
            << "uses-match-inputs@3: The use list of %3 leaves out %5.i0 and has %5.i7, which is no use of it.";
        QTest::newRow("repeat") << "[%0.i0]" << "[%0.i0, %0.i0]"
                                << "uses-match-inputs@5: The use list of %5 repeats %0.i0.";
        QTest::newRow("stage") << "neg(%3)" << "neg(%6)"
                               << "stage-order@5: %5 is in stage 0, but reads %6 from stage 1.";
        QTest::newRow("back") << "  return" << "  -- stage 0 --\n  %10 : Double(4) = neg(%1), uses = [];\n  return"
                              << "stages-never-decrease@10: %10 is in stage 0, but follows %8, which is in stage 1.";
        QTest::newRow("handle")
            << "(%5, %8)" << "(%9, %8)"
            << "handle-last@0: The return has the Handle %9 in slot 0; a Handle can only be in the last, slot 1.";
        QTest::newRow("tuple")
            << "neg(%3)" << "neg(%2)"
            << "multi-only-through-select@5: %5 reads %2, the whole tuple, instead of a result of it such as %3.";
        QTest::newRow("select") << "neg" << "Select[Offset=0]"
                                << "multi-only-through-select@5: %5 selects from %3, which is no tuple.";
        QTest::newRow("constant") << "neg" << "Constant[value={1}]"
                                  << "constant-no-inputs@5: %5 is a Constant, yet has 1 operand.";
        QTest::newRow("return")
            << "neg" << "Return"
            << "no-param-or-return-in-body@5: %5 is a Return among the nodes; it belongs at the graph's end.";
        QTest::newRow("convention") << "True)" << "True)[cconv=tss]" << "";
        QTest::newRow("wrong convention") << "True)" << "True)[cconv=tts]"
                                          << "calling-convention@3: %3 declares the convention 'tts', of 2 tensors and "
                                             "1 scalar, but has 1 tensor and 2 scalars.";
    }

    void reportsTheBrokenInvariant()
    {
        QFETCH(QString, from);
        QFETCH(QString, to);
        QFETCH(QString, finding);
        QString text = QString::fromStdString(readFile(testing::dataPath("formats/jit/stages.2017.txt")));
        const Graph graph = formats::readBytes(text.replace(from, to).toStdString(), "").graphs.at(0).graph;

        QStringList errors;
        for (const lint::Finding& found : lint::lintGraph(graph)) {
            if (found.isError())
                errors << QString::fromStdString(std::string(found.rule) + "@" + nameOf(graph, found.node) + ": "
                                                 + found.message);
        }
        QVERIFY2(finding.isEmpty() ? errors.isEmpty() : errors.contains(finding), qPrintable(errors.join('\n')));
    }
};

QTEST_GUILESS_MAIN(Jit2017Test)
#include "jit2017_test.moc"
