#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fuselens::layout {

/// What a worker is asked to place: cells in rows, and ties that each join one row to the next.
struct LayeredGraph {
    struct Cell {
        std::uint32_t row = 0, breadth = 0;
    };
    struct Tie {
        std::uint32_t from = 0, to = 0;
        std::uint32_t weight = 1; ///< How much it matters that the tie is straight.
    };

    std::vector<Cell> cells;
    std::vector<Tie> ties;
    std::vector<std::uint32_t> ordered; ///< Cells of one row that must come in this order.
    std::uint32_t attempts = 1;         ///< From how many starts dot looks for the order with the fewest crossings.

    /// The cells of each row.
    std::vector<std::vector<std::uint32_t>> rows() const;

    /// The request as it is sent to a worker, after its length in words. The answer is a float for each cell.
    std::vector<std::uint32_t> encode() const;
    static LayeredGraph decode(std::span<const std::uint32_t> words);
};

/// The centre of each cell, across.
using Positions = std::vector<float>;

/// A plain placement without Graphviz: each cell near the mean of those tied to it.
Positions placePlainly(const LayeredGraph& graph);

std::size_t countCrossings(const LayeredGraph& graph, const Positions& positions);

} // namespace fuselens::layout
