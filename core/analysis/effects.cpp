#include "core/analysis/effects.h"

#include "core/analysis/bodies.h"
#include "core/analysis/types.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"
#include "core/ops/conventions.h"
#include "core/ops/side_effects.h"
#include "core/ops/writes.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

namespace fuselens::analysis {

namespace {

struct ProgramOrder {
    const Graph* graph;
    bool operator()(NodeId a, NodeId b) const { return comesFirst(*graph, a, b); }
};

/// Nodes that a Step leaves alone keep their order, so the set stays sound if the touched ones leave it first.
using Writers = std::multiset<NodeId, ProgramOrder>;

/// Also true of a call whose nested graph the dump leaves out.
bool isUnknown(const ops::Call& call)
{
    if (call.has(ops::ControlFlow) || call.node().callsBody())
        return bodiesRunBy(call).empty();
    return call.has(ops::Opaque);
}

std::vector<ValueId> ownWrites(const ops::Call& call)
{
    const Graph& graph = call.graph();
    const Node& node = call.node();
    if (!traitsOf(graph).writesInPlace)
        return {};
    if (!call.has(ops::InPlace) && isUnknown(call) && !ops::isFunctionalByName(graph, node))
        return node.operands;
    std::vector<ValueId> written = ops::writesBySchema(call);
    if (call.has(ops::InPlace))
        std::ranges::copy(ops::valuesWrittenBy(call), std::back_inserter(written));
    if (!written.empty() || isUnknown(call))
        return written;
    if (call.has(ops::ControlFlow) && node.bodies.empty() && hasWithin(graph, call.id(), ops::InPlace | ops::Opaque))
        return node.operands;
    return {};
}

NodeId lastWithin(const Graph& graph, NodeId id)
{
    while (!graph.node(id).bodies.empty() && graph.last(graph.node(id).bodies.back()))
        id = graph.last(graph.node(id).bodies.back());
    return id;
}

bool holds(const Graph& graph, NodeId outer, NodeId inner)
{
    return inner && ancestorIn(graph, graph.blockOf(outer), inner) == outer;
}

/// The outermost loop around `id` that does not also hold `other`.
NodeId loopAround(const Graph& graph, NodeId id, NodeId other)
{
    NodeId loop;
    for (NodeId owner = graph.parent(id); owner && !holds(graph, owner, other); owner = graph.parent(owner)) {
        if (const ops::Call call = ops::bind(graph, owner); call.has(ops::ControlFlow) && !call.is("cond"))
            loop = owner;
    }
    return loop;
}

} // namespace

struct Effects::State {
    struct Write {
        ValueId value;
        Writers::iterator entry;
    };

    const Graph& graph;
    const Types* types = nullptr;
    bool surveyed = false;          ///< Until it is, no node writes anything, and the tables below are empty.
    std::vector<ValueId> parents{}; ///< A union-find forest; no id for a root.
    std::unordered_map<ValueId, Writers> writers{};
    std::unordered_map<NodeId, std::vector<Write>> writes{};
    std::unordered_map<std::string, ValueId> attributes{};

    ValueId find(ValueId value)
    {
        ValueId root = value;
        while (root.index < parents.size() && parents[root.index])
            root = parents[root.index];
        while (value != root)
            value = std::exchange(parents[value.index], root);
        return root;
    }

    bool hasStorage(ValueId value) const
    {
        if (!graph.contains(value))
            return false;
        const Type& type = graph.value(value).type;
        const NodeId producer = graph.producer(value);
        const bool isConstant = producer && graph.node(producer).kind == NodeKind::Constant;
        return type.kind != Type::Kind::Scalar && !(isConstant && type.kind == Type::Kind::Other);
    }

