#pragma once

#include "core/formats/flg/tokens.h"
#include "core/ir/type.h"

namespace fuselens::formats::flg {

/// The inverse of flgText(Type).
Type readType(Line& line, int depth = 0);

/// Fails past the limit on nesting.
void requireDepth(Line& line, int depth);

} // namespace fuselens::formats::flg
