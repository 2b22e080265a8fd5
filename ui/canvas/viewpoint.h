#pragma once

#include "ui/canvas/camera.h"

#include <QObject>
#include <QVariantAnimation>

#include <functional>

namespace fuselens::ui {

struct Scene;

/// The camera that the panes share, and the ways in which it moves.
class Viewpoint : public QObject {
    Q_OBJECT

public:
    explicit Viewpoint(QObject* parent = nullptr);

    const Camera& camera() const { return camera_; }
    /// Where the camera will come to rest.
    const Camera& destination() const { return isGliding() ? destination_ : camera_; }
    QRectF area() const { return camera_.areaIn(pane_); }
    bool isGliding() const { return glide_.state() == QAbstractAnimation::Running; }

    void setAnimated(bool animated) { animated_ = animated; }
    bool isAnimated() const { return animated_; }
    /// The camera's centre stays within these.
    void setBounds(const QRectF& bounds) { bounds_ = bounds; }
    /// Until the user moves the camera, the last framing is redone for the new size.
    void setPaneSize(QSizeF size);

    // By the user's hand.
    void pan(QPointF pixels);
    void zoomBy(double factor, QPointF offset = {});
    void moveTo(const Camera& camera);

    /// Follows a drawing that has moved, so that nothing moves on screen.
    void shift(QPointF by);

    /// The whole scene if that can be read; otherwise its beginning.
    void open(const Scene& scene);
    void fit(const QRectF& area);
    /// Moves no more than it must to show an area readably. If that cannot be, it shows `core`.
    void bringIntoView(const QRectF& area, const QRectF& core, bool glide);

signals:
    void moved();
    void settled();

private:
    void frame(std::function<Camera()> framing, bool glide);
    void set(Camera camera);

    Camera camera_, origin_, destination_;
    QVariantAnimation glide_;
    std::function<Camera()> framing_;
    QSizeF pane_{600, 600};
    QRectF bounds_;
    double chosenScale_ = 0; ///< The last readable scale that the user chose, if any.
    bool animated_ = true;
};

} // namespace fuselens::ui
