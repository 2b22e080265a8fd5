#pragma once

#include "core/ops/array/array.h"

/// What the standard quantized operators share with onnxruntime's.
namespace fuselens::ops {

/// Rounds values that are already divided by their scale, adds the zero point, and saturates.
Array quantized(const Array& values, const Array& zero, DType dtype);

struct Quantized {
    Array levels, scale, zero;
};

/// To u8, with a range that just holds the input and zero.
Quantized quantizedToFit(const Array& input);

} // namespace fuselens::ops
