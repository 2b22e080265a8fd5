#pragma once

#include "core/rewrite/edit.h"

#include <string>
#include <vector>

namespace fuselens {

/// A labelled line of a Step's working: {"Renaming", "i→a, j→b"}.
struct Detail {
    std::string label;
    std::string text;
};

/// A word to show on a node of the picture before a Step: "start", "terminal".
struct Mark {
    NodeId node;
    std::string label;
};

/// One local change to a graph, whoever made it: a built-in pass, the user's own compiler, or the user.
struct Step {
    Symbol pass{};
    std::string title{};   ///< For a list: "conv1 + bn1 + relu".
    std::string summary{}; ///< What happened: "Fused conv2d, batch_norm and relu."
    std::string why{};     ///< Why that was legal: "Each result had exactly one use, so nothing else can see it."

    /// Nodes that left their block, in program order. A fused node's members keep their ids inside its body.
    std::vector<NodeId> consumed{};
    /// Nodes that came into the block.
    std::vector<NodeId> produced{};
    /// Nodes that stayed, with another operator, argument, operand, type or place.
    std::vector<NodeId> changed{};

    std::vector<Detail> details{};
    std::vector<Mark> marks{};
    Symbol ignoredGuard{}; ///< The guard that would have refused this Step, had it not been switched off.
    std::vector<Edit> edits{};

    void redo(Graph& graph) const;
    void undo(Graph& graph) const;
};

/// All that some Edits touch, for updating an analysis. Sorted and distinct; some ids may no longer be in the graph.
struct Footprint {
    std::vector<NodeId> nodes;   ///< Inserted, removed, moved or changed.
    std::vector<ValueId> values; ///< Edited, or with another producer or other uses.
    std::vector<BlockId> blocks; ///< Those that the nodes were in or are in.
};

Footprint footprintOf(const std::vector<Edit>& edits);

/// A near miss: a match that a named guard stopped.
struct Remark {
    Symbol pass{};
    Symbol guard{};
    std::vector<NodeId> nodes{}; ///< The candidates.
    NodeId blame{};
    std::string message{};
};

} // namespace fuselens
