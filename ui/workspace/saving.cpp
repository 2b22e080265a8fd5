#include "ui/workspace/saving.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/output_file.h"
#include "core/editing/renewal.h"
#include "core/lint/model_rules.h"
#include "ui/canvas/graph_view.h"
#include "ui/editing/graph_edits.h"
#include "ui/editing/text_panel.h"
#include "ui/widgets/passage.h"
#include "ui/widgets/paths.h"
#include "ui/workspace/saved_commands.h"

#include <QDir>
#include <QEventLoop>
#include <QFileDialog>
#include <QMenu>
#include <QMessageBox>
#include <QPushButton>
#include <QUndoStack>

namespace fuselens::ui {

using trace::Commands;
using trace::Workspace;
using trace::workspaceExtension;

namespace {

/// In the order of Sides.
constexpr std::array<std::string_view, 3> sideNames{"both", "before", "after"};

Sides sidesNamed(std::string_view name)
{
    const auto* found = std::ranges::find(sideNames, name);
    return found == sideNames.end() ? Sides::Both : static_cast<Sides>(found - sideNames.begin());
}

QStringList listOf(const std::vector<std::string>& texts)
{
    QStringList list;
    std::ranges::transform(texts, std::back_inserter(list), QString::fromStdString);
    return list;
}

} // namespace

/// The thread that reads fills in `bytes` and `workspace`, which are looked at only once `isRead`.
struct Saving::Opening {
    QString path;
    Origin origin;
    Landing landing;
    std::shared_ptr<const std::string> bytes{};
    std::optional<FileStamp> stamp{};
    Workspace workspace{};
    std::atomic<bool> isRead = false;

