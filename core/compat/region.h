#pragma once

#include "core/analysis/types.h"

#include <array>
#include <set>

namespace fuselens::eval {

/// The part of a graph on which one Step can be checked: nodes to run, before it and after it, and the places where
/// their results reach nodes that do not run.
class Region {
public:
    static constexpr std::size_t before = 0, after = 1;

    /// An operand of a node that is on both sides and runs on neither.
    struct Probe {
        Use use;
        std::array<ValueId, 2> values;
    };

    /// What one side has to do, in order.
    struct Side {
        std::vector<NodeId> nodes;
        std::set<ValueId> boundary; ///< Computed outside the region, and so to be made up.
    };

    /// Starts as small as can be: a node that only got other operands is probed rather than run.
    /// Both graphs must outlive it. It and its methods throw Unevaluable where it would grow past a few thousand nodes.
    Region(const Graph& graphBefore, const Graph& graphAfter, const Step& step);

    /// Runs the rewired nodes too, and all that lies between touched nodes. Returns whether that added any.
    bool widen();
    /// Takes in the producers of the boundary, which may guarantee something that random values lack.
    bool deepen();

    const Graph& graph(std::size_t side) const { return *graphs_[side]; }
    const Side& side(std::size_t side) const { return sides_[side]; }
    const std::vector<Probe>& probes() const { return probes_; }
    BlockId block() const { return block_; }
    /// Whether anything in it writes in place, so that order matters and so do the final contents of its operands.
    bool hasWrites() const { return hasWrites_; }

private:
    void findBlock(const std::vector<NodeId>& touched);
    void addAliases();
    void addBetween(const Graph& graph);
    void settle();
    void findProbes();
    Side plan(std::size_t side) const;
    bool holds(std::size_t side, NodeId node) const;
    NodeId pullable(ValueId value) const;
    void add(NodeId node);

    std::array<const Graph*, 2> graphs_;
    BlockId block_;
    std::set<NodeId> members_, pulled_, rewired_;
    bool hasWrites_ = false;
    std::vector<Probe> probes_;
    std::array<Side, 2> sides_;
};

} // namespace fuselens::eval
