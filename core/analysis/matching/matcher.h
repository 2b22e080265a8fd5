#pragma once

#include "core/analysis/matching/pairing.h"
#include "core/base/progress.h"

#include <cstdint>

namespace fuselens::analysis {

/// What a pairing believes first. Either falls back on the other for the nodes that are left.
enum class Trust : std::uint8_t { Names, Structure };

/// Pairs off the blocks from the outside in, each in a fixed number of sweeps over its nodes.
Pairing pairOff(const Graph& before, const Graph& after, Trust trust, const Progress& progress);

} // namespace fuselens::analysis
