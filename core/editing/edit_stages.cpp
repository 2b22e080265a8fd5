#include "core/editing/edit_stages.h"

namespace fuselens::trace {

std::size_t insertStageAt(std::vector<Stage>& stages, const Trace& trace, std::size_t position, Stage edit)
{
    const auto insert = [&](std::size_t index, Stage stage) {
        stages.insert(stages.begin() + static_cast<std::ptrdiff_t>(index), std::move(stage));
        return index;
    };
    if (position == 0)
        return insert(0, std::move(edit));

    const std::size_t index = trace.runOfStep(position - 1);
    const StageRun& run = trace.runs()[index];
    // An edit cannot take up where it left off, so it is never split.
    if (position < run.end && !run.stage.traits().isUsersOwn) {
        const std::size_t taken = position - run.begin;
        Stage rest = stages[index];
        rest.id.clear();
        if (rest.stepLimit)
            *rest.stepLimit -= taken;
        stages[index].stepLimit = taken;
        insert(index + 1, std::move(rest));
    }
    return insert(index + 1, std::move(edit));
}

void removeStage(std::vector<Stage>& stages, std::size_t index)
{
    const auto next = stages.erase(stages.begin() + static_cast<std::ptrdiff_t>(index));
    if (next == stages.begin() || next == stages.end())
        return;
    Stage& first = *std::prev(next);
    Stage rest = *next;
    rest.stepLimit = first.stepLimit;
    if (!first.stepLimit || first != rest)
        return;
    first.stepLimit = next->stepLimit ? std::optional(*first.stepLimit + *next->stepLimit) : std::nullopt;
    stages.erase(next);
}

} // namespace fuselens::trace
