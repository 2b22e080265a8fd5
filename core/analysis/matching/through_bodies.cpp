#include "core/analysis/matching/through_bodies.h"

#include "core/analysis/matching/likeness.h"
#include "core/ir/traversal.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace fuselens::analysis {

namespace {

using Key = std::size_t;

/// A hash of how each value is computed from the block's inputs.
class Numbering {
public:
    explicit Numbering(const Graph& graph) : graph_(graph) {}

    Key& operator[](ValueId value) { return keys_[value]; }
    const std::unordered_map<ValueId, Key>& keys() const { return keys_; }

    void number(NodeId id)
    {
        const Node& node = graph_.node(id);
        if (isTransparent(node)) {
            const std::vector<ValueId>& returned = numberBody(node.bodies.front(), node.operands);
            for (std::size_t index = 0; index < std::min(returned.size(), node.results.size()); ++index)
                keys_[node.results[index]] = keys_[returned[index]];
            return;
        }
        Key key = contentKey(node);
        if (const Attribute* stored = node.storedValue(); stored != nullptr && node.kind == NodeKind::Constant)
            key = mixHash(key, stored->hash());
        for (const ValueId operand : node.operands)
            key = mixHash(key, keys_[operand]);
        for (const BlockId body : node.bodies) {
            for (const NodeId inner : graph_.nodes(body))
                key = mixHash(key, operatorKey(graph_.node(inner)));
        }
        for (const ValueId result : node.results)
            keys_[result] = key = mixHash(key, 1);
    }

    /// What tells a value that a fault has changed: the operator that gives it, its place in the model, and its type.
    Key looksOf(ValueId value) const
    {
        const Node* node = &graph_.node(graph_.producer(value));
        while (isTransparent(*node) && node->results.size() == 1) {
            const std::vector<ValueId>& returned = graph_.node(graph_.output(node->bodies.front())).operands;
            if (returned.empty() || !graph_.producer(returned.front()))
                break;
            node = &graph_.node(graph_.producer(returned.front()));
        }
        const Key place = mixHash(node->scope.hash(), node->source.hash());
        return mixHash(mixHash(operatorKey(*node), place), TextHash{}(toString(graph_.value(value).type)));
    }

    bool isTransparent(const Node& node) const
    {
        return node.callsBody() && node.bodies.size() == 1 && graph_.output(node.bodies.front());
    }

private:
    const std::vector<ValueId>& numberBody(BlockId body, const std::vector<ValueId>& operands)
    {
        std::size_t next = 0;
        for (const NodeId id : graph_.nodes(body)) {
            if (graph_.node(id).kind != NodeKind::Input)
                number(id);
            else if (next < operands.size())
                keys_[graph_.node(id).result()] = keys_[operands[next++]];
        }
        return graph_.node(graph_.output(body)).operands;
    }

    const Graph& graph_;
    std::unordered_map<ValueId, Key> keys_;
};

} // namespace

void pairThroughBodies(const Graph& before, BlockId old, const Graph& after, BlockId now, Pairing& pairing)
{
    Numbering earlier(before), later(after);
    const auto countFused = [](const Graph& graph, BlockId block) {
        return std::ranges::count_if(graph.nodes(block), [&](NodeId id) { return graph.node(id).callsBody(); });
    };
    if (countFused(before, old) == countFused(after, now))
        return;
    std::unordered_map<Key, std::vector<ValueId>> byKey, byLooks;
    for (const NodeId id : before.nodes(old)) {
        const Node& node = before.node(id);
        if (node.kind == NodeKind::Input)
            earlier[node.result()] = node.result().index + 1;
        else
            earlier.number(id);
        for (const ValueId result : node.kind == NodeKind::Call ? node.results : std::vector<ValueId>()) {
            byKey[earlier[result]].push_back(result);
            byLooks[earlier.looksOf(result)].push_back(result);
        }
    }
    std::unordered_set<ValueId> taken;
    const auto take = [&](const std::vector<ValueId>& candidates) {
        const auto free = std::ranges::find_if(candidates, [&](ValueId value) { return !taken.contains(value); });
        return free != candidates.end() ? *taken.insert(*free).first : ValueId();
    };
    for (const NodeId id : after.nodes(now)) {
        const Node& node = after.node(id);
        if (node.kind == NodeKind::Input)
            later[node.result()] = pairing.beforeOf(node.result()).index + 1;
        else
            later.number(id);
        for (const ValueId result : node.kind == NodeKind::Call ? node.results : std::vector<ValueId>()) {
            const auto same = byKey.find(later[result]);
            const ValueId twin = take(same != byKey.end() ? same->second : byLooks[later.looksOf(result)]);
            if (!twin)
                continue;
            // What follows a faulty fusion is numbered as if that were right, so that it is still recognised.
            later[result] = earlier[twin];
            if (later.isTransparent(node) || earlier.isTransparent(before.node(before.producer(twin))))
                pairing.pair(twin, result);
        }
    }
}

std::vector<NodeId> strayMembers(const Graph& before, const Graph& after, NodeId fused)
{
    Numbering earlier(before), later(after);
    if (!later.isTransparent(after.node(fused)))
        return {};
    for (const NodeId id : before.nodes()) {
        if (before.node(id).kind == NodeKind::Input)
            earlier[before.node(id).result()] = id.index + 1;
        else
            earlier.number(id);
    }
    std::unordered_set<Key> known;
    for (const auto& [value, key] : earlier.keys())
        known.insert(key);
    for (const ValueId operand : after.node(fused).operands)
        later[operand] = earlier[operand];
    later.number(fused);
    const auto isKnown = [&](ValueId value) { return known.contains(later[value]); };
    std::vector<NodeId> strays;
    std::ranges::copy_if(after.nodes(after.node(fused).bodies.front()), std::back_inserter(strays), [&](NodeId id) {
        const Node& node = after.node(id);
        return node.kind != NodeKind::Input && node.result() && !isKnown(node.result())
            && std::ranges::all_of(node.operands, isKnown);
    });
    return strays;
}

} // namespace fuselens::analysis
