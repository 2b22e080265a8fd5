#include "core/base/files.h"
#include "core/editing/edits.h"
#include "core/ir/names.h"
#include "tests/ui/support/shown_window.h"
#include "ui/canvas/graph_view.h"
#include "ui/editing/graph_edits.h"
#include "ui/lessons/lesson_panel.h"
#include "ui/lessons/shelf.h"
#include "ui/lessons/slides.h"
#include "ui/problems/problems_panel.h"
#include "ui/theme/theme.h"
#include "ui/widgets/passage.h"
#include "ui/window/main_window.h"

#include <QDockWidget>
#include <QLineEdit>
#include <QPushButton>
#include <QRadioButton>
#include <QTemporaryDir>
#include <QTest>

using namespace fuselens;
using namespace fuselens::ui;
using namespace fuselens::ui::lessons;

namespace {

using Verb = trace::EditCommand::Verb;

/// The answers that each lesson's prose explains, page by page, so that a pass cannot drift away from the text. A task
/// has the node to select, or nothing.
const QMap<QString, QStringList> answers{
    {"01-why-fuse", {"", "2", "shifted,squashed", ""}},
    {"02-groups", {"shifted,squashed", "squashed,y", "mixed"}},
    {"03-patterns", {"conv,bn,relu", "conv,bn", ""}},
    {"04-einsums", {"1", "50", ""}},
    {"05-scalars", {"6", "3", "18", "y"}},
    {"06-lookups", {"wave,loud,level", "total", "several-inputs", ""}},
    {"07-in-place", {"mutation-between", "Only the values differ", "shift", ""}},
    {"08-invariants", {"product", "Lint finds an error", "Only the values differ", ""}},
    {"09-dtypes", {"gate", "shifted", ""}},
    {"10-bad-pass", {"simplify", "gap", ""}},
    {"11-reductions", {"4", "1", ""}},
    {"12-recompute", {"It stores it, and the add loads it later", "One write of 1 MB", ""}},
    {"13-inductor", {"op7, the sum", "They go through the tensor in different orders", ""}},
    {"14-xla", {"A product with 0.25", "It is copied into both kernels", "subtract_exponential_fusion"}},
    {"15-accuracy", {"The three small ones", "At the output", "rounded"}},
    {"1-two-heads", {"right", ""}},
    {"2-two-results", {"gated", ""}},
    {"3-missing-result", {"output", ""}},
    {"4-cube", {"second", ""}},
    {"5-table", {"level", ""}},
    {"6-half", {"fc2", ""}},
    {"7-alias", {"rows is a view of roots", "one'1"}}};

} // namespace

class LessonsTest : public QObject {
    Q_OBJECT

    std::unique_ptr<testing::ShownWindow> shown_;

    MainWindow& window() const { return shown_->window(); }
    Document& document() const { return shown_->document(); }
    Tutor& tutor() const { return shown_->find<Tutor>(); }
    template <typename Widget> Widget& part(const char* name) const { return shown_->find<Widget>(name); }
    QString outcomes() const { return part<PassageLabel>("lesson-outcomes").text(); }

    /// Marking may run the passes, which may then be drawn.
    void settle() const
    {
        shown_->rest();
        shown_->settle();
    }

    void press(const char* name) const
    {
        QVERIFY2(part<QPushButton>(name).isVisible(), name);
        QTest::mouseClick(&part<QPushButton>(name), Qt::LeftButton);
        settle();
    }

    void open(const QString& lesson, std::size_t page = 0) const
    {
        tutor().open(":/lessons/course/" + lesson);
        settle();
        tutor().goTo(page);
        settle();
    }

    void click(const QString& names) const
    {
        document().select({});
        for (const QString& name : names.split(',')) {
            const NodeId node = nodeNamed(document().graph(), name.toStdString());
            QVERIFY2(node, qPrintable(name));
            window().canvas().reveal(node);
            settle();
            shown_->clickNode(name.toStdString(), Qt::ShiftModifier);
        }
        QCOMPARE(std::ssize(document().selection()), names.count(',') + 1);
    }

    void edit(const char* name, Verb verb) const
    {
        editNodes(document(), "Edit %1", {nodeNamed(document().graph(), name)}, {verb});
        settle();
    }

    void reply(const QString& answer, bool rightly) const
    {
        const Topic::Form form = tutor().page().challenge->topic->form;
        if (form == Topic::Form::Nodes) {
            const QString input = QString::fromStdString(nameOf(document().graph(), document().graph().first()));
            click(rightly ? answer : answer + ',' + input);
        } else if (form == Topic::Form::Number) {
            part<QLineEdit>("lesson-number").setText(rightly ? answer : answer + '0');
        } else {
            for (QRadioButton* choice : shown_->find<LessonPanel>().findChildren<QRadioButton*>()) {
                if ((choice->accessibleName() == answer) == rightly)
                    choice->click();
            }
        }
    }

