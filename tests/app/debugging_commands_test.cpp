#include "core/base/files.h"
#include "core/sources/request.h"
#include "core/sources/workspace.h"
#include "tests/app/support/program.h"
#include "tests/support/data.h"

#include <QCoreApplication>
#include <QJsonArray>
#include <QTemporaryDir>
#include <QTest>

using namespace fuselens;
using testing::Finished;
using testing::runFuselens;

namespace {

QString pipeline(const std::string& relative)
{
    return QString::fromStdString(testing::dataPath("pipelines/" + relative));
}

} // namespace

class DebuggingCommandsTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    QString write(const QString& name, const std::string& lines) const
    {
        writeFile(folder_.filePath(name).toStdString(), "flg 1 fx\n%x: f32[4] = input\n" + lines);
        return folder_.filePath(name);
    }

private slots:
    void commandsOpenAWorkspace()
    {
        const QString released = QString::fromStdString(testing::dataPath("workspace/version1.fuselens"));
        QCOMPARE(runFuselens({"info", released, "--json"}).json().value("graphs")[0]["ops"].toInt(), 2);
        QCOMPARE(runFuselens({"run", released, "--json"}).json().value("after")["ops"].toInt(), 1);

        const QString sign = folder_.filePath("ran");
        const trace::Request request{.paths = {write("one.flg", "%a = torch.neg(%x)\nreturn %a").toStdString()},
                                     .passes = "mine",
                                     .externalPasses = {"mine=tee " + sign.toStdString()}};
        const QString workspace = folder_.filePath("external.fuselens");
        writeFile(workspace.toStdString(), trace::writeWorkspace({.pipeline = open(request).pipeline}, nullptr));
        QCOMPARE(runFuselens({"bisect", workspace}).exitCode, 3);
        QVERIFY(!QFile::exists(sign));
        QCOMPARE(runFuselens({"bisect", workspace, "--run-commands"}).exitCode, 0);
        QVERIFY(QFile::exists(sign));
    }

    void diffListsWhatDiffers()
    {
        const QString before =
            write("a.flg", "%a = torch.neg(%x)\n%b = torch.abs(%a)\n%c = torch.mul(%b, 2)\nreturn %c");
        const QString renamed =
            write("b.flg", "%c = torch.neg(%x)\n%a = torch.abs(%c)\n%b = torch.mul(%a, 2)\nreturn %b");
        const QString after = write("c.flg", "%f = fused(%x)\n%c = torch.mul(%f, 3)\nreturn %c");
        QCOMPARE(runFuselens({"diff", before, renamed}).exitCode, 0);

        const Finished done = runFuselens({"diff", before, after, "--json"});
        QCOMPARE(done.exitCode, 1);
        const QJsonObject json = done.json();
        QCOMPARE(json["kept"], QJsonArray({"x", "output"}));
        QCOMPARE(json["changed"], QJsonArray{"c"});
        QCOMPARE(json["added"], QJsonArray{"f"});
        QCOMPARE(json["removed"], QJsonArray({"a", "b"}));
        QCOMPARE(json["rewrites"][0]["kind"], "fusion");
        QCOMPARE(json["changes"][0]["message"], "other: 2 → 3");
    }

    void bisectSaysHowSureItIs()
    {
        const Finished bad = runFuselens({"bisect", pipeline("dropped_epsilon"), "--json"});
        QCOMPARE(bad.exitCode, 1);
        const QJsonObject first = bad.json()["first_bad"].toObject();
        QCOMPARE(first["step"], 3);
        QCOMPARE(first["pass"], "fold_bn");
        QCOMPARE(first["fault"], "numeric");
        QCOMPARE(first["node"], "conv2d_default");
        QVERIFY(first["suspects"].toArray().contains("rsqrt_default"));

        const QString plain = write("plain.flg", "%a = torch.add(%x, %x)\nreturn %a");
        QCOMPARE(runFuselens({"bisect", plain, write("sound.flg", "%a = torch.mul(%x, 2)\nreturn %a")}).exitCode, 0);
        const Finished open =
            runFuselens({"bisect", plain, write("opaque.flg", "%a = twice(%x)\nreturn %a"), "--json"});
        QCOMPARE(open.exitCode, 3);
        QVERIFY(open.json()["first_bad"].isNull());
        QCOMPARE(open.json()["unchecked"].toArray().size(), 1);
        QVERIFY(open.err.contains("twice"));
        QCOMPARE(runFuselens({"bisect", plain, folder_.filePath("absent.flg")}).exitCode, 2);
    }

    void theReproducerReproduces()
    {
        const QString output = folder_.filePath("it's small");
        const Finished done = runFuselens({"reduce", pipeline("dropped_epsilon/00_input.readable.txt"), "--exec",
                                           "mine=sed 's/aten.sigmoid/aten.tanh/; s/aten.div/aten.mul/' {in}",
                                           "--passes", "dce,mine", "-o", output, "--json"});
        QCOMPARE(done.exitCode, 1);
        QCOMPARE(done.json()["after"].toObject()["ops"], 1);
        const Finished again =
            testing::runProgram("env",
                                {"PATH=" + QCoreApplication::applicationDirPath() + ":" + qEnvironmentVariable("PATH"),
                                 output + "/reproduce.sh"});
        QCOMPARE(again.exitCode, 1);
        QVERIFY2(again.out.startsWith("Pass 1, mine, changes the values"), qPrintable(again.out + again.err));
    }

    void theReportIsOnePageAndKeepsNamesAsText()
    {
        const QString before = write("good.flg", "%a = torch.neg(%x)\nreturn %a");
        const QString after = write("<i>bad.flg", "%\"<script>\" = torch.abs(%x)\nreturn %\"<script>\"");
        const Finished done = runFuselens({"report", before, after, "-o", "-"});
        QCOMPARE(done.exitCode, 1);
        QVERIFY(done.out.contains("Pass 1, &lt;i&gt;bad, changes the values, first at &lt;script&gt;."));
        QVERIFY(done.out.contains("<svg"));
        for (const char* markup : {"<script", "<i>", " src=", "<link"})
            QVERIFY2(!done.out.contains(markup), markup);
    }
};

QTEST_GUILESS_MAIN(DebuggingCommandsTest)
#include "debugging_commands_test.moc"
