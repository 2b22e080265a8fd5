#pragma once

#include "core/ir/graph.h"

#include <cstdint>

namespace fuselens::testing {

/// What a random program has most of.
enum class Theme : std::uint8_t { Mixed, Pointwise, Einsums, Scalars, Layers, Encrypted };

/// A small sound program that can be evaluated. It has shared and repeated operands, in-place writes, views, integers
/// and broadcasting; an encrypted one is in Concrete's dialect, and has floats between integers instead.
Graph randomProgram(Theme theme, unsigned seed);

} // namespace fuselens::testing
