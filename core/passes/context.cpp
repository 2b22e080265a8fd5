#include "core/passes/context.h"

#include "core/ir/names.h"
#include "core/ir/traversal.h"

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
        step.why = fmt::format("This was forced past the guard {}: {}", overruled->guard, overruled->message);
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
