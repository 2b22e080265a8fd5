#pragma once

#include "core/base/progress.h"
#include "core/layout/layered_graph.h"

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace fuselens::layout {

/// fuselens-layout-worker, beside the running program or in ../libexec/fuselens.
std::string defaultWorkerProgram();

struct WorkerSettings {
    std::string program = defaultWorkerProgram();
    std::chrono::milliseconds timeLimit{5000}; ///< For one band.
    std::size_t most = 0;                      ///< 0 means one for each core, up to four.
};

/// Processes that run Graphviz, which is not safe in threads and can crash or hang. They start when first needed and
/// stay; one that dies or overruns is replaced. For one thread at a time.
class WorkerPool {
public:
    explicit WorkerPool(WorkerSettings settings);
    ~WorkerPool();

    struct Answers {
        std::vector<std::optional<Positions>> positions; ///< For each graph; nothing where its worker failed.
        std::string failure;                             ///< "it ran past its time limit"
    };

    /// After three failures in a row it stops asking, so a hopeless worker costs little.
    Answers place(const std::vector<LayeredGraph>& graphs, const Progress& progress);

    std::vector<int> processIds() const;

private:
    class Worker;
    class Batch;

    WorkerSettings settings_;
    std::vector<std::unique_ptr<Worker>> idle_;
};

} // namespace fuselens::layout
