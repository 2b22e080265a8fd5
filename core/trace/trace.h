#pragma once

#include "core/analysis/cost.h"
#include "core/base/shared_list.h"
#include "core/lint/finding.h"
#include "core/trace/pipeline.h"

#include <memory>
#include <string>
#include <vector>

/// A position is the graph after that many Steps: 0 is the input, and Step `i` leads from position `i` to `i + 1`.
namespace fuselens::trace {

/// A graph and what is known of it. A copy is a cheap snapshot that another thread may read.
struct State {
    Graph graph{GraphInfo{}};
    analysis::Types types;
    lint::Findings findings;
};

/// How things stand at one position.
struct Verdict {
    /// False between the Steps of a stage that is judged as a whole; the figures but `ops` are then those before it.
    bool judged = true;
    std::size_t ops = 0; ///< Top-level operators.
    analysis::Cost cost{};
    std::size_t errors = 0;
    std::size_t warnings = 0;
    /// The errors that were not there before this Step, or before this stage if it is judged as a whole. Those of the
    /// rule `interface` are about the Step, and are found only here. At position 0, the errors of the input.
    std::vector<lint::Finding> introduced{};
};

/// A Remark, with the names that its nodes had when it was made.
struct NotedRemark {
    Remark remark;
    std::size_t position = 0;
    std::vector<std::string> nodeNames; ///< Qualified; what passes::ForcedRemark takes.
    std::string blameName;
};

/// What one stage did.
struct StageRun {
    Stage stage;
    std::size_t begin = 0; ///< The position before it, and so the index of its first Step.
    std::size_t end = 0;   ///< The position after it.
    SharedList<NotedRemark> remarks{};
    std::string failure{}; ///< Why it stopped short; empty if it did not.

    std::size_t stepCount() const { return end - begin; }
};

/// Every Step that a Pipeline takes. Immutable, so threads may share it.
class Trace {
public:
    /// Runs the pipeline. The leading stages that `earlier` ran in the same way are taken over, Steps and all, and not
    /// run again. Throws only Cancelled.
    explicit Trace(Pipeline pipeline, const Progress& progress = {}, const Trace* earlier = nullptr);

    const Pipeline& pipeline() const { return pipeline_; }
    const State& input() const { return *checkpoints_.front().state; }
    const State& output() const { return *checkpoints_.back().state; }

    std::size_t stepCount() const { return records_.size(); }
    const Step& step(std::size_t index) const { return records_.at(index)->step; }
    /// For positions 0 to stepCount().
    const Verdict& verdict(std::size_t position) const;

    /// One for each stage of the pipeline; one that is switched off has no Steps.
    const std::vector<StageRun>& runs() const { return runs_; }
    /// The index in runs() of the stage that took a Step.
    std::size_t runOfStep(std::size_t index) const;

    /// How many leading Steps this Trace has in common with another. Nothing if their inputs differ.
    std::optional<std::size_t> sharedSteps(const Trace& other) const;

private:
    friend class Cursor;
    friend class Recorder;

    struct Record {
        Step step;
        std::vector<lint::Findings::Change> changes;
        Verdict verdict;
    };
    /// Kept at position 0, after each stage and every few hundred Steps (more in a very large graph), so that any
    /// position is near one.
    struct Checkpoint {
        std::size_t position = 0;
        std::shared_ptr<const State> state;
    };

    void takeOver(const Trace& earlier);

    Pipeline pipeline_;
    Verdict inputVerdict_;
    std::vector<std::shared_ptr<const Record>> records_;
    std::vector<StageRun> runs_;
    std::vector<Checkpoint> checkpoints_;
};

} // namespace fuselens::trace
