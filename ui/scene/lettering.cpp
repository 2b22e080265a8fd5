#include "ui/scene/lettering.h"

#include "ui/theme/theme.h"

#include <QPaintEngine>

namespace fuselens::ui {
namespace {

constexpr qsizetype mostKept = 4000;

QFont fontOf(QFont font, int pixels, bool bold)
{
    font.setPixelSize(pixels);
    font.setBold(bold);
    font.setHintingPreference(QFont::PreferNoHinting); // So that text keeps its width at any zoom.
    font.setStyleStrategy(QFont::NoSubpixelAntialias);
    return font;
}

} // namespace

Lettering::Lettering()
{
    const QFont plain = QGuiApplication::font(), mono = theme::monospaceFont();
    const std::array fonts{fontOf(plain, 13, true), fontOf(plain, 11, true),  fontOf(mono, 10, false),
                           fontOf(mono, 9, false),  fontOf(plain, 10, false), fontOf(plain, 12, true),
                           fontOf(mono, 11, true)};
    for (std::size_t i = 0; i < fonts.size(); ++i)
        faces_[i] = {fonts[i], QFontMetricsF(fonts[i]).ascent(), QFontMetricsF(fonts[i]).capHeight(), {}};
}

Lettering::Set& Lettering::setOf(const QString& text, Style style)
{
    Face& face = faces_[static_cast<std::size_t>(style)];
    if (const auto kept = face.sets.find(text); kept != face.sets.end())
        return *kept;
    if (face.sets.size() > mostKept)
        face.sets.clear();
    return *face.sets.insert(text, {QFontMetricsF(face.font).horizontalAdvance(text)});
}

double Lettering::widthOf(const QString& text, Style style)
{
    return setOf(text, style).width;
}

void Lettering::draw(QPainter& painter, const QRectF& room, const QString& text, Style style, const QColor& colour,
                     Qt::Alignment alignment)
{
    if (text.isEmpty())
        return;
    const Face& face = faces_[static_cast<std::size_t>(style)];
    Set& set = setOf(text, style);
    if (const double wanted = std::min(room.width() + 0.5, set.width); set.room != wanted) {
        const QFontMetricsF metrics(face.font);
        const Qt::TextElideMode where = style == Style::Tag ? Qt::ElideMiddle : Qt::ElideRight;
        set.room = wanted;
        set.text = QStaticText(wanted < set.width ? metrics.elidedText(text, where, wanted) : text);
        set.text.setTextFormat(Qt::PlainText);
        set.fittedWidth = wanted < set.width ? metrics.horizontalAdvance(set.text.text()) : set.width;
    }

    const double spare = room.width() - set.fittedWidth;
    const double x = room.left() + (alignment == Qt::AlignLeft ? 0 : alignment == Qt::AlignRight ? spare : spare / 2);
    const double baseline = room.center().y() + face.capHeight / 2;
    painter.setFont(face.font);
    painter.setPen(colour);
    if (painter.paintEngine()->type() == QPaintEngine::Raster)
        painter.drawStaticText(QPointF(x, baseline - face.ascent), set.text);
    else
        painter.drawText(QPointF(x, baseline), set.text.text());
}

} // namespace fuselens::ui
