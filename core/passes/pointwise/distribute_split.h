#pragma once

#include "core/passes/pointwise/group_plan.h"

namespace fuselens::passes {

/// Where a split alone reads an elementwise operator and all of its pieces feed one group, splits the operands instead
/// and repeats the operator for each piece, so that it can join that group:
///
///     s = a + b; p, q = split(s); r = p * q    =>    a0, a1 = split(a); b0, b1 = split(b); r = (a0 + b0) * (a1 + b1)
///
/// Returns whether it made any Step, which leaves `plan` out of date.
bool distributeSplits(Context& context, const GroupPlan& plan);

} // namespace fuselens::passes
