#include "tests/app/support/program.h"

#include <QJsonArray>
#include <QTemporaryDir>
#include <QTest>

using namespace fuselens::testing;

namespace {

const QByteArray chain = "flg 1\n%x = input\n%c = module conv(%x)\n%r = torch.relu(%c)\nreturn %r\n";

} // namespace

class CommandsTest : public QObject {
    Q_OBJECT

private slots:
    void infoCountsTheTopLevel()
    {
        const Finished done = runFuselens({"info", "-", "--module", "conv=Conv2d", "--json"}, chain);
        QCOMPARE(done.exitCode, 0);
        const QJsonObject graph = done.json()["graphs"].toArray()[0].toObject();
        QCOMPARE(graph["inputs"], 1);
        QCOMPARE(graph["outputs"], 1);
        QCOMPARE(graph["ops"], 2);
        QCOMPARE(graph["op_counts"], (QJsonObject{{"conv2d", 1}, {"relu", 1}}));
    }

    void lintExitsOneAndStillPrintsItsJson()
    {
        const Finished done = runFuselens({"lint", ":/examples/broken_graph.flg", "--json"});
        QCOMPARE(done.exitCode, 1);
        QStringList found;
        for (const QJsonValue each : done.json()["diagnostics"].toArray())
            found << each["rule"].toString() + "@" + each["node"].toString();
        QCOMPARE(found, (QStringList{"defined-before-use@scaled", "defined-before-use@mixed", "shape@projected"}));
    }

    void runReportsStepsAndSavesTheResult()
    {
        const QTemporaryDir folder;
        const QString out = folder.filePath("out.flg");
        const Finished done = runFuselens(
            {"run", "-", "--passes", "fuse-patterns", "--module", "conv=Conv2d", "-o", out, "--json"}, chain);
        QCOMPARE(done.exitCode, 0);
        QCOMPARE(done.json()["steps"].toArray()[0].toObject()["consumed"], (QJsonArray{"c", "r"}));
        QCOMPARE(runFuselens({"info", out, "--json"}).json()["graphs"].toArray()[0].toObject()["ops"], 1);
    }

    void everySoundExampleKeepsItsValues_data()
    {
        QTest::addColumn<QString>("file");
        for (const char* file :
             {"residual_net.onnx", "transformer_2.txt", "einsum_chain.txt", "encrypted_activation.txt"})
            QTest::newRow(file) << file;
    }

    void everySoundExampleKeepsItsValues()
    {
        QFETCH(QString, file);
        const Finished done = runFuselens({"run", ":/examples/" + file, "--verify", "--json"});
        QVERIFY2(done.exitCode == 0, qPrintable(done.err));
        const QJsonArray steps = done.json()["steps"].toArray();
        QVERIFY(!steps.empty());
        for (const QJsonValue step : steps)
            QCOMPARE(step["values"]["verdict"], "same");
    }

    void badUsageExitsTwoAndSaysWhy_data()
    {
        QTest::addColumn<QStringList>("words");
        QTest::addColumn<QString>("message");
        QTest::newRow("command") << QStringList{"lnt", "-"} << "did you mean 'lint'?";
        QTest::newRow("option") << QStringList{"run", "-", "--pases", "dce"} << "did you mean '--passes'?";
        QTest::newRow("pass") << QStringList{"run", "-", "--passes", "dce,csee"} << "did you mean 'cse'?";
        QTest::newRow("output") << QStringList{"convert", "-"} << "convert needs --output FILE";
        QTest::newRow("operands") << QStringList{"lint"} << "lint takes FILE, and was given 0 operands";
        QTest::newRow("file") << QStringList{"info", "absent.txt"} << "absent.txt: cannot open";
        QTest::newRow("value") << QStringList{"lint", "-", "--type", "xx=f32"}
                               << "unknown value 'xx'; did you mean 'x'?";
        QTest::newRow("type") << QStringList{"lint", "-", "--type", "x=f31[2]"} << "in x=f31[2]: unknown dtype 'f31'";
        QTest::newRow("number") << QStringList{"lint", "-", "--graph", "-1"} << "--graph takes a whole number";
        QTest::newRow("graph") << QStringList{"lint", "-", "--graph", "1"} << "there is no graph 1";
    }

    void badUsageExitsTwoAndSaysWhy()
    {
        QFETCH(QStringList, words);
        QFETCH(QString, message);
        const Finished done = runFuselens(words, chain);
        QCOMPARE(done.exitCode, 2);
        QCOMPARE(done.out, "");
        QVERIFY2(done.err.contains(message), qPrintable(done.err));
    }

    void namesCannotSteerTheTerminal()
    {
        const Finished done = runFuselens({"lint", "-"}, "flg 1\nreturn %\"\\x1b[2J\"\n");
        QVERIFY2(done.out.contains("returns \\x1b[2J,"), qPrintable(done.out));
    }
};

QTEST_GUILESS_MAIN(CommandsTest)
#include "commands_test.moc"
