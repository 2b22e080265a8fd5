#include "core/analysis/matching/forks.h"

#include "core/ir/traversal.h"
#include "core/ops/call.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace fuselens::analysis {

namespace {

using Weights = std::set<ValueId>; ///< In the earlier graph's terms.

/// The first results of the unpaired calls that several regions read. A region is all that feeds only one such call,
/// one shared tensor or one paired node.
std::map<Weights, std::vector<ValueId>> forksOf(const Graph& graph, const Pairing& pairing, bool isBefore)
{
    const auto isPaired = [&](auto id) { return bool(isBefore ? pairing.afterOf(id) : pairing.beforeOf(id)); };
    std::vector<NodeId> regionOf(graph.nodeCapacity());
    std::map<NodeId, Weights> weights;
    const std::vector<NodeId> nodes = allNodes(graph);
    for (const NodeId id : nodes | std::views::reverse) {
        NodeId& region = regionOf[id.index];
        const Node& node = graph.node(id);
        if (isPaired(id) || node.kind != NodeKind::Call || std::ranges::any_of(node.results, isPaired)) {
            region = id;
            continue;
        }
        bool forks = false;
        for (const ValueId result : node.results) {
            for (const Use use : graph.uses(result)) {
                forks |= region && region != regionOf[use.user.index];
                region = regionOf[use.user.index];
            }
        }
        if (forks || !region)
            region = id;
        if (forks)
            weights[id];
        const auto found = weights.find(region);
        if (found == weights.end())
            continue;
        for (const ValueId operand : node.operands) {
            if (isPaired(operand) && ops::isParameter(graph, operand))
                found->second.insert(isBefore ? operand : pairing.beforeOf(operand));
        }
    }
    std::map<Weights, std::vector<ValueId>> found;
    for (const auto& [id, read] : weights) {
        if (!read.empty())
            found[read].push_back(graph.node(id).result());
    }
    return found;
}

} // namespace

void pairForks(const Graph& before, const Graph& after, Pairing& pairing)
{
    const auto now = forksOf(after, pairing, false);
    if (now.empty())
        return;
    for (const auto& [weights, old] : forksOf(before, pairing, true)) {
        const auto found = now.find(weights);
        if (found != now.end() && old.size() == 1 && found->second.size() == 1
            && !contradicts(before.value(old.front()).type, after.value(found->second.front()).type))
            pairing.pair(old.front(), found->second.front());
    }
}

} // namespace fuselens::analysis
