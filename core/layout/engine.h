#pragma once

#include "core/layout/band_problem.h"
#include "core/layout/worker_pool.h"

#include <map>
#include <mutex>

namespace fuselens::layout {

/// Solves bands with Graphviz, and remembers the answers. Any thread may call it; calls take turns.
class Engine {
public:
    explicit Engine(WorkerSettings settings = {}) : pool_(std::move(settings)) {}

    /// The one that the program uses.
    static Engine& shared();

    using Solutions = std::vector<std::shared_ptr<const BandSolution>>;

    /// Where a worker fails, the band is placed plainly and `notice` is set to a sentence that says so.
    Solutions solve(std::span<const BandProblem> problems, const Progress& progress, std::string& notice);

    /// How many bands have been sent to workers.
    std::size_t requestCount() const;
    std::vector<int> workerProcessIds() const;

private:
    mutable std::timed_mutex mutex_;
    WorkerPool pool_;
    std::map<BandProblem, std::shared_ptr<const BandSolution>> cache_;
    std::size_t requestCount_ = 0;
};

} // namespace fuselens::layout
