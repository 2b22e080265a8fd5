#include "ui/explore/search_field.h"

#include "core/ir/traversal.h"
#include "ui/canvas/graph_view.h"
#include "ui/document/document.h"
#include "ui/explore/search.h"
#include "ui/scene/folder.h"

namespace fuselens::ui {
namespace {

constexpr int pauseMilliseconds = 120;
const char* const help =
    "<qt>Finds names, operators, types, scopes and source lines. Narrow it with <b>name:</b>, <b>op:</b>, "
    "<b>type:</b>, <b>scope:</b> or <b>source:</b>, or write a <b>/regular expression/</b>. Enter goes to the next "
    "match, and Shift+Enter to the previous.</qt>";

} // namespace

SearchField::SearchField(Document& document, GraphView& view)
    : document_(document), view_(view), count_(new QLabel(this)), job_(document.jobs(), Jobs::Kind::Background)
{
    setObjectName("search");
    setAccessibleName("Search nodes");
    setPlaceholderText("Search  " + QKeySequence(QKeySequence::Find).toString(QKeySequence::NativeText));
    setMinimumWidth(130);
    setMaximumWidth(240);
    count_->setObjectName("searchCount");
    count_->setProperty("role", "muted");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 7, 0);
    row->addWidget(count_, 0, Qt::AlignRight);
    showCount();

    pause_.setSingleShot(true);
    pause_.setInterval(pauseMilliseconds);
    connect(&pause_, &QTimer::timeout, this, &SearchField::search);
    connect(this, &QLineEdit::textChanged, &pause_, qOverload<>(&QTimer::start));
    connect(&document, &Document::opened, this, [this] {
        folder_.reset();
        matches_.clear();
        clear();
    });
    connect(&document, &Document::moved, this, [this] {
        if (!text().isEmpty())
            pause_.start();
    });
    connect(&document, &Document::selectionChanged, this, [this] {
        if (!matches_.empty())
            showCount();
    });
}

void SearchField::search()
{
    const Query query(text());
    if (!document_.isOpen() || query.isEmpty() || !query.fault().isEmpty()) {
        job_.cancel();
        waitingMove_.reset();
        matches_.clear();
        view_.setMatches({});
        showCount(query.fault());
        emit searched(false);
        return;
    }
    job_.start(
        "Searching",
        [query, cursor = document_.cursor(), kept = folder_](const Progress& progress) {
            const bool current = kept && &kept->trace() == &cursor.trace();
            const auto folder =
                current ? kept : std::make_shared<const Folder>(cursor.sharedTrace(), kept.get(), progress);
            return std::pair(folder, query.find(cursor.after(), *folder, progress));
        },
        [this](std::pair<std::shared_ptr<const Folder>, std::vector<NodeId>> found) {
            std::tie(folder_, matches_) = std::move(found);
            view_.setMatches(matches_);
            showCount();
            emit searched(true);
            if (const std::optional<bool> forward = std::exchange(waitingMove_, std::nullopt))
                QTimer::singleShot(0, this, [this, forward] { goToMatch(*forward); });
        });
}

void SearchField::showCount(const QString& fault)
{
    const std::vector<NodeId>& selection = document_.selection();
    const auto current = selection.size() == 1 ? std::ranges::find(matches_, selection.front()) : matches_.end();
    const QString total = QLocale(QLocale::English).toString(static_cast<qulonglong>(matches_.size()));
    if (!fault.isEmpty() || text().trimmed().isEmpty())
        count_->setText(fault.isEmpty() ? "" : "bad pattern");
    else if (current != matches_.end())
        count_->setText(QString("%1 of %2").arg(current - matches_.begin() + 1).arg(total));
    else
        count_->setText(matches_.empty() ? "none" : total);
    setToolTip(fault.isEmpty() ? help : "<qt>" + fault.toHtmlEscaped() + "</qt>");
    setTextMargins(0, 0, count_->text().isEmpty() ? 0 : count_->sizeHint().width() + 4, 0);
}

void SearchField::goToMatch(bool forward)
{
    if (pause_.isActive() || job_.isRunning()) {
        waitingMove_ = forward;
        return;
    }
    if (matches_.empty() || !document_.isOpen())
        return;
    const Graph& graph = document_.graph();
    const NodeId here = document_.selection().empty() ? NodeId() : document_.selection().front();
    const auto ahead = [&](NodeId match) { return match == here ? forward : comesFirst(graph, match, here); };
    const auto later = graph.contains(here) ? std::ranges::partition_point(matches_, ahead) : matches_.begin();
    const auto index = static_cast<std::size_t>(later - matches_.begin()) + (forward ? 0 : matches_.size() - 1);
    document_.reveal({matches_[index % matches_.size()]});
}

void SearchField::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
        goToMatch(!event->modifiers().testFlag(Qt::ShiftModifier));
    } else if (event->key() == Qt::Key_Escape) {
        clear();
        view_.setFocus();
    } else {
        QLineEdit::keyPressEvent(event);
    }
}

} // namespace fuselens::ui
