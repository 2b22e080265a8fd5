#include "core/base/files.h"
#include "core/ir/names.h"
#include "tests/support/data.h"
#include "tests/ui/support/edits.h"
#include "ui/canvas/graph_view.h"
#include "ui/editing/text_panel.h"
#include "ui/workspace/recovery.h"

#include <QDialogButtonBox>
#include <QDir>
#include <QMessageBox>
#include <QPushButton>
#include <QTest>

#include <csignal>
#include <sys/resource.h>

using namespace fuselens;
using namespace fuselens::testing;
using namespace fuselens::ui;

namespace {

void answer(const ShownWindow& shown, QMessageBox::StandardButton button)
{
    shown.whenAsked(
        [button](QWidget& box) { QTest::mouseClick(static_cast<QMessageBox&>(box).button(button), Qt::LeftButton); });
}

void saveAs(const ShownWindow& shown, const QString& name)
{
    shown.find<Saving>().saveWorkspace(shown.path(name));
    shown.rest();
}

} // namespace

class WorkspaceTest : public QObject {
    Q_OBJECT

private slots:
    void opensAWorkspaceOfVersion1()
    {
        const ShownWindow shown;
        shown.open({.paths = {testing::dataPath("workspace/version1.fuselens")}});
        QCOMPARE(shown.messages(), "");
        QCOMPARE(shown.lines(), "%x: f32[2] = input\n%a = torch.sin(%x)\nreturn %a");
        QCOMPARE(shown.selected(), "a");
        QCOMPARE(shown.window().canvas().sides(), Sides::After);
    }

    void editsOutliveAChangeInThePasses()
    {
        const ShownWindow shown;
        shown.openLines(chain, "fuse-pointwise");
        act(shown, Qt::Key_End);
        bypass(shown, "m");
        const QString edited = shown.lines();
        saveAs(shown, "old.fuselens");
        const std::string path = shown.path("old.fuselens").toStdString();
        writeFile(path, QString::fromStdString(readFile(path)).replace("fuse-pointwise", "retired-pass").toStdString());

        shown.open({.paths = {path}});
        QVERIFY(shown.messages().contains("restores the graph"));
        act(shown, Qt::Key_End);
        QCOMPARE(shown.lines(), edited);
    }

    void aWorkspaceHoldsItsDumpsAndWeights()
    {
        const ShownWindow shown;
        shown.open({.paths = {testing::dataPath("pipelines/transposed_weight")}});
        act(shown, Qt::Key_End);
        const QString last = shown.lines();
        saveAs(shown, "dumps.fuselens");
        shown.open({.paths = {shown.path("dumps.fuselens").toStdString()}});
        QCOMPARE(shown.document().pipeline().stages.size(), 4U);
        QCOMPARE(shown.lines(), last);
    }

    void refusesADamagedOrLaterWorkspace()
    {
        const ShownWindow shown;
        for (const auto& [bytes, why] : {std::pair("{\"fuselens_workspace\": 1, \"inp", "damaged"),
                                         {"{\"fuselens_workspace\": 3}", "later Fuselens"},
                                         {"{\"fuselens_workspace\": 1}", "damaged"},
                                         {"[]", "not a Fuselens workspace"}}) {
            writeFile(shown.path("bad.fuselens").toStdString(), bytes);
            shown.open({.paths = {shown.path("bad.fuselens").toStdString()}});
            QVERIFY2(shown.messages().contains(why), qPrintable(shown.messages()));
            QVERIFY(!shown.document().isOpen());
        }
    }

    void asksBeforeRunningASavedCommand()
    {
        const ShownWindow shown;
        const QString sign = shown.path("ran.flg");
        shown.open({.pasted = "flg 1 fx\n" + chain,
                    .passes = "mine",
                    .externalPasses = {"mine=cp {in.flg} " + sign.toStdString()}});
        saveAs(shown, "command.fuselens");
        QVERIFY(QFile::remove(sign));

        shown.open({.paths = {shown.path("command.fuselens").toStdString()}});
        shown.rest();
        QVERIFY(shown.messages().contains("cp {in.flg}"));
        QVERIFY(!QFile::exists(sign));
        answer(shown, QMessageBox::Yes);
        shown.clickButton("Run them…");
        shown.settle();
        QVERIFY(QFile::exists(sign));
    }

    void aFullDiskLeavesTheOldFile()
    {
        const ShownWindow shown;
        shown.openLines(chain, "dce");
        saveAs(shown, "work.fuselens");
        const std::string old = readFile(shown.path("work.fuselens").toStdString());
        bypass(shown, "a");

        // A limit on the size of files makes writing fail part of the way through, as a full disk does.
        rlimit usual{};
        getrlimit(RLIMIT_FSIZE, &usual);
        const rlimit tight{100, usual.rlim_max};
        std::signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &tight);
        saveAs(shown, "work.fuselens");
        setrlimit(RLIMIT_FSIZE, &usual);

        QVERIFY2(shown.messages().startsWith("Nothing was saved") && shown.messages().contains("work.fuselens"),
                 qPrintable(shown.messages()));
        QCOMPARE(readFile(shown.path("work.fuselens").toStdString()), old);
        QVERIFY(shown.window().isWindowModified());
    }

    void closingAsksAboutUnsavedWork()
    {
        const ShownWindow shown;
        shown.openLines(chain, "dce");
        saveAs(shown, "work.fuselens");
        bypass(shown, "a");
        answer(shown, QMessageBox::Cancel);
        QVERIFY(!shown.window().close());
        answer(shown, QMessageBox::Save);
        QVERIFY(shown.window().close());
        QVERIFY(readFile(shown.path("work.fuselens").toStdString()).find("bypass") != std::string::npos);
    }

    void closingAsksAboutTextThatWasNeverApplied()
    {
        const ShownWindow shown;
        shown.openLines(chain, "dce");
        auto& panel = shown.find<TextPanel>();
        shown.window().showPanel(&panel);
        waitUntil([&] { return panel.editor().blockCount() > 5; });
        panel.editor().setFocus();
        shown.type("# a thought");
        answer(shown, QMessageBox::Cancel);
        QVERIFY(!shown.window().close());
        QVERIFY(panel.editor().toPlainText().contains("# a thought"));
        answer(shown, QMessageBox::Discard);
        QVERIFY(shown.window().close());
    }

    void offersToRecoverAfterAKill()
    {
        ShownWindow shown;
        shown.openLines(chain, "dce");
        bypass(shown, "a");
        const QString edited = shown.lines();
        const auto copies = [] { return QDir(Recovery::folder()).entryInfoList({"*.fuselens"}); };
        waitUntil([&] { return !copies().isEmpty(); });
        shown.find<Recovery>().offer();
        QCOMPARE(shown.messages(), "");

        // What a kill leaves is a copy that no running process holds.
        QVERIFY(QFile::copy(copies().front().filePath(), Recovery::folder() + "/left.fuselens"));
        shown.restart();
        shown.find<Recovery>().offer();
        shown.clickButton("Recover");
        shown.settle();
        QCOMPARE(shown.lines(), edited);
        QVERIFY(shown.window().isWindowModified());
        shown.restart();
        QVERIFY(copies().isEmpty());
    }
};

QTEST_MAIN(WorkspaceTest)
#include "workspace_test.moc"
