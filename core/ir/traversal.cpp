#include "core/ir/traversal.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens {

namespace {

void collectLeaves(const Attribute& attribute, std::vector<Attribute>& leaves)
{
    const bool isDict = attribute.kind() == Attribute::Kind::Dict;
    std::vector<std::uint32_t> slots;
    if (attribute.kind() == Attribute::Kind::Call)
        attribute.collectSlots(slots); // A named tuple of results is a structure; slice(1, 2) is a literal.
    if (!attribute.isSequence() && !isDict && slots.empty()) {
        leaves.push_back(attribute);
        return;
    }
    const Arguments& items = attribute.items();
    for (std::size_t i = isDict ? 1 : 0; i < items.size(); i += isDict ? 2 : 1)
        collectLeaves(items[i].value, leaves);
}

std::vector<NodeId> pathTo(const Graph& graph, NodeId node)
{
    std::vector<NodeId> path;
    for (; node; node = graph.parent(node))
        path.push_back(node);
    std::ranges::reverse(path);
    return path;
}

} // namespace

std::vector<NodeId> allNodes(const Graph& graph, BlockId block)
{
    std::vector<NodeId> found;
    found.reserve(block == Graph::root ? graph.nodeCount() : graph.nodeCount(block));
    std::vector<NodeId> pending{graph.first(block)};
    while (!pending.empty()) {
        const NodeId id = pending.back();
        pending.pop_back();
        if (!id)
            continue;
        found.push_back(id);
        pending.push_back(graph.next(id));
        const auto& bodies = graph.node(id).bodies;
        for (auto body = bodies.rbegin(); body != bodies.rend(); ++body)
            pending.push_back(graph.first(*body));
    }
    return found;
}

std::vector<BlockId> allBlocks(const Graph& graph, BlockId block)
{
    std::vector<BlockId> found{block};
    for (std::size_t i = 0; i < found.size(); ++i) {
        for (const NodeId id : graph.nodes(found[i]))
            found.insert(found.end(), graph.node(id).bodies.begin(), graph.node(id).bodies.end());
    }
    return found;
}

std::vector<NodeId> inputsOf(const Graph& graph, BlockId block)
{
    std::vector<NodeId> inputs;
    for (const NodeId id : graph.nodes(block)) {
        if (graph.node(id).kind == NodeKind::Input)
            inputs.push_back(id);
    }
    return inputs;
}

std::vector<Attribute> outputLeaves(const Graph& graph, BlockId block)
{
    std::vector<Attribute> leaves;
    if (const NodeId output = graph.output(block)) {
        for (const Argument& argument : graph.node(output).arguments)
            collectLeaves(argument.value, leaves);
    }
    return leaves;
}

NodeId ancestorIn(const Graph& graph, BlockId block, NodeId node)
{
    while (node && graph.blockOf(node) != block)
        node = graph.parent(node);
    return node;
}

BlockId namingScope(const Graph& graph, BlockId block)
{
    while (!graph.block(block).isolated && graph.owner(block))
        block = graph.blockOf(graph.owner(block));
    return block;
}

bool comesFirst(const Graph& graph, NodeId a, NodeId b)
{
    if (graph.blockOf(a) == graph.blockOf(b))
        return graph.precedes(a, b);
    const std::vector<NodeId> left = pathTo(graph, a);
    const std::vector<NodeId> right = pathTo(graph, b);
    return std::ranges::lexicographical_compare(left, right, [&](NodeId x, NodeId y) {
        return graph.blockOf(x) == graph.blockOf(y) ? graph.precedes(x, y) : graph.blockOf(x) < graph.blockOf(y);
    });
}

Reach reachOf(const Graph& graph, ValueId value, NodeId user)
{
    const NodeId producer = graph.producer(value);
    if (!producer)
        return Reach::Missing;
    while (graph.blockOf(user) != graph.blockOf(producer)) {
        if (!graph.parent(user) || graph.block(graph.blockOf(user)).isolated)
            return Reach::OutOfScope;
        user = graph.parent(user);
    }
    return graph.precedes(producer, user) ? Reach::Fine : Reach::Late;
}

std::vector<NodeId> usersOf(const Graph& graph, NodeId node)
{
    std::vector<NodeId> users;
    for (const ValueId result : graph.node(node).results) {
        for (const Use use : graph.uses(result))
            users.push_back(use.user);
    }
    std::ranges::sort(users, [&](NodeId a, NodeId b) { return comesFirst(graph, a, b); });
    users.erase(std::unique(users.begin(), users.end()), users.end());
    return users;
}

std::vector<ValueId> capturesOf(const Graph& graph, NodeId node)
{
    std::vector<ValueId> captures;
    std::unordered_set<ValueId> seen;
    for (const BlockId body : graph.node(node).bodies) {
        if (graph.block(body).isolated)
            continue;
        for (const NodeId inner : allNodes(graph, body)) {
            for (const ValueId operand : graph.node(inner).operands) {
                if (!ancestorIn(graph, body, graph.producer(operand)) && seen.insert(operand).second)
                    captures.push_back(operand);
            }
        }
    }
    return captures;
}

std::vector<ValueId> readsOf(const Graph& graph, NodeId node)
{
    std::vector<ValueId> reads = graph.node(node).operands;
    for (const ValueId capture : capturesOf(graph, node))
        reads.push_back(capture);
    return reads;
}

} // namespace fuselens
