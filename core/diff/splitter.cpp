#include "core/diff/splitter.h"

#include "core/analysis/matching/likeness.h"
#include "core/diff/alteration.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <unordered_map>

namespace fuselens::trace {

namespace {

/// How many operators one may have been moved past, for its removal and its insertion to be seen as one move.
constexpr int farthestMove = 8;

/// Whether a call does more than pass on, rearrange or convert what another has computed.
bool computes(const Graph& graph, NodeId id)
{
    if (graph.node(id).kind != NodeKind::Call)
        return false;
    const ops::Call call = ops::bind(graph, id);
    return call.family() != ops::Family::Layout && call.family() != ops::Family::Structure && !call.is("cast");
}

/// Joins the nodes that differ into connected sets. A member is a node of the later graph, or a removed one.
class Splitter {
public:
    explicit Splitter(const Difference& difference)
        : difference_(difference), before_(difference.before), after_(difference.after), matching_(difference.matching),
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
        for (const NodeId id : matching_.changed()) {
            joinBefore(matching_.beforeOf(id));
            joinExchanged(id);
        }
        joinReaders();
        joinMoved();
        placeAroundReaders();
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
    struct Sides {
        bool removes = false, adds = false;
    };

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

    /// A removed node takes the place of the last paired node ahead of it. There is room between places.
    void assignPlaces()
    {
        constexpr std::size_t spacing = 64;
        std::size_t place = spacing;
        for (const NodeId id : allNodes(after_))
            place_[id.index] = place += spacing;
        place = spacing;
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
            if (isAbsorbedBy(id, producer))
                join(member, memberBefore(producer));
            else if (!matching_.afterOf(operand))
                readers_[memberBefore(producer)].push_back(member);
        }
    }

    /// Whether a removed node followed one that stayed with other content, as a batch norm follows its convolution.
    bool isAbsorbedBy(NodeId id, NodeId producer) const
    {
        const NodeId counterpart = matching_.afterOf(producer);
        const auto isReworked = [&](ValueId operand) {
            const NodeId maker = after_.producer(operand);
            return maker && !matching_.beforeOf(operand) && !matching_.beforeOf(maker) && computes(after_, maker);
        };
        return counterpart && !matching_.afterOf(id)
            && std::ranges::all_of(before_.node(producer).results,
                                   [&](ValueId result) { return before_.useCount(result) <= 1; })
            && (alterationOf(difference_, counterpart).content
                || (computes(before_, id) && std::ranges::any_of(after_.node(counterpart).operands, isReworked)));
    }

    void joinAfter(NodeId id)
    {
        if (!matching_.beforeOf(after_.blockOf(id)))
            join(id.index, after_.parent(id).index);
        const Node& node = after_.node(id);
        for (const ValueId operand : node.operands) {
            const NodeId producer = after_.producer(operand);
            if (differsAfter(producer) && !isData(after_, producer) && !matching_.beforeOf(operand))
                readers_[producer.index].push_back(id.index);
        }
        for (const ValueId result : node.results) {
            const ValueId counterpart = matching_.beforeOf(result);
            if (const NodeId giver = counterpart ? before_.producer(counterpart) : NodeId())
                join(id.index, memberBefore(giver));
        }
    }

    /// An operator that moves stays, with other operands; and so do the nodes that it leaves and those that it reaches.
    void joinExchanged(NodeId id)
    {
        const std::vector<ValueId>& old = before_.node(matching_.beforeOf(id)).operands;
        const std::vector<ValueId>& now = after_.node(id).operands;
        for (std::size_t slot = 0; old.size() == now.size() && slot < now.size(); ++slot) {
            const NodeId left = matching_.afterOf(before_.producer(old[slot])), reached = after_.producer(now[slot]);
            if (!left || !matching_.beforeOf(reached) || left == reached)
                continue;
            for (const NodeId other : {left, reached}) {
                if (matching_.changesOf(other).operand && alterationOf(difference_, other).wiring)
                    join(id.index, other.index);
            }
        }
    }

