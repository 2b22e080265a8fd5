#pragma once

#include "core/ops/array/array.h"

#include <string_view>

namespace fuselens::ops {

/// An ONNX activation by name, as recurrent layers and onnxruntime's fused operators give it. No name is the identity.
Array activate(const Array& input, std::string_view name, const Reals& parameters);
Array gelu(const Array& input, bool approximate);

} // namespace fuselens::ops
