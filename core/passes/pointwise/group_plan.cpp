#include "core/passes/pointwise/group_plan.h"

#include "core/analysis/cost.h"
#include "core/ir/traversal.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace fuselens::passes {

namespace {

constexpr Clustering::Index noVertex = NodeId::none;

/// Whether a cat makes the value, in the open or as a result of a group.
bool comesFromCat(Context& context, ValueId value)
{
    const Graph& graph = context.graph();
    const Node& producer = graph.node(graph.producer(value));
    if (producer.form == Form::Group) {
        const auto slot =
            static_cast<std::size_t>(std::ranges::find(producer.results, value) - producer.results.begin());
        value = graph.node(graph.output(producer.bodies.front())).operands.at(slot);
    }
    return isCat(context, graph.producer(value));
}

bool changesNothing(Context& context, NodeId id)
{
    return context.meaningOf(id).has(ops::MayAlias) && mayJoinGroup(context, id)
        && analysis::costOf(context.graph(), context.types(), id).kernels == 0;
}

/// Casts that change nothing run no kernel, so they join a group only beside something that does.
bool adjoinsWork(Context& context, NodeId start)
{
    constexpr std::size_t mostCasts = 16;
    const Graph& graph = context.graph();
    std::vector<NodeId> casts{start};
    for (std::size_t next = 0; next < std::min(casts.size(), mostCasts); ++next) {
        std::vector<NodeId> around = usersOf(graph, casts[next]);
        for (const ValueId operand : graph.node(casts[next]).operands)
            around.push_back(graph.producer(operand));
        for (const NodeId node : around) {
            if (!node || !mayJoinGroup(context, node) || std::ranges::count(casts, node) > 0)
                continue;
            if (!changesNothing(context, node))
                return true;
            casts.push_back(node);
        }
    }
    return false;
}

} // namespace

bool floats(const Graph& graph, NodeId node)
{
    const Node& record = graph.node(node);
    return (record.kind == NodeKind::Constant || record.kind == NodeKind::Parameter) && record.operands.empty();
}

GroupPlan::GroupPlan(Context& context, BlockId block)
    : context_(context), graph_(context.graph()),
      dependences_(dependencesIn(graph_, block, context.effects(), &context.types())), clustering_([&] {
          std::vector<Clustering::Vertex> vertices = makeVertices();
          std::vector<Clustering::Edge> edges = makeEdges(vertices);
          return Clustering(std::move(vertices), std::move(edges), context.progress());
      }())
{
}

std::vector<Clustering::Vertex> GroupPlan::makeVertices()
{
    std::vector<Clustering::Vertex> vertices;
    NodeId previous;
    for (const NodeId id : dependences_.nodes) {
        if (floats(graph_, id)) {
            vertexAt_.push_back(noVertex);
            continue;
        }
        if (const std::optional<Index> checked = vertexCheckedBy(id, vertices)) {
            vertexAt_.push_back(*checked);
            passengers_.insert(id);
            continue;
        }
        const Node& node = graph_.node(id);
        const ops::Meaning& meaning = context_.meaningOf(id);
        const bool cat = isCat(context_, id);
        if (meaning.is("split") || meaning.is("chunk"))
            splits_.push_back(id);
        const ValueId list = cat && isListConstruction(graph_, previous) ? graph_.node(previous).result() : ValueId();
        if (list && graph_.useCount(list) == 1 && graph_.uses(list).front().user == id && context_.isSound(previous))
            vertices.pop_back();
        vertexAt_.push_back(static_cast<Index>(vertices.size()));
        vertices.push_back(
            {mayJoinGroup(context_, id) && (!changesNothing(context_, id) || adjoinsWork(context_, id)), node.stage});
        mayEndInCat_.resize(vertices.size());
        mayEndInCat_.back() = cat || node.callsBody();
        previous = id;
    }
    return vertices;
}

