#include "core/base/error.h"
#include "core/base/files.h"
#include "core/formats/flg/flg.h"
#include "core/formats/formats.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "tests/support/data.h"
#include "tests/support/graphs.h"

#include <QTest>

using namespace fuselens;
using namespace fuselens::formats;
using namespace fuselens::testing;

namespace {

/// Every construct of version 1, as the writer prints it. Later versions must keep reading this text.
const std::string everything = readFile(dataPath("flg/version1.flg"));

QString errorOf(const std::string& text)
{
    try {
        readFlg(text, "g.flg");
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

} // namespace

class FlgTest : public QObject {
    Q_OBJECT

private slots:
    void reprintsEveryConstruct()
    {
        QCOMPARE(QString::fromStdString(writeFlg(readFlg(everything))), QString::fromStdString(everything));
    }

    void reprintsTheDialectsOfVersion2()
    {
        for (const char* name : {"flg/version2_hlo.flg", "flg/version2_mlir.flg"}) {
            const std::string text = readFile(dataPath(name));
            QCOMPARE(QString::fromStdString(writeFlg(readFlg(text))), QString::fromStdString(text));
        }
    }

    void savedMlirKeepsItsOwnSyntax()
    {
        const Graph saved = readFlg(readFile(dataPath("flg/version2_mlir.flg")));
        const Graph read = readBytes(readFile(dataPath("formats/mlir/buffers.mlir")), {}).graphs.front().graph;
        QCOMPARE(write(saved, "mlir"), write(read, "mlir"));
    }

    void resolvesNamesByScope()
    {
        const Graph graph = readFlg(everything);
        const Node& gelu = graph.node(nodeNamed(graph, "/n/0"));
        QVERIFY(!graph.producer(gelu.operands[1]));
        QCOMPARE(graph.producer(gelu.operands[2]), nodeNamed(graph, "later"));
        QCOMPARE(graph.node(nodeNamed(graph, "t")).operands[0], graph.node(graph.first()).result());
        const Node& inner = graph.node(graph.output(graph.node(nodeNamed(graph, "If")).bodies[1]));
        QVERIFY(graph.blockOf(graph.producer(inner.operands[0])) != Graph::root);
        QCOMPARE(graph.blockOf(graph.producer(inner.operands[1])), Graph::root);
    }

    void aSecondDefinitionIsASecondValue()
    {
        QCOMPARE(linesOf(graphOf("%x = input\n%x = input\nreturn %x")), "%x = input\n%x~1 = input\nreturn %x~1\n");
    }

    void readsWhatSurroundsAPaste()
    {
        const Graph graph = readFlg("Look:\r\n```\r\n  flg 1\r\n  %x = input # in\r\n\r\n  return %x\r\n```\r\nThanks");
        QCOMPARE(linesOf(graph), "%x = input\nreturn %x\n");
    }

    void everyPrefixOpensOrIsRefused()
    {
        const std::size_t body = everything.find('\n') + 1;
        const std::size_t lastLine = everything.rfind("return");
        for (std::size_t length = body; length < lastLine; ++length)
            QVERIFY(findArgument(readFlg(everything.substr(0, length)).info().declared, "cut-short") != nullptr);
    }

    void errorsNameThePlaceAndCause_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("message");
        QTest::newRow("version") << "flg 3 fx\n"
                                 << "g.flg:1:1: this is .flg version 3, and this Fuselens reads up to 2";
        QTest::newRow("dialect") << "flg 1 onx\n" << "g.flg:1:7: unknown dialect 'onx'; did you mean 'onnx'?";
        QTest::newRow("dtype") << "flg 1\n%x: f33 = input\n" << "g.flg:2:5: unknown dtype 'f33'; did you mean 'f32'?";
        QTest::newRow("bracket") << "flg 1\n%x = f(1\n" << "g.flg:2:9: expected ',' or ')', found the end of the line";
        QTest::newRow("cells") << "flg 1\nf(<i8[3] = [1]>)\n" << "g.flg:2:4: a i8[3] tensor needs 3 bytes but has 1";
        QTest::newRow("after") << "flg 1\nreturn\n%x = input\n" << "g.flg:3:1: nothing may follow the return";
        QTest::newRow("depth") << "flg 1\nf(" + QString(300, '[') + "\n"
                               << "g.flg:2:204: the nesting is past the limit of 200";
    }

    void errorsNameThePlaceAndCause()
    {
        QFETCH(QString, text);
        QTEST(errorOf(text.toStdString()), "message");
    }

    void anEditorHoldsLargeTensorsAside()
    {
        const Graph graph = graphOf("%w = constant(value=<u8[66] = \"" + std::string(88, 'A') + "\">)\nreturn %w");
        FlgLinks links;
        const std::string text = writeFlg(graph, links);
        QCOMPARE(text, "flg 1 fx\n%w = constant(value=<u8[66] = held 0>)\nreturn %w\n");
        QCOMPARE(links.lines, (std::vector{NodeId(), graph.first(), graph.output()}));
        QVERIFY(readFlg(text, links) == graph);
        QVERIFY_THROWS_EXCEPTION(Error, readFlg("flg 1\n%x = input\n", links));
    }
};

QTEST_GUILESS_MAIN(FlgTest)
#include "flg_test.moc"
