#pragma once

#include "ui/scene/scene.h"

/// The outlines of things in a scene, shared by painting and by finding what is under the pointer.
namespace fuselens::ui {

inline constexpr double arrowLength = 7;

/// The part of a line that lies in the rows from `firstRow` to `lastRow`. `top` is the first row of the edge's band.
/// It stops short of the box by the length of an arrow.
QPainterPath linePath(const layout::Drawing& drawing, const layout::Edge& edge, int top, int firstRow, int lastRow);

/// A stub drawn in full, round the side of the drawing. What lies far outside `area` is cut short.
QPainterPath detourPath(const Scene& scene, const layout::Link& link, const QRectF& area);

/// The arrow that ends at `tip` and points along the flow.
QPolygonF arrowAt(const layout::Grid& grid, QPointF tip);

/// The room for the label of the stubs that leave a box, or that enter it.
QRectF stubRoom(const QRectF& box, bool leaving);

/// Where result or operand number `index` of `count` can be dragged from or to.
QPointF portAt(const layout::Grid& grid, const QRectF& box, std::size_t index, std::size_t count, bool result);

/// An outline round some boxes, and the lines between them, that takes in no other box.
QPainterPath hullAround(const Scene& scene, const std::vector<BoxKey>& members);

} // namespace fuselens::ui
