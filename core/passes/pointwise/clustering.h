#pragma once

#include "core/base/progress.h"

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace fuselens::passes {

/// Merges the vertices of an ordered acyclic graph into clusters, each of which can run at one place in the order
/// while all that stays unmerged keeps its own. This is fuse-pointwise without the operators.
class Clustering {
public:
    using Index = std::uint32_t;

    struct Vertex {
        bool fusible = false;
        std::uint16_t stage = 0;
    };
    struct Edge {
        enum class Kind : std::uint8_t {
            Fusing,   ///< A reason to merge its ends.
            Ordering, ///< Its ends may merge for another reason.
            Barrier,  ///< Its ends never merge.
        };
        Index from = 0, to = 0;
        Kind kind = Kind::Fusing;
    };

    /// Merges until no Fusing edge is left that could be contracted. The vertices come in a topological order.
    Clustering(std::vector<Vertex> vertices, std::vector<Edge> edges, const Progress& progress);

    /// Clusters are numbered in the order in which they can run.
    Index clusterCount() const { return static_cast<Index>(clusters_.size()); }
    Index clusterOf(Index vertex) const { return clusterOf_[vertex]; }
    const Vertex& cluster(Index index) const { return clusters_[index]; }

    /// Why two clusters with an edge between them cannot run at one place, as indexes of the given edges.
    struct Obstacle {
        std::vector<Index> edges; ///< The first leaves the producer, and the last enters the consumer.
        bool isPath = false;      ///< Otherwise the first's end only happens to run before the last's start.
    };
    Obstacle obstacleBetween(Index producer, Index consumer) const;

private:
    /// The edges between different clusters, listed by one end and sorted by the nearness of the other.
    struct Adjacency {
        std::vector<Index> starts, edges;
        std::span<const Index> at(Index cluster) const
        {
            return std::span(edges).subspan(starts[cluster], starts[cluster + 1] - starts[cluster]);
        }
    };
    class Sweep;

    Index source(Index edge) const { return clusterOf_[edges_[edge].from]; }
    Index target(Index edge) const { return clusterOf_[edges_[edge].to]; }
    void indexEdges();
    std::optional<std::vector<Index>> shortDetour(Index producer, Index consumer) const;

    std::vector<Vertex> clusters_;
    std::vector<Edge> edges_;
    std::vector<Index> clusterOf_;
    Adjacency leaving_, entering_;
};

} // namespace fuselens::passes
