#include "tests/app/support/program.h"

#include <QJsonArray>
#include <QTest>

using namespace fuselens::testing;

class DtypesCommandTest : public QObject {
    Q_OBJECT

private slots:
    void compressesTuplesAndItsOwnOutput()
    {
        const Finished yaml = runFuselens({"dtypes", "compress", "-"}, R"([["Float", "Float"], ["Half", "Half"]])");
        QCOMPARE(yaml.exitCode, 0);
        QVERIFY(yaml.out.contains("T0: [Half, Float]"));

        const QJsonValue table =
            runFuselens({"dtypes", "compress", "-", "--json"}, yaml.out.toUtf8()).json()["tables"].toArray().at(0);
        QCOMPARE(table["constraints"][0].toArray(), (QJsonArray{"T0", "T0"}));
        QCOMPARE(table["tuples"].toInt(), 2);
    }

    void refusesABadTable()
    {
        const Finished done = runFuselens({"dtypes", "compress", "-"}, R"([["Flaot"]])");
        QCOMPARE(done.exitCode, 2);
        QVERIFY(done.err.contains("did you mean 'Float'?"));
    }
};

QTEST_GUILESS_MAIN(DtypesCommandTest)
#include "dtypes_command_test.moc"
