#include "core/trace/trace.h"

#include "core/trace/cursor.h"
#include "core/trace/recorder.h"

#include <algorithm>
#include <utility>

namespace fuselens::trace {

namespace {

/// The Steps of `run` up to `stage`'s limit, if the limit is all that differs.
std::optional<StageRun> upToLimit(const StageRun& run, const Stage& stage)
{
    Stage unlimited = stage;
    unlimited.stepLimit = run.stage.stepLimit;
    if (unlimited != run.stage || stage.judgedAsWhole() || !stage.stepLimit || *stage.stepLimit > run.stepCount())
        return std::nullopt;
    StageRun part{stage, run.begin, run.begin + *stage.stepLimit};
    part.remarks =
        std::vector(run.remarks.begin(), std::ranges::lower_bound(run.remarks, part.end, {}, &NotedRemark::position));
    return part;
}

} // namespace

Trace::Trace(Pipeline pipeline, const Progress& progress, const Trace* earlier) : pipeline_(std::move(pipeline))
{
    identify(pipeline_.stages);
    if (earlier != nullptr)
        takeOver(*earlier);
    if (!checkpoints_.empty() && runs_.size() == pipeline_.stages.size())
        return;
    Recorder recorder(*this, progress);
    for (std::size_t index = runs_.size(); index < pipeline_.stages.size(); ++index)
        recorder.run(pipeline_.stages[index]);
}

void Trace::takeOver(const Trace& earlier)
{
    const Pipeline& theirs = earlier.pipeline_;
    if (theirs.input != pipeline_.input || theirs.lintOptions != pipeline_.lintOptions)
        return;
    for (const StageRun& run : earlier.runs_) {
        const bool readsOptions = run.stage.traits().runsInProcess && run.stage.enabled;
        if (runs_.size() == pipeline_.stages.size() || (readsOptions && theirs.passOptions != pipeline_.passOptions))
            break;
        const Stage& stage = pipeline_.stages[runs_.size()];
        if (stage != run.stage) {
            if (std::optional<StageRun> part = upToLimit(run, stage))
                runs_.push_back(std::move(*part));
            break;
        }
        runs_.emplace_back(run).stage.id = stage.id;
    }
    const std::size_t steps = runs_.empty() ? 0 : runs_.back().end;
    inputVerdict_ = earlier.inputVerdict_;
    records_.assign(earlier.records_.begin(), earlier.records_.begin() + static_cast<std::ptrdiff_t>(steps));
    for (const Checkpoint& checkpoint : earlier.checkpoints_) {
        if (checkpoint.position <= steps)
            checkpoints_.push_back(checkpoint);
    }
    if (checkpoints_.back().position < steps) {
        const std::shared_ptr<const Trace> unowned(std::shared_ptr<void>(), &earlier);
        checkpoints_.push_back({steps, std::make_shared<const State>(Cursor(unowned, steps).after())});
    }
}

const Verdict& Trace::verdict(std::size_t position) const
{
    return position == 0 ? inputVerdict_ : records_.at(position - 1)->verdict;
}

std::size_t Trace::runOfStep(std::size_t index) const
{
    return static_cast<std::size_t>(std::ranges::upper_bound(runs_, index, {}, &StageRun::end) - runs_.begin());
}

std::optional<std::size_t> Trace::sharedSteps(const Trace& other) const
{
    if (pipeline_.input != other.pipeline_.input)
        return std::nullopt;
    return static_cast<std::size_t>(std::ranges::mismatch(records_, other.records_).in1 - records_.begin());
}

} // namespace fuselens::trace
