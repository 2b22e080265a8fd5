#pragma once

#include "core/base/progress.h"
#include "core/eval/comparison.h"
#include "core/eval/inputs.h"
#include "core/judge/verify.h"

#include <unordered_map>
#include <vector>

namespace fuselens::trace {

/// How far a value of the later graph is from its counterpart.
struct ValueError {
    ValueId counterpart; ///< In the earlier graph.
    eval::Comparison comparison;
    bool diverges = false;
};

/// Where two graphs part ways.
struct Divergence {
    /// For the top-level values that have a counterpart.
    std::unordered_map<ValueId, ValueError> errors{};
    /// The first diverging value from which the error goes on to an output; no id if there is none. Weights that a pass
    /// rewrote on purpose, and errors that cancel, are passed over.
    ValueId first{};

    bool isSame(ValueId value) const;
};

/// Runs two graphs of one Trace, whose `outputs` differ. A value's counterpart has its id, or is what the same node
/// read in its place. Throws only Cancelled.
Divergence findDivergence(const Graph& before, const Graph& after, const eval::Inputs& inputs,
                          const eval::Comparison& outputs, const Progress& progress = {});

} // namespace fuselens::trace
