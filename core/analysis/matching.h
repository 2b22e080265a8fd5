#pragma once

#include "core/analysis/matching/pairing.h"
#include "core/base/progress.h"

#include <cstdint>
#include <string>
#include <vector>

namespace fuselens::analysis {

/// How a node differs from its counterpart. Names, scopes, source lines and types that only gain detail do not count.
struct Changes {
    bool op = false;
    bool attribute = false;
    bool type = false;
    bool operand = false;
    bool weight = false;
    bool result = false; ///< It yields other values, such as that of a node that was folded into it.
    /// It changed places with an operand; or it moved, and is an input, is random or reads what something writes.
    bool order = false;

    bool any() const { return op || attribute || type || operand || weight || result || order; }
    /// "operator", "attribute" and so on.
    std::vector<std::string> names() const;
};

/// Which nodes of two graphs are the same node, however they were renamed or renumbered. Both graphs may be broken.
///
/// Names are trusted only where they explain the difference with no more changes than structure alone does. Two nodes
/// pair off only if their blocks do. Takes near-linear time, and refers to neither graph afterwards.
class Matching {
public:
    Matching(const Graph& before, const Graph& after, const Progress& progress = {});

    /// The counterpart of a node, value or block; no id if it has none.
    template <typename Item> Item afterOf(Item before) const { return pairing_.afterOf(before); }
    template <typename Item> Item beforeOf(Item after) const { return pairing_.beforeOf(after); }

    /// For a node of the later graph; none for one that was added.
    Changes changesOf(NodeId after) const { return changes_[after.index]; }
    /// Whether a paired node of the later graph is among the fewest that must move to give the later order.
    bool moved(NodeId after) const { return moved_[after.index]; }

    // Each in program order. The removed nodes are of the earlier graph, and the rest of the later.
    const std::vector<NodeId>& kept() const { return kept_; }
    const std::vector<NodeId>& changed() const { return changed_; }
    const std::vector<NodeId>& added() const { return added_; }
    const std::vector<NodeId>& removed() const { return removed_; }

    /// Whether the graphs differ at most in names, annotations and the order of independent nodes.
    bool same() const { return changed_.empty() && added_.empty() && removed_.empty(); }

private:
    Matching(const Graph& before, const Graph& after, Pairing pairing);

    void findMoves(const Graph& before, const Graph& after, BlockId block);
    std::size_t cost() const;

    Pairing pairing_;
    std::vector<Changes> changes_;
    std::vector<bool> moved_;
    std::vector<NodeId> kept_, changed_, added_, removed_;
};

} // namespace fuselens::analysis
