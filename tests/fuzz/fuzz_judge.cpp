#include "core/judge/judge.h"
#include "core/sources/stages.h"
#include "tests/fuzz/graph_pairs.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    using namespace fuselens;
    return fuzzing::withPair(data, size, [](const fuzzing::GraphPair& pair) {
        const auto before = std::make_shared<const Graph>(pair.before);
        trace::Pipeline pipeline{.input = before};
        pipeline.stages = {trace::dumpStage("there", std::make_shared<const Graph>(pair.after)),
                           trace::dumpStage("back", before)};
        pipeline.inputs.memoryLimit = 1U << 20U;
        pipeline.judging.effort = trace::Effort::Quick;
        const auto trace = std::make_shared<const trace::Trace>(std::move(pipeline));
        judge::Judge judge(trace);
        const eval::Comparison there = judge.ofSteps(0, trace->runs().front().end);
        const eval::Comparison back = judge.between(0, trace->stepCount());
        require(!back.different(), "a graph is the same as itself", pair);
        for (const std::string& reason : {there.reason, back.reason, trace->runs().front().failure})
            require(reason.find("internal error") == std::string::npos, "there is no " + reason, pair);
    });
}
