#pragma once

#include "core/analysis/types.h"

#include <string>

namespace fuselens::passes {

struct Pseudocode {
    std::string ranges; ///< "24 rows of 16", "384 elements"
    std::string text;
};

/// The loops of a fusion group, in a few lines after the manner of Python. Empty unless they are one loop nest.
Pseudocode pseudocodeOf(const Graph& graph, const analysis::Types& types, NodeId group);

} // namespace fuselens::passes
