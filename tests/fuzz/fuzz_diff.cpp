#include "core/diff/difference.h"
#include "core/formats/flg/flg.h"
#include "tests/fuzz/graph_pairs.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    using namespace fuselens;
    return fuzzing::withPair(data, size, [](const fuzzing::GraphPair& pair) {
        Graph graph = pair.before;
        Rewriter rewriter(graph);
        std::vector<Step> steps;
        trace::applyDifference(rewriter, pair.after, [&](Step step) { steps.push_back(std::move(step)); });
        require(formats::writeFlg(graph) == formats::writeFlg(pair.after), "the Steps lead to the later graph", pair);
        for (; !steps.empty(); steps.pop_back())
            steps.back().undo(graph);
        require(formats::writeFlg(graph) == formats::writeFlg(pair.before), "the Steps can be undone", pair);
    });
}
