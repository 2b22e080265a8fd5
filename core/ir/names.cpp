#include "core/ir/names.h"

#include "core/ir/traversal.h"

#include <algorithm>
#include <bitset>

namespace fuselens {

const std::string& nameOf(const Graph& graph, NodeId node)
{
    const Node& record = graph.node(node);
    return record.isNamedByResult() ? graph.value(record.result()).name : record.ownName();
}

std::string qualifiedName(const Graph& graph, NodeId node)
{
    std::string name = nameOf(graph, node);
    for (; graph.parent(node); node = graph.parent(node)) {
        const Block& block = graph.block(graph.blockOf(node));
        if (block.isolated)
            name.insert(0, (block.name.empty() ? nameOf(graph, graph.parent(node)) : block.name.str()) + "/");
    }
    return name;
}

std::vector<std::string> qualifiedNames(const Graph& graph, const std::vector<NodeId>& nodes)
{
    std::vector<std::string> names;
    names.reserve(nodes.size());
    for (const NodeId node : nodes)
        names.push_back(qualifiedName(graph, node));
    return names;
}

Bearers bearersOf(const Graph& graph, const std::vector<std::string>& names)
{
    // A node's own name can hold slashes too, so it may be any tail of the qualified one.
    std::vector<NameTag> tags;
    std::bitset<4096> likely;
    Bearers bearers;
    for (const std::string& name : names) {
        bearers[name];
        for (std::string_view tail = name;; tail.remove_prefix(tail.find('/') + 1)) {
            likely.set(tags.emplace_back(tail).code() % likely.size());
            if (tail.find('/') == std::string_view::npos)
                break;
        }
    }
    std::ranges::sort(tags);
    const auto isWanted = [&](NameTag tag) {
        return likely[tag.code() % likely.size()] && std::ranges::binary_search(tags, tag);
    };

    std::vector<NodeId> candidates;
    for (NodeId id{0}; id.index < graph.nodeCapacity(); ++id.index) {
        if (isWanted(graph.nameTag(id)) && graph.contains(id))
            candidates.push_back(id);
    }
    for (ValueId id{0}; id.index < graph.valueCapacity(); ++id.index) {
        if (isWanted(graph.nameTag(id)) && graph.producer(id))
            candidates.push_back(graph.producer(id));
    }
    std::ranges::sort(candidates, [&](NodeId a, NodeId b) { return comesFirst(graph, a, b); });
    candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());
    for (const NodeId id : candidates) {
        if (const auto found = bearers.find(qualifiedName(graph, id)); found != bearers.end())
            found->second.push_back(id);
    }
    return bearers;
}

NodeId nodeNamed(const Graph& graph, std::string_view name)
{
    if (const std::vector<NodeId> bearers = bearersOf(graph, {std::string(name)}).begin()->second; !bearers.empty())
        return bearers.front();
    const NameTag tag(name);
    NodeId first;
    for (ValueId id{0}; id.index < graph.valueCapacity(); ++id.index) {
        const NodeId producer = graph.nameTag(id) == tag ? graph.producer(id) : NodeId();
        if (producer && graph.value(id).name == name && (!first || comesFirst(graph, producer, first)))
            first = producer;
    }
    return first;
}

} // namespace fuselens
