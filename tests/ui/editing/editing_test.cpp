#include "core/editing/fragment.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/sources/workspace.h"
#include "tests/ui/support/edits.h"
#include "ui/canvas/graph_view.h"
#include "ui/editing/graph_edits.h"
#include "ui/editing/rules_panel.h"
#include "ui/editing/text_panel.h"
#include "ui/problems/remarks_panel.h"
#include "ui/workspace/saving.h"

#include <QApplication>
#include <QDialogButtonBox>
#include <QLineEdit>
#include <QPushButton>
#include <QTest>
#include <QTextBlock>
#include <QUndoStack>

#include <random>

using namespace fuselens;
using namespace fuselens::ui;
using namespace fuselens::testing;
using Verb = trace::EditCommand::Verb;

namespace {

void add(const ShownWindow& shown, const QString& name)
{
    shown.press(Qt::Key_I);
    auto* search = QApplication::activePopupWidget()->findChild<QLineEdit*>();
    QTest::keyClicks(search, name);
    QTest::keyClick(search, Qt::Key_Return);
    shown.settle();
    shown.window().canvas().fit();
    shown.settle();
}

void fillIn(const ShownWindow& shown, const QString& field, const QString& text)
{
    shown.find<QLineEdit>(field + "-field").setFocus();
    shown.press(Qt::Key_A, Qt::ControlModifier);
    shown.type(text);
    act(shown, Qt::Key_Return);
}

std::size_t einsumsAtTheEnd(const Document& document)
{
    const Graph& graph = document.trace().output().graph;
    return static_cast<std::size_t>(std::ranges::count_if(
        allNodes(graph), [&](NodeId node) { return graph.node(node).op.view().ends_with("einsum"); }));
}

void editAtRandom(Document& document, std::mt19937& random)
{
    const std::vector<NodeId> all = allNodes(document.graph());
    const auto pick = [&](const auto& list) { return list[random() % list.size()]; };
    const std::vector<NodeId> nodes{pick(all), pick(all)};
    trace::EditCommand command{.verb = static_cast<Verb>(random() % 14), .slot = random() % 3};
    if (command.verb == Verb::Add || command.verb == Verb::SetOperator)
        command.text = pick(std::array{"input", "constant", "relu", "add", "einsum", "cat", "matmul", "sum"});
    else if (command.verb == Verb::Rename)
        command.text = "n" + std::to_string(random() % 50);
    else if (command.verb == Verb::SetArguments)
        command.text = pick(std::array{"%x", "%x, 2", "[%x, %x], dim=1", "", "(("});
    else if (command.verb == Verb::SetType)
        command.text = pick(std::array{"f32[4,4]", "i64[3]", "", "nonsense["});
    else if (command.verb == Verb::Paste && document.graph().node(nodes[0]).kind != NodeKind::Output)
        command.text = trace::fragmentOf(document.graph(), nodes);
    editNodes(document, "Edit %1", nodes, command);
}

} // namespace

