#include "core/sources/assumed_sizes.h"

#include "core/analysis/cost.h"
#include "core/analysis/types.h"
#include "core/base/error.h"
#include "core/eval/interpreter.h"
#include "core/eval/sizes.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"
#include "core/ops/cells.h"
#include "core/ops/datum.h"

#include <algorithm>

namespace fuselens::trace {

namespace {

constexpr std::int64_t usualSize = 128;

/// Each symbolic extent or integer among the inputs that has a given value, with that value.
std::vector<std::pair<ops::Dim, std::int64_t>> equationsOf(const Graph& graph, const eval::Inputs& inputs)
{
    std::vector<std::pair<ops::Dim, std::int64_t>> equations;
    for (const NodeId id : inputsOf(graph)) {
        const Tensor* tensor = eval::findInput(inputs, graph, id);
        if (tensor == nullptr)
            continue;
        const Type& type = graph.value(graph.node(id).result()).type;
        if (type.kind == Type::Kind::Scalar && isInteger(type.dtype) && tensor->cellCount() == 1
            && isInteger(tensor->dtype()))
            equations.emplace_back(ops::Datum::of(type).size(),
                                   static_cast<std::int64_t>(ops::cellsOf(*tensor).front()));
        for (std::size_t axis = 0; type.shape && axis < std::min(type.shape->size(), tensor->shape().size()); ++axis)
            equations.emplace_back(ops::Dim((*type.shape)[axis]), tensor->shape()[axis]);
    }
    std::erase_if(equations,
                  [](const auto& equation) { return equation.first.isNumber() || equation.first.isUnknown(); });
    return equations;
}

/// Solves each equation that has one unknown left, in which it rises: 2*s0, past + seq.
Sizes solved(const std::vector<std::pair<ops::Dim, std::int64_t>>& equations, const Sizes& open)
{
    constexpr std::int64_t largest = std::int64_t{1} << 31;
    Sizes known;
    for (std::size_t before = 1; before != known.size();) {
        before = known.size();
        for (const auto& [dim, value] : equations) {
            const auto with = [&, expression = dim](const std::string& name, std::int64_t size) {
                Sizes tried = known;
                tried.emplace(name, size);
                return ops::substitute(expression, tried, usualSize);
            };
            std::vector<std::string> unknowns;
            for (const auto& entry : open) {
                if (with(entry.first, 1) != with(entry.first, 1 << 12))
                    unknowns.push_back(entry.first);
            }
            if (unknowns.size() != 1)
                continue;
            std::int64_t low = 0;
            for (std::int64_t high = largest; low < high;) {
                const std::int64_t middle = (low + high) / 2;
                if (with(unknowns.front(), middle) < value)
                    low = middle + 1;
                else
                    high = middle;
            }
            if (with(unknowns.front(), low) == value)
                known.emplace(unknowns.front(), low);
        }
    }
    return known;
}

/// Whether the symbol is only ever the first of several extents.
bool isBatch(const Graph& graph, const std::string& name)
{
    bool leads = false;
    for (const NodeId id : inputsOf(graph)) {
        const Shape shape = graph.value(graph.node(id).result()).type.shape.value_or(Shape());
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            if (shape[axis].expression() == name && axis > 0)
                return false;
            leads = leads || (shape[axis].expression() == name && shape.size() > 1);
        }
    }
    return leads;
}

/// How many nodes accept their operands before one objects that did not while the sizes were open.
std::optional<std::size_t> firstRefusal(const Graph& graph, const analysis::Types& open, const Sizes& sizes,
                                        const Progress& progress)
{
    try {
        const Graph bound = bindSizes(graph, sizes);
        const analysis::Types types(bound, progress, analysis::Types::Annotations::InputsOnly);
        const std::vector<NodeId> nodes = allNodes(bound);
        const auto refuser = std::ranges::find_if(
            nodes, [&](NodeId id) { return types.faultAt(id) != nullptr && open.faultAt(id) == nullptr; });
        return refuser == nodes.end() ? std::nullopt : std::optional(static_cast<std::size_t>(refuser - nodes.begin()));
    } catch (const Error&) { // An extent came out negative.
        return 0;
    }
}

/// The same for a run on made-up values, which also finds an index that is out of range.
std::optional<std::size_t> firstFailure(const Graph& graph, const Sizes& sizes, const Progress& progress)
{
    std::size_t made = 0;
    try {
        eval::evaluate(bindSizes(graph, sizes), {}, progress, [&](NodeId, ValueId, const Attribute&) { ++made; });
        return std::nullopt;
    } catch (const Unevaluable&) {
        return made;
    } catch (const Error&) {
        return 0;
    }
}

/// Changes the assumed sizes until `accepts` is content, and says whether it is.
bool relate(SizedGraph& sized, const eval::Acceptance& accepts, double tries)
{
    // An assumed size may be related to one that is known, but a batch of 1 would pass for any by broadcasting.
    Sizes all = sized.assumed;
    std::set<std::string> fixed;
    for (const Sizes* known : {&sized.declared, &sized.fromInputs}) {
        for (const auto& entry : *known)
            fixed.insert(all.insert(entry).first->first);
    }
    Sizes others = all;
    std::erase_if(others, [](const auto& entry) { return entry.second == 1; });
    const auto acceptsOthers = [&](Sizes sizes) {
        sizes.insert(all.begin(), all.end());
        return accepts(sizes);
    };
    const std::vector<std::int64_t> constants = eval::sizeConstantsOf(sized.graph);
    std::optional<Sizes> related = eval::relatedSizes(others, fixed, constants, acceptsOthers, static_cast<int>(tries));
    if (!related && others != all)
        related = eval::relatedSizes(all, fixed, constants, accepts, static_cast<int>(tries));
    for (auto& [name, size] : sized.assumed)
        size = related && related->contains(name) ? related->at(name) : size;
    return related.has_value();
}

} // namespace

