#pragma once

#include "core/formats/mlir/parser.h"
#include "core/ir/attribute.h"

/// Types and attributes. What is not understood is kept as it is spelled.
namespace fuselens::formats::mlir {

/// Scalars, tensors and memrefs all become tensors, which only their spelling tells apart.
Type typeOf(std::string_view text, const Module& module);
/// Throws Error if too little is known of the type.
std::string typeText(const Type& type);
/// "f32" for "tensor<4xf32>", and for "f32".
std::string_view elementTypeOf(std::string_view type);
/// The type with other elements.
std::string withElements(std::string_view type, std::string_view element);

/// "%u3" becomes an Operand. An enumerator loses its dialect, and an affine map its keyword.
Attribute attributeOf(std::string_view text, const Module& module);
/// The entries between the braces of a dictionary. The fields of a structure such as `#stablehlo.dot<…>` are entries
/// too.
void readEntries(std::string_view text, const Module& module, Arguments& entries);

/// From "1.5", "dense<[1, 2]>" or "dense_resource<name>". A splat gives a tensor of rank 0. Nothing if it is not
/// understood.
std::optional<Tensor> elementsOf(std::string_view text, const Type& type, const Module& module);
std::string elementsText(const Tensor& tensor);

} // namespace fuselens::formats::mlir
