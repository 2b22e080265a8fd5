#pragma once

#include "core/eval/comparison.h"
#include "core/trace/cursor.h"

namespace fuselens::trace {

/// Compares the outputs of two dumps. A difference counts only if it cannot come from weights that the dumps leave out,
/// since a pass that folds one weight into another changes them unseen. Throws only Cancelled.
eval::Comparison compareDumps(const Graph& before, const Graph& after, const eval::Inputs& inputs,
                              const Progress& progress = {});

/// Whether the Step that led to the cursor kept the values, given the pipeline's inputs. In a stage that is judged as a
/// whole, this is the verdict on all of that stage, so ask once for it. Throws only Cancelled.
eval::Comparison verifyStep(const Cursor& cursor, const Progress& progress = {});

/// Checks each Step from index `first` on, and hands over each verdict as it is reached.
void verifySteps(const std::shared_ptr<const Trace>& trace, std::size_t first, const Progress& progress,
                 const std::function<void(std::size_t index, const eval::Comparison&)>& onVerdict);

} // namespace fuselens::trace
