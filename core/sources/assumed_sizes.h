#pragma once

#include "core/base/progress.h"
#include "core/eval/inputs.h"
#include "core/sources/bound_sizes.h"

namespace fuselens::trace {

/// A graph whose inputs have no symbolic size left, and where each number came from.
struct SizedGraph {
    Graph graph;
    Sizes declared{}, fromInputs{}, assumed{};
    bool fits = true; ///< False if no assumed sizes were found that the graph's operators accept.
};

/// For figures that need numbers. A size that the user has not bound follows from the given tensors if it can. The rest
/// are assumed: the smallest batch, 128 otherwise, and whatever the graph needs of sizes that are related.
SizedGraph withAllSizes(const Graph& graph, const eval::Inputs& inputs, const Progress& progress = {});

} // namespace fuselens::trace
