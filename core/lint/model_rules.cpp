// invalid-model: the graph computes something here, but a runtime would not load it.
// fixed-size: it would load, and then run for only one of the sizes that its inputs allow.

#include "core/lint/model_rules.h"

#include "core/analysis/types.h"
#include "core/formats/onnx/schemas.h"
#include "core/formats/onnx_text/onnx_text.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/ops/call.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::lint {

namespace {

/// A type that can be inferred is filled in when the graph is saved.
std::string objectionToInterface(const Subject& subject, NodeId id)
{
    const Graph& graph = subject.graph;
    const Node& node = graph.node(id);
    // Text that leaves out tensors makes no model, and what it hides of their types is no fault of the original.
    if (!traitsOf(graph).namesOutputs || graph.blockOf(id) != Graph::root
        || findArgument(graph.info().declared, formats::onnx_text::incompleteKey) != nullptr)
        return {};
    for (const ValueId result : node.results) {
        const Type& type = subject.types.of(result);
        if (type.isKnown() && (!type.isTensor() || type.shape))
            continue;
        const auto uses = graph.uses(result);
        const bool isInput = node.kind == NodeKind::Input;
        const bool isOutput =
            std::any_of(uses.begin(), uses.end(), [&](Use use) { return use.user == graph.output(); });
        // What only follows from an operand's unknown type is no news.
        const bool beginsHere =
            std::ranges::all_of(node.operands, [&](ValueId each) { return subject.types.of(each).isKnown(); });
        if (isInput || (isOutput && beginsHere && !graph.value(result).type.shape))
            return fmt::format("The {} {} needs a declared type with a shape.", isInput ? "input" : "output",
                               graph.value(result).name);
    }
    return {};
}

/// Whether a graph's input leaves this size open. Other unknown sizes may well be fixed.
bool isOpenInInputs(const Graph& graph, const Extent& extent)
{
    for (NodeId id = graph.first(Graph::root); id && graph.node(id).kind == NodeKind::Input; id = graph.next(id)) {
        const std::optional<Shape>& shape =
            graph.node(id).result() ? graph.value(graph.node(id).result()).type.shape : std::nullopt;
        if (shape && std::ranges::count(*shape, extent) > 0)
            return true;
    }
    return false;
}

void checkFixedSize(const Subject& subject, NodeId id, std::vector<Finding>& found)
{
    const Graph& graph = subject.graph;
    // PyTorch guards its symbols, and so may have fixed one that it still prints.
    if (traitsOf(graph).symbolsExceedOne || !subject.types.meaningOf(id).is("reshape"))
        return;
    const ops::Call call = ops::bind(graph, id);
    const auto sizes = call.integers("shape");
    const Type& input = subject.types.of(call.operand("input"));
    if (!sizes || !input.shape || std::ranges::any_of(*sizes, [](std::int64_t size) { return size <= 0; }))
        return;
    const auto open = std::ranges::find_if(
        *input.shape, [&](const Extent& each) { return !each.isNumber() && isOpenInInputs(graph, each); });
    if (open == input.shape->end())
        return;
    found.push_back(
        {.rule = "fixed-size",
         .severity = Severity::Warning,
         .node = id,
         .message = fmt::format("{} reshapes {} to the fixed {}, so it fails when {} changes. Put -1 in its shape.",
                                nameOf(graph, id), toString(input), toString(subject.types.of(graph.node(id).result())),
                                open->isSymbolic() ? toString(*open) : "the open size")});
}

} // namespace

void checkModel(const Subject& subject, NodeId id, std::vector<Finding>& found)
{
    const auto typeOf = [&](ValueId value) -> const Type& { return subject.types.of(value); };
    std::string objection = formats::onnxObjectionTo(subject.graph, id, typeOf);
    if (objection.empty())
        objection = objectionToInterface(subject, id);
    if (!objection.empty())
        found.push_back(
            {.rule = invalidModelRule, .severity = Severity::Warning, .node = id, .message = std::move(objection)});
    checkFixedSize(subject, id, found);
}

} // namespace fuselens::lint
