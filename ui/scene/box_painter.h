#pragma once

#include "ui/scene/captions.h"
#include "ui/scene/scene_painter.h"

namespace fuselens::ui {

/// The tone that a box's state gives it, or null.
const theme::Tone* toneOf(const BoxState& state, const theme::Colours& colours);
/// The colour that the overlay's colouring gives a box, or an invalid one.
QColor tintOf(const Scene& scene, BoxKey key, const Overlay& overlay);

/// Paints one box close up.
class BoxPainter {
public:
    BoxPainter(QPainter& painter, Lettering& lettering, const Scene& scene, const Overlay& overlay, BoxKey key,
               const QRectF& rect);

    void paint();
    void paintStubs(std::size_t entering, std::size_t leaving);

private:
    void paintHalo();
    void paintBody();
    void paintText();
    void paintLock(QPointF centre);
    void paintBadges();
    void paintTag(const QRectF& room, const QString& text, const theme::Tone& tone, Qt::Alignment alignment);

    QPainter& painter_;
    Lettering& lettering_;
    const Scene& scene_;
    const Overlay& overlay_;
    const theme::Colours& colours_;
    BoxKey key_;
    QRectF rect_;
    Caption caption_;
    const BoxState& state_;
    double radius_;
};

} // namespace fuselens::ui
