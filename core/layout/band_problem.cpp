#include "core/layout/band_problem.h"

#include <algorithm>

namespace fuselens::layout {
namespace {

using Numbers = std::vector<std::uint32_t>;

constexpr std::uint32_t laneBreadth = 2, unconnectedPerRow = 6;
constexpr std::uint32_t chainWeight = 12, laneWeight = 16, boxWeight = 3, turnWeight = 1;

struct Neighbours {
    Numbers operands, users;
    bool exits = false;

    std::size_t fanOut() const { return users.size() + (exits ? 1 : 0); }
};

std::vector<Neighbours> neighboursIn(const BandProblem& problem)
{
    std::vector<Neighbours> members(problem.members());
    for (const Arc arc : problem.arcs) {
        members[arc.to].operands.push_back(arc.from);
        members[arc.from].users.push_back(arc.to);
    }
    for (const std::uint32_t member : problem.exits)
        members[member].exits = true;
    return members;
}

/// Entries take row 0. A box goes as early as it can, except that what only prepares an operand, such as the
/// transpose of a weight, goes just ahead of its user.
Numbers rowsOf(const BandProblem& problem, const std::vector<Neighbours>& members)
{
    Numbers rows(members.size(), 1);
    std::fill_n(rows.begin(), problem.entries, 0);
    const auto pullUp = [&] {
        for (std::uint32_t box = problem.entries; box < members.size(); ++box) {
            if (!members[box].operands.empty())
                rows[box] = 1 + rows[std::ranges::max(members[box].operands, {}, [&](auto m) { return rows[m]; })];
        }
    };
    pullUp();

    std::vector<bool> feeder(members.size()); // The root of a tree that nothing else reads from.
    for (std::uint32_t box = problem.entries; box < members.size(); ++box)
        feeder[box] =
            std::ranges::all_of(members[box].operands, [&](auto m) { return feeder[m] && members[m].fanOut() == 1; });
    const std::uint32_t lastRow = std::ranges::max(rows);
    for (auto box = problem.members(); box-- > problem.entries;) {
        const Neighbours& near = members[box];
        if (near.fanOut() == 0 || (near.operands.size() > 1 && !feeder[box]))
            continue;
        rows[box] = lastRow;
        for (const std::uint32_t user : near.users)
            rows[box] = std::min(rows[box], rows[user] - 1);
    }
    pullUp();

    std::uint32_t unconnected = 0;
    for (std::uint32_t box = problem.entries; box < members.size(); ++box) {
        if (members[box].operands.empty() && members[box].fanOut() == 0)
            rows[box] = lastRow + unconnected++ / unconnectedPerRow;
    }
    return rows;
}

/// dot would lay rows that nothing joins side by side.
void tieLooseRows(LayeredGraph& graph)
{
    const std::vector<Numbers> rows = graph.rows();
    std::vector<bool> tied(rows.size());
    for (const LayeredGraph::Tie& tie : graph.ties)
        tied[graph.cells[tie.to].row] = true;
    for (std::size_t row = 1; row < rows.size(); ++row) {
        if (!tied[row] && !rows[row].empty() && !rows[row - 1].empty())
            graph.ties.push_back({rows[row - 1].front(), rows[row].front(), turnWeight});
    }
}

} // namespace

void BandProblem::tidy()
{
    std::ranges::sort(arcs);
    arcs.erase(std::unique(arcs.begin(), arcs.end()), arcs.end());
    std::ranges::sort(exits);
    exits.erase(std::unique(exits.begin(), exits.end()), exits.end());
}

LayeredGraph layer(const BandProblem& problem)
{
    const std::vector<Neighbours> members = neighboursIn(problem);
    const Numbers rows = rowsOf(problem, members);
    const std::uint32_t exitRow = std::ranges::max(rows) + 1;

    LayeredGraph graph{.ordered = problem.entryOrder, .attempts = problem.attempts};
    for (std::uint32_t member = 0; member < members.size(); ++member)
        graph.cells.push_back({rows[member], member < problem.entries ? laneBreadth : problem.breadth});

    for (std::uint32_t member = 0; member < members.size(); ++member) {
        const Neighbours& near = members[member];
        const bool entry = member < problem.entries;
        Numbers trunk{member};
        const auto cellAbove = [&](std::uint32_t row) {
            while (rows[member] + trunk.size() < row) {
                const auto cell = static_cast<std::uint32_t>(graph.cells.size());
                const bool straight = trunk.size() > 1 || entry || near.fanOut() == 1;
                graph.cells.push_back({graph.cells[trunk.back()].row + 1, laneBreadth});
                graph.ties.push_back({trunk.back(), cell,
                                      trunk.size() > 1 ? laneWeight
                                          : straight   ? boxWeight
                                                       : turnWeight});
                trunk.push_back(cell);
            }
            return trunk[row - rows[member] - 1];
        };
        for (const std::uint32_t user : near.users) {
            const std::uint32_t from = cellAbove(rows[user]);
            const bool only = members[user].operands.size() == 1;
            // A side branch that leads nowhere, or comes from nowhere, gives way to the main line.
            const bool aside = members[user].fanOut() == 0 || (!entry && near.operands.empty() && !only);
            const bool chain = only && near.fanOut() == 1;
            graph.ties.push_back({from, user, chain ? chainWeight : from != member || aside ? turnWeight : boxWeight});
        }
        if (near.exits)
            cellAbove(exitRow + 1);
    }
    tieLooseRows(graph);
    return graph;
}

BandSolution solutionOf(const BandProblem& problem, const LayeredGraph& graph, const Positions& positions)
{
    BandSolution solution{.crossings = countCrossings(graph, positions)};
    Numbers owner(graph.cells.size());
    for (std::uint32_t member = 0; member < problem.members(); ++member) {
        owner[member] = member;
        solution.members.push_back({static_cast<int>(graph.cells[member].row) - 1, positions[member]});
        solution.rows = std::max(solution.rows, solution.members.back().row + 1);
    }
    for (const LayeredGraph::Tie& tie : graph.ties) {
        if (tie.to < problem.members() || static_cast<int>(graph.cells[tie.to].row) > solution.rows)
            continue;
        owner[tie.to] = owner[tie.from];
        solution.members[owner[tie.to]].trunk.push_back(positions[tie.to]);
    }
    return solution;
}

} // namespace fuselens::layout
