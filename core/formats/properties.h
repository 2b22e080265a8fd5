#pragma once

#include "core/ir/graph.h"

#include <map>
#include <string>
#include <vector>

/// What a file says of a model, a node or a tensor, beyond what the IR holds.
namespace fuselens::formats {

struct Property {
    std::string label, text;
};

/// The dialect and name; for ONNX also the opsets, producer, versions, description and metadata.
std::vector<Property> propertiesOf(const Graph& graph);

/// For a dialect whose own tools count them: how often each opcode occurs, a shared function counting once.
std::optional<std::map<std::string, std::size_t>> spellingCounts(const Graph& graph);

/// The frames that led to the node, the innermost first, each as Node::source words it.
std::vector<std::string> sourceStackOf(const Graph& graph, const Node& node);

/// The key in Node::declared of a Python stack trace, as Text.
inline constexpr std::string_view stackTraceKey = "stack-trace";

/// As the file prints them with a type; empty where it does not.
struct Placement {
    std::string strides, device;
    std::string layout{}; ///< HLO's order of dimensions, or all of an MLIR type.
};
Placement placementOf(const Type& type);

} // namespace fuselens::formats
