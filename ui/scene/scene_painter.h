#pragma once

#include "ui/scene/colouring.h"
#include "ui/scene/lettering.h"
#include "ui/scene/scene.h"
#include "ui/scene/value_pills.h"
#include "ui/theme/theme.h"

#include <unordered_set>

namespace fuselens::ui {

/// What the viewer adds to a scene.
struct Overlay {
    const theme::Colours* colours = &theme::colours();
    const Colouring* colouring = nullptr;
    std::unordered_set<BoxKey> selected{};
    std::unordered_set<BoxKey> blamed{};
    std::shared_ptr<const std::unordered_set<BoxKey>> matches{};
    /// If set, only these boxes are painted, with the lines between them.
    const std::unordered_set<BoxKey>* only = nullptr;
    /// Keeps all detail however small the scale, for pictures that can be zoomed later.
    bool fullDetail = false;
    bool withBoxes = true;
    const ValuePills::Side* pills = nullptr;
};

/// Paints scenes on any device, in the scene's own coordinates. It shows less as the painter's scale shrinks, so the
/// cost follows the pixels and not the size of the graph. For one thread at a time.
class ScenePainter {
public:
    /// Below this a box has only its title, which keeps its size on screen.
    static constexpr double smallestScaleWithDetail = 0.6;
    static constexpr double smallestScaleWithText = 0.22;

    void paint(QPainter& painter, const Scene& scene, const QRectF& area, const Overlay& overlay);

    /// One box at any place, for animations.
    void paintBox(QPainter& painter, const Scene& scene, BoxKey key, const QRectF& rect, const Overlay& overlay);

    /// The legend of a colouring, in device coordinates, with its bottom left corner at a point.
    void paintLegend(QPainter& painter, QPointF corner, const Colouring& colouring, const theme::Colours& colours);

    Lettering& lettering() { return lettering_; }

private:
    Lettering lettering_;
};

} // namespace fuselens::ui