    /// A node goes with those that read it. But fusions that share it, as layers share a mask, each stay apart.
    void joinReaders()
    {
        const auto visit = [&](Member producer) {
            const auto found = readers_.find(producer);
            if (found == readers_.end())
                return;
            const Member first = find(found->second.front());
            if (std::ranges::all_of(found->second, [&](Member reader) { return find(reader) == first; }))
                join(producer, first);
            else
                forks_.push_back(producer);
        };
        for (const NodeId id : matching_.changed() | std::views::reverse)
            visit(id.index);
        for (const NodeId id : matching_.added() | std::views::reverse)
            visit(id.index);
        for (const NodeId id : matching_.removed() | std::views::reverse)
            visit(memberBefore(id));
        if (forks_.empty())
            return;

        const std::vector<Sides> sides = sidesWith(computes);
        std::vector<std::pair<Member, Member>> joins;
        for (const Member fork : forks_) {
            for (const Member reader : readers_[fork]) {
                if (const Sides set = sides[find(reader)]; !set.removes || !set.adds)
                    joins.emplace_back(fork, reader);
            }
        }
        for (const auto& [fork, reader] : joins)
            join(fork, reader);
        // An instruction that was copied into several fusions goes with the last of them.
        for (const Member fork : traitsOf(after_).sharesBodies ? forks_ : std::vector<Member>()) {
            if (fork >= after_.nodeCapacity())
                parent_[find(fork)] =
                    find(std::ranges::max(readers_[fork], {}, [&](Member reader) { return place_[find(reader)]; }));
        }
    }

    /// By the root of each set, whether it has such nodes.
    std::vector<Sides> sidesWith(bool (*counts)(const Graph&, NodeId))
    {
        std::vector<Sides> sides(parent_.size());
        for (const NodeId id : matching_.removed())
            sides[find(memberBefore(id))].removes |= counts(before_, id);
        for (const NodeId id : matching_.added())
            sides[find(id.index)].adds |= counts(after_, id);
        for (const NodeId id : matching_.changed()) {
            if (matching_.changesOf(id).op && counts(after_, id))
                sides[find(id.index)] = {true, true};
        }
        return sides;
    }

    /// Joins a bare removal to a bare insertion of the same operator a little further down, or up.
    void joinMoved()
    {
        const std::vector<Sides> sides =
            sidesWith([](const Graph& graph, NodeId id) { return graph.node(id).kind == NodeKind::Call; });
        std::vector<std::pair<Member, Member>> joins;
        const auto climb = [&](const Graph& graph, NodeId id, bool isRemoved) {
            const Member member = isRemoved ? memberBefore(id) : id.index;
            const Sides set = sides[find(member)];
            if (graph.node(id).kind != NodeKind::Call || (set.adds && set.removes))
                return;
            const Graph& other = isRemoved ? after_ : before_;
            const auto across = [&](NodeId node) {
                return isRemoved ? matching_.afterOf(node) : matching_.beforeOf(node);
            };
            const auto feederOf = [](const Graph& in, NodeId node) {
                return in.node(node).operands.empty() ? NodeId() : in.producer(in.node(node).operands.front());
            };
            std::vector<Member> passed;
            NodeId at = feederOf(graph, id);
            for (int way = 0; across(at) && way < farthestMove; ++way, at = feederOf(graph, at)) {
                if (const NodeId later = isRemoved ? across(at) : at; differsAfter(later))
                    passed.push_back(later.index);
                const std::size_t earlier = joins.size();
                for (const ValueId operand : other.node(across(at)).operands) {
                    const NodeId twin = other.producer(operand);
                    if (!twin || (isRemoved ? matching_.beforeOf(twin) : matching_.afterOf(twin))
                        || analysis::operatorKey(other.node(twin)) != analysis::operatorKey(graph.node(id)))
                        continue;
                    const Member partner = isRemoved ? twin.index : memberBefore(twin);
                    if (const Sides its = sides[find(partner)]; !its.adds || !its.removes)
                        joins.emplace_back(member, partner);
                }
                if (joins.size() == earlier)
                    continue;
                for (const Member each : passed)
                    joins.emplace_back(member, each);
                return;
            }
        };
        for (const NodeId id : matching_.removed())
            climb(before_, id, true);
        for (const NodeId id : matching_.added())
            climb(after_, id, false);
        for (const auto& [a, b] : joins)
            join(a, b);
    }

    /// What several sets share comes before the first of them, and goes after the last, so that no operand dangles.
    void placeAroundReaders()
    {
        for (const Member fork : forks_) {
            const bool goes = fork >= after_.nodeCapacity();
            std::size_t& place = place_[find(fork)];
            for (const Member reader : readers_[fork]) {
                if (const std::size_t its = place_[find(reader)]; find(reader) != find(fork))
                    place = goes ? std::max(place, its + 1) : std::min(place, its - std::min<std::size_t>(its, 1));
            }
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

    const Difference& difference_;
    const Graph& before_;
    const Graph& after_;
    const analysis::Matching& matching_;
    std::vector<Member> parent_;
    std::vector<std::size_t> place_;
    std::unordered_map<Member, std::vector<Member>> readers_; ///< Of the results that only one graph has.
    std::vector<Member> forks_;                               ///< Readers ahead of what they read.
};

} // namespace

std::vector<Rewrite> connectedRewrites(const Difference& difference)
{
    return Splitter(difference).rewrites();
}

} // namespace fuselens::trace
