// dead-node: an operator that nothing reads and that does nothing else.

#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/lint/rules.h"
#include "core/ops/call.h"

#include <algorithm>

namespace fuselens::lint {

void checkLiveness(const Subject& subject, NodeId id, std::vector<Finding>& found)
{
    const Graph& graph = subject.graph;
    const Node& node = graph.node(id);
    const auto isUsed = [&](ValueId result) { return graph.useCount(result) > 0; };
    const auto acts = [&](NodeId each) { return ops::bind(graph, each).has(ops::InPlace | ops::Effect | ops::Opaque); };
    const auto holdsAnActor = [&](BlockId body) { return std::ranges::any_of(allNodes(graph, body), acts); };

    // A block with no return was cut short, and the users may be in the part that is lost.
    if (node.kind != NodeKind::Call || std::ranges::any_of(node.results, isUsed) || !graph.output(graph.blockOf(id))
        || acts(id) || std::ranges::any_of(node.bodies, holdsAnActor))
        return;
    found.push_back({.rule = "dead-node",
                     .severity = Severity::Warning,
                     .node = id,
                     .message = "Nothing reads " + nameOf(graph, id) + ", and it has no effect."});
}

} // namespace fuselens::lint
