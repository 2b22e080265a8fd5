#include "ui/scene/box_painter.h"

#include "ui/scene/shapes.h"

namespace fuselens::ui {
namespace {

using Style = Lettering::Style;
using Shape = Caption::Shape;

constexpr double badgeRadius = 9.5, textInset = 8, chipPadding = 6, chipHeight = 15, headerHeight = 23;
constexpr double wordGap = 7, leastForWords = 40, pillHeight = 22, pillGap = 8, widestPill = 150;

QRectF grown(const QRectF& rect, double by)
{
    return rect.adjusted(-by, -by, by, by);
}

/// Few colours, so that a header says at a glance whether a box multiplies, normalises, maps or only moves.
QColor headerColourOf(ops::Family family, const theme::Colours& colours)
{
    using enum ops::Family;
    const ops::Family like = family == Activation                       ? Elementwise
        : family == Indexing || family == Creation || family == Unknown ? Layout
                                                                        : family;
    return colours.series[kindOf(like).second];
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
      rect_(rect), caption_(captionOf(scene, key)), state_(scene.stateOf(key)), radius_(hasHeader() ? 6 : 16)
{
}

void BoxPainter::paint()
{
    const Look chosen = look();
    paintHalo();
    paintBody(chosen);
    paintTitle(chosen);
    paintDetail();
    paintBadges();
}

void BoxPainter::paintFromAfar(double clearance)
{
    const QTransform transform = painter_.transform();
    const double scale = transform.m11();
    const QString title = caption_.shape == Shape::Group && !caption_.chip.isEmpty()
        ? caption_.title + ' ' + caption_.chip
        : caption_.title;
    const double widest = std::max(rect_.width(), std::min(clearance - 10, 4 * rect_.width())) * scale;
    const Style style =
        lettering_.widthOf(title, Style::SmallTitle) + wordGap <= widest ? Style::SmallTitle : Style::Tag;
    const double wanted = std::min(lettering_.widthOf(title, style) + wordGap + 1, widest);
    const double wider = std::max(0.0, wanted / scale - rect_.width()) / 2;
    const double taller = std::max(0.0, (chipHeight - 2) / scale - rect_.height()) / 2;
    rect_.adjust(-wider, -taller, wider, taller);
    Look chosen = look();
    if (hasHeader() && chosen.fill == colours_.box)
        chosen.fill = chosen.header.pale;
    chosen.pen.setWidthF(std::min(chosen.pen.widthF(), 1.6) / scale);

    paintHalo();
    painter_.setPen(chosen.pen);
    painter_.setBrush(chosen.fill);
    if (caption_.stacked)
        painter_.drawRoundedRect(rect_.translated(2.5 / scale, 2.5 / scale), radius_, radius_);
    painter_.drawRoundedRect(rect_, radius_, radius_);
    paintBadges();
    painter_.resetTransform();
    lettering_.draw(painter_, transform.mapRect(rect_).adjusted(2, 0, -2, 0), title, style, chosen.header.strong,
                    Qt::AlignHCenter);
    painter_.setTransform(transform);
}

const ValuePill* BoxPainter::pill() const
{
    if (overlay_.pills == nullptr)
        return nullptr;
    const auto found = overlay_.pills->find(key_.node());
    return found != overlay_.pills->end() ? &found->second : nullptr;
}

void BoxPainter::paintPill(double clearance, bool close)
{
    const ValuePill& value = *pill();
    const QTransform transform = painter_.transform();
    const QRectF box = close ? rect_ : transform.mapRect(rect_);
    const double height = close ? pillHeight : chipHeight;
    const double width = std::clamp(lettering_.widthOf(value.text, Style::Value) + height, 2.4 * height, widestPill);
    QRectF room(box.right() + pillGap, box.center().y() - height / 2, width, height);
    // With a neighbour in the way, it hangs from the corner instead.
    if (width + 2 * pillGap > (clearance - rect_.width()) * box.width() / rect_.width())
        room.moveTopRight({box.right() + (close ? 2 * pillGap : 0), box.bottom() - 3});
    if (!close)
        painter_.resetTransform();
    painter_.setPen(value.isWrong ? QPen(colours_.error.strong, 1.3) : QPen(colours_.boxBorder, 1));
    painter_.setBrush(colours_.box);
    painter_.drawRoundedRect(room, height / 2, height / 2);
    lettering_.draw(painter_, room.adjusted(4, 0, -4, 0), value.text, Style::Value,
                    value.isWrong ? colours_.error.strong : colours_.text, Qt::AlignHCenter);
    painter_.setTransform(transform);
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

BoxPainter::Look BoxPainter::look() const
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
    } else if (!hasHeader()) {
        fill = colours_.neutral.pale;
    }
    if (const theme::Tone* tone = toneOf(state_, colours_)) {
        pen = QPen(tone->strong, 2);
        if (state_.errors > 0 || state_.consumed || state_.produced)
            fill = tone->pale;
    }
    if (pill() != nullptr && pill()->isWrong)
        pen = QPen(colours_.error.strong, 2);

    const QColor tint = tintOf(scene_, key_, overlay_);
    if (tint.isValid())
        return {theme::mix(colours_.box, tint, 0.3), pen, {colours_.text, theme::mix(colours_.box, tint, 0.45)}};
    if (caption_.shape != Shape::Operator)
        return {fill, pen, {caption_.shape == Shape::Ghost ? colours_.error.strong : colours_.text, colours_.chip}};
    // While a colouring is on, only it gives colours.
    const bool plain = overlay_.colouring != nullptr && overlay_.colouring->classOf;
    const QColor kind = headerColourOf(plain ? ops::Family::Layout : caption_.family, colours_);
    return {fill,
            pen,
            {theme::mix(kind, colours_.text, kind == colours_.series.back() ? 0.55 : 0.22),
             theme::mix(colours_.box, kind, 0.17)}};
}

void BoxPainter::paintBody(const Look& look)
{
    if (caption_.stacked) {
        painter_.setPen(QPen(look.pen.color(), 1));
        painter_.setBrush(look.fill);
        painter_.drawRoundedRect(rect_.translated(4, 4), radius_, radius_);
    }
    painter_.setPen(look.pen);
    painter_.setBrush(look.fill);
    painter_.drawRoundedRect(rect_, radius_, radius_);
    if (!hasHeader())
        return;
    const QRectF inside = grown(rect_, -look.pen.widthF() / 2);
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(look.header.pale);
    painter_.drawRoundedRect(QRectF(inside.topLeft(), QPointF(inside.right(), rect_.top() + headerHeight)), radius_ - 1,
                             radius_ - 1);
}

void BoxPainter::paintTitle(const Look& look)
{
    const double inset = hasHeader() ? textInset : 2 * textInset;
    QRectF line(rect_.left() + inset, rect_.top() + (hasHeader() ? 1 : 4), rect_.width() - inset - textInset,
                headerHeight - 1);
    if (caption_.shape == Shape::Group && !caption_.chip.isEmpty()) {
        const double width = lettering_.widthOf(caption_.chip, Style::SmallTitle) + 2 * chipPadding;
        const QRectF chip(line.right() + 3 - width, line.center().y() - chipHeight / 2, width, chipHeight);
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(colours_.neutral.strong);
        painter_.drawRoundedRect(chip, chipHeight / 2, chipHeight / 2);
        lettering_.draw(painter_, chip, caption_.chip, Style::SmallTitle, colours_.panel, Qt::AlignHCenter);
        line.setRight(chip.left() - 2);
    }
    const double width = lettering_.widthOf(caption_.title, Style::Title);
    const bool barelyFits = lettering_.widthOf(caption_.title, Style::SmallTitle) > line.width();
    lettering_.draw(painter_, line, caption_.title,
                    barelyFits                 ? Style::Tag
                        : width > line.width() ? Style::SmallTitle
                                               : Style::Title,
                    look.header.strong);

    line.setLeft(line.left() + width + wordGap);
    QString name = caption_.name;
    // The number at its end is what tells "convolution_12" from its like.
    if (const qsizetype end = name.lastIndexOf('_');
        lettering_.widthOf(name, Style::SmallDetail) > line.width() && end > 0 && name.back().isDigit())
        name = "…" + name.mid(end);
    if (line.width() >= std::min(leastForWords, lettering_.widthOf(name, Style::SmallDetail)))
        lettering_.draw(painter_, line, name, Style::SmallDetail, colours_.mutedText, Qt::AlignRight);
}

void BoxPainter::paintDetail()
{
    const double inset = hasHeader() ? textInset : 2 * textInset;
    QRectF line(rect_.left() + inset, rect_.top() + headerHeight, rect_.width() - inset - textInset,
                rect_.height() - headerHeight - (hasHeader() ? 1 : 4));
    if (caption_.encrypted) {
        paintLock({line.right() - 5, line.center().y()});
        line.adjust(0, 0, -13, 0);
    }
    const double width = lettering_.widthOf(caption_.detail, Style::Detail);
    lettering_.draw(painter_, line, caption_.detail, width > line.width() ? Style::SmallDetail : Style::Detail,
                    colours_.mutedText);
    line.setLeft(line.left() + width + wordGap);

    const auto fits = [&](const QString& text, double room) {
        return lettering_.widthOf(text, Style::SmallDetail) <= room;
    };
    const QString chip = caption_.shape == Shape::Group ? QString() : caption_.chip;
    QString note = caption_.weights.join("  ");
    if (!fits(note, rect_.width() / 2))
        note = caption_.weights.front() + (caption_.weights.size() > 1 ? " …" : "");
    if (note.isEmpty() && !fits(chip, line.width()))
        note = chip;
    else if (fits(chip, line.width()) || line.width() >= leastForWords)
        lettering_.draw(painter_, line, chip, Style::SmallDetail, colours_.text, Qt::AlignRight);
    paintNote(note);
}

void BoxPainter::paintNote(const QString& text)
{
    if (text.isEmpty() || caption_.stage > 0)
        return;
    // It ends where a line from the middle of the box would begin, and so grows to the left.
    const double width = std::min(lettering_.widthOf(text, Style::SmallDetail) + 1, rect_.width() / 2 + 12);
    const QRectF room(std::min(rect_.left() + 4, rect_.center().x() - 3 - width),
                      rect_.bottom() + (caption_.stacked ? 5.5 : 1.5), width, 11);
    QColor backing =
        scene_.folding && scene_.folding->frameOf(key_) != layout::Folding::open ? colours_.panel : colours_.canvas;
    backing.setAlpha(215);
    painter_.fillRect(room, backing);
    lettering_.draw(painter_, room, text, Style::SmallDetail, colours_.mutedText);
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
