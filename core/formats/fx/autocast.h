#pragma once

#include "core/ir/graph_builder.h"

namespace fuselens::formats::fx {

/// Gives ops::autocastKey to each node under torch.autocast: from an `_enter_autocast` up to its `_exit_autocast`,
/// in the body of a `wrap_with_autocast`, or anywhere in a graph that Dynamo captured under it.
void markAutocast(GraphBuilder& builder);

} // namespace fuselens::formats::fx
