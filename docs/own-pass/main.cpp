// A pass of one's own: x.pow(2) becomes x * x. Usage: own-pass GRAPH FOLDER, then `fuselens FOLDER`.

#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"
#include "core/rewrite/rewriter.h"
#include "core/trace/recording.h"
#include "core/trace/request.h"

#include <iostream>

using namespace fuselens;

namespace {

class SquareByMultiplying : public trace::Action {
public:
    void perform(trace::Workbench& bench) const override
    {
        const Graph& graph = bench.rewriter.graph();
        for (const NodeId id : allNodes(graph)) {
            const ops::Call call = ops::bind(graph, id);
            const ValueId base = call.operand("input");
            if (graph.dialect() != Dialect::Fx || !call.is("pow") || call.has(ops::InPlace) || !base
                || call.number("other") != 2 || !isFloat(bench.types.of(base).dtype))
                continue;

            // The product takes over the result, so its users need no change.
            Node product{.op = Symbol("torch.mul"), .results = call.node().results};
            product.addPositional(base);
            product.addPositional(base);
            bench.rewriter.update(id, std::move(product));
            bench.commit({.title = nameOf(graph, id),
                          .summary = "Replaced a square by a product.",
                          .why = "They are equal for any floating-point tensor."});
        }
    }
};

} // namespace

int main(int argc, char** argv)
try {
    if (argc != 3) {
        std::cerr << "Usage: own-pass GRAPH FOLDER\n";
        return 2;
    }
    trace::Pipeline pipeline = trace::open({.paths = {argv[1]}}).pipeline;
    pipeline.stages.push_back({.name = "square", .action = std::make_shared<SquareByMultiplying>()});

    const auto trace = std::make_shared<const trace::Trace>(std::move(pipeline));
    trace::writeRecording(trace, argv[2]);
    std::cout << trace->stepCount() << " Steps, " << trace->output().findings.errorCount() << " lint errors\n";
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