std::optional<GroupPlan::Index> GroupPlan::vertexCheckedBy(NodeId id, const std::vector<Clustering::Vertex>& vertices)
{
    if (!context_.meaningOf(id).is("assert") || graph_.node(id).operands.size() != 1 || !context_.isSound(id))
        return std::nullopt;
    const ValueId value = graph_.node(id).operands.front();
    const NodeId producer = graph_.producer(value);
    if (std::ranges::count(assertionsOn(context_, value), id) == 0 || context_.modeSwitchBetween(producer, id)
        || context_.effects().writeBetween(value, producer, id))
        return std::nullopt;
    const Index vertex = vertexAt_[dependences_.places.at(producer)];
    return vertex != noVertex && vertices[vertex].fusible ? std::optional(vertex) : std::nullopt;
}

std::vector<Clustering::Edge> GroupPlan::makeEdges(const std::vector<Clustering::Vertex>& vertices)
{
    using Kind = Clustering::Edge::Kind;
    std::vector<Clustering::Edge> edges;
    edges.reserve(dependences_.edges.size());
    crossings_.reserve(dependences_.edges.size());
    for (const Dependence& dependence : dependences_.edges) {
        const Index from = vertexAt_[dependence.from];
        const Index to = vertexAt_[dependence.to];
        if (from == noVertex || to == noVertex || from == to)
            continue;
        Kind kind = Kind::Ordering;
        if (dependence.kind == Dependence::Kind::Data && vertices[from].fusible && vertices[to].fusible)
            kind = mayEndInCat_[from] && comesFromCat(context_, dependence.value) ? Kind::Barrier : Kind::Fusing;
        edges.push_back({from, to, kind});
        crossings_.push_back(dependence);
    }
    return edges;
}

std::optional<std::uint32_t> GroupPlan::fusibleClusterOf(NodeId node) const
{
    const auto place = dependences_.places.find(node);
    if (place == dependences_.places.end() || vertexAt_[place->second] == noVertex)
        return std::nullopt;
    const Index cluster = clusterAt(place->second);
    return clustering_.cluster(cluster).fusible ? std::optional(cluster) : std::nullopt;
}

Refusal GroupPlan::explain(const Dependence& edge)
{
    const NodeId producer = dependences_.nodes[edge.from];
    const NodeId consumer = dependences_.nodes[edge.to];
    const std::vector<NodeId> pair{producer, consumer};
    if (graph_.node(producer).stage != graph_.node(consumer).stage)
        return {stage, pair, consumer, stageSentence(graph_, producer, consumer)};

    if (std::optional<Refusal> switched = modeSwitched(context_, producer, consumer))
        return std::move(*switched);

    const Clustering::Obstacle obstacle = clustering_.obstacleBetween(clusterAt(edge.from), clusterAt(edge.to));
    if (obstacle.edges.empty() || comesFromCat(context_, edge.value)) {
        return {notElementwise, pair, producer,
                fmt::format("{}'s group needs the result of a cat, and a cat can only end a group.",
                            mention(graph_, consumer))};
    }
    for (const Index index : obstacle.edges) {
        if (const Dependence& hop = crossings_[index]; hop.kind == Dependence::Kind::Storage) {
            const NodeId writer = writerOf(dependences_, hop, context_.effects());
            return {mutationBetween, pair, writer,
                    fmt::format("{}, and {} must stay ahead of {}.", writeClause(graph_, writer, hop.value),
                                mention(graph_, dependences_.nodes[hop.from]),
                                mention(graph_, dependences_.nodes[hop.to]))};
        }
    }
    const Dependence& out = crossings_[obstacle.edges.front()];
    const Dependence& in = crossings_[obstacle.edges.back()];
    const auto name = [&](std::uint32_t place) { return mention(graph_, dependences_.nodes[place]); };
    const std::string message = obstacle.isPath
        ? fmt::format("{} reads {}, and {} depends on it in turn, so one group would need its own result.",
                      name(out.to), name(out.from), name(in.to))
        : fmt::format("{} reads {} before {} is ready for {}, so there is no one place to run the group.", name(out.to),
                      name(out.from), name(in.from), name(in.to));
    return {wouldCycle, pair, dependences_.nodes[out.to], message};
}

