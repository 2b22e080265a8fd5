#include "core/judge/region.h"

#include "core/analysis/matching/likeness.h"
#include "core/base/error.h"
#include "core/eval/execution.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/conventions.h"
#include "core/ops/mlir/memory.h"
#include "core/ops/writes.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::judge {

namespace {

/// Whether the results of the call may share storage with its operands.
bool joinsStorage(const ops::Meaning& meaning, const Node& node)
{
    return meaning.has(ops::MayAlias | ops::InPlace | ops::Container | ops::ControlFlow) || node.callsBody();
}

std::vector<ValueId> aliasedOperands(const Graph& graph, NodeId id)
{
    const ops::Call call = ops::bind(graph, id);
    if (call.has(ops::InPlace))
        return ops::valuesWrittenBy(call);
    return call.has(ops::MayAlias) && call.operand("input") ? std::vector{call.operand("input")} : readsOf(graph, id);
}

/// Sizes, lists and tuples: no random stand-in would fit their readers.
bool needsComputing(const analysis::Types& types, ValueId value)
{
    const ops::Datum& datum = types.datumOf(value);
    return datum.isTensor() ? datum.tensor().hasCells() : types.of(value).isKnown();
}

/// Whether the value is a new array that nothing has written yet, or a view of one.
bool isUnwritten(const Change& change, std::size_t side, ValueId value)
{
    constexpr int deepest = 8;
    const Graph& graph = change.graphs[side];
    NodeId maker = traitsOf(graph).typesAreBinding ? graph.producer(value) : NodeId();
    for (int depth = 0; maker && depth < deepest && change.types[side].meaningOf(maker).has(ops::View)
         && !graph.node(maker).operands.empty();
         ++depth)
        maker = graph.producer(graph.node(maker).operands.front());
    return maker && change.types[side].meaningOf(maker).is("allocate");
}

/// Whether two draws are of one distribution; nothing if they cannot be compared.
std::optional<bool> drawAlike(const ops::Call& a, const ops::Call& b)
{
    if (a.definition() != b.definition())
        return std::nullopt;
    return std::ranges::all_of(
        std::array{"p", "dropout_p", "low", "high", "mean", "std", "from", "to", "lambd"},
        [&](const char* name) { return !a.number(name) || !b.number(name) || a.number(name) == b.number(name); });
}

} // namespace

Region::Region(const Change& change, const std::vector<NodeId>& touched) : change_(&change)
{
    findBlock(touched);
    // What the arguments of a nest's body stand for depends on the nest itself.
    for (BlockId inner = block_; inner != Graph::root && !graph(before).block(inner).isolated;) {
        const NodeId owner = graph(before).owner(inner);
        inner = graph(before).blockOf(owner);
        block_ = findArgument(graph(before).node(owner).arguments, ops::mlir::summaryKey) != nullptr ? inner : block_;
    }
    if (takeOrderedFunction())
        return;
    for (const NodeId id : touched) {
        for (const std::size_t side : sides) {
            const NodeId node = graph(side).contains(id) ? ancestorIn(graph(side), block_, id) : NodeId();
            if (node && (change.isShared(node) || graph(side).node(node).kind == NodeKind::Output))
                rewired_.insert(node);
            else if (node && eval::isSource(graph(side), node))
                members_.insert(node); // So that its readers are probed.
            else if (node)
                add(node);
        }
    }
    addRewiredTargets();
    addLayoutSources();
    settle();
}

Region Region::whole(const Change& change)
{
    Region region(change);
    region.isWhole_ = true;
    region.addAll();
    return region;
}

void Region::addAll()
{
    for (const std::size_t side : sides) {
        if (ops::mlir::dependsOnOrder(graph(side), block_))
            requireRunnable(side);
        for (const NodeId id : graph(side).nodes(block_)) {
            if (eval::isSource(graph(side), id))
                members_.insert(id);
            else if (!add(id) && !members_.contains(id))
                rewired_.insert(id);
        }
    }
    settle();
}

