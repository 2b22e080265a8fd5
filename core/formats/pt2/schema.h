#pragma once

#include "core/ir/attribute.h"

#include <string_view>

/// The enumerations and size expressions of torch's serialization schema.
namespace fuselens::formats {

DType dtypeOfSchemaCode(std::int64_t code);
/// For an argument's tag "as_scalar_type", "as_layout" or "as_memory_format": the Word "torch.float32" and so on.
Attribute wordOfSchemaCode(std::string_view tag, std::int64_t code);

/// SymPy's "Mul(Integer(2), Symbol('s0', integer=True))" as it prints: "2*s0".
std::string sizeExpression(std::string_view constructor);

/// The cells that a tensor with these strides, counted in cells, sees in `storage`. Throws Error if they are not there.
Tensor viewOf(const std::shared_ptr<const std::string>& storage, DType dtype, const Tensor::Extents& shape,
              const Tensor::Extents& strides, std::int64_t offset);

} // namespace fuselens::formats
