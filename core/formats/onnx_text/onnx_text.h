#pragma once

#include "core/formats/listing.h"
#include "core/formats/text/text_dump.h"

/// ONNX as its libraries print it. Each reader rebuilds the model's messages, so the graph is that of the binary file
/// as far as the text goes. A tensor whose elements are not printed is elided.
namespace fuselens::formats::onnx_text {

/// The key in GraphInfo::declared of a graph whose text left out a tensor.
inline constexpr std::string_view incompleteKey = "text-omits-tensors";

/// onnx.helper.printable_graph, onnx.printer.to_text, and str() of an onnx_ir model or graph.
void read(TextDump& dump);
/// After the manner of onnx.helper.printable_graph, for a listing.
std::string writePrintable(const Graph& graph, const LineTags& tags);

/// Throws Error if the graph was read from text that left out a tensor, and so would not make a valid model.
void requireTensorValues(const Graph& graph);

} // namespace fuselens::formats::onnx_text