/// An unknown operation may read or write any memory, so it cannot be a boundary.
void Region::requireRunnable(std::size_t side) const
{
    for (const NodeId id : allNodes(graph(side), block_)) {
        if (change_->types[side].meaningOf(id).has(ops::Opaque) && ops::bind(graph(side), id).misfit().empty())
            throw Unevaluable(fmt::format("{} has no meaning here, and the function works on memory or has branches",
                                          graph(side).node(id).op.view()));
    }
}

/// Where operations affect each other through memory, no less than their function can be judged.
bool Region::takeOrderedFunction()
{
    BlockId function = block_;
    while (function != Graph::root && !graph(before).block(function).isolated)
        function = graph(before).blockOf(graph(before).owner(function));
    if (std::ranges::none_of(sides, [&](std::size_t side) { return ops::mlir::dependsOnOrder(graph(side), function); }))
        return false;
    block_ = function;
    addAll();
    return true;
}

/// The innermost block that both graphs have, and that holds all the touched nodes.
void Region::findBlock(const std::vector<NodeId>& touched)
{
    const auto holdsAll = [&] {
        return graph(before).owner(block_) && graph(before).owner(block_) == graph(after).owner(block_)
            && std::ranges::all_of(touched, [&](NodeId id) {
                   return std::ranges::all_of(change_->graphs, [&](const Graph& each) {
                       return !each.contains(id) || ancestorIn(each, block_, id);
                   });
               });
    };
    for (const Graph& each : change_->graphs) {
        if (touched.empty() || !each.contains(touched.front()))
            continue;
        for (block_ = each.blockOf(touched.front()); block_ != Graph::root && !holdsAll();)
            block_ = each.blockOf(each.owner(block_));
    }
}

/// A shared call that cannot be run stays outside, and so does the return.
bool Region::add(NodeId id)
{
    const std::size_t side = isIn(before, id) ? before : after;
    return isIn(side, id) && !members_.contains(id) && !eval::isSource(graph(side), id)
        && graph(side).node(id).kind != NodeKind::Output && !(change_->cannotRun(side, id) && change_->isShared(id))
        && members_.insert(id).second;
}

/// Where a node now reads an older value in place of a removed one, as after CSE, that value has to be computed too.
void Region::addRewiredTargets()
{
    std::set<ValueId> read;
    for (const NodeId id : nodes(before))
        read.insert(graph(before).node(id).operands.begin(), graph(before).node(id).operands.end());
    for (const NodeId id : rewired_) {
        if (!isIn(before, id) || !isIn(after, id))
            continue;
        const std::vector<ValueId>&old = graph(before).node(id).operands, &now = graph(after).node(id).operands;
        if (old != now && old.size() == now.size() && std::ranges::is_permutation(old, now))
            add(id);
        for (std::size_t slot = 0; slot < std::min(old.size(), now.size()); ++slot) {
            // A pass may leave the node that it bypasses for a later one to remove.
            if (const NodeId bypassed = graph(after).producer(old[slot]);
                bypassed && graph(after).useCount(old[slot]) == 0 && add(bypassed))
                read.insert(graph(after).node(bypassed).operands.begin(), graph(after).node(bypassed).operands.end());
            // A node that got other operands may have taken over the work of the removed one, as in folding.
            const bool isReworked = rewired_.contains(graph(after).producer(now[slot]));
            if (old[slot] != now[slot] && makes(before, old[slot]) && (!read.contains(now[slot]) || isReworked))
                add(graph(after).producer(now[slot]));
        }
    }
}

