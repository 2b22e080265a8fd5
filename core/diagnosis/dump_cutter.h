#pragma once

#include "core/analysis/effects.h"
#include "core/diagnosis/bisect.h"
#include "core/diagnosis/slice.h"

#include <array>

namespace fuselens::trace {

/// Chooses the parts of two dumps that show a fault. With no pass to run again, the parts must be such that a correct
/// rewrite would have made them agree: they begin and end only at values that mean the same in both graphs.
class DumpCutter {
public:
    struct Cut {
        std::array<Slice, 2> slices{};  ///< Of the earlier graph and of the later, still without their inputs.
        std::vector<ValueId> borders{}; ///< The values of the earlier graph that are to be inputs of both.
    };

    /// All three must outlive it.
    DumpCutter(const State& before, const State& after, const BadStep& bad);

    /// The smallest first. Whether one still shows the fault is for the caller to try.
    std::vector<Cut> cuts() const;

private:
    /// A value of the earlier graph, and the one that the later graph has in its place.
    using Handover = std::array<ValueId, 2>;
    using Nodes = std::unordered_set<NodeId>;

    const Graph& graph(std::size_t side) const { return states_.at(side)->graph; }
    bool isKept(NodeId node) const;
    std::optional<Handover> handoverAt(ValueId value, std::size_t side) const;
    std::vector<Handover> handoversBelow(NodeId node, std::size_t side, std::size_t most) const;
    bool isBorder(ValueId value, const Nodes& inside) const;
    Cut cutTo(std::array<std::vector<ValueId>, 2> outputs, const Nodes* inside) const;
    NodeId movedOperator(const Cut& cut, std::size_t side, bool downstream) const;
    Cut closedCut(Handover end) const;

    std::array<const State*, 2> states_;
    const BadStep& bad_;
    std::array<analysis::Effects, 2> effects_;
    Nodes involved_;                    ///< What the finding names.
    std::vector<ValueId> suspectState_; ///< What those write, or are.
};

} // namespace fuselens::trace
