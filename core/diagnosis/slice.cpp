#include "core/diagnosis/slice.h"

#include "core/base/error.h"
#include "core/eval/interpreter.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"
#include "core/ir/user_input.h"
#include "core/ops/call.h"
#include "core/rewrite/rewriter.h"
#include "core/sources/recording.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::trace {

std::vector<ValueId> keepCone(const Graph& graph, std::vector<NodeId> roots,
                              const std::function<bool(ValueId)>& isBorder, Slice& slice)
{
    std::vector<ValueId> borders;
    while (!roots.empty()) {
        const NodeId id = ancestorIn(graph, Graph::root, roots.back());
        roots.pop_back();
        if (!id || id == graph.output() || !slice.nodes.insert(id).second)
            continue;
        for (const ValueId value : readsOf(graph, id)) {
            const NodeId producer = graph.producer(value);
            if (producer && graph.node(producer).kind == NodeKind::Call && isBorder(value))
                borders.push_back(value);
            else if (producer)
                roots.push_back(producer);
        }
    }
    std::erase_if(borders, [&](ValueId value) { return slice.nodes.contains(graph.producer(value)); });
    return borders;
}

Graph cut(Graph graph, const analysis::Types& types, const Slice& slice)
{
    Rewriter rewriter(graph);
    Position place{Graph::root, {}};
    for (const NodeId id : graph.nodes().toVector()) {
        if (!slice.nodes.contains(id))
            rewriter.erase(id);
        else if (graph.node(id).kind == NodeKind::Input)
            place = graph.after(id);
    }
    for (const CutValue& input : slice.inputs) {
        // One of two graphs that are cut alike may lack a value that only the other reads.
        const bool isFree = graph.contains(input.value) && !graph.producer(input.value);
        const ValueId value = isFree ? input.value : rewriter.addValue({});
        rewriter.update(value, Value{.name = input.name, .type = input.type});
        Node node{.kind = NodeKind::Input, .results = {value}};
        place.after = rewriter.insert(node, place);
        if (ops::isParameter(graph, value)) { // An activation may be called c_proj.
            setArgument(node.declared, userInputKey, Attribute::boolean(true));
            rewriter.update(place.after, std::move(node));
        }
    }
    Node output{.kind = NodeKind::Output};
    for (const ValueId id : slice.outputs) {
        output.addPositional(id);
        if (Value value = graph.value(id); traitsOf(graph).namesOutputs && !value.type.isKnown()) {
            value.type = types.of(id);
            rewriter.update(id, std::move(value));
        }
    }
    rewriter.insert(std::move(output), graph.end());
    rewriter.commit({});
    return graph;
}

bool canCutAt(const Graph& graph, const analysis::Types& types, ValueId value)
{
    if (types.of(value).isKnown())
        return types.of(value).isTensor();
    return std::ranges::none_of(graph.uses(value).toVector(),
                                [&](Use use) { return ops::bind(graph, use.user).is("getitem"); });
}

Activations::Activations(const Graph& graph, const analysis::Types& types, const eval::Inputs& inputs,
                         const Progress& progress)
    : graph_(graph), types_(types)
{
    std::size_t bytes = 0;
    try {
        eval::evaluate(graph, inputs, progress, [&](NodeId node, ValueId value, const Attribute& content) {
            const Tensor* tensor = content.asTensor();
            if (tensor != nullptr && tensor->hasData() && graph.blockOf(node) == Graph::root
                && (bytes += tensor->bytes().size()) <= inputs.memoryLimit / 2)
                tensors_.insert_or_assign(value, *tensor);
        });
    } catch (const Unevaluable&) {
        // A fault that lint finds needs no values.
    }
}

CutValue Activations::inputFor(ValueId value, eval::Inputs& inputs) const
{
    const std::string& name = graph_.value(value).name;
    CutValue input{value, fileSafe(name) == name ? name : fmt::format("cut_{}", value.index), types_.of(value)};
    if (const auto tensor = tensors_.find(value); tensor != tensors_.end()) {
        input.type = tensor->second.type();
        inputs.tensors.insert_or_assign(input.name, tensor->second);
    }
    return input;
}

} // namespace fuselens::trace
