#include "core/base/files.h"
#include "tests/ui/support/shown_window.h"
#include "ui/canvas/graph_view.h"
#include "ui/debugging/findings.h"
#include "ui/debugging/verdict_banner.h"
#include "ui/document/standing.h"
#include "ui/values/witness_table.h"

#include <QClipboard>
#include <QFileInfo>
#include <QGuiApplication>
#include <QTest>

using namespace fuselens;
using namespace fuselens::ui;
using testing::ShownWindow;

namespace {

/// Opens one dump for each pair of calls: the first makes %a of %x, and the second %r of %a.
void openDumps(const ShownWindow& shown, const std::vector<std::pair<std::string, std::string>>& dumps)
{
    trace::Request request;
    for (const auto& [first, second] : dumps) {
        request.paths.push_back(shown.path(QString("%1_pass.flg").arg(request.paths.size())).toStdString());
        writeFile(request.paths.back(),
                  "flg 1 fx\n%x: f32[4,4] = input\n%a = torch." + first + "\n%r = torch." + second + "\nreturn %r");
    }
    shown.open(request);
    shown.press(Qt::Key_F5);
    shown.rest();
}

void follow(const ShownWindow& shown, const QString& link)
{
    auto* label = shown.find<VerdictBanner>().findChild<PassageLabel*>();
    QVERIFY2(!label->placeOfLink(link).isNull(), qPrintable(label->text()));
    QTest::mouseClick(label, Qt::LeftButton, {}, label->placeOfLink(link));
    shown.rest();
}

} // namespace

class FindingsTest : public QObject {
    Q_OBJECT

private slots:
    void showsTheWitnessAndGoesOn()
    {
        const ShownWindow shown;
        openDumps(shown, {{"mul(%x, 2)", "clamp(%a, 0, 6)"}, {"mul(%x, 2)", "relu(%a)"}, {"mul(%x, 3)", "relu(%a)"}});
        const auto& banner = shown.find<VerdictBanner>();
        QVERIFY2(banner.text().startsWith("Pass 1,") && banner.text().contains("was 6 and is now"),
                 qPrintable(banner.text()));

        follow(shown, "Show the witness");
        const auto& table = shown.find<WitnessTable>();
        QVERIFY(table.isVisible());
        QCOMPARE(table.item(0, 2)->text(), "6");
        QVERIFY(table.item(0, 3)->text().toDouble() > 6);
        QCOMPARE(shown.selected(), "r");

        shown.find<Findings>().saveWitness(shown.path("witness"));
        follow(shown, "What was tried");
        QVERIFY(shown.messages().contains("ordinary inputs"));
        QVERIFY(QFileInfo::exists(shown.path("witness/x.npy")));
        follow(shown, "Copy a PyTorch script");
        QVERIFY(QGuiApplication::clipboard()->text().contains("import torch"));

        follow(shown, "Accept and go on");
        QVERIFY2(banner.text().startsWith("Pass 2,"), qPrintable(banner.text()));
        QCOMPARE(standingOfStep(shown.document(), 0), Standing::Caveat);
        shown.press(Qt::Key_Z, Qt::ControlModifier);
        shown.rest();
        QVERIFY(banner.text().startsWith("Pass 1,"));
        QCOMPARE(standingOfStep(shown.document(), 0), Standing::Broken);
    }

    void aCaveatIsNeitherGreenNorRed()
    {
        const ShownWindow shown;
        openDumps(shown, {{"mul(%x, 0)", "cos(%a)"}, {"zeros_like(%x)", "cos(%a)"}});
        QCOMPARE(standingOfStep(shown.document(), 0), Standing::Caveat);
        QVERIFY(shown.find<VerdictBanner>().text().contains("with 1 caveat"));
    }
};

QTEST_MAIN(FindingsTest)
#include "findings_test.moc"
