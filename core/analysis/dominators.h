#pragma once

#include "core/ir/ids.h"

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

namespace fuselens::analysis {

/// The dominator tree of a data-flow graph under a virtual root, built in topological order. A node dominates another
/// if it lies on every path to it from the root. Adding a node costs a logarithm for each of its predecessors.
class Dominators {
public:
    /// Every predecessor must have been added. A node with none hangs from the root.
    void add(NodeId node, std::span<const NodeId> predecessors);

    bool contains(NodeId node) const { return places_.contains(node); }
    /// The nearest strict dominator; no id for the root.
    NodeId immediate(NodeId node) const { return entries_[entries_[places_.at(node)].parent].node; }

private:
    struct Entry {
        NodeId node;
        std::uint32_t parent = 0;
        std::uint32_t jump = 0; ///< A farther ancestor, spaced so that any ancestor is a logarithm of hops away.
        std::uint32_t depth = 0;
    };

    std::uint32_t commonAncestor(std::uint32_t a, std::uint32_t b) const;

    std::vector<Entry> entries_{Entry{}};
    std::unordered_map<NodeId, std::uint32_t> places_;
};

} // namespace fuselens::analysis
