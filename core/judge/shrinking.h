#pragma once

#include "core/judge/excerpt.h"

namespace fuselens::judge {

/// What one run of a graph takes, in elements made; a multiply-add counts as a small part of one.
double workOf(const Graph& graph, const analysis::Types& types);

/// Cuts each dimension that the excerpt only carries along, unless it is small already. One that it sums, slices or
/// indexes keeps its size, since a constant such as 1/4096 may depend on it. Returns the work of running both graphs.
double shrink(Excerpt& excerpt);

} // namespace fuselens::judge
