#pragma once

#include "core/analysis/types.h"

#include <cstdint>
#include <vector>

namespace fuselens::analysis {

/// What it takes to run some nodes. Costs add up, and subtract exactly below 2^53.
struct Cost {
    std::int64_t kernels = 0;
    double flops = 0;
    double matrixFlops = 0; ///< The part of `flops` in matrix products, convolutions and attention.
    double traffic = 0;     ///< Bytes read and written.
    double lookups = 0;     ///< Encrypted cells that go through a table.
    /// Nodes whose figures are missing in part, for want of a shape or of a definition.
    std::int64_t uncounted = 0;

    /// Otherwise the figures are lower bounds.
    bool complete() const { return uncounted == 0; }

    Cost& operator+=(const Cost& other);
    Cost& operator-=(const Cost& other);
    friend Cost operator+(Cost a, const Cost& b) { return a += b; }
    friend Cost operator-(Cost a, const Cost& b) { return a -= b; }
    bool operator==(const Cost&) const = default;
};

/// Of one node, with its bodies. A view is free. A fused node is one kernel, whose interior has no traffic. A branch
/// costs its dearest arm, and a loop one turn (and is not complete).
///
/// A graph's cost is the sum over its top-level nodes. So after a Step, recount ancestorIn(graph, Graph::root, n) for
/// each n in the Footprint and each n that Types::update returned.
Cost costOf(const Graph& graph, const Types& types, NodeId node);
Cost costOf(const Graph& graph, const Types& types, BlockId block = Graph::root);

/// The bytes in a tensor, or in the tensors of a tuple; nothing if a shape or dtype is not known.
std::optional<double> bytesOf(const Type& type);

/// Memory along the top-level schedule. A storage lives from its producer to the last use of any view of it; inputs,
/// parameters and outputs live throughout.
struct LiveMemory {
    std::vector<NodeId> schedule;
    std::vector<double> bytes; ///< While each node of `schedule` runs.
    double peak = 0;
    NodeId peakNode;
    bool complete = true;
};

/// Linear in the graph.
LiveMemory liveMemory(const Graph& graph, const Types& types);

} // namespace fuselens::analysis
