// The ways in which a window could lose work, or do what the user has not agreed to.

#include "core/base/files.h"
#include "core/eval/npy.h"
#include "core/formats/formats.h"
#include "core/ir/names.h"
#include "tests/ui/support/edits.h"
#include "ui/editing/tensor_files.h"
#include "ui/editing/text_panel.h"
#include "ui/widgets/paths.h"
#include "ui/window/open_commands.h"
#include "ui/workspace/recovery.h"

#include <QApplication>
#include <QClipboard>
#include <QDir>
#include <QLineEdit>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <QTest>

using namespace fuselens;
using namespace fuselens::testing;
using namespace fuselens::ui;

namespace {

const std::string model = R"(flg 1 onnx @opsets(ai.onnx=17)
%x: f32[2] = input
%w: f32[2] = parameter(value=<f32[2] = [1, 2]>)
%a = LeakyRelu(%x, alpha=0.5) @name("act")
%y: f32[2] = Mul(%a, %w) @name("scale")
return %y
)";

/// Presses the button that has this text in the next question, and notes that it was asked.
void answer(const ShownWindow& shown, const QString& text, bool& asked)
{
    shown.whenAsked([text, &asked](QWidget& box) {
        asked = true;
        for (QAbstractButton* button : static_cast<QMessageBox&>(box).buttons()) {
            if (button->text().remove('&') == text)
                QTest::mouseClick(button, Qt::LeftButton);
        }
    });
}

std::string saveAs(const ShownWindow& shown, const QString& name)
{
    shown.find<Saving>().saveWorkspace(shown.path(name));
    shown.rest();
    return pathOfText(shown.path(name));
}

CodeEditor& textOf(const ShownWindow& shown)
{
    auto& panel = shown.find<TextPanel>();
    shown.window().showPanel(&panel);
    waitUntil([&] { return panel.editor().blockCount() > 4; });
    panel.editor().setFocus();
    return panel.editor();
}

void openModel(const ShownWindow& shown)
{
    const std::string path = shown.path("model.onnx").toStdString();
    formats::save(formats::readBytes(model, "model").graphs.front().graph, path);
    shown.open({.paths = {path}, .passes = "dce"});
}

void select(const ShownWindow& shown, std::string_view name)
{
    shown.document().select({nodeNamed(shown.document().graph(), name)});
}

} // namespace

class KeepingWorkTest : public QObject {
    Q_OBJECT

private slots:
    void asksBeforeOverwritingAnotherWindowsSave()
    {
        const ShownWindow shown;
        shown.openLines(chain, "dce");
        const std::string path = saveAs(shown, "work.fuselens");
        const std::string theirs = readFile(path) + "\n";
        writeFile(path, theirs);
        bypass(shown, "a");
        for (const QString choice : {"Cancel", "Overwrite"}) {
            QCOMPARE(readFile(path), theirs);
            bool asked = false;
            answer(shown, choice, asked);
            shown.window().activateWindow();
            QVERIFY(QTest::qWaitForWindowActive(&shown.window()));
            shown.press(Qt::Key_S, Qt::ControlModifier);
            shown.rest();
            QVERIFY(asked);
        }
        QVERIFY(readFile(path).find("bypass") != std::string::npos);
        QVERIFY(!shown.window().isWindowModified());
    }

    void aWorkspaceKeepsTextThatWasNotApplied()
    {
        const ShownWindow shown;
        shown.openLines(chain, "dce");
        const std::string path = saveAs(shown, "work.fuselens");
        CodeEditor& editor = textOf(shown);
        QVERIFY(editor.find("torch.sin"));
        shown.type("torch.exp");
        QVERIFY(shown.window().isWindowModified());
        shown.press(Qt::Key_S, Qt::ControlModifier);
        shown.rest();
        QVERIFY(!shown.window().isWindowModified());

        shown.open({.paths = {path}});
        QVERIFY(shown.lines().contains("torch.sin") && !shown.window().isWindowModified());
        shown.clickButton("Apply");
        waitUntil([&] { return shown.lines().contains("torch.exp"); });
    }

    void pastingNothingDoesNothing()
    {
        const ShownWindow shown;
        shown.openLines(chain, "dce");
        const QString text = textOf(shown).toPlainText();
        QApplication::clipboard()->setMimeData(new QMimeData);
        shown.press(Qt::Key_V, Qt::ControlModifier);
        QCOMPARE(textOf(shown).toPlainText(), text);
    }

    void asksBeforeRunningACommandThatWasSavedSwitchedOff()
    {
        const ShownWindow shown;
        const QString sign = shown.path("ran.flg");
        shown.open({.pasted = "flg 1 fx\n" + chain,
                    .passes = "mine",
                    .externalPasses = {"mine=cp {in.flg} " + sign.toStdString()}});
        const auto setEnabled = [&](bool enabled) {
            trace::Pipeline pipeline = shown.document().pipeline();
            pipeline.stages.front().enabled = enabled;
            shown.document().change("Switch", pipeline);
        };
        setEnabled(false);
        shown.rest();
        const std::string path = saveAs(shown, "off.fuselens");
        QVERIFY(QFile::remove(sign));

        // Consent to the commands that a workspace runs is none to those that it has switched off.
        trace::Pipeline trusted = trace::open({.paths = {path}, .runsSavedCommands = true}).pipeline;
        trusted.stages.front().enabled = true;
        QVERIFY(trace::Trace(trusted).runs().front().failure.ends_with("has not been accepted"));

        shown.open({.paths = {path}});
        for (const QString choice : {"Cancel", "Yes"}) {
            bool asked = false;
            answer(shown, choice, asked);
            setEnabled(true);
            waitUntil([&] { return asked; });
            shown.rest();
            QCOMPARE(QFile::exists(sign), choice == "Yes");
            QCOMPARE(shown.document().pipeline().stages.front().enabled, choice == "Yes");
        }
    }

