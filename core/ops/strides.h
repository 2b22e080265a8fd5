#pragma once

#include "core/ops/array/array.h"

namespace fuselens::ops {

/// Whether the dump prints strides with the type, be they numbers or symbols.
bool printsStrides(const Type& type);

/// The strides that a dump prints with a type, if it does and all are numbers.
std::optional<Ints> declaredStridesOf(const Type& type);

/// `array`, or a dense copy of it whose axes lie in memory in the order that `strides` gives them.
Array laidOutLike(const Array& array, const Ints& strides);

} // namespace fuselens::ops
