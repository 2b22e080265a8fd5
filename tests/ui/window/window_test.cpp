#include "core/base/files.h"
#include "tests/support/data.h"
#include "tests/ui/support/shown_window.h"
#include "ui/canvas/graph_view.h"
#include "ui/inspector/inspector.h"
#include "ui/pipeline/pipeline_model.h"
#include "ui/pipeline/step_banner.h"
#include "ui/plots/cost_plots.h"
#include "ui/plots/plots_panel.h"
#include "ui/problems/problems_panel.h"
#include "ui/problems/remarks_panel.h"
#include "ui/widgets/plot_view.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QDockWidget>
#include <QMenu>
#include <QMimeData>
#include <QTest>
#include <QThread>
#include <QTreeView>
#include <QUndoStack>

#include <random>

using namespace fuselens;
using namespace fuselens::ui;
using testing::ShownWindow;
using testing::waitUntil;

namespace {

const std::string twoChains = "%x: f32[4,4] = input\n%w: f32[4,4] = input\n"
                              "%a = torch.sin(%x)\n%b = torch.cos(%a)\n%m = torch.matmul(%b, %w)\n"
                              "%c = torch.tanh(%m)\n%d = torch.abs(%c)\n%unused = torch.matmul(%x, %w)\nreturn %d";
const std::string sharedLinear = "%x: f32[2,4] = input\n%w: f32[4,4] = input\n"
                                 "%lin = torch.nn.functional.linear(%x, %w)\n%act = torch.relu(%lin)\n"
                                 "%side = torch.sum(%lin)\nreturn %act, %side";
const trace::Request largeExample{.paths = {":/examples/transformer_64.txt.gz"}};

void clickRow(QAbstractItemView& view, const QModelIndex& index)
{
    const QRect row = view.visualRect(index);
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {},
                      {qobject_cast<QTreeView*>(&view) != nullptr ? 110 : 12, row.top() + 8});
}

QString stageNames(const Document& document)
{
    QStringList names;
    for (const trace::Stage& stage : document.pipeline().stages)
        names << QString::fromStdString(stage.enabled ? stage.name : '(' + stage.name + ')');
    return names.join(' ');
}

Standing standingAt(const QModelIndex& index)
{
    return static_cast<Standing>(index.data(PipelineModel::StandingRole).toInt());
}

/// Holds the pipeline up until it is let through or cancelled.
struct Gate : trace::Action {
    std::atomic<bool> isOpen = false;

    void perform(trace::Workbench& bench) const override
    {
        for (; !isOpen; QThread::msleep(5))
            bench.progress.check();
    }
};

} // namespace

class WindowTest : public QObject {
    Q_OBJECT

private slots:
    void opensAnExampleFromTheWelcomePage()
    {
        const ShownWindow shown;
        shown.clickButton("Einsum chain");
        shown.settle();
        QCOMPARE(stageNames(shown.document()), "fuse-scalars fuse-einsums order-einsums");
        QCOMPARE(shown.document().position(), 0U);
        QVERIFY(shown.window().canvas().isVisible());
    }

    void pastingOpensADumpAndAFailureLeavesItOpen()
    {
        const ShownWindow shown;
        QApplication::clipboard()->setText(QString::fromStdString("flg 1 fx\n" + twoChains));
        shown.press(Qt::Key_V, Qt::ControlModifier);
        shown.settle();
        QVERIFY(stageNames(shown.document()).contains("fuse-pointwise"));
        const QString lines = shown.lines();

        QApplication::clipboard()->setText("flg 1 fx\n%x = input\n%y = torch.relu(%x,,)\nreturn %y");
        shown.press(Qt::Key_V, Qt::ControlModifier);
        shown.settle();
        QVERIFY2(shown.messages().contains(":3:20"), qPrintable(shown.messages()));
        QCOMPARE(shown.lines(), lines);
    }

    void stepsByKeysAndSaysWhatHappened()
    {
        const ShownWindow shown;
        shown.openLines(twoChains, "dce,fuse-pointwise");
        shown.rest();
        const Document& document = shown.document();
        const QString input = shown.lines();
        shown.press(Qt::Key_Right);
        shown.press(Qt::Key_Right);
        QCOMPARE(document.position(), 2U);
        const auto& banner = shown.find<StepBanner>();
        QVERIFY(banner.sentence().startsWith(QString::fromStdString(document.cursor().step()->summary)));
        QVERIFY2(banner.verdicts().contains(QRegularExpression("Kernels 5 → 4.*−128 B.*lint clean.*✓ same")),
                 qPrintable(banner.verdicts()));

        shown.press(Qt::Key_Right, Qt::ShiftModifier);
        QCOMPARE(document.position(), 3U);
        shown.press(Qt::Key_Left, Qt::ShiftModifier);
        QCOMPARE(document.position(), 1U);
        shown.press(Qt::Key_B);
        QCOMPARE(shown.window().canvas().sides(), Sides::Before);
        shown.press(Qt::Key_Left);
        QCOMPARE(shown.lines(), input);
        shown.press(Qt::Key_Space);
        waitUntil([&] { return document.position() == 3; });
    }

