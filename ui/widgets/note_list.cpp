#include "ui/widgets/note_list.h"

#include "ui/theme/theme.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>
#include <QMouseEvent>
#include <QPainter>
#include <QStyledItemDelegate>

namespace fuselens::ui {

namespace {

/// A longer list has one line a row, so that no row need be measured.
constexpr std::size_t longestWrappedList = 40;
constexpr int wrappedLines = 3;
constexpr QMargins margins(10, 3, 10, 3);

/// Where the parts of a Note go in a row.
struct Places {
    QRect mark, text, tail;
};

Places placesOf(const Note& note, const QRect& row, const QFontMetrics& metrics)
{
    const QRect room = row.marginsRemoved(margins);
    const int markWidth = metrics.height() + 4;
    const int tailWidth = std::min(metrics.horizontalAdvance(plainText(note.tail)) + 4, room.width() / 2);
    return {{room.left(), room.top(), markWidth, room.height()},
            room.adjusted(markWidth, 0, -tailWidth - margins.right(), 0),
            room.adjusted(room.width() - tailWidth, 0, 0, 0)};
}

bool isNameCharacter(const QString& text, qsizetype at)
{
    return at >= 0 && at < text.size() && (text[at].isLetterOrNumber() || text[at] == '_');
}

} // namespace

Passage linkNames(const QString& sentence, const std::vector<NamedLink>& links)
{
    Passage passage;
    qsizetype plainFrom = 0;
    for (qsizetype at = 0; at < sentence.size(); ++at) {
        if (isNameCharacter(sentence, at - 1))
            continue;
        const NamedLink* longest = nullptr;
        for (const NamedLink& link : links) {
            // A bare number or a single letter is more likely to be an extent or an article than the node.
            const bool distinct = link.name.size() > 1 && !link.name.front().isDigit();
            if (distinct && QStringView(sentence).mid(at).startsWith(link.name)
                && !isNameCharacter(sentence, at + link.name.size())
                && (longest == nullptr || link.name.size() > longest->name.size()))
                longest = &link;
        }
        if (longest == nullptr)
            continue;
        passage.push_back({sentence.mid(plainFrom, at - plainFrom)});
        passage.push_back(Span::link(longest->name, longest->follow));
        plainFrom = at + longest->name.size();
        at = plainFrom - 1;
    }
    passage.push_back({sentence.mid(plainFrom)});
    return passage;
}

class NoteList::Model : public QAbstractListModel {
public:
    using QAbstractListModel::QAbstractListModel;

    void reset(std::size_t count, std::function<Note(std::size_t)> noteAt)
    {
        beginResetModel();
        count_ = count;
        noteAt_ = std::move(noteAt);
        endResetModel();
    }

    Note noteAt(const QModelIndex& index) const { return noteAt_(static_cast<std::size_t>(index.row())); }
    int mostLines() const { return count_ > longestWrappedList ? 1 : wrappedLines; }
    int rowCount(const QModelIndex& parent = {}) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(count_);
    }

    QVariant data(const QModelIndex& index, int role) const override
    {
        if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::ToolTipRole))
            return {};
        const QString text = plainText(noteAt(index).text);
        return role == Qt::ToolTipRole ? plainTooltip(text) : text;
    }

private:
    std::size_t count_ = 0;
    std::function<Note(std::size_t)> noteAt_;
};

class NoteList::Delegate : public QStyledItemDelegate {
public:
    explicit Delegate(NoteList& list) : QStyledItemDelegate(&list), list_(list) {}

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        const Note note = list_.model_->noteAt(index);
        const int width = placesOf(note, list_.viewport()->rect(), option.fontMetrics).text.width();
        const PassageLayout text(note.text, option.font, width, list_.model_->mostLines());
        return QSize(0, text.height()).grownBy(margins);
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        if ((option.state & QStyle::State_Selected) != 0)
            painter->fillRect(option.rect, theme::colours().accent.pale);
        const Note note = list_.model_->noteAt(index);
        const Places places = placesOf(note, option.rect, option.fontMetrics);
        const auto draw = [&](const Passage& passage, const QRect& place, int lines) {
            PassageLayout(passage, option.font, place.width(), lines).draw(*painter, place.topLeft());
        };
        draw({note.mark}, places.mark, 1);
        draw(note.text, places.text, std::max(1, places.text.height() / PassageLayout::lineHeight(option.font)));
        draw(note.tail, places.tail, 1);
    }

