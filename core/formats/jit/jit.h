#pragma once

#include "core/formats/listing.h"
#include "core/formats/text/text_dump.h"

/// PyTorch's JIT text: TorchScript IR, and its ancestor of 2017.
///
/// A Python op is "^Name" with its scalars in the argument "scalars", and a C++ op "CppOp[Name]". A group's `op` lacks
/// the number that ties it to its `with`. A constant whose cells and shape are both left out has no "value". A 2017
/// node is tuple-valued if it has a hidden id, and the Output is called "0".
namespace fuselens::formats::jit {

void read(TextDump& dump);
/// In the graph's own dialect. A pattern or lookup becomes a fusion group that has an attribute of that name.
std::string write(const Graph& graph);
std::string write(const Graph& graph, const LineTags& tags);

/// The key in Node::declared of the id that a tuple-valued 2017 node has but does not print, as Text.
inline constexpr std::string_view hiddenIdKey = "id";
/// The key in Value::declared that marks a dangling operand as such an id. It holds the name of the first result.
inline constexpr std::string_view firstSelectionKey = "tuple-of";
inline constexpr std::string_view scalarsKey = "scalars";

/// The kinds of 2017 node that its invariants single out.
enum class NodeRole : std::uint8_t { Ordinary, Param, Return, Select, PythonOp };
NodeRole roleOf(const Node& node);

} // namespace fuselens::formats::jit
