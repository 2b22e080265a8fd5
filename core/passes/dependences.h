#pragma once

#include "core/analysis/effects.h"

#include <cstdint>
#include <unordered_map>
#include <vector>

namespace fuselens::passes {

/// One node must run before another. Both go by their places in Dependences::nodes, and `from` is the lower.
struct Dependence {
    enum class Kind : std::uint8_t {
        Data,    ///< `to` reads `value`, which `from` makes.
        Storage, ///< Both touch the storage of `value`, and at least one writes it.
        Effect,  ///< Both are random, opaque or have an effect.
        Mode,    ///< One is a marker that switches autocast, no_grad or the like.
    };

    std::uint32_t from = 0, to = 0;
    Kind kind = Kind::Data;
    ValueId value{};
};

/// All that constrains the order of a block's nodes. The edges are linear in number, and sorted by `to`.
struct Dependences {
    std::vector<NodeId> nodes; ///< In program order.
    std::unordered_map<NodeId, std::uint32_t> places;
    std::vector<Dependence> edges;
};

/// Up-to-date `types` spare it from binding every node.
Dependences dependencesIn(const Graph& graph, BlockId block, const analysis::Effects& effects,
                          const analysis::Types* types = nullptr);

/// The end of a Storage dependence that writes.
NodeId writerOf(const Dependences& dependences, const Dependence& edge, const analysis::Effects& effects);

} // namespace fuselens::passes
