#include "ui/canvas/camera.h"

namespace fuselens::ui {

QRectF Camera::areaIn(QSizeF pane) const
{
    return {centre - QPointF(pane.width(), pane.height()) / (2 * scale), pane / scale};
}

QTransform Camera::transformFor(QSizeF pane) const
{
    const QPointF origin = -areaIn(pane).topLeft() * scale;
    return {scale, 0, 0, scale, std::floor(origin.x()) + 0.5, std::floor(origin.y()) + 0.5};
}

void Camera::zoomTo(double newScale, QPointF offset)
{
    centre += offset / scale - offset / newScale;
    scale = newScale;
}

double Camera::scaleToFit(const QRectF& area, QSizeF pane)
{
    return std::min(std::max(pane.width(), 1.0) / std::max(area.width(), 1.0),
                    std::max(pane.height(), 1.0) / std::max(area.height(), 1.0));
}

} // namespace fuselens::ui
