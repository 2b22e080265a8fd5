#pragma once

#include "core/formats/onnx/tensors.h"

/// AttributeProto both ways, but for graphs, which are bodies in the IR.
namespace fuselens::formats {

bool holdsGraphs(const onnx::AttributeProto& proto);

/// Leaves the remainder in `proto`. What the IR has no kind for stays there whole, and gives a Word.
Attribute takeAttribute(onnx::AttributeProto& proto, TensorReader& tensors);
/// Whether fillAttribute() would restore `proto` from its name and `value` alone.
bool isImplied(const onnx::AttributeProto& proto, const Attribute& value);
/// `proto` holds the remainder, or just the name. Throws Error for a value that ONNX cannot express.
void fillAttribute(const Attribute& value, onnx::AttributeProto& proto, TensorWriter& tensors);

/// A number or a list of numbers, which a pass or the user may give a Constant, as the tensor that ONNX wants.
Attribute asTensor(const Attribute& value);

} // namespace fuselens::formats