    void givesNoTickForWhatWasNotChecked()
    {
        const ShownWindow shown;
        shown.openLines(twoChains, "fuse-pointwise");
        shown.rest();
        const auto& model = shown.find<PipelineModel>();
        QCOMPARE(standingAt(model.indexOfStage(0)), Standing::Sound);

        shown.document().setChecksValues(false);
        shown.openLines(twoChains, "fuse-pointwise");
        QCOMPARE(standingAt(model.indexOfStage(0)), Standing::Unchecked);
        shown.press(Qt::Key_Right);
        QVERIFY(shown.find<StepBanner>().verdicts().contains("○ values not checked"));
    }

    void marksTheDumpWhoseValuesDiffer()
    {
        const ShownWindow shown;
        shown.open({.paths = {testing::dataPath("pipelines/dropped_epsilon")}});
        shown.rest();
        const auto& model = shown.find<PipelineModel>();
        QCOMPARE(standingAt(model.indexOfStage(1)), Standing::Sound);
        QCOMPARE(standingAt(model.indexOfStage(2)), Standing::Broken);
        shown.press(Qt::Key_F8);
        QCOMPARE(shown.document().position(), shown.document().runOf(2)->begin + 1);
        const QString verdicts = shown.find<StepBanner>().verdicts();
        QVERIFY2(verdicts.indexOf("values differ") >= 0
                     && verdicts.indexOf("values differ") < verdicts.indexOf("Kernels"),
                 qPrintable(verdicts));
    }

    void selectsProblemsByClickAndByKey()
    {
        const ShownWindow shown;
        shown.open({.paths = {":/examples/broken_graph.flg"}, .passes = "dce"});
        auto& problems = shown.find<ProblemsPanel>();
        QCOMPARE(problems.model()->rowCount(), 3);
        clickRow(problems, problems.model()->index(1, 0));
        QCOMPARE(shown.selected(), "mixed");
        QVERIFY(shown.find<Inspector>().fact("Operands")->text().contains("mask (missing)"));
        shown.press(Qt::Key_F8);
        QCOMPARE(shown.selected(), "projected");
        shown.press(Qt::Key_F8);
        QCOMPARE(shown.selected(), "scaled");

        QTest::mouseClick(problems.viewport(), Qt::LeftButton, {}, problems.placeOfTailLink(0));
        shown.settle();
        QCOMPARE(shown.document().cursor().verdict().errors, 2U);
        QVERIFY(shown.lines().indexOf("%shifted =") < shown.lines().indexOf("%scaled ="));
    }

    void fusesAnywayAndTakesItBack()
    {
        const ShownWindow shown;
        shown.openLines(sharedLinear, "fuse-patterns");
        auto& remarks = shown.find<RemarksPanel>();
        shown.window().showPanel(&remarks);
        QCOMPARE(remarks.model()->rowCount(), 1);
        clickRow(remarks, remarks.model()->index(0, 0));
        QCOMPARE(shown.selected(), "lin act");

        QTest::mouseClick(remarks.viewport(), Qt::LeftButton, {}, remarks.placeOfTailLink(0));
        shown.rest();
        QCOMPARE(shown.document().position(), 1U);
        QVERIFY(shown.find<StepBanner>().sentence().contains("Forced past the guard single-use"));
        QCOMPARE(standingOfStep(shown.document(), 0), Standing::Broken);
        shown.press(Qt::Key_Z, Qt::ControlModifier);
        shown.settle();
        QCOMPARE(shown.document().trace().stepCount(), 0U);
        QCOMPARE(remarks.model()->rowCount(), 1);
    }

