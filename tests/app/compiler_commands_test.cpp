#include "core/base/files.h"
#include "tests/app/support/program.h"
#include "tests/support/data.h"

#include <QJsonArray>
#include <QTemporaryDir>
#include <QTest>

using namespace fuselens;
using testing::Finished;
using testing::runFuselens;

namespace {

const QString inductorLog = ":/examples/inductor_block.log.gz";
const QString wide = ":/lessons/gallery/6-half/model.flg", narrow = ":/lessons/gallery/6-half/to-half.flg";

} // namespace

/// `kernels` and `accuracy`, and the options that go with them.
class CompilerCommandsTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    QString write(const QString& name, const std::string& text) const
    {
        writeFile(folder_.filePath(name).toStdString(), text);
        return folder_.filePath(name);
    }
    QString graph(const QString& name, const std::string& lines) const
    {
        return write(name, "flg 1 fx\n%x: f32[64] = input\n" + lines);
    }

private slots:
    void listsInductorsKernelsAndRefusals()
    {
        const QJsonValue found = runFuselens({"kernels", inductorLog, "--json"}).json().value("graphs")[0];
        QCOMPARE(found["kernels"].toArray().size(), 6);
        QCOMPARE(found["kernels"][4]["ops"], QJsonArray({"op5", "op6", "op7", "op8"}));
        QVERIFY(found["kernels"][4]["nodes"].toArray().contains("amax"));
        QCOMPARE(found["kernels"][1]["kind"], "extern");
        QVERIFY(runFuselens({"kernels", inductorLog}).out.contains("op8 with op9"));
        QVERIFY(runFuselens({"kernels", inductorLog, "--kernel", "op3"}).out.contains("ops.sigmoid"));
    }

    void listsXlasFusions()
    {
        const QJsonArray kernels = runFuselens({"kernels", ":/examples/xla_attention.txt.gz", "--json"})
                                       .json()
                                       .value("graphs")[0]["kernels"]
                                       .toArray();
        QCOMPARE(kernels.size(), 6);
        QCOMPARE(kernels[2]["name"], "subtract_exponential_fusion");
    }

    void listsGraphBreaksByFrame()
    {
        const Finished done =
            runFuselens({"info", QString::fromStdString(testing::dataPath("formats/inductor/graph_breaks.log"))});
        QVERIFY2(done.out.contains("breaks.py:") && done.out.contains("Frame 0/0"), qPrintable(done.out));
    }

    void accuracyBlamesTheLayerThatOverflows()
    {
        const Finished done = runFuselens({"accuracy", wide, narrow, "--json"});
        QCOMPARE(done.json().value("nodes")[0]["node"], "fc2");
        QCOMPARE(done.json().value("nodes")[0]["causes"][0]["kind"], "overflow");
        QVERIFY(done.err.contains("Random values"));
        QCOMPARE(runFuselens({"accuracy", wide, narrow, "--min-sqnr", "20"}).exitCode, 1);
        QCOMPARE(runFuselens({"accuracy", wide, wide, "--min-sqnr", "20"}).exitCode, 0);
    }

    void aToleranceLetsARealFaultBeFoundAfterAQuantiser()
    {
        const std::string rounded = "%q = torch.fake_quantize_per_tensor_affine(%t, 0.008, 0, -128, 127)\n";
        const QStringList dumps{
            graph("0_input.flg", "%t = torch.tanh(%x)\n%y = torch.mul(%t, 2)\nreturn %y"),
            graph("1_quantise.flg", "%t = torch.tanh(%x)\n" + rounded + "%y = torch.mul(%q, 2)\nreturn %y"),
            graph("2_slip.flg", "%t = torch.tanh(%x)\n" + rounded + "%y = torch.mul(%q, 3)\nreturn %y")};
        const auto bisected = [&](const QStringList& options) {
            return runFuselens(QStringList{"bisect", "--json"} + dumps + options).json();
        };
        QCOMPARE(bisected({}).value("first_bad")["pass"], "quantise");
        QCOMPARE(bisected({"--keep-going"}).value("later_bad")[0]["pass"], "slip");
        QCOMPARE(bisected({"--min-sqnr", "30"}).value("first_bad")["pass"], "slip");
    }

    void aDefinitionGivesAFusedOperatorItsMeaning()
    {
        const QString before = graph("plain.flg", "%s = torch.sigmoid(%x)\n%y = torch.mul(%x, %s)\nreturn %y");
        const QString after = graph("fused.flg", "%y = torch.ops.mine.swish.default(%x)\nreturn %y");
        const auto definedAs = [&](const std::string& gate) {
            return write("mine.flg",
                         "flg 1 fx\nsubroutine torch.ops.mine.swish.default(%a) {\n  %v = input\n  "
                         "%g = torch."
                             + gate + "(%v)\n  %r = torch.mul(%v, %g)\n  return %r\n}\nreturn %f\n");
        };
        QCOMPARE(runFuselens({"bisect", before, after}).exitCode, 3);
        QCOMPARE(runFuselens({"bisect", before, after, "--define", definedAs("sigmoid")}).exitCode, 0);
        QCOMPARE(runFuselens({"bisect", before, after, "--define", definedAs("tanh")}).exitCode, 1);
    }
};

QTEST_GUILESS_MAIN(CompilerCommandsTest)
#include "compiler_commands_test.moc"
