#include "ui/editing/install.h"

#include "core/base/error.h"
#include "core/editing/fragment.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "ui/canvas/graph_view.h"
#include "ui/document/opening.h"
#include "ui/editing/graph_edits.h"
#include "ui/editing/node_form.h"
#include "ui/editing/operator_palette.h"
#include "ui/editing/rules_panel.h"
#include "ui/editing/tensor_files.h"
#include "ui/editing/text_panel.h"
#include "ui/inspector/inspector.h"
#include "ui/problems/problems_panel.h"
#include "ui/window/main_window.h"
#include "ui/window/open_commands.h"
#include "ui/window/welcome_page.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>
#include <QMimeData>
#include <QPushButton>
#include <QUndoStack>

namespace fuselens::ui {

namespace {

using Verb = trace::EditCommand::Verb;

const QString fragmentMimeType = QStringLiteral("application/x-fuselens-nodes");

QString tr(const char* text)
{
    return MainWindow::tr(text);
}

/// The selection, or else a node of the body on screen, which tells an edit the block that it is for.
std::vector<NodeId> anchorOf(const MainWindow& window)
{
    std::vector<NodeId> nodes = editableSelection(window.document());
    const Graph& graph = window.document().graph();
    if (const BlockId block = window.canvas().options().block;
        nodes.empty() && block != Graph::root && graph.output(block))
        nodes = {graph.output(block)};
    return nodes;
}

void offerOperators(MainWindow& window)
{
    auto* palette = new OperatorPalette(window.document().graph(), &window);
    QObject::connect(palette, &OperatorPalette::chosen, &window, [&window](const QString& name) {
        editNodes(window.document(), tr("Add %1").arg(name), anchorOf(window),
                  {.verb = Verb::Add, .text = name.toStdString()});
    });
    palette->move(window.canvas().mapToGlobal(QPoint((window.canvas().width() - palette->width()) / 2, 20)));
    palette->show();
}

/// The state that has the first selected node, and those of the selection that it has.
std::pair<const trace::State&, std::vector<NodeId>> selected(const Document& document)
{
    std::vector<NodeId> nodes = document.selection();
    const trace::State& state = *document.stateWith(nodes.front());
    std::erase_if(nodes, [&](NodeId node) { return !state.graph.contains(node); });
    return {state, std::move(nodes)};
}

bool copySelection(MainWindow& window)
{
    try {
        const auto [state, nodes] = selected(window.document());
        const QByteArray fragment = QByteArray::fromStdString(trace::fragmentOf(state.graph, nodes));
        auto* data = new QMimeData;
        data->setData(fragmentMimeType, fragment);
        data->setText(QString::fromUtf8(fragment));
        QApplication::clipboard()->setMimeData(data);
        return true;
    } catch (const Error& error) {
        window.messages().postError(QString::fromUtf8(error.what()));
        return false;
    }
}

void paste(MainWindow& window)
{
    const QMimeData* data = QApplication::clipboard()->mimeData();
    if (data != nullptr && data->hasFormat(fragmentMimeType) && window.document().isOpen()) {
        std::vector<NodeId> anchor = anchorOf(window);
        anchor.resize(std::min<std::size_t>(anchor.size(), 1));
        std::erase_if(anchor, [&](NodeId node) { return !window.document().graph().parent(node); });
        editNodes(window.document(), tr("Paste"), anchor,
                  {.verb = Verb::Paste, .text = data->data(fragmentMimeType).toStdString()});
    } else if (const auto request = data != nullptr ? requestFor(*data) : std::nullopt) {
        window.open(*request);
    } else {
        window.showStatus(tr("The clipboard holds no dump."));
    }
}

void openMade(Document& document, const QString& title, Graph graph)
{
    const QString dialect = oneLine(nameOf(graph.dialect()));
    document.open({.title = title, .format = dialect},
                  {.input = std::make_shared<const Graph>(std::move(graph)), .stages = defaultStages()});
}

void extractSelection(MainWindow& window)
{
    try {
        const auto [state, nodes] = selected(window.document());
        Graph graph = trace::extractNodes(state.graph, state.types, nodes);
        MainWindow& another = window.another();
        openMade(another.document(), tr("Part of %1").arg(window.document().source().title), std::move(graph));
        another.show();
    } catch (const Error& error) {
        window.messages().postError(QString::fromUtf8(error.what()));
    }
}

void addHistoryCommands(MainWindow& window)
{
    QAction* undo = window.document().undoStack().createUndoAction(&window, tr("&Undo"));
    QAction* redo = window.document().undoStack().createRedoAction(&window, tr("&Redo"));
    undo->setShortcut(QKeySequence::Undo);
    redo->setShortcuts({Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});
    window.menu(Menu::Edit).addActions({undo, redo});
    window.menu(Menu::Edit).addSeparator();
}

QList<QAction*> addClipboardCommands(MainWindow& window)
{
    Document& document = window.document();
    const QList<QAction*> commands{window.addCommand(Menu::Edit, tr("Cu&t"), Qt::CTRL | Qt::Key_X, Needs::Selection,
                                                     [&] {
                                                         if (copySelection(window))
                                                             editNodes(document, tr("Cut %1"), document.selection(),
                                                                       {Verb::Delete});
                                                     }),
                                   window.addCommand(Menu::Edit, tr("&Copy"), QKeySequence::Copy, Needs::Selection,
                                                     [&] { copySelection(window); }),
                                   window.addCommand(Menu::Edit, tr("&Paste nodes or a dump"), QKeySequence::Paste,
                                                     Needs::Nothing, [&] { paste(window); })};
    window.addCommand(Menu::Edit, tr("Select a&ll"), QKeySequence::SelectAll, Needs::Graph,
                      [&] { document.select(document.graph().nodes(window.canvas().options().block).toVector()); });
    window.menu(Menu::Edit).addSeparator();
    return commands;
}

QList<QAction*> addNodeCommands(MainWindow& window, NodeForm& form)
{
    Document& document = window.document();
    const auto onSelection = [&](const QString& text, const QKeySequence& key, const QString& description, Verb verb) {
        return window.addCommand(Menu::Edit, text, key, Needs::Selection, [&document, description, verb] {
            editNodes(document, description, document.selection(), {verb});
        });
    };
    QAction* add =
        window.addCommand(Menu::Edit, tr("&Add operator…"), Qt::Key_I, Needs::Graph, [&] { offerOperators(window); });
    QAction* change = window.addCommand(Menu::Edit, tr("R&ename or change"), Qt::Key_F2, Needs::Selection, [&] {
        window.showPanel(&form);
        form.setEditing(true);
        form.focusName();
    });
    QAction* remove = onSelection(tr("&Delete"), Qt::Key_Delete, tr("Delete %1"), Verb::Delete);
    // In the pipeline, the same key removes a stage.
    remove->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    window.canvas().addAction(remove);
    return {add,
            change,
            remove,
            onSelection(tr("&Bypass"), Qt::CTRL | Qt::Key_Delete, tr("Bypass %1"), Verb::Bypass),
            onSelection(tr("&Mark as output"), Qt::Key_O, tr("Return %1"), Verb::MarkOutput),
            onSelection(tr("Unmark as output"), Qt::SHIFT | Qt::Key_O, tr("Stop returning %1"), Verb::UnmarkOutput),
            onSelection(tr("Fu&se"), Qt::Key_G, tr("Fuse %1"), Verb::Fuse),
            onSelection(tr("U&nfuse"), Qt::SHIFT | Qt::Key_G, tr("Unfuse %1"), Verb::Unfuse),
            window.addCommand(Menu::Edit, tr("E&xtract as a new graph"), {}, Needs::Selection,
                              [&] { extractSelection(window); })};
}

NodeForm& addForm(MainWindow& window, Inspector& inspector)
{
    auto* form = new NodeForm(window.document());
    auto* button = new QPushButton(tr("Edit"));
    button->setCheckable(true);
    button->setFocusPolicy(Qt::TabFocus);
    inspector.setForm(form, button);
    QObject::connect(button, &QPushButton::toggled, form, &NodeForm::setEditing);
    QObject::connect(form, &NodeForm::editingChanged, button, [button, &window](bool editing) {
        button->setChecked(editing);
        if (!editing)
            window.canvas().setFocus();
    });
    return *form;
}

void connectWiring(MainWindow& window)
{
    Document& document = window.document();
    window.canvas().setConnectable(true);
    QObject::connect(&window.canvas(), &GraphView::connectRequested, &window, [&document](ValueId value, Use use) {
        const Graph& graph = document.graph();
        const NodeId producer = graph.producer(value);
        if (!producer)
            return;
        const std::vector<ValueId>& results = graph.node(producer).results;
        const auto result = static_cast<std::size_t>(std::ranges::find(results, value) - results.begin());
        editNodes(document, tr("Connect %1").arg(oneLine(graph.value(value).name)), {producer, use.user},
                  {.verb = Verb::Connect, .result = result, .slot = use.slot});
    });
}

std::optional<Fix> findFix(Document& document, const lint::Finding& finding)
{
    const Graph& graph = document.graph();
    const NodeId node = finding.node;
    if (!node || !graph.contains(node))
        return std::nullopt;
    const auto fix = [&](const QString& label, const QString& description, Verb verb) {
        return Fix{label, [&document, description, node, verb] { editNodes(document, description, {node}, {verb}); }};
    };
    if (finding.rule == "dead-node")
        return fix(tr("Drop it"), tr("Drop %1"), Verb::Delete);
    if (finding.rule != "defined-before-use" || !finding.slot || *finding.slot >= graph.node(node).operands.size())
        return std::nullopt;
    const NodeId producer = graph.producer(graph.node(node).operands[*finding.slot]);
    if (producer && producer != node && ancestorIn(graph, graph.blockOf(producer), node))
        return fix(tr("Reorder"), tr("Reorder %1"), Verb::Reorder);
    return std::nullopt;
}

} // namespace

void installEditing(MainWindow& window)
{
    Document& document = window.document();
    addHistoryCommands(window);
    const QList<QAction*> clipboard = addClipboardCommands(window);
    QList<QAction*> onNodes = addNodeCommands(window, addForm(window, window.part<Inspector>()));
    onNodes += (new TensorFiles(window))->addCommands();
    window.menu(Menu::Edit).addSeparator();
    QObject::connect(&window, &MainWindow::contextMenuOpening, &window, [=](QMenu& menu, NodeId node) {
        menu.addActions(node ? onNodes + clipboard : QList{onNodes.front(), clipboard.back()});
        menu.addSeparator();
    });
    connectWiring(window);
    window.part<ProblemsPanel>().addFixFinder(
        [&document](const lint::Finding& finding) { return findFix(document, finding); });

    auto* rules = new RulesPanel(document);
    window.addTab(tr("Text"), new TextPanel(document));
    window.addTab(tr("Rules"), rules);
    window.addCommand(Menu::Passes, tr("&Edit the pattern rules"), {}, Needs::Graph, [&window, rules] {
        window.showPanel(rules);
        rules->editor().setFocus();
    });
    QAction* newGraph = window.addCommand(Menu::File, tr("&New graph"), QKeySequence::New, Needs::Nothing, [&window] {
        if (window.mayDiscard())
            openMade(window.document(), tr("Untitled"), trace::emptyGraph());
    });
    window.welcome().addCommand(tr("Start an empty graph"), newGraph);
    QMenu& file = window.menu(Menu::File);
    file.insertAction(file.actions().front(), newGraph);
}

} // namespace fuselens::ui
