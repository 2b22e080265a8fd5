// Input past each limit, given to a program that has little memory and little time.

#include "core/base/files.h"
#include "core/formats/gzip.h"
#include "tests/app/support/program.h"

#include <QCoreApplication>
#include <QFile>
#include <QTemporaryDir>
#include <QTest>

using namespace fuselens;
using namespace fuselens::testing;

namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool sanitized = true; // A sanitizer maps terabytes, and takes its time.
#else
constexpr bool sanitized = false;
#endif

Finished runCapped(int mebibytes, const QStringList& arguments, const QByteArray& input = {})
{
    const QString caps = sanitized ? "" : QString("ulimit -d %1 -t 120; ").arg(mebibytes * 1024);
    const QStringList shell{"-c", caps + "exec \"$@\"", "-", QCoreApplication::applicationDirPath() + "/fuselens"};
    return runProgram("bash", shell + arguments, input);
}

} // namespace

class LimitsTest : public QObject {
    Q_OBJECT

private slots:
    void aGzipBombIsNeverUnpacked()
    {
        const QByteArray member = QByteArray::fromStdString(formats::gzip(std::string(16 << 20, ' ')));
        const Finished done = runCapped(400, {"info", "-"}, member.repeated(4096));
        QCOMPARE(done.exitCode, 2);
        QVERIFY2(done.err.contains("past the limit of 1 GiB"), qPrintable(done.err));
    }

    void aLargeGzipWithinTheLimitComesOutWhole()
    {
        std::string text(16 << 20, ' ');
        text.back() = 'x';
        const QByteArray packed = QByteArray::fromStdString(formats::gzip(text)).repeated(6);
        const formats::Inflated inflated = formats::gunzip(packed.toStdString(), {});
        QVERIFY(!inflated.cutShort);
        QCOMPARE(inflated.bytes.size(), 6 * text.size());
        QVERIFY(inflated.bytes.ends_with(text));
    }

    void aHugeFileIsNeverRead_data()
    {
        QTest::addColumn<QByteArray>("head");
        QTest::addColumn<qint64>("mebibytes");
        QTest::addColumn<QString>("cause");
        QTest::newRow("text") << QByteArray("a line of a long log\n") << qint64{1100} << "past the limit of 1 GiB";
        QTest::newRow("ONNX") << QByteArray("\x08\x07") << qint64{3000} << "past the limit of 2 GiB";
    }

    void aHugeFileIsNeverRead()
    {
        QFETCH(QByteArray, head);
        QFETCH(qint64, mebibytes);
        QFETCH(QString, cause);
        const QTemporaryDir folder;
        QFile file(folder.filePath("huge"));
        QVERIFY(file.open(QIODevice::WriteOnly));
        file.write(head);
        QVERIFY(file.resize(mebibytes << 20));
        const Finished done = runCapped(400, {"info", file.fileName()});
        QCOMPARE(done.exitCode, 2);
        QVERIFY2(done.err.contains(cause), qPrintable(done.err));
    }

    void tooManyNodesAreRefused()
    {
        if (sanitized)
            QSKIP("Two million nodes take a sanitizer many minutes.");
        const Finished done =
            runCapped(2000, {"info", "-"}, "flg 1\n" + QByteArray("%x = input\n").repeated(3'000'000));
        QCOMPARE(done.exitCode, 2);
        QVERIFY2(done.err.contains("past the limit of 2,000,000 nodes"), qPrintable(done.err));
    }

    void deepNestingIsRefused_data()
    {
        QTest::addColumn<QByteArray>("text");
        const QByteArray brackets(1'000'000, '[');
        QTest::newRow("flg brackets") << "flg 1\n%x = f(" + brackets + ")\nreturn %x\n";
        QTest::newRow("flg bodies") << "flg 1\n" + QByteArray("%x = f() {\n").repeated(100'000) + "return %x\n";
        QTest::newRow("python") << "def forward(self, x):\n    y = torch.f(x, " + brackets + ")\n    return y\n";
        QTest::newRow("torchscript") << "graph(%x : Tensor):\n  %y : " + QByteArray(1'000'000, '(')
                + " = aten::f(%x)\n  return (%y)\n";
    }

    void deepNestingIsRefused()
    {
        QFETCH(QByteArray, text);
        const Finished done = runCapped(400, {"info", "-"}, text);
        QCOMPARE(done.exitCode, 2);
        QVERIFY2(done.err.contains("limit of 200"), qPrintable(done.err));
    }

    void anAbsurdTensorIsDescribedButNotMade_data()
    {
        QTest::addColumn<QByteArray>("lines");
        QTest::newRow("input") << QByteArray("%x: f32[1000000,1000000] = input\n%y = torch.relu(%x)\n");
        QTest::newRow("overflowing") << QByteArray("%x: f32[4611686018427387904,4,4] = input\n%y = torch.relu(%x)\n");
        QTest::newRow("created") << QByteArray("%x = torch.ones([1000000, 1000000])\n%y = torch.relu(%x)\n");
        QTest::newRow("broadcast") << QByteArray(
            "%a: f32[1000000,1] = input\n%b: f32[1,1000000] = input\n%y = torch.add(%a, %b)\n");
        QTest::newRow("product") << QByteArray(
            "%a: f32[1000000,1] = input\n%b: f32[1,1000000] = input\n%y = torch.mm(%a, %b)\n");
    }

    void anAbsurdTensorIsDescribedButNotMade()
    {
        QFETCH(QByteArray, lines);
        const QByteArray text = "flg 1\n" + lines + "return %y\n";
        QCOMPARE(runCapped(400, {"run", "-", "--passes", "fold-constants,default"}, text).exitCode, 0);
        const Finished done = runCapped(400, {"eval", "-"}, text);
        QCOMPARE(done.exitCode, 3);
        QVERIFY2(done.err.contains("limit"), qPrintable(done.err));
    }

    void anArrayFileThatLiesAboutItsSizeIsRefused()
    {
        const QTemporaryDir folder;
        std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1000000, 1000000), }";
        header.resize(117, ' ');
        writeFile(folder.filePath("x.npy").toStdString(),
                  std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + "\nfour");
        const Finished done =
            runCapped(400, {"eval", "-", "--inputs", folder.path()}, "flg 1\n%x = input\nreturn %x\n");
        QCOMPARE(done.exitCode, 2);
        QVERIFY2(done.err.contains("x.npy") && done.err.contains("bytes"), qPrintable(done.err));
    }
};

QTEST_GUILESS_MAIN(LimitsTest)
#include "limits_test.moc"
