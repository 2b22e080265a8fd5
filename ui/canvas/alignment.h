#pragma once

#include "ui/scene/scene_maker.h"

/// What keeps the same part of the program in view in both panes.
namespace fuselens::ui {

/// The real input of the stage that ends at the request's cursor beside its real output, each laid out afresh, with all
/// but its quiet changes marked. Throws only Cancelled.
Scenes scenesOfStage(SceneMaker& maker, SceneRequest request, std::size_t stage, const Progress& progress);

/// Where the two sides of a Step lie too far apart to be seen at once, shifts the graph before to bring them together.
void bringTogether(Scenes& scenes);

/// Lines up two separate drawings by the nodes that both have, so that the longer scrolls faster.
class Alignment {
public:
    Alignment(const Scene& before, const Scene& after);

    /// What to move the graph before by, while the camera is at a point of the graph after.
    QPointF shiftAt(QPointF after) const;
    /// What to move a point of the graph before by, to find where the camera sees it from.
    QPointF shiftOf(QPointF before) const;

private:
    struct Tie {
        QPointF before, after;
    };
    double along(QPointF point) const { return topDown_ ? point.y() : point.x(); }
    QPointF shiftBy(QPointF Tie::* side, QPointF point) const;

    bool topDown_;
    std::vector<Tie> ties_; ///< Rising on both sides.
};

} // namespace fuselens::ui
