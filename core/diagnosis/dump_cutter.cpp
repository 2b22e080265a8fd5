#include "core/diagnosis/dump_cutter.h"

#include "core/ir/traversal.h"
#include "core/ops/call.h"

#include <algorithm>
#include <map>

namespace fuselens::trace {

namespace {

constexpr std::size_t earlier = 0;
constexpr std::size_t later = 1;
/// How many nodes to look through for the other end of a rewrite.
constexpr std::size_t horizon = 48;

/// The top-level nodes that `start` leads to, or that lead to it, the nearest first. It comes first itself.
std::vector<NodeId> reachedFrom(const Graph& graph, std::vector<NodeId> start, bool downstream, std::size_t most)
{
    std::unordered_set<NodeId> seen(start.begin(), start.end());
    const auto add = [&](NodeId node) {
        if (const NodeId outer = node ? ancestorIn(graph, Graph::root, node) : NodeId();
            outer && seen.insert(outer).second)
            start.push_back(outer);
    };
    for (std::size_t i = 0; i < start.size() && start.size() < most; ++i) {
        if (downstream)
            std::ranges::for_each(usersOf(graph, start[i]), add);
        else
            std::ranges::for_each(readsOf(graph, start[i]), add, [&](ValueId value) { return graph.producer(value); });
    }
    return start;
}

std::vector<NodeId> producersOf(const Graph& graph, const std::vector<ValueId>& values)
{
    std::vector<NodeId> nodes;
    for (const ValueId value : values) {
        if (graph.producer(value))
            nodes.push_back(graph.producer(value));
    }
    return nodes;
}

} // namespace

DumpCutter::DumpCutter(const State& before, const State& after, const BadStep& bad)
    : states_{&before, &after}, bad_(bad), effects_{analysis::Effects(before.graph), analysis::Effects(after.graph)},
      involved_(bad.related.begin(), bad.related.end())
{
    std::vector<NodeId> nearest{bad.node.node};
    for (const NodeAt& suspect : bad.suspects) {
        constexpr std::size_t mostNearest = 4;
        if (bad.fault == BadStep::Fault::Lint)
            involved_.insert(suspect.node);
        if (nearest.size() < mostNearest)
            nearest.push_back(suspect.node);
    }
    involved_.insert(bad.node.node);
    for (const std::size_t side : {earlier, later}) {
        for (const NodeId id : nearest) {
            if (!id || !graph(side).contains(id))
                continue;
            const Node& node = graph(side).node(id);
            std::ranges::copy(node.kind == NodeKind::Call ? effects_.at(side).writesOf(id) : node.results,
                              std::back_inserter(suspectState_));
        }
    }
}

/// Whether both graphs have the node with the same operator and arguments, whatever it reads.
bool DumpCutter::isKept(NodeId node) const
{
    if (!graph(earlier).contains(node) || !graph(later).contains(node))
        return false;
    const Node& old = graph(earlier).node(node);
    const Node& now = graph(later).node(node);
    return old.op == now.op && old.arguments == now.arguments && old.operands.size() == now.operands.size();
}

/// Nothing unless every reader of the value is kept, and reads one same value in its place in the other graph.
std::optional<DumpCutter::Handover> DumpCutter::handoverAt(ValueId value, std::size_t side) const
{
    const Graph& other = graph(1 - side);
    ValueId counterpart;
    for (const Use use : graph(side).uses(value)) {
        const ValueId read = isKept(use.user) ? other.node(use.user).operands[use.slot] : ValueId();
        if (!read || (counterpart && counterpart != read))
            return std::nullopt;
        counterpart = read;
    }
    if (!counterpart || !other.producer(counterpart) || other.parent(other.producer(counterpart)))
        return std::nullopt;
    return side == later ? Handover{counterpart, value} : Handover{value, counterpart};
}

std::vector<DumpCutter::Handover> DumpCutter::handoversBelow(NodeId node, std::size_t side, std::size_t most) const
{
    std::vector<Handover> found;
    for (const NodeId id : reachedFrom(graph(side), {ancestorIn(graph(side), Graph::root, node)}, true, 8 * horizon)) {
        for (const ValueId result : graph(side).node(id).results) {
            const std::optional<Handover> handover = handoverAt(result, side);
            const auto error = handover ? bad_.divergence.errors.find(handover->back()) : bad_.divergence.errors.end();
            const bool agrees = error != bad_.divergence.errors.end() && !error->second.diverges
                && error->second.counterpart == handover->front();
            if (handover && !agrees && found.size() < most && canCutAt(graph(side), states_.at(side)->types, result))
                found.push_back(*handover);
        }
    }
    return found;
}

bool DumpCutter::isBorder(ValueId value, const Nodes& inside) const
{
    const NodeId producer = graph(later).producer(value);
    if (!producer || !graph(earlier).producer(value) || inside.contains(producer)
        || !canCutAt(graph(earlier), states_[earlier]->types, value)
        || contradicts(states_[earlier]->types.of(value), states_[later]->types.of(value)))
        return false;
    // A write to it would become a write to an input, which is observed.
    if (std::ranges::any_of(effects_, [&](const analysis::Effects& effects) { return bool(effects.anyWrite(value)); }))
        return false;
    if (const auto error = bad_.divergence.errors.find(value); error != bad_.divergence.errors.end())
        return !error->second.diverges && error->second.counterpart == value;
    return bad_.fault == BadStep::Fault::Lint || isKept(producer);
}

/// Keeps what leads to the outputs. With no `inside` that is everything, and otherwise it stops at the borders.
DumpCutter::Cut DumpCutter::cutTo(std::array<std::vector<ValueId>, 2> outputs, const Nodes* inside) const
{
    Cut cut;
    const auto stopsAt = [&](ValueId value) { return inside != nullptr && isBorder(value, *inside); };
    for (const std::size_t side : {earlier, later}) {
        const Graph& whole = graph(side);
        const analysis::Effects& effects = effects_.at(side);
        Slice& slice = cut.slices.at(side);
        slice.outputs = std::move(outputs.at(side));
        std::vector<NodeId> roots = producersOf(whole, slice.outputs);
        if (side == later && bad_.node.node)
            roots.push_back(bad_.node.node);
        std::ranges::copy(keepCone(whole, roots, stopsAt, slice), std::back_inserter(cut.borders));

        // Going backward, each write is met after all that may read it.
        std::unordered_set<ValueId> needed;
        for (const ValueId value : suspectState_) {
            if (whole.contains(value))
                needed.insert(effects.storageOf(value));
        }
        const auto isNeeded = [&](ValueId value) { return needed.contains(effects.storageOf(value)); };
        for (const ValueId value : slice.outputs)
            needed.insert(effects.storageOf(value));
        for (NodeId id = whole.last(Graph::root); id; id = whole.previous(id)) {
            if (!slice.nodes.contains(id) && std::ranges::any_of(effects.writesOf(id), isNeeded))
                std::ranges::copy(keepCone(whole, {id}, stopsAt, slice), std::back_inserter(cut.borders));
            for (const ValueId value : slice.nodes.contains(id) ? readsOf(whole, id) : std::vector<ValueId>())
                needed.insert(effects.storageOf(value));
        }
    }
    // Both graphs take the same inputs, in the same order.
    for (const NodeId id : inputsOf(graph(earlier))) {
        if (graph(later).contains(id)
            && std::ranges::any_of(cut.slices, [&](const Slice& slice) { return slice.nodes.contains(id); })) {
            for (Slice& slice : cut.slices)
                slice.nodes.insert(id);
        }
    }
    return cut;
}

/// A changed node near the cut, of an operator that this side of the cut has less of than the other: the far end of a
/// move, such as a factor that was sunk below a few other nodes.
NodeId DumpCutter::movedOperator(const Cut& cut, std::size_t side, bool downstream) const
{
    std::map<std::string, int> missing;
    for (const std::size_t each : {earlier, later}) {
        for (const NodeId id : cut.slices.at(each).nodes) {
            if (graph(each).node(id).kind == NodeKind::Call)
                missing[ops::operatorName(graph(each), id)] += each == side ? -1 : 1;
        }
    }
    const Graph& own = graph(side);
    const Graph& other = graph(1 - side);
    const Slice& slice = cut.slices.at(side);
    for (const NodeId id :
         reachedFrom(own, producersOf(own, downstream ? slice.outputs : cut.borders), downstream, horizon)) {
        const bool isChanged = !isKept(id)
            || (other.node(id).operands != own.node(id).operands && cut.slices.at(1 - side).nodes.contains(id));
        if (isChanged && !slice.nodes.contains(id) && missing[ops::operatorName(own, id)] > 0)
            return id;
    }
    return {};
}

DumpCutter::Cut DumpCutter::closedCut(Handover end) const
{
    constexpr int mostRounds = 8;
    Nodes inside = involved_;
    const auto takeIn = [&](NodeId node, std::size_t side) {
        for (const NodeId id : reachedFrom(graph(side), {node}, true, graph(side).nodeCount()))
            inside.insert(id);
    };
    if (bad_.fault == BadStep::Fault::Numeric)
        takeIn(ancestorIn(graph(later), Graph::root, bad_.node.node), later);
    for (int round = 1;; ++round) {
        Nodes withEnds = inside;
        for (const std::size_t side : {earlier, later})
            withEnds.insert(graph(side).producer(end.at(side)));
        Cut cut = cutTo({{{end[earlier]}, {end[later]}}}, &withEnds);
        bool grew = false;
        for (const std::size_t side : {earlier, later}) {
            if (bad_.fault != BadStep::Fault::Numeric || grew)
                break;
            if (const NodeId above = movedOperator(cut, side, false)) {
                takeIn(above, side);
                grew = true;
            } else if (const NodeId below = movedOperator(cut, side, true)) {
                const std::vector<Handover> further = handoversBelow(below, side, 1);
                grew = !further.empty();
                end = grew ? further.front() : end;
            }
        }
        if (!grew || round == mostRounds)
            return cut;
    }
}

std::vector<DumpCutter::Cut> DumpCutter::cuts() const
{
    constexpr std::size_t mostEnds = 3;
    const NodeId node = bad_.node.node;
    const std::vector<Handover> ends =
        node && graph(later).contains(node) ? handoversBelow(node, later, mostEnds) : std::vector<Handover>();
    std::vector<Cut> found;
    const auto isWritten = [&](ValueId value) {
        return std::ranges::any_of(std::array{earlier, later}, [&](std::size_t side) {
            return graph(side).contains(value) && effects_.at(side).anyWrite(value);
        });
    };
    if (bad_.fault == BadStep::Fault::Numeric && std::ranges::any_of(suspectState_, isWritten)
        && (ends.empty() || graph(later).node(node).kind != NodeKind::Call))
        found.push_back(cutTo({}, &involved_));
    for (const Handover& end : ends)
        found.push_back(closedCut(end));
    if (!ends.empty()) {
        const std::array<Slice, 2>& tight = found.back().slices;
        found.push_back(cutTo({tight[earlier].outputs, tight[later].outputs}, nullptr));
    }
    if (graph(earlier).output() && graph(later).output()) {
        const auto outputsOf = [&](std::size_t side) { return graph(side).node(graph(side).output()).operands; };
        if (ends.empty() && (bad_.fault == BadStep::Fault::Lint || !bad_.divergence.errors.empty()))
            found.push_back(cutTo({outputsOf(earlier), outputsOf(later)}, &involved_));
        found.push_back(cutTo({outputsOf(earlier), outputsOf(later)}, nullptr));
    }
    return found;
}

} // namespace fuselens::trace
