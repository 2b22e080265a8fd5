#include "core/diff/rewrites.h"

#include "core/analysis/matching/likeness.h"
#include "core/ir/traversal.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

namespace fuselens::trace {

namespace {

/// Joins the nodes that differ into connected sets. A member is a node of the later graph, or a removed one.
class Splitter {
public:
    explicit Splitter(const Difference& difference)
        : before_(difference.before), after_(difference.after), matching_(difference.matching),
          parent_(after_.nodeCapacity() + before_.nodeCapacity()), place_(parent_.size())
    {
        std::iota(parent_.begin(), parent_.end(), 0);
        assignPlaces();
        for (const NodeId id : matching_.removed())
            joinBefore(id);
        for (const auto* list : {&matching_.added(), &matching_.changed()}) {
            for (const NodeId id : *list)
                joinAfter(id);
        }
        for (const NodeId id : matching_.changed())
            joinBefore(matching_.beforeOf(id));
        attachLeaves();
    }

    std::vector<Rewrite> rewrites()
    {
        std::unordered_map<Member, Rewrite> sets;
        for (const NodeId id : matching_.removed())
            sets[find(memberBefore(id))].removed.push_back(id);
        for (const NodeId id : matching_.added())
            sets[find(id.index)].added.push_back(id);
        for (const NodeId id : matching_.changed())
            sets[find(id.index)].changed.push_back(id);
        std::vector<Member> order;
        order.reserve(sets.size());
        for (const auto& set : sets)
            order.push_back(set.first);
        std::ranges::sort(order, [&](Member a, Member b) { return comesEarlier(a, b); });

        std::vector<Rewrite> all;
        all.reserve(order.size());
        for (const Member root : order)
            all.push_back(std::move(sets[root]));
        return all;
    }

private:
    using Member = std::size_t;

    Member memberBefore(NodeId id) const
    {
        const NodeId counterpart = matching_.afterOf(id);
        return counterpart ? counterpart.index : after_.nodeCapacity() + id.index;
    }
    bool differsAfter(NodeId id) const { return id && (!matching_.beforeOf(id) || matching_.changesOf(id).any()); }
    bool differsBefore(NodeId id) const
    {
        return id && (!matching_.afterOf(id) || differsAfter(matching_.afterOf(id)));
    }
    static bool isData(const Graph& graph, NodeId id)
    {
        return analysis::isLeaf(graph.node(id)) && graph.node(id).bodies.empty();
    }

    /// A removed node takes the place of the last paired node ahead of it.
    void assignPlaces()
    {
        std::size_t place = 0;
        for (const NodeId id : allNodes(after_))
            place_[id.index] = ++place;
        place = 0;
        for (const NodeId id : allNodes(before_)) {
            if (matching_.afterOf(id))
                place = place_[memberBefore(id)];
            else
                place_[memberBefore(id)] = place;
        }
    }

    Member find(Member member)
    {
        while (parent_[member] != member)
            member = parent_[member] = parent_[parent_[member]];
        return member;
    }

    bool comesEarlier(Member a, Member b) const { return std::pair(place_[a], a) < std::pair(place_[b], b); }

    /// A set's root is its earliest member.
    void join(Member a, Member b)
    {
        a = find(a);
        b = find(b);
        (comesEarlier(a, b) ? parent_[b] = a : parent_[a] = b);
    }

    /// A value that both graphs have is a border, unless its producer changed hands.
    void joinBefore(NodeId id)
    {
        const Member member = memberBefore(id);
        if (!matching_.afterOf(before_.blockOf(id)))
            join(member, memberBefore(before_.parent(id)));
        for (const ValueId operand : before_.node(id).operands) {
            const NodeId producer = before_.producer(operand);
            if (!differsBefore(producer) || isData(before_, producer))
                continue;
            if (!matching_.afterOf(operand) || isAbsorbedBy(id, producer))
                join(member, memberBefore(producer));
        }
    }

    /// Whether a removed node followed one that stayed with other content, as a batch norm follows its convolution.
    bool isAbsorbedBy(NodeId id, NodeId producer) const
    {
        const NodeId counterpart = matching_.afterOf(producer);
        return counterpart && !matching_.afterOf(id) && matching_.changesOf(counterpart).any()
            && std::ranges::all_of(before_.node(producer).results,
                                   [&](ValueId result) { return before_.useCount(result) <= 1; });
    }

    void joinAfter(NodeId id)
    {
        if (!matching_.beforeOf(after_.blockOf(id)))
            join(id.index, after_.parent(id).index);
        const Node& node = after_.node(id);
        for (const ValueId operand : node.operands) {
            const NodeId producer = after_.producer(operand);
            if (differsAfter(producer) && !isData(after_, producer) && !matching_.beforeOf(operand))
                join(id.index, producer.index);
        }
        for (const ValueId result : node.results) {
            const ValueId counterpart = matching_.beforeOf(result);
            if (const NodeId giver = counterpart ? before_.producer(counterpart) : NodeId())
                join(id.index, memberBefore(giver));
        }
    }

    /// Data that is new or changed goes with the first set that reads it, and data that is gone with the last.
    void attachLeaves()
    {
        const auto attach = [&](Member leaf, const std::vector<Member>& readers, bool toFirst) {
            const auto earlier = [&](Member a, Member b) { return comesEarlier(find(a), find(b)); };
            if (readers.empty())
                return;
            const Member reader = find(toFirst ? *std::ranges::min_element(readers, earlier)
                                               : *std::ranges::max_element(readers, earlier));
            parent_[find(leaf)] = reader;
        };
        for (const NodeId id : allNodes(after_)) {
            if (!differsAfter(id) || !isData(after_, id) || !matching_.beforeOf(after_.blockOf(id)))
                continue;
            std::vector<Member> readers;
            for (const NodeId user : usersOf(after_, id)) {
                if (differsAfter(user))
                    readers.push_back(user.index);
            }
            attach(id.index, readers, true);
        }
        for (const NodeId id : matching_.removed()) {
            if (!isData(before_, id) || !matching_.afterOf(before_.blockOf(id)))
                continue;
            std::vector<Member> readers;
            for (const NodeId user : usersOf(before_, id)) {
                if (differsBefore(user))
                    readers.push_back(memberBefore(user));
            }
            attach(memberBefore(id), readers, false);
        }
    }

    const Graph& before_;
    const Graph& after_;
    const analysis::Matching& matching_;
    std::vector<Member> parent_;
    std::vector<std::size_t> place_;
};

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

} // namespace

std::vector<Rewrite> splitIntoRewrites(const Difference& difference)
{
    std::vector<Rewrite> rewrites;
    if (!difference.matching.same())
        rewrites = Splitter(difference).rewrites();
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
        return Kind::Change;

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
                                          "insertion", "change",        "reordering"};
    return names[static_cast<std::size_t>(kind)];
}

} // namespace fuselens::trace
