#include "core/ir/names.h"
#include "tests/support/data.h"
#include "tests/ui/support/shown_window.h"
#include "ui/accuracy/report_view.h"
#include "ui/canvas/graph_view.h"
#include "ui/kernels/kernel_section.h"
#include "ui/pipeline/pipeline_model.h"
#include "ui/pipeline/pipeline_tree.h"
#include "ui/text/text_view.h"
#include "ui/widgets/code_editor.h"

#include <QApplication>
#include <QTabBar>
#include <QTest>
#include <QTreeWidget>

#include <random>

using namespace fuselens;
using namespace fuselens::ui;
using testing::ShownWindow;

namespace {

void showTab(const ShownWindow& shown, const QString& title)
{
    for (QTabBar* bar : shown.window().findChildren<QTabBar*>()) {
        for (int tab = 0; tab < bar->count(); ++tab) {
            if (bar->tabText(tab) == title)
                QTest::mouseClick(bar, Qt::LeftButton, {}, bar->tabRect(tab).center());
        }
    }
    shown.rest();
}

} // namespace

/// The window on other compilers' dumps.
class CompilersTest : public QObject {
    Q_OBJECT

private slots:
    void aNodeLeadsToItsKernelAndToWhyItsNeighbourStayedOutside()
    {
        const ShownWindow shown;
        shown.open({.paths = {":/examples/inductor_block.log.gz"}});
        shown.document().select({nodeNamed(shown.document().graph(), "div")});
        shown.rest();
        const QString facts = shown.find<KernelSection>().text();
        QVERIFY2(facts.contains("op5_op6_op7_op8") && facts.contains("no shared data"), qPrintable(facts));
        showTab(shown, "Kernels");
        const auto* table = shown.find<KernelsPanel>().findChild<QTreeWidget*>();
        QCOMPARE(table->topLevelItemCount(), 6);
        QCOMPARE(table->currentItem()->text(0), "op5_op6_op7_op8");
    }

    void accuracyRanksTheLayers()
    {
        const ShownWindow shown;
        shown.open({.paths = {":/lessons/gallery/6-half/model.flg", ":/lessons/gallery/6-half/to-half.flg"}});
        showTab(shown, "Accuracy");
        const auto* table = shown.find<ReportView>().findChild<QTreeWidget*>();
        testing::waitUntil([&] { return table->topLevelItemCount() > 0; });
        QCOMPARE(table->topLevelItem(0)->text(0), "fc2");
        const QWidget* panel = shown.find<ReportView>().parentWidget();
        QTRY_VERIFY(panel->parentWidget()->rect().contains(panel->geometry()));
    }

    void theGuiltyLoopFusionIsShownInItsOwnText()
    {
        const ShownWindow shown;
        shown.open({.paths = {testing::dataPath("pipelines/alias")}});
        shown.press(Qt::Key_F5);
        shown.rest();
        QCOMPARE(shown.selected(), "one'1");
        shown.press(Qt::Key_4);
        const auto& view = shown.find<TextView>();
        testing::waitUntil([&] { return view.isCurrent(); });
        QVERIFY(view.editor(0).toPlainText().contains("affine.store %t, %roots[%i]"));
        QVERIFY(view.editor(1).toPlainText().contains("affine.store %t, %one[0]"));
    }

    void passesAreListedUnderTheirFunction()
    {
        const ShownWindow shown;
        shown.open({.paths = {":/examples/mlir_layer.log.gz"}});
        const auto& model = shown.find<PipelineModel>();
        const auto& tree = *static_cast<PipelineTree*>(&shown.find<QTreeView>("pipeline-tree"));
        QStringList headings;
        for (std::size_t stage = 0; stage < shown.document().pipeline().stages.size(); ++stage)
            headings << tree.headingAbove(model.indexOfStage(stage));
        QCOMPARE(headings, QStringList({"@main", "", "", "whole module", "", "@main", ""}));
    }

    void survivesRandomKeysAndClicks_data()
    {
        QTest::addColumn<QString>("example");
        for (const char* name : {"transformer_2.txt", "residual_net.onnx", "gated_loop.txt", "encrypted_activation.txt",
                                 "inductor_block.log.gz", "xla_attention.txt.gz", "mlir_layer.log.gz"})
            QTest::newRow(name) << name;
    }
    void survivesRandomKeysAndClicks()
    {
        QFETCH(QString, example);
        const ShownWindow shown;
        shown.open({.paths = {":/examples/" + example.toStdString()}});
        constexpr std::array keys{Qt::Key_Right, Qt::Key_Right,  Qt::Key_Left,   Qt::Key_End,       Qt::Key_Home,
                                  Qt::Key_Down,  Qt::Key_Up,     Qt::Key_Return, Qt::Key_Backspace, Qt::Key_1,
                                  Qt::Key_2,     Qt::Key_3,      Qt::Key_4,      Qt::Key_F,         Qt::Key_K,
                                  Qt::Key_W,     Qt::Key_Escape, Qt::Key_F5};
        std::mt19937 random(static_cast<unsigned>(example.size()));
        for (int turn = 0; turn < 60; ++turn) {
            QWidget* pane = shown.window().canvas().pane();
            if (random() % 3 == 0 && pane->isVisible())
                QTest::mouseClick(
                    pane, Qt::LeftButton, {},
                    {1 + static_cast<int>(random() % pane->width()), 1 + static_cast<int>(random() % pane->height())});
            else
                shown.press(keys[random() % keys.size()]);
            if (QWidget* popup = QApplication::activePopupWidget())
                popup->close();
            QTest::qWait(static_cast<int>(random() % 4));
        }
        shown.rest();
        QVERIFY2(!shown.messages().contains("internal error", Qt::CaseInsensitive), qPrintable(shown.messages()));
        QVERIFY(shown.document().isOpen() && shown.document().isSettled());
    }
};

QTEST_MAIN(CompilersTest)
#include "compilers_test.moc"
