#pragma once

#include "core/analysis/types.h"
#include "core/eval/comparison.h"
#include "core/eval/interpreter.h"

/// Value checks. What cannot be evaluated is "not checked", with the reason; only Cancelled is thrown.
namespace fuselens::eval {

/// Judges one Step outside a Trace, as judge::Judge does within one. `types` are those of `before`.
Comparison checkStep(const Graph& before, const Graph& after, const Step& step, const analysis::Types& types,
                     const Inputs& inputs, const Progress& progress = {});

/// Runs two graphs on the same inputs and compares their outputs; `node` is the producer of the first that differs.
/// Inputs pair off by name, or else by position. All of `before` is observed ahead of any of `after`.
Comparison compareGraphs(const Graph& before, const Graph& after, const Inputs& inputs, const Progress& progress = {},
                         const Observer& observeBefore = {}, const Observer& observeAfter = {});

} // namespace fuselens::eval
