#pragma once

#include "core/formats/onnx/remainder.h"
#include "core/formats/text/text_dump.h"

/// What the three readers share.
namespace fuselens::formats::onnx_text {

/// One way to print a model.
struct Syntax {
    TextDump::Opening opens;
    /// Adds only whole nodes to `model`, so that it is of use after a SyntaxError.
    void (*parse)(TextDump& dump, Scanner& scanner, onnx::ModelProto& model);
};
extern const Syntax printableGraph, printerText, irListing;

/// Of "FLOAT" or "float16". 0 for a name that is not known.
int dataTypeNamed(std::string_view name);
/// A number, a name or an expression, or "?" or "None" for neither.
void addDimension(onnx::TensorShapeProto& shape, std::string_view text);
/// The dimensions between commas. Nothing of `shape` is left unset, even if there are none.
void setShape(onnx::TypeProto::Tensor& type, std::string_view text);
/// Gives `tensor` the data type and dimensions of `type`.
void setType(onnx::TensorProto& tensor, const onnx::TypeProto& type);
/// From numbers between commas, blanks and brackets. Leaves `tensor` as it is unless they are all there.
void setElements(onnx::TensorProto& tensor, std::string_view text);
/// From a number, a string or a list of those, as Python prints them.
void setValue(onnx::AttributeProto& attribute, const Attribute& value);
void addNewField(Message& message, NewField field, const std::string& content);

/// Calls `visit` on each of `nodes` and on those of their bodies.
void forEachNode(const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes,
                 const std::function<void(const onnx::NodeProto&)>& visit);

} // namespace fuselens::formats::onnx_text
