#include "core/trace/provenance.h"

#include "core/ir/names.h"
#include "core/trace/cursor.h"

#include <algorithm>
#include <set>

namespace fuselens::trace {

namespace {

bool holds(const std::vector<NodeId>& nodes, NodeId node)
{
    return std::ranges::find(nodes, node) != nodes.end();
}

/// Erases `nodes` from `set`, and says whether it had any.
bool eraseAny(std::set<NodeId>& set, const std::vector<NodeId>& nodes)
{
    std::size_t count = 0;
    for (const NodeId node : nodes)
        count += set.erase(node);
    return count > 0;
}

/// The nodes that stayed and took over a result of a consumed one, as a convolution does of its batch norm.
std::vector<NodeId> nodesTakingOver(const Step& step)
{
    std::vector<NodeId> found;
    if (step.consumed.empty() || !step.produced.empty())
        return found;
    const std::set<NodeId> changed(step.changed.begin(), step.changed.end());
    for (const Edit& edit : step.edits) {
        const auto* change = edit.ofNode();
        if (change != nullptr && change->before && change->after && !change->after->results.empty()
            && change->before->results != change->after->results && changed.contains(change->id))
            found.push_back(change->id);
    }
    return found;
}

/// The nodes that appear when the Step is done, or undone, with those in their bodies.
std::vector<NodeId> appearingNodes(const Step& step, bool forward)
{
    std::vector<NodeId> found = forward ? step.produced : step.consumed;
    for (const Edit& edit : step.edits) {
        const auto* change = edit.ofNode();
        if (change != nullptr && !(forward ? change->before : change->after))
            found.push_back(change->id);
    }
    return found;
}

std::vector<NodeAt> located(const Graph& graph, std::size_t position, const std::vector<NodeId>& nodes)
{
    std::vector<NodeAt> found;
    for (const NodeId node : nodes) {
        if (graph.contains(node))
            found.push_back({position, node, nameOf(graph, node)});
    }
    return found;
}

} // namespace

Origin originOf(const std::shared_ptr<const Trace>& trace, std::size_t position, NodeId node)
{
    Origin origin;
    std::set<NodeId> ancestors{node};
    for (std::size_t index = position; index-- > 0;) {
        const Step& step = trace->step(index);
        const bool wasFollowed = !origin.step;
        if (wasFollowed && holds(step.changed, node))
            origin.changedBy.insert(origin.changedBy.begin(), index);
        const bool absorbed =
            std::ranges::any_of(nodesTakingOver(step), [&](NodeId id) { return ancestors.contains(id); });
        if (!eraseAny(ancestors, appearingNodes(step, true)) && !absorbed)
            continue;
        if (wasFollowed && !ancestors.contains(node)) {
            origin.step = index;
            origin.madeFrom = located(Cursor(trace, index).after().graph, index, step.consumed);
        }
        ancestors.insert(step.consumed.begin(), step.consumed.end());
    }
    const Graph& input = trace->input().graph;
    origin.roots = located(input, 0, {ancestors.begin(), ancestors.end()});

    std::set<std::string_view> seen{{}};
    const auto addSource = [&](Symbol source) {
        if (seen.insert(source.view()).second)
            origin.sources.push_back(source.str());
    };
    addSource(Cursor(trace, position).after().graph.node(node).source);
    for (const NodeAt& root : origin.roots)
        addSource(input.node(root.node).source);
    return origin;
}

Fate fateOf(const std::shared_ptr<const Trace>& trace, std::size_t position, NodeId node)
{
    Fate fate;
    std::set<NodeId> heirs{node};
    for (std::size_t index = position; index < trace->stepCount(); ++index) {
        const Step& step = trace->step(index);
        if (!fate.step && holds(step.changed, node))
            fate.changedBy.push_back(index);
        if (!eraseAny(heirs, appearingNodes(step, false)))
            continue;
        const std::vector<NodeId> successors = step.produced.empty() ? nodesTakingOver(step) : step.produced;
        if (!fate.step) {
            fate.step = index;
            fate.became = located(Cursor(trace, index + 1).after().graph, index + 1, successors);
        }
        heirs.insert(successors.begin(), successors.end());
    }
    fate.heirs = located(trace->output().graph, trace->stepCount(), {heirs.begin(), heirs.end()});
    return fate;
}

} // namespace fuselens::trace
