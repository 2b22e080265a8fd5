#pragma once

#include "core/ops/args.h"
#include "core/ops/array/window.h"

/// What convolution, pooling and padding share.
namespace fuselens::ops {

/// From "stride", "dilation", "ceil_mode", and either PyTorch's "padding" or ONNX's "pads" and "auto_pad".
Window windowFrom(const Args& args, const Array& input, Dims kernel, const Ints& defaultStride = {});

/// Pads by "constant", "reflect", "replicate" or "circular", or ONNX's "edge" or "wrap". An amount for each axis.
Array padBy(std::string_view mode, const Array& input, const Dims& before, const Dims& after, const Array& value);

} // namespace fuselens::ops
