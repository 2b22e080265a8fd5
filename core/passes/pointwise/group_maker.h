#pragma once

#include "core/passes/pointwise/group_plan.h"
#include "core/rewrite/outline.h"

namespace fuselens::passes {

/// Carries out the plan for one block, with a Step for each group and a sound graph after each.
void makeGroups(Context& context, Inliner& inliner, GroupPlan& plan);

} // namespace fuselens::passes
