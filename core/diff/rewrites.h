#pragma once

#include "core/analysis/matching.h"
#include "core/rewrite/step.h"

#include <cstdint>
#include <vector>

namespace fuselens::trace {

/// Two graphs and how they match.
struct Difference {
    const Graph& before;
    const Graph& after;
    const analysis::Matching& matching;
};

/// One connected piece of a Difference, which is what a compiler did at one place. All but `moved` are in program
/// order.
struct Rewrite {
    enum class Kind : std::uint8_t {
        Fusion,        ///< Several operators became one.
        Decomposition, ///< One operator became several.
        Replacement,
        Removal,
        Insertion,
        Change,     ///< Nodes stayed, with another operator, argument or type.
        Reordering, ///< Nodes only moved.
        Move,       ///< An operator went past others, or into another block.
    };

    std::vector<NodeId> removed{}; ///< Of the earlier graph.
    std::vector<NodeId> added{};   ///< These three are of the later graph.
    std::vector<NodeId> changed{};
    std::vector<NodeId> moved{};
};

/// In an order in which they can be made one at a time: the moves, then the rest from the top of the graph down.
/// A constant or weight that several share joins none of them together, nor does a tensor that several fusions read.
std::vector<Rewrite> splitIntoRewrites(const Difference& difference);
/// All of the Difference as one.
Rewrite wholeRewrite(const Difference& difference);

Rewrite::Kind kindOf(const Difference& difference, const Rewrite& rewrite);
/// "fusion", "decomposition" and so on.
std::string_view nameOf(Rewrite::Kind kind);

/// The changed node of the later graph that has both other operands and other users; no id if there is none.
NodeId movedOperator(const Difference& difference, const Rewrite& rewrite);

/// The outputs that callers know by name and that have another: each as it was, and as it is.
std::vector<std::pair<std::string, std::string>> renamedOutputs(const Graph& before, const Graph& after);

/// A Step with the Rewrite's title, sentences and details, and neither nodes nor Edits. Like rewrites get the same
/// title.
Step describe(const Difference& difference, const Rewrite& rewrite);
/// What changed at a node of the later graph: "eps: 1e-05 → 0.001".
std::string describeChange(const Difference& difference, NodeId after);

} // namespace fuselens::trace
