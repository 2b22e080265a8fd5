#pragma once

#include "core/ir/graph.h"
#include "core/ops/definition.h"

#include <string>
#include <vector>

namespace fuselens::trace {

/// The chief operators of one side of a rewrite, few enough for a small picture.
struct Sketch {
    struct Box {
        std::string label;
        ops::Family family = ops::Family::Unknown;
        std::size_t row = 0;
        std::vector<std::size_t> operands{}; ///< Earlier boxes that it reads, perhaps through some that are left out.
    };

    std::vector<Box> boxes{};
    std::size_t omitted = 0;
};

/// `nodes` are in program order.
Sketch sketchOf(const Graph& graph, const std::vector<NodeId>& nodes);

} // namespace fuselens::trace
