#pragma once

#include "core/ops/args.h"

namespace fuselens::ops {

/// Whether an argument is, or is a list with, a complex tensor or a complex literal.
bool hasComplexArgument(const Args& args);

/// Runs such a call. Rules are written for real numbers, so one that is not known to hold for complex ones is refused.
Datum applyToComplex(const Args& args);

} // namespace fuselens::ops
