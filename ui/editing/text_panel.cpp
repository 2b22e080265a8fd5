#include "ui/editing/text_panel.h"

#include "core/editing/renewal.h"
#include "core/sources/workspace.h"
#include "ui/widgets/passage.h"

#include <QCheckBox>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QShortcut>

#include <unordered_set>

namespace fuselens::ui {

namespace {

constexpr int steppingPause = 80, typingPause = 300;

} // namespace

TextPanel::TextPanel(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), editor_(new CodeEditor),
      diff_(new QCheckBox(tr("Show the Step as a diff"))), status_(new PassageLabel(1)),
      revert_(new QPushButton(tr("Revert"))), apply_(new QPushButton(tr("Apply"))),
      job_(document.jobs(), Jobs::Kind::Background)
{
    editor_->setObjectName("graph-text");
    diff_->setFocusPolicy(Qt::TabFocus);
    apply_->setProperty("primary", true);
    apply_->setToolTip(tr("Ctrl+Enter"));
    editor_->placeIn(*this, status_, {diff_, revert_, apply_});

    pause_.setSingleShot(true);
    job_.onFailed = [this](const QString& message) { refreshBar(message, true); };
    connect(&pause_, &QTimer::timeout, this, &TextPanel::catchUp);
    connect(editor_, &CodeEditor::typed, this, &TextPanel::beginDraft);
    connect(editor_, &CodeEditor::lineChosen, this, &TextPanel::selectLine);
    connect(diff_, &QCheckBox::toggled, this, &TextPanel::outdate);
    connect(revert_, &QPushButton::clicked, this, &TextPanel::dropDraft);
    connect(apply_, &QPushButton::clicked, this, [this] { checkDraft(true); });
    connect(new QShortcut(Qt::CTRL | Qt::Key_Return, this, nullptr, nullptr, Qt::WidgetWithChildrenShortcut),
            &QShortcut::activated, apply_, &QPushButton::click);
    connect(&document, &Document::opened, this, [this] {
        editor_->showText({});
        dropDraft();
    });
    connect(&document, &Document::moved, this, &TextPanel::outdate);
    connect(&document, &Document::selectionChanged, this, [this] { markSelection(!selecting_); });
    refreshBar();
}

void TextPanel::showEvent(QShowEvent*)
{
    catchUp();
}

void TextPanel::outdate()
{
    outdated_ = true;
    if (drafting_)
        return;
    job_.cancel();
    pause_.start(steppingPause);
}

void TextPanel::catchUp()
{
    if (!document_.isOpen() || !isVisible())
        return;
    if (drafting_)
        checkDraft(false);
    else if (outdated_)
        list();
}

void TextPanel::list()
{
    const bool diff = diff_->isChecked();
    job_.start(
        {},
        [cursor = document_.cursor(), diff](const Progress& progress) {
            return diff ? diffOf(cursor, progress) : listingOf(cursor.after(), progress);
        },
        [this, diff](Listing listing) {
            outdated_ = false;
            listedPosition_ = document_.position();
            links_ = std::move(listing.links);
            editor_->setReadOnly(diff);
            editor_->setDiff(diff);
            editor_->showText(listing.text);
            editor_->setUnderlines(std::move(listing.underlines));
            markSelection(!diff);
            if (diff)
                editor_->goToLine(1);
            refreshBar();
        });
}

void TextPanel::markSelection(bool scroll)
{
    if (outdated_ || drafting_ || !isVisible()) {
        outdated_ = outdated_ || !isVisible();
        return;
    }
    std::unordered_set<NodeId> wanted(document_.selection().begin(), document_.selection().end());
    if (const NodeId current = document_.currentNode())
        wanted.insert(current);
    std::vector<int> lines;
    for (std::size_t index = 0; index < links_.lines.size(); ++index) {
        if (wanted.contains(links_.lines[index]))
            lines.push_back(static_cast<int>(index) + 1);
    }
    if (scroll && !lines.empty())
        editor_->goToLine(lines.front());
    editor_->setMarkedLines(std::move(lines));
}

void TextPanel::selectLine(int line)
{
    const auto index = static_cast<std::size_t>(line) - 1;
    if (outdated_ || drafting_ || index >= links_.lines.size() || !links_.lines[index])
        return;
    const QScopedValueRollback guard(selecting_, true);
    document_.reveal({links_.lines[index]});
}

void TextPanel::beginDraft()
{
    job_.cancel();
    if (!std::exchange(drafting_, true)) {
        editor_->setMarkedLines({});
        refreshBar();
    }
    pause_.start(typingPause);
    emit draftChanged();
}

std::optional<trace::DraftText> TextPanel::draft() const
{
    if (!drafting_)
        return std::nullopt;
    return trace::DraftText{editor_->toPlainText().toStdString(), listedPosition_, links_.held};
}

void TextPanel::restoreDraft(const trace::DraftText& draft)
{
    diff_->setChecked(false);
    listedPosition_ = draft.position;
    links_ = {{}, draft.held};
    editor_->setReadOnly(false);
    editor_->setDiff(false);
    editor_->showText(QString::fromStdString(draft.text));
    beginDraft();
}

void TextPanel::checkDraft(bool thenApply)
{
    if (!drafting_)
        return;
    pause_.stop();
    job_.start(
        {},
        [text = editor_->toPlainText(), held = links_.held, options = document_.pipeline().lintOptions](
            const Progress& progress) { return readDraft(text, held, options, progress); },
        [this, thenApply](const Draft& draft) {
            editor_->setUnderlines(draft.underlines);
            const bool faulty = !draft.underlines.empty() && draft.underlines.front().isError;
            refreshBar(faulty
                           ? tr("Line %1: %2").arg(draft.underlines.front().line).arg(draft.underlines.front().message)
                           : tr("The graph changes when you apply this."),
                       faulty);
            if (thenApply && draft.graph)
                apply(draft.graph);
        });
}

void TextPanel::apply(const std::shared_ptr<const Graph>& graph)
{
    document_.seek(listedPosition_);
    document_.edit(tr("Edit the text"), trace::textEdit(graph));
    // The draft stays on screen until the edit has been made, so that the old text does not flash by.
    connect(
        &document_, &Document::settled, this,
        [this, revision = editor_->document()->revision()] {
            if (drafting_ && editor_->document()->revision() == revision)
                dropDraft();
        },
        Qt::SingleShotConnection);
}

void TextPanel::dropDraft()
{
    drafting_ = false;
    editor_->setUnderlines({});
    refreshBar();
    outdate();
    emit draftChanged();
}

void TextPanel::refreshBar(const QString& status, bool isError)
{
    const QString usual = diff_->isChecked() || drafting_ ? QString() : tr("Type here to change the graph.");
    status_->setPassage({{status.isEmpty() ? usual : status, isError ? Ink::Error : Ink::Muted}});
    diff_->setVisible(!drafting_);
    revert_->setVisible(drafting_);
    apply_->setVisible(drafting_);
}

} // namespace fuselens::ui