/// A change to a view or a copy is right or wrong by the strides of its operand, so the calls that set those are run.
void Region::addLayoutSources()
{
    constexpr int deepest = 6;
    if (!traitsOf(graph(before)).writesInPlace)
        return;
    for (const NodeId id : std::set(members_)) {
        for (const std::size_t side : sides) {
            const auto setsLayout = [&](NodeId node) {
                const ops::Meaning& meaning = change_->types[side].meaningOf(node);
                return meaning.has(ops::MayAlias) || (node == id ? meaning.is("clone") : meaning.has(ops::Elementwise));
            };
            // One that only moved into a fused body is as it was.
            if (graph(1 - side).contains(id) && graph(1 - side).blockOf(id) != block_)
                continue;
            NodeId node = id;
            for (int depth = 0;
                 depth < deepest && isIn(side, node) && setsLayout(node) && !graph(side).node(node).operands.empty();
                 ++depth) {
                add(node);
                node = graph(side).producer(graph(side).node(node).operands.front());
            }
        }
    }
}

std::vector<NodeId> Region::nodes(std::size_t side) const
{
    std::vector<NodeId> found;
    std::ranges::copy_if(members_, std::back_inserter(found),
                         [&](NodeId id) { return runs(side, id) && !eval::isSource(graph(side), id); });
    std::ranges::sort(found, {}, [&](NodeId id) { return graph(side).rank(id); });
    return found;
}

std::vector<NodeId> Region::readersOf(std::size_t side, ValueId value) const
{
    std::vector<NodeId> readers;
    for (const Use use : value ? graph(side).uses(value).toVector() : std::vector<Use>()) {
        if (const NodeId reader = ancestorIn(graph(side), block_, use.user))
            readers.push_back(reader);
    }
    return readers;
}

bool Region::isKnownConstant(ValueId value) const
{
    const ops::Datum& datum = change_->types[before].datumOf(value);
    const bool isKnown = datum.isTensor() ? datum.tensor().hasNumbers()
                                          : datum.kind() == ops::Datum::Kind::Int && datum.size().isNumber();
    return isKnown && change_->isInBoth(value) && !written_.contains(value)
        && datum == change_->types[after].datumOf(value);
}

/// Makes a member of the value's producers, unless a stand-in will do.
void Region::supply(std::size_t side, ValueId value)
{
    const NodeId producer = graph(side).producer(value);
    if (!producer)
        throw Unevaluable(fmt::format("{} is not defined ahead of its use", graph(side).value(value).name));
    if (eval::isSource(graph(side), producer))
        return;
    const NodeId other = graph(1 - side).producer(value);
    const auto& [old, now] = change_->types;
    const bool standsIn = other && !makes(before, value) && !makes(after, value)
        && !eval::isSource(graph(1 - side), other) && !isUnwritten(*change_, side, value)
        && !contradicts(Type::tensor(DType::Unknown, old.of(value).shape),
                        Type::tensor(DType::Unknown, now.of(value).shape))
        && (isKnownConstant(value) || !needsComputing(change_->types[side], value));
    if (!standsIn) {
        add(producer);
        add(other);
    }
}

