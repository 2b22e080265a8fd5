#pragma once

#include "core/ir/graph.h"

#include <array>
#include <string_view>

namespace fuselens::bench {

enum class Outline : std::uint8_t { Layers, Irregular, Chain, Fan, Ladder, Wide };

inline constexpr std::array<std::pair<Outline, std::string_view>, 6> outlines{{
    {Outline::Layers, "layers"},       // One residual block, repeated.
    {Outline::Irregular, "irregular"}, // No two stretches alike.
    {Outline::Chain, "chain"},
    {Outline::Fan, "fan"},       // A third of the nodes read one value.
    {Outline::Ladder, "ladder"}, // Diamonds, end to end.
    {Outline::Wide, "wide"},     // 500 nodes abreast.
}};

/// A sound graph of about this many nodes, every value a square matrix.
Graph largeGraph(Outline outline, std::size_t nodes, Dialect dialect = Dialect::Fx);

} // namespace fuselens::bench
