#pragma once

#include "core/rewrite/rewriter.h"

#include <vector>

namespace fuselens::passes {

/// Makes one fusion group of the operators among `nodes`, whatever they are. Nodes that stand among them and depend on
/// them move below the group. Returns the Step to commit. Throws an Error that says why, having changed nothing, if the
/// group would not mean what they do.
Step fuseSelection(Rewriter& rewriter, std::vector<NodeId> nodes);

} // namespace fuselens::passes
