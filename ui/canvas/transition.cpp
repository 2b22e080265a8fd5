#include "ui/canvas/transition.h"

namespace fuselens::ui {
namespace {

constexpr int mergeMilliseconds = 280, rearrangeMilliseconds = 360;
constexpr std::size_t mostMerged = 64;

QRectF between(const QRectF& from, const QRectF& to, double share)
{
    return from.translated((to.topLeft() - from.topLeft()) * share);
}

} // namespace

Transition::Transition()
{
    setStartValue(0.0);
    setEndValue(1.0);
    setEasingCurve(QEasingCurve::InOutQuad);
    connect(this, &Transition::finished, [this] { earlier_.reset(); });
}

void Transition::merge(std::shared_ptr<const Scene> before, QPointF shift)
{
    if (before->stepBoxes.size() <= mostMerged)
        begin(std::move(before), shift, true);
}

void Transition::rearrange(std::shared_ptr<const Scene> earlier, QPointF shift)
{
    begin(std::move(earlier), shift, false);
}

void Transition::begin(std::shared_ptr<const Scene> earlier, QPointF shift, bool merging)
{
    stop();
    earlier_ = std::move(earlier);
    shift_ = shift;
    merging_ = merging;
    setDuration(merging ? mergeMilliseconds : rearrangeMilliseconds);
    start();
}

void Transition::paint(QPainter& painter, ScenePainter& scenePainter, const Scene& scene, const QRectF& area,
                       const Overlay& overlay) const
{
    if (!isRunning() || painter.transform().m11() < ScenePainter::smallestScaleWithDetail) {
        scenePainter.paint(painter, scene, area, overlay);
        return;
    }
    const double share = currentValue().toDouble();
    if (merging_) {
        scenePainter.paint(painter, scene, area, overlay);
        const QRectF fused = scene.stepBoxes.empty() ? QRectF() : scene.rectOf(scene.stepBoxes.front());
        painter.setOpacity(1 - share * share);
        for (const BoxKey key : earlier_->stepBoxes) {
            const QRectF from = earlier_->rectOf(key).translated(shift_);
            if (earlier_->stateOf(key).consumed)
                scenePainter.paintBox(painter, *earlier_, key, between(from, fused.isNull() ? from : fused, share), {});
        }
        painter.setOpacity(1);
        return;
    }

    Overlay linesOnly = overlay;
    linesOnly.withBoxes = false;
    painter.setOpacity(std::pow(share, 6));
    scenePainter.paint(painter, scene, area, linesOnly);
    for (const BoxKey key : scene.boxesIn(area + QMarginsF(200, 200, 200, 200))) {
        const QRectF to = scene.rectOf(key), from = key.isGroup() ? QRectF() : earlier_->rectOf(key);
        painter.setOpacity(from.isNull() ? share : 1);
        scenePainter.paintBox(painter, scene, key, from.isNull() ? to : between(from.translated(shift_), to, share),
                              overlay);
    }
    painter.setOpacity(1);
}

} // namespace fuselens::ui
