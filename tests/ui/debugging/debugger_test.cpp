#include "core/base/files.h"
#include "core/eval/npy.h"
#include "core/ir/names.h"
#include "core/ops/cells.h"
#include "tests/support/data.h"
#include "ui/canvas/graph_view.h"
#include "ui/debugging/debugger.h"
#include "ui/debugging/external_passes.h"
#include "ui/debugging/provenance_section.h"
#include "ui/debugging/verdict_banner.h"
#include "ui/launch.h"
#include "ui/pipeline/step_banner.h"
#include "ui/scene/scene_maker.h"
#include "ui/widgets/passage.h"
#include "ui/widgets/plot_view.h"
#include "ui/window/main_window.h"

#include <QDropEvent>
#include <QLineEdit>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSettings>
#include <QTemporaryDir>
#include <QTest>
#include <QToolButton>

using namespace fuselens;
using namespace fuselens::ui;

namespace {

constexpr int patience = 60'000;

std::string scaledBy(int factor)
{
    return "flg 1 fx\n%x: f32[4] = input\n%a = torch.mul(%x, " + std::to_string(factor)
        + ")\n%b = torch.tanh(%a)\nreturn %b";
}

} // namespace

class DebuggerTest : public QObject {
    Q_OBJECT

    QTemporaryDir settings_;
    std::unique_ptr<QTemporaryDir> folder_;
    std::unique_ptr<MainWindow> window_;

    Document& document() const { return window_->document(); }
    VerdictBanner& verdict() const { return *window_->findChild<VerdictBanner*>(); }
    std::string path(const char* name) const { return folder_->filePath(name).toStdString(); }
    std::string selected() const
    {
        const std::vector<NodeId>& nodes = document().selection();
        return nodes.empty() ? "" : nameOf(document().stateWith(nodes.front())->graph, nodes.front());
    }

    void settle() const
    {
        QTRY_VERIFY_WITH_TIMEOUT(document().isOpen() && document().isSettled() && document().jobs().isIdle(), patience);
    }

