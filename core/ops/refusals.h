#pragma once

#include "core/ops/args.h"

/// What PyTorch and ONNX refuse, although the arithmetic is well defined. Each function throws a Fault.
namespace fuselens::ops {

/// Checks the operands' dtypes against those that the operator has kernels for.
void requireAcceptedDTypes(const Args& args);

/// Whether the call refuses to write into memory that several elements share. Fills do not mind.
bool refusesExpandedTarget(const Call& call);

/// Checks that `target` can be written while the other operands are read.
void requireWritable(const Array& target, const Args& args);

/// For the PyTorch operators whose indices do not count from the end. Gives back `index`.
Array unsignedIndices(const Args& args, const Array& index);

} // namespace fuselens::ops
