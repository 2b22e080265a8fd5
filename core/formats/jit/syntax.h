#pragma once

#include "core/formats/text/scanner.h"
#include "core/ir/node.h"

/// The parts of a line of JIT text, both ways.
namespace fuselens::formats::jit {

/// Keys in Node::declared of text that the functions below would not print as the file did.
inline constexpr std::string_view printedAttributesKey = "printed", printedScalarsKey = "printed-scalars",
                                  printedScopeKey = "printed-scope";

/// "Float(2, *, device=cpu)", "Double(3!, 2)", "int[]", "(Tensor, int)", "Handle"
Type typeOf(std::string_view text);
std::string typeText(const Type& type, Dialect dialect);

/// From the text between a node's square brackets. A Constant's value takes the kind that its `type` gives it.
Arguments attributesOf(Scanner text, const Node& node, const Type& type);
/// Of the node's named arguments, but for a Python op's scalars.
std::string attributesText(const Node& node);
Arguments attributesIn(const Node& node);

/// From the text between the round brackets after a Python op's name.
Attribute scalarsOf(Scanner text);
std::string scalarsText(const Attribute& scalars);

/// "__module.a/__module.a.b" is "a.b".
Symbol scopeOf(std::string_view text);
std::string scopeText(Symbol scope);

} // namespace fuselens::formats::jit
