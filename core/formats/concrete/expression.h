#pragma once

#include "core/formats/text/scanner.h"
#include "core/formats/value_table.h"

namespace fuselens::formats::concrete {

/// Reads what stands between "%1 = " and the type, into a node with no results. `type` is unknown if the line has none.
/// Declares shortenedKey if the text leaves something out of a call.
Node readExpression(Scanner text, ValueTable& values, const Type& type);

/// Whether it is an input's name, a constant, or a call with no operands, as the first node of a graph is.
bool needsNoOperands(std::string_view expression);

} // namespace fuselens::formats::concrete
