#include "core/passes/einsums/einsum_call.h"

#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/ops/insertion.h"
#include "core/passes/rewriting.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::passes {

std::optional<EinsumCall> einsumAt(Context& context, NodeId node)
{
    const ops::Call call = context.call(node);
    if (!call.is("einsum") || call.has(ops::Opaque | ops::InPlace) || call.node().results.size() != 1
        || !context.isSound(node) || context.types().faultAt(node) != nullptr)
        return std::nullopt;
    try {
        EinsumCall found{node, ops::parseEquation(call.text("equation").value_or("?")), call.operands("tensors")};
        const auto isTensor = [&](ValueId value) {
            return context.graph().producer(value)
                && (context.typeOf(value).isTensor() || !context.typeOf(value).isKnown());
        };
        if (found.operands.size() == found.equation.operands.size() && std::ranges::all_of(found.operands, isTensor))
            return found;
    } catch (const Error&) { // The rule einsum-equation reports it.
    }
    return std::nullopt;
}

ValueId expandEllipsis(const Context& context, EinsumCall& call)
{
    if (!call.equation.hasEllipsis())
        return {};
    std::vector<std::size_t> ranks;
    for (std::size_t i = 0; i < call.operands.size(); ++i) {
        const std::string& term = call.equation.operands[i];
        const std::optional<Shape>& shape = context.typeOf(call.operands[i]).shape;
        const bool open = term.find('.') != std::string::npos;
        if (open && (!shape || shape->size() + 1 < term.size()))
            return call.operands[i];
        ranks.push_back(open ? shape->size() : term.size());
    }
    call.equation = ops::expandEllipsis(std::move(call.equation), ranks);
    return {};
}

Extents extentsOf(const Context& context, const EinsumCall& call)
{
    Extents extents;
    extents.ofLabel.fill(1);
    for (std::size_t i = 0; i < call.operands.size(); ++i) {
        const std::string& term = call.equation.operands[i];
        const std::optional<Shape>& shape = context.typeOf(call.operands[i]).shape;
        if (!shape || shape->size() != term.size()) {
            extents.unknown = call.operands[i];
            break;
        }
        for (std::size_t dim = 0; dim < term.size(); ++dim) {
            const Extent extent = (*shape)[dim];
            double& known = extents.ofLabel.at(static_cast<std::size_t>(term[dim]));
            extents.assumed = extents.assumed || !extent.isNumber();
            known = std::max(known, static_cast<double>(extent.isNumber() ? extent.number() : Extents::assumedExtent));
        }
    }
    return extents;
}

std::string multiplyAdds(double count)
{
    return count < 1e12 ? counted(static_cast<std::size_t>(count), "multiply-add")
                        : fmt::format("{:.2g} multiply-adds", count);
}

Position consumeEinsum(Context& context, NodeId node, Step& step)
{
    const Graph& graph = context.graph();
    const std::vector<ValueId> operands = graph.node(node).operands;
    // The list and the equation's constant, in TorchScript.
    for (const ValueId operand : operands) {
        const NodeId producer = graph.producer(operand);
        if (producer && graph.useCount(operand) == 1
            && (isListConstruction(graph, producer) || operand == context.call(node).operand("equation")))
            consume(context, producer, step);
    }
    const Position position = graph.before(node);
    consume(context, node, step);
    return position;
}

NodeId insertEinsum(Context& context, const Node& model, const ops::Equation& equation,
                    const std::vector<ValueId>& operands, Position position, Step& step)
{
    Node call{.stage = model.stage,
              .name = model.name,
              .results = model.results,
              .scope = model.scope,
              .source = model.source};
    std::vector<Attribute> tensors;
    tensors.reserve(operands.size());
    for (const ValueId operand : operands)
        tensors.push_back(call.addOperand(operand));
    setArgument(call.arguments, "equation", Attribute::text(toString(equation)));
    setArgument(call.arguments, "tensors", Attribute::list(std::move(tensors)));
    std::ranges::copy(ops::insertCall(context.rewriter(), "einsum", std::move(call), position),
                      std::back_inserter(step.produced));
    return step.produced.back();
}

} // namespace fuselens::passes
