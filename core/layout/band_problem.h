#pragma once

#include "core/layout/layered_graph.h"
#include "core/layout/sequence.h"

#include <vector>

namespace fuselens::layout {

/// The shape of one band, with no names in it, so that repeated layers pose the same problem.
/// Its members are numbered: first an entry for each earlier box whose lines come in, then its own boxes.
struct BandProblem {
    std::uint32_t breadth = 0; ///< Of a box.
    std::uint32_t entries = 0, boxes = 0;
    std::vector<Arc> arcs{};                 ///< Each from a lower number to a higher, sorted and distinct.
    std::vector<std::uint32_t> exits{};      ///< The members with a line to a later band.
    std::vector<std::uint32_t> entryOrder{}; ///< The entries as they must lie, or empty if they are free.
    std::uint32_t attempts = 1;              ///< As in LayeredGraph.

    std::uint32_t members() const { return entries + boxes; }
    /// Sorts the arcs and exits, and drops repeats.
    void tidy();

    auto operator<=>(const BandProblem&) const = default;
};

struct BandSolution {
    struct Member {
        int row = 0; ///< -1 for an entry.
        float across = 0;
        std::vector<float> trunk{}; ///< Its lines run together; this is their lane in each row that they pass.
    };

    int rows = 0;
    std::vector<Member> members;
    std::size_t crossings = 0;
};

/// Gives each member a row, and each trunk a cell in the rows that it passes. The members are the first cells.
LayeredGraph layer(const BandProblem& problem);

/// Reads the positions of the cells of layer(problem).
BandSolution solutionOf(const BandProblem& problem, const LayeredGraph& graph, const Positions& positions);

} // namespace fuselens::layout
