#include "core/passes/lookups/lookup_region.h"

#include "core/base/limits.h"
#include "core/base/wording.h"
#include "core/ir/traversal.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"
#include "core/rewrite/outline.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::passes {

namespace {

/// A file could not be read again past limits::nesting.
constexpr int deepestNesting = limits::nesting / 4;

bool isLookup(const Node& node)
{
    return node.callsBody() && node.form == Form::Lookup && node.bodies.size() == 1;
}

int nestingOf(const Graph& graph, NodeId lookup, std::unordered_map<NodeId, int>& known)
{
    if (const auto found = known.find(lookup); found != known.end())
        return found->second;
    int deepest = 0;
    for (const NodeId inner : graph.nodes(graph.node(lookup).bodies.front()))
        deepest = std::max(deepest, isLookup(graph.node(inner)) ? nestingOf(graph, inner, known) : 0);
    return known[lookup] = deepest + 1;
}

} // namespace

bool isIntegral(const Type& type)
{
    return isInteger(type.dtype) || type.dtype == DType::Bool;
}

bool LookupRegions::hasIntegerResult(NodeId node) const
{
    return graph_.node(node).results.size() == 1 && isIntegral(context_.typeOf(graph_.node(node).result()));
}

std::vector<ValueId> LookupRegions::variableOperands(NodeId node) const
{
    std::vector<ValueId> operands = readsOf(graph_, node);
    std::erase_if(operands, [&](ValueId operand) { return !isVariable(operand); });
    std::ranges::sort(operands);
    operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
    return operands;
}

void LookupRegions::add(NodeId node)
{
    std::vector<NodeId> predecessors;
    bool isSource = graph_.node(node).kind == NodeKind::Input || !context_.isSound(node);
    for (const ValueId operand : readsOf(graph_, node)) {
        const NodeId producer = graph_.producer(operand);
        if (dominators_.contains(producer))
            predecessors.push_back(producer);
        else if (graph_.blockOf(producer) != graph_.blockOf(node) && !(producer && isLiteral(graph_, producer)))
            isSource = true; // What comes from an outer block counts as an input.
    }
    if (!isSource && predecessors.empty())
        return;
    dominators_.add(node, isSource ? std::span<const NodeId>() : predecessors);
    const NodeId dominator = dominators_.immediate(node);
    const NodeId start = !dominator || hasIntegerResult(dominator) ? dominator : starts_.at(dominator);
    starts_[node] = start;
}

/// Names the nearest integers that the terminal is made from. The search is bounded, being only for the wording.
Refusal LookupRegions::explainMissingStart(NodeId terminal) const
{
    constexpr std::size_t budget = 200;
    std::vector<NodeId> seen{terminal};
    std::vector<NodeId> sources;
    for (std::size_t i = 0; i < seen.size(); ++i) {
        const std::vector<ValueId> operands = variableOperands(seen[i]);
        if (i > 0 && operands.empty() && !hasIntegerResult(seen[i])) {
            return {floatInput,
                    {terminal},
                    seen[i],
                    fmt::format("{} depends on the float input {}, and only an integer can index a table.",
                                mention(graph_, terminal), mention(graph_, seen[i]))};
        }
        const bool isSource = operands.empty() || (hasIntegerResult(seen[i]) && !starts_.at(seen[i]));
        if (i > 0 && (isSource || seen.size() >= budget)) {
            sources.push_back(seen[i]);
            continue;
        }
        for (const ValueId operand : operands) {
            if (seen.size() < 2 * budget && std::ranges::count(seen, graph_.producer(operand)) == 0)
                seen.push_back(graph_.producer(operand));
        }
    }
    std::ranges::sort(sources, {}, [&](NodeId node) { return graph_.rank(node); });
    if (sources.size() < 2) {
        return {severalInputs,
                {terminal},
                sources.empty() ? terminal : sources.front(),
                fmt::format("No one integer determines {}.", mention(graph_, terminal))};
    }
    return {severalInputs,
            {terminal},
            sources.back(),
            fmt::format("{} depends on {}, and a table takes only one integer.", mention(graph_, terminal),
                        mention(graph_, sources))};
}