/// Storage that is written ties together every call that views or writes it, wherever they are.
void Region::addWriters()
{
    std::vector<ValueId> starts;
    for (const auto* nodes : {&members_, &rewired_}) {
        for (const NodeId id : *nodes) {
            for (const std::size_t side : sides) {
                if (!isIn(side, id))
                    continue;
                std::ranges::copy(readsOf(graph(side), id), std::back_inserter(starts));
                std::ranges::copy(graph(side).node(id).results, std::back_inserter(starts));
            }
        }
    }
    for (const ValueId start : starts) {
        if (!visited_.insert(start).second)
            continue;
        std::vector<ValueId> aliases{start};
        std::set<NodeId> joining;
        bool isWritten = false;
        const auto look = [&](std::size_t side, NodeId id, ValueId value, bool isResult) {
            const Node& node = graph(side).node(id);
            const ops::Meaning& meaning = change_->types[side].meaningOf(id);
            const bool joins = joinsStorage(meaning, node);
            if (!joins && !meaning.has(ops::Effect))
                return;
            std::vector<ValueId> joined = aliasedOperands(graph(side), id);
            if (!isResult && std::ranges::count(joined, value) == 0)
                return;
            const bool isWriter = writes(graph(side), id);
            isWritten = isWritten || isWriter;
            if (joins || isWriter)
                joining.insert(id);
            joined.insert(joined.end(), node.results.begin(), node.results.end());
            for (const ValueId alias : joins ? joined : std::vector<ValueId>()) {
                if (alias && visited_.insert(alias).second)
                    aliases.push_back(alias);
            }
        };
        for (std::size_t i = 0; i < aliases.size(); ++i) {
            for (const std::size_t side : sides) {
                if (const NodeId producer = graph(side).producer(aliases[i]); isIn(side, producer))
                    look(side, producer, aliases[i], true);
                for (const NodeId reader : readersOf(side, aliases[i]))
                    look(side, reader, aliases[i], false);
            }
        }
        if (!isWritten)
            continue;
        written_.insert(aliases.begin(), aliases.end());
        for (const NodeId id : joining)
            add(id);
    }
}

void Region::settle()
{
    std::size_t known = 0;
    do {
        known = members_.size();
        if (change_->hasWrites)
            addWriters();
        findProbes();
        for (const std::size_t side : sides) {
            for (const Probe& probe : probes_) {
                if (probe.values[side])
                    supply(side, probe.values[side]);
            }
            for (const NodeId id : std::set(members_)) {
                for (const ValueId read : holds(side, id) ? readsOf(graph(side), id) : std::vector<ValueId>())
                    supply(side, read);
            }
        }
    } while (members_.size() != known);
    pairUnrunnable();
}

void Region::findProbes()
{
    probes_.clear();
    untimedProbes_.clear();
    // By their order in the graphs, so that like rewrites get like probes.
    std::vector<NodeId> readers(rewired_.begin(), rewired_.end());
    for (const std::size_t side : sides) {
        std::vector<ValueId> values(written_.begin(), written_.end());
        for (const NodeId id : members_) {
            if (isIn(side, id) && !(eval::isSource(graph(side), id) && change_->isShared(id)))
                std::ranges::copy(graph(side).node(id).results, std::back_inserter(values));
        }
        for (const ValueId value : values) {
            for (const NodeId reader : readersOf(side, value)) {
                // Of a tuple, only what is taken from it counts.
                if (change_->types[side].meaningOf(reader).is("getitem") && !change_->types[side].of(value).isTensor()
                    && runs(side, graph(side).producer(value)))
                    add(reader);
                // Elements that nothing has written yet say nothing, but what is made of them does.
                if (isUnwritten(*change_, side, value))
                    add(reader);
                readers.push_back(reader);
            }
        }
    }
    std::ranges::sort(readers, {}, [&](NodeId id) {
        return isIn(before, id) ? std::pair(0, graph(before).rank(id)) : std::pair(1, graph(after).rank(id));
    });
    readers.erase(std::unique(readers.begin(), readers.end()), readers.end());
    for (const NodeId reader : readers) {
        if (reader == graph(after).output(block_) || reader == graph(before).output(block_))
            probeReturn(reader);
        else if (!members_.contains(reader))
            probeReader(reader);
    }
}

void Region::probeReturn(NodeId output)
{
    const std::array leaves{outputLeaves(graph(before), block_), outputLeaves(graph(after), block_)};
    if (!isIn(before, output) || !isIn(after, output))
        throw Unevaluable("the graph is cut short, and returns nothing");
    if (leaves[before].size() != leaves[after].size())
        throw Unevaluable(
            fmt::format("the graphs have {} and {} outputs", leaves[before].size(), leaves[after].size()));
    for (std::size_t index = 0; index < leaves[before].size(); ++index) {
        Probe probe{.output = index};
        for (const std::size_t side : sides) {
            const auto slot = leaves[side][index].asSlot();
            probe.values[side] = slot ? graph(side).node(output).operands.at(*slot) : ValueId();
            probe.literals[side] = slot ? Attribute() : leaves[side][index];
        }
        const auto [old, now] = probe.values;
        const bool isOurs = makes(before, old) || makes(after, now) || written_.contains(old) || written_.contains(now);
        if (isOurs || (rewired_.contains(output) && (old != now || probe.literals[before] != probe.literals[after])))
            probes_.push_back(std::move(probe));
    }
}