    void join(ValueId a, ValueId b)
    {
        if (!hasStorage(a) || !hasStorage(b))
            return;
        a = find(a);
        b = find(b);
        if (a == b)
            return;
        const auto weight = [&](ValueId root) { return writers.contains(root) ? writers.at(root).size() : 0; };
        if (weight(a) < weight(b) || (weight(a) == weight(b) && b < a))
            std::swap(a, b);
        parents.resize(std::max(parents.size(), graph.valueCapacity()));
        parents[b.index] = a;
        if (auto lighter = writers.extract(b))
            writersOf(a).merge(lighter.mapped());
    }

    /// Pairs the two lists off from their ends, as a loop's carried values are.
    void joinTails(const std::vector<ValueId>& a, const std::vector<ValueId>& b)
    {
        for (std::size_t i = 1; i <= std::min(a.size(), b.size()); ++i)
            join(a[a.size() - i], b[b.size() - i]);
    }

    void joinAll(const std::vector<ValueId>& a, const std::vector<ValueId>& b)
    {
        const auto first = std::ranges::find_if(a, [&](ValueId value) { return hasStorage(value); });
        if (first == a.end())
            return;
        for (const ValueId value : a)
            join(*first, value);
        for (const ValueId value : b)
            join(*first, value);
    }

    void joinBody(const Node& node, BlockId body)
    {
        std::vector<ValueId> inputs;
        for (const NodeId input : inputsOf(graph, body))
            inputs.push_back(graph.node(input).result());
        const std::vector<ValueId> outputs =
            graph.output(body) ? graph.node(graph.output(body)).operands : std::vector<ValueId>();
        joinTails(inputs, node.operands);
        if (node.results.size() == 1 && node.callsBody())
            joinAll(node.results, outputs);
        else
            joinTails(outputs, node.results);
        if (!node.callsBody())
            joinTails(inputs, node.results);
    }

    Writers& writersOf(ValueId root) { return writers.try_emplace(root, ProgramOrder{&graph}).first->second; }

    void add(NodeId id)
    {
        const Node& node = graph.node(id);
        const ops::Call call = ops::bind(graph, id);
        if (node.result() && (node.kind == NodeKind::Parameter || call.has(ops::ParameterAccess)))
            join(attributes.try_emplace(ops::parameterPath(graph, node.result()), node.result()).first->second,
                 node.result());
        if (node.kind != NodeKind::Call)
            return;
        for (const BlockId body : node.bodies)
            joinBody(node, body);
        if (call.has(ops::Container) || (isUnknown(call) && traitsOf(graph).writesInPlace))
            joinAll(call.written() ? std::vector{call.written()} : node.results, node.operands);
        for (const ValueId result : node.results)
            join(call.written() ? call.written() : (call.has(ops::MayAlias) ? call.operand("input") : ValueId()),
                 result);
        for (const ValueId value : ownWrites(call)) {
            if (hasStorage(value))
                writes[id].push_back({value, writersOf(find(value)).insert(id)});
        }
    }

    void survey(const Progress& progress)
    {
        if (std::exchange(surveyed, true))
            return;
        for (const NodeId id : allNodes(graph)) {
            progress.check();
            add(id);
        }
    }

    bool isWriter(NodeId id) const
    {
        const ops::Meaning& meaning = types->meaningOf(id);
        const bool isSuspect = meaning.has(ops::InPlace | ops::Opaque | ops::Effect | ops::ControlFlow)
            || meaning.family == ops::Family::Fused || ops::mayWriteBySchema(meaning);
        return isSuspect && !ownWrites(ops::bind(graph, id)).empty();
    }

    void remove(NodeId id)
    {
        if (const auto entry = writes.extract(id)) {
            for (const Write& write : entry.mapped())
                writers.at(find(write.value)).erase(write.entry);
        }
    }

