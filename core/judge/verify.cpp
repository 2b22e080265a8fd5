#include "core/judge/verify.h"

#include "core/base/wording.h"
#include "core/judge/check.h"
#include "core/judge/hidden_weights.h"
#include "core/judge/judge.h"

#include <fmt/core.h>

namespace fuselens::trace {

eval::Comparison compareDumps(const Graph& before, const Graph& after, const eval::Inputs& inputs,
                              const Progress& progress)
{
    eval::Comparison comparison = eval::compareGraphs(before, after, inputs, progress);
    if (!comparison.different())
        return comparison;
    std::vector<std::string> unseen;
    std::ranges::set_symmetric_difference(hiddenWeights(before, inputs), hiddenWeights(after, inputs),
                                          std::back_inserter(unseen));
    if (unseen.empty())
        return comparison;
    return eval::Comparison::notChecked(
        fmt::format("the pass adds or drops weights that the dumps do not hold ({}), and may have changed others; "
                    "record the pipeline with the Python module to check it",
                    listed(unseen, 3)));
}

eval::Comparison verifyStep(const Cursor& cursor, const Progress& progress)
{
    const Step* step = cursor.step();
    if (step == nullptr)
        return eval::Comparison::notChecked("no Step comes before the input");
    const StageRun& run = cursor.trace().runs()[cursor.trace().runOfStep(cursor.position() - 1)];
    judge::Judge judge(cursor.sharedTrace());
    return run.stage.judgedAsWhole() ? judge.ofSteps(run.begin, run.end, progress)
                                     : judge.ofStep(cursor.position() - 1, progress);
}

void verifySteps(const std::shared_ptr<const Trace>& trace, std::size_t first, const Progress& progress,
                 const std::function<void(std::size_t, const eval::Comparison&)>& onVerdict)
{
    judge::Judge judge(trace);
    for (std::size_t index = first; index < trace->stepCount(); ++index) {
        progress.check();
        onVerdict(index, judge.ofStep(index, progress));
    }
}

} // namespace fuselens::trace
