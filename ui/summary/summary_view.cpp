#include "ui/summary/summary_view.h"

#include "core/base/wording.h"
#include "ui/report/kind_picture.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

namespace fuselens::ui {

namespace {

using Look = SummaryView::Card::Look;

constexpr int margin = 16, gap = 14, padding = 14, narrowestInLines = 21;

int lineOf(const QFont& font)
{
    return QFontMetrics(font).height() + 6;
}

/// Draws at the left of `room`, shortened in the middle, and takes that much from it.
void write(QPainter& painter, QRect& room, const Span& span, Qt::TextElideMode mode = Qt::ElideRight)
{
    QFont font = painter.font();
    font.setBold(span.bold);
    const QFontMetrics metrics(font);
    const QString text = metrics.elidedText(span.text, mode, room.width());
    painter.save();
    painter.setFont(font);
    painter.setPen(colourOf(span.ink));
    painter.drawText(room, Qt::AlignVCenter, text);
    painter.restore();
    room.setLeft(room.left() + metrics.horizontalAdvance(text) + gap);
}

/// Takes room for a text from the right of `room`.
QRect takeRight(QRect& room, int width)
{
    const QRect taken = room.adjusted(room.width() - width, 0, 0, 0);
    room.setRight(taken.left() - gap);
    return taken;
}

void paintFrame(QPainter& painter, const QRect& rect)
{
    painter.setPen(theme::colours().border);
    painter.setBrush(theme::colours().panel);
    painter.drawRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8);
}

} // namespace

SummaryView::SummaryView(Document& document, QWidget* parent) : QAbstractScrollArea(parent), document_(document)
{
    setAccessibleName(tr("Summary"));
    setFrameShape(NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    viewport()->setMouseTracking(true);
    connect(&Passes::of(document), &Passes::selectionChanged, this, [this] {
        verticalScrollBar()->setValue(0);
        refresh();
    });
    connect(&document, &Document::traceChanged, this, &SummaryView::refresh);
    connect(&document, &Document::moved, this, &SummaryView::refresh);
    connect(&document, &Document::valuesChanged, viewport(), qOverload<>(&QWidget::update));
}

void SummaryView::refresh()
{
    cards_.clear();
    summaries_.clear();
    if (!isVisible() || !document_.isOpen())
        return;
    if (const std::optional<std::size_t> stage = Passes::of(document_).selected()) {
        addCards(*stage, false);
    } else if (document_.position() == 0) {
        for (std::size_t each = 0; each < document_.trace().runs().size(); ++each)
            addCards(each, true);
    }
    arrange();
}

void SummaryView::addCards(std::size_t stage, bool withHeading)
{
    const trace::StageRun& run = document_.trace().runs()[stage];
    if (run.stepCount() == 0)
        return;
    const trace::PassSummary& summary = *summaries_.emplace_back(Passes::of(document_).summary(stage));
    if (withHeading) {
        QStringList figures;
        for (const std::string& figure : figuresOf(document_.trace(), run))
            figures << oneLine(figure);
        cards_.push_back(
            {Look::Heading, stage, oneLine(headlineOf(run, summary)), figures.join("  ·  "), nullptr, stepsOf(run)});
    }
    Card quiet{Look::Quiet, stage,
               (showsQuiet_ ? "▾ " : "▸ ") + oneLine(counted(summary.quietSteps(), "quiet change"))};
    std::vector<Card> folded;
    for (const trace::PassSummary::Kind& kind : summary.kinds) {
        if (!kind.quiet) {
            cards_.push_back({Look::Kind, stage, oneLine(kind.title), captionOfKind(kind), &kind, kind.steps});
            continue;
        }
        const QString count = "×" + grouped(static_cast<double>(kind.steps.size()));
        quiet.caption += (folded.empty() ? "" : "  ·  ") + oneLine(kind.title) + ' ' + count;
        std::ranges::copy(kind.steps, std::back_inserter(quiet.steps));
        folded.push_back({Look::QuietKind, stage, oneLine(kind.title), count, &kind, kind.steps});
    }
    if (!folded.empty())
        cards_.push_back(std::move(quiet));
    if (showsQuiet_)
        std::ranges::move(folded, std::back_inserter(cards_));
}

void SummaryView::arrange()
{
    const int line = lineOf(font()), width = viewport()->width() - 2 * margin;
    // Whether there is a scroll bar does not change the columns, which would change whether there is one.
    const int columns = std::clamp((this->width() - 2 * margin) / (narrowestInLines * line - 5 * gap), 1, 4);
    const int cardWidth = (width - (columns - 1) * gap) / columns;
    int top = margin;
    for (auto card = cards_.begin(); card != cards_.end();) {
        if (card->shape != Look::Kind) {
            const int indent = card->shape == Look::QuietKind ? 2 * gap : 0;
            card->rect = {margin + indent, top, width - indent, line + padding};
            top += card->rect.height() + gap / 2;
            ++card;
            continue;
        }
        auto end = card;
        int height = 0;
        for (; end != cards_.end() && end->shape == Look::Kind && end - card < columns; ++end)
            height = std::max(height, heightOfPicture(*end->kind, font()) + 3 * line + 2 * padding);
        for (int left = margin; card != end; ++card, left += cardWidth + gap)
            card->rect = {left, top, cardWidth, height};
        top += height + gap;
    }
    verticalScrollBar()->setRange(0, std::max(0, top + margin - gap - viewport()->height()));
    verticalScrollBar()->setPageStep(viewport()->height());
    verticalScrollBar()->setSingleStep(2 * line);
    viewport()->update();
}

void SummaryView::showEvent(QShowEvent*)
{
    refresh();
}

void SummaryView::resizeEvent(QResizeEvent*)
{
    arrange();
}

void SummaryView::paintCard(QPainter& painter, const Card& card) const
{
    const int line = lineOf(font());
    const QRect room = card.rect.adjusted(padding, padding - 4, -padding, 6 - padding);
    paintFrame(painter, card.rect);

    QRect head(room.topLeft(), QSize(room.width(), line));
    const QString count = "×" + grouped(static_cast<double>(card.steps.size()));
    const QRect pill = takeRight(head, fontMetrics().horizontalAdvance(count) + 22);
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme::colours().chip);
    painter.drawRoundedRect(pill, line / 2.0, line / 2.0);
    painter.setPen(theme::colours().text);
    painter.drawText(pill, Qt::AlignCenter, count);
    write(painter, head, {card.title, Ink::Text, true}, Qt::ElideMiddle);

    paintKind(painter, room.adjusted(0, line + 6, 0, -2 * line - 4), *card.kind, theme::colours());

    QRect foot(room.left(), room.bottom() - line, room.width(), line);
    QRect caption = foot.translated(0, 2 - line);
    write(painter, caption, {card.caption, Ink::Muted});
    const QString link = card.steps.size() > 1 ? tr("Step through ›") : tr("Show ›");
    QRect linkRoom = takeRight(foot, fontMetrics().horizontalAdvance(link) + 2);
    write(painter, linkRoom, {link, Ink::Accent});
    write(painter, foot, verdictOn(document_, card.steps));
}

