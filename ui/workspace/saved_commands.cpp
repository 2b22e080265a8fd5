#include "ui/workspace/saved_commands.h"

#include <QMessageBox>
#include <QUndoStack>

namespace fuselens::ui {

bool acceptsCommands(QWidget& parent, const QStringList& commands)
{
    QMessageBox question(
        QMessageBox::Warning, MainWindow::tr("Run these commands?"),
        MainWindow::tr("They will run with your permissions. Run them only if you trust the workspace."),
        QMessageBox::Yes | QMessageBox::Cancel, &parent);
    question.setTextFormat(Qt::PlainText);
    question.setInformativeText("<pre style='white-space:pre-wrap'>" + commands.join('\n').toHtmlEscaped() + "</pre>");
    question.setDefaultButton(QMessageBox::Cancel);
    return question.exec() == QMessageBox::Yes;
}

SavedCommands::SavedCommands(MainWindow& window) : QObject(&window), window_(window)
{
    connect(&window.document(), &Document::pipelineChanged, this, &SavedCommands::review, Qt::QueuedConnection);
}

/// The stage refuses to run by itself. This takes the change back, and makes it again if the user accepts.
void SavedCommands::review()
{
    Document& document = window_.document();
    if (!consent_ || !document.isOpen())
        return;
    trace::Pipeline pipeline = document.pipeline();
    QStringList commands;
    for (trace::Stage& stage : pipeline.stages) {
        if (!stage.enabled || !consent_->isLackingFor(stage))
            continue;
        commands << QString::fromStdString(stage.behaviour()->commandLine().value_or(""));
        stage.action = stage.behaviour()->renewed();
    }
    if (commands.isEmpty())
        return;
    const QString description = document.undoStack().undoText();
    document.undoStack().undo();
    const std::shared_ptr<trace::Consent> asked = consent_;
    if (!acceptsCommands(window_, commands) || asked != consent_)
        return;
    for (const QString& command : commands)
        consent_->give(command.toStdString());
    document.change(description, std::move(pipeline));
}

} // namespace fuselens::ui