    void expect(bool right) const
    {
        press("lesson-check");
        QVERIFY2(tutor().isOver() == right, qPrintable(tutor().page().title + ": " + outcomes()));
        QCOMPARE(outcomes().contains("✕"), !right);
        QCOMPARE(isSolved(*tutor().lesson(), tutor().page()), right);
        QCOMPARE(part<QWidget>("lesson-explanation").isVisible(), right);
    }

    void playPrediction(const QString& answer) const
    {
        expect(false);
        reply(answer, false);
        expect(false);
        QVERIFY(document().pipeline().stages.empty() && document().graph() == *tutor().page().setup.pipeline.input);
        QCOMPARE(document().cursor().verdict().errors, 0);
        reply(answer, true);
        expect(true);
        QVERIFY(document().pipeline().stages == tutor().page().setup.pipeline.stages);
    }

    void playTask(const QString& node) const
    {
        expect(false);
        document().change("Solve", tutor().page().challenge->solution, landAt(lastStep));
        settle();
        if (node.isEmpty()) {
            // The solution with one node too few is no solution.
            const Graph& graph = document().graph();
            editNodes(document(), "Delete %1", {graph.previous(graph.output())}, {Verb::Delete});
            settle();
            expect(false);
            document().change("Solve", tutor().page().challenge->solution);
        } else {
            click(QString::fromStdString(nameOf(document().graph(), document().graph().first())));
            expect(false);
            click(node);
        }
        expect(true);
    }

private slots:
    void init() { shown_ = std::make_unique<testing::ShownWindow>(); }
    void cleanup() { shown_.reset(); }

    void allLessonsAreBundled()
    {
        QCOMPARE(coversOn(Shelf::Course).size(), 15);
        QCOMPARE(coversOn(Shelf::Gallery).size(), 7);
    }

    void playsEveryLesson_data()
    {
        QTest::addColumn<QString>("folder");
        for (const Shelf shelf : {Shelf::Course, Shelf::Gallery}) {
            for (const Cover& cover : coversOn(shelf))
                QTest::newRow(qPrintable(cover.folder.section('/', -1))) << cover.folder;
        }
    }
    void playsEveryLesson()
    {
        QFETCH(QString, folder);
        tutor().open(folder);
        settle();
        QVERIFY2(tutor().isOnPage(), qPrintable(shown_->messages()));
        const Cover cover = tutor().lesson()->cover;
        const QStringList expected = answers.value(QTest::currentDataTag());
        QCOMPARE(std::ssize(tutor().lesson()->pages), expected.size());
        QVERIFY(!tutor().lesson()->pages.back().challenge.value().goals.empty());
        for (const QString& answer : expected) {
            if (tutor().page().isPrediction())
                playPrediction(answer);
            else if (tutor().page().challenge)
                playTask(answer);
            QCOMPARE(window().messages().texts(), QStringList());
            if (QTest::currentTestFailed())
                return;
            press("lesson-next");
        }
        QCOMPARE(labelOf(cover), "✓ " + (cover.number > 0 ? QString("%1. ").arg(cover.number) : "") + cover.title);
        QVERIFY(tutor().lesson() == nullptr || tutor().lesson()->cover.folder == coverAfter(folder).value().folder);
    }

    void theHintedCommandsSolveTheirTasks()
    {
        open("03-patterns", 2);
        edit("conv", Verb::UnmarkOutput);
        expect(true);
        open("06-lookups", 3);
        edit("real", Verb::Bypass);
        expect(true);
    }

    void forcingIsNotFusing()
    {
        open("07-in-place", 3);
        trace::Pipeline pipeline = document().pipeline();
        pipeline.passOptions.ignoredGuards.push_back({"fuse-einsums", "mutation-between"});
        document().change("Force", pipeline);
        expect(false);
        QVERIFY2(outcomes().contains("overruled") && outcomes().contains("outputs are wrong"), qPrintable(outcomes()));
    }

    void showingAnAnswerEarnsNoTick()
    {
        open("02-groups", 1);
        press("lesson-answer");
        QCOMPARE(outcomes(), "The answer: tanh (squashed) and mul (y).");
        QCOMPARE(document().position(), 1);
        press("lesson-next");
        press("lesson-answer");
        QCOMPARE(shown_->selected(), "mixed");
        QCOMPARE(labelOf(tutor().lesson()->cover), "Fusion groups and cycles");
    }

