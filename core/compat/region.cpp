#include "core/compat/region.h"

#include "core/analysis/bodies.h"
#include "core/base/error.h"
#include "core/eval/execution.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"

#include <algorithm>

namespace fuselens::eval {

using analysis::hasWithin;

namespace {

constexpr std::size_t mostNodes = 20'000;
constexpr int mostPulls = 12;

bool onlyRewired(const Node& a, const Node& b)
{
    Node rewired = a;
    rewired.operands = b.operands;
    return a.operands != b.operands && rewired == b;
}

/// The operands whose storage the node's results may share.
std::vector<ValueId> aliasedOperands(const Graph& graph, NodeId id)
{
    const ops::Call call = ops::bind(graph, id);
    if (call.has(ops::InPlace))
        return {call.written()};
    if (call.has(ops::MayAlias))
        return {call.operand("input")};
    const bool shares =
        call.has(ops::Container) || (call.node().callsBody() && hasWithin(graph, id, ops::InPlace | ops::MayAlias));
    return shares ? call.node().operands : std::vector<ValueId>();
}

} // namespace

Region::Region(const Graph& graphBefore, const Graph& graphAfter, const Step& step) : graphs_{&graphBefore, &graphAfter}
{
    const std::vector<NodeId> touched = footprintOf(step.edits).nodes;
    findBlock(touched);
    for (const NodeId id : touched) {
        const bool stays = holds(before, id) && holds(after, id);
        if (stays
            && (graphAfter.node(id).kind == NodeKind::Output
                || onlyRewired(graphBefore.node(id), graphAfter.node(id)))) {
            rewired_.insert(id);
            continue;
        }
        for (const Graph* graph : graphs_) {
            if (graph->contains(id))
                add(ancestorIn(*graph, block_, id));
        }
    }
    if (traitsOf(graphBefore).writesInPlace)
        addAliases();
    settle();
}

bool Region::holds(std::size_t side, NodeId node) const
{
    return graph(side).contains(node) && graph(side).blockOf(node) == block_;
}

void Region::add(NodeId node)
{
    if (node)
        members_.insert(node);
    if (members_.size() > mostNodes)
        throw Unevaluable("the Step's region is too large to check on its own");
}

/// The innermost block that is there on both sides and holds all the touched nodes.
void Region::findBlock(const std::vector<NodeId>& touched)
{
    const auto lasts = [&](BlockId block) {
        const NodeId owner = graph(before).owner(block);
        return owner && owner == graph(after).owner(block) && graph(before).contains(owner)
            && graph(after).contains(owner);
    };
    for (const Graph* graph : graphs_) {
        for (const NodeId id : touched) {
            if (!graph->contains(id))
                continue;
            if (!block_)
                block_ = graph->blockOf(id);
            while (block_ != Graph::root && (!lasts(block_) || !ancestorIn(*graph, block_, id))) {
                const NodeId owner = graph->owner(block_);
                block_ = owner && graph->contains(owner) ? graph->blockOf(owner) : Graph::root;
            }
        }
    }
    if (!block_)
        block_ = Graph::root;
}

/// If a storage that the Step touches is written anywhere, its views and its writers all have to run.
void Region::addAliases()
{
    std::set<NodeId> sharers;
    for (const std::size_t side : {before, after}) {
        const Graph& current = graph(side);
        std::vector<ValueId> pending;
        std::set<ValueId> seen;
        const auto reach = [&](const std::vector<ValueId>& values) {
            std::ranges::copy_if(values, std::back_inserter(pending),
                                 [&](ValueId value) { return value && seen.insert(value).second; });
        };
        const auto share = [&](NodeId id, const std::vector<ValueId>& operands) {
            sharers.insert(id);
            hasWrites_ = hasWrites_ || hasWithin(current, id, ops::InPlace);
            reach(operands);
            reach(current.node(id).results);
        };
        for (const NodeId id : members_) {
            if (holds(side, id))
                share(id, readsOf(current, id));
        }
        for (const NodeId id : rewired_) {
            for (std::size_t slot = 0; slot < current.node(id).operands.size(); ++slot) {
                const std::vector<ValueId>& others = graph(1 - side).node(id).operands;
                if (slot >= others.size() || others[slot] != current.node(id).operands[slot])
                    reach({current.node(id).operands[slot]});
            }
        }
        for (std::size_t visits = 0; !pending.empty() && visits < mostNodes;) {
            const ValueId value = pending.back();
            pending.pop_back();
            const NodeId producer = current.producer(value);
            if (producer && current.node(producer).kind == NodeKind::Constant && !current.value(value).type.isTensor())
                continue;
            if (const auto operands =
                    holds(side, producer) ? aliasedOperands(current, producer) : std::vector<ValueId>();
                !operands.empty())
                share(producer, operands);
            for (const Use use : current.uses(value)) {
                const NodeId user = ancestorIn(current, block_, use.user);
                if (++visits < mostNodes && user && std::ranges::count(aliasedOperands(current, use.user), value) > 0)
                    share(user, {});
            }
        }
    }
    for (const NodeId id : hasWrites_ ? sharers : std::set<NodeId>()) {
        add(id);
        rewired_.erase(id);
    }
}

void Region::addBetween(const Graph& current)
{
    const auto isHere = [&](NodeId id) { return current.contains(id) && current.blockOf(id) == block_; };
    std::vector<NodeId> pending;
    std::ranges::copy_if(members_, std::back_inserter(pending), isHere);
    if (pending.empty())
        return;
    const std::vector<NodeId> ends = pending;
    const NodeId last = *std::ranges::max_element(ends, [&](NodeId a, NodeId b) { return current.precedes(a, b); });
    std::set<NodeId> downstream;
    while (!pending.empty() && downstream.size() < mostNodes) {
        const NodeId id = pending.back();
        pending.pop_back();
        for (const NodeId inner : usersOf(current, id)) {
            const NodeId user = ancestorIn(current, block_, inner);
            if (user && current.precedes(user, last) && downstream.insert(user).second)
                pending.push_back(user);
        }
    }
    for (pending = ends; !pending.empty();) {
        const NodeId id = pending.back();
        pending.pop_back();
        for (const ValueId read : readsOf(current, id)) {
            if (downstream.erase(current.producer(read)) > 0) {
                add(current.producer(read));
                pending.push_back(current.producer(read));
            }
        }
    }
}

void Region::findProbes()
{
    probes_.clear();
    std::set<Use> uses;
    for (const std::size_t side : {before, after}) {
        for (const NodeId id : members_) {
            if (!holds(side, id))
                continue;
            // A write also reaches those who read its storage under an older name.
            std::vector<ValueId> visible = hasWrites_ ? aliasedOperands(graph(side), id) : std::vector<ValueId>();
            std::erase_if(visible, [&](ValueId value) { return ops::literalOf(graph(side), value).has_value(); });
            std::ranges::copy(graph(side).node(id).results, std::back_inserter(visible));
            for (const ValueId value : visible)
                uses.insert(graph(side).uses(value).begin(), graph(side).uses(value).end());
        }
    }
    for (const NodeId id : rewired_) {
        const Node& was = graph(before).node(id);
        const Node& is = graph(after).node(id);
        if (was.arguments != is.arguments)
            throw Unevaluable("the Step changes the form of what the graph returns");
        for (std::uint32_t slot = 0; slot < is.operands.size(); ++slot) {
            if (was.operands.at(slot) != is.operands[slot])
                uses.insert({id, slot});
        }
    }
    std::set<std::array<ValueId, 2>> pairs;
    for (const Use use : uses) {
        const auto isOutside = [&](std::size_t side) {
            const NodeId user = graph(side).contains(use.user) ? ancestorIn(graph(side), block_, use.user) : NodeId();
            return user && !members_.contains(user) && use.slot < graph(side).node(use.user).operands.size();
        };
        if (!isOutside(before) || !isOutside(after))
            continue;
        const std::array values{graph(before).node(use.user).operands[use.slot],
                                graph(after).node(use.user).operands[use.slot]};
        if (pairs.insert(values).second || hasWrites_)
            probes_.push_back({use, values});
    }
}

Region::Side Region::plan(std::size_t side) const
{
    const Graph& current = graph(side);
    Side planned;
    std::set<NodeId> needed;
    std::vector<ValueId> pending;
    const auto need = [&](NodeId id) {
        if (needed.insert(id).second)
            std::ranges::copy(readsOf(current, id), std::back_inserter(pending));
    };
    for (const Probe& probe : probes_)
        pending.push_back(probe.values[side]);
    for (const NodeId id : hasWrites_ ? members_ : std::set<NodeId>()) {
        if (holds(side, id))
            need(id);
    }
    while (!pending.empty()) {
        const ValueId value = pending.back();
        pending.pop_back();
        const NodeId producer = current.producer(value);
        const bool isBodyInput =
            producer && current.node(producer).kind == NodeKind::Input && current.blockOf(producer) != Graph::root;
        if (isBodyInput
            || (producer && !isSource(current, producer) && !members_.contains(producer)
                && !pulled_.contains(producer)))
            planned.boundary.insert(value);
        else if (producer && !isSource(current, producer))
            need(producer);
    }
    planned.nodes.assign(needed.begin(), needed.end());
    std::ranges::sort(planned.nodes, [&](NodeId a, NodeId b) { return comesFirst(current, a, b); });
    return planned;
}

NodeId Region::pullable(ValueId value) const
{
    const NodeId producer = graph(before).producer(value);
    const bool isHere =
        producer && holds(before, producer) && holds(after, producer) && !isSource(graph(before), producer);
    return isHere && !rewired_.contains(producer) && !hasWithin(graph(before), producer, ops::Opaque | ops::Random)
        ? producer
        : NodeId();
}

/// A value that only one side reads stands in some relation to the others, which random cells would not keep.
void Region::settle()
{
    findProbes();
    for (int pulls = 0; pulls <= mostPulls; ++pulls) {
        sides_ = {plan(before), plan(after)};
        std::vector<ValueId> lopsided;
        std::ranges::set_symmetric_difference(sides_[before].boundary, sides_[after].boundary,
                                              std::back_inserter(lopsided));
        NodeId latest;
        for (const ValueId value : lopsided) {
            if (const NodeId producer = pullable(value);
                producer && (!latest || graph(before).precedes(latest, producer)))
                latest = producer;
        }
        if (!latest || pulls == mostPulls)
            return;
        pulled_.insert(latest);
    }
}

bool Region::widen()
{
    const std::size_t count = members_.size();
    std::erase_if(rewired_, [&](NodeId id) {
        const bool runs =
            graph(after).node(id).kind != NodeKind::Output && !hasWithin(graph(after), id, ops::Opaque | ops::Random);
        return runs && members_.insert(id).second;
    });
    for (const Graph* current : graphs_)
        addBetween(*current);
    settle();
    return members_.size() > count;
}

bool Region::deepen()
{
    const std::size_t count = pulled_.size();
    for (const Side& side : sides_) {
        for (const ValueId value : side.boundary) {
            if (const NodeId producer = pullable(value))
                pulled_.insert(producer);
        }
    }
    settle();
    return pulled_.size() > count;
}

} // namespace fuselens::eval
