#pragma once

#include "ui/scene/scene_painter.h"

/// The frames round opened scopes.
namespace fuselens::ui {

/// Costs the number of boxes, if the scene has a Folding with frames.
std::vector<ScopeFrame> framesOf(const Scene& scene);

/// Paints the frames that reach into an area: their outlines, and then their titles.
class FramePainter {
public:
    FramePainter(QPainter& painter, const Scene& scene, const QRectF& area, const Overlay& overlay);

    void paintOutlines() const;
    /// From afar only the larger frames have titles, and those keep their size on screen.
    void paintTitles(Lettering& lettering, bool close) const;

private:
    QPainter& painter_;
    const Scene& scene_;
    QRectF area_;
    const theme::Colours& colours_;
    std::vector<const ScopeFrame*> shown_;
};

} // namespace fuselens::ui