void Region::probeReader(NodeId reader)
{
    const bool isShared = change_->isShared(reader);
    const NodeId unrunnable = isShared && change_->cannotRun(before, reader) ? reader : NodeId();
    const auto probe = [&](ValueId old, ValueId now) {
        const bool isTimed = written_.contains(old) || written_.contains(now);
        addProbe({.values = {old, now},
                  .readers = {isTimed ? reader : NodeId(), isTimed ? reader : NodeId()},
                  .unrunnable = unrunnable});
    };
    const auto matters = [&](std::size_t side, ValueId value) {
        return makes(side, value) || written_.contains(value);
    };
    if (isShared) {
        const std::vector<ValueId> old = readsOf(graph(before), reader), now = readsOf(graph(after), reader);
        for (std::size_t slot = 0; slot < std::min(old.size(), now.size()); ++slot) {
            if (matters(before, old[slot]) || matters(after, now[slot])
                || (old[slot] != now[slot] && rewired_.contains(reader)))
                probe(old[slot], now[slot]);
        }
        return;
    }
    // The reader belongs to another rewrite, which takes it that a value is the same in both graphs.
    for (const std::size_t side : sides) {
        for (const ValueId value : isIn(side, reader) ? readsOf(graph(side), reader) : std::vector<ValueId>()) {
            if (!matters(side, value))
                continue;
            const bool isWritten = written_.contains(value);
            const NodeId producer = graph(side).producer(value);
            if (!isWritten && change_->isInBoth(value))
                probe(value, value);
            else if (isWritten || !producer || !eval::isSource(graph(side), producer))
                add(reader);
        }
    }
}

void Region::addProbe(Probe probe)
{
    for (const std::size_t side : sides) {
        if (const ValueId value = probe.values[side]; value && !graph(side).producer(value))
            throw Unevaluable("a node reads a value that nothing defines");
    }
    if (!probe.readers[before]) {
        const auto [known, isNew] = untimedProbes_.try_emplace(probe.values, probes_.size());
        if (!isNew) {
            probes_[known->second].unrunnable = probe.unrunnable ? probe.unrunnable : probes_[known->second].unrunnable;
            return;
        }
    }
    probes_.push_back(std::move(probe));
}

