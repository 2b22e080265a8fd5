#include "core/base/files.h"
#include "core/ir/names.h"
#include "tests/support/graphs.h"
#include "ui/canvas/graph_view.h"
#include "ui/fusion/dtype_actions.h"
#include "ui/fusion/dtypes_panel.h"
#include "ui/fusion/lookup_section.h"
#include "ui/fusion/why_not_panel.h"
#include "ui/launch.h"
#include "ui/widgets/note_list.h"
#include "ui/widgets/plot_view.h"
#include "ui/window/main_window.h"

#include <QLabel>
#include <QPushButton>
#include <QSettings>
#include <QStandardPaths>
#include <QTableWidget>
#include <QTemporaryDir>
#include <QTest>
#include <QUndoStack>

using namespace fuselens;
using namespace fuselens::ui;

namespace {

constexpr std::string_view mixedProduct = R"(
    %x: f32[2,2] = input
    %w: f64[2,2] = input
    %mm: f64[2,2] = executorch.exir.dialects.edge._ops.aten.mm.default(%x, %w)
    return %mm)";

} // namespace

class FusionPanelsTest : public QObject {
    Q_OBJECT

    Document& document() const { return window_->document(); }
    NodeId node(std::string_view name) const { return nodeNamed(document().graph(), name); }
    std::size_t errors() const { return document().cursor().after().findings.errorCount(); }
    QString label(const char* name) const { return window_->findChild<QLabel*>(name)->text(); }

    void settle() const
    {
        QTRY_VERIFY_WITH_TIMEOUT(document().isOpen() && document().isSettled() && document().jobs().isIdle()
                                     && window_->canvas().isDrawn(),
                                 60'000);
    }

    void open(std::string_view lines, std::string_view dialect = "fx", std::vector<trace::Stage> stages = {})
    {
        const auto graph = std::make_shared<const Graph>(testing::graphOf(lines, dialect));
        document().open({.title = "test"}, {.input = graph, .stages = std::move(stages)}, landAt(1));
        settle();
    }

    void click(std::string_view name, Qt::KeyboardModifiers modifiers = {}) const
    {
        const GraphView& canvas = window_->canvas();
        QTest::mouseClick(canvas.pane(), Qt::LeftButton, modifiers, canvas.rectInPane(node(name)).center().toPoint());
    }

    /// The row, column and text of the cell with a dot.
    QString markedCell() const
    {
        const auto* grid = window_->findChild<QTableWidget*>("dtypeGrid");
        const QTableWidgetItem* cell = grid->findItems("●", Qt::MatchStartsWith).value(0);
        return cell == nullptr ? ""
                               : grid->verticalHeaderItem(cell->row())->text() + " "
                + grid->horizontalHeaderItem(cell->column())->text() + " " + cell->text();
    }

    QTemporaryDir folder_;
    std::unique_ptr<MainWindow> window_;

private slots:
    void initTestCase()
    {
        QStandardPaths::setTestModeEnabled(true);
        QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder_.path());
    }

    void init()
    {
        window_ = std::make_unique<MainWindow>(ui::allFeatures());
        window_->resize(1400, 900);
        window_->show();
        QVERIFY(QTest::qWaitForWindowActive(window_.get()));
    }

    void cleanup() { window_.reset(); }

    void aCastMendsAViolationAndUndoes()
    {
        open(mixedProduct);
        window_->showPanel(window_->findChild<DtypesPanel*>());
        click("mm");
        settle();
        QCOMPARE(errors(), 2U); // The operator's own type rule objects too.
        QCOMPARE(markedCell(), "f32 f64 ● ✕");
        QCOMPARE(window_->findChild<QTableWidget*>("dtypeRows")->item(0, 1)->text(), "= self");

        QTest::mouseClick(window_->findChild<QPushButton*>("insertCast"), Qt::LeftButton);
        settle();
        QCOMPARE(errors(), 0U);
        QCOMPARE(document().trace().stepCount(), 1U);
        document().select({node("mm")});
        QCOMPARE(markedCell(), "f64 f64 ● f64");

        document().undoStack().undo();
        settle();
        QCOMPARE(document().trace().stepCount(), 0U);
        QCOMPARE(errors(), 2U);
    }

    void aLoadedTableTakesOverAndABadOneDoesNot()
    {
        open("%x: f32[2] = input\n%y = torch.ops.aten.relu.default(%x)\nreturn %y");
        const QString path = folder_.filePath("table.yaml");
        const std::string table = "- func: aten::relu\n  type_constraint: [{self: T0}]\n  type_alias: {T0: [";
        writeFile(path.toStdString(), table + "Half]}");
        loadDtypeTable(*window_, path);
        settle();
        QCOMPARE(errors(), 1U);

        writeFile(path.toStdString(), table + "Halv]}");
        loadDtypeTable(*window_, path);
        settle();
        QVERIFY(window_->messages().texts().join("").endsWith(
            "table.yaml:3:21: unknown dtype 'Halv'; did you mean 'Half'?"));
        QCOMPARE(errors(), 1U);
    }

    void aLookupShowsItsTable()
    {
        open(R"(%x: enc i64<u4>[] = input
                %root: enc f64[] = sqrt(%x)
                %y: enc i64[] = astype(%root, dtype=int_)
                return %y)",
             "concrete", {{.name = "fuse-lookups"}});
        click("lookup_1");
        settle();
        const auto* section = window_->findChild<LookupSection*>();
        QVERIFY(section->isVisible());
        QCOMPARE(label("lookupWidths"), "Input: 4 bits, 0 to 15\nOutput: 2 bits, 0 to 3");
        QCOMPARE(section->findChild<PlotView*>()->plot().series.at(0).points.at(9).y, 3.0);

        document().select({node("x")});
        QVERIFY(!section->isVisible());
    }

    void twoNodesGetAnswersAndCanBeForced()
    {
        open(R"(%x: f32[10,10] = input
                %a = torch.sin(%x)
                %m = torch.mm(%a, %a)
                %b = torch.add(%a, %m)
                return %b)");
        click("a");
        click("b", Qt::ShiftModifier);
        QTest::keyClick(window_.get(), Qt::Key_W);
        settle();
        QCOMPARE(label("whyNotHeading"), "a and b. Fusing them would save 400 B of memory traffic.");
        auto* list = window_->findChild<WhyNotPanel*>()->findChild<NoteList*>();
        QCOMPARE(list->model()->rowCount(), 7);

        QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, {60, 8});
        QCOMPARE(document().selection(), std::vector{node("m")});

        QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->placeOfTailLink(0));
        settle();
        QCOMPARE(document().position(), 1U);
        QCOMPARE(document().cursor().step()->ignoredGuard.str(), "would-cycle");
        QVERIFY(errors() > 0);
    }
};

QTEST_MAIN(FusionPanelsTest)
#include "fusion_panels_test.moc"
