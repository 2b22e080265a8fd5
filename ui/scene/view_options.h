#pragma once

#include "core/ir/graph.h"
#include "core/layout/drawing.h"

#include <memory>
#include <set>
#include <vector>

namespace fuselens::ui {

enum class Sides : std::uint8_t { Both, Before, After };

/// Which parts of a model (see analysis::Architecture) are drawn as one box.
struct Collapse {
    enum class Mode : std::uint8_t {
        None,
        Automatic, ///< As Chosen with a choice that fits one screen, if the model is large or repeats; otherwise None.
        Chosen,    ///< All but `expanded`; if that is empty, a choice that fits one screen.
    };

    Mode mode = Mode::None;
    std::set<std::uint32_t> expanded{};
    bool foldRepeats = true; ///< Like parts that follow one another share a box.
    bool foldSizes = true;   ///< Size arithmetic and assertions have no boxes, except in the parts `withSizes`.
    std::set<std::uint32_t> withSizes{};

    bool operator==(const Collapse&) const = default;
};

/// What decides a drawing, besides the Trace and the position in it.
struct ViewOptions {
    BlockId block = Graph::root;
    layout::Direction direction = layout::Direction::TopDown;
    Collapse collapse{};
    /// If set, only these nodes are drawn, with whatever Steps make of them.
    std::shared_ptr<const std::vector<NodeId>> focus{};
    /// The position whose graph is laid out afresh. Later ones are patched from it, and earlier ones from the start.
    std::size_t compactedAt = 0;

    bool operator==(const ViewOptions&) const = default;
};

} // namespace fuselens::ui
