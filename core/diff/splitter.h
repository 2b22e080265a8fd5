#pragma once

#include "core/diff/rewrites.h"

namespace fuselens::trace {

/// The nodes that differ, in connected sets, from the top of the graph down. Nodes that only moved are in none.
std::vector<Rewrite> connectedRewrites(const Difference& difference);

} // namespace fuselens::trace
