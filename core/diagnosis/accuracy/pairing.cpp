#include "core/diagnosis/accuracy/pairing.h"

#include "core/ir/traversal.h"

#include <algorithm>
#include <set>
#include <unordered_set>

namespace fuselens::accuracy {

namespace {

/// The most nodes of the earlier graph that one fused node is expected to stand for.
constexpr std::size_t longestLayer = 200;
constexpr std::size_t mostSources = 8;

/// Goes through the nodes that depend on `value`, in program order, for as long as `visit` returns true.
template <typename Visit> void walkDownFrom(const Model& model, ValueId value, Visit visit)
{
    const Graph& graph = model.graph();
    std::set<std::pair<std::uint64_t, NodeId>> waiting;
    const auto addUsers = [&](ValueId used) {
        for (const Use& use : graph.uses(used)) {
            if (const NodeId user = ancestorIn(graph, Graph::root, use.user); model.partOf(user) != Part::None)
                waiting.emplace(graph.rank(user), user);
        }
    };
    addUsers(value);
    for (std::size_t count = 0; count < longestLayer && !waiting.empty(); ++count) {
        const NodeId node = waiting.extract(waiting.begin()).value().second;
        if (!visit(node))
            return;
        std::ranges::for_each(graph.node(node).results, addUsers);
    }
}

} // namespace

Pairer::Pairer(const Model& before, const Model& after, const std::unordered_map<ValueId, Sketch>& expected,
               Pairing& pairing)
    : before_(before), after_(after), expected_(expected), pairing_(pairing)
{
    const std::vector<ValueId> earlier = before.returned();
    const std::vector<ValueId> later = after.returned();
    for (std::size_t i = 0; earlier.size() == later.size() && i < later.size(); ++i)
        returned_.emplace(later[i], earlier[i]);
}

void Pairer::addInput(ValueId before, ValueId after)
{
    const NodeId reader = firstReaderOf(before);
    origins_[after] = {{pairing_.pairs.size()}, {}};
    ends_[before] = reader;
    pairing_.byAfter[after] = pairing_.pairs.size();
    pairing_.pairs.push_back({.before = before, .after = after, .endsLayer = after_.endsLayer(after), .layer = reader});
}

/// What an input loses to its own cast or quantiser is charged to the layer that reads it.
NodeId Pairer::firstReaderOf(ValueId input) const
{
    NodeId reader = before_.graph().producer(input);
    walkDownFrom(before_, input, [&](NodeId node) {
        reader = before_.computes(node) ? node : reader;
        return !before_.computes(node);
    });
    return reader;
}

Pairer::Origin Pairer::originOf(NodeId node) const
{
    Origin origin{{}, after_.computes(node) ? node : NodeId()};
    for (const ValueId operand : after_.activationsOf(node)) {
        const auto paired = pairing_.byAfter.find(operand);
        const auto known = origins_.find(operand);
        if (after_.computes(node) && paired != pairing_.byAfter.end()) {
            origin.sources.push_back(paired->second);
        } else if (known != origins_.end()) {
            origin.sources.insert(origin.sources.end(), known->second.sources.begin(), known->second.sources.end());
            origin.computedBy = origin.computedBy ? origin.computedBy : known->second.computedBy;
        }
    }
    std::ranges::sort(origin.sources, std::greater());
    origin.sources.erase(std::unique(origin.sources.begin(), origin.sources.end()), origin.sources.end());
    origin.sources.resize(std::min(origin.sources.size(), mostSources));
    return origin;
}

std::vector<ValueId> Pairer::candidatesFor(const Origin& origin) const
{
    std::vector<ValueId> candidates;
    std::unordered_set<ValueId> seen;
    for (const std::size_t source : origin.sources) {
        // What has been computed with is no longer one of its own operands.
        seen.insert(pairing_.pairs[source].before);
        if (!origin.computedBy)
            candidates.push_back(pairing_.pairs[source].before);
    }
    for (const std::size_t source : origin.sources) {
        walkDownFrom(before_, pairing_.pairs[source].before, [&](NodeId node) {
            std::ranges::copy_if(before_.graph().node(node).results, std::back_inserter(candidates),
                                 [&](ValueId result) { return seen.insert(result).second; });
            return true;
        });
    }
    return candidates;
}

/// A layer that loses nearly everything must be paired too, so less likeness will do where there is other evidence.
bool Pairer::isLikely(ValueId candidate, ValueId value, const Origin& origin, double ratio) const
{
    const double decibels = decibelsOf(ratio);
    if (decibels >= 12 || (decibels >= 2 && after_.followsProduct(value) && before_.followsProduct(candidate)))
        return true;
    if (decibels < -6)
        return false;
    if (before_.graph().value(candidate).name == after_.graph().value(value).name)
        return true;
    NodeId maker = before_.graph().producer(candidate);
    while (before_.partOf(maker) == Part::Passes)
        maker = before_.graph().producer(before_.activationsOf(maker).front());
    const auto isSource = [&](ValueId operand) {
        return std::ranges::any_of(origin.sources,
                                   [&](std::size_t at) { return pairing_.pairs[at].before == operand; });
    };
    return origin.computedBy && std::ranges::all_of(before_.activationsOf(maker), isSource)
        && ops::operatorName(before_.graph(), maker) == ops::operatorName(after_.graph(), origin.computedBy);
}

std::optional<double> Pairer::ratioOf(ValueId candidate, const Sketch& actual) const
{
    const auto found = expected_.find(candidate);
    if (found == expected_.end() || found->second.count != actual.count)
        return std::nullopt;
    Loss loss;
    for (std::size_t i = 0; i < std::min<std::size_t>(actual.sample.size(), 512); ++i)
        loss.add(found->second.sample[i], actual.sample[i]);
    return loss.finiteRatio();
}

ValueId Pairer::nearestTo(ValueId value, const Sketch& actual, const Origin& origin) const
{
    const auto isNamesake = [&](ValueId candidate) {
        return candidate && before_.graph().value(candidate).name == after_.graph().value(value).name;
    };
    ValueId best;
    double least = 0;
    for (const ValueId candidate : candidatesFor(origin)) {
        const std::optional<double> ratio = ratioOf(candidate, actual);
        if (!ratio)
            continue;
        // A view, or a sum with an epsilon, is as near as its operand. Then the name decides, or else the order.
        const bool isBetter = !best || (isNamesake(candidate) ? *ratio <= least * 1.25 : *ratio < least / 1.25);
        if (isBetter && isLikely(candidate, value, origin, *ratio)) {
            best = candidate;
            least = *ratio;
        }
    }
    // What is far nearer to its own operand only happens to resemble the candidate.
    const auto isNearer = [&](std::size_t source) {
        return ratioOf(pairing_.pairs[source].before, actual).value_or(least) < least / 100;
    };
    return !isNamesake(best) && std::ranges::any_of(origin.sources, isNearer) ? ValueId() : best;
}

void Pairer::add(ValueId value, const Sketch* actual, const std::optional<Grid>& grid)
{
    const Origin& origin = origins_[value] = originOf(after_.graph().producer(value));
    if (actual == nullptr || actual->count == 0)
        return;
    const auto output = returned_.find(value);
    const bool isReturned = output != returned_.end() && ratioOf(output->second, *actual);
    const ValueId best = isReturned ? output->second : nearestTo(value, *actual, origin);
    if (!best)
        return;
    const bool endsLayer = after_.endsLayer(value);
    const NodeId layer = layerOf(best);
    if (endsLayer)
        ends_.emplace(best, layer);
    pairing_.byAfter[value] = pairing_.pairs.size();
    pairing_.pairs.push_back({best, value, grid, endsLayer, origin.sources, layer});
}

/// Of the nodes since the last layers' ends, the first product, or else the last that computes.
NodeId Pairer::layerOf(ValueId value)
{
    const Graph& graph = before_.graph();
    std::vector<NodeId> region;
    NodeId upstream;
    for (std::vector<ValueId> waiting{value}; !waiting.empty() && region.size() < longestLayer;) {
        const ValueId next = waiting.back();
        waiting.pop_back();
        if (const auto end = ends_.find(next); end != ends_.end()) {
            upstream = end->second;
        } else if (std::ranges::count(region, graph.producer(next)) == 0) {
            region.push_back(graph.producer(next));
            std::ranges::copy(before_.activationsOf(region.back()), std::back_inserter(waiting));
        }
    }
    std::ranges::sort(region, {}, [&](NodeId node) { return graph.rank(node); });
    NodeId chief = upstream ? upstream : graph.producer(value);
    for (const NodeId node : region) {
        chief = before_.computes(node) ? node : chief;
        if (before_.partOf(node) == Part::Multiplies)
            break;
    }
    std::vector<NodeId>& members = pairing_.members[chief];
    std::ranges::copy_if(region, std::back_inserter(members),
                         [&](NodeId node) { return std::ranges::count(members, node) == 0; });
    return chief;
}

} // namespace fuselens::accuracy
