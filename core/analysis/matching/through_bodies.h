#pragma once

#include "core/analysis/matching/pairing.h"

namespace fuselens::analysis {

/// Pairs the values of two paired blocks that are computed alike, where a fusion or a function hides that on one side.
/// Names count for nothing, so it survives the renaming and duplication that XLA's fusion does. The blocks' inputs must
/// have been paired.
void pairThroughBodies(const Graph& before, BlockId old, const Graph& after, BlockId now, Pairing& pairing);

/// The members of a fused node that compute, from values that the earlier graph has, one that it does not have. The two
/// graphs must share their ids, as those of a Trace do.
std::vector<NodeId> strayMembers(const Graph& before, const Graph& after, NodeId fused);

} // namespace fuselens::analysis
