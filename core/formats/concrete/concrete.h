#pragma once

#include "core/formats/text/text_dump.h"

/// Concrete's printed graphs. An Input has its parameter's name in Node::name, and every Constant holds a Tensor.
/// "%0[1:]" is index.static(%0, slice), and "(%0[1] = %2)" is assign.static(%0, 1, %2).
namespace fuselens::formats::concrete {

void read(TextDump& dump);
/// Concrete has only lookups, so a group is written as `fused.group(...)` and a pattern as `fused.pattern.NAME(...)`.
std::string write(const Graph& graph);

/// The value of a constant that is printed as `text`. Elided if the text leaves cells out.
Tensor constantOf(std::string_view text, const Type& type);

/// The key in a Constant's `declared` list of the text that it was read from.
inline constexpr std::string_view printedKey = "printed";

} // namespace fuselens::formats::concrete
