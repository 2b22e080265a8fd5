#pragma once

#include "core/ops/array/array.h"

#include <optional>

/// How PyTorch lays tensors out in memory. The arrays here have elements, unless it is said otherwise.
namespace fuselens::ops {

enum class MemoryFormat : std::uint8_t { Contiguous, Preserve, ChannelsLast };

/// Strides that show the same elements under `wanted` without moving them, if there are any.
std::optional<Ints> viewStrides(const Ints& shape, const Ints& strides, const Ints& wanted);

/// Whether the elements fill one stretch of memory, each in a place of its own.
bool isDense(const Array& array);
/// Whether an axis has the stride 0, as after expand.
bool isExpanded(const Ints& shape, const Ints& strides);
/// Whether two dense arrays share some elements, other than by lying exactly on one another.
bool overlapsInPart(const Array& a, const Array& b);

/// ChannelsLast where the strides of a tensor of rank 4 or 5 come in that order, and otherwise Contiguous.
MemoryFormat suggestedFormat(const Array& array);
/// For Contiguous and ChannelsLast.
Ints stridesIn(MemoryFormat format, const Ints& shape);
/// Those of an elementwise result: the first operand to tell two axes apart decides their order.
Ints elementwiseStrides(const Ints& shape, const Arrays& operands);
/// Those of a copy that preserves the format.
Ints preservedStrides(const Array& array);

/// Whether its elements lie as `strides` say. The stride of an axis of one element says nothing.
bool liesAs(const Array& array, const Ints& strides);
/// `array` with these strides, which must not be negative: a view if it lies so already, and otherwise a copy.
Array withStrides(const Array& array, const Ints& strides);

/// A copy with the same strides and offset, in a copy of all the storage. An expanded array becomes dense instead.
Array copyWithStorage(const Array& array);

} // namespace fuselens::ops
