#include "core/diff/rewrites.h"

#include "core/analysis/matching/likeness.h"
#include "core/diff/alteration.h"
#include "core/diff/splitter.h"
#include "core/ir/dialect.h"
#include "core/ops/call.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens::trace {

namespace {

std::vector<NodeId> movedCalls(const Difference& difference)
{
    std::vector<NodeId> moved;
    for (const NodeId id : difference.matching.kept()) {
        if (difference.matching.moved(id) && !analysis::isLeaf(difference.after.node(id)))
            moved.push_back(id);
    }
    return moved;
}

/// The calls among `nodes` that do not lie in the body of another of them.
template <typename IsPaired>
std::size_t outerCalls(const Graph& graph, const std::vector<NodeId>& nodes, const IsPaired& isPaired)
{
    return static_cast<std::size_t>(std::ranges::count_if(
        nodes, [&](NodeId id) { return graph.node(id).kind == NodeKind::Call && isPaired(graph.blockOf(id)); }));
}

/// Whether the calls that were removed came back, with the same operator, at another place.
bool comesBackElsewhere(const Difference& difference, const Rewrite& rewrite)
{
    const auto& [before, after, matching] = difference;
    std::unordered_set<std::size_t> operators;
    std::unordered_set<ValueId> read;
    BlockId block;
    for (const NodeId id : rewrite.removed) {
        const Node& node = before.node(id);
        if (node.kind != NodeKind::Call || !matching.afterOf(before.blockOf(id)))
            continue;
        operators.insert(analysis::operatorKey(node));
        block = matching.afterOf(before.blockOf(id));
        if (!node.operands.empty())
            read.insert(matching.afterOf(node.operands.front()));
    }
    return operators.size() == 1 && std::ranges::all_of(rewrite.added, [&](NodeId id) {
               const Node& node = after.node(id);
               if (node.kind != NodeKind::Call || !matching.beforeOf(after.blockOf(id)))
                   return true;
               return operators.contains(analysis::operatorKey(node))
                   && (after.blockOf(id) != block
                       || (!node.operands.empty() && matching.beforeOf(node.operands.front())
                           && !read.contains(node.operands.front())));
           });
}

} // namespace

NodeId movedOperator(const Difference& difference, const Rewrite& rewrite)
{
    const auto& [before, after, matching] = difference;
    NodeId mover;
    for (const NodeId id : rewrite.changed) {
        const Node& node = after.node(id);
        if (!matching.changesOf(id).operand || node.kind != NodeKind::Call || !node.result())
            continue;
        const Alteration alteration = alterationOf(difference, id);
        const ValueId old = matching.beforeOf(node.result());
        const auto isNewUse = [&](Use use) {
            const NodeId user = matching.beforeOf(use.user);
            return user && std::ranges::count(before.node(user).operands, old) == 0;
        };
        if (alteration.content || !alteration.wiring || !std::ranges::any_of(after.uses(node.result()), isNewUse))
            continue;
        // Of two that change places, it is the view or the cast that compilers move.
        const ops::Call call = ops::bind(after, id);
        if (!mover || call.family() == ops::Family::Layout || call.is("cast"))
            mover = id;
    }
    return mover;
}

std::vector<Rewrite> splitIntoRewrites(const Difference& difference)
{
    std::vector<Rewrite> rewrites;
    if (!difference.matching.same())
        rewrites = connectedRewrites(difference);
    // A move that puts a node ahead of its operand belongs with that node.
    std::unordered_set<NodeId> claimed;
    for (Rewrite& rewrite : rewrites) {
        for (const NodeId id : rewrite.changed) {
            if (!difference.matching.changesOf(id).order)
                continue;
            for (const ValueId operand : difference.after.node(id).operands) {
                const NodeId producer = difference.after.producer(operand);
                if (producer && difference.matching.moved(producer) && !difference.matching.changesOf(producer).any()
                    && claimed.insert(producer).second)
                    rewrite.moved.push_back(producer);
            }
        }
    }
    std::vector<NodeId> moved = movedCalls(difference);
    std::erase_if(moved, [&](NodeId id) { return claimed.contains(id); });
    if (!moved.empty())
        rewrites.insert(rewrites.begin(), Rewrite{.moved = std::move(moved)});
    return rewrites;
}

std::vector<std::pair<std::string, std::string>> renamedOutputs(const Graph& before, const Graph& after)
{
    if (!traitsOf(after).namesOutputs || !before.output() || !after.output())
        return {};
    const auto namesIn = [](const Graph& graph) {
        std::vector<std::string> names;
        for (const ValueId value : graph.node(graph.output()).operands)
            names.push_back(graph.value(value).name);
        return names;
    };
    const std::vector<std::string> old = namesIn(before), now = namesIn(after);
    const std::unordered_set<std::string> lasting(now.begin(), now.end());
    std::vector<std::pair<std::string, std::string>> renamed;
    for (std::size_t i = 0; old.size() == now.size() && i < old.size(); ++i) {
        if (!lasting.contains(old[i]))
            renamed.emplace_back(old[i], now[i]);
    }
    return renamed;
}

Rewrite wholeRewrite(const Difference& difference)
{
    const analysis::Matching& matching = difference.matching;
    return {matching.removed(), matching.added(), matching.changed(), movedCalls(difference)};
}

Rewrite::Kind kindOf(const Difference& difference, const Rewrite& rewrite)
{
    using Kind = Rewrite::Kind;
    const analysis::Matching& matching = difference.matching;
    std::size_t from =
        outerCalls(difference.before, rewrite.removed, [&](BlockId id) { return bool(matching.afterOf(id)); });
    std::size_t to =
        outerCalls(difference.after, rewrite.added, [&](BlockId id) { return bool(matching.beforeOf(id)); });
    const auto onlyMoved = [&](NodeId id) {
        return matching.changesOf(id).names() == std::vector<std::string>{"order"};
    };
    if (rewrite.removed.empty() && rewrite.added.empty() && std::ranges::all_of(rewrite.changed, onlyMoved))
        return Kind::Reordering;
    if (from == 0 && to == 0 && !rewrite.changed.empty())
        return movedOperator(difference, rewrite) ? Kind::Move : Kind::Change;
    if (from > 0 && to > 0 && comesBackElsewhere(difference, rewrite))
        return Kind::Move;

    // A call that stayed under its name with another operator or result stands on both sides.
    const bool onlyGone = to == 0;
    const bool onlyNew = from == 0;
    bool rewiresOthers = false;
    for (const NodeId id : rewrite.changed) {
        const analysis::Changes changes = matching.changesOf(id);
        if (difference.after.node(id).kind == NodeKind::Call && (changes.op || changes.result || changes.weight)) {
            ++from;
            ++to;
        } else {
            rewiresOthers = true;
        }
    }
    if (from > 1 && to == 1)
        return Kind::Fusion;
    if (from == 1 && to > 1 && !rewiresOthers)
        return Kind::Decomposition;
    if (onlyGone && (!onlyNew || rewrite.added.empty()))
        return Kind::Removal;
    return onlyNew && (!onlyGone || rewrite.removed.empty()) ? Kind::Insertion : Kind::Replacement;
}

std::string_view nameOf(Rewrite::Kind kind)
{
    constexpr std::string_view names[] = {"fusion",    "decomposition", "replacement", "removal",
                                          "insertion", "change",        "reordering",  "move"};
    return names[static_cast<std::size_t>(kind)];
}

} // namespace fuselens::trace