class EditingTest : public QObject {
    Q_OBJECT

private slots:
    void buildsAnEinsumChainFromNothing()
    {
        ShownWindow shown;
        act(shown, Qt::Key_N, Qt::ControlModifier);
        const QString empty = shown.lines();
        for (int count = 0; count < 3; ++count)
            add(shown, "input");
        shown.clickNode("x");
        shown.clickNode("x_1", Qt::ShiftModifier);
        add(shown, "einsum");
        add(shown, "einsum");
        QCOMPARE(shown.document().cursor().verdict().errors, 1U);
        shown.wire("x_2", "einsum_1", 1);
        shown.clickNode("einsum_1");
        act(shown, Qt::Key_O);
        QVERIFY2(shown.lines().contains("%einsum_1 = torch.einsum(\"ij,jk->ik\", %einsum, %x_2)\nreturn %einsum_1"),
                 qPrintable(shown.lines()));
        QCOMPARE(shown.document().cursor().verdict().errors, 0U);
        QCOMPARE(einsumsAtTheEnd(shown.document()), 1U);
        act(shown, Qt::Key_Right);
        QCOMPARE(shown.document().cursor().step()->pass.str(), "fuse-einsums");

        act(shown, Qt::Key_Left);
        shown.window().canvas().fit();
        shown.settle();
        shown.clickNode("einsum");
        add(shown, "relu");
        act(shown, Qt::Key_O);
        QCOMPARE(einsumsAtTheEnd(shown.document()), 2U);
        const QString remark = shown.find<RemarksPanel>().model()->index(0, 0).data().toString();
        QVERIFY2(remark.startsWith("einsum + einsum_1") && remark.contains("relu"), qPrintable(remark));
        const QString built = shown.lines();

        for (int count = 0; count < 9; ++count)
            shown.press(Qt::Key_Z, Qt::ControlModifier);
        shown.settle();
        QCOMPARE(shown.lines(), empty);
        QVERIFY(!shown.window().isWindowModified());
        for (int count = 0; count < 9; ++count)
            shown.press(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);
        shown.settle();
        QCOMPARE(shown.lines(), built);

        shown.clickNode("relu");
        shown.whenAsked([&](QWidget& dialog) {
            dialog.findChild<QLineEdit*>("fileNameEdit")->setText(shown.path("chain"));
            QTest::mouseClick(dialog.findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Save), Qt::LeftButton);
        });
        shown.press(Qt::Key_S, Qt::ControlModifier);
        shown.rest();
        QVERIFY(!shown.window().isWindowModified());
        shown.restart();
        shown.clickButton("chain.fuselens");
        shown.settle();
        QCOMPARE(shown.messages(), "");
        QCOMPARE(shown.lines(), built);
        QCOMPARE(shown.document().position(), 9U);
        QCOMPARE(shown.selected(), "relu");
        QCOMPARE(shown.find<RemarksPanel>().model()->index(0, 0).data().toString(), remark);
    }

    void aThousandRandomMovesEndWhereTheyBegan()
    {
        const ShownWindow shown;
        shown.openLines(chain, "cse,fuse-pointwise,dce");
        Document& document = shown.document();
        const Graph input = document.graph(), output = document.trace().output().graph;
        std::mt19937 random(7);
        int accepted = 0;
        connect(&document, &Document::edited, this, [&] { ++accepted; });
        for (int move = 0; move < 1000; ++move) {
            // Painting every move would take most of the time.
            shown.window().setUpdatesEnabled(move % 20 < 3);
            if (const auto choice = random() % 10; choice < 5)
                editAtRandom(document, random);
            else if (choice < 7)
                document.seek(random() % (document.trace().stepCount() + 1));
            else
                shown.press(Qt::Key_Z, choice < 9 ? Qt::ControlModifier : Qt::ControlModifier | Qt::ShiftModifier);
            // Now and then the next move comes before this one has taken effect.
            for (const bool waits = random() % 5 != 0; waits && !document.isSettled();)
                QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
        shown.settle();
        QVERIFY2(accepted > 150, qPrintable(QString::number(accepted)));
        const auto reread = readWorkspace(shown.find<Saving>().snapshot()({}), {}, trace::Commands::Withhold);
        QVERIFY(reread.notices.empty());

        document.undoStack().setIndex(0);
        shown.settle();
        QVERIFY(document.trace().input().graph == input);
        QVERIFY(document.trace().output().graph == output);
        document.disconnect(this);
    }

    void changesANodeInTheInspector()
    {
        const ShownWindow shown;
        shown.openLines(chain, "dce");
        shown.clickNode("a");
        shown.press(Qt::Key_F2);
        fillIn(shown, "name", "first");
        fillIn(shown, "operator", "relu");
        QVERIFY2(shown.lines().contains(QRegularExpression("%first = \\S*relu\\(%x\\)")), qPrintable(shown.lines()));
        fillIn(shown, "argument0", "%y");
        QVERIFY2(shown.messages().contains("unknown value 'y'"), qPrintable(shown.messages()));
        QCOMPARE(shown.document().undoStack().count(), 2);

        shown.document().select({nodeNamed(shown.document().graph(), "x")});
        fillIn(shown, "type", "f32[2,3]");
        QCOMPARE(shown.document().cursor().findings().front().rule, "shape");
    }

    void changesASubmoduleInTheInspector()
    {
        const ShownWindow shown;
        shown.openLines("%x: f32[2,3] = input\n%y = module fc(%x) @class(Linear(3, 4))\nreturn %y", "dce");
        shown.clickNode("y");
        shown.press(Qt::Key_F2);
        fillIn(shown, "module", "Linear(3, 5)");
        const trace::State& state = shown.document().cursor().after();
        QCOMPARE(toString(state.types.of(state.graph.node(nodeNamed(state.graph, "y")).result())), "f32[2,5]");
    }

    void anEditInMidPassSplitsIt()
    {
        const ShownWindow shown;
        shown.openLines(chain, "fuse-pointwise");
        act(shown, Qt::Key_Right);
        bypass(shown, "m");
        const std::vector<trace::Stage>& stages = shown.document().pipeline().stages;
        QCOMPARE(stages.size(), 3U);
        QCOMPARE(stages.front().stepLimit, 1U);
        QCOMPARE(shown.document().position(), 2U);
        QCOMPARE(shown.document().trace().verdict(shown.document().trace().stepCount()).ops, 1U);
    }

    void fusesCopiesAndExtractsASelection()
    {
        const ShownWindow shown;
        shown.openLines(chain, "cse");
        shown.clickNode("a");
        shown.clickNode("m", Qt::ShiftModifier);
        act(shown, Qt::Key_G);
        QVERIFY(!shown.messages().isEmpty());
        QCOMPARE(shown.document().undoStack().count(), 0);

        shown.clickNode("b", Qt::ShiftModifier);
        const Graph part = trace::extractNodes(shown.document().graph(), shown.document().cursor().after().types,
                                               shown.document().selection());
        QCOMPARE(part.nodeCount(), 5U);
        shown.press(Qt::Key_C, Qt::ControlModifier);
        act(shown, Qt::Key_G);
        QCOMPARE(shown.document().cursor().verdict().ops, 3U);
        act(shown, Qt::Key_G, Qt::ShiftModifier);
        QCOMPARE(shown.document().cursor().verdict().ops, 5U);
        act(shown, Qt::Key_V, Qt::ControlModifier);
        QVERIFY2(shown.lines().contains("%m_1 = torch.matmul(%b_1, %x)"), qPrintable(shown.lines()));
        act(shown, Qt::Key_Delete);
        QCOMPARE(shown.document().cursor().verdict().ops, 5U);
    }

    void textReachesTheGraphOnlyWhenItIsWholeAndApplied()
    {
        const ShownWindow shown;
        shown.openLines(chain, "dce");
        auto& panel = shown.find<TextPanel>();
        CodeEditor& editor = panel.editor();
        shown.window().showPanel(&panel);
        waitUntil([&] { return editor.blockCount() > 5; });
        shown.clickNode("b");
        QCOMPARE(editor.textCursor().block().text(), "%b = torch.cos(%a)");
        editor.setFocus();
        shown.press(Qt::Key_Down);
        QCOMPARE(shown.selected(), "m");

        const QString before = shown.lines();
        shown.press(Qt::Key_End);
        shown.press(Qt::Key_Return);
        shown.type("%extra = torch.neg(%m");
        waitUntil([&] { return !editor.underlines().empty(); });
        QCOMPARE(editor.underlines().front().line, 6);
        shown.press(Qt::Key_Return, Qt::ControlModifier);
        shown.rest();
        QCOMPARE(shown.lines(), before);

        shown.type(")");
        shown.press(Qt::Key_Return, Qt::ControlModifier);
        waitUntil([&] { return !panel.hasDraft(); });
        QCOMPARE(shown.selected(), "extra");
        shown.document().seek(2);
        shown.clickButton("Show the Step as a diff");
        waitUntil([&] { return editor.isReadOnly(); });
        QCOMPARE(editor.toPlainText().split('\n').filter(QRegularExpression("^[+−]")),
                 QStringList{"− %extra = torch.neg(%m)"});
    }

    void rulesApplyAsTheyAreTyped()
    {
        const ShownWindow shown;
        shown.openLines(chain, "fuse-patterns");
        auto& panel = shown.find<RulesPanel>();
        shown.window().showPanel(&panel);
        panel.editor().setPlainText(QString::fromStdString(passes::printRules({{"wave", {"sin", "coz"}}})));
        waitUntil([&] { return !panel.editor().underlines().empty(); });
        QVERIFY(panel.editor().underlines().front().message.contains("cos"));
        panel.editor().setPlainText(panel.editor().toPlainText().replace("coz", "cos"));
        waitUntil([&] { return shown.document().trace().stepCount() == 1; });
    }
};

QTEST_MAIN(EditingTest)
#include "editing_test.moc"