    void drop(const std::string& path) const
    {
        QMimeData data;
        data.setUrls({QUrl::fromLocalFile(QString::fromStdString(path))});
        QDragEnterEvent enter({9, 9}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QDropEvent drop({9, 9}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QCoreApplication::sendEvent(window_.get(), &enter);
        QCoreApplication::sendEvent(window_.get(), &drop);
        settle();
    }

    void clickFindFirstBadStep() const
    {
        for (QToolButton* button : window_->findChildren<QToolButton*>()) {
            if (button->text() == "Find first bad step")
                QTest::mouseClick(button, Qt::LeftButton);
        }
        QTRY_VERIFY_WITH_TIMEOUT(verdict().isVisible(), patience);
        settle();
    }

    void follow(const QString& link) const
    {
        auto* label = verdict().findChild<PassageLabel*>();
        QVERIFY2(!label->placeOfLink(link).isNull(), qPrintable(label->text()));
        QTest::mouseClick(label, Qt::LeftButton, {}, label->placeOfLink(link));
        settle();
    }

    void addExternalPass(const QString& command) const
    {
        for (QAction* action : window_->findChildren<QAction*>()) {
            if (action->iconText().startsWith("Add an external pass"))
                action->trigger();
        }
        auto* dialog = window_->findChild<ExternalPassDialog*>();
        dialog->findChild<QLineEdit*>("command")->setText(command);
        for (QPushButton* button : dialog->findChildren<QPushButton*>()) {
            if (button->text() == "Add and run")
                QTest::mouseClick(button, Qt::LeftButton);
        }
        settle();
    }

private slots:
    void initTestCase() { QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, settings_.path()); }
    void init()
    {
        folder_ = std::make_unique<QTemporaryDir>();
        window_ = std::make_unique<MainWindow>(ui::allFeatures());
        window_->resize(1400, 850);
        window_->show();
    }
    void cleanup() { window_.reset(); }

    void theDroppedEpsilonIsTwoClicksAway()
    {
        drop(testing::dataPath("pipelines/dropped_epsilon"));
        clickFindFirstBadStep();
        QVERIFY(verdict().text().startsWith("Pass 3, fold_bn, changes the values, first at conv2d_default."));
        QCOMPARE(selected(), "conv2d_default");
        QVERIFY(window_->findChild<StepBanner*>()->sentence().contains("eps=0.001"));
        follow("rsqrt_default");
        QCOMPARE(selected(), "rsqrt_default");
        QVERIFY(window_->findChild<ProvenanceSection*>()->text().startsWith(
            "In the input: batch_norm\nWritten at: batchnorm.py:194"));

        const auto plottedFaults = [&] {
            QStringList passes;
            for (const PlotView* view : window_->findChildren<PlotView*>()) {
                const std::vector<PlotSeries>& all = view->plot().series;
                const auto faults = std::ranges::find(all, PlotSeries::Role::Fault, &PlotSeries::role);
                for (std::size_t i = 0; faults != all.end() && i < faults->points.size(); ++i)
                    passes << faults->points[i].label.section(':', 0, 0);
            }
            return passes;
        };
        for (QAction* action : window_->findChildren<QAction*>()) {
            if (action->text() == "Plot &error by step")
                action->trigger();
        }
        QTRY_COMPARE_WITH_TIMEOUT(plottedFaults(), QStringList{"fold_bn"}, patience);
    }

    void nodesAreColouredByTheirError()
    {
        drop(testing::dataPath("pipelines/dropped_epsilon"));
        clickFindFirstBadStep();
        follow("Colour nodes by error");
        QTRY_VERIFY_WITH_TIMEOUT(window_->canvas().isDrawn(), patience);
        const auto classOf = [&](const char* name) {
            return window_->canvas().colouring().classOf(*window_->canvas().scenes()->after,
                                                         nodeNamed(document().graph(), name));
        };
        QVERIFY(classOf("conv2d_default") > classOf("x"));
        QCOMPARE(classOf("mul_tensor_1"), Colouring::none);
        document().seek(document().trace().stepCount());
        settle();
        QCOMPARE(classOf("conv2d_default"), classOf("x"));
    }

    void uncheckedStepsAreNamedWithTheirReason()
    {
        writeFile(path("0_input.flg"), scaledBy(2));
        writeFile(path("1_lower.flg"), "flg 1 fx\n%x: f32[4] = input\n%b = vendor.kernel(%x)\nreturn %b");
        drop(path(""));
        clickFindFirstBadStep();
        QVERIFY(verdict().text().contains("Pass 1 (lower) not checked"));
        QVERIFY(verdict().text().contains("vendor.kernel"));
    }

    void reloadingKeepsThePlaceAndTheVerdict()
    {
        writeFile(path("0_input.flg"), scaledBy(2));
        writeFile(path("2_fold.flg"), scaledBy(3));
        drop(path(""));
        clickFindFirstBadStep();
        QCOMPARE(document().position(), 1U);

        writeFile(path("1_scale.flg"), scaledBy(4));
        QTRY_VERIFY_WITH_TIMEOUT(verdict().isVisible() && verdict().text().startsWith("Pass 1, scale"), patience);
        QCOMPARE(document().position(), 2U);
        QCOMPARE(document().cursor().step()->pass.str(), "fold");
        QCOMPARE(selected(), "a");
    }

    void reloadingKeepsTheInputsTypesAndSeed()
    {
        makeFolder(path("dumps"));
        makeFolder(path("values"));
        writeFile(path("dumps/0_input.flg"), scaledBy(2));
        writeFile(path("dumps/1_fold.flg"), scaledBy(2));
        writeFile(path("values/x.npy"), eval::npyBytes(ops::tensorOf(DType::F64, {4}, {1, 2, 3, 4})));
        drop(path("dumps"));
        trace::Pipeline told = redeclared(document().pipeline(), {.types = {{"x", "f64[4]"}}}, path("values"));
        told.inputs.seed = 7;
        document().change("Set the inputs", told);
        settle();

        writeFile(path("dumps/2_scale.flg"), scaledBy(4));
        QTRY_COMPARE_WITH_TIMEOUT(document().trace().runs().size(), 2U, patience);
        const Graph& last = document().trace().output().graph;
        QCOMPARE(toString(last.value(last.node(nodeNamed(last, "x")).result()).type), "f64[4]");
        QCOMPARE(document().pipeline().inputs.seed, 7U);
        QCOMPARE(ops::cellsOf(document().pipeline().inputs.tensors.at("x")).at(3), 4.0);
    }

    void aFailedExternalPassShowsItsStandardError()
    {
        writeFile(path("g.flg"), scaledBy(2));
        drop(path("g.flg"));
        addExternalPass("sh -c 'echo \"<b>Traceback\" >&2; exit 1'");
        auto* failures = window_->findChild<QPlainTextEdit*>("failures");
        QVERIFY(failures->isVisible());
        QVERIFY(failures->toPlainText().endsWith("<b>Traceback"));
        QVERIFY(window_->messages().texts().join(' ').contains("exit code 1"));
    }

    void anExternalPassIsReducedAndReported()
    {
        writeFile(path("g.flg"), scaledBy(2));
        window_->open({.paths = {path("g.flg")}, .passes = "dce"});
        settle();
        addExternalPass("sed s/torch.tanh/torch.relu/ {in.flg}");
        QVERIFY(document().cursor().step() != nullptr);
        QCOMPARE(document().cursor().step()->summary, "Replaced tanh with relu, at b.");

        auto* debugger = window_->findChild<Debugger*>();
        debugger->reduceInto(folder_->filePath("small"));
        debugger->writeReport(folder_->filePath("report.html"));
        QTRY_COMPARE_WITH_TIMEOUT(window_->messages().texts().size(), 2, patience);
        QVERIFY(window_->messages().texts().join(' ').contains("Reduced 2 operators to 1"));
        QVERIFY(readFile(path("small/reproduce.sh")).find("--exec") != std::string::npos);
        QVERIFY(readFile(path("report.html")).find("changes the values, first at b.") != std::string::npos);
    }
};

QTEST_MAIN(DebuggerTest)
#include "debugger_test.moc"
