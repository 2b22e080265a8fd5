#include "core/analysis/matching.h"

#include "core/analysis/effects.h"
#include "core/analysis/matching/likeness.h"
#include "core/analysis/matching/matcher.h"
#include "core/ir/traversal.h"

#include <algorithm>

namespace fuselens::analysis {

namespace {

/// The longest run of `nodes`, not necessarily adjacent, along which `rankOf` grows. It ends as low as it can.
template <typename Rank> std::vector<NodeId> longestRise(const std::vector<NodeId>& nodes, const Rank& rankOf)
{
    constexpr auto none = static_cast<std::size_t>(-1);
    std::vector<std::size_t> tails;
    std::vector<std::size_t> previous(nodes.size(), none);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        const auto rankAt = [&](std::size_t index) { return rankOf(nodes[index]); };
        const bool goesOn = !tails.empty() && rankAt(tails.back()) < rankAt(i);
        const auto place = goesOn ? tails.end() : std::ranges::lower_bound(tails, rankAt(i), {}, rankAt);
        previous[i] = place == tails.begin() ? none : *std::prev(place);
        if (place == tails.end())
            tails.push_back(i);
        else
            *place = i;
    }
    std::vector<NodeId> rise;
    for (std::size_t i = tails.empty() ? none : tails.back(); i != none; i = previous[i])
        rise.push_back(nodes[i]);
    std::ranges::reverse(rise);
    return rise;
}

bool comesLate(const Graph& graph, ValueId operand, NodeId user)
{
    const NodeId producer = graph.producer(operand);
    return producer && !comesFirst(graph, producer, user);
}

bool dependsOnPlace(const Graph& graph, const Effects& effects, NodeId id)
{
    return effects.isRandom(id) || std::ranges::any_of(graph.node(id).operands, [&](ValueId operand) {
               return bool(effects.anyWrite(operand));
           });
}

Changes compareNodes(const Graph& before, const Graph& after, const Pairing& pairing, NodeId id)
{
    const NodeId counterpart = pairing.beforeOf(id);
    const Node& old = before.node(counterpart);
    const Node& now = after.node(id);
    const auto paired = [&](ValueId a, ValueId b) { return pairing.afterOf(a) == b; };

    Changes changes = compareContent(old, now);
    changes.operand |= !std::ranges::equal(old.operands, now.operands, paired);
    changes.result = !std::ranges::equal(old.results, now.results, paired);
    for (std::size_t i = 0; i < std::min(old.results.size(), now.results.size()); ++i)
        changes.type |= contradicts(before.value(old.results[i]).type, after.value(now.results[i]).type);
    for (std::size_t slot = 0; !changes.operand && slot < now.operands.size(); ++slot)
        changes.order |= comesLate(before, old.operands[slot], counterpart) != comesLate(after, now.operands[slot], id);
    return changes;
}

} // namespace

std::vector<std::string> Changes::names() const
{
    const std::pair<bool, const char*> all[] = {{op, "operator"},     {attribute, "attribute"}, {type, "type"},
                                                {operand, "operand"}, {weight, "weight"},       {result, "result"},
                                                {order, "order"}};
    std::vector<std::string> found;
    for (const auto& [present, name] : all) {
        if (present)
            found.emplace_back(name);
    }
    return found;
}

Matching::Matching(const Graph& before, const Graph& after, const Progress& progress)
    : Matching(before, after, pairOff(before, after, Trust::Names, progress))
{
    if (same())
        return;
    Matching structural(before, after, pairOff(before, after, Trust::Structure, progress));
    if (structural.cost() < cost())
        *this = std::move(structural);
}

Matching::Matching(const Graph& before, const Graph& after, Pairing pairing)
    : pairing_(std::move(pairing)), changes_(after.nodeCapacity()), moved_(after.nodeCapacity())
{
    const std::vector<NodeId> nodes = allNodes(after);
    for (const NodeId id : nodes) {
        if (beforeOf(id))
            changes_[id.index] = compareNodes(before, after, pairing_, id);
    }
    for (const BlockId block : allBlocks(after)) {
        if (beforeOf(block))
            findMoves(before, after, block);
    }
    std::optional<Effects> effects;
    for (const NodeId id : nodes) {
        if (moved(id) && after.node(id).kind == NodeKind::Call)
            changes_[id.index].order |= dependsOnPlace(after, effects ? *effects : effects.emplace(after), id);
    }
    for (const NodeId id : nodes)
        (!beforeOf(id) ? added_ : changesOf(id).any() ? changed_ : kept_).push_back(id);
    for (const NodeId id : allNodes(before)) {
        if (!afterOf(id))
            removed_.push_back(id);
    }
}

/// The calls stay where they can, and the inputs and data make way for them.
void Matching::findMoves(const Graph& before, const Graph& after, BlockId block)
{
    const auto rankOf = [&](NodeId id) { return before.rank(beforeOf(id)); };
    std::vector<NodeId> paired;
    std::vector<NodeId> calls;
    std::vector<NodeId> inputs;
    for (const NodeId id : after.nodes(block)) {
        if (!beforeOf(id))
            continue;
        moved_[id.index] = true;
        paired.push_back(id);
        if (!isLeaf(after.node(id)))
            calls.push_back(id);
        else if (after.node(id).kind == NodeKind::Input)
            inputs.push_back(id);
    }
    const std::vector<NodeId> anchors = longestRise(calls, rankOf);
    std::vector<NodeId> candidates;
    auto next = anchors.begin();
    for (const NodeId id : paired) {
        const bool isAnchor = next != anchors.end() && *next == id;
        const bool liesBetween = (next == anchors.begin() || rankOf(*std::prev(next)) < rankOf(id))
            && (next == anchors.end() || rankOf(id) < rankOf(*next));
        if (isAnchor || (liesBetween && isLeaf(after.node(id))))
            candidates.push_back(id);
        next += isAnchor ? 1 : 0;
    }
    for (const NodeId id : longestRise(candidates, rankOf))
        moved_[id.index] = false;

    for (const NodeId id : inputs)
        changes_[id.index].order = true;
    for (const NodeId id : longestRise(inputs, rankOf))
        changes_[id.index].order = false;
}

/// Another operator costs as much as a removal and an addition, or chance pairings would come cheap.
std::size_t Matching::cost() const
{
    std::size_t total = added_.size() + removed_.size();
    for (const NodeId id : changed_)
        total += changesOf(id).op ? 2 : 1;
    return total;
}

} // namespace fuselens::analysis
