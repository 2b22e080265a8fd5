#include "core/judge/shrinking.h"

#include "core/ir/graph_builder.h"
#include "core/ir/traversal.h"
#include "core/judge/dimensions.h"
#include "core/ops/mlir/memory.h"

#include <algorithm>

namespace fuselens::judge {

namespace {

using BothTypes = std::array<analysis::Types, 2>;

/// Below this a run is so quick that real sizes are worth more than the time. Above `tooMuch`, even a 2 is too dear.
constexpr double littleWork = 40'000, tooMuch = 12'000'000;

double elementsOf(const Type& type)
{
    constexpr double openExtent = 6;
    double count = type.isTensor() ? 1 : 0;
    for (const Extent& extent : type.shape.value_or(Shape()))
        count *= extent.isNumber() ? static_cast<double>(extent.number()) : openExtent;
    for (const Type& element : type.elements)
        count += elementsOf(element);
    return count;
}

BothTypes typesOf(const std::array<Graph, 2>& graphs)
{
    const auto infer = [](const Graph& graph) {
        return analysis::Types(graph, {}, analysis::Types::Annotations::InputsOnly);
    };
    return {infer(graphs[before]), infer(graphs[after])};
}

std::size_t faultsIn(const std::array<Graph, 2>& graphs, const BothTypes& types)
{
    std::size_t count = 0;
    for (const std::size_t side : sides)
        count += static_cast<std::size_t>(std::ranges::count_if(
            allNodes(graphs[side]), [&](NodeId id) { return types[side].faultAt(id) != nullptr; }));
    return count;
}

std::array<Graph, 2> cutGraphs(const Excerpt& excerpt, Dimensions& dimensions)
{
    std::array builders{GraphBuilder(excerpt.graphs[before]), GraphBuilder(excerpt.graphs[after])};
    for (const std::size_t side : sides) {
        for (ValueId input{0}; input.index < excerpt.inputs.size(); ++input.index) {
            if (Value value = excerpt.graphs[side].value(input); value.type.isTensor()) {
                value.type.shape = dimensions.shapeOf(side, input);
                builders[side].update(input, std::move(value));
            }
        }
    }
    for (auto [side, id, position, extents] : dimensions.shapeArguments()) {
        Node node = excerpt.graphs[side].node(id);
        const Shape shape = dimensions.shapeOf(side, node.result());
        for (std::size_t axis = 0; axis < std::min(extents.size(), shape.size()); ++axis)
            extents[axis] = extents[axis] > 1 && shape[axis].isNumber() ? shape[axis].number() : extents[axis];
        node.arguments[position].value = Attribute::integers(extents);
        node.renumberOperands();
        builders[side].update(id, std::move(node));
    }
    return {std::move(builders[before]).finish(), std::move(builders[after]).finish()};
}

} // namespace

double workOf(const Graph& graph, const analysis::Types& types)
{
    constexpr double flopsPerElement = 64;
    double work = 0;
    for (const NodeId id : allNodes(graph)) {
        const Node& node = graph.node(id);
        const analysis::Arithmetic arithmetic = types.arithmeticOf(id);
        work += 50 + arithmetic.matrixFlops / flopsPerElement + (arithmetic.flops - arithmetic.matrixFlops) / 2
            + arithmetic.weightBytes / 4;
        if (node.callsBody() || types.meaningOf(id).has(ops::View | ops::Bookkeeping)
            || (node.kind == NodeKind::Input && graph.parent(id)))
            continue;
        for (const ValueId result : node.results)
            work += elementsOf(types.of(result)) * (node.kind == NodeKind::Call ? 1 : 0.5);
    }
    return work;
}

double shrink(Excerpt& excerpt)
{
    const auto workOfBoth = [](const std::array<Graph, 2>& graphs, const BothTypes& types) {
        return workOf(graphs[before], types[before]) + workOf(graphs[after], types[after]);
    };
    const BothTypes types = typesOf(excerpt.graphs);
    double work = workOfBoth(excerpt.graphs, types);
    if (work <= littleWork || std::ranges::any_of(excerpt.graphs, ops::mlir::statesItsSizes))
        return work;
    Dimensions dimensions(excerpt, types);
    std::optional<std::array<Graph, 2>> best;
    for (const std::int64_t size : {16, 6, 2, 1}) {
        if (work <= (size == 1 ? tooMuch : littleWork))
            break;
        dimensions.cutTo(size);
        std::array<Graph, 2> cut = cutGraphs(excerpt, dimensions);
        const BothTypes cutTypes = typesOf(cut);
        if (const double less = workOfBoth(cut, cutTypes);
            less < work && faultsIn(cut, cutTypes) == faultsIn(excerpt.graphs, types)) {
            work = less;
            best = std::move(cut);
        }
    }
    if (best) {
        excerpt.graphs = std::move(*best);
        excerpt.isShrunk = true;
    }
    return work;
}

} // namespace fuselens::judge
