#include "core/ir/names.h"

#include "core/ir/traversal.h"

namespace fuselens {

const std::string& nameOf(const Graph& graph, NodeId node)
{
    static const std::string output = "output";
    const Node& record = graph.node(node);
    if (!record.name.empty())
        return record.name;
    if (const ValueId result = record.result())
        return graph.value(result).name;
    return record.kind == NodeKind::Output ? output : record.op.str();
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

NodeId nodeNamed(const Graph& graph, std::string_view name)
{
    NodeId byResult;
    for (const NodeId node : allNodes(graph)) {
        if (name.ends_with(nameOf(graph, node)) && qualifiedName(graph, node) == name)
            return node;
        for (const ValueId result : graph.node(node).results) {
            if (!byResult && graph.value(result).name == name)
                byResult = node;
        }
    }
    return byResult;
}

} // namespace fuselens
