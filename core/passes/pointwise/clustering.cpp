#include "core/passes/pointwise/clustering.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <queue>
#include <unordered_map>

namespace fuselens::passes {

/// Grows a group from each cluster in turn. Going backward, it starts at the last and pulls in producers, the latest
/// first. Going forward is the mirror image, and gathers what the other direction left side by side. The names here are
/// those of the backward direction.
class Clustering::Sweep {
public:
    Sweep(Clustering& graph, bool backward)
        : graph_(graph), backward_(backward), count_(graph.clusterCount()), seedOf_(count_, none),
          blockers_(count_, none), places_(count_)
    {
        for (Index cluster = 0; cluster < count_; ++cluster)
            places_[cluster] = {mirrored(cluster), 0};
    }

    /// Whether anything merged.
    bool run(const Progress& progress)
    {
        bool merged = false;
        for (Index slot = count_; slot-- > 0;) {
            progress.check();
            const Index seed = mirrored(slot);
            if (seedOf_[seed] == none && graph_.clusters_[seed].fusible)
                merged = grow(seed) || merged;
        }
        if (merged)
            renumber();
        return merged;
    }

private:
    static constexpr Index none = std::numeric_limits<Index>::max();
    /// A slot of the order as the sweep found it, then a negative number for a group that was moved ahead of that slot.
    using Place = std::pair<Index, std::int64_t>;

    struct Operand {
        Place place;
        Index producer;
        Edge::Kind kind;

        bool operator<(const Operand& other) const { return place < other.place; }
    };

    Index mirrored(Index cluster) const { return backward_ ? cluster : count_ - 1 - cluster; }
    Index groupOf(Index cluster) const { return seedOf_[cluster] == none ? cluster : seedOf_[cluster]; }
    Place placeOf(Index cluster) const { return places_[groupOf(cluster)]; }

    void add(Index member, Index seed)
    {
        seedOf_[member] = seed;
        for (const Index edge : (backward_ ? graph_.entering_ : graph_.leaving_).at(member)) {
            const Index producer = groupOf(backward_ ? graph_.source(edge) : graph_.target(edge));
            operands_.push({places_[producer], producer, graph_.edges_[edge].kind});
        }
    }

    /// The earliest user of `producer` outside the group, or any that is known to be too early for `ready`.
    Index earliestUser(Index producer, Index seed, std::optional<Index> ready)
    {
        Index& earliest = blockers_[producer];
        if (earliest != none && seedOf_[earliest] != seed && ready && placeOf(earliest).first <= *ready)
            return earliest;
        earliest = none;
        for (const Index edge : (backward_ ? graph_.leaving_ : graph_.entering_).at(producer)) {
            const Index user = backward_ ? graph_.target(edge) : graph_.source(edge);
            if (seedOf_[user] != seed && (earliest == none || placeOf(user) < placeOf(earliest)))
                earliest = user;
        }
        return earliest;
    }

    /// Takes all of the latest producer's edges off the queue, and says whether they invite it in.
    bool popProducer()
    {
        bool fusing = false;
        bool barred = false;
        const Index producer = operands_.top().producer;
        for (; !operands_.empty() && operands_.top().producer == producer; operands_.pop()) {
            fusing = fusing || operands_.top().kind == Edge::Kind::Fusing;
            barred = barred || operands_.top().kind == Edge::Kind::Barrier;
        }
        return fusing && !barred;
    }

    bool grow(Index seed)
    {
        const Place home = places_[seed];
        Place deadline = home;      // The group must run ahead of this,
        std::optional<Index> ready; // and after this slot, that of the latest operand that stayed outside.
        bool grew = false;
        for (add(seed, seed); !operands_.empty();) {
            const Index producer = operands_.top().producer;
            const Vertex& vertex = graph_.clusters_[producer];
            if (popProducer() && seedOf_[producer] == none && vertex.fusible
                && vertex.stage == graph_.clusters_[seed].stage) {
                const Index user = earliestUser(producer, seed, ready);
                const Place limit = user == none ? deadline : std::min(deadline, placeOf(user));
                if (limit == deadline || !ready || *ready < limit.first) {
                    add(producer, seed);
                    deadline = limit;
                    grew = true;
                    continue;
                }
            }
            ready = ready.value_or(places_[producer].first);
        }
        if (deadline != home)
            places_[seed] = {deadline.first, --lowest_};
        return grew;
    }

