#include "ui/accuracy/definitions.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/sources/definitions.h"
#include "ui/theme/theme.h"
#include "ui/widgets/passage.h"
#include "ui/window/main_window.h"

#include <QBoxLayout>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QMenu>
#include <QPlainTextEdit>
#include <QPushButton>

namespace fuselens::ui {

DefinitionsDialog::DefinitionsDialog(const QString& text, QWidget* parent)
    : QDialog(parent), editor_(new QPlainTextEdit(text)), note_(new PassageLabel(4))
{
    setWindowTitle(tr("Operator definitions"));
    editor_->setFont(theme::monospaceFont());
    editor_->setLineWrapMode(QPlainTextEdit::NoWrap);
    editor_->setAccessibleName(tr("Definitions"));
    note_->setPassage({{tr("Each subroutine says what an unknown operator computes, in the graph's own operators. It "
                           "applies to the calls that have the same literal arguments. Graphs are still saved with "
                           "the original calls."),
                        Ink::Muted}});
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    connect(buttons->addButton(tr("&Load…"), QDialogButtonBox::ResetRole), &QPushButton::clicked, this,
            &DefinitionsDialog::load);
    connect(buttons->addButton(tr("&Save as…"), QDialogButtonBox::ResetRole), &QPushButton::clicked, this,
            &DefinitionsDialog::save);
    connect(buttons, &QDialogButtonBox::accepted, this, &DefinitionsDialog::submitted);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(editor_, 1);
    layout->addWidget(note_);
    layout->addWidget(buttons);
    resize(100 * fontMetrics().averageCharWidth(), 26 * fontMetrics().height());
}

QString DefinitionsDialog::text() const
{
    return editor_->toPlainText();
}

void DefinitionsDialog::refuse(const QString& reason)
{
    note_->setPassage({{reason, Ink::Error}});
}

void DefinitionsDialog::load()
try {
    const QString path =
        QFileDialog::getOpenFileName(this, tr("Load definitions"), {}, tr("Definitions (*.flg);;All (*)"));
    if (path.isEmpty())
        return;
    // This way Undo brings back what was there.
    const QString loaded = QString::fromStdString(readFile(path.toStdString()));
    editor_->selectAll();
    editor_->insertPlainText(loaded);
} catch (const Error& error) {
    refuse(QString::fromUtf8(error.what()));
}

void DefinitionsDialog::save()
try {
    const QString path =
        QFileDialog::getSaveFileName(this, tr("Save the definitions"), "definitions.flg", tr("Definitions (*.flg)"));
    if (!path.isEmpty())
        writeFile(path.toStdString(), text().toStdString());
} catch (const Error& error) {
    refuse(QString::fromUtf8(error.what()));
}

Definitions::Definitions(MainWindow& window) : QObject(&window), window_(window), job_(window.document().jobs())
{
    window.addCommand(Menu::Debug, tr("Operator defi&nitions…"), {}, Needs::Graph, [this] { edit({}); });
    connect(&window, &MainWindow::contextMenuOpening, this, &Definitions::fillContextMenu);
}

void Definitions::fillContextMenu(QMenu& menu, NodeId node)
{
    const trace::State* state = node ? window_.document().stateWith(node) : nullptr;
    if (state == nullptr || !trace::isDefinable(state->graph, node))
        return;
    menu.addSeparator();
    if (const std::optional<std::size_t> position = positionOfRewrite(node))
        menu.addAction(tr("Define it as what it replaced"), this,
                       [this, node, at = *position] { defineAsReplaced(node, at); });
    menu.addAction(tr("Write its definition…"), this,
                   [this, outline = trace::blankDefinition(state->graph, node)] { edit(outline); });
}

std::optional<std::size_t> Definitions::positionOfRewrite(NodeId node) const
{
    const trace::Trace& trace = window_.document().trace();
    for (std::size_t position = window_.document().position(); position > 0; --position) {
        const Step& step = trace.step(position - 1);
        if (std::ranges::count(step.produced, node) > 0)
            return step.consumed.empty() ? std::nullopt : std::optional(position);
        if (std::ranges::count(step.changed, node) == 0)
            continue;
        const trace::Cursor cursor(window_.document().cursor().sharedTrace(), position);
        if (cursor.before().graph.node(node).op != cursor.after().graph.node(node).op)
            return position;
    }
    return std::nullopt;
}

void Definitions::defineAsReplaced(NodeId node, std::size_t position)
{
    const Document& document = window_.document();
    apply(
        [trace = document.cursor().sharedTrace(), text = document.pipeline().declarations.definitions, node, position] {
            const trace::Cursor cursor(trace, position);
            const Graph& after = cursor.after().graph;
            return trace::withDefinition(text, after, trace::definitionAsReplaced(cursor.before().graph, after, node));
        },
        nullptr);
}

void Definitions::edit(const std::string& addition)
{
    const Document& document = window_.document();
    const std::string text =
        trace::withDefinition(document.pipeline().declarations.definitions, document.graph(), addition);
    auto* dialog = new DefinitionsDialog(QString::fromStdString(text), &window_);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(&document, &Document::opened, dialog, &QDialog::reject);
    connect(dialog, &QDialog::rejected, this, [this] { job_.cancel(); });
    connect(dialog, &DefinitionsDialog::submitted, this, [this, dialog] {
        // An empty text would leave the definitions as they are.
        apply([written = trace::withDefinition(dialog->text().toStdString(), window_.document().graph(),
                                               {})] { return written; },
              dialog);
    });
    dialog->open();
}

void Definitions::apply(std::function<std::string()> text, const QPointer<DefinitionsDialog>& dialog)
{
    job_.onFailed = [this, dialog](const QString& reason) {
        dialog ? dialog->refuse(reason) : window_.messages().postError(reason);
    };
    job_.start(
        tr("Defining operators"),
        [pipeline = window_.document().pipeline(), text = std::move(text)](const Progress&) {
            return trace::redeclared(pipeline, {.definitions = text()}, {});
        },
        [this, dialog](trace::Pipeline pipeline) {
            if (dialog)
                dialog->accept();
            window_.document().change(tr("Define operators"), std::move(pipeline));
            window_.showStatus(tr("Defined. Debug ▸ Operator definitions has the text."));
        });
}

} // namespace fuselens::ui
