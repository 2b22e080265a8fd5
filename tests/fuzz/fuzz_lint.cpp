#include "core/analysis/types.h"
#include "core/lint/linter.h"
#include "tests/fuzz/graph_pairs.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    using namespace fuselens;
    return fuzzing::withPair(data, size, [](const fuzzing::GraphPair& pair) {
        Graph graph = pair.before;
        analysis::Types types(graph);
        lint::Linter updated(graph, types);
        pair.step.redo(graph);
        updated.update(pair.step.edits, types.update(graph, footprintOf(pair.step.edits)));
        require(updated.findings().all(graph) == lint::Linter(graph, types).findings().all(graph),
                "updated findings are those of a fresh start", pair);
    });
}
