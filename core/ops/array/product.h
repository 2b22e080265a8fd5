#pragma once

#include "core/ops/array/array.h"

#include <optional>
#include <string_view>

namespace fuselens::ops {

/// torch.matmul: vectors, matrices and broadcast batches, of one dtype.
Array matmul(const Array& a, const Array& b);
/// input times the transposed weight, plus bias.
Array linear(const Array& input, const Array& weight, const std::optional<Array>& bias);
/// Contracts two operands at a time, in a cheap order.
Array einsum(std::string_view equation, const Arrays& operands);
Array tensordot(const Array& a, const Array& b, const Ints& axesOfA, const Ints& axesOfB);

} // namespace fuselens::ops
