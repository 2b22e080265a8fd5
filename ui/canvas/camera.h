#pragma once

#include <QRectF>
#include <QTransform>

namespace fuselens::ui {

/// What a pane looks at. Panes that share one are linked.
struct Camera {
    static constexpr double largestScale = 4;

    QPointF centre{}; ///< In the scene.
    double scale = 1;

    QRectF areaIn(QSizeF pane) const;
    /// From the scene to the pane. It lands on half pixels, so that thin outlines are sharp.
    QTransform transformFor(QSizeF pane) const;

    /// Keeps the scene still under a point that lies `offset` pixels from the middle of the pane.
    void zoomTo(double newScale, QPointF offset);

    /// The scale at which an area just fits.
    static double scaleToFit(const QRectF& area, QSizeF pane);

    bool operator==(const Camera&) const = default;
};

} // namespace fuselens::ui
