#include "core/base/error.h"
#include "core/base/files.h"
#include "core/ir/names.h"
#include "tests/support/data.h"
#include "ui/lessons/marking.h"
#include "ui/lessons/prose.h"

#include <QTemporaryDir>
#include <QTest>

using namespace fuselens;
using namespace fuselens::ui::lessons;

namespace {

const QString front = "# Title\n\nSummary.\n\n## Page\n\n";
/// With `front`, it ends on line 10.
const QString show = "```show\ngraph: gate.flg\npasses: fuse-pointwise\n```\n";
const QString predict = "```predict\nask: Which?\nabout: consumed\n```\n";

std::string gateWith(const std::string& last)
{
    return "flg 1 fx\n%x: f32[4,4] = input\n%gate = torch.sigmoid(%x)\n%y = torch.mul(%x, %gate)\n%z = " + last
        + "(%y)\nreturn %z\n";
}

} // namespace

class LessonFilesTest : public QObject {
    Q_OBJECT

    std::unique_ptr<QTemporaryDir> root_;

    QString folder() const { return root_->filePath("lesson"); }
    void put(const QString& name, const std::string& bytes) const
    {
        writeFile((folder() + '/' + name).toStdString(), bytes);
    }
    Lesson read(const QString& markdown) const
    {
        put("lesson.md", markdown.toStdString());
        return readLesson(folder());
    }
    QString answerTo(const QString& markdown) const
    {
        const Page page = read(markdown).pages.front();
        const auto trace = std::make_shared<const trace::Trace>(page.setup.pipeline);
        return wordsFor(page.challenge->topic->truth(trace, {}), trace->input().graph);
    }

private slots:
    void init()
    {
        root_ = std::make_unique<QTemporaryDir>();
        makeFolder(folder().toStdString());
        put("gate.flg", gateWith("torch.sum"));
        put("slip.flg", "flg 1 fx\n%x = input\n%y = torch.relu(%x))\nreturn %y\n");
        put("drawing.svg", "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/>");
        put("../outside.flg", gateWith("torch.sum"));
        QVERIFY(QFile::link(root_->filePath("outside.flg"), folder() + "/link.flg"));
        QImage red(7, 7, QImage::Format_RGB32);
        red.fill(Qt::red);
        QVERIFY(red.save(root_->filePath("outside.png")) && red.save(folder() + "/red dot.png"));
    }

    void slipsHaveLineAndCause_data()
    {
        QTest::addColumn<QString>("markdown");
        QTest::addColumn<QString>("place");
        QTest::addColumn<QString>("cause");
        const auto row = [](const char* name, const QString& markdown, int line, const char* cause) {
            QTest::newRow(name) << markdown << QString("lesson.md:%1").arg(line) << cause;
        };
        const auto showing = [](const QString& fields) { return front + "```show\n" + fields + "\n```\n"; };
        const auto task = [](const QString& fields) {
            return front + show + "```task\nask: Do.\n" + fields + "\n```\n";
        };
        row("empty", "", 1, "begins with its title");
        row("no title", "\nWords.\n## Page\n", 2, "begins with its title");
        row("no page", "# Title\n", 1, "no pages");
        row("two titles", front + show + "# More\n", 11, "one title");
        row("same heading", front + show + "## Page\n", 11, "earlier page");
        row("no show", front + "Words.\n", 5, "needs a show block");
        row("later format", "# Title\n```lesson\nformat: 2\n```\n## Page\n" + show, 3, "format 1");
        row("unclosed", front + "```show\ngraph: gate.flg\n" + predict, 7, "never closed");
        row("block", front + show + "```perdict\nask: Which?\n```\n", 11, "did you mean 'predict'");
        row("two questions", front + show + predict + predict, 15, "at line 11 already");
        row("key", showing("graph: gate.flg\npases: cse"), 9, "did you mean 'passes'");
        row("no colon", showing("gate.flg"), 8, "key: value");
        row("no value", showing("graph:"), 8, "no value");
        row("no graph", showing("passes: cse"), 7, "needs 'graph'");
        row("file", showing("graph: gait.flg"), 8, "did you mean 'gate.flg'");
        row("pass", showing("graph: gate.flg\npasses: fuse-pointwize"), 9, "did you mean 'fuse-pointwise'");
        row("command", showing("graph: gate.flg\npasses: mine=true {in}"), 9, "unknown pass");
        row("step", showing("graph: gate.flg\nstep: 3"), 5, "take 0 Steps");
        row("parent folder", showing("graph: ../outside.flg"), 8, "outside the lesson's folder");
        row("symbolic link", showing("graph: link.flg"), 8, "outside the lesson's folder");
        row("resource", showing("graph: :/examples/broken_graph.flg"), 8, "outside the lesson's folder");
        row("image outside", front + show + "\n![Red](../outside.png)\n", 12, "outside the lesson's folder");
        row("svg", front + show + "\n![Art](drawing.svg)\n", 12, "PNG or JPEG");
        row("file link", front + show + "\n[More](file:outside.flg)\n", 12, "node:NAME or to the web");
        row("node", front + show + predict + "\n[It](node:y)\nand [that](node:gait)\n", 17, "did you mean 'gate'");
        row("topic", front + show + "```predict\nask: Which?\nabout: consume\n```\n", 13, "did you mean 'consumed'");
        row("no answer", front + show + "```predict\nask: Which?\nabout: guard\n```\n", 11, "has no answer");
        row("no goal", task("hint: No."), 11, "needs a goal");
        row("measure", task("at-most: 2 kernals"), 13, "did you mean 'kernels'");
        row("met already", task("at-most: 2 kernels"), 11, "met before");
        row("not solved", task("at-most: 1 kernels\nsolution: cse"), 11, "Kernels: 3");
        QTest::newRow("graph") << showing("graph: slip.flg") << "slip.flg:3" << "expected";
    }
    void slipsHaveLineAndCause()
    {
        QFETCH(QString, markdown);
        QFETCH(QString, place);
        QFETCH(QString, cause);
        try {
            read(markdown);
            QFAIL("It was accepted.");
        } catch (const Error& error) {
            QVERIFY2(QString(error.what()).contains(place + ':'), error.what());
            QVERIFY2(QString::fromStdString(error.cause()).contains(cause), error.what());
        }
    }