private:
    NoteList& list_;
};

NoteList::NoteList(QWidget* parent) : QListView(parent), model_(new Model(this))
{
    setModel(model_);
    setItemDelegate(new Delegate(*this));
    setResizeMode(Adjust);
    setWordWrap(true);
    setMouseTracking(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollMode(ScrollPerPixel);
}

void NoteList::setNotes(std::size_t count, std::function<Note(std::size_t row)> noteAt, const QString& whenEmpty)
{
    whenEmpty_ = whenEmpty;
    setUniformItemSizes(count > longestWrappedList);
    model_->reset(count, std::move(noteAt));
    viewport()->update();
}

void NoteList::mark(std::size_t row)
{
    setCurrentIndex(model_->index(static_cast<int>(row)));
}

QPoint NoteList::placeOfTailLink(std::size_t row) const
{
    const QModelIndex index = model_->index(static_cast<int>(row));
    const Note note = model_->noteAt(index);
    const QRect tail = placesOf(note, visualRect(index), fontMetrics()).tail;
    return tail.topLeft() + PassageLayout(note.tail, font(), tail.width(), 1).placeOf(note.tail.size() - 1);
}

std::function<void()> NoteList::linkAt(QPoint point) const
{
    const QModelIndex index = indexAt(point);
    if (!index.isValid())
        return {};
    const Note note = model_->noteAt(index);
    const Places places = placesOf(note, visualRect(index), fontMetrics());
    if (places.tail.contains(point))
        return PassageLayout(note.tail, font(), places.tail.width(), 1).linkAt(point - places.tail.topLeft());
    return PassageLayout(note.text, font(), places.text.width(), model_->mostLines())
        .linkAt(point - places.text.topLeft());
}

void NoteList::paintEvent(QPaintEvent* event)
{
    QListView::paintEvent(event);
    if (model_->rowCount() > 0)
        return;
    QPainter painter(viewport());
    painter.setPen(colourOf(Ink::Muted));
    painter.drawText(viewport()->rect().adjusted(margins.left(), 8, -margins.right(), 0), Qt::TextWordWrap, whenEmpty_);
}

void NoteList::mouseMoveEvent(QMouseEvent* event)
{
    viewport()->setCursor(linkAt(event->pos()) ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void NoteList::mousePressEvent(QMouseEvent* event)
{
    const auto follow = linkAt(event->pos());
    const QModelIndex index = indexAt(event->pos());
    QListView::mousePressEvent(event);
    if (event->button() != Qt::LeftButton || !index.isValid())
        return;
    if (follow)
        follow();
    else
        emit chosen(static_cast<std::size_t>(index.row()));
}

void NoteList::keyPressEvent(QKeyEvent* event)
{
    const QModelIndex before = currentIndex();
    if (event->key() == Qt::Key_Return && before.isValid()) {
        const Note note = model_->noteAt(before);
        if (!note.tail.empty() && note.tail.back().follow)
            note.tail.back().follow();
        return;
    }
    QListView::keyPressEvent(event);
    if (currentIndex() != before && currentIndex().isValid())
        emit chosen(static_cast<std::size_t>(currentIndex().row()));
}

void NoteList::contextMenuEvent(QContextMenuEvent* event)
{
    if (!currentIndex().isValid())
        return;
    QMenu menu;
    menu.addAction(tr("Copy"), [text = currentIndex().data().toString()] { QApplication::clipboard()->setText(text); });
    menu.exec(event->globalPos());
}

} // namespace fuselens::ui
