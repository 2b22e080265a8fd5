#include "core/passes/context.h"

#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/side_effects.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace fuselens::passes {

bool isFused(const Node& node)
{
    return node.callsBody() && node.form != Form::Subroutine;
}

bool hasSoundEdges(const Graph& graph, NodeId node)
{
    const Node& record = graph.node(node);
    const auto comesEarlier = [&](ValueId value) { return reachOf(graph, value, node) == Reach::Fine; };
    const auto isReadLater = [&](ValueId result) {
        return std::ranges::all_of(graph.uses(result),
                                   [&](Use use) { return reachOf(graph, result, use.user) == Reach::Fine; });
    };
    return std::ranges::all_of(record.operands, comesEarlier) && std::ranges::all_of(record.results, isReadLater)
        && (record.bodies.empty() || std::ranges::all_of(capturesOf(graph, node), comesEarlier));
}

Context::Context(const Pass& pass, Graph& graph, analysis::Types& types, const Options& options,
                 const Progress& progress, const Listener& listener)
    : pass_(pass.name), rewriter_(graph), types_(types), options_(options), progress_(progress), listener_(listener),
      guards_(pass.guards)
{
}

const analysis::Effects& Context::effects()
{
    if (!effects_)
        effects_.emplace(graph(), types_, progress_);
    return *effects_;
}

std::vector<BlockId> Context::blocks() const
{
    std::vector<BlockId> found{Graph::root};
    for (BlockId block{1}; block.index < graph().blockCapacity(); ++block.index) {
        NodeId owner = graph().owner(block);
        while (owner && graph().blockOf(owner) != Graph::root && !isFused(graph().node(owner)))
            owner = graph().parent(owner);
        if (owner && !isFused(graph().node(owner)))
            found.push_back(block);
    }
    std::stable_sort(found.begin() + 1, found.end(),
                     [&](BlockId a, BlockId b) { return comesFirst(graph(), graph().owner(a), graph().owner(b)); });
    return found;
}

void Context::forEachNode(const std::function<void(NodeId)>& visit)
{
    const std::size_t total = graph().nodeCount();
    std::size_t done = 0;
    for (const BlockId block : blocks()) {
        for (const NodeId id : graph().nodes(block).toVector()) {
            progress_.report(std::min(++done, total), total);
            if (graph().contains(id) && graph().blockOf(id) == block)
                visit(id);
        }
    }
}

void Context::forEachCall(const std::vector<std::string_view>& operators, const std::function<void(NodeId)>& visit)
{
    forEachNode([&](NodeId id) {
        if (std::ranges::count(operators, meaningOf(id).name()) > 0)
            visit(id);
    });
}

bool Context::isSound(NodeId node)
{
    if (node.index >= soundness_.size())
        soundness_.resize(graph().nodeCapacity());
    std::optional<bool>& known = soundness_.at(node.index);
    if (!known)
        known = hasSoundEdges(graph(), node);
    return *known;
}

std::vector<Context::Marker>::const_iterator Context::markerAfter(NodeId node)
{
    const auto inOrder = [&](NodeId a, NodeId b) { return comesFirst(graph(), a, b); };
    if (!markers_) {
        markers_.emplace();
        for (NodeId id{0}; id.index < graph().nodeCapacity(); ++id.index) {
            if (meaningOf(id).has(ops::Opaque | ops::Effect) && graph().contains(id)
                && ops::modeSwitchOf(graph().node(id)) != ops::ModeSwitch::None)
                markers_->push_back({id, {}});
        }
        std::ranges::sort(*markers_, inOrder, &Marker::node);
        std::vector<NodeId> open;
        for (Marker& marker : *markers_) {
            const ops::ModeSwitch kind = ops::modeSwitchOf(graph().node(marker.node));
            if (kind == ops::ModeSwitch::EntersAutocast)
                open.push_back(marker.node);
            else if (kind == ops::ModeSwitch::LeavesAutocast && !open.empty())
                open.pop_back();
            marker.autocast = open.empty() ? NodeId() : open.back();
        }
    }
    return std::ranges::upper_bound(*markers_, node, inOrder, &Marker::node);
}

NodeId Context::modeSwitchBetween(NodeId a, NodeId b)
{
    const auto first = markerAfter(a);
    const auto second = markerAfter(b);
    return first == second ? NodeId() : std::min(first, second)->node;
}

