#include "core/analysis/matching/matcher.h"

#include "core/analysis/matching/forks.h"
#include "core/analysis/matching/likeness.h"
#include "core/analysis/matching/through_bodies.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/mlir/memory.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <functional>
#include <numeric>
#include <utility>

namespace fuselens::analysis {

namespace {

/// Nodes with equal keys are candidates for each other. A node whose key is 0 takes no part.
using Key = std::size_t;

using Keyed = std::vector<std::pair<Key, NodeId>>;

/// Items with one key stay in program order. Keys are hashes, so dealing them out by their first bits does most of it.
template <typename Item> void sortByKey(std::vector<std::pair<Key, Item>>& items)
{
    const int bits = std::clamp(static_cast<int>(std::bit_width(items.size())) - 4, 1, 12);
    const auto pileOf = [&](Key key) { return key >> (std::numeric_limits<Key>::digits - bits); };
    std::vector<std::size_t> ends((std::size_t{1} << bits) + 1);
    for (const auto& item : items)
        ++ends[pileOf(item.first) + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    for (const auto& item : std::vector(items))
        items[ends[pileOf(item.first)]++] = item;
    for (std::size_t begin = 0; const std::size_t end : ends)
        std::ranges::stable_sort(items.begin() + std::exchange(begin, end), items.begin() + end, {},
                                 &std::pair<Key, Item>::first);
}

/// Compilers hand out numbers afresh each time they print.
bool isNumbered(std::string_view name)
{
    return std::ranges::all_of(name, [](char c) { return c >= '0' && c <= '9'; });
}

/// One of the two graphs, with the nodes of the block that is being paired.
struct Side {
    Side(const Graph& whole, bool earlier) : graph(whole), isBefore(earlier), content(graph.nodeCapacity())
    {
        future.resize(content.size());
        const std::vector<NodeId> all = allNodes(graph);
        for (auto id = all.rbegin(); id != all.rend(); ++id) {
            const Node& node = graph.node(*id);
            content[id->index] = contentKey(node);
            const Key onward = mixHash(content[id->index], future[id->index]);
            for (std::size_t slot = 0; slot < node.operands.size(); ++slot) {
                if (const NodeId producer = graph.producer(node.operands[slot]))
                    future[producer.index] += mixHash(onward, slot);
            }
        }
    }

    const Graph& graph;
    bool isBefore;
    std::vector<Key> content;
    std::vector<Key> future; ///< A hash of everything downstream, which tells twins apart.
    BlockId block;
    std::vector<NodeId> nodes;
};

using KeyOf = std::function<Key(const Side& side, NodeId id)>;

class Matcher {
public:
    Matcher(const Graph& before, const Graph& after, Trust trust, const Progress& progress)
        : before_(before, true), after_(after, false), trust_(trust), progress_(progress), pairing_(before, after)
    {
    }

    Pairing run() &&
    {
        pairBlocks(Graph::root, Graph::root);
        for (; !pending_.empty(); pending_.pop_front()) {
            std::tie(before_.block, after_.block) = pending_.front();
            before_.nodes = before_.graph.nodes(before_.block).toVector();
            after_.nodes = after_.graph.nodes(after_.block).toVector();
            pairNodesOfBlock();
        }
        pairValuesByUse();
        pairForks(before_.graph, after_.graph, pairing_);
        return std::move(pairing_);
    }

private:
    /// How alike two nodes in the same place must be.
    enum class Likeness : std::uint8_t {
        Content,   ///< The same operator, literals and operands.
        Arguments, ///< The same operator and literals.
        Operator,
        Place, ///< The same first operand.
    };
    enum class Ties : std::uint8_t { Skip, InOrder };

    void pairNodesOfBlock()
    {
        if (trust_ == Trust::Names)
            pairValuesByName();
        pairInterface();
        if (traitsOf(before_.graph).sharesBodies)
            pairThroughBodies(before_.graph, before_.block, after_.graph, after_.block, pairing_);
        if (trust_ == Trust::Names)
            pairBy([](const Side& side, NodeId id) { return nameKey(side, id); }, Ties::Skip);
        spread(Likeness::Content);
        spread(Likeness::Arguments);
        // XLA keeps the name of an instruction that it changes, so a likeness among the rest would be a coincidence.
        if (traitsOf(before_.graph).sharesBodies && !traitsOf(before_.graph).renumbersDumps)
            return;

        // What is left lies next to a change, or between two. Each key finds new footholds to spread from.
        const auto content = [](const Side& side, NodeId id) { return side.content[id.index]; };
        const auto placed = [&](const Side& side, NodeId id) {
            const Node& node = side.graph.node(id);
            return mixHash(mixHash(content(side, id), TextHash{}(node.scope.view())), TextHash{}(node.source.view()));
        };
        const auto named = [](const Side& side, NodeId id) {
            return mixHash(operatorKey(side.graph.node(id)), nameKey(side, id));
        };
        spread(Likeness::Operator);
        if (pairBy(placed, Ties::Skip) + pairBy(content, Ties::Skip) > 0)
            spread(Likeness::Operator);
        if (pairBy(content, Ties::InOrder) + pairBy(named, Ties::Skip) > 0)
            spread(Likeness::Operator);
        spread(Likeness::Place);
    }

    void pairBlocks(BlockId a, BlockId b)
    {
        if (pairing_.pair(a, b))
            pending_.emplace_back(a, b);
    }

    /// Where types are binding, a name that comes back with another type has been given to another value.
    bool canBeOne(ValueId a, ValueId b) const
    {
        return !a || !b || !traitsOf(before_.graph).typesAreBinding
            || !contradicts(before_.graph.value(a).type, after_.graph.value(b).type);
    }

    /// Loop nests look alike, but one that computes something else is a new one, as after a fusion.
    static bool areOtherNests(const Node& a, const Node& b)
    {
        if (a.bodies.empty() && b.bodies.empty())
            return false;
        const Attribute *old = findArgument(a.arguments, ops::mlir::summaryKey),
                        *now = findArgument(b.arguments, ops::mlir::summaryKey);
        return (old != nullptr || now != nullptr)
            && (old == nullptr || now == nullptr || old->asText() != now->asText() || a.op != b.op
                || a.operands.size() != b.operands.size());
    }

    bool pairNodes(NodeId a, NodeId b)
    {
        const Node& old = before_.graph.node(a);
        const Node& now = after_.graph.node(b);
        if (areOtherNests(old, now))
            return false;
        if (old.kind != now.kind || (old.kind == NodeKind::Call && !canBeOne(old.result(), now.result()))
            || !pairing_.pair(a, b))
            return false;
        for (std::size_t i = 0; i < std::min(old.results.size(), now.results.size()); ++i)
            pairing_.pair(old.results[i], now.results[i]);
        for (std::size_t i = 0; i < std::min(old.bodies.size(), now.bodies.size()); ++i)
            pairBlocks(old.bodies[i], now.bodies[i]);
        return true;
    }

    bool isFree(const Side& side, NodeId id) const
    {
        return id && side.graph.blockOf(id) == side.block
            && !(side.isBefore ? pairing_.afterOf(id) : pairing_.beforeOf(id));
    }

    /// The value in the earlier graph's terms; no id if it has no counterpart.
    ValueId shared(const Side& side, ValueId value) const
    {
        return side.isBefore ? (pairing_.afterOf(value) ? value : ValueId()) : pairing_.beforeOf(value);
    }

    static Key nameKey(const Side& side, NodeId id)
    {
        const std::string& name = nameOf(side.graph, id);
        return mixHash(TextHash{}(name), isNumbered(name) ? operatorKey(side.graph.node(id)) : 0);
    }

    /// Pairs the free nodes that share a key, where the key is as common on one side as on the other.
    std::size_t pairBy(const KeyOf& keyOf, Ties ties)
    {
        progress_.check();
        const auto keyed = [&](const Side& side) {
            Keyed list;
            for (const NodeId id : side.nodes) {
                if (const Key key = isFree(side, id) ? keyOf(side, id) : 0)
                    list.emplace_back(key, id);
            }
            sortByKey(list);
            return list;
        };
        const auto old = keyed(before_);
        const auto now = keyed(after_);
        std::size_t paired = 0;
        for (std::size_t i = 0, j = 0; i < old.size() && j < now.size();) {
            const Key key = std::min(old[i].first, now[j].first);
            const std::size_t oldFirst = i;
            const std::size_t nowFirst = j;
            while (i < old.size() && old[i].first == key)
                ++i;
            while (j < now.size() && now[j].first == key)
                ++j;
            const std::size_t count = i - oldFirst;
            if (count != j - nowFirst || (count > 1 && ties == Ties::Skip))
                continue;
            for (std::size_t k = 0; k < count; ++k)
                paired += pairNodes(old[oldFirst + k].second, now[nowFirst + k].second) ? 1 : 0;
        }
        return paired;
    }

    /// A value can outlive its producer, as when a fused ONNX node takes over the output of its last member.
    void pairValuesByName()
    {
        const auto named = [](const Side& side) {
            std::vector<std::pair<Key, ValueId>> values;
            for (const NodeId id : side.nodes) {
                for (const ValueId result : side.graph.node(id).results) {
                    if (const std::string& name = side.graph.value(result).name; !isNumbered(name))
                        values.emplace_back(TextHash{}(name), result);
                }
            }
            sortByKey(values);
            return values;
        };
        const auto old = named(before_);
        auto first = old.begin();
        for (const auto& [key, value] : named(after_)) {
            while (first != old.end() && first->first < key)
                ++first;
            const std::string& name = after_.graph.value(value).name;
            const auto same = std::find_if(first, old.end(), [&, wanted = key](const auto& each) {
                return each.first != wanted || before_.graph.value(each.second).name == name;
            });
            if (same != old.end() && same->first == key && canBeOne(same->second, value))
                pairing_.pair(same->second, value);
        }
    }

    void pairInterface()
    {
        const NodeId oldOutput = before_.graph.output(before_.block);
        const NodeId newOutput = after_.graph.output(after_.block);
        if (oldOutput && newOutput)
            pairNodes(oldOutput, newOutput);

        const auto amongInputs = [](const KeyOf& keyOf) {
            return [keyOf](const Side& side, NodeId id) {
                return side.graph.node(id).kind == NodeKind::Input ? keyOf(side, id) : 0;
            };
        };
        const auto fits = [&](NodeId a, NodeId b) {
            return !contradicts(before_.graph.value(before_.graph.node(a).result()).type,
                                after_.graph.value(after_.graph.node(b).result()).type);
        };
        if (trust_ == Trust::Names
            || !std::ranges::equal(inputsOf(before_.graph, before_.block), inputsOf(after_.graph, after_.block), fits))
            pairBy(amongInputs(nameKey), Ties::Skip);
        pairBy(amongInputs([](const Side&, NodeId) { return Key{1}; }), Ties::InOrder);
    }

    void spread(Likeness likeness)
    {
        if (likeness == Likeness::Content || likeness == Likeness::Operator)
            sweepForward(likeness);
        sweepBackward(likeness);
        if (likeness != Likeness::Content)
            sweepForward(Likeness::Content);
    }

    /// The earlier graph's node is keyed by its own operands, and the later graph's by their counterparts, so one sweep
    /// carries a pairing down a whole chain. Data goes by its content, and is paired from its users afterwards.
    Key operandsKey(const Side& side, NodeId id, Likeness likeness) const
    {
        const Node& node = side.graph.node(id);
        Key key = likeness == Likeness::Content ? side.content[id.index] : operatorKey(node);
        for (const ValueId operand : node.operands) {
            const NodeId producer = side.graph.producer(operand);
            const NodeKind kind = producer ? side.graph.node(producer).kind : NodeKind::Constant;
            if (kind == NodeKind::Constant || kind == NodeKind::Parameter) {
                key = mixHash(key, producer && likeness == Likeness::Content ? side.content[producer.index] : 0);
                continue;
            }
            const ValueId value = side.isBefore ? operand : pairing_.beforeOf(operand);
            if (!value)
                return 0;
            key = mixHash(key, value.index + 1);
            if (likeness != Likeness::Content)
                break;
        }
        return key;
    }

    /// Pairs calls that compute the same from the same; or, more loosely, apply one operator to the same first operand.
    void sweepForward(Likeness likeness)
    {
        progress_.check();
        const auto isCandidate = [&](const Side& side, NodeId id) {
            return isFree(side, id) && side.graph.node(id).kind == NodeKind::Call;
        };
        if (std::ranges::none_of(after_.nodes, [&](NodeId id) { return isCandidate(after_, id); }))
            return;
        Keyed waiting;
        for (const NodeId id : before_.nodes) {
            if (!isCandidate(before_, id))
                continue;
            const Key key = operandsKey(before_, id, likeness);
            waiting.emplace_back(key, id);
            waiting.emplace_back(mixHash(key, before_.future[id.index]), id);
        }
        sortByKey(waiting);
        std::vector<std::uint32_t> taken(waiting.size()); // At the first node of each key, how many are gone.
        const auto take = [&](Key key, NodeId id) {
            const auto first = static_cast<std::size_t>(
                std::ranges::lower_bound(waiting, key, {}, &Keyed::value_type::first) - waiting.begin());
            if (first == waiting.size())
                return false;
            for (std::size_t i = first + taken[first]; i < waiting.size() && waiting[i].first == key;
                 ++i, ++taken[first]) {
                if (pairNodes(waiting[i].second, id))
                    return true;
            }
            return false;
        };
        for (const NodeId id : after_.nodes) {
            const Key key = isCandidate(after_, id) ? operandsKey(after_, id, likeness) : 0;
            if (key != 0 && !take(mixHash(key, after_.future[id.index]), id))
                take(key, id);
        }
    }

    /// Pairs the producers of the operands of paired nodes.
    void sweepBackward(Likeness likeness)
    {
        progress_.check();
        for (auto id = after_.nodes.rbegin(); id != after_.nodes.rend(); ++id) {
            const NodeId counterpart = pairing_.beforeOf(*id);
            if (!counterpart)
                continue;
            const std::vector<ValueId> old = readsOf(before_.graph, counterpart);
            const std::vector<ValueId> now = readsOf(after_.graph, *id);
            for (std::size_t slot = 0; slot < std::min(old.size(), now.size()); ++slot) {
                const NodeId a = before_.graph.producer(old[slot]);
                const NodeId b = after_.graph.producer(now[slot]);
                if (isFree(before_, a) && isFree(after_, b) && areAlike(a, b, likeness))
                    pairNodes(a, b);
            }
        }
    }

    bool areAlike(NodeId a, NodeId b, Likeness likeness) const
    {
        const Node& old = before_.graph.node(a);
        const Node& now = after_.graph.node(b);
        if (likeness == Likeness::Operator)
            return operatorKey(old) == operatorKey(now);
        if (likeness == Likeness::Place) {
            return isLeaf(now)
                || (standsAlone(before_, old) && standsAlone(after_, now)
                    && shared(before_, old.operands.front()) == shared(after_, now.operands.front()));
        }
        if (before_.content[a.index] != after_.content[b.index] || old.operands.size() != now.operands.size())
            return false;
        if (likeness == Likeness::Arguments)
            return true;
        // In a stack of equal layers, only the weights tell one from the next.
        return std::ranges::equal(old.operands, now.operands,
                                  [&](ValueId x, ValueId y) { return shared(before_, x) == shared(after_, y); });
    }

    /// Whether no operand comes from an unpaired call. If one does, the node is the end of a fusion or decomposition.
    bool standsAlone(const Side& side, const Node& node) const
    {
        return !node.operands.empty() && node.bodies.empty() && std::ranges::none_of(node.operands, [&](ValueId value) {
            const NodeId producer = side.graph.producer(value);
            return isFree(side, producer) && !isLeaf(side.graph.node(producer));
        });
    }

    /// What a paired node reads in one slot is one value, though its producer was replaced or is missing.
    void pairValuesByUse()
    {
        for (const NodeId id : allNodes(after_.graph)) {
            const NodeId counterpart = pairing_.beforeOf(id);
            if (!counterpart)
                continue;
            const std::vector<ValueId>& old = before_.graph.node(counterpart).operands;
            const std::vector<ValueId>& now = after_.graph.node(id).operands;
            for (std::size_t slot = 0; old.size() == now.size() && slot < now.size(); ++slot) {
                if (canBeOne(old[slot], now[slot]))
                    pairing_.pair(old[slot], now[slot]);
            }
        }
    }

    Side before_, after_;
    Trust trust_;
    const Progress& progress_;
    Pairing pairing_;
    std::deque<std::pair<BlockId, BlockId>> pending_;
};

} // namespace

Pairing pairOff(const Graph& before, const Graph& after, Trust trust, const Progress& progress)
{
    return Matcher(before, after, trust, progress).run();
}

} // namespace fuselens::analysis
