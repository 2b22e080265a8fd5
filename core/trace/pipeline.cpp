#include "core/trace/pipeline.h"

#include <unordered_set>

namespace fuselens::trace {

passes::WhyNot whyNotFused(const Pipeline& pipeline, const Graph& graph, const analysis::Types& types, NodeId a,
                           NodeId b, const Progress& progress)
{
    const passes::Question question(graph, types, a, b, pipeline.passOptions, progress);
    passes::WhyNot result = question.stake();
    std::unordered_set<const Action*> asked{nullptr};
    for (const Stage& stage : pipeline.stages) {
        if (!asked.insert(stage.action.get()).second)
            continue;
        if (std::optional<passes::Answer> answer = stage.action->whyNot(question, stage, pipeline))
            result.answers.push_back(std::move(*answer));
    }
    for (const passes::Pass& pass : passes::fusingPasses())
        result.answers.push_back(question.ask(pass));
    return result;
}

} // namespace fuselens::trace
