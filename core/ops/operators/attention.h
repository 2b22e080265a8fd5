#pragma once

#include "core/ops/array/array.h"

/// What the standard attention operators share with onnxruntime's.
namespace fuselens::ops {

/// From [batch, sequence, heads * size] to [batch, heads, sequence, size].
Array splitHeads(const Array& array, Dim heads);
Array joinHeads(const Array& array);
/// Repeats each head of keys or values for the query heads that share it.
Array sharedHeads(const Array& heads, const Array& query);
/// Turns as many pairs of each head's first elements as there are angles, and keeps the rest.
Array rotated(const Array& heads, const Array& cos, const Array& sin, bool interleaved);

} // namespace fuselens::ops
