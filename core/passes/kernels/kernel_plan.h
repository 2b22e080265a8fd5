#pragma once

#include "core/passes/context.h"
#include "core/passes/kernels/loop_nest.h"

namespace fuselens::passes {

/// Which nodes of one block fuse-kernels puts together. Views are left out: they follow their readers.
class KernelPlan {
public:
    static constexpr std::string_view wouldCycle = "would-cycle", tooLarge = "too-large",
                                      mutationBetween = "mutation-between";
    static constexpr std::size_t mostOperators = 128;

    struct Kernel {
        std::vector<NodeId> nodes;      ///< In program order.
        std::vector<NodeId> recomputed; ///< Those that other kernels have too.
        Rows rows;
    };

    KernelPlan(Context& context, BlockId block);

    /// Those of two nodes or more, in an order in which they can run.
    std::vector<Kernel> kernels() const;
    /// One for each two kernels of which the second reads the first.
    std::vector<Refusal> refusals() const;
    /// Whether the node has to keep its place among writes, draws and other effects.
    bool isPinned(NodeId node) const { return pinned_.contains(node); }

private:
    using Index = std::uint32_t;
    using Indices = std::vector<Index>;

    struct Vertex {
        Work work;
        std::vector<int> producers{}; ///< For each Read; -1 for a value from outside the block.
        Indices users{};              ///< Also those that only have to come later.
        Indices earlier{};
        Indices clusters{};
        std::size_t mode = 0; ///< How many markers of autocast and the like come before it.
        bool isRecomputed = false;
        NodeId writer{}; ///< What keeps it outside, by writing in place what it reads or makes.
    };
    struct Cluster {
        Indices members; ///< Sorted. Empty once it has gone into another.
        Index place = 0;
    };

    void addVertices(BlockId block);
    bool isFusible(Index cluster) const;
    Indices neighbours(Index cluster, bool later) const;
    std::vector<LoopNest::Member> membersOf(const Indices& vertices) const;
    bool isStored(Index vertex, const Indices& among) const;
    double trafficOf(const Indices& vertices) const;
    /// The clusters that `from` leads to, or that lead to it, short of `to`. `detour` gets one that joins the two.
    Indices reachedFrom(Index from, Index to, std::optional<Index>& detour) const;
    std::optional<Refusal> objection(Index first, Index second, Indices& merged, Indices& dependents) const;
    bool tryMerge(Index a, Index b);

    void inlineProducers();
    void recompute();
    void tryRecomputing(Index cluster);
    bool joinNeighbours();

    Context& context_;
    std::vector<Vertex> vertices_;
    std::vector<Cluster> clusters_;
    std::unordered_set<NodeId> pinned_;
};

} // namespace fuselens::passes
