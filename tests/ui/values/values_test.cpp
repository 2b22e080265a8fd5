#include "core/base/files.h"
#include "core/eval/npy.h"
#include "core/ir/names.h"
#include "core/ops/cells.h"
#include "ui/launch.h"
#include "ui/values/inputs_dialog.h"
#include "ui/values/values_panel.h"
#include "ui/widgets/plot_view.h"
#include "ui/window/main_window.h"

#include <QAbstractItemModelTester>
#include <QDialogButtonBox>
#include <QLabel>
#include <QLineEdit>
#include <QPointer>
#include <QPushButton>
#include <QSettings>
#include <QTableView>
#include <QTemporaryDir>
#include <QTest>
#include <QUndoStack>

using namespace fuselens;
using namespace fuselens::ui;

namespace {

constexpr int patience = 60'000;

} // namespace

class ValuesTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;
    std::unique_ptr<MainWindow> window_;

    Document& document() const { return window_->document(); }
    ValuesPanel& panel() const { return *window_->findChild<ValuesPanel*>(); }
    PassageLabel& summary() const { return *panel().findChild<PassageLabel*>(); }
    QAbstractItemModel& cells() const { return *panel().findChild<QTableView*>("elements")->model(); }
    void select(const char* name) const { document().select({nodeNamed(document().graph(), name)}); }

    InputsDialog* openDialog() const
    {
        QTest::mouseClick(&summary(), Qt::LeftButton, {}, summary().placeOfLink("Set inputs…"));
        return window_->findChild<InputsDialog*>();
    }

    static void declare(InputsDialog* dialog, int row, const QString& text)
    {
        auto* table = dialog->findChild<QTableView*>();
        table->setCurrentIndex({});
        table->setCurrentIndex(table->model()->index(row, 2));
        auto* editor = qobject_cast<QLineEdit*>(table->indexWidget(table->currentIndex()));
        QVERIFY(editor != nullptr);
        editor->clear();
        QTest::keyClicks(editor, text);
        table->setCurrentIndex({});
    }

    static void apply(InputsDialog* dialog)
    {
        for (QPushButton* button : dialog->findChild<QDialogButtonBox*>()->findChildren<QPushButton*>()) {
            if (button->text() == "Apply")
                QTest::mouseClick(button, Qt::LeftButton);
        }
    }

private slots:
    void init()
    {
        QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder_.path());
        window_ = std::make_unique<MainWindow>(ui::allFeatures());
        window_->resize(1280, 720);
        window_->show();
        document().open(
            {.pasted = "flg 1 fx\n%x = input\n%a = module act(%x)\n%b = torch.log(%a)\nreturn %b", .passes = "dce"});
        QTRY_VERIFY_WITH_TIMEOUT(document().isOpen() && document().isSettled(), patience);
        window_->showPanel(&panel());
    }

    void cleanup() { window_.reset(); }

    void saysWhyThereAreNoValues()
    {
        select("b");
        QTRY_VERIFY_WITH_TIMEOUT(summary().text().contains("class is not known"), patience);
        QCOMPARE(cells().rowCount(), 0);
    }

    void showsValuesOnceTypesAndClassesAreDeclared()
    {
        const QAbstractItemModelTester tester(&cells());
        InputsDialog* dialog = openDialog();
        QVERIFY(dialog != nullptr);
        declare(dialog, 0, "f32[2,3");
        apply(dialog);
        QTRY_VERIFY_WITH_TIMEOUT(dialog->findChild<QLabel*>("refusal")->isVisible(), patience);
        declare(dialog, 0, "f32[2,3,4]");
        declare(dialog, 1, "Sigmoid()");
        apply(dialog);
        QTRY_VERIFY_WITH_TIMEOUT(document().undoStack().canUndo() && document().isSettled(), patience);
        select("a");
        QTRY_COMPARE_WITH_TIMEOUT(cells().rowCount(), 6, patience);
        QCOMPARE(cells().headerData(4, Qt::Vertical).toString(), "[1, 1, :]");
        double counted = 0;
        for (const PlotPoint& bar : panel().findChild<PlotView*>()->plot().series.at(0).points)
            counted += bar.y;
        QCOMPARE(counted, 24.0);

        document().undoStack().undo();
        QTRY_VERIFY_WITH_TIMEOUT(summary().text().contains("class is not known"), patience);
    }

    void setsASizeAndChangesItAgain()
    {
        document().open({.pasted = "flg 1 fx\n%x: f32[n,2] = input\n%b = torch.exp(%x)\nreturn %b"});
        QTRY_VERIFY_WITH_TIMEOUT(document().graph().nodeCount() == 3 && document().isSettled(), patience);
        for (const int size : {7, 3}) {
            select("b");
            QTRY_VERIFY_WITH_TIMEOUT(summary().text().contains("Set inputs…"), patience);
            const QPointer dialog = openDialog();
            declare(dialog, 0, "many");
            apply(dialog);
            QVERIFY(dialog->findChild<QLabel*>("refusal")->text().contains("size n must be a whole number"));
            declare(dialog, 0, QString::number(size));
            apply(dialog);
            QTRY_VERIFY_WITH_TIMEOUT(dialog.isNull() && document().isSettled(), patience);
            select("b");
            QTRY_COMPARE_WITH_TIMEOUT(cells().rowCount(), size, patience);
        }
    }

    void loadsInputs()
    {
        writeFile(folder_.filePath("x.npy").toStdString(), eval::npyBytes(ops::tensorOf(DType::F32, {3}, {1, -1, 0})));
        InputsDialog* dialog = openDialog();
        QVERIFY(dialog != nullptr);
        declare(dialog, 1, "Identity()");
        dialog->findChild<QLineEdit*>("folder")->setText(folder_.path());
        apply(dialog);
        QTRY_VERIFY_WITH_TIMEOUT(document().undoStack().canUndo() && document().isSettled(), patience);
        select("b");
        QTRY_COMPARE_WITH_TIMEOUT(cells().columnCount(), 3, patience);
        QCOMPARE(cells().index(0, 0).data().toString(), "0");
        QCOMPARE(cells().index(0, 2).data().toString(), "-inf");
        QVERIFY(summary().text().contains("NaN 1"));
    }
};

QTEST_MAIN(ValuesTest)
#include "values_test.moc"
