#pragma once

#include "core/ir/tensor.h"

#include <functional>

/// Tensor::bytes() keeps what it reads from a file for as long as the tensor lives. These keep nothing, so memory stays
/// flat however many dumps have external data. Each throws Unevaluable as bytes() does.
namespace fuselens {

/// Whether or not it has data.
std::uint64_t byteCountOf(const Tensor& tensor);

/// The tensor itself, or a copy of one that lies in a file.
Tensor inMemory(const Tensor& tensor);

/// Passes the bytes to `take` in pieces that are the same wherever the tensor lies.
void forEachPiece(const Tensor& tensor, const std::function<void(std::string_view)>& take);

bool haveSameBytes(const Tensor& a, const Tensor& b);

} // namespace fuselens
