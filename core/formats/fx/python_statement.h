#pragma once

#include "core/formats/text/literal_parser.h"

/// The right-hand sides of the Python that torch.fx generates, each of which is one node.
namespace fuselens::formats::fx {

/// Reads a call, an operator, a subscript or an attribute into a node with no results. A call of `self.a.b` is a
/// Form::Module, and `self.a.b` alone a Parameter. A name or literal alone gives a Constant with that one argument.
Node parseExpression(Scanner& scanner, ValueTable& values);

/// Reads "x[i] = v" or "x += v" after `target`, which is x; nothing if neither is there.
std::optional<Node> parseUpdate(Scanner& scanner, ValueTable& values, std::string_view target);

} // namespace fuselens::formats::fx
