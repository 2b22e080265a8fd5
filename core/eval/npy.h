#pragma once

#include "core/ir/tensor.h"

#include <string>

namespace fuselens::eval {

/// Reads a NumPy .npy file, in either byte order and either layout. Throws Error if it is not one, and Unevaluable if
/// it holds something other than numbers.
Tensor readNpy(const std::string& path);

/// The bytes of a .npy file. A dtype that NumPy lacks is widened: bf16 and the 8-bit floats to f32, 4-bit integers to
/// i8.
std::string npyBytes(const Tensor& tensor);

/// Whether `saved` is what npyBytes widens `dtype` to.
bool isSavedAs(DType dtype, DType saved);

} // namespace fuselens::eval
