#include "tests/ui/support/shown_window.h"
#include "ui/canvas/graph_view.h"
#include "ui/pipeline/pipeline_model.h"
#include "ui/pipeline/step_banner.h"
#include "ui/scene/scene_maker.h"
#include "ui/summary/summary_view.h"

#include <QAbstractItemModelTester>
#include <QTest>

using namespace fuselens;
using namespace fuselens::ui;
using testing::ShownWindow;

namespace {

/// Two like chains, with one of another kind between them.
constexpr auto threeChains = "%x: f32[4,4] = input\n%a = torch.neg(%x)\n%b = torch.relu(%a)\n%m = torch.mm(%b, %b)\n"
                             "%c = torch.abs(%m)\n%d = torch.tanh(%c)\n%n = torch.mm(%d, %d)\n"
                             "%e = torch.neg(%n)\n%f = torch.relu(%e)\nreturn %f";

} // namespace

class SummaryTest : public QObject {
    Q_OBJECT

private slots:
    void gathersLikeStepsAndMovesByKind()
    {
        const ShownWindow shown;
        auto& model = shown.find<PipelineModel>();
        const QAbstractItemModelTester tester(&model);
        shown.openLines(threeChains, "fuse-pointwise");
        const QModelIndex kind = model.index(0, 0, model.indexOfStage(0));
        QCOMPARE(model.rowCount(model.indexOfStage(0)), 2);
        QCOMPARE(kind.data(), "neg, relu → one kernel");
        QCOMPARE(kind.data(PipelineModel::NoteRole), "×2");
        QCOMPARE(model.indexOfPosition(3).parent(), kind);

        shown.press(Qt::Key_Right, Qt::ControlModifier);
        QCOMPARE(shown.document().position(), 1U);
        shown.press(Qt::Key_Right, Qt::ControlModifier | Qt::ShiftModifier);
        QCOMPARE(shown.document().position(), 3U);
        shown.press(Qt::Key_Right, Qt::ControlModifier);
        QCOMPARE(shown.document().position(), 2U);
    }

    void showsAPassAsCardsAndWhole()
    {
        const ShownWindow shown;
        shown.openLines(threeChains, "fuse-pointwise");
        shown.press(Qt::Key_Right, Qt::ShiftModifier);
        auto& summary = shown.find<SummaryView>();
        QVERIFY(summary.isVisible());
        QCOMPARE(summary.cards().size(), 2U);
        QCOMPARE(shown.find<StepBanner>().sentence(), "fuse-pointwise made 3 fusions of 2 kinds.");

        shown.press(Qt::Key_1);
        shown.settle();
        const std::shared_ptr<const Scenes> scenes = shown.window().canvas().scenes();
        QCOMPARE(scenes->before->position, 0U);
        QCOMPARE(scenes->before->stepBoxes.size(), 6U);
        QCOMPARE(scenes->after->stepBoxes.size(), 3U);

        shown.press(Qt::Key_0);
        QTest::mouseClick(summary.viewport(), Qt::LeftButton, {}, summary.cards().back().rect.center());
        QCOMPARE(shown.document().position(), 2U);
        QVERIFY(!summary.isVisible());
    }
};

QTEST_MAIN(SummaryTest)
#include "summary_test.moc"
