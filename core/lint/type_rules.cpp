#include "core/analysis/types.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/lint/rules.h"
#include "core/ops/call.h"
#include "core/ops/conventions.h"
#include "core/ops/refusals.h"
#include "core/ops/result_layout.h"
#include "core/ops/strides.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::lint {

namespace {

void checkRule(const Subject& subject, NodeId id, std::vector<Finding>& found)
{
    const analysis::TypeFault* fault = subject.types.faultAt(id);
    if (fault == nullptr)
        return;
    Finding finding{.rule = fault->rule, .node = id, .message = fault->message};
    const std::vector<ValueId>& operands = subject.graph.node(id).operands;
    constexpr std::size_t mostRelated = 8;
    for (std::uint32_t slot = 0; slot < std::min(operands.size(), mostRelated); ++slot) {
        const NodeId producer = subject.graph.producer(operands[slot]);
        if (producer && subject.types.of(operands[slot]).isTensor()
            && std::ranges::count(finding.related, producer) == 0)
            finding.related.push_back(producer);
        // The operand that is no longer what its annotation says is the one that a pass got wrong.
        if (!finding.slot && subject.types.isStale(operands[slot]))
            finding.slot = slot;
    }
    found.push_back(std::move(finding));
}

/// The declared strides of a view are believed. Those of a new tensor may have been copied from another node's.
bool declaresOwnStrides(const Subject& subject, ValueId value)
{
    const NodeId producer = subject.graph.producer(value);
    return producer && ops::printsStrides(subject.graph.value(value).type) && !subject.types.isStale(value)
        && (subject.graph.node(producer).kind != NodeKind::Call || subject.types.meaningOf(producer).has(ops::View));
}

void checkStrides(const Subject& subject, NodeId id, std::vector<Finding>& found)
{
    const ops::Meaning& meaning = subject.types.meaningOf(id);
    const Graph& graph = subject.graph;
    if ((!meaning.is("reshape") && !meaning.has(ops::InPlace)) || subject.types.faultAt(id) != nullptr
        || std::ranges::none_of(graph.node(id).operands,
                                [&](ValueId value) { return declaresOwnStrides(subject, value); }))
        return;
    const ops::Call call = ops::bind(graph, id);
    const ValueId operand = call.written() ? call.written() : call.operand("input");
    if (!operand || !declaresOwnStrides(subject, operand))
        return;
    const Value& value = graph.value(operand);
    const std::optional<ops::Ints> strides = ops::declaredStridesOf(value.type);
    const Type& result = subject.types.of(graph.node(id).result());
    std::string problem;
    if (ops::refusesToCopy(call) && ops::declaresNoView(value.type, result))
        problem = fmt::format("cannot be viewed as {} without a copy", toString(result));
    else if (call.written() && ops::refusesExpandedTarget(call) && ops::declaresExpanded(value.type))
        problem = "cannot be written in place, since several elements share one place";
    if (strides && !problem.empty()) {
        found.push_back({.rule = "strides",
                         .node = id,
                         .message = fmt::format("{} has the strides {}, which {}.", value.name,
                                                ops::toString(ops::dimsOf(*strides)), problem)});
        found.back().related.push_back(graph.producer(operand));
    }
}

/// Only where staleness begins: what follows from a stale operand is no news.
void checkAnnotations(const Subject& subject, NodeId id, std::vector<Finding>& found)
{
    const Node& node = subject.graph.node(id);
    const auto stale = [&](ValueId value) { return subject.types.isStale(value); };
    const auto result = std::ranges::find_if(node.results, stale);
    if (result == node.results.end() || std::ranges::any_of(node.operands, stale))
        return;
    const Value& value = subject.graph.value(*result);
    found.push_back(
        {.rule = "stale-annotation",
         .severity = traitsOf(subject.graph).typesAreBinding ? Severity::Error : Severity::Warning,
         .node = id,
         .message = fmt::format("{} is annotated {}, but {} gives {}.", value.name, toString(value.type),
                                ops::operatorName(subject.graph, id), toString(subject.types.of(*result)))});
}

void checkKnown(const Subject& subject, NodeId id, std::vector<Finding>& found)
{
    if (const ops::Meaning& meaning = subject.types.meaningOf(id);
        !meaning.has(ops::Opaque) || meaning.definition != nullptr)
        return;
    const Node& node = subject.graph.node(id);
    if (findArgument(node.declared, ops::placeholderKey) != nullptr)
        return;
    const std::string cause = node.form == Form::Module && !node.module
        ? fmt::format("The class of the module {} is not known", node.op.view())
        : fmt::format("{} has no definition", node.module ? node.module->className.view() : node.op.view());
    found.push_back({.rule = "unknown-op",
                     .severity = Severity::Warning,
                     .node = id,
                     .message = cause + ", so it is not checked, evaluated, fused or moved."});
}

/// Only where a run of floats begins, since one lookup would take in the whole run.
void checkEncryptedFloats(const Subject& subject, NodeId id, std::vector<Finding>& found)
{
    const Graph& graph = subject.graph;
    const auto isEncryptedFloat = [&](ValueId value) {
        return subject.types.of(value).encrypted && isFloat(subject.types.of(value).dtype);
    };
    const ValueId result = graph.node(id).result();
    if (!isEncryptedFloat(result) || std::ranges::any_of(graph.node(id).operands, isEncryptedFloat))
        return;
    for (NodeId owner = graph.parent(id); owner; owner = graph.parent(owner)) {
        if (graph.node(owner).form == Form::Lookup)
            return;
    }
    found.push_back({.rule = "float-in-encrypted",
                     .severity = Severity::Warning,
                     .node = id,
                     .message = fmt::format("{} is {} outside any lookup, and encrypted programs have only integers.",
                                            nameOf(graph, id), toString(subject.types.of(result)))});
}

} // namespace

void checkTypes(const Subject& subject, NodeId id, std::vector<Finding>& found)
{
    checkEncryptedFloats(subject, id, found);
    if (subject.graph.node(id).kind != NodeKind::Call)
        return;
    checkRule(subject, id, found);
    checkStrides(subject, id, found);
    checkAnnotations(subject, id, found);
    checkKnown(subject, id, found);
}

} // namespace fuselens::lint