SizedGraph withAllSizes(const Graph& graph, const eval::Inputs& inputs, const Progress& progress)
{
    SizedGraph sized{graph};
    Sizes open;
    for (const auto& entry : inputSizesOf(graph))
        (entry.second == leftOpen ? open : sized.declared).insert(entry);
    if (open.empty())
        return sized;
    sized.fromInputs = solved(equationsOf(graph, inputs), open);
    sized.graph = bindSizes(graph, sized.fromInputs);

    for (const auto& entry : open) {
        if (!sized.fromInputs.contains(entry.first))
            sized.assumed.emplace(entry.first,
                                  !isBatch(graph, entry.first)           ? usualSize
                                      : traitsOf(graph).symbolsExceedOne ? 2
                                                                         : 1);
    }
    if (sized.assumed.empty())
        return sized;

    const analysis::Types types(graph, progress, analysis::Types::Annotations::InputsOnly);
    constexpr double mostNodesInferred = 1e6;
    sized.fits = relate(
        sized, [&](const Sizes& sizes) { return firstRefusal(graph, types, sizes, progress); },
        std::clamp(mostNodesInferred / static_cast<double>(graph.nodeCount()), 8.0, 400.0));
    if (sized.fits && open.size() + sized.declared.size() > 2) {
        const Graph bound = bindSizes(sized.graph, sized.assumed);
        const analysis::Cost cost = analysis::costOf(bound, analysis::Types(bound, progress));
        constexpr double mostWork = 2e9;
        // A run may fail for reasons that no size mends, such as an unknown operator. The sizes then stay.
        if (const double tries = std::min(mostWork / (cost.flops + cost.traffic + 1), 40.0);
            tries >= 4 && cost.complete())
            relate(sized, [&](const Sizes& sizes) { return firstFailure(sized.graph, sizes, progress); }, tries);
    }
    sized.graph = bindSizes(std::move(sized.graph), sized.assumed);
    return sized;
}

} // namespace fuselens::trace