    void changesThePipelineFromItsTree()
    {
        const ShownWindow shown;
        auto& model = shown.find<PipelineModel>();
        const QAbstractItemModelTester tester(&model);
        shown.openLines(twoChains, "dce,cse,fuse-pointwise");
        auto& tree = shown.find<QTreeView>("pipeline-tree");
        const auto act = [&](Qt::Key key, Qt::KeyboardModifiers modifiers) {
            tree.setFocus();
            shown.press(key, modifiers);
            shown.settle();
            return stageNames(shown.document());
        };
        QCOMPARE(model.indexOfStage(1).data(PipelineModel::NoteRole), "no change");
        clickRow(tree, model.indexOfStage(2));
        QCOMPARE(shown.document().position(), 3U);
        QCOMPARE(act(Qt::Key_Up, Qt::ControlModifier), "dce fuse-pointwise cse");
        QCOMPARE(act(Qt::Key_Slash, Qt::ControlModifier), "dce (fuse-pointwise) cse");
        QCOMPARE(shown.document().trace().stepCount(), 1U);
        QCOMPARE(act(Qt::Key_Delete, {}), "dce cse");

        clickRow(tree, model.index(model.rowCount() - 1, 0));
        QWidget* menu = QApplication::activePopupWidget();
        QVERIFY(menu != nullptr);
        QTest::keyClick(menu, Qt::Key_Down);
        QTest::keyClick(menu, Qt::Key_Return);
        shown.settle();
        QCOMPARE(shown.document().pipeline().stages.back().name, passes::allPasses().front().name);

        const std::unique_ptr<QMimeData> dragged(model.mimeData({model.indexOfStage(0)}));
        model.dropMimeData(dragged.get(), Qt::MoveAction, 3, 0, {});
        waitUntil([&] { return stageNames(shown.document()).startsWith("cse dce"); });
        shown.document().undoStack().setIndex(0);
        shown.settle();
        QCOMPARE(stageNames(shown.document()), "dce cse fuse-pointwise");
        QCOMPARE(shown.document().position(), 3U);
    }

    void followsTheInspectorsLinks()
    {
        const ShownWindow shown;
        shown.openLines(twoChains, "dce,fuse-pointwise");
        const auto follow = [&](const QString& fact, const QString& link) {
            QCoreApplication::processEvents();
            PassageLabel* label = shown.find<Inspector>().fact(fact);
            QVERIFY(label != nullptr && !label->placeOfLink(link).isNull());
            QTest::mouseClick(label, Qt::LeftButton, {}, label->placeOfLink(link));
        };
        shown.clickNode("a");
        follow("Users", "b");
        QCOMPARE(shown.selected(), "b");
        follow("Fate", "Step 2");
        QCOMPARE(shown.document().position(), 2U);

        shown.document().select(shown.document().cursor().step()->produced);
        QCOMPARE(shown.find<Inspector>().fact("Made from")->text(), "a\nb");
        shown.settle();
        shown.clickButton("Open body");
        shown.settle();
        QVERIFY(shown.window().canvas().options().block != Graph::root);
    }

    void chartsSeekAndSave()
    {
        const ShownWindow shown;
        shown.openLines(twoChains, "dce,fuse-pointwise");
        shown.rest();
        auto& panel = shown.find<PlotsPanel>();
        PlotView& view = panel.view();
        view.surface()->grab();
        QTest::qWait(20);
        QTest::mouseClick(view.surface(), Qt::LeftButton, {}, view.pixelOf(view.plot().series.front().points.at(2)));
        QCOMPARE(shown.document().position(), 2U);
        view.save(shown.path("ops.csv"));
        QVERIFY(readFile(shown.path("ops.csv").toStdString()).find("\"Operators\",0,6,") != std::string::npos);

        for (const PlotKind& kind : costPlots()) {
            panel.showKind(kind.title);
            shown.rest();
            QVERIFY2(!view.plot().series.empty(), qPrintable(kind.title));
        }
        for (const auto& [name, start] : {std::pair("a.png", "\x89PNG"), {"a.pdf", "%PDF"}, {"a.svg", "<?xml"}}) {
            view.save(shown.path(name));
            QVERIFY(readFile(shown.path(name).toStdString()).starts_with(start));
        }
    }

    void namesStayText()
    {
        const ShownWindow shown;
        shown.openLines("%x = input\n%\"<b>é&\\\"名</b>\" = torch.relu(%x)\nreturn %x", "dce");
        shown.press(Qt::Key_Right);
        const QString name = "<b>é&\"名</b>";
        QCOMPARE(shown.find<Inspector>().fact("Name")->text(), name);
        const QString tooltip = shown.find<PipelineModel>().indexOfPosition(1).data(Qt::ToolTipRole).toString();
        QVERIFY2(tooltip.contains(name.toHtmlEscaped()), qPrintable(tooltip));
        QVERIFY(toCsv({.series = {{.points = {{1, 2, "=1+\"2\""}}}}}).endsWith("1,2,\"'=1+\"\"2\"\"\"\n"));
    }