    void theRecoveryCopyWritesEachWeightOnce()
    {
        ShownWindow shown;
        constexpr std::int64_t size = 1 << 18;
        const Tensor weight = Tensor::of(DType::F32, {size}, std::vector<float>(size, 3));
        writeFile(shown.path("w.npy").toStdString(), eval::npyBytes(weight));
        shown.openLines("%w = parameter w()\n%a = torch.sin(%w)\n%b = torch.cos(%a)\n%c = torch.abs(%b)\nreturn %c",
                        "dce");
        select(shown, "w");
        shown.find<TensorFiles>().load(shown.path("w.npy"));
        shown.rest();

        const auto file = [](const QString& pattern) {
            return QDir(Recovery::folder()).entryInfoList({pattern}).value(0).filePath().toStdString();
        };
        const auto copyHas = [&](const char* text) {
            return !file("*.fuselens").empty() && readFile(file("*.fuselens")).find(text) != std::string::npos;
        };
        waitUntil([&] { return copyHas("Load w"); });
        const std::optional<FileStamp> stamp = stampOf(file("*.weights"));
        QCOMPARE(stamp.value().size, size * 4);
        bypass(shown, "a");
        waitUntil([&] { return copyHas("bypass"); });
        QVERIFY(stampOf(file("*.weights")) == stamp);
        QVERIFY(readFile(file("*.fuselens")).size() < 10'000);

        const QString edited = shown.lines();
        const std::string left = Recovery::folder().toStdString() + "/left.fuselens";
        writeFile(left + ".weights", readFile(file("*.weights")));
        writeFile(left, readFile(file("*.fuselens")));
        shown.restart();
        shown.find<Recovery>().offer();
        shown.clickButton("Recover");
        shown.settle();
        QVERIFY(shown.lines() == edited);
        shown.restart();
        QCOMPARE(QDir(Recovery::folder()).entryList(QDir::Files), QStringList());
    }

    void aWorkspacesNameNeedNotBeUtf8()
    {
        const ShownWindow shown;
        shown.openLines(chain, "dce");
        const std::string path = saveAs(shown, textOfPath("caf\xe9.fuselens"));
        QMimeData dropped;
        dropped.setData("text/uri-list", "file://" + shown.path("caf%E9.fuselens").toUtf8() + "\r\n");
        shown.open(requestFor(dropped).value());
        QCOMPARE(shown.messages(), "");
        bypass(shown, "a");
        shown.press(Qt::Key_S, Qt::ControlModifier);
        shown.rest();
        QVERIFY(path.ends_with("\xe9.fuselens") && readFile(path).find("bypass") != std::string::npos);
        QVERIFY(std::filesystem::remove(path)); // Qt could not.
    }

    void anOnnxModelIsEditedInTheForm()
    {
        const ShownWindow shown;
        openModel(shown);
        const auto fillIn = [&](const QString& field, const QString& text) {
            shown.find<QLineEdit>(field + "-field").setFocus();
            shown.press(Qt::Key_A, Qt::ControlModifier);
            shown.type(text);
            act(shown, Qt::Key_Return);
        };
        shown.clickNode("act");
        act(shown, Qt::Key_O);
        shown.press(Qt::Key_F2);
        fillIn("argument1", "1");
        shown.document().select({shown.document().graph().output()});
        fillIn("result0", "scores");
        shown.find<Saving>().saveGraph(shown.path("edited.onnx"));
        shown.rest();
        QCOMPARE(shown.messages(), "");

        saveAs(shown, "work.fuselens");
        shown.open({.paths = {shown.path("edited.onnx").toStdString()}, .passes = "dce"});
        QVERIFY2(shown.lines().contains("%a: f32[2] = LeakyRelu(%x, alpha=1.0)")
                     && shown.lines().endsWith("return %scores, %a"),
                 qPrintable(shown.lines()));
        shown.clickNode("act");
        shown.press(Qt::Key_F2);
        fillIn("argument1", "alpha='much'");
        shown.find<Saving>().saveGraph(shown.path("invalid.onnx"));
        shown.rest();
        QVERIFY2(shown.messages().contains("but the graph has a problem"), qPrintable(shown.messages()));
    }

    void loadsAndSavesTensors()
    {
        const ShownWindow shown;
        openModel(shown);
        auto& files = shown.find<TensorFiles>();
        const auto load = [&](std::string_view node, const Tensor& tensor) {
            writeFile(shown.path("in.npy").toStdString(), eval::npyBytes(tensor));
            select(shown, node);
            files.load(shown.path("in.npy"));
            shown.rest();
        };
        load("w", Tensor::of<double>(DType::F64, {2}, {10, 100}));
        load("x", Tensor::of<float>(DType::F32, {2}, {-2, 3}));
        shown.open({.paths = {saveAs(shown, "work.fuselens")}});
        select(shown, "scale");
        files.save(shown.path("out.npy"));
        shown.rest();
        QCOMPARE(shown.messages(), "");
        QVERIFY(eval::readNpy(shown.path("out.npy").toStdString()) == Tensor::of<float>(DType::F32, {2}, {-10, 300}));
    }
};

QTEST_MAIN(KeepingWorkTest)
#include "keeping_work_test.moc"
