#pragma once

#include "core/ir/tensor.h"

#include <vector>

namespace fuselens::ops {

class Context;

/// For moving and converting elements outside any graph, which no dialect affects. It has no limit on memory.
Context plainEvaluation();

/// The cells in row-major order. Throws Unevaluable if they are elided, or are no real numbers.
std::vector<double> cellsOf(const Tensor& tensor);

/// Rounds each cell to `dtype`. Throws Unevaluable for a dtype that holds no real numbers.
Tensor tensorOf(DType dtype, Tensor::Extents shape, const std::vector<double>& cells);

/// The gap between 1 and the next number of a floating dtype; 0 for any other.
double epsilonOf(DType dtype);

} // namespace fuselens::ops
