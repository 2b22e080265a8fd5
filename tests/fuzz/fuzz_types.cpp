#include "core/analysis/cost.h"
#include "core/analysis/types.h"
#include "core/ir/traversal.h"
#include "tests/fuzz/graph_pairs.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    using namespace fuselens;
    return fuzzing::withPair(data, size, [](const fuzzing::GraphPair& pair) {
        analysis::Types updated(pair.before);
        analysis::costOf(pair.before, updated);
        analysis::liveMemory(pair.before, updated);
        updated.update(pair.after, footprintOf(pair.step.edits));
        const analysis::Types fresh(pair.after);
        analysis::costOf(pair.after, fresh);
        analysis::liveMemory(pair.after, fresh);
        for (const NodeId node : allNodes(pair.after)) {
            for (const ValueId value : pair.after.node(node).results)
                require(updated.of(value) == fresh.of(value), "updated types are those of a fresh start", pair);
        }
    });
}
