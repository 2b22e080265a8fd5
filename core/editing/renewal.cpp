#include "core/editing/renewal.h"

#include "core/analysis/types.h"
#include "core/base/error.h"
#include "core/diff/difference.h"
#include "core/formats/onnx/outputs.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/cells.h"

#include <fmt/core.h>

namespace fuselens::trace {

namespace {

using analysis::Types;

void declare(Rewriter& rewriter, ValueId id, const Type& type)
{
    if (Value value = rewriter.graph().value(id); value.type != type) {
        value.type = type;
        rewriter.update(id, std::move(value));
    }
}

/// Moves the Rewriter's Edits into `step`, and returns what they touched.
Footprint extend(Step& step, Rewriter& rewriter)
{
    const Step more = rewriter.commit({});
    step.edits.insert(step.edits.end(), more.edits.begin(), more.edits.end());
    return footprintOf(more.edits);
}

bool isNewlyDeclared(const Graph& before, const Graph& after, ValueId value)
{
    return before.contains(value) ? before.value(value).type != after.value(value).type
                                  : after.value(value).type.isKnown();
}

/// The types that a dump declared describe the graph before the edit, so those that it has made false are renewed.
void renewContradicted(Rewriter& rewriter, const Graph& before, Types& types, Step& step)
{
    const Graph& graph = rewriter.graph();
    std::vector<bool> renewed(graph.valueCapacity());
    for (Footprint touched = footprintOf(step.edits);; touched = extend(step, rewriter)) {
        for (const NodeId id : types.update(graph, touched)) {
            if (!graph.contains(id) || graph.node(id).kind != NodeKind::Call)
                continue;
            for (const ValueId result : graph.node(id).results) {
                if (renewed[result.index] || !contradicts(types.of(result), graph.value(result).type)
                    || (before.contains(result) && isNewlyDeclared(before, graph, result)))
                    continue;
                renewed[result.index] = true;
                declare(rewriter, result, types.of(result));
            }
        }
        if (!rewriter.hasEdits())
            return;
    }
}

/// A size that has become dynamic contradicts no declared one, and inference would go on believing that. So this asks
/// what the inputs alone imply, before and after.
void renewSizes(Rewriter& rewriter, const Graph& before, const Progress& progress)
{
    const Graph& graph = rewriter.graph();
    const Types old(before, progress, Types::Annotations::InputsOnly);
    const Types now(graph, progress, Types::Annotations::InputsOnly);
    for (const NodeId id : allNodes(graph)) {
        for (const ValueId result :
             graph.node(id).kind == NodeKind::Call ? graph.node(id).results : std::vector<ValueId>()) {
            Type declared = graph.value(result).type;
            const std::optional<Shape>&was = old.of(result).shape, &is = now.of(result).shape;
            if (!declared.shape || !is || was == is || declared.shape->size() != is->size()
                || contradicts(declared, now.of(result)) || isNewlyDeclared(before, graph, result))
                continue;
            for (std::size_t axis = 0; axis < is->size(); ++axis) {
                if (!was || was->size() != is->size() || (*was)[axis] != (*is)[axis])
                    (*declared.shape)[axis] = (*is)[axis];
            }
            declared.spelling = {};
            declare(rewriter, result, declared);
        }
    }
}

std::vector<ValueId> untypedOutputs(const Graph& graph)
{
    std::vector<ValueId> values;
    if (traitsOf(graph).namesOutputs && graph.output())
        values = graph.node(graph.output()).operands;
    std::erase_if(values, [&](ValueId id) {
        const Type& type = graph.value(id).type;
        return type.isKnown() && (!type.isTensor() || (type.dtype != DType::Unknown && type.shape));
    });
    return values;
}

void typeOutputs(Rewriter& rewriter, const Types& types)
{
    for (const ValueId id : untypedOutputs(rewriter.graph())) {
        if (types.of(id).isKnown())
            declare(rewriter, id, types.of(id));
    }
}

class TextEdit : public Action {
public:
    explicit TextEdit(std::shared_ptr<const Graph> target) : target_(std::move(target)) {}

    void perform(Workbench& bench) const override
    {
        const Graph before = bench.rewriter.graph();
        const auto commit = [&](Step step) {
            if (traitsOf(before).namesOutputs)
                renewDeclarations(bench, before, step);
            bench.commit(std::move(step));
        };
        applyDifference(bench.rewriter, *target_, commit, bench.progress, Pieces::One);
    }

private:
    std::shared_ptr<const Graph> target_;
};

class TensorEdit : public Action {
public:
    TensorEdit(NodeName node, Tensor tensor) : node_(std::move(node)), tensor_(std::move(tensor)) {}

    void perform(Workbench& bench) const override
    {
        const Graph before = bench.rewriter.graph();
        const NodeId id = nodesNamed(before, {node_}).front();
        if (!id)
            throw Error(fmt::format("The graph has no node called {} at this Step.", node_.name));
        Node node = before.node(id);
        if (node.kind == NodeKind::Call || !node.result() || !node.bodies.empty())
            throw Error(fmt::format("{} holds no tensor; choose an input, a parameter or a constant.", node_.name));
        const DType own = bench.types.of(node.result()).dtype;
        const bool converts = own != tensor_.dtype() && isFloat(own) && isFloat(tensor_.dtype());
        const Tensor tensor = converts ? ops::tensorOf(own, tensor_.shape(), ops::cellsOf(tensor_)) : tensor_;

        setArgument(node.arguments, "value", Attribute::tensor(tensor));
        if (node == before.node(id))
            return;
        if (contradicts(before.value(node.result()).type, tensor.type()))
            declare(bench.rewriter, node.result(), tensor.type());
        bench.rewriter.update(id, std::move(node));
        const std::string summary = fmt::format("Loaded {} into {}.", toString(tensor.type()), node_.name);
        Step step =
            bench.rewriter.commit({.title = summary,
                                   .summary = summary,
                                   .why = converts ? fmt::format("The file held {}.", toString(tensor_.type())) : ""});
        renewDeclarations(bench, before, step);
        bench.commit(std::move(step));
    }

private:
    NodeName node_;
    Tensor tensor_;
};

} // namespace

void renewDeclarations(const Workbench& bench, const Graph& before, Step& step)
{
    Rewriter& rewriter = bench.rewriter;
    const Graph& graph = rewriter.graph();
    const bool namesOutputs = traitsOf(graph).namesOutputs;
    Types types = bench.types;
    if (namesOutputs) {
        renewSizes(rewriter, before, bench.progress);
        if (Block root = formats::withOutputNamesOf(before, graph); root != graph.block(Graph::root))
            rewriter.update(Graph::root, std::move(root));
        extend(step, rewriter);
    }
    renewContradicted(rewriter, before, types, step);
    if (namesOutputs) {
        typeOutputs(rewriter, types);
        extend(step, rewriter);
    }
}

std::shared_ptr<const Action> textEdit(std::shared_ptr<const Graph> target)
{
    return std::make_shared<TextEdit>(std::move(target));
}

std::shared_ptr<const Action> tensorEdit(NodeName node, Tensor tensor)
{
    return std::make_shared<TensorEdit>(std::move(node), std::move(tensor));
}

Graph withTypedOutputs(Graph graph)
{
    if (!untypedOutputs(graph).empty()) {
        const Types types(graph);
        Rewriter rewriter(graph);
        typeOutputs(rewriter, types);
    }
    return graph;
}

} // namespace fuselens::trace
