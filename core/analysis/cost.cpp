#include "core/analysis/cost.h"

#include "core/analysis/bodies.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"
#include "core/ops/side_effects.h"

#include <algorithm>
#include <unordered_map>

namespace fuselens::analysis {

namespace {

bool holdsTensors(const Type& type)
{
    return !type.isKnown() || type.isTensor() || std::ranges::any_of(type.elements, holdsTensors);
}

/// A call, as far as inference has bound it already.
struct Site {
    Site(const Graph& within, const Types& inferred, NodeId at)
        : graph(within), types(inferred), id(at), node(graph.node(id)), meaning(types.meaningOf(id))
    {
    }

    const Graph& graph;
    const Types& types;
    NodeId id;
    const Node& node;
    const ops::Meaning& meaning;
};

/// Whether the call hands back its input's storage and does nothing else.
bool onlyAliases(const Site& site)
{
    const ops::Meaning& meaning = site.meaning;
    if (meaning.has(ops::View))
        return true;
    if (!meaning.has(ops::MayAlias) || meaning.has(ops::Random) || !site.node.result())
        return false;
    if (!meaning.is("cast"))
        return meaning.is("contiguous");
    const DType input = site.types.of(ops::bind(site.graph, site.id).operand("input")).dtype;
    return input != DType::Unknown && input == site.types.of(site.node.result()).dtype;
}

void addTraffic(Cost& cost, const Site& site)
{
    bool complete = true;
    const auto bytes = [&](ValueId value) {
        const std::optional<double> known = bytesOf(site.types.of(value));
        complete = complete && known;
        return known.value_or(0);
    };
    double written = 0;
    for (const ValueId result : site.node.results)
        written += bytes(result);
    std::vector<ValueId> operands = site.node.operands;
    std::ranges::sort(operands);
    operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
    cost.traffic += written;
    // A gather reads no more of a table than it writes.
    const bool gathers = site.meaning.family == ops::Family::Indexing;
    const auto read = [&](double amount) { return gathers ? std::min(amount, written) : amount; };
    for (const ValueId operand : operands)
        cost.traffic += site.meaning.family == ops::Family::Creation ? 0 : read(bytes(operand));
    cost.traffic += read(site.types.arithmeticOf(site.id).weightBytes);
    if (!complete)
        cost.uncounted = 1;
}

double lookupsOf(const Site& site)
{
    const ops::Meaning& meaning = site.meaning;
    const Type& result = site.types.of(site.node.result());
    if (!result.encrypted)
        return 0;
    const bool isLinear = meaning.is("add") || meaning.is("sub") || meaning.is("mul") || meaning.is("neg");
    const bool isTable = site.node.form == Form::Lookup || (meaning.has(ops::Elementwise) && !isLinear);
    return isTable ? result.cellCount().value_or(0) : 0;
}

/// How much of one of its inputs a fused body reads: a slice or a gather takes no more than it gives.
double bytesReadOf(const Site& site, ValueId value, double whole, int depth = 0)
{
    constexpr int deepest = 8;
    double read = 0;
    for (const Use use : site.graph.uses(value)) {
        const Site user(site.graph, site.types, use.user);
        const ValueId result = user.node.result();
        const bool isView = onlyAliases(user) || user.meaning.is("getitem");
        if (!result || depth == deepest || (!isView && (user.meaning.family != ops::Family::Indexing || use.slot > 0)))
            return whole;
        const double part = std::min(whole, bytesOf(site.types.of(result)).value_or(whole));
        if ((read += isView ? bytesReadOf(site, result, part, depth + 1) : part) >= whole)
            return whole;
    }
    return read;
}

/// What addTraffic counts for a group, and the group does not move.
double bytesSpared(const Site& site)
{
    const Graph& graph = site.graph;
    const BlockId body = site.node.bodies.front();
    double spared = 0;
    for (const NodeId id : graph.nodes(body)) {
        const Node& node = graph.node(id);
        if (node.kind == NodeKind::Input && node.result()) {
            const double whole = bytesOf(site.types.of(node.result())).value_or(0);
            spared += whole - bytesReadOf(site, node.result(), whole);
        }
    }
    std::vector<ValueId> storages;
    for (ValueId value : graph.output(body) ? graph.node(graph.output(body)).operands : std::vector<ValueId>()) {
        const double bytes = bytesOf(site.types.of(value)).value_or(0);
        for (NodeId view = graph.producer(value);
             view && onlyAliases({graph, site.types, view}) && !graph.node(view).operands.empty()
             && reachOf(graph, graph.node(view).operands.front(), view) == Reach::Fine;
             view = graph.producer(value))
            value = graph.node(view).operands.front();
        spared += std::ranges::count(storages, value) > 0 ? bytes : 0;
        storages.push_back(value);
    }
    return spared;
}

Cost costOfFused(const Site& site)
{
    Cost cost;
    double weightBytes = 0;
    for (const BlockId body : site.node.bodies) {
        cost += costOf(site.graph, site.types, body);
        for (const NodeId inner : allNodes(site.graph, body))
            weightBytes += site.types.arithmeticOf(inner).weightBytes;
    }
    if (site.node.form == Form::Subroutine)
        return cost;
    cost.kernels = 1;
    cost.traffic = weightBytes;
    cost.uncounted = std::min<std::int64_t>(cost.uncounted, 1);
    if (site.node.form == Form::Lookup)
        cost.lookups = lookupsOf(site);
    addTraffic(cost, site);
    if (site.node.form == Form::Group && site.node.bodies.size() == 1)
        cost.traffic = std::max(cost.traffic - bytesSpared(site), 0.0);
    return cost;
}

Cost costOfControl(const ops::Call& call, const Types& types)
{
    const std::vector<BlockId> bodies = bodiesRunBy(call);
    Cost dearest;
    std::int64_t uncounted = bodies.empty() || !(call.is("cond") || call.is("wrap")) ? 1 : 0;
    for (const BlockId body : bodies) {
        const Cost cost = costOf(call.graph(), types, body);
        uncounted += cost.uncounted;
        if (std::pair(cost.flops, cost.kernels) > std::pair(dearest.flops, dearest.kernels))
            dearest = cost;
    }
    dearest.uncounted = uncounted;
    return dearest;
}

} // namespace

Cost& Cost::operator+=(const Cost& other)
{
    kernels += other.kernels;
    flops += other.flops;
    matrixFlops += other.matrixFlops;
    traffic += other.traffic;
    lookups += other.lookups;
    uncounted += other.uncounted;
    return *this;
}

Cost& Cost::operator-=(const Cost& other)
{
    return *this +=
        {-other.kernels, -other.flops, -other.matrixFlops, -other.traffic, -other.lookups, -other.uncounted};
}

std::optional<double> bytesOf(const Type& type)
{
    if (!holdsTensors(type))
        return 0;
    if (type.kind == Type::Kind::Tuple) {
        double total = 0;
        for (const Type& element : type.elements) {
            const std::optional<double> bytes = bytesOf(element);
            if (!bytes)
                return std::nullopt;
            total += *bytes;
        }
        return total;
    }
    const std::optional<double> cells = type.cellCount();
    const int bits = infoOf(type.dtype).bits;
    return cells && bits > 0 ? std::optional(*cells * bits / 8) : std::nullopt;
}

Cost costOf(const Graph& graph, const Types& types, NodeId id)
{
    const Site site(graph, types, id);
    const ops::Meaning& meaning = site.meaning;
    if (meaning.has(ops::ControlFlow) && meaning.family == ops::Family::Control)
        return costOfControl(ops::bind(graph, id), types);
    if (meaning.has(ops::Bookkeeping) || onlyAliases(site) || site.node.kind != NodeKind::Call)
        return {};
    if (meaning.has(ops::Opaque) && ops::modeSwitchOf(site.node) != ops::ModeSwitch::None)
        return {};
    if (site.node.callsBody())
        return costOfFused(site);
    if (std::ranges::none_of(site.node.results, [&](ValueId value) { return holdsTensors(types.of(value)); }))
        return {};
    const Arithmetic arithmetic = types.arithmeticOf(id);
    Cost cost{.kernels = 1, .flops = arithmetic.flops, .matrixFlops = arithmetic.matrixFlops};
    if (meaning.has(ops::Elementwise)) {
        const bool copies = meaning.is("cast") || meaning.is("clone");
        cost.flops = copies ? 0 : types.of(site.node.result()).cellCount().value_or(0);
    }
    cost.lookups = lookupsOf(site);
    cost.uncounted = arithmetic.complete ? 0 : 1;
    addTraffic(cost, site);
    return cost;
}

Cost costOf(const Graph& graph, const Types& types, BlockId block)
{
    Cost total;
    for (const NodeId id : graph.nodes(block))
        total += costOf(graph, types, id);
    return total;
}

LiveMemory liveMemory(const Graph& graph, const Types& types)
{
    struct Allocation {
        double bytes = 0;
        std::size_t first = 0, last = 0;
    };
    LiveMemory live{.schedule = graph.nodes().toVector()};
    const std::size_t length = live.schedule.size();
    std::vector<Allocation> allocations;
    std::unordered_map<ValueId, std::size_t> allocationOf;
    for (std::size_t at = 0; at < length; ++at) {
        const NodeId id = live.schedule[at];
        const Node& node = graph.node(id);
        for (const ValueId read : readsOf(graph, id)) {
            if (const auto found = allocationOf.find(read); found != allocationOf.end())
                allocations[found->second].last = std::max(allocations[found->second].last, at);
        }
        const ops::Call call = ops::bind(graph, id);
        const ValueId source = call.has(ops::InPlace)
            ? call.written()
            : (onlyAliases({graph, types, id}) ? call.operand("input") : ValueId());
        for (const ValueId result : node.results) {
            if (const auto shared = allocationOf.find(source); shared != allocationOf.end()) {
                allocationOf.emplace(result, shared->second);
            } else if ((!call.has(ops::Bookkeeping) || call.has(ops::ParameterAccess))
                       && ops::modeSwitchOf(node) == ops::ModeSwitch::None) {
                const std::optional<double> bytes =
                    node.bodies.empty() || node.kind == NodeKind::Call ? bytesOf(types.of(result)) : 0;
                live.complete = live.complete && bytes;
                const bool lasts = node.kind == NodeKind::Input || ops::isParameter(graph, result);
                allocationOf.emplace(result, allocations.size());
                allocations.push_back({bytes.value_or(0), lasts ? 0 : at, lasts ? length - 1 : at});
            }
        }
        if (const double weights = types.arithmeticOf(id).weightBytes; weights > 0)
            allocations.push_back({weights, 0, length - 1});
    }
    std::vector<double> change(length + 1);
    for (const Allocation& allocation : allocations) {
        change[allocation.first] += allocation.bytes;
        change[allocation.last + 1] -= allocation.bytes;
    }
    double bytes = 0;
    for (std::size_t at = 0; at < length; ++at) {
        live.bytes.push_back(bytes += change[at]);
        if (bytes > live.peak) {
            live.peak = bytes;
            live.peakNode = live.schedule[at];
        }
    }
    return live;
}

} // namespace fuselens::analysis
