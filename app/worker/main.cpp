// Orders and positions the cells of layered graphs with dot, for as long as the socket on standard input stays open.

#include "core/layout/channel.h"
#include "core/layout/drawing.h"
#include "core/layout/layered_graph.h"

#include <gvc.h>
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

/// Everything is anonymous: Graphviz orders named objects by address, which would make answers differ between runs.
std::vector<Agnode_t*> fill(Agraph_t* dot, const LayeredGraph& graph)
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

    std::vector<Agnode_t*> nodes;
    for (const LayeredGraph::Cell& cell : graph.cells) {
        nodes.push_back(agnode(dot, nullptr, 1));
        agxset(nodes.back(), width, inches(cell.breadth).data());
    }
    for (const auto& row : graph.rows()) {
        if (row.size() < 2)
            continue;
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

/// Empty if dot fails.
Positions place(GVC_t* context, const LayeredGraph& graph)
{
    Agraph_t* dot = agopen(text("band"), Agdirected, nullptr);
    const std::vector<Agnode_t*> nodes = fill(dot, graph);
    Positions positions;
    if (gvLayout(context, dot, "dot") == 0) {
        for (Agnode_t* node : nodes)
            positions.push_back(static_cast<float>(ND_coord(node).x));
        gvFreeLayout(context, dot);
    }
    agclose(dot);
    return positions;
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