/// A view or a reduction that is all that stands between two groups. Nobody expects to fuse across a matrix product.
void GroupPlan::remarkOnSeparators()
{
    std::vector<bool> followsFusible(vertexAt_.size()), leadsToFusible(vertexAt_.size());
    for (const Dependence& edge : crossings_) {
        if (edge.kind == Dependence::Kind::Mode)
            continue;
        followsFusible[edge.to] = followsFusible[edge.to] || clustering_.cluster(clusterAt(edge.from)).fusible;
        leadsToFusible[edge.from] = leadsToFusible[edge.from] || clustering_.cluster(clusterAt(edge.to)).fusible;
    }
    for (std::uint32_t place = 0; place < vertexAt_.size(); ++place) {
        if (!followsFusible[place] || !leadsToFusible[place])
            continue;
        const NodeId id = dependences_.nodes[place];
        const ops::Meaning& meaning = context_.meaningOf(id);
        if (!meaning.has(ops::Opaque | ops::Random) && meaning.family != ops::Family::Layout
            && meaning.family != ops::Family::Reduction)
            continue;
        const Node& node = graph_.node(id);
        if (node.results.size() != 1 || graph_.useCount(node.result()) != 1 || node.operands.empty())
            continue;
        const NodeId producer = graph_.producer(node.operands.front());
        const NodeId user = graph_.uses(node.result()).front().user;
        if (!fusibleClusterOf(producer) || !fusibleClusterOf(user) || fusibleClusterOf(id))
            continue;
        const std::string_view reason = meaning.has(ops::Opaque) ? "is unknown"
            : meaning.has(ops::Random)                           ? "is random"
                                                                 : "does not work element by element";
        context_.remark({notElementwise,
                         {producer, user},
                         id,
                         fmt::format("{} lies between them, and {} {}.", mention(graph_, id),
                                     ops::operatorName(graph_, id), reason)});
    }
}

std::vector<GroupPlan::Cluster> GroupPlan::settle()
{
    std::vector<Cluster> clusters(clustering_.clusterCount());
    std::vector<Index> mergedInto(clusters.size());
    std::iota(mergedInto.begin(), mergedInto.end(), 0);
    const auto home = [&](Index cluster) {
        while (mergedInto[cluster] != cluster)
            cluster = mergedInto[cluster] = mergedInto[mergedInto[cluster]];
        return cluster;
    };

    std::set<std::pair<Index, Index>> explained;
    for (const Dependence& edge : crossings_) {
        const Index from = clusterAt(edge.from);
        const Index to = clusterAt(edge.to);
        if (edge.kind != Dependence::Kind::Data || from == to || !clustering_.cluster(from).fusible
            || !clustering_.cluster(to).fusible || !explained.emplace(from, to).second)
            continue;
        context_.progress().check();
        Refusal refusal = explain(edge);
        if (context_.overrules(refusal)) {
            const Index later = std::max(home(from), home(to));
            mergedInto[std::min(home(from), home(to))] = later;
            clusters[later].overruled = std::move(refusal);
        } else {
            context_.remark(std::move(refusal));
        }
    }
    remarkOnSeparators();

    std::vector<Index> firstVertex(clusters.size(), noVertex);
    for (std::uint32_t place = 0; place < vertexAt_.size(); ++place) {
        if (vertexAt_[place] == noVertex)
            continue;
        const Index index = home(clusterAt(place));
        firstVertex[index] = std::min(firstVertex[index], vertexAt_[place]);
        clusters[index].isGroup = clusters[index].isGroup || firstVertex[index] != vertexAt_[place];
        clusters[index].nodes.push_back(dependences_.nodes[place]);
    }
    for (Cluster& cluster : clusters) {
        if (!cluster.isGroup && !passengers_.empty())
            std::erase_if(cluster.nodes, [&](NodeId node) { return passengers_.contains(node); });
    }
    std::erase_if(clusters, [](const Cluster& cluster) { return cluster.nodes.empty(); });
    return clusters;
}

} // namespace fuselens::passes