std::optional<Refusal> LookupRegions::objectionToConstant(ValueId constant, NodeId start) const
{
    const Type& type = context_.typeOf(constant);
    const std::optional<double> cells = type.cellCount();
    const std::optional<double> limit = context_.typeOf(graph_.node(start).result()).cellCount();
    if (!type.isTensor() || !cells || !limit || *cells <= *limit)
        return std::nullopt;
    return Refusal{constantTooLarge,
                   {},
                   graph_.producer(constant),
                   fmt::format("The constant {} has {}, but the start {} has only {}.", mention(graph_, constant),
                               counted(static_cast<std::size_t>(*cells), "element"), mention(graph_, start), *limit)};
}

std::optional<Refusal> LookupRegions::objectionTo(NodeId member, NodeId start)
{
    const Node& node = graph_.node(member);
    const ops::Call call = context_.call(member);
    const std::string name = mention(graph_, member);
    if (context_.effects().hasEffect(member) || context_.effects().isRandom(member) || !context_.isSound(member)) {
        return Refusal{call.has(ops::InPlace) ? mutationBetween : notElementwise,
                       {},
                       member,
                       fmt::format("{} is not known to be a pure function of its operands.", name)};
    }
    if (!dominators_.contains(member))
        return std::nullopt;
    if (std::optional<Refusal> switched = modeSwitched(context_, start, member)) {
        switched->nodes.clear();
        return switched;
    }
    if (isLookup(node) && nestingOf(graph_, member, nesting_) >= deepestNesting)
        return Refusal{tooDeep, {}, member, fmt::format("{} already nests {} lookups.", name, deepestNesting)};
    if (!isLookup(node) && !call.has(ops::Elementwise)) {
        return Refusal{notElementwise,
                       {},
                       member,
                       fmt::format("{} ({}) moves elements about, and a table sees one element at a time.", name,
                                   ops::operatorName(graph_, member))};
    }
    for (const ValueId operand : node.operands) {
        if (const NodeId writer = context_.effects().anyWrite(operand))
            return Refusal{mutationBetween, {}, writer, writeClause(graph_, writer, operand) + "."};
        if (auto refusal = isVariable(operand) ? std::nullopt : objectionToConstant(operand, start))
            return refusal;
    }
    // Only where the shape first changes, so that the blame falls there.
    const auto shapeOf = [&](ValueId value) { return context_.typeOf(value).shape.value_or(Shape()); };
    const auto keepsShape = [&](ValueId operand) { return shapeOf(operand) == shapeOf(node.result()); };
    if (std::ranges::any_of(variableOperands(member), keepsShape))
        return std::nullopt;
    return Refusal{shapeChanges,
                   {},
                   member,
                   fmt::format("{} is {}, but a table keeps the shape of its start {}, which is {}.", name,
                               toString(context_.typeOf(node.result())), mention(graph_, start),
                               toString(context_.typeOf(graph_.node(start).result())))};
}

std::variant<LookupRegion, Refusal> LookupRegions::regionOf(NodeId terminal)
{
    const NodeId start = starts_.at(terminal);
    if (!start)
        return explainMissingStart(terminal);

    LookupRegion region{graph_.node(start).result(), {terminal}};
    std::unordered_map<NodeId, NodeId> reachedFrom{{terminal, {}}};
    for (std::size_t i = 0; i < region.members.size(); ++i) {
        context_.progress().check();
        const NodeId member = region.members[i];
        const auto known = blocked_.find(member);
        std::optional<Refusal> refusal =
            known != blocked_.end() && known->second.first == start ? known->second.second : objectionTo(member, start);
        if (refusal) {
            refusal->nodes = {start, terminal};
            const bool canSkip = refusal->blame == member && !variableOperands(member).empty();
            if (!canSkip || !context_.overrules(*refusal)) {
                // One terminal may be forced past what stops another, so that is not remembered.
                for (NodeId node = member; node && context_.options().forcedRemarks.empty();
                     node = reachedFrom.at(node))
                    blocked_.insert_or_assign(node, std::pair(start, *refusal));
                return *refusal;
            }
            region.overruled = refusal;
            region.cellMovers.push_back(member);
        }
        for (const ValueId operand : readsOf(graph_, member)) {
            const NodeId producer = graph_.producer(operand);
            if (producer != start && !isLiteral(graph_, producer) && graph_.node(producer).kind != NodeKind::Parameter
                && reachedFrom.emplace(producer, member).second)
                region.members.push_back(producer);
        }
    }
    std::ranges::sort(region.members, {}, [&](NodeId node) { return graph_.rank(node); });
    return region;
}

} // namespace fuselens::passes
