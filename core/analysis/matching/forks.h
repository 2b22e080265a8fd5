#pragma once

#include "core/analysis/matching/pairing.h"

namespace fuselens::analysis {

/// Pairs the renamed tensors that lie between fusions, where neither their producers nor their users have counterparts.
/// Such a tensor is known by being read from several places, and by the weights that went into it alone.
void pairForks(const Graph& before, const Graph& after, Pairing& pairing);

} // namespace fuselens::analysis