    bool isShownIn(const Document& document) const
    {
        return isRead && workspace.pipeline.input == document.pipeline().input;
    }
};

Saving::Saving(MainWindow& window)
    : QObject(&window), window_(window), document_(window.document()), text_(window.part<TextPanel>()),
      commands_(new SavedCommands(window)), workspaceJob_(document_.jobs(), Jobs::Kind::Saving),
      graphJob_(document_.jobs(), Jobs::Kind::Saving)
{
    window.menu(Menu::File).addSeparator();
    window.addCommand(Menu::File, tr("&Save workspace"), QKeySequence::Save, Needs::Graph,
                      [this] { chooseAndSaveWorkspace(false); });
    window.addCommand(Menu::File, tr("Save workspace &as…"), Qt::CTRL | Qt::SHIFT | Qt::Key_S, Needs::Graph,
                      [this] { chooseAndSaveWorkspace(true); });
    window.addCommand(Menu::File, tr("Save this &graph as…"), Qt::CTRL | Qt::ALT | Qt::Key_S, Needs::Graph,
                      [this] { chooseAndSaveGraph(); });
    window.menu(Menu::File).addSeparator();

    for (Job* job : {&workspaceJob_, &graphJob_}) {
        job->onCancelled = [this] { emit finished(); };
        job->onFailed = [this](const QString& why) {
            window_.messages().post({tr("Nothing was saved. %1").arg(why), Message::Tone::Error, {}, "save"});
            emit finished();
        };
    }
    connect(this, &Saving::workChanged, &window, [this] { window_.setWindowModified(hasUnsavedWork()); });
    connect(&document_.undoStack(), &QUndoStack::cleanChanged, this, &Saving::workChanged);
    connect(&document_.undoStack(), &QUndoStack::indexChanged, this, [this] {
        ++changes_;
        emit workChanged();
    });
    connect(&text_, &TextPanel::draftChanged, this, &Saving::workChanged);
    connect(&document_, &Document::opened, this, &Saving::greet);
    connect(&document_, &Document::settled, this, &Saving::restoreView);
}

bool Saving::hasUnsavedDraft() const
{
    if (!savedDraft_ || !text_.hasDraft())
        return savedDraft_ || text_.hasDraft();
    return text_.editor().toPlainText().toStdString() != savedDraft_;
}

bool Saving::hasUnsavedWork() const
{
    if (document_.isOpen() && hasUnsavedDraft())
        return true;
    if (!document_.isOpen() || document_.undoStack().isClean())
        return false;
    const trace::Request& request = document_.source().request;
    const trace::Pipeline& pipeline = document_.pipeline();
    return !document_.source().workspacePath.isEmpty() || (request.paths.empty() && !request.pasted)
        || pipeline.passOptions.rules || countWith(pipeline.stages, &trace::StageTraits::isUsersOwn) > 0;
}

bool Saving::mayDiscard()
{
    const auto awaitSave = [this] {
        while (workspaceJob_.isRunning()) {
            QEventLoop loop;
            connect(this, &Saving::finished, &loop, &QEventLoop::quit);
            loop.exec(QEventLoop::ExcludeUserInputEvents);
        }
    };
    awaitSave();

    if (!hasUnsavedWork())
        return true;
    QMessageBox question(QMessageBox::Question, tr("Unsaved work"),
                         tr("Save your changes to %1?").arg(document_.source().title),
                         QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, &window_);
    question.setTextFormat(Qt::PlainText);
    question.setDefaultButton(QMessageBox::Save);
    if (text_.hasDraft() && hasUnsavedDraft()) {
        window_.showPanel(&text_);
        question.setInformativeText(
            tr("What you typed under Text has not been applied. A workspace keeps it as it is."));
    }
    const int answer = question.exec();
    if (answer != QMessageBox::Save || !chooseAndSaveWorkspace(false))
        return answer == QMessageBox::Discard;
    awaitSave();
    return !hasUnsavedWork();
}

std::function<std::string(const Progress&)> Saving::snapshot(std::shared_ptr<trace::WeightsFile> weights) const
{
    return [workspace = Workspace{document_.source().title.toStdString(), document_.source().format.toStdString(),
                                  document_.pipeline()},
            cursor = document_.cursor(), selection = editableSelection(document_), sides = window_.canvas().sides(),
            draft = text_.draft(), weights = std::move(weights)](const Progress& progress) mutable {
        workspace.view = {cursor.position(), trace::namesOf(cursor.after().graph, selection),
                          std::string(sideNames.at(static_cast<std::size_t>(sides))), draft};
        return weights ? writeWorkspace(workspace, &cursor.trace(), *weights, progress)
                       : writeWorkspace(workspace, &cursor.trace(), progress);
    };
}

void Saving::saveWorkspace(const QString& path)
{
    startSaving(path, std::nullopt);
}

void Saving::startSaving(const QString& path, std::optional<FileStamp> expected)
{
    // Two saves at once could reach the disk in the wrong order.
    if (workspaceJob_.isRunning()) {
        window_.showStatus(tr("The last save is still under way."));
        return;
    }
    workspaceJob_.start(
        tr("Saving %1").arg(QFileInfo(path).fileName()),
        [write = snapshot(), file = pathOfText(path), expected](const Progress& progress) {
            const std::string bytes = write(progress);
            progress.check();
            OutputFile output(file);
            output.write(bytes);
            if (const auto found = stampOf(file); expected && found && found != expected)
                throw Error({file}, "something else saved it meanwhile");
            output.commit();
            return stampOf(file);
        },
        [this, path, changes = changes_, openings = openings_,
         draft = text_.draft()](const std::optional<FileStamp>& stamp) {
            if (openings == openings_) {
                stamp_ = stamp;
                savedDraft_ = draft ? std::optional(draft->text) : std::nullopt;
                document_.setWorkspacePath(path);
                if (changes == changes_)
                    document_.undoStack().setClean();
                emit workChanged();
            }
            window_.messages().dismiss("save");
            window_.showStatus(
                (draft ? tr("Saved %1, with the text that you have yet to apply.") : tr("Saved %1.")).arg(path));
            emit finished();
        });
}

void Saving::saveGraph(const QString& path, const std::string& format)
{
    graphJob_.start(
        tr("Saving %1").arg(QFileInfo(path).fileName()),
        [state = document_.cursor().after(), path, format](const Progress&) {
            formats::save(trace::withTypedOutputs(state.graph), pathOfText(path), format);
            for (const lint::Finding& finding : state.findings.all(state.graph)) {
                if (finding.isError() || finding.rule == lint::invalidModelRule)
                    return finding.message;
            }
            return std::string();
        },
        [this, path, hasDraft = text_.hasDraft()](const std::string& problem) {
            window_.messages().dismiss("save");
            window_.showStatus(tr("Saved %1.").arg(path));
            const QString caveat = hasDraft ? tr("without the text that you have yet to apply.")
                : problem.empty()           ? QString()
                                            : tr("but the graph has a problem: %1").arg(oneLine(problem));
            if (!caveat.isEmpty())
                window_.messages().post(
                    {tr("Saved %1, %2").arg(QFileInfo(path).fileName(), caveat), Message::Tone::Warning, {}, "save"});
            emit finished();
        });
}

QString Saving::suggestedPath(const QString& extension) const
{
    const Source& source = document_.source();
    const QString opened =
        source.request.paths.empty() ? source.workspacePath : QString::fromStdString(source.request.paths.front());
    const QDir folder = opened.isEmpty() || opened.startsWith(':') ? QDir() : QFileInfo(opened).dir();
    return folder.filePath(QFileInfo(source.title).baseName() + extension);
}

bool Saving::chooseAndSaveWorkspace(bool askForPath)
{
    QString path = document_.source().workspacePath;
    const std::optional<FileStamp> found = stampOf(pathOfText(path));
    if (!askForPath && found && found != stamp_ && !workspaceJob_.isRunning()) {
        QMessageBox question(
            QMessageBox::Warning, tr("The workspace has changed"),
            tr("Another window or program has saved %1 since this window read it.").arg(QFileInfo(path).fileName()),
            QMessageBox::Cancel, &window_);
        question.setTextFormat(Qt::PlainText);
        question.setDefaultButton(question.addButton(tr("Save as…"), QMessageBox::AcceptRole));
        const QAbstractButton* overwrite = question.addButton(tr("Overwrite"), QMessageBox::DestructiveRole);
        if (question.exec() == QMessageBox::Cancel)
            return false;
        askForPath = question.clickedButton() != overwrite;
    }
    if (askForPath || path.isEmpty()) {
        QFileDialog dialog(&window_, tr("Save the workspace"),
                           path.isEmpty() ? suggestedPath(workspaceExtension) : path,
                           tr("Fuselens workspace (*.fuselens)"));
        dialog.setAcceptMode(QFileDialog::AcceptSave);
        dialog.setDefaultSuffix(workspaceExtension);
        if (dialog.exec() != QDialog::Accepted)
            return false;
        saveWorkspace(dialog.selectedFiles().front());
    } else {
        startSaving(path, found);
    }
    return true;
}

void Saving::chooseAndSaveGraph()
{
    const std::vector<formats::FileKind> kinds = formats::writableKinds(document_.graph().dialect());
    QStringList filters;
    for (const formats::FileKind& kind : kinds)
        filters << QString::fromStdString(kind.description + " (*" + kind.extensions.front() + ')');
    QFileDialog dialog(&window_, tr("Save the graph after Step %1").arg(document_.position()),
                       suggestedPath(QStringLiteral("_step%1").arg(document_.position())));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setNameFilters(filters);
    const auto chosenKind = [&] {
        return kinds.at(static_cast<std::size_t>(std::max<qsizetype>(filters.indexOf(dialog.selectedNameFilter()), 0)));
    };
    const auto followFilter = [&] { dialog.setDefaultSuffix(QString::fromStdString(chosenKind().extensions.front())); };
    connect(&dialog, &QFileDialog::filterSelected, this, followFilter);
    // The graph's own dialect follows .flg.
    dialog.selectNameFilter(filters.value(1, filters.front()));
    followFilter();
    if (dialog.exec() != QDialog::Accepted)
        return;
    const QString path = dialog.selectedFiles().front();
    const bool asFiltered = path.endsWith(QString::fromStdString(chosenKind().extensions.front()));
    saveGraph(path, asFiltered ? chosenKind().format : std::string());
}

void Saving::openWorkspace(const QString& path, Origin origin, Landing landing, Commands commands)
{
    openBytes(std::make_shared<Opening>(path, origin, std::move(landing)), commands);
}

void Saving::openBytes(std::shared_ptr<Opening> opening, Commands commands)
{
    opening_ = opening;
    document_.open(
        QFileInfo(opening->path).fileName(),
        [opening, commands](const Progress& progress) {
            const std::string path = pathOfText(opening->path);
            if (!opening->bytes) {
                opening->stamp = stampOf(path);
                opening->bytes = std::make_shared<const std::string>(readFile(path));
            }
            const Workspace& workspace = opening->workspace = readWorkspace(*opening->bytes, path, commands, progress);
            Source source{.title = QString::fromStdString(workspace.title),
                          .format = QString::fromStdString(workspace.format),
                          .notices = listOf(workspace.notices)};
            if (opening->origin == Origin::Saved)
                source.workspacePath = absolutePath(opening->path);
            opening->isRead = true;
            return std::pair(source, workspace.pipeline);
        },
        [opening](const trace::Trace& trace) {
            return opening->landing ? opening->landing(trace) : opening->workspace.view.position;
        });
}

void Saving::greet()
{
    ++openings_;
    if (opening_ && !opening_->isShownIn(document_))
        opening_.reset();
    commands_->setConsent(opening_ ? opening_->workspace.consent : nullptr);
    stamp_ = opening_ ? opening_->stamp : std::nullopt;
    savedDraft_.reset();
    if (opening_) {
        window_.canvas().setSides(sidesNamed(opening_->workspace.view.sides));
        if (const std::optional<trace::DraftText>& draft = opening_->workspace.view.draft) {
            savedDraft_ = draft->text;
            text_.restoreDraft(*draft);
            window_.showPanel(&text_);
        }
        if (opening_->origin == Origin::Recovered)
            document_.undoStack().resetClean();
    }
    if (opening_ && !opening_->workspace.withheld.empty()) {
        // The bytes that the user has judged are what runs, whatever the file holds by then.
        const auto run = [this,
                          again = std::make_shared<Opening>(opening_->path, opening_->origin, opening_->landing,
                                                            opening_->bytes, opening_->stamp)] {
            if (again->origin == Origin::Recovered && document_.undoStack().count() == 0)
                document_.undoStack().setClean();
            if (mayDiscard())
                openBytes(again, Commands::Run);
        };
        const auto ask = [this, run, commands = listOf(opening_->workspace.withheld)] {
            if (acceptsCommands(window_, commands))
                run();
        };
        window_.messages().post({tr("This workspace runs external commands, which have been switched off: %1")
                                     .arg(listOf(opening_->workspace.withheld).join("; ").simplified()),
                                 Message::Tone::Warning,
                                 {{tr("Run them…"), ask}},
                                 "commands"});
    }
    emit workChanged();
}

void Saving::restoreView()
{
    const std::shared_ptr<Opening> opening = std::exchange(opening_, nullptr);
    if (opening && opening->isShownIn(document_) && document_.position() == opening->workspace.view.position)
        document_.reveal(trace::nodesNamed(document_.graph(), opening->workspace.view.selection));
}

} // namespace fuselens::ui
