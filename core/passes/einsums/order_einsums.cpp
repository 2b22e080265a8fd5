/// Splits an einsum of three or more operands into pairs, in the cheapest order.
///
///     r = einsum('ij,jk,k->i', a, b, v)    =>    t = einsum('jk,k->j', b, v); r = einsum('ij,j->i', a, t)

#include "core/base/wording.h"
#include "core/passes/einsums/einsum_call.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"
#include "core/passes/table.h"

#include <fmt/core.h>

namespace fuselens::passes {

namespace {

constexpr std::string_view unknownShape = "unknown-shape";

void split(Context& context, EinsumCall call, const Extents& extents)
{
    const Graph& graph = context.graph();
    const ops::ContractionOrder order = ops::contractionOrder(call.equation, extents.ofLabel);
    const bool optimal = call.operands.size() <= ops::optimalOrderLimit;
    Step step{
        .title = fmt::format("{} in {}", mention(graph, call.node), counted(order.pairs.size(), "pair")),
        .summary = fmt::format("Split {} into {}.", mention(graph, call.node), counted(order.pairs.size(), "product")),
        .why = optimal
            ? "Sums of products can be taken in any order, and no other is cheaper."
            : "Sums of products can be taken in any order. With so many operands, this one was found greedily.",
    };
    const double plain = ops::leftToRightOrder(call.equation, extents.ofLabel).multiplyAdds;
    const std::string cost =
        fmt::format("{} from left to right, {} in this order{}", multiplyAdds(plain), multiplyAdds(order.multiplyAdds),
                    extents.assumed ? fmt::format(", taking unknown extents as {}", Extents::assumedExtent) : "");

    const Node whole = graph.node(call.node);
    Position position = consumeEinsum(context, call.node, step);
    std::vector<std::string>& terms = call.equation.operands;
    std::vector<std::string> equations;
    for (const ops::Contraction& pair : order.pairs) {
        Node model{.stage = whole.stage, .scope = whole.scope, .source = whole.source};
        if (&pair == &order.pairs.back())
            model = whole;
        else
            model.results = {addValueLike(context.rewriter(), whole.result(), "_part")};
        const ops::Equation equation{{terms[pair.left], terms[pair.right]}, pair.result};
        position.after = insertEinsum(context, model, equation, {call.operands[pair.left], call.operands[pair.right]},
                                      position, step);
        terms.push_back(pair.result);
        call.operands.push_back(model.result());
        equations.push_back(toString(equation));
    }
    step.details = {{"Order", listed(equations, 12)}, {"Cost", cost}};
    context.commit(std::move(step));
}

void run(Context& context)
{
    if (!canSpellCalls(context.graph()))
        return;
    context.forEachCall({"einsum"}, [&](NodeId node) {
        std::optional<EinsumCall> call = einsumAt(context, node);
        if (!call || call->operands.size() < 3)
            return;
        const ValueId unranked = expandEllipsis(context, *call);
        const Extents extents = unranked ? Extents{.unknown = unranked} : extentsOf(context, *call);
        if (extents.unknown) {
            context.remark({unknownShape,
                            {node},
                            context.graph().producer(extents.unknown),
                            fmt::format("The best order depends on the shape of {}. Declare it with --type.",
                                        mention(context.graph(), extents.unknown))});
        } else if (call->equation.isPrintable()) {
            split(context, std::move(*call), extents);
        }
    });
}

} // namespace

Pass orderEinsums()
{
    return {"order-einsums",
            "Splits an einsum of three or more operands into pairs, in the cheapest order.",
            {{unknownShape, "The shape of an operand is unknown."}},
            run};
}

} // namespace fuselens::passes
