#include "core/ir/graph.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace fuselens {

namespace {

constexpr std::uint64_t rankLimit = std::uint64_t{1} << 63;
constexpr std::uint64_t rankStride = std::uint64_t{1} << 36;

} // namespace

Graph::Graph(GraphInfo info) : info_(std::make_shared<const GraphInfo>(std::move(info)))
{
    put(root, std::make_shared<const Block>(Block{.isolated = true}));
}

NodeId Graph::output(BlockId id) const
{
    const NodeId candidate = last(id);
    return candidate && node(candidate).kind == NodeKind::Output ? candidate : NodeId();
}

bool Graph::operator==(const Graph& other) const
{
    if (nodeCount_ != other.nodeCount_ || info() != other.info() || block(root) != other.block(root))
        return false;
    const auto sameValue = [&](ValueId id) {
        return value(id) == other.value(id) && producer(id) == other.producer(id) && useCount(id) == other.useCount(id);
    };
    const auto sameBlock = [&](BlockId id) { return block(id) == other.block(id); };
    for (NodeId id{0}; id.index < nodeCapacity(); ++id.index) {
        if (!contains(id))
            continue;
        if (!other.contains(id) || node(id) != other.node(id) || before(id) != other.before(id))
            return false;
        const Node& both = node(id);
        if (!std::ranges::all_of(both.operands, sameValue) || !std::ranges::all_of(both.results, sameValue)
            || !std::ranges::all_of(both.bodies, sameBlock))
            return false;
    }
    return true;
}

void Graph::throwMissing()
{
    throw std::out_of_range("the graph holds nothing under this id");
}

void Graph::put(NodeId id, std::shared_ptr<const Node> node, Position position)
{
    static const std::vector<ValueId> noOperands;
    if (node)
        requireFit(id, *node, position);
    const std::shared_ptr<const Node> old = nodes_[id.index].node;
    const bool stays = old && node && before(id) == position;
    if (old) {
        setOwnership(*old, NodeId());
        if (!stays)
            unplace(id);
    }
    relinkUses(id, old ? old->operands : noOperands, node ? node->operands : noOperands);
    if (node) {
        setOwnership(*node, id);
        if (!stays)
            place(id, position);
    }
    NodeEntry& entry = nodes_.edit(id.index);
    entry.tag = node && !node->isNamedByResult() ? NameTag(node->ownName()) : NameTag();
    entry.node = std::move(node);
}

void Graph::put(ValueId id, std::shared_ptr<const Value> value)
{
    ValueEntry& entry = values_.edit(id.index);
    entry.tag = value ? NameTag(value->name) : NameTag();
    entry.value = std::move(value);
}

/// A broken program is fine; tables that disagree with each other are not, and would be the caller's bug.
void Graph::requireFit(NodeId id, const Node& node, Position position) const
{
    const auto known = [&](ValueId value) { return contains(value); };
    const auto unclaimed = [&](ValueId value) { return known(value) && (!producer(value) || producer(value) == id); };
    if (!std::ranges::all_of(node.operands, known))
        throw std::logic_error("an operand is not a value of this graph");
    if (!std::ranges::all_of(node.results, unclaimed))
        throw std::logic_error("a result is not a value of this graph, or belongs to another node");
    if (!blocks_[position.block.index].block || position.after == id
        || (position.after && blockOf(position.after) != position.block))
        throw std::logic_error("a position is not in this graph");
}

void Graph::setOwnership(const Node& node, NodeId holder)
{
    for (const ValueId result : node.results)
        values_.edit(result.index).producer = holder;
    for (const BlockId body : node.bodies)
        blocks_.edit(body.index).owner = holder;
}

void Graph::relinkUses(NodeId id, const std::vector<ValueId>& from, const std::vector<ValueId>& to)
{
    const bool fits = to.size() <= nodes_[id.index].linkRoom;
    const auto isKept = [&](std::size_t slot) {
        return fits && slot < from.size() && slot < to.size() && from[slot] == to[slot];
    };
    for (std::uint32_t slot = 0; slot < from.size(); ++slot) {
        if (isKept(slot))
            continue;
        const UseLink link = links_[nodes_[id.index].firstLink + slot];
        ValueEntry& entry = values_.edit(from[slot].index);
        (link.previous == noLink ? entry.firstUse : links_.edit(link.previous).next) = link.next;
        if (link.next != noLink)
            links_.edit(link.next).previous = link.previous;
        --entry.useCount;
    }
    if (!fits) {
        NodeEntry& entry = nodes_.edit(id.index);
        entry.firstLink = static_cast<std::uint32_t>(links_.size());
        entry.linkRoom = static_cast<std::uint32_t>(to.size());
    }
    for (std::uint32_t slot = 0; slot < to.size(); ++slot) {
        if (isKept(slot))
            continue;
        const std::uint32_t at = nodes_[id.index].firstLink + slot;
        ValueEntry& entry = values_.edit(to[slot].index);
        links_.edit(at) = {{id, slot}, noLink, entry.firstUse};
        if (entry.firstUse != noLink)
            links_.edit(entry.firstUse).previous = at;
        entry.firstUse = at;
        ++entry.useCount;
    }
}

void Graph::unplace(NodeId id)
{
    NodeEntry& entry = nodes_.edit(id.index);
    BlockEntry& home = blocks_.edit(entry.block.index);
    (entry.previous ? nodes_.edit(entry.previous.index).next : home.first) = entry.next;
    (entry.next ? nodes_.edit(entry.next.index).previous : home.last) = entry.previous;
    entry.block = {};
    entry.previous = entry.next = {};
    --home.count;
    --nodeCount_;
}

void Graph::place(NodeId id, Position position)
{
    NodeEntry& entry = nodes_.edit(id.index);
    BlockEntry& home = blocks_.edit(position.block.index);
    entry.block = position.block;
    entry.previous = position.after;
    entry.next = std::exchange(position.after ? nodes_.edit(position.after.index).next : home.first, id);
    (entry.next ? nodes_.edit(entry.next.index).previous : home.last) = id;
    ++home.count;
    ++nodeCount_;
    assignRank(id);
}

/// Where the neighbours leave no gap, spreads out the smallest doubling window in which the gaps can be as large as the
/// window is long. That keeps the amortised cost of an insertion logarithmic.
void Graph::assignRank(NodeId id)
{
    NodeId from = id;
    NodeId to = id;
    for (std::uint64_t count = 1;;) {
        const std::uint64_t low = previous(from) ? rank(previous(from)) : 0;
        const std::uint64_t high = next(to) ? rank(next(to)) : rankLimit;
        const std::uint64_t gap = std::min((high - low) / (count + 1), rankStride);
        if (gap >= count) {
            for (std::uint64_t i = 1; i <= count; ++i, from = next(from))
                nodes_.edit(from.index).rank = low + i * gap;
            return;
        }
        for (std::uint64_t growth = count; growth > 0; --growth) {
            if (previous(from)) {
                from = previous(from);
                ++count;
            }
            if (next(to)) {
                to = next(to);
                ++count;
            }
        }
    }
}

} // namespace fuselens
