#pragma once

#include "core/ir/type.h"

#include <string>
#include <string_view>

/// The types that torch.fx prints: "f32[2, s0]", "f32[16][1]cpu", "Sym(u0 >= 0)", "torch.Tensor".
namespace fuselens::formats::fx {

/// An annotation that says nothing of use, such as typing.Optional[int], gives an unknown type.
Type typeOfAnnotation(std::string_view text);
/// Empty for a type that has none.
std::string annotationOf(const Type& type);

/// A number, "?" or a symbolic expression.
Extent extentOf(std::string_view text);

} // namespace fuselens::formats::fx
