// Orders and positions the cells of layered graphs with dot, for as long as the socket on standard input stays open.

#include "core/layout/channel.h"
#include "core/layout/drawing.h"
#include "core/layout/layered_graph.h"

#include <algorithm>
#include <gvc.h>
#include <numeric>
#include <random>
#include <string>
#include <unistd.h>

extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library;

namespace {

using namespace fuselens::layout;

constexpr double pointsPerInch = 72;

// Graphviz 2.42 asks for writable strings, though it only reads them.
char* text(const char* constant)
{
    return const_cast<char*>(constant);
}

Agsym_t* declare(Agraph_t* graph, int kind, const char* name, const std::string& initial)
{
    return agattr(graph, kind, text(name), text(initial.c_str()));
}

std::string inches(double points)
{
    return std::to_string(points / pointsPerInch);
}

/// The sets of cells that dot must be told lie in one row. Ties settle the rows within a connected piece, so it is
/// enough to pin each piece once; every further set would slow dot down.
std::vector<std::vector<std::uint32_t>> levelsOf(const LayeredGraph& graph)
{
    std::vector<std::uint32_t> parents(graph.cells.size());
    std::iota(parents.begin(), parents.end(), 0);
    const auto pieceOf = [&](std::uint32_t cell) {
        while (parents[cell] != cell)
            cell = parents[cell] = parents[parents[cell]];
        return cell;
    };
    const auto join = [&](std::uint32_t a, std::uint32_t b) {
        const std::uint32_t first = pieceOf(a), second = pieceOf(b);
        parents[second] = first;
        return first != second;
    };
    for (const LayeredGraph::Tie& tie : graph.ties)
        join(tie.from, tie.to);

    std::vector<std::vector<std::uint32_t>> levels{graph.ordered};
    for (const auto& row : graph.rows()) {
        std::vector<std::uint32_t>& level = levels.emplace_back();
        std::ranges::copy_if(row, std::back_inserter(level),
                             [&](std::uint32_t cell) { return cell == row.front() || join(row.front(), cell); });
    }
    std::erase_if(levels, [](const auto& level) { return level.size() < 2; });
    return levels;
}

/// Everything is anonymous: Graphviz orders named objects by address, which would make answers differ between runs.
std::vector<Agnode_t*> fill(Agraph_t* dot, const LayeredGraph& graph, std::uint32_t attempt)
{
    declare(dot, AGRAPH, "newrank", "true"); // The old ranker misuses freed memory.
    declare(dot, AGRAPH, "splines", "none");
    declare(dot, AGRAPH, "nodesep", inches(Grid::spacing));
    declare(dot, AGNODE, "shape", "box");
    declare(dot, AGNODE, "label", "");
    declare(dot, AGNODE, "fixedsize", "true");
    Agsym_t* rank = declare(dot, AGRAPH, "rank", "");
    Agsym_t* width = declare(dot, AGNODE, "width", "1");
    Agsym_t* weight = declare(dot, AGEDGE, "weight", "1");

    // dot's search starts from the order in which the nodes were made.
    std::vector<std::uint32_t> order(graph.cells.size());
    std::iota(order.begin(), order.end(), 0);
    if (attempt > 0)
        std::shuffle(order.begin(), order.end(), std::mt19937(attempt));
    std::vector<Agnode_t*> nodes(order.size());
    for (const std::uint32_t cell : order) {
        nodes[cell] = agnode(dot, nullptr, 1);
        agxset(nodes[cell], width, inches(graph.cells[cell].breadth).data());
    }
    for (const auto& row : levelsOf(graph)) {
        Agraph_t* level = agsubg(dot, nullptr, 1);
        agxset(level, rank, text("same"));
        for (const std::uint32_t cell : row)
            agsubnode(level, nodes[cell], 1);
    }
    for (const LayeredGraph::Tie& tie : graph.ties)
        agxset(agedge(dot, nodes[tie.from], nodes[tie.to], nullptr, 1), weight, std::to_string(tie.weight).data());
    for (std::size_t i = 1; i < graph.ordered.size(); ++i)
        agedge(dot, nodes[graph.ordered[i - 1]], nodes[graph.ordered[i]], nullptr, 1);
    return nodes;
}

/// Empty if dot fails. With `orderOnly` each cell gets just its place in its row, which is far quicker.
Positions run(GVC_t* context, const LayeredGraph& graph, std::uint32_t attempt, bool orderOnly)
{
    Agraph_t* dot = agopen(text("band"), Agdirected, nullptr);
    if (orderOnly)
        declare(dot, AGRAPH, "phase", "2");
    const std::vector<Agnode_t*> nodes = fill(dot, graph, attempt);
    Positions positions;
    if (gvLayout(context, dot, "dot") == 0) {
        for (Agnode_t* node : nodes)
            positions.push_back(static_cast<float>(orderOnly ? ND_order(node) : ND_coord(node).x));
        gvFreeLayout(context, dot);
    }
    agclose(dot);
    return positions;
}

/// dot's order is only a local best, so another start may do better.
Positions place(GVC_t* context, const LayeredGraph& graph)
{
    std::pair<std::size_t, std::uint32_t> best{SIZE_MAX, 0};
    for (std::uint32_t attempt = 0; graph.attempts > 1 && attempt < graph.attempts && best.first > 0; ++attempt) {
        if (const Positions order = run(context, graph, attempt, true); !order.empty())
            best = std::min(best, {countCrossings(graph, order), attempt});
    }
    return run(context, graph, best.second, false);
}

} // namespace

int main()
{
    const std::array<lt_symlist_t, 2> plugins{{{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library}}};
    GVC_t* context = gvContextPlugins(plugins.data(), 0);
    agseterr(AGERR);

    for (std::uint32_t length = 0; receiveAll(STDIN_FILENO, std::as_writable_bytes(std::span(&length, 1)));) {
        std::vector<std::uint32_t> words(length);
        if (!receiveAll(STDIN_FILENO, std::as_writable_bytes(std::span(words))))
            return 1;
        const Positions positions = place(context, LayeredGraph::decode(words));
        if (positions.empty() || !sendAll(STDIN_FILENO, std::as_bytes(std::span(positions))))
            return 1;
    }
    return 0;
}
