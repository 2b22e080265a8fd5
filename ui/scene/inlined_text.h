#pragma once

#include "core/ops/call.h"
#include "ui/scene/scene.h"

/// What a box says of the things that a call reads and that have no boxes of their own.
namespace fuselens::ui {

struct InlinedText {
    QString constants;   ///< What tells one such call from the next: "0, 6", "perm 0,2,1", "ij->ji".
    QStringList weights; ///< Largest first: "W 24×144×1×1", "B 24".
};

InlinedText inlinedTextOf(const Scene& scene, const ops::Call& call);

/// The first of the size arithmetic that is folded into a node's box, or no id.
NodeId foldedSizesIn(const Scene& scene, NodeId node);

} // namespace fuselens::ui