    void choosesAmongTheGraphsOfALog()
    {
        const ShownWindow shown;
        const auto graph = [](const char* op) {
            return std::string("graph(%x : Float(2)):\n  %y : Float(2) = aten::") + op + "(%x)\n  return (%y)\n\n";
        };
        shown.open({.pasted = graph("relu") + graph("tanh")});
        auto& chooser = shown.find<QComboBox>("graph-chooser");
        QVERIFY(chooser.isVisible());
        chooser.activated(chooser.count() - 1);
        shown.settle();
        QVERIFY(shown.lines().contains("tanh"));
        QCOMPARE(chooser.currentIndex(), chooser.count() - 1);
        QVERIFY(stageNames(shown.document()).contains("fuse-pointwise"));
    }

    void remembersFilesAndDocks()
    {
        ShownWindow shown;
        writeFile(shown.path("mine.flg").toStdString(), "flg 1 fx\n" + twoChains);
        shown.open({.paths = {shown.path("mine.flg").toStdString()}});
        shown.window().addDockWidget(Qt::LeftDockWidgetArea, &shown.find<QDockWidget>("chart"));
        QVERIFY(shown.window().close());
        shown.restart();
        shown.clickButton("mine.flg");
        shown.settle();
        QCOMPARE(shown.document().source().title, "mine.flg");
        QCOMPARE(shown.window().dockWidgetArea(&shown.find<QDockWidget>("chart")), Qt::LeftDockWidgetArea);
        QVERIFY(shown.find<QDockWidget>("chart").isVisible());
    }

    void noKeyHasTwoMeanings()
    {
        const ShownWindow shown;
        QHash<QKeySequence, QString> meanings;
        for (const QAction* action : shown.window().findChildren<QAction*>()) {
            for (const QKeySequence& key :
                 action->shortcutContext() == Qt::WidgetShortcut ? QList<QKeySequence>() : action->shortcuts()) {
                QVERIFY2(meanings.value(key, action->text()) == action->text(), qPrintable(key.toString()));
                meanings[key] = action->text();
            }
        }
    }

    void aLetterPicksFromAnOpenMenuBeforeItIsAShortcut()
    {
        const ShownWindow shown;
        shown.openLines(twoChains, "dce");
        bool picked = false;
        QMenu& menu = shown.window().menu(Menu::Help);
        menu.addAction("&d", [&] { picked = true; });
        shown.document().select({shown.document().graph().first()});
        menu.popup({100, 100});
        QTest::keyClick(shown.window().windowHandle(), Qt::Key_D);
        shown.rest();
        QVERIFY(picked);
        QVERIFY(!shown.window().canvas().options().focus);
    }

    void showsTheInputWhilePassesRunAndResumesAfterCancel()
    {
        const ShownWindow shown;
        shown.openLines(twoChains, "fuse-pointwise");
        Document& document = shown.document();
        const auto gate = std::make_shared<Gate>();
        trace::Pipeline pipeline = document.pipeline();
        pipeline.stages.insert(pipeline.stages.begin(), {.name = "gate", .action = gate});
        document.open({.title = "gated"}, pipeline);
        waitUntil([&] { return document.source().title == "gated" && shown.find<QWidget>("cancel-jobs").isVisible(); });
        QVERIFY(shown.lines().contains("torch.sin"));

        shown.clickButton("Cancel");
        QVERIFY(document.isSettled() && !document.isComplete());
        QCOMPARE(shown.find<PipelineModel>().indexOfStage(1).data(PipelineModel::NoteRole), "not run");
        gate->isOpen = true;
        shown.clickButton("Run them");
        shown.settle();
        QCOMPARE(document.trace().stepCount(), 2U);
    }

    void survivesCancellingOpeningAndClosingAtAnyMoment()
    {
        ShownWindow shown;
        std::mt19937 random(8);
        for (int round = 0; round < 24; ++round) {
            shown.window().open(largeExample);
            QTest::qWait(static_cast<int>(random() % 160));
            switch (round % 4) {
            case 0:
                shown.document().jobs().cancel(Jobs::Kind::Awaited);
                break;
            case 1:
                shown.document().close();
                break;
            case 2:
                shown.restart();
                break;
            default:
                shown.openLines(twoChains, "dce");
                QTest::qWait(30);
                QCOMPARE(shown.document().source().title, "Pasted text");
                QCOMPARE(shown.document().trace().stepCount(), 1U);
            }
        }
    }

    void keepsUpWithAHeldArrowKey()
    {
        const ShownWindow shown;
        shown.open(largeExample);
        const std::size_t presses = std::min<std::size_t>(shown.document().trace().stepCount(), 150);
        for (std::size_t count = 0; count < presses; ++count)
            shown.press(Qt::Key_Right);
        shown.settle();
        QCOMPARE(shown.document().position(), presses);
        QCOMPARE(shown.find<QTreeView>("pipeline-tree").currentIndex(),
                 shown.find<PipelineModel>().indexOfPosition(presses));
    }
};

QTEST_MAIN(WindowTest)
#include "window_test.moc"
