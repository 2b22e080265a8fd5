#pragma once

#include "core/layout/layout.h"
#include "core/rewrite/step.h"

namespace fuselens::layout {

/// What one Step did to a drawing.
struct Patch {
    struct Replacement {
        std::size_t index = 0;
        std::shared_ptr<const Band> before, after;
    };

    std::vector<Replacement> bands;
    /// Both drawings whole, for a Step so sweeping that the graph was laid out afresh.
    std::shared_ptr<const std::pair<Drawing, Drawing>> whole;

    void redo(Drawing& drawing) const;
    void undo(Drawing& drawing) const;
};

/// Turns the drawing of the graph before `step` into one of `after`, at the cost of the Step. A new box takes the place
/// of one that left, or a free place, and nothing else moves; only if there is neither is its band laid out again.
/// If it throws Cancelled, the drawing is left unusable.
Patch patch(Drawing& drawing, const Diagram& after, const Step& step, Job& job);

} // namespace fuselens::layout