    void progressOutlastsTheWindow()
    {
        open("05-scalars", 1);
        reply("3", true);
        expect(true);
        shown_->restart();
        tutor().open(":/lessons/course/05-scalars");
        settle();
        QCOMPARE(tutor().pageIndex(), 1);
        QCOMPARE(labelOf(tutor().lesson()->cover), "Scalars and denominators (1 of 4)");
        forgetProgress();
        QCOMPARE(labelOf(tutor().lesson()->cover), "Scalars and denominators");
    }

    void aLinkGoesBackToANodeThatIsGone()
    {
        open("04-einsums", 1);
        press("lesson-answer");
        tutor().follow(QUrl("node:ab"));
        QCOMPARE(document().position(), 0);
        QCOMPARE(shown_->selected(), "ab");
    }

    void aPanelIsRaisedOnlyOnceItHasTheNewGraph()
    {
        open("09-dtypes", 2);
        tutor().open(":/lessons/gallery/3-missing-result");
        settle();
        press("lesson-next");
        press("lesson-answer");
        open("09-dtypes", 2);
        QVERIFY(shown_->find<ProblemsPanel>().isVisible());
    }

    void anotherFileIsNotMarked()
    {
        open("08-invariants", 3);
        window().open({.paths = {":/lessons/course/08-invariants/sound.flg"}});
        settle();
        QVERIFY(!part<QPushButton>("lesson-check").isEnabled());
        press("lesson-restart");
        expect(false);
    }

    void aTeacherMendsALessonAndReadsItAgain()
    {
        const QTemporaryDir folder;
        const std::string lesson = folder.filePath("lesson.md").toStdString();
        writeFile(lesson, "# <b>Mine</b>\n## One\n```show\ngraph: mine.flg\n```\n");
        tutor().openOwn(folder.path());
        settle();
        QVERIFY(shown_->messages().contains("lesson.md:4: unknown file 'mine.flg'"));
        writeFile(folder.filePath("mine.flg").toStdString(), "flg 1 fx\n%x = input\nreturn %x\n");
        tutor().open(coversOn(Shelf::Own).at(0).folder);
        settle();
        QVERIFY(tutor().isOnPage() && window().messages().texts().isEmpty());
        QCOMPARE(tutor().lesson()->cover.title, "<b>Mine</b>");
    }

    void presentsAndPutsAllBack()
    {
        open("01-why-fuse", 1);
        shown_->press(Qt::Key_F11);
        settle();
        QVERIFY(window().isFullScreen() && theme::largeType());
        QVERIFY(part<QDockWidget>("learn").isVisible() && !part<QDockWidget>("node").isVisible());
        for (const std::size_t page : {1, 2}) {
            shown_->press(Qt::Key_PageDown);
            settle();
            QCOMPARE(tutor().pageIndex(), page);
            QCOMPARE(tutor().isOver(), page == 1);
        }
        shown_->press(Qt::Key_Escape);
        QVERIFY(!window().isFullScreen() && !theme::largeType() && part<QDockWidget>("node").isVisible());
    }

    void presentingKeepsTheTabThatATaskNeeds()
    {
        open("02-groups", 2);
        shown_->press(Qt::Key_F11);
        settle();
        QVERIFY(part<QDockWidget>("details").isVisible() && !part<QDockWidget>("node").isVisible());
        shown_->press(Qt::Key_F11);
    }

    void closingWhilePresentingLosesNoPanel()
    {
        open("01-why-fuse");
        shown_->press(Qt::Key_F11);
        settle();
        document().close();
        QVERIFY(!window().isFullScreen() && !part<QDockWidget>("node").isVisible());
        window().close();
        shown_->restart();
        open("01-why-fuse");
        QVERIFY(part<QDockWidget>("node").isVisible());
    }

    void slidesHaveAPageForEachStep()
    {
        window().open({.paths = {":/examples/residual_net.txt"}, .passes = "fuse-patterns"});
        settle();
        QVERIFY(document().trace().stepCount() > 1);
        const QByteArray pdf = slidesOf(document().cursor().sharedTrace(), 0, "net");
        QVERIFY(pdf.startsWith("%PDF") && pdf.contains("/MediaBox [0 0 960"));
        QCOMPARE(static_cast<std::size_t>(pdf.count("/Type /Page\n")), document().trace().stepCount() + 1);
    }
};

QTEST_MAIN(LessonsTest)
#include "lessons_test.moc"
