#pragma once

#include "core/formats/text/scanner.h"
#include "core/ir/attribute.h"

/// The pieces of HLO text that are smaller than an instruction. The readers throw SyntaxError.
namespace fuselens::formats::hlo {

/// Also skips line ends and comments.
void skipGaps(Scanner& scanner);
/// With or without its '%'.
std::string_view readName(Scanner& scanner);
/// Up to a comma, a line's end or a closing bracket, outside brackets and strings.
std::string_view readBalanced(Scanner& scanner);

bool seesType(Scanner scanner);
/// Only steps over it.
std::string_view readTypeText(Scanner& scanner);
/// The spelling keeps the layout.
Type typeOf(Scanner scanner);
std::string typeText(const Type& type);
/// From the fastest axis to the slowest; nothing if it is tiled.
std::optional<std::vector<std::int64_t>> layoutOf(const Type& type);

/// Numbers, booleans, strings, and lists of numbers in braces are understood. Anything else is a Word.
Attribute attributeOf(std::string_view text);
std::string attributeText(const Attribute& attribute);

/// Elided for "{...}"; nothing if the text is not an array of this type.
std::optional<Tensor> literalOf(std::string_view text, const Type& type);
std::string literalText(const Tensor& tensor);

/// Whether the reader works an argument out from the types or from other attributes, so that it is never written.
bool isImplied(std::string_view opcode, std::string_view argument);

} // namespace fuselens::formats::hlo
