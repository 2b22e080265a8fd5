#include "core/layout/layered_graph.h"

#include "core/layout/drawing.h"

#include <algorithm>
#include <cmath>

namespace fuselens::layout {
namespace {

/// Moves cells apart until none overlap, keeping their order and their mean.
void separate(const LayeredGraph& graph, const std::vector<std::uint32_t>& row, Positions& positions)
{
    float edge = -INFINITY, pushed = 0;
    for (const std::uint32_t cell : row) {
        const float half = static_cast<float>(graph.cells[cell].breadth) / 2;
        const float position = std::max(positions[cell], edge + Grid::spacing + half);
        pushed += position - positions[cell];
        positions[cell] = position;
        edge = position + half;
    }
    for (const std::uint32_t cell : row)
        positions[cell] = std::round(positions[cell] - pushed / static_cast<float>(row.size()));
}

} // namespace

std::vector<std::vector<std::uint32_t>> LayeredGraph::rows() const
{
    std::vector<std::vector<std::uint32_t>> rows;
    for (std::uint32_t cell = 0; cell < cells.size(); ++cell) {
        rows.resize(std::max<std::size_t>(rows.size(), cells[cell].row + 1));
        rows[cells[cell].row].push_back(cell);
    }
    return rows;
}

std::vector<std::uint32_t> LayeredGraph::encode() const
{
    std::vector words{static_cast<std::uint32_t>(cells.size()), static_cast<std::uint32_t>(ties.size()), attempts};
    for (const Cell& cell : cells)
        words.insert(words.end(), {cell.row, cell.breadth});
    for (const Tie& tie : ties)
        words.insert(words.end(), {tie.from, tie.to, tie.weight});
    words.insert(words.end(), ordered.begin(), ordered.end());
    return words;
}

LayeredGraph LayeredGraph::decode(std::span<const std::uint32_t> words)
{
    LayeredGraph graph;
    auto word = words.begin();
    graph.cells.resize(*word++);
    graph.ties.resize(*word++);
    graph.attempts = *word++;
    for (Cell& cell : graph.cells)
        cell = {*word++, *word++};
    for (Tie& tie : graph.ties)
        tie = {*word++, *word++, *word++};
    graph.ordered.assign(word, words.end());
    return graph;
}

Positions placePlainly(const LayeredGraph& graph)
{
    std::vector<std::vector<std::uint32_t>> above(graph.cells.size()), below(graph.cells.size());
    for (const LayeredGraph::Tie& tie : graph.ties) {
        above[tie.to].push_back(tie.from);
        below[tie.from].push_back(tie.to);
    }
    Positions positions(graph.cells.size());
    auto rows = graph.rows();
    for (const auto* neighbours : {&above, &below, &above}) {
        for (std::vector<std::uint32_t>& row : rows) {
            for (const std::uint32_t cell : row) {
                float sum = 0;
                for (const std::uint32_t neighbour : (*neighbours)[cell])
                    sum += positions[neighbour];
                if (!(*neighbours)[cell].empty())
                    positions[cell] = sum / static_cast<float>((*neighbours)[cell].size());
            }
            if (!graph.ordered.empty() && std::ranges::count(row, graph.ordered.front()) != 0)
                row = graph.ordered;
            else
                std::ranges::stable_sort(row, {}, [&](std::uint32_t cell) { return positions[cell]; });
            separate(graph, row, positions);
        }
        std::ranges::reverse(rows);
    }
    return positions;
}

std::size_t countCrossings(const LayeredGraph& graph, const Positions& positions)
{
    std::vector<LayeredGraph::Tie> ties = graph.ties;
    const auto rowOf = [&](const LayeredGraph::Tie& tie) { return graph.cells[tie.from].row; };
    std::ranges::sort(ties, {}, rowOf);
    std::size_t crossings = 0;
    for (auto a = ties.begin(); a != ties.end(); ++a) {
        for (auto b = a + 1; b != ties.end() && rowOf(*b) == rowOf(*a); ++b)
            crossings += (positions[a->from] - positions[b->from]) * (positions[a->to] - positions[b->to]) < 0 ? 1 : 0;
    }
    return crossings;
}

} // namespace fuselens::layout
