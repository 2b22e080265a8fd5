#include "core/layout/engine.h"

namespace fuselens::layout {
namespace {

constexpr std::size_t mostCached = 4096;

} // namespace

Engine& Engine::shared()
{
    static Engine engine;
    return engine;
}

Engine::Solutions Engine::solve(std::span<const BandProblem> problems, const Progress& progress, std::string& notice)
{
    std::unique_lock lock(mutex_, std::defer_lock);
    while (!lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(20)))
        progress.check();
    if (cache_.size() > mostCached)
        cache_.clear();

    Solutions solutions(problems.size());
    std::map<BandProblem, std::vector<std::size_t>> wanted;
    for (std::size_t i = 0; i < problems.size(); ++i) {
        if (const auto cached = cache_.find(problems[i]); cached != cache_.end())
            solutions[i] = cached->second;
        else
            wanted[problems[i]].push_back(i);
    }
    std::vector<LayeredGraph> graphs;
    for (const auto& [problem, askers] : wanted) {
        progress.check();
        graphs.push_back(layer(problem));
    }
    requestCount_ += graphs.size();
    const WorkerPool::Answers answers = pool_.place(graphs, progress);

    for (std::size_t i = 0; const auto& [problem, askers] : wanted) {
        progress.check();
        const std::optional<Positions>& placed = answers.positions[i];
        const auto solution = std::make_shared<const BandSolution>(
            solutionOf(problem, graphs[i], placed ? *placed : placePlainly(graphs[i])));
        if (placed)
            cache_.emplace(problem, solution);
        for (const std::size_t asker : askers)
            solutions[asker] = solution;
        ++i;
    }
    if (!answers.failure.empty())
        notice = "Graphviz failed (" + answers.failure + "), so part of the picture has a plainer layout.";
    return solutions;
}

std::size_t Engine::requestCount() const
{
    const std::scoped_lock lock(mutex_);
    return requestCount_;
}

std::vector<int> Engine::workerProcessIds() const
{
    const std::scoped_lock lock(mutex_);
    return pool_.processIds();
}

} // namespace fuselens::layout
