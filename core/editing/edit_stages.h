#pragma once

#include "core/trace/trace.h"

#include <vector>

/// Where a user's edits stand among the stages of a pipeline.
namespace fuselens::trace {

/// Inserts `edit` so that it works on the graph at `position` of `trace`, which has run the leading `stages`. In the
/// middle of a pass, that splits the pass in two. Returns the edit's index.
std::size_t insertStageAt(std::vector<Stage>& stages, const Trace& trace, std::size_t position, Stage edit);

/// Joins the halves of a pass that the stage had split.
void removeStage(std::vector<Stage>& stages, std::size_t index);

} // namespace fuselens::trace
