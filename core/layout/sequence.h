#pragma once

#include "core/base/progress.h"
#include "core/layout/diagram.h"

#include <span>
#include <vector>

namespace fuselens::layout {

/// A link between two boxes that are known by their numbers.
struct Arc {
    std::uint32_t from = 0, to = 0;

    auto operator<=>(const Arc&) const = default;
};

/// Boxes in the order in which they are drawn, cut into runs that can each be laid out alone.
struct Sequence {
    /// A picture of up to this many boxes is quick enough to draw that dot may spend longer on fewer crossings.
    static constexpr std::size_t mostFussedOver = 1500;

    struct Entry {
        Link link;
        Arc arc; ///< Positions in `boxes`.
        bool stub = false;
    };

    std::vector<BoxKey> boxes;
    std::vector<Entry> links;              ///< In the order of the boxes that they end at. All but stubs run forward.
    std::vector<std::uint32_t> cuts;       ///< Where each band starts, then the number of boxes.
    std::vector<std::uint32_t> headings{}; ///< The cuts at which a frame opens, and needs room for its title.
};

Sequence sequenceOf(const Diagram& diagram, const Progress& progress);

/// The numbers below `count`, with the start of each arc ahead of its end wherever no cycle forbids it. Otherwise the
/// order is kept, except that a box that reads nothing waits for its first user.
std::vector<std::uint32_t> flowOrder(std::size_t count, std::span<const Arc> arcs);

} // namespace fuselens::layout
