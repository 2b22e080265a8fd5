#include "ui/scene/box_painter.h"

#include "ui/scene/shapes.h"

namespace fuselens::ui {
namespace {

using Style = Lettering::Style;
using Shape = Caption::Shape;

constexpr double badgeRadius = 9.5, textInset = 16, chipPadding = 6, chipHeight = 15, widestChip = 92;

QRectF grown(const QRectF& rect, double by)
{
    return rect.adjusted(-by, -by, by, by);
}

} // namespace

const theme::Tone* toneOf(const BoxState& state, const theme::Colours& colours)
{
    if (state.errors > 0)
        return &colours.error;
    if (state.consumed)
        return &colours.consumed;
    return state.produced || state.changed ? &colours.accent : nullptr;
}

QColor tintOf(const Scene& scene, BoxKey key, const Overlay& overlay)
{
    const Colouring* colouring = overlay.colouring;
    const int index = colouring != nullptr && colouring->classOf && key.node() ? colouring->classOf(scene, key.node())
                                                                               : Colouring::none;
    return index == Colouring::none ? QColor() : colouring->colourOf(index, *overlay.colours);
}

BoxPainter::BoxPainter(QPainter& painter, Lettering& lettering, const Scene& scene, const Overlay& overlay, BoxKey key,
                       const QRectF& rect)
    : painter_(painter), lettering_(lettering), scene_(scene), overlay_(overlay), colours_(*overlay.colours), key_(key),
      rect_(rect), caption_(captionOf(scene, key)), state_(scene.stateOf(key)),
      radius_(caption_.shape == Shape::Operator || caption_.shape == Shape::Group ? 7 : 16)
{
}

void BoxPainter::paint()
{
    paintHalo();
    paintBody();
    paintText();
    paintBadges();
}

void BoxPainter::paintHalo()
{
    const auto ring = [&](const QColor& fill, const QPen& pen) {
        painter_.setPen(pen);
        painter_.setBrush(fill);
        const double stack = caption_.stacked ? 3 : 0;
        painter_.drawRoundedRect(grown(rect_, 4.5).adjusted(0, 0, stack, stack), radius_ + 4, radius_ + 4);
    };
    if (overlay_.matches != nullptr && overlay_.matches->contains(key_))
        ring(theme::mix(colours_.match.pale, colours_.match.strong, 0.5), Qt::NoPen);
    if (overlay_.blamed.contains(key_))
        ring(colours_.warning.pale, QPen(colours_.warning.strong, 2, Qt::DotLine));
    if (overlay_.selected.contains(key_))
        ring(Qt::transparent, QPen(colours_.text, 2));
}

void BoxPainter::paintBody()
{
    QColor fill = colours_.box;
    QPen pen(colours_.boxBorder, 1);
    if (caption_.shape == Shape::Ghost) {
        fill = colours_.canvas;
        pen = QPen(colours_.error.strong, 1.5, Qt::DashLine);
    } else if (caption_.shape == Shape::Outside) {
        fill = colours_.stub.pale;
        pen = QPen(colours_.stub.strong, 1, Qt::DashLine);
    } else if (caption_.encrypted) {
        fill = colours_.encrypted.pale;
        pen.setColor(theme::mix(colours_.boxBorder, colours_.encrypted.strong, 0.6));
    } else if (caption_.shape != Shape::Operator) {
        fill = colours_.neutral.pale;
    }
    if (const theme::Tone* tone = toneOf(state_, colours_)) {
        pen = QPen(tone->strong, 2);
        if (state_.errors > 0 || state_.consumed || state_.produced)
            fill = tone->pale;
    }
    const QColor tint = tintOf(scene_, key_, overlay_);
    if (tint.isValid())
        fill = theme::mix(colours_.box, tint, 0.3);

    if (caption_.stacked) {
        painter_.setPen(QPen(pen.color(), 1));
        painter_.setBrush(fill);
        painter_.drawRoundedRect(rect_.translated(4, 4), radius_, radius_);
    }
    painter_.setPen(pen);
    painter_.setBrush(fill);
    painter_.drawRoundedRect(rect_, radius_, radius_);
    if (caption_.shape == Shape::Operator) {
        painter_.fillRect(QRectF(rect_.left() + 6, rect_.top() + 9, 3, rect_.height() - 18),
                          tint.isValid() ? tint : colours_.series[kindOf(caption_.family).second]);
    }
}

void BoxPainter::paintText()
{
    QRectF title(rect_.left() + textInset, rect_.top() + 6, rect_.width() - textInset - 8, 17);
    QRectF detail = title.translated(0, 17).adjusted(0, 0, 0, -2);
    if (caption_.encrypted) {
        paintLock({detail.right() - 5, detail.center().y()});
        detail.adjust(0, 0, -13, 0);
    }
    if (!caption_.chip.isEmpty()) {
        const double width =
            std::clamp(lettering_.widthOf(caption_.chip, Style::Tag) + 2 * chipPadding, 24.0, widestChip);
        const bool below = lettering_.widthOf(caption_.title, Style::Title) + width > title.width()
            && lettering_.widthOf(caption_.detail, Style::Detail) + width <= detail.width();
        QRectF& line = below ? detail : title;
        const QRectF chip(line.right() + 2 - width, line.center().y() - chipHeight / 2, width, chipHeight);
        const bool repeats = caption_.shape == Shape::Group;
        painter_.setPen(Qt::NoPen);
        const bool tinted = toneOf(state_, colours_) != nullptr || caption_.shape != Shape::Operator;
        painter_.setBrush(repeats ? colours_.neutral.strong : tinted ? colours_.box : colours_.chip);
        painter_.drawRoundedRect(chip, chipHeight / 2, chipHeight / 2);
        lettering_.draw(painter_, chip, caption_.chip, Style::Tag, repeats ? colours_.panel : colours_.mutedText,
                        Qt::AlignHCenter);
        line.setRight(chip.left() - 2);
    }
    const bool ghost = caption_.shape == Shape::Ghost;
    const bool longTitle = lettering_.widthOf(caption_.title, Style::Title) > title.width();
    const bool longDetail = lettering_.widthOf(caption_.detail, Style::Detail) > detail.width();
    lettering_.draw(painter_, title, caption_.title, longTitle ? Style::SmallTitle : Style::Title,
                    ghost ? colours_.error.strong : colours_.text);
    title.setLeft(title.left() + lettering_.widthOf(caption_.title, Style::Title));
    if (lettering_.widthOf(caption_.name, Style::Detail) <= title.width())
        lettering_.draw(painter_, title, caption_.name, Style::Detail, colours_.mutedText);
    lettering_.draw(painter_, detail, caption_.detail, longDetail ? Style::SmallDetail : Style::Detail,
                    colours_.mutedText);
}

void BoxPainter::paintLock(QPointF centre)
{
    painter_.setPen(QPen(colours_.encrypted.strong, 1.3));
    painter_.setBrush(Qt::NoBrush);
    painter_.drawRoundedRect(QRectF(centre + QPointF(-2.5, -5.5), QSizeF(5, 8)), 2.5, 2.5);
    painter_.fillRect(QRectF(centre + QPointF(-4.5, -1.5), QSizeF(9, 6.5)), colours_.encrypted.strong);
}

void BoxPainter::paintBadges()
{
    QPointF centre = rect_.topRight();
    const auto badge = [&](const QString& sign, const theme::Tone& tone) {
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(tone.strong);
        painter_.drawEllipse(centre, badgeRadius, badgeRadius);
        lettering_.draw(painter_, grown(QRectF(centre, centre), badgeRadius), sign, Style::Badge, colours_.panel,
                        Qt::AlignHCenter);
        centre.rx() -= 2 * badgeRadius + 2;
    };
    if (state_.errors > 0)
        badge("!", colours_.error);
    if (state_.consumed)
        badge("−", colours_.consumed);
    if (state_.produced)
        badge("+", colours_.accent);
    if (state_.changed)
        badge("~", colours_.accent);
    const auto leads = [&](const Remark* remark) { return remark->nodes.front() == key_.node(); };
    if (std::ranges::any_of(scene_.remarksOn(key_), leads))
        badge("?", colours_.neutral);

    const QRectF above(rect_.center().x() + 8, rect_.top() - 12, centre.x() + badgeRadius - rect_.center().x() - 8, 15);
    if (overlay_.blamed.contains(key_))
        paintTag(above, "to blame", colours_.warning, Qt::AlignRight);
    else if (!state_.mark.isEmpty())
        paintTag(above, state_.mark, colours_.consumed, Qt::AlignRight);
    if (caption_.stage > 0) {
        const QColor colour = colours_.series[static_cast<std::size_t>(caption_.stage) % colours_.series.size()];
        paintTag({rect_.left() + 8, rect_.bottom() - 3, 66, 14}, QString("stage %1").arg(caption_.stage),
                 {colour, theme::mix(colours_.box, colour, 0.15)}, Qt::AlignLeft);
    }
}

void BoxPainter::paintStubs(std::size_t entering, std::size_t leaving)
{
    const bool topDown = scene_.drawing.grid().topDown();
    if (entering > 0) {
        paintTag(stubRoom(rect_, false), (topDown ? "↑" : "←") + stubCaption(scene_, key_, entering, false),
                 colours_.stub, Qt::AlignRight);
    }
    if (leaving > 0) {
        paintTag(stubRoom(rect_, true), stubCaption(scene_, key_, leaving, true) + (topDown ? "↓" : "→"), colours_.stub,
                 Qt::AlignLeft);
    }
}

void BoxPainter::paintTag(const QRectF& room, const QString& text, const theme::Tone& tone, Qt::Alignment alignment)
{
    QRectF tag = room;
    const double spare = std::max(0.0, room.width() - lettering_.widthOf(text, Style::Tag) - 2 * chipPadding);
    alignment == Qt::AlignLeft ? tag.adjust(0, 0, -spare, 0) : tag.adjust(spare, 0, 0, 0);
    painter_.setPen(QPen(theme::mix(tone.pale, tone.strong, 0.45), 1));
    painter_.setBrush(tone.pale);
    painter_.drawRoundedRect(tag, tag.height() / 2, tag.height() / 2);
    lettering_.draw(painter_, tag.adjusted(3, 0, -3, 0), text, Style::Tag, tone.strong, Qt::AlignHCenter);
}

} // namespace fuselens::ui
