#pragma once

#include "core/formats/onnx_text/messages.h"

namespace fuselens::formats::onnx_text {

/// onnx.printer leaves out a function's attributes that have defaults. A call that relies on one has no known meaning,
/// so this removes such a function, with a notice.
void dropFunctionsWithoutDefaults(onnx::ModelProto& model, TextDump& dump);

} // namespace fuselens::formats::onnx_text
