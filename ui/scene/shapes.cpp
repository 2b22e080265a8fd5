#include "ui/scene/shapes.h"

namespace fuselens::ui {
namespace {

constexpr double hullMargin = 11, hullRadius = 13;
constexpr std::size_t mostInHull = 64;

/// Draws in terms of across and along.
class Pen {
public:
    explicit Pen(const layout::Grid& grid) : grid_(grid) {}

    void start(double across, double along)
    {
        path_.moveTo(at(across, along));
        across_ = across;
        along_ = along;
    }

    void straightTo(double along)
    {
        path_.lineTo(at(across_, along));
        along_ = along;
    }

    /// Leaves and arrives along the flow.
    void curveTo(double across, double along)
    {
        const double middle = (along_ + along) / 2;
        path_.cubicTo(at(across_, middle), at(across, middle), at(across, along));
        across_ = across;
        along_ = along;
    }

    double across() const { return across_; }
    double along() const { return along_; }
    QPainterPath path() const { return path_; }

private:
    QPointF at(double across, double along) const { return toQt(grid_.point(across, along)); }

    const layout::Grid& grid_;
    QPainterPath path_;
    double across_ = 0, along_ = 0;
};

QPainterPath withRoundCorners(const std::vector<QPointF>& corners, double radius)
{
    const auto towards = [&](QPointF from, QPointF to) {
        const double length = QLineF(from, to).length();
        return length == 0 ? from : from + (to - from) * std::min(0.5, radius / length);
    };
    QPainterPath path(corners.front());
    for (std::size_t i = 1; i + 1 < corners.size(); ++i) {
        path.lineTo(towards(corners[i], corners[i - 1]));
        path.quadTo(corners[i], towards(corners[i], corners[i + 1]));
    }
    path.lineTo(corners.back());
    return path;
}

QRectF withHullMargin(const QRectF& rect)
{
    return rect.adjusted(-hullMargin, -hullMargin, hullMargin, hullMargin);
}

} // namespace

QPainterPath linePath(const layout::Drawing& drawing, const layout::Edge& edge, int top, int firstRow, int lastRow)
{
    const layout::Grid& grid = drawing.grid();
    const int start = top + edge.startRow(), end = top + edge.row;
    const double pitch = grid.pitch(), depth = grid.depth();
    const auto acrossIn = [&](int row) -> double { return row == end ? edge.end : edge.lanes[row - start - 1]; };

    Pen pen(grid);
    int from = std::max(start, firstRow - 1), to = std::min(end, lastRow + 1);
    while (from > start && drawing.isLeadRow(from))
        --from;
    while (to < end && drawing.isLeadRow(to))
        ++to;
    const double most = grid.breadth() * 0.28;
    const double leaving = edge.start + std::clamp((acrossIn(start + 1) - edge.start) * 0.35, -most, most);
    const bool plumb = std::abs(edge.start - acrossIn(start + 1)) <= most;
    pen.start(from > start ? acrossIn(from)
                  : plumb  ? acrossIn(start + 1)
                           : leaving,
              from * pitch + (from > start ? depth / 2 : depth));
    for (int previous = from, row = from + 1; row <= to; previous = row++) {
        if (std::abs(acrossIn(row) - pen.across()) < 0.5)
            continue;
        while (row < to && drawing.isLeadRow(row))
            ++row;
        // Beside a box a bend may start early and end late, by less the wider it is, lest it touch a corner.
        const double ease = std::min(depth / 3, 1500 / std::max(1.0, std::abs(acrossIn(row) - pen.across())));
        pen.straightTo(previous * pitch + depth - (previous == start ? 0 : ease));
        pen.curveTo(acrossIn(row), row * pitch + (row == end ? -arrowLength : ease));
    }
    pen.straightTo(std::max(pen.along(), to * pitch - arrowLength + 1));
    return pen.path();
}

QPainterPath detourPath(const Scene& scene, const layout::Link& link, const QRectF& area)
{
    const layout::Drawing& drawing = scene.drawing;
    const layout::Grid& grid = drawing.grid();
    const layout::Place from = *drawing.find(link.from), to = *drawing.find(link.to);
    const double side = std::min(drawing.band(from.band).low, drawing.band(to.band).low) - 28;
    const auto [firstRow, lastRow] = scene.rowsIn(area);
    const double pitch = grid.pitch(), halfGap = (pitch - grid.depth()) / 2;
    const double leaves = std::clamp(from.row, firstRow - 2, lastRow + 2) * pitch + grid.depth();
    const double arrives = std::clamp(to.row, firstRow - 2, lastRow + 2) * pitch;
    const auto at = [&](double across, double along) { return toQt(grid.point(across, along)); };
    return withRoundCorners({at(from.across, leaves), at(from.across, leaves + halfGap + 3),
                             at(side, leaves + halfGap + 3), at(side, arrives - halfGap - 3),
                             at(to.across, arrives - halfGap - 3), at(to.across, arrives - arrowLength + 1)},
                            12);
}

QPolygonF arrowAt(const layout::Grid& grid, QPointF tip)
{
    return QPolygonF(
        {tip, tip + toQt(grid.point(-3.8, -arrowLength - 0.5)), tip + toQt(grid.point(3.8, -arrowLength - 0.5))});
}

QRectF stubRoom(const QRectF& box, bool leaving)
{
    const QSizeF size(box.width() / 2 + 3, 16);
    return {leaving ? QPointF(box.center().x() + 8, box.bottom() - 3) : QPointF(box.left() - 11, box.top() - 13), size};
}

QPointF portAt(const layout::Grid& grid, const QRectF& box, std::size_t index, std::size_t count, bool result)
{
    const double step = std::min(grid.breadth() / 4.5, grid.breadth() * 0.9 / static_cast<double>(count));
    const double across = (static_cast<double>(index) - static_cast<double>(count - 1) / 2) * step;
    return box.center() + toQt(grid.point(across, (result ? 0.5 : -0.5) * grid.depth()));
}

QPainterPath hullAround(const Scene& scene, const std::vector<BoxKey>& members)
{
    QPainterPath hull;
    if (members.size() < 2 || members.size() > mostInHull)
        return hull;
    const QRectF all = scene.rectOf(members);
    const double boxes = static_cast<double>(members.size()) + 2;
    if (all.width() <= boxes * 2 * layout::Grid::boxWidth && all.height() <= boxes * 3 * layout::Grid::boxHeight
        && scene.boxesIn(all).size() == members.size()) {
        hull.addRoundedRect(withHullMargin(all), hullRadius, hullRadius);
        return hull;
    }

    QPainterPathStroker widener;
    widener.setWidth(2 * hullMargin);
    for (const BoxKey member : members) {
        QPainterPath part;
        QRectF rect = scene.rectOf(member);
        const int top = scene.drawing.firstRow(scene.drawing.find(member)->band);
        for (const layout::Edge* edge : scene.edgesInto(member, false, mostInHull)) {
            if (edge->stub || std::ranges::count(members, edge->from) == 0)
                continue;
            const QRectF both = rect | scene.rectOf(edge->from);
            if (edge->lanes.empty() && std::abs(edge->start - scene.drawing.find(member)->across) < 1)
                rect = both;
            else
                hull |= widener.createStroke(linePath(scene.drawing, *edge, top, 0, scene.drawing.rowCount()));
        }
        part.addRoundedRect(withHullMargin(rect), hullRadius, hullRadius);
        hull |= part;
    }
    return hull;
}

} // namespace fuselens::ui