/// A call that cannot be run must be the same call in both graphs. Only a draw may be in one alone, and is then a
/// difference.
void Region::pairUnrunnable()
{
    twins_.clear();
    std::array<std::vector<NodeId>, 2> calls;
    for (const std::size_t side : sides) {
        const Graph& own = graph(side);
        std::ranges::copy_if(members_, std::back_inserter(calls[side]), [&](NodeId id) {
            if (!isIn(side, id) || runs(side, id))
                return false;
            const bool mayAct = traitsOf(own).writesInPlace && change_->types[side].meaningOf(id).has(ops::Opaque)
                && !ops::isFunctionalByName(own, own.node(id));
            return mayAct
                || std::ranges::any_of(own.node(id).results, [&](ValueId result) { return own.useCount(result) > 0; });
        });
        std::ranges::sort(calls[side], {}, [&](NodeId id) { return own.rank(id); });
    }
    bool areComparable = true;
    std::erase_if(calls[after], [&](NodeId now) {
        const Node& b = graph(after).node(now);
        const auto twin = std::ranges::find_if(calls[before], [&](NodeId old) {
            const Node& a = graph(before).node(old);
            if (!isDraw(graph(before), old) || !isDraw(graph(after), now))
                return a.bodies.empty() && a.operands.size() == b.operands.size()
                    && a.results.size() == b.results.size() && !analysis::compareContent(a, b).any();
            const std::optional<bool> alike = drawAlike(ops::bind(graph(before), old), ops::bind(graph(after), now));
            const bool fits = a.results.size() == b.results.size() && a.operands.size() == b.operands.size();
            areComparable = areComparable && alike && (fits || !*alike);
            return fits && alike == true;
        });
        if (twin == calls[before].end())
            return false;
        const Node& a = graph(before).node(*twin);
        for (std::size_t slot = 0; slot < a.operands.size(); ++slot)
            addProbe({.values = {a.operands[slot], b.operands[slot]}, .unrunnable = now});
        for (std::size_t index = 0; index < a.results.size(); ++index)
            twins_[b.results[index]] = a.results[index];
        calls[before].erase(twin);
        return true;
    });
    for (const std::size_t side : sides) {
        for (const NodeId id : calls[side]) {
            const bool isKnown = change_->types[side].meaningOf(id).definition != nullptr;
            if (!isDraw(graph(side), id) && !isKnown)
                eval::Execution::requireEvaluable(graph(side), {id});
            if (!isDraw(graph(side), id))
                throw eval::NodeRefusal(graph(side), id,
                                        "it, or a call in it, is random or is not known with these arguments");
            if (!areComparable && !calls[1 - side].empty())
                throw eval::NodeRefusal(graph(side), id,
                                        "it is random, and the other graph draws its numbers in another way");
            if (change_->types[side].meaningOf(id).family == ops::Family::Matrix && calls[1 - side].empty())
                throw eval::NodeRefusal(graph(side), id, "it is random");
        }
    }
}

bool Region::growUp(int depth)
{
    const std::size_t known = members_.size();
    for (int level = 0; level < depth; ++level) {
        for (const std::size_t side : sides) {
            std::vector<ValueId> read;
            for (const NodeId id : members_) {
                if (holds(side, id))
                    std::ranges::copy(readsOf(graph(side), id), std::back_inserter(read));
            }
            for (const Probe& probe : probes_)
                read.push_back(probe.values[side]);
            // What both graphs read is taken in once.
            for (const ValueId value : read) {
                if (const NodeId producer = graph(side).producer(value);
                    value && (side == after || !isIn(after, producer)))
                    add(producer);
            }
        }
    }
    if (members_.size() != known)
        settle();
    return members_.size() != known;
}

bool Region::growDown(const std::vector<std::size_t>& probes, int depth,
                      const std::function<bool(const ops::Meaning&)>& follows)
{
    const std::size_t known = members_.size();
    for (const std::size_t side : sides) {
        std::vector<ValueId> frontier;
        for (const std::size_t probe : probes)
            frontier.push_back(probes_[probe].values[side]);
        std::set<NodeId> seen;
        for (int level = 0; level < depth; ++level) {
            for (const ValueId value : std::exchange(frontier, {})) {
                for (const NodeId reader : readersOf(side, value)) {
                    if (!seen.insert(reader).second || (follows && !follows(change_->types[side].meaningOf(reader))))
                        continue;
                    add(reader);
                    if (members_.contains(reader))
                        std::ranges::copy(graph(side).node(reader).results, std::back_inserter(frontier));
                }
            }
        }
    }
    if (members_.size() != known)
        settle();
    return members_.size() != known;
}

bool Region::leadsToAnotherRewrite(std::size_t probe) const
{
    return std::ranges::any_of(sides, [&](std::size_t side) {
        return std::ranges::any_of(readersOf(side, probes_[probe].values[side]), [&](NodeId reader) {
            return !members_.contains(reader) && graph(side).node(reader).kind != NodeKind::Output
                && !change_->isShared(reader);
        });
    });
}

} // namespace fuselens::judge