void SummaryView::paintLine(QPainter& painter, const Card& card) const
{
    const bool framed = card.shape != Look::Heading;
    if (framed)
        paintFrame(painter, card.rect);
    QRect room = framed ? card.rect.adjusted(padding, 0, -padding, 0) : card.rect;
    const Span mark = markOf(standingOfStep(document_, worstOf(document_, card.steps)));
    QRect markRoom = takeRight(room, fontMetrics().horizontalAdvance(mark.text) + 2);
    write(painter, markRoom, mark);
    write(painter, room,
          {card.title, card.shape == Look::QuietKind ? Ink::Accent : Ink::Text, card.shape != Look::QuietKind});
    write(painter, room, {card.caption, Ink::Muted});
}

void SummaryView::paintEvent(QPaintEvent*)
{
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme::colours().canvas);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setFont(font());
    if (cards_.empty()) {
        painter.setPen(theme::colours().mutedText);
        painter.drawText(viewport()->rect(), Qt::AlignCenter, tr("There is no rewrite to sum up."));
    }
    const int scrolled = verticalScrollBar()->value();
    painter.translate(0, -scrolled);
    for (const Card& card : cards_) {
        if (!card.rect.intersects(viewport()->rect().translated(0, scrolled)))
            continue;
        if (card.shape == Look::Kind)
            paintCard(painter, card);
        else
            paintLine(painter, card);
    }
}

const SummaryView::Card* SummaryView::cardAt(QPoint point) const
{
    const QPoint onPage = point + QPoint(0, verticalScrollBar()->value());
    const auto found = std::ranges::find_if(cards_, [&](const Card& card) { return card.rect.contains(onPage); });
    return found == cards_.end() ? nullptr : &*found;
}

void SummaryView::mouseMoveEvent(QMouseEvent* event)
{
    viewport()->setCursor(cardAt(event->pos()) != nullptr ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void SummaryView::mouseReleaseEvent(QMouseEvent* event)
{
    const Card* card = event->button() == Qt::LeftButton ? cardAt(event->pos()) : nullptr;
    if (card == nullptr)
        return;
    if (card->shape == Look::Heading) {
        Passes::of(document_).select(card->stage);
    } else if (card->shape == Look::Quiet) {
        showsQuiet_ = !showsQuiet_;
        refresh();
    } else {
        const std::size_t worst = worstOf(document_, card->steps);
        emit stepChosen((standingOfStep(document_, worst) == Standing::Broken ? worst : card->steps.front()) + 1);
    }
}

bool SummaryView::viewportEvent(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const Card* card = cardAt(help->pos());
    QToolTip::showText(help->globalPos(),
                       card == nullptr ? QString()
                                       : plainTooltip(card->title + '\n' + card->caption + '\n'
                                                      + verdictOn(document_, card->steps).text));
    return true;
}

} // namespace fuselens::ui
