#include "core/formats/defined_calls.h"

#include "core/ir/traversal.h"
#include "core/rewrite/rewriter.h"

namespace fuselens::formats {

Graph withoutDefinitions(const Graph& graph)
{
    Graph plain = graph;
    Rewriter rewriter(plain);
    for (const NodeId id : allNodes(graph)) {
        if (!plain.contains(id) || !graph.node(id).callsBody()
            || findArgument(graph.node(id).declared, definedKey) == nullptr)
            continue;
        Node node = graph.node(id);
        for (const BlockId body : std::exchange(node.bodies, {})) {
            for (const NodeId inner : graph.nodes(body))
                rewriter.erase(inner);
        }
        node.form = Form::Function;
        std::erase_if(node.declared, [](const Argument& entry) { return entry.name.view() == definedKey; });
        rewriter.update(id, std::move(node));
    }
    return plain;
}

} // namespace fuselens::formats
