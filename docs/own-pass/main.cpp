// A pass of one's own: x.pow(2) becomes x * x. Usage: own-pass GRAPH FOLDER, then `fuselens FOLDER`.

#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"
#include "core/ops/insertion.h"
#include "core/rewrite/rewriter.h"
#include "core/sources/recording.h"
#include "core/sources/request.h"

#include <iostream>

using namespace fuselens;

namespace {

class SquareByMultiplying : public trace::Action {
public:
    std::string summary() const override { return "Replaces squares by products."; }

    void perform(trace::Workbench& bench) const override
    {
        const Graph& graph = bench.rewriter.graph();
        for (const NodeId id : allNodes(graph)) {
            const ops::Call call = ops::bind(graph, id);
            const ValueId base = call.operand("input");
            if (!call.is("pow") || call.has(ops::InPlace) || !base || !ops::canSpell(graph, "mul"))
                continue;
            // A Remark is listed under Not fused, and answers "Why not?" for its nodes.
            if (call.number("other") != 2 || !isFloat(bench.types.of(base).dtype)) {
                const NodeId producer = graph.producer(base);
                bench.remark({.guard = Symbol("float-square"),
                              .nodes = producer ? std::vector{producer, id} : std::vector{id},
                              .blame = id,
                              .message = nameOf(graph, id) + " is not the square of a floating-point tensor."});
                continue;
            }

            // The product takes over the result, so its users need no change.
            const Node& power = call.node();
            Node product{.results = power.results, .scope = power.scope, .source = power.source};
            setArgument(product.arguments, "input", product.addOperand(base));
            setArgument(product.arguments, "other", product.addOperand(base));
            Step step{.title = nameOf(graph, id),
                      .summary = "Replaced a square by a product.",
                      .why = "They are equal for any floating-point tensor.",
                      .consumed = {id}};
            const Position place = graph.before(id);
            bench.rewriter.erase(id);
            step.produced = ops::insertCall(bench.rewriter, "mul", std::move(product), place);
            bench.commit(std::move(step));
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
    for (const trace::NotedRemark& noted : trace->runs().back().remarks) {
        const trace::State& state = trace->output();
        const std::vector<NodeId>& nodes = noted.remark.nodes;
        const passes::WhyNot why =
            whyNotFused(trace->pipeline(), state.graph, state.types, nodes.front(), nodes.back());
        std::cout << "Why not? " << why.answers.front().pass << ": " << why.answers.front().message << '\n';
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
