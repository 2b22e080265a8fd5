#pragma once

#include "core/ops/args.h"
#include "core/ops/mlir/affine_map.h"

namespace fuselens::ops::mlir {

/// Evaluates a loop, a branch, a linalg operation or an access to one element, with all that is nested in it. Gives
/// its results, and then the buffers of its argument "writes".
Data runNest(const Args& args);

/// Of a linalg operation: one for each operand.
std::vector<AffineMap> indexingMapsOf(const Call& call);

} // namespace fuselens::ops::mlir