    const Writers* writersTo(ValueId value)
    {
        const auto found = writers.find(find(value));
        return found != writers.end() && !found->second.empty() ? &found->second : nullptr;
    }
};

Effects::Effects(const Graph& graph, const Progress& progress) : state_(std::make_unique<State>(State{graph}))
{
    state_->survey(progress);
}

Effects::Effects(const Graph& graph, const Types& types, const Progress& progress)
    : state_(std::make_unique<State>(State{graph, &types}))
{
    for (NodeId id{0}; id.index < graph.nodeCapacity() && !state_->surveyed; ++id.index) {
        if (state_->isWriter(id))
            state_->survey(progress);
    }
}

Effects::Effects(Effects&& other) noexcept = default;
Effects::~Effects() = default;

void Effects::update(const Footprint& footprint)
{
    const Graph& graph = state_->graph;
    if (!state_->surveyed) {
        if (std::ranges::any_of(footprint.nodes, [&](NodeId id) { return state_->isWriter(id); }))
            state_->survey({});
        return;
    }
    std::vector<NodeId> touched = footprint.nodes;
    for (const NodeId id : footprint.nodes) {
        if (!graph.contains(id))
            continue;
        const Node& node = graph.node(id);
        for (const BlockId body : node.bodies)
            std::ranges::copy(allNodes(graph, body), std::back_inserter(touched));
        if (graph.parent(id) && (node.kind == NodeKind::Input || node.kind == NodeKind::Output))
            touched.push_back(graph.parent(id));
    }
    std::ranges::sort(touched);
    touched.erase(std::unique(touched.begin(), touched.end()), touched.end());
    for (const NodeId id : touched)
        state_->remove(id);
    for (const NodeId id : touched) {
        if (graph.contains(id))
            state_->add(id);
    }
}

bool Effects::mayAlias(ValueId a, ValueId b) const
{
    return storageOf(a) == storageOf(b);
}

ValueId Effects::storageOf(ValueId value) const
{
    if (!state_->surveyed)
        state_->survey({});
    return state_->find(value);
}

bool Effects::hasEffect(NodeId node) const
{
    return anyCallWithin(state_->graph, node, [](const ops::Call& call) {
        return call.has(ops::InPlace | ops::Effect) || isUnknown(call) || !ops::writesBySchema(call).empty();
    });
}

bool Effects::isRandom(NodeId node) const
{
    return hasWithin(state_->graph, node, ops::Random);
}

bool Effects::isOpaque(NodeId node) const
{
    return anyCallWithin(state_->graph, node, isUnknown);
}

std::vector<ValueId> Effects::writesOf(NodeId node) const
{
    std::vector<ValueId> values;
    const auto collect = [&](NodeId id) {
        if (const auto found = state_->writes.find(id); found != state_->writes.end())
            std::ranges::transform(found->second, std::back_inserter(values), &State::Write::value);
    };
    collect(node);
    for (const BlockId body : state_->graph.node(node).bodies)
        std::ranges::for_each(allNodes(state_->graph, body), collect);
    return values;
}

NodeId Effects::anyWrite(ValueId value) const
{
    const Writers* writers = state_->writersTo(value);
    return writers != nullptr ? *writers->begin() : NodeId();
}

NodeId Effects::writeBetween(ValueId value, NodeId a, NodeId b) const
{
    const Graph& graph = state_->graph;
    const Writers* writers = state_->writersTo(value);
    if (writers == nullptr || a == b)
        return {};
    if (comesFirst(graph, b, a))
        std::swap(a, b);
    const NodeId firstLoop = loopAround(graph, a, b);
    const NodeId lastLoop = loopAround(graph, b, a);
    const auto write = writers->upper_bound(firstLoop ? firstLoop : (holds(graph, a, b) ? a : lastWithin(graph, a)));
    const bool isWithin =
        write != writers->end() && comesFirst(graph, *write, lastLoop ? lastWithin(graph, lastLoop) : b);
    return isWithin ? *write : NodeId();
}

NodeId Effects::writeAfter(ValueId value, NodeId node) const
{
    const Writers* writers = state_->writersTo(value);
    if (writers == nullptr)
        return {};
    const NodeId loop = loopAround(state_->graph, node, {});
    const auto write = writers->upper_bound(loop ? loop : lastWithin(state_->graph, node));
    return write != writers->end() ? *write : NodeId();
}

} // namespace fuselens::analysis