    void answersComeFromThePass()
    {
        QCOMPARE(answerTo(front + show + predict), "sigmoid (gate) and mul (y)");
        put("gate.flg", gateWith("torch.tanh"));
        QCOMPARE(answerTo(front + show + predict), "sigmoid (gate), mul (y) and tanh (z)");
    }

    void readsFilesAsWindowsSavesThem()
    {
        const Lesson lesson = read(QChar(0xfeff) + QString(front + show + predict + "Because.").replace("\n", " \r\n"));
        QCOMPARE(lesson.cover.title, "Title");
        QCOMPARE(lesson.cover.summary, "Summary.");
        QCOMPARE(lesson.pages.at(0).challenge->ask, "Which?");
        QCOMPARE(lesson.pages.at(0).explanation.trimmed(), "Because.");
    }

    void codeIsNeitherHeadingNorBlock()
    {
        const Lesson lesson = read(front + show + "````python\n# comment\n```task\n```\n````\n");
        QCOMPARE(lesson.pages.size(), 1);
        QVERIFY(!lesson.pages[0].challenge && lesson.pages[0].text.contains("# comment"));
    }

    void proseHasOnlyTheLessonsImages()
    {
        const QString outside = root_->filePath("outside.png");
        const Lesson lesson = read(front + show + "\n![Red](red%20dot.png) <img src='" + outside + "'>\n");
        const Prose prose(lesson.pages[0].text, lesson.images);
        QVERIFY(prose.toPlainText().contains("<img"));
        const auto widthOf = [&](const QUrl& url) {
            return prose.resource(QTextDocument::ImageResource, url).value<QImage>().width();
        };
        QCOMPARE(widthOf(QUrl("red%20dot.png")), 7);
        QCOMPARE(widthOf(QUrl::fromLocalFile(outside)), 1);
    }

    void aCourseIsInNaturalOrder()
    {
        for (const QString name : {"10", "9", "notes"})
            makeFolder((folder() + '/' + name).toStdString());
        put("9/lesson.md", (front + show).toStdString());
        put("10/lesson.md", "No title.");
        const std::vector<Cover> covers = coversIn(folder());
        QCOMPARE(covers.size(), 2);
        QCOMPARE(covers[0].title, "Title");
        QCOMPARE(covers[1].title, "10");
    }

    void theManualsExampleIsALesson()
    {
        const QString manual = QString::fromStdString(readFile(testing::dataPath("../../docs/lessons.md")));
        put("gate.flg", manual.section("```text\n", 1, 1).section("```", 0, 0).toStdString());
        QCOMPARE(read(manual.section("````markdown\n", 1, 1).section("````", 0, 0)).pages.size(), 2);
    }

    void numbersAreReadAsTyped()
    {
        QCOMPARE(numberIn(" 20,000 "), 20000.0);
        QCOMPARE(numberIn("2 MB"), 2.0);
        QCOMPARE(numberIn("50.5x"), 50.5);
        QVERIFY(!numberIn("two") && !numberIn("nan") && !numberIn(""));
    }
};

QTEST_MAIN(LessonFilesTest)
#include "lesson_files_test.moc"
