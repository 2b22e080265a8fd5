#include "ui/report/kind_picture.h"

#include "core/base/wording.h"
#include "ui/scene/captions.h"

#include <QBuffer>
#include <QPainter>
#include <QPainterPath>
#include <QSvgGenerator>

#include <algorithm>

namespace fuselens::ui {

namespace {

using trace::Sketch;

constexpr double padding = 9, gap = 8, arrowRoom = 34, shortestLine = 11, longestLine = 30;

QFont labelFont(QFont font)
{
    font.setBold(true);
    font.setPointSizeF(font.pointSizeF() * 0.84);
    return font;
}

double boxHeight(const QFont& font)
{
    return QFontMetricsF(labelFont(font)).height() + 6;
}

std::size_t rowsOf(const Sketch& sketch)
{
    return sketch.boxes.empty() ? 1 : std::ranges::max(sketch.boxes, {}, &Sketch::Box::row).row + 1;
}

double widthOf(const Sketch::Box& box, const QFontMetricsF& metrics)
{
    return std::max(metrics.horizontalAdvance(displayed(box.label)) + 18, 76.0);
}

double widthOf(const Sketch& sketch, const QFontMetricsF& metrics)
{
    std::vector<double> rows(rowsOf(sketch), 2 * padding);
    for (const Sketch::Box& box : sketch.boxes)
        rows[box.row] += widthOf(box, metrics) + gap;
    return std::max(std::ranges::max(rows), 110.0);
}

std::vector<QRectF> placesOf(const Sketch& sketch, const QRectF& room, const QFont& font)
{
    const QFontMetricsF metrics(labelFont(font));
    const double high = boxHeight(font), rows = static_cast<double>(rowsOf(sketch));
    const double pitch = std::min(high + longestLine, rows > 1 ? (room.height() - high) / (rows - 1) : 0);
    std::vector<QRectF> places(sketch.boxes.size());
    for (std::size_t row = 0; row < rowsOf(sketch); ++row) {
        std::vector<std::size_t> members;
        for (std::size_t i = 0; i < sketch.boxes.size(); ++i) {
            if (sketch.boxes[i].row == row)
                members.push_back(i);
        }
        const double share = room.width() / static_cast<double>(members.size());
        const double y = room.center().y() + (static_cast<double>(row) - (rows - 1) / 2) * pitch;
        double x = room.left() + share / 2;
        for (const std::size_t i : members) {
            const double wide = std::min(widthOf(sketch.boxes[i], metrics), share - (members.size() > 1 ? gap : 0));
            places[i] = {x - wide / 2, y - high / 2, wide, high};
            x += share;
        }
    }
    return places;
}

void paintLine(QPainter& painter, const QRectF& from, const QRectF& to, const std::vector<QRectF>& places,
               const QRectF& room)
{
    const QPointF start(from.center().x(), from.bottom()), end(to.center().x(), to.top() - 3);
    const QRectF way = QRectF(start + QPointF(0, 2), end - QPointF(0, 2)).normalized().adjusted(-1, 0, 1, 0);
    QRectF obstacles;
    for (const QRectF& place : places)
        obstacles |= place.intersects(way) ? place : QRectF();
    QPainterPath line(start);
    if (obstacles.isNull()) {
        line.cubicTo({start.x(), way.center().y()}, {end.x(), way.center().y()}, end);
    } else {
        const double side = start.x() < end.x() - 1
            ? std::max(std::min(start.x(), obstacles.left() - 14), room.left() - 4)
            : std::min(std::max(start.x(), obstacles.right() + 14), room.right() + 4);
        line.cubicTo({start.x(), obstacles.top()}, {side, start.y()}, {side, obstacles.top() + 4});
        line.lineTo(side, obstacles.bottom() - 4);
        line.cubicTo({side, end.y()}, {end.x(), obstacles.bottom()}, end);
    }
    painter.strokePath(line, painter.pen());
    painter.drawPolygon(
        QPolygonF(QList<QPointF>{end + QPointF(-2.5, -2), end + QPointF(2.5, -2), end + QPointF(0, 2)}));
}

void paintSketch(QPainter& painter, const QRectF& frame, const Sketch& sketch, const theme::Colours& colours,
                 bool isAfter)
{
    if (sketch.boxes.empty()) {
        painter.setPen(colours.mutedText);
        painter.drawText(frame, Qt::AlignCenter, isAfter ? QObject::tr("removed") : QObject::tr("nothing"));
        return;
    }
    const QRectF room = frame.adjusted(padding, padding, -padding, -padding);
    const std::vector<QRectF> places = placesOf(sketch, room, painter.font());
    painter.save();
    painter.setPen(QPen(colours.line, 1.1));
    painter.setBrush(colours.line);
    for (std::size_t i = 0; i < places.size(); ++i) {
        for (const std::size_t operand : sketch.boxes[i].operands)
            paintLine(painter, places[operand], places[i], places, room);
    }
    painter.setFont(labelFont(painter.font()));
    for (std::size_t i = 0; i < places.size(); ++i) {
        const QColor hue = isAfter ? colours.accent.strong : colours.series[kindOf(sketch.boxes[i].family).second];
        painter.setPen(QPen(hue, isAfter ? 1.6 : 1));
        painter.setBrush(theme::mix(colours.box, hue, 0.15));
        painter.drawRoundedRect(places[i], 4, 4);
        painter.setPen(theme::mix(hue, colours.text, 0.25));
        painter.drawText(places[i], Qt::AlignCenter,
                         QFontMetricsF(painter.font())
                             .elidedText(displayed(sketch.boxes[i].label), Qt::ElideRight, places[i].width() - 6));
    }
    painter.restore();
}

} // namespace

int heightOfPicture(const trace::PassSummary::Kind& kind, const QFont& font)
{
    const auto rows = static_cast<double>(std::max({rowsOf(kind.before), rowsOf(kind.after), std::size_t{2}}));
    return qRound(rows * boxHeight(font) + (rows - 1) * (rows > 4 ? shortestLine : 1.5 * shortestLine) + 2 * padding);
}

void paintKind(QPainter& painter, const QRectF& room, const trace::PassSummary::Kind& kind,
               const theme::Colours& colours)
{
    const QFontMetricsF metrics(labelFont(painter.font()));
    const double old = widthOf(kind.before, metrics), now = widthOf(kind.after, metrics);
    const double free = room.width() - arrowRoom;
    const double left = old + now > free ? free * old / (old + now) : std::clamp(free * 0.6, old, free - now);
    const QRectF before(room.topLeft(), QSizeF(left, room.height()));
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(colours.consumed.strong, 1, Qt::DashLine));
    painter.setBrush(colours.consumed.pale);
    if (!kind.before.boxes.empty())
        painter.drawRoundedRect(before.adjusted(0.5, 0.5, -0.5, -0.5), 8, 8);
    paintSketch(painter, before, kind.before, colours, false);
    painter.setPen(colours.mutedText);
    painter.drawText(QRectF(before.topRight(), QSizeF(arrowRoom + padding, room.height())), Qt::AlignCenter, "→");
    paintSketch(painter, room.adjusted(left + arrowRoom, 0, 0, 0), kind.after, colours, true);
    painter.restore();
}

QString captionOfKind(const trace::PassSummary::Kind& kind)
{
    QStringList parts;
    for (const std::string& figure : figuresOf(kind))
        parts << displayed(figure);
    if (const std::size_t omitted = kind.before.omitted + kind.after.omitted; omitted > 0)
        parts << QObject::tr("%1 not drawn").arg(displayed(counted(omitted, "operator")));
    return parts.join("  ·  ");
}

std::string svgOfKind(const trace::PassSummary::Kind& kind)
{
    constexpr int width = 480, dotsPerInch = 96;
    QFont font;
    font.setPointSizeF(10);
    const QRect room(0, 0, width, heightOfPicture(kind, font));
    QBuffer bytes;
    QSvgGenerator generator;
    generator.setOutputDevice(&bytes);
    generator.setResolution(dotsPerInch);
    generator.setSize(room.size());
    generator.setViewBox(room);
    generator.setTitle(displayed(kind.title).toHtmlEscaped());
    QPainter painter(&generator);
    painter.setFont(font);
    paintKind(painter, room, kind, theme::light());
    painter.end();
    return bytes.data().mid(std::max<qsizetype>(bytes.data().indexOf("<svg"), 0)).toStdString();
}

} // namespace fuselens::ui
