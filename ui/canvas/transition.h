#pragma once

#include "ui/scene/scene_painter.h"

#include <QVariantAnimation>

namespace fuselens::ui {

/// A short animation that leads from an earlier scene into the one that a pane now has.
class Transition : public QVariantAnimation {
public:
    Transition();

    /// The boxes that a Step consumed glide into the one that it produced. `shift` lines the two scenes up.
    void merge(std::shared_ptr<const Scene> before, QPointF shift);
    /// Each box glides from where it was.
    void rearrange(std::shared_ptr<const Scene> earlier, QPointF shift);

    bool isRunning() const { return state() == Running; }
    /// At rest, this simply paints the scene.
    void paint(QPainter& painter, ScenePainter& scenePainter, const Scene& scene, const QRectF& area,
               const Overlay& overlay) const;

private:
    void begin(std::shared_ptr<const Scene> earlier, QPointF shift, bool merging);

    std::shared_ptr<const Scene> earlier_;
    QPointF shift_;
    bool merging_ = false;
};

} // namespace fuselens::ui
