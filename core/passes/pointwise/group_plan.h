#pragma once

#include "core/passes/context.h"
#include "core/passes/dependences.h"
#include "core/passes/pointwise/clustering.h"

namespace fuselens::passes {

// The rule, from fuse_pointwise.cpp.

bool mayJoinGroup(Context& context, NodeId id);
/// One that can end a group.
bool isCat(Context& context, NodeId id);
/// Whether fuse-pointwise may put the node anywhere in a group: a known operator that works cell by cell on tensors.
bool isPointwise(Context& context, const ops::Call& call);

/// Which nodes of one block fuse-pointwise will group, and where each group will run.
class GroupPlan {
public:
    /// Nodes that run together, or one that stays as it is.
    struct Cluster {
        std::vector<NodeId> nodes; ///< In program order.
        bool isGroup = false;
        std::optional<Refusal> overruled{};
    };

    static constexpr std::string_view wouldCycle = "would-cycle";
    static constexpr std::string_view stage = "stage";
    static constexpr std::string_view mutationBetween = "mutation-between";
    static constexpr std::string_view notElementwise = "not-elementwise";

    GroupPlan(Context& context, BlockId block);

    /// The number of the node's cluster, if it is one that can take in producers.
    std::optional<std::uint32_t> fusibleClusterOf(NodeId node) const;
    /// Makes a Remark of each near miss, or merges its two sides if it is overruled. Returns the clusters in the order
    /// in which they are to run, without constants and attributes, which can go anywhere ahead of their users.
    std::vector<Cluster> settle();
    /// As it was when the plan was made.
    const Dependences& dependences() const { return dependences_; }
    const std::vector<NodeId>& splits() const { return splits_; }

private:
    using Index = Clustering::Index;

    std::vector<Clustering::Vertex> makeVertices();
    /// The vertex that an assertion goes along with, if it has one.
    std::optional<Index> vertexCheckedBy(NodeId id, const std::vector<Clustering::Vertex>& vertices);
    std::vector<Clustering::Edge> makeEdges(const std::vector<Clustering::Vertex>& vertices);
    Index clusterAt(std::uint32_t place) const { return clustering_.clusterOf(vertexAt_[place]); }
    Refusal explain(const Dependence& edge);
    void remarkOnSeparators();

    Context& context_;
    const Graph& graph_;
    Dependences dependences_;
    std::vector<Index> vertexAt_;           ///< For each place. A cat shares its vertex with its list.
    std::unordered_set<NodeId> passengers_; ///< Assertions, which share the vertex of what they check.
    std::vector<Dependence> crossings_;     ///< For each edge of the Clustering.
    std::vector<bool> mayEndInCat_;         ///< For each vertex.
    std::vector<NodeId> splits_;
    Clustering clustering_;
};

/// A constant or an attribute, which reads nothing and so can be moved up at will.
bool floats(const Graph& graph, NodeId node);

} // namespace fuselens::passes
