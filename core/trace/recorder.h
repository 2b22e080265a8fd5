#pragma once

#include "core/lint/interface.h"
#include "core/lint/linter.h"
#include "core/trace/trace.h"

#include <unordered_map>

namespace fuselens::trace {

/// Runs stages on the last graph of a Trace under construction, and appends their Steps with their verdicts.
class Recorder {
public:
    Recorder(Trace& trace, const Progress& progress);

    void run(const Stage& stage);

private:
    /// Thrown through a stage that has reached its limit of Steps.
    struct LimitReached {};

    /// Works out the types, the findings and the cost of the graph from nothing.
    void analyseFromScratch();
    void perform(const StageRun& run);
    void recordJudged(const StageRun& run, Step step, const std::vector<NodeId>& retyped);
    Trace::Record pieceOfWhole(Step step);
    void judgeWhole(const StageRun& run, const lint::Findings& earlier);
    void append(const StageRun& run, Trace::Record record);
    void addCheckpoint();
    void recount(std::vector<NodeId> nodes);
    Verdict currentVerdict() const;

    Trace& trace_;
    const Progress& progress_;
    State state_;
    std::optional<lint::Linter> linter_;
    std::optional<lint::Interface> interface_;
    /// What each node that was touched since the last checkpoint adds to the cost.
    std::unordered_map<NodeId, analysis::Cost> recounted_;
    std::vector<NotedRemark> remarks_; ///< Of the stage in hand.
    analysis::Cost cost_;
    std::size_t ops_ = 0;
};

} // namespace fuselens::trace
