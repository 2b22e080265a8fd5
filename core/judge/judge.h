#pragma once

#include "core/eval/comparison.h"
#include "core/trace/cursor.h"

#include <memory>

namespace fuselens::judge {

/// The one source of verdicts on a Trace's Steps. It remembers them, and threads may share it. Methods throw only
/// Cancelled.
class Judge {
public:
    /// It takes over what `earlier` found of the Steps that the two Traces share.
    explicit Judge(std::shared_ptr<const trace::Trace> trace, const Judge* earlier = nullptr);
    ~Judge();

    const std::shared_ptr<const trace::Trace>& trace() const;

    /// Whether the Step kept the values, under the pipeline's JudgingOptions. A Step of a dump is judged between the
    /// two dumps, since the graphs between its Steps were never meant to run.
    eval::Comparison ofStep(std::size_t index, const Progress& progress = {});
    /// The verdict on all the Steps from `begin` to `end`: the first fault, else the first that is not checked, else
    /// the first caveat.
    eval::Comparison ofSteps(std::size_t begin, std::size_t end, const Progress& progress = {});
    /// Compares the whole graphs at two positions.
    eval::Comparison between(std::size_t begin, std::size_t end, const Progress& progress = {});

    /// The graph at a position, in the order in which it will run.
    Graph runnableAt(std::size_t position) const;
    /// The first lint error that is new at a position and that no later sorting mends; null if there is none.
    const lint::Finding* newError(std::size_t position) const;

private:
    class State;
    std::unique_ptr<State> state_;
};

} // namespace fuselens::judge
