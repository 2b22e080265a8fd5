#include "ui/canvas/viewpoint.h"

#include "ui/scene/scene_painter.h"

namespace fuselens::ui {
namespace {

constexpr double readableScale = 0.62;
constexpr int glideMilliseconds = 160;
constexpr QMarginsF breathingRoom(24, 44, 24, 30);

double usualScale()
{
    return theme::largeType() ? theme::largeTypeFactor : 1;
}

} // namespace

Viewpoint::Viewpoint(QObject* parent) : QObject(parent)
{
    glide_.setStartValue(0.0);
    glide_.setEndValue(1.0);
    glide_.setDuration(glideMilliseconds);
    glide_.setEasingCurve(QEasingCurve::OutCubic);
    connect(&glide_, &QVariantAnimation::valueChanged, this, [this](const QVariant& value) {
        const double share = value.toDouble();
        set({origin_.centre + (destination_.centre - origin_.centre) * share,
             std::lerp(origin_.scale, destination_.scale, share)});
    });
    connect(&glide_, &QVariantAnimation::stateChanged, this, &Viewpoint::settled, Qt::QueuedConnection);
}

void Viewpoint::setPaneSize(QSizeF size)
{
    if (std::exchange(pane_, size) != size && framing_)
        frame(framing_, false);
    emit moved();
}

void Viewpoint::pan(QPointF pixels)
{
    moveTo({camera_.centre - pixels / camera_.scale, camera_.scale});
}

void Viewpoint::zoomBy(double factor, QPointF offset)
{
    const double smallest = std::min(0.25, Camera::scaleToFit(bounds_, pane_) * 0.8);
    Camera zoomed = destination();
    zoomed.zoomTo(std::clamp(zoomed.scale * factor, smallest, Camera::largestScale), offset);
    chosenScale_ = zoomed.scale >= ScenePainter::smallestScaleWithText ? zoomed.scale : 0;
    moveTo(zoomed);
}

void Viewpoint::moveTo(const Camera& camera)
{
    framing_ = nullptr;
    glide_.stop();
    set(camera);
}

void Viewpoint::shift(QPointF by)
{
    if (by.isNull())
        return;
    framing_ = nullptr;
    origin_.centre += by;
    destination_.centre += by;
    set({camera_.centre + by, camera_.scale});
}

void Viewpoint::open(const Scene& scene)
{
    const QRectF all = scene.bounds();
    const bool topDown = scene.drawing.grid().topDown();
    const QPointF entrance = all.topLeft() + (topDown ? QPointF(all.width(), 700) : QPointF(1000, all.height()));
    const QRectF start = scene.rectOf(scene.boxesIn({all.topLeft(), entrance})) + breathingRoom;
    const double smallestWhole = scene.folding ? ScenePainter::smallestScaleWithText : readableScale;
    frame(
        [=, this]() -> Camera {
            const double whole = Camera::scaleToFit(all, pane_);
            if (whole >= smallestWhole)
                return {all.center(), std::min(whole, usualScale())};
            const double across = topDown ? pane_.width() / start.width() : pane_.height() / start.height();
            const double scale = std::clamp(across, readableScale * usualScale(), usualScale());
            const QSizeF half = pane_ / (2 * scale);
            return {topDown ? QPointF(start.center().x(), all.top() + half.height())
                            : QPointF(all.left() + half.width(), start.center().y()),
                    scale};
        },
        false);
}

void Viewpoint::fit(const QRectF& area)
{
    frame([=, this] { return Camera{area.center(), std::min(Camera::scaleToFit(area, pane_), 1.25 * usualScale())}; },
          true);
}

void Viewpoint::bringIntoView(const QRectF& area, const QRectF& core, bool glide)
{
    const QRectF wanted = area + breathingRoom;
    const double preferred = chosenScale_ > 0 ? chosenScale_ : usualScale();
    const double smallest = std::min(preferred, readableScale * usualScale());
    frame(
        [=, this, was = destination()]() -> Camera {
            if (was.scale >= smallest && was.areaIn(pane_).contains(wanted))
                return was;
            const double scale = std::min(Camera::scaleToFit(wanted, pane_), preferred);
            return scale >= smallest ? Camera{wanted.center(), scale} : Camera{core.center(), smallest};
        },
        glide);
}

void Viewpoint::frame(std::function<Camera()> framing, bool glide)
{
    framing_ = std::move(framing);
    glide_.stop();
    origin_ = camera_;
    destination_ = framing_();
    // Gliding far would only be a blur.
    const double way =
        (destination_.centre - origin_.centre).manhattanLength() * std::max(origin_.scale, destination_.scale);
    if (glide && animated_ && origin_ != destination_ && way < 3 * (pane_.width() + pane_.height()))
        glide_.start();
    else
        set(destination_);
}

void Viewpoint::set(Camera camera)
{
    camera.centre = {std::clamp(camera.centre.x(), bounds_.left(), bounds_.right()),
                     std::clamp(camera.centre.y(), bounds_.top(), bounds_.bottom())};
    camera_ = camera;
    emit moved();
}

} // namespace fuselens::ui
