#include "ui/pipeline/pipeline_tree.h"

#include "ui/pipeline/pipeline_model.h"
#include "ui/theme/theme.h"

#include <QMouseEvent>
#include <QPainter>
#include <QStyledItemDelegate>

namespace fuselens::ui {

namespace {

constexpr int margin = 9, headingGap = 5;

class RoomyRows : public QStyledItemDelegate {
public:
    explicit RoomyRows(PipelineTree* tree) : QStyledItemDelegate(tree), tree_(*tree) {}

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        const int line = option.fontMetrics.height();
        return {100, line + 9 + (tree_.headingAbove(index).isEmpty() ? 0 : line + headingGap)};
    }

private:
    const PipelineTree& tree_;
};

void drawArrow(QPainter& painter, QPointF centre, bool open, const QColor& colour)
{
    const QPolygonF down{QList<QPointF>{{-3.5, -2}, {3.5, -2}, {0, 2.8}}};
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawPolygon(QTransform::fromTranslate(centre.x(), centre.y()).rotate(open ? 0 : -90).map(down));
}

int indentOf(const QModelIndex& index)
{
    constexpr int indent = 12;
    return index.parent().isValid() ? indent + indentOf(index.parent()) : 0;
}

/// In the middle. What a rewrite comes to says most, so what it starts from gives way first.
QString shortened(QString text, const QFontMetrics& metrics, int width)
{
    if (metrics.horizontalAdvance(text) <= width)
        return text;
    text.replace(" operators", " ops");
    const qsizetype arrow = text.indexOf(" → ");
    if (arrow < 0)
        return metrics.elidedText(text, Qt::ElideMiddle, width);
    const int least = std::min(metrics.horizontalAdvance(text.left(arrow)) + 1, width / 3);
    const QString result = metrics.elidedText(text.mid(arrow), Qt::ElideRight, width - least);
    return metrics.elidedText(text.left(arrow), Qt::ElideRight, width - metrics.horizontalAdvance(result)) + result;
}

} // namespace

PipelineTree::PipelineTree(PipelineModel& model, QWidget* parent) : QTreeView(parent), model_(model)
{
    setObjectName("pipeline-tree");
    setModel(&model);
    setItemDelegate(new RoomyRows(this));
    setHeaderHidden(true);
    setIndentation(0);
    connect(&model, &PipelineModel::modelReset, this, [this] {
        bool hasSections = false;
        for (int row = 0; row < model_.rowCount() && !hasSections; ++row)
            hasSections = !model_.index(row, 0).data(PipelineModel::SectionRole).toString().isEmpty();
        setUniformRowHeights(!hasSections);
    });
    setDragDropMode(InternalMove);
    setContextMenuPolicy(Qt::CustomContextMenu);
}

QString PipelineTree::headingAbove(const QModelIndex& index) const
{
    if (index.parent().isValid() || !model_.stageOf(index))
        return {};
    int above = index.row() - 1;
    while (above > 0 && isRowHidden(above, {}))
        --above;
    QString section = index.data(PipelineModel::SectionRole).toString();
    const QString earlier = index.siblingAtRow(above).data(PipelineModel::SectionRole).toString();
    if (section == earlier)
        return {};
    return section.isEmpty() ? tr("whole module") : section;
}

void PipelineTree::drawRow(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const
{
    const theme::Colours& colours = theme::colours();
    const int cell = fontMetrics().height() + 2;
    const bool dimmed = index.data(PipelineModel::DimmedRole).toBool();
    QRect room(margin, option.rect.top(), viewport()->width() - 2 * margin, option.rect.height());
    painter->save();
    if (const QString heading = headingAbove(index); !heading.isEmpty()) {
        painter->setPen(colourOf(Ink::Muted));
        painter->drawText(room.adjusted(0, headingGap, 0, 0), Qt::AlignTop,
                          fontMetrics().elidedText(heading, Qt::ElideMiddle, room.width()));
        room.setTop(room.top() + fontMetrics().height() + headingGap);
    }
    if (selectionModel()->isSelected(index))
        painter->fillRect(room.adjusted(-margin, 0, margin, 0), colours.accent.pale);

    Ink noteInk = dimmed ? Ink::Faint : Ink::Muted;
    if (const QVariant standing = index.data(PipelineModel::StandingRole); standing.isValid()) {
        const Span mark = markOf(static_cast<Standing>(standing.toInt()));
        painter->setPen(theme::mix(colourOf(mark.ink), colours.panel, dimmed ? 0.55 : 0));
        painter->drawText(room, Qt::AlignVCenter, mark.text);
        if (mark.ink == Ink::Error)
            noteInk = Ink::Error;
    }
    if (!model_.isAddRow(index))
        room.setLeft(room.left() + cell + indentOf(index));
    if (model_.hasChildren(index)) {
        drawArrow(*painter, {room.left() + 4.0, room.center().y() + 1.0}, isExpanded(index), colours.mutedText);
        room.setLeft(room.left() + cell * 3 / 4);
    } else if (index.parent().isValid() && !index.parent().parent().isValid()) {
        room.setLeft(room.left() + cell * 3 / 4);
    }

    const QString note = index.data(PipelineModel::NoteRole).toString();
    painter->setPen(colourOf(noteInk));
    painter->drawText(room, Qt::AlignVCenter | Qt::AlignRight, note);
    room.setRight(room.right() - (note.isEmpty() ? 0 : fontMetrics().horizontalAdvance(note) + margin));
    painter->setPen(colourOf(model_.isAddRow(index) ? Ink::Accent : dimmed ? Ink::Faint : Ink::Text));
    QFont type = font();
    type.setBold(!index.parent().isValid() && !model_.isAddRow(index) && !dimmed);
    painter->setFont(type);
    painter->drawText(room, Qt::AlignVCenter, shortened(index.data().toString(), QFontMetrics(type), room.width()));
    painter->restore();
}

void PipelineTree::mousePressEvent(QMouseEvent* event)
{
    const QModelIndex index = indexAt(event->pos());
    const bool onArrow = event->pos().x() < margin + 2 * fontMetrics().height() + indentOf(index);
    if (event->button() == Qt::LeftButton && onArrow && index.isValid() && model_.hasChildren(index))
        setExpanded(index, !isExpanded(index));
    else
        QTreeView::mousePressEvent(event);
}

} // namespace fuselens::ui
