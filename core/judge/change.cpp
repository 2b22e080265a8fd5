#include "core/judge/change.h"

#include "core/analysis/bodies.h"
#include "core/analysis/matching/likeness.h"
#include "core/ops/call.h"

#include <algorithm>

namespace fuselens::judge {

namespace {

bool writes(const ops::Meaning& meaning)
{
    return meaning.has(ops::InPlace | ops::WritesMemory)
        || (meaning.has(ops::Effect) && meaning.family == ops::Family::Normalization);
}

bool isDraw(const ops::Call& call)
{
    return call.has(ops::Random) && call.node().form != Form::Module;
}

} // namespace

bool Change::isShared(NodeId id) const
{
    const auto& [old, now] = graphs;
    if (!old.contains(id) || !now.contains(id) || old.blockOf(id) != now.blockOf(id))
        return false;
    const Node &a = old.node(id), &b = now.node(id);
    if (&a != &b
        && (a.kind != b.kind || a.results != b.results || a.bodies != b.bodies || a.operands.size() != b.operands.size()
            || analysis::compareContent(a, b).any()))
        return false;
    if (a.kind == NodeKind::Call && old.info().opsets != now.info().opsets
        && ops::bind(old, id).signature() != ops::bind(now, id).signature())
        return false;
    const auto isUntouched = [&](NodeId x, NodeId y) {
        return x == y && isShared(x) && graphs[before].node(x).operands == graphs[after].node(x).operands;
    };
    return std::ranges::all_of(a.bodies, [&](BlockId body) {
        return std::ranges::equal(graphs[before].nodes(body).toVector(), graphs[after].nodes(body).toVector(),
                                  isUntouched);
    });
}

bool Change::cannotRun(std::size_t side, NodeId id) const
{
    const Graph& graph = graphs[side];
    const Node& node = graph.node(id);
    if (node.kind != NodeKind::Call)
        return false;
    if (lackingKernels.contains(id))
        return true;
    const ops::Meaning& meaning = types[side].meaningOf(id);
    // Nothing can stand in for a tuple of unknown types, so the values that are taken from it are the boundary.
    if (meaning.is("getitem") && !node.operands.empty() && !types[side].of(node.operands.front()).isKnown()) {
        const NodeId producer = graph.producer(node.operands.front());
        return producer && !types[side].meaningOf(producer).is("getitem") && cannotRun(side, producer);
    }
    if (node.bodies.empty() && !meaning.has(ops::Opaque | ops::Random | ops::ControlFlow))
        return false;
    // A call whose arguments do not fit its operator is run, so that it raises.
    return analysis::anyCallWithin(graph, id, [](const ops::Call& call) {
        return (call.has(ops::Opaque) && call.misfit().empty()) || isDraw(call);
    });
}

bool writes(const Graph& graph, NodeId node)
{
    return analysis::anyCallWithin(graph, node, [](const ops::Call& call) { return writes(call.meaning()); });
}

bool hasWrites(const Graph& graph, const analysis::Types& types)
{
    for (NodeId id{0}; id.index < graph.nodeCapacity(); ++id.index) {
        if (graph.contains(id) && writes(types.meaningOf(id)))
            return true;
    }
    return false;
}

bool isDraw(const Graph& graph, NodeId node)
{
    return graph.node(node).kind == NodeKind::Call && isDraw(ops::bind(graph, node));
}

std::vector<NodeId> touchedBy(const Step& step, bool byEdits)
{
    if (byEdits)
        return footprintOf(step.edits).nodes;
    std::vector<NodeId> touched = step.consumed;
    touched.insert(touched.end(), step.produced.begin(), step.produced.end());
    touched.insert(touched.end(), step.changed.begin(), step.changed.end());
    return touched;
}

} // namespace fuselens::judge
