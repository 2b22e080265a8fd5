#pragma once

#include "ui/scene/scene_painter.h"

#include <QWidget>

namespace fuselens::ui {

class Viewpoint;

/// The whole length of a drawing along one edge of the view, with marks for what matters. Dragging in it scrolls.
class OverviewStrip : public QWidget {
public:
    OverviewStrip(Viewpoint& viewpoint, QWidget* parent);

    /// `other` is the scene before, whose consumed boxes are marked too; it may be null.
    void setScene(std::shared_ptr<const Scene> scene, const Scene* other, const Overlay& overlay);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    /// In rising order of importance.
    enum class Sign : std::uint8_t { None, NotFused, Match, Step, Selected, Error };

    double length() const;
    double pixelsPerRow() const;
    QRectF slice(double from, double to, double inset) const;

    Viewpoint& viewpoint_;
    std::shared_ptr<const Scene> scene_;
    std::vector<std::pair<int, Sign>> signs_; ///< With their rows.
};

} // namespace fuselens::ui