NodeId Context::autocastAround(NodeId node)
{
    if (const auto next = markerAfter(node); next != markers_->cbegin() && std::prev(next)->autocast)
        return std::prev(next)->autocast;
    // In FX a body hangs on the attribute that names it, and runs where that is read.
    const NodeId owner = graph().parent(node);
    if (!owner || graph().node(owner).kind == NodeKind::Call)
        return owner ? autocastAround(owner) : NodeId();
    for (const NodeId user : usersOf(graph(), owner)) {
        if (ops::autocastsBody(call(user)))
            return user;
        if (const NodeId outer = graph().blockOf(user) == graph().blockOf(owner) ? autocastAround(user) : NodeId())
            return outer;
    }
    return {};
}

bool Context::isNumber(ValueId value)
{
    if (typeOf(value).isKnown())
        return typeOf(value).kind == Type::Kind::Scalar;
    if (untypedSizes_)
        return untypedSizes_->contains(value);
    std::unordered_set<ValueId>& sizes = untypedSizes_.emplace();
    const auto isSize = [&](ValueId operand) {
        const Type& type = typeOf(operand);
        const Type& item = type.elements.empty() ? type : type.elements.front();
        return item.kind == Type::Kind::Scalar || sizes.contains(operand);
    };
    for (const NodeId id : allNodes(graph())) {
        const Node& node = graph().node(id);
        const ops::Meaning& meaning = meaningOf(id);
        if (node.operands.empty() || !node.result() || typeOf(node.result()).isKnown())
            continue;
        const std::string attribute = meaning.is("getattr") ? call(id).text("name").value_or("") : "";
        const bool measures = attribute == "shape" || attribute == "ndim"
            || std::ranges::count(std::array{"size", "numel", "dim", "stride", "len", "item", "int", "float"},
                                  meaning.name())
                > 0;
        const bool derives = meaning.has(ops::Elementwise) || meaning.is("getitem") || meaning.is("unpack");
        if (measures || (derives && std::ranges::all_of(node.operands, isSize)))
            sizes.insert(node.results.begin(), node.results.end());
    }
    return sizes.contains(value);
}

bool Context::overrules(std::string_view guard, const std::vector<NodeId>& nodes) const
{
    const auto isThisGuard = [&](const auto& entry) { return pass_ == entry.pass && entry.guard == guard; };
    const auto isThisRemark = [&](const ForcedRemark& forced) {
        return isThisGuard(forced) && forced.nodes.size() >= nodes.size()
            && std::equal(nodes.begin(), nodes.end(), forced.nodes.begin(),
                          [&](NodeId node, const std::string& name) { return qualifiedName(graph(), node) == name; });
    };
    return (std::ranges::any_of(options_.ignoredGuards, isThisGuard)
            || std::ranges::any_of(options_.forcedRemarks, isThisRemark))
        && std::ranges::any_of(guards_, [&](const Guard& own) { return own.name == guard && own.forcible; });
}

void Context::remark(Refusal refusal)
{
    if (heldRemarks_)
        heldRemarks_->push_back(std::move(refusal));
    else if (listener_.onRemark)
        listener_.onRemark({pass_, Symbol(refusal.guard), std::move(refusal.nodes), refusal.blame, refusal.message});
}

void Context::commit(Step step, const std::optional<Refusal>& overruled)
{
    step.pass = pass_;
    if (overruled) {
        step.ignoredGuard = Symbol(overruled->guard);
        step.why = fmt::format("Forced past the guard {}: {}", overruled->guard, overruled->message);
    }
    step = rewriter_.commit(std::move(step));
    ++stepCount_;
    const Footprint footprint = footprintOf(step.edits);
    const std::vector<NodeId> retyped = types_.update(graph(), footprint);
    if (effects_)
        effects_->update(footprint);
    if (listener_.onStep)
        listener_.onStep(std::move(step), retyped);
    progress_.check();
}

void Context::untilSettled(const std::function<void()>& round)
{
    std::size_t before = 0;
    do {
        before = stepCount_;
        heldRemarks_.emplace();
        round();
    } while (stepCount_ != before);
    std::vector<Refusal> held = *std::exchange(heldRemarks_, std::nullopt);
    for (Refusal& refusal : held)
        remark(std::move(refusal));
}

} // namespace fuselens::passes
