#include "core/passes/kernels/kernel_plan.h"

#include "core/base/wording.h"
#include "core/ir/traversal.h"
#include "core/ops/side_effects.h"
#include "core/passes/dependences.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace fuselens::passes {

namespace {

constexpr std::size_t mostRecomputed = 32, nearestSiblings = 4;

template <typename Item> void sortUnique(std::vector<Item>& items)
{
    std::ranges::sort(items);
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

template <typename Items> Items unionOf(const Items& a, const Items& b)
{
    Items both;
    both.reserve(a.size() + b.size());
    std::ranges::set_union(a, b, std::back_inserter(both));
    return both;
}

std::string sentenceOn(const Graph& graph, const LoopNest& nest)
{
    const std::string_view form = nest.guard == LoopNest::otherReduction
        ? "{0} does not reduce the rows that {1} works on, so it needs a loop nest of its own."
        : nest.guard == LoopNest::otherRows ? "{0} reads {1} across its rows, and a kernel has only one row at a time."
        : nest.guard == LoopNest::otherSize
        ? "{0} has to be stored, and has another number of elements than the loop of {1} goes over."
        : "{0} writes at computed places, so it is not complete until its loop ends, and {1} cannot share that loop.";
    return fmt::format(fmt::runtime(form), mention(graph, nest.blame), mention(graph, nest.other));
}

} // namespace

KernelPlan::KernelPlan(Context& context, BlockId block) : context_(context)
{
    addVertices(block);
    for (Index index = 0; index < vertices_.size(); ++index) {
        clusters_.push_back({{index}, index});
        vertices_[index].clusters = {index};
    }
    for (Index index = 0; index < vertices_.size(); ++index) {
        if (const Vertex& item = vertices_[index]; item.work.role == Role::Item)
            tryMerge(vertices_[item.producers.front()].clusters.front(), index);
    }
    constexpr int mostRounds = 6;
    for (int round = 0; round < mostRounds; ++round) {
        inlineProducers();
        recompute();
        if (!joinNeighbours())
            break;
    }
}

void KernelPlan::addVertices(BlockId block)
{
    const Graph& graph = context_.graph();
    const analysis::Effects& effects = context_.effects();
    const Dependences dependences = dependencesIn(graph, block, effects, &context_.types());
    std::vector<int> vertexAt(dependences.nodes.size(), -1);
    std::vector<Indices> ahead(dependences.nodes.size()); // The vertices that each node has to follow.
    std::size_t mode = 0;
    auto edge = dependences.edges.begin();
    for (std::uint32_t place = 0; place < dependences.nodes.size(); ++place) {
        context_.progress().check();
        const NodeId id = dependences.nodes[place];
        const Node& node = graph.node(id);
        const bool isPassenger = context_.meaningOf(id).is("assert") && ops::assertsMetadata(node);
        for (; edge != dependences.edges.end() && edge->to == place; ++edge) {
            const NodeId from = dependences.nodes[edge->from];
            if (edge->kind == Dependence::Kind::Data && vertexAt[edge->from] < 0)
                ahead[place] = unionOf(ahead[place], ahead[edge->from]);
            else if (edge->kind == Dependence::Kind::Data)
                ahead[place] = unionOf(ahead[place], Indices{static_cast<Index>(vertexAt[edge->from])});
            else if (!isPassenger && !ops::assertsMetadata(graph.node(from)))
                pinned_.insert({from, id});
        }
        if (isPassenger || (context_.isSound(id) && roleOf(graph, context_.types(), id) == Role::View))
            continue;
        mode += context_.meaningOf(id).has(ops::Opaque) && ops::modeSwitchOf(node) != ops::ModeSwitch::None ? 1 : 0;
        Vertex vertex{.work = workOf(graph, context_.types(), id), .earlier = ahead[place], .mode = mode};
        for (const Read& read : vertex.work.reads) {
            const auto from = dependences.places.find(graph.producer(read.base));
            vertex.producers.push_back(from != dependences.places.end() ? vertexAt[from->second] : -1);
            vertex.writer = vertex.writer ? vertex.writer : effects.anyWrite(read.base);
        }
        if (vertex.work.role == Role::Outside)
            vertex.writer = {};
        else if (!vertex.writer)
            vertex.writer = effects.anyWrite(node.result());
        const bool isOrphan = vertex.work.role == Role::Item
            && (vertex.producers.front() < 0 || vertices_[vertex.producers.front()].work.role == Role::Outside);
        if (vertex.writer || isOrphan || !context_.isSound(id))
            vertex.work.role = Role::Outside;
        vertexAt[place] = static_cast<int>(vertices_.size());
        for (const Index earlier : vertex.earlier)
            vertices_[earlier].users.push_back(static_cast<Index>(vertices_.size()));
        vertices_.push_back(std::move(vertex));
    }
}

bool KernelPlan::isFusible(Index cluster) const
{
    const Indices& members = clusters_[cluster].members;
    return !members.empty() && vertices_[members.front()].work.role != Role::Outside;
}

KernelPlan::Indices KernelPlan::neighbours(Index cluster, bool later) const
{
    const Indices& members = clusters_[cluster].members;
    Indices found;
    for (const Index member : members) {
        const Vertex& vertex = vertices_[member];
        if (later && vertex.isRecomputed)
            continue;
        for (const Index other : later ? vertex.users : vertex.earlier) {
            if (later || !std::ranges::binary_search(members, other))
                found.insert(found.end(), vertices_[other].clusters.begin(), vertices_[other].clusters.end());
        }
    }
    sortUnique(found);
    std::erase(found, cluster);
    return found;
}

bool KernelPlan::isStored(Index vertex, const Indices& among) const
{
    const auto isElsewhere = [&](Index user) {
        if (!std::ranges::binary_search(among, user))
            return true;
        const Indices& homes = vertices_[user].clusters;
        return homes.size() > 1 && !std::ranges::all_of(homes, [&](Index home) {
                   return std::ranges::includes(among, clusters_[home].members);
               });
    };
    return !vertices_[vertex].isRecomputed && std::ranges::any_of(vertices_[vertex].users, isElsewhere);
}

std::vector<LoopNest::Member> KernelPlan::membersOf(const Indices& vertices) const
{
    std::vector<LoopNest::Member> members;
    members.reserve(vertices.size());
    for (const Index index : vertices) {
        members.push_back({&vertices_[index].work, isStored(index, vertices), vertices_[index].producers});
        for (int& producer : members.back().producers) {
            const auto found = std::ranges::lower_bound(vertices, static_cast<Index>(producer));
            producer = found != vertices.end() && std::cmp_equal(*found, producer)
                ? static_cast<int>(found - vertices.begin())
                : -1;
        }
    }
    return members;
}

double KernelPlan::trafficOf(const Indices& vertices) const
{
    double traffic = 0;
    std::vector<std::pair<ValueId, double>> loads;
    for (const Index index : vertices) {
        const Vertex& vertex = vertices_[index];
        traffic += isStored(index, vertices) ? vertex.work.bytes : 0;
        for (std::size_t slot = 0; slot < vertex.producers.size(); ++slot) {
            if (!std::ranges::binary_search(vertices, static_cast<Index>(vertex.producers[slot])))
                loads.emplace_back(vertex.work.reads[slot].part, vertex.work.reads[slot].bytes);
        }
    }
    sortUnique(loads);
    for (const auto& [part, bytes] : loads)
        traffic += bytes;
    return traffic;
}

KernelPlan::Indices KernelPlan::reachedFrom(Index from, Index to, std::optional<Index>& detour) const
{
    const bool later = clusters_[from].place < clusters_[to].place;
    Indices reached{from};
    std::unordered_set<Index> seen;
    for (std::size_t next = 0; next < reached.size() && !detour; ++next) {
        for (const Index other : neighbours(reached[next], later)) {
            if (other == to && next > 0)
                detour = reached[next];
            if (other != to && later == (clusters_[other].place < clusters_[to].place) && seen.insert(other).second)
                reached.push_back(other);
        }
    }
    reached.erase(reached.begin());
    return reached;
}

std::optional<Refusal> KernelPlan::objection(Index first, Index second, Indices& merged, Indices& dependents) const
{
    const Graph& graph = context_.graph();
    const Vertex &a = vertices_[clusters_[first].members.back()], &b = vertices_[clusters_[second].members.back()];
    if (a.mode != b.mode) {
        return modeSwitched(context_, a.work.id, b.work.id)
            .value_or(Refusal{modeBetween.name, {}, {}, std::string(modeBetween.summary)});
    }
    merged = unionOf(clusters_[first].members, clusters_[second].members);
    if (merged.size() > mostOperators)
        return Refusal{tooLarge, {}, {}, fmt::format("Together they have more than {} operators.", mostOperators)};
    if (const LoopNest nest(membersOf(merged)); !nest.guard.empty())
        return Refusal{nest.guard, {}, nest.blame, sentenceOn(graph, nest)};

    std::optional<Index> detour;
    dependents = reachedFrom(first, second, detour);
    const auto nodeOf = [&](Index cluster) { return vertices_[clusters_[cluster].members.back()].work.id; };
    if (detour) {
        return Refusal{wouldCycle,
                       {},
                       nodeOf(*detour),
                       mention(graph, nodeOf(*detour)) + " has to run after the one and before the other."};
    }
    for (const Index dependent : dependents) {
        if (const NodeId node = nodeOf(dependent); isPinned(node)) {
            return Refusal{mutationBetween,
                           {},
                           node,
                           mention(graph, node) + " would have to move past an in-place write or another effect."};
        }
    }
    return std::nullopt;
}

bool KernelPlan::tryMerge(Index a, Index b)
{
    if (a == b || !isFusible(a) || !isFusible(b))
        return false;
    const auto [first, second] = clusters_[a].place < clusters_[b].place ? std::pair(a, b) : std::pair(b, a);
    Indices merged, dependents;
    if (objection(first, second, merged, dependents))
        return false;

    // Pearce and Kelly's way to keep a topological order: deal the same places out again.
    if (!dependents.empty()) {
        std::optional<Index> none;
        Indices order = reachedFrom(second, first, none), places;
        const auto placeOf = [&](Index cluster) { return clusters_[cluster].place; };
        std::ranges::sort(order, {}, placeOf);
        std::ranges::sort(dependents, {}, placeOf);
        order.insert(order.end(), {first, second});
        order.insert(order.end(), dependents.begin(), dependents.end());
        std::ranges::transform(order, std::back_inserter(places), placeOf);
        std::ranges::sort(places);
        for (std::size_t index = 0; index < order.size(); ++index)
            clusters_[order[index]].place = places[index];
    }
    for (const Index member : std::exchange(clusters_[first].members, {})) {
        std::ranges::replace(vertices_[member].clusters, first, second);
        sortUnique(vertices_[member].clusters);
    }
    clusters_[second].members = std::move(merged);
    return true;
}

void KernelPlan::inlineProducers()
{
    for (auto cluster = static_cast<Index>(clusters_.size()); cluster-- > 0;) {
        context_.progress().check();
        if (const Indices readers = isFusible(cluster) ? neighbours(cluster, true) : Indices(); readers.size() == 1)
            tryMerge(cluster, readers.front());
    }
}

void KernelPlan::recompute()
{
    const auto isCheap = [&](Index vertex) {
        const Work& work = vertices_[vertex].work;
        return work.role == Role::Pointwise
            || (work.role == Role::Gather && context_.meaningOf(work.id).family != ops::Family::Pooling);
    };
    for (auto cluster = static_cast<Index>(clusters_.size()); cluster-- > 0;) {
        const Indices& members = clusters_[cluster].members;
        if (!members.empty() && members.size() <= mostRecomputed && std::ranges::all_of(members, isCheap))
            tryRecomputing(cluster);
    }
}

void KernelPlan::tryRecomputing(Index cluster)
{
    context_.progress().check();
    const Indices own = clusters_[cluster].members, readers = neighbours(cluster, true);
    const auto takesIt = [&](Index reader) {
        return isFusible(reader) && vertices_[clusters_[reader].members.back()].mode == vertices_[own.back()].mode;
    };
    if (readers.size() < 2 || !std::ranges::all_of(readers, takesIt))
        return;
    double saving = trafficOf(own);
    for (const Index reader : readers)
        saving += trafficOf(clusters_[reader].members);

    std::vector<bool> was;
    for (const Index member : own)
        was.push_back(std::exchange(vertices_[member].isRecomputed, true));
    std::vector<Indices> grown;
    for (const Index reader : readers) {
        Indices members = clusters_[reader].members;
        const auto isInside = [&](Index user) { return std::ranges::binary_search(members, user); };
        for (auto member = own.rbegin(); member != own.rend(); ++member) {
            if (!isInside(*member) && std::ranges::any_of(vertices_[*member].users, isInside))
                members.insert(std::ranges::lower_bound(members, *member), *member);
        }
        saving -= trafficOf(members);
        if (saving <= 0 || members.size() > mostOperators || !LoopNest(membersOf(members)).guard.empty()) {
            for (std::size_t index = 0; index < own.size(); ++index)
                vertices_[own[index]].isRecomputed = was[index];
            return;
        }
        grown.push_back(std::move(members));
    }
    for (const Index member : std::exchange(clusters_[cluster].members, {}))
        std::erase(vertices_[member].clusters, cluster);
    for (std::size_t index = 0; index < readers.size(); ++index) {
        for (const Index member : grown[index]) {
            if (!std::ranges::binary_search(clusters_[readers[index]].members, member))
                vertices_[member].clusters.push_back(readers[index]);
        }
        clusters_[readers[index]].members = std::move(grown[index]);
    }
}

/// Kernels that touch the same elements, the largest first: a writer and its readers, or two readers.
bool KernelPlan::joinNeighbours()
{
    std::map<ValueId, std::pair<double, Indices>> touchers;
    for (Index cluster = 0; cluster < clusters_.size(); ++cluster) {
        for (const Index member : isFusible(cluster) ? clusters_[cluster].members : Indices()) {
            const Vertex& vertex = vertices_[member];
            for (std::size_t slot = 0; slot < vertex.producers.size(); ++slot) {
                const auto producer = static_cast<Index>(vertex.producers[slot]);
                if (std::ranges::binary_search(clusters_[cluster].members, producer))
                    continue;
                auto& [bytes, clusters] = touchers[vertex.work.reads[slot].part];
                bytes = vertex.work.reads[slot].bytes;
                clusters.push_back(cluster);
                if (vertex.producers[slot] >= 0 && isFusible(vertices_[producer].clusters.front()))
                    clusters.push_back(vertices_[producer].clusters.front());
            }
        }
    }
    std::vector<std::tuple<double, std::size_t, Index, Index>> candidates;
    for (auto& [part, entry] : touchers) {
        auto& [bytes, clusters] = entry;
        sortUnique(clusters);
        std::ranges::sort(clusters, {}, [&](Index cluster) { return clusters_[cluster].place; });
        for (std::size_t first = 0; bytes > 0 && first < clusters.size(); ++first) {
            for (std::size_t gap = 1; gap <= nearestSiblings && first + gap < clusters.size(); ++gap)
                candidates.emplace_back(-bytes, gap, clusters[first], clusters[first + gap]);
        }
    }
    std::ranges::sort(candidates);
    std::unordered_map<Index, Index> mergedInto;
    const auto home = [&](Index cluster) {
        while (mergedInto.contains(cluster))
            cluster = mergedInto[cluster];
        return cluster;
    };
    for (const auto& [bytes, gap, first, second] : candidates) {
        context_.progress().check();
        if (const Index a = home(first), b = home(second); tryMerge(a, b))
            mergedInto.insert(clusters_[a].members.empty() ? std::pair(a, b) : std::pair(b, a));
    }
    return !mergedInto.empty();
}

std::vector<KernelPlan::Kernel> KernelPlan::kernels() const
{
    std::map<Index, Kernel> byPlace;
    for (const Cluster& cluster : clusters_) {
        if (cluster.members.size() < 2)
            continue;
        Kernel kernel{{}, {}, LoopNest(membersOf(cluster.members)).rows};
        std::size_t calls = 0;
        for (const Index member : cluster.members) {
            const Vertex& vertex = vertices_[member];
            kernel.nodes.push_back(vertex.work.id);
            calls += vertex.work.role == Role::Item ? 0 : 1;
            if (vertex.clusters.size() > 1)
                kernel.recomputed.push_back(vertex.work.id);
        }
        if (calls > 1)
            byPlace.emplace(cluster.place, std::move(kernel));
    }
    std::vector<Kernel> kernels;
    for (auto& [place, kernel] : byPlace)
        kernels.push_back(std::move(kernel));
    return kernels;
}

std::vector<Refusal> KernelPlan::refusals() const
{
    const Graph& graph = context_.graph();
    std::vector<Refusal> refusals;
    std::unordered_set<std::uint64_t> explained;
    for (const Vertex& reader : vertices_) {
        context_.progress().check();
        for (const Index earlier : reader.earlier) {
            const Vertex& producer = vertices_[earlier];
            const Index first = producer.clusters.front(), second = reader.clusters.front();
            const auto couldFuse = [](const Vertex& each) { return each.work.role != Role::Outside || each.writer; };
            if (first == second || producer.isRecomputed || !couldFuse(producer) || !couldFuse(reader)
                || !explained.insert(std::uint64_t{first} << 32U | second).second)
                continue;
            Indices merged, dependents;
            const NodeId writer = producer.writer ? producer.writer : reader.writer;
            std::optional<Refusal> refusal = writer
                ? Refusal{mutationBetween,
                          {},
                          writer,
                          mention(graph, writer) + " may write in place what one of them reads or makes."}
                : objection(first, second, merged, dependents);
            if (refusal) {
                refusal->nodes = {producer.work.id, reader.work.id};
                refusals.push_back(std::move(*refusal));
            }
        }
    }
    return refusals;
}

} // namespace fuselens::passes