    void renumber()
    {
        std::vector<Index> groups;
        for (Index cluster = 0; cluster < count_; ++cluster) {
            if (groupOf(cluster) == cluster)
                groups.push_back(cluster);
        }
        std::ranges::sort(
            groups, [&](Index a, Index b) { return backward_ ? places_[a] < places_[b] : places_[b] < places_[a]; });
        std::vector<Index> numbers(count_);
        std::vector<Vertex> clusters;
        for (const Index group : groups) {
            numbers[group] = static_cast<Index>(clusters.size());
            clusters.push_back(graph_.clusters_[group]);
        }
        for (Index& cluster : graph_.clusterOf_)
            cluster = numbers[groupOf(cluster)];
        graph_.clusters_ = std::move(clusters);
        graph_.indexEdges();
    }

    Clustering& graph_;
    const bool backward_;
    const Index count_;
    std::vector<Index> seedOf_;
    std::vector<Index> blockers_; ///< Spares a value with many users from being searched by each of them.
    std::vector<Place> places_;
    std::int64_t lowest_ = 0;
    std::priority_queue<Operand> operands_;
};

Clustering::Clustering(std::vector<Vertex> vertices, std::vector<Edge> edges, const Progress& progress)
    : clusters_(std::move(vertices)), edges_(std::move(edges)), clusterOf_(clusters_.size())
{
    std::iota(clusterOf_.begin(), clusterOf_.end(), 0);
    indexEdges();
    // Whether two clusters can merge does not depend on the direction, so one idle sweep proves that none can.
    for (bool backward = true; Sweep(*this, backward).run(progress);)
        backward = !backward;
}

void Clustering::indexEdges()
{
    std::vector<Index> crossing;
    for (Index edge = 0; edge < edges_.size(); ++edge) {
        if (source(edge) != target(edge))
            crossing.push_back(edge);
    }
    const auto bucket = [&](const std::vector<Index>& edges, bool bySource) {
        Adjacency adjacency{std::vector<Index>(clusters_.size() + 2), std::vector<Index>(edges.size())};
        const auto key = [&](Index edge) { return bySource ? source(edge) : target(edge); };
        for (const Index edge : edges)
            ++adjacency.starts[key(edge) + 2];
        std::partial_sum(adjacency.starts.begin(), adjacency.starts.end(), adjacency.starts.begin());
        for (const Index edge : edges)
            adjacency.edges[adjacency.starts[key(edge) + 1]++] = edge;
        return adjacency;
    };
    leaving_ = bucket(bucket(crossing, false).edges, true);
    entering_ = bucket({leaving_.edges.rbegin(), leaving_.edges.rend()}, false);
}

/// Only for the wording of a Remark, so the search is bounded.
std::optional<std::vector<Clustering::Index>> Clustering::shortDetour(Index producer, Index consumer) const
{
    int budget = 256;
    std::unordered_map<Index, Index> reachedBy;
    std::vector<Index> frontier{producer};
    for (std::size_t i = 0; i < frontier.size(); ++i) {
        for (const Index edge : leaving_.at(frontier[i])) {
            if (--budget == 0)
                return std::nullopt;
            if (target(edge) > consumer)
                break;
            if (target(edge) < consumer && reachedBy.emplace(target(edge), edge).second)
                frontier.push_back(target(edge));
            if (target(edge) != consumer || i == 0)
                continue;
            std::vector<Index> path{edge};
            while (source(path.back()) != producer)
                path.push_back(reachedBy.at(source(path.back())));
            return std::vector<Index>(path.rbegin(), path.rend());
        }
    }
    return std::nullopt;
}

Clustering::Obstacle Clustering::obstacleBetween(Index producer, Index consumer) const
{
    if (auto path = shortDetour(producer, consumer))
        return {std::move(*path), true};
    const Index earliestUse = leaving_.at(producer).front();
    const Index latestOperand = entering_.at(consumer).front();
    if (target(earliestUse) > source(latestOperand))
        return {};
    return {{earliestUse, latestOperand}, target(earliestUse) == source(latestOperand)};
}

} // namespace fuselens::passes
