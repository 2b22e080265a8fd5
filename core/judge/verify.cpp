#include "core/judge/verify.h"

#include "core/base/wording.h"
#include "core/judge/check.h"
#include "core/judge/hidden_weights.h"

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
    const Trace& trace = cursor.trace();
    const eval::Inputs& inputs = trace.pipeline().inputs;
    const StageRun& run = trace.runs()[trace.runOfStep(cursor.position() - 1)];
    if (run.stage.judgedAsWhole())
        return compareDumps(Cursor(cursor.sharedTrace(), run.begin).after().graph,
                            Cursor(cursor.sharedTrace(), run.end).after().graph, inputs, progress);
    return eval::checkStep(cursor.before().graph, cursor.after().graph, *step, cursor.before().types, inputs, progress);
}

void verifySteps(const std::shared_ptr<const Trace>& trace, std::size_t first, const Progress& progress,
                 const std::function<void(std::size_t, const eval::Comparison&)>& onVerdict)
{
    Cursor cursor(trace);
    for (std::size_t index = first; index < trace->stepCount();) {
        progress.check();
        const StageRun& run = trace->runs()[trace->runOfStep(index)];
        const std::size_t end = run.stage.judgedAsWhole() ? run.end : index + 1;
        cursor.seek(end);
        const eval::Comparison verdict = verifyStep(cursor, progress);
        for (; index < end; ++index)
            onVerdict(index, verdict);
    }
}

} // namespace fuselens::trace
