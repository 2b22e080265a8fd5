#pragma once

#include "core/analysis/types.h"
#include "core/eval/inputs.h"
#include "core/rewrite/step.h"

#include <array>
#include <set>

namespace fuselens::judge {

/// Indexes of what there is one of for each graph.
inline constexpr std::size_t before = 0, after = 1;
inline constexpr std::array<std::size_t, 2> sides{before, after};

/// Two graphs of one Trace, in which a node or value that both have has one id.
struct Change {
    std::array<Graph, 2> graphs;
    std::array<analysis::Types, 2> types;
    const eval::Inputs& inputs;
    bool hasWrites = false; ///< Whether either graph writes in place.
    /// Whether a missing shape may be guessed. That suits a pass whose rule holds for any shape, but not a dump.
    bool mayAssumeShapes = false;
    std::set<NodeId> lackingKernels{}; ///< Shared calls that turned out to be beyond the interpreter.

    /// Whether the node is the same call in the same block of both graphs, whatever operands it reads.
    bool isShared(NodeId node) const;
    /// Whether the call is random, unknown or has no kernel, so that its results have to be made up.
    bool cannotRun(std::size_t side, NodeId node) const;
    /// Whether something in each graph makes the value.
    bool isInBoth(ValueId value) const { return graphs[before].producer(value) && graphs[after].producer(value); }
};

/// The nodes that a Step consumed, produced or changed; with `byEdits`, all that its Edits touch.
std::vector<NodeId> touchedBy(const Step& step, bool byEdits = true);

/// Whether the node, or one in its bodies, writes in place or updates state.
bool writes(const Graph& graph, NodeId node);
/// Linear.
bool hasWrites(const Graph& graph, const analysis::Types& types);

/// Whether two calls of it give different results. A dropout module counts as being in inference.
bool isDraw(const Graph& graph, NodeId node);

} // namespace fuselens::judge
