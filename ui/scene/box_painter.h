#pragma once

#include "ui/scene/captions.h"
#include "ui/scene/scene_painter.h"

namespace fuselens::ui {

/// The tone that a box's state gives it, or null.
const theme::Tone* toneOf(const BoxState& state, const theme::Colours& colours);
/// The colour that the overlay's colouring gives a box, or an invalid one.
QColor tintOf(const Scene& scene, BoxKey key, const Overlay& overlay);

/// Paints one box.
class BoxPainter {
public:
    BoxPainter(QPainter& painter, Lettering& lettering, const Scene& scene, const Overlay& overlay, BoxKey key,
               const QRectF& rect);

    void paint();
    /// Only the title, at its usual size on screen. The box may widen for it, to `clearance` at most.
    void paintFromAfar(double clearance);
    /// `clearance` is how far the centre of the next box on the right is.
    void paintPill(double clearance, bool close);
    void paintStubs(std::size_t entering, std::size_t leaving);

private:
    struct Look {
        QColor fill;
        QPen pen;
        theme::Tone header;
    };

    Look look() const;
    const ValuePill* pill() const;
    bool hasHeader() const
    {
        return caption_.shape == Caption::Shape::Operator || caption_.shape == Caption::Shape::Group;
    }
    void paintHalo();
    void paintBody(const Look& look);
    void paintTitle(const Look& look);
    void paintDetail();
    /// Under the box, for what does not fit in it.
    void paintNote(const QString& text);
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
