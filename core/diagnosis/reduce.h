#pragma once

#include "core/diagnosis/bisect.h"
#include "core/sources/request.h"

namespace fuselens::trace {

/// A small pipeline of one stage with the same failure as a large one.
struct Reduction {
    Graph original; ///< The graph that the bad stage was given.
    std::shared_ptr<const Trace> trace;
    BadStep bad;
    std::size_t trials = 0; ///< How many smaller pipelines were run.
};

/// Shrinks the failure for as long as it stays the same: the same lint rule, values that differ, or the same crash.
/// A pass is run again on ever smaller parts of its input. Two dumps are both cut down to the whole of the guilty
/// rewrite, between values on which a correct one would agree.
/// Throws only Cancelled.
Reduction reduce(const std::shared_ptr<const Trace>& trace, const BadStep& bad, const Progress& progress = {});

/// Writes the graphs as numbered dumps, their inputs under `data`, `reproduce.sh` and, where scriptFor() has one,
/// `reproduce.py`. Returns the command in the first.
/// `request` supplies the options that the failure needs. Throws Error, without writing, if `folder` holds dumps or
/// inputs other than an earlier reproducer's.
std::string writeReproducer(const Reduction& reduction, const Request& request, const std::string& folder,
                            const Progress& progress = {});

/// `given`, with the tensors of the failure's witness in their place if that is for the whole graph.
eval::Inputs inputsShowing(const BadStep& bad, eval::Inputs given);

/// Whether two failures are of one kind.
bool isSameFailure(const BadStep& a, const BadStep& b);

} // namespace fuselens::trace
