#pragma once

#include "core/formats/listing.h"
#include "core/formats/text/text_dump.h"

/// Concrete's printed graphs. An Input has its parameter's name in Node::name, and every Constant holds a Tensor.
/// "%0[1:]" is index.static(%0, slice), "(%0[1] = %2)" is assign.static(%0, 1, %2), "bits(%0)[1]" is
/// extract_bit_pattern(%0, 1), and "%1 if %0 else %2" is where(%0, %1, %2).
namespace fuselens::formats::concrete {

void read(TextDump& dump);
/// Concrete has only lookups, so a group is written as `fused.group(...)` and a pattern as `fused.pattern.NAME(...)`.
std::string write(const Graph& graph);
std::string write(const Graph& graph, const LineTags& tags);

/// The value of a constant that is printed as `text`. Elided if the text leaves cells out.
Tensor constantOf(std::string_view text, const Type& printedType);

/// The key in a Constant's `declared` list of the text that it was read from.
inline constexpr std::string_view printedKey = "printed";
/// Keys in a Call's `declared` list: a `where` was printed as a conditional; an `astype` was printed with no dtype.
inline constexpr std::string_view conditionalKey = "conditional", bareCastKey = "bare-cast";
/// The name of an argument that is added to a call of which the text leaves something out. Calls that print alike get
/// different numbers there, since they need not be equal.
inline constexpr std::string_view shortenedKey = "shortened";

} // namespace fuselens::formats::concrete
