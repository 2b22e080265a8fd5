#include "core/eval/inputs.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/eval/input_files.h"
#include "core/eval/npy.h"
#include "core/ir/dialect.h"
#include "core/ir/graph_builder.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"

#include <fmt/core.h>

namespace fuselens::eval {

namespace {

/// Keeps what the file says, and adds what only the tensor shows.
Type completed(Type declared, const Tensor& tensor)
{
    const Type actual = tensor.type();
    if (!declared.isTensor())
        return declared.isKnown() ? declared : actual;
    const Type before = declared;
    declared.dtype = actual.dtype;
    if (!declared.shape)
        declared.shape = actual.shape;
    for (std::size_t axis = 0; axis < declared.shape->size(); ++axis) {
        if (Extent& extent = (*declared.shape)[axis]; extent.isUnknown())
            extent = (*actual.shape)[axis];
    }
    if (declared != before)
        declared.spelling = {};
    return declared;
}

} // namespace

Inputs loadInputs(const std::string& folder, const Graph& graph)
{
    return readInputFiles(folder, graph).inputs;
}

const Tensor* findInput(const Inputs& inputs, const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    if (!node.result() || inputs.tensors.empty())
        return nullptr;
    const std::string& name = graph.value(node.result()).name;
    const bool isInput = node.kind == NodeKind::Input;
    // TorchScript calls its argument x "x.1", and FX renames an argument that would hide a builtin.
    const Attribute* target = findArgument(node.declared, "target");
    const std::string original(target != nullptr ? target->asText().value_or("") : "");
    const std::string plain = traitsOf(graph).suffixesInputs ? name.substr(0, name.find('.')) : original;
    const std::string path = ops::parameterPath(graph, node.result());
    for (const std::string& key : {node.name, isInput ? name : path, isInput ? plain : name}) {
        if (const auto found = inputs.tensors.find(key); !key.empty() && found != inputs.tensors.end())
            return &found->second;
        if (const auto found = inputs.tensors.find(fileSafe(key)); !key.empty() && found != inputs.tensors.end())
            return &found->second;
    }
    return nullptr;
}

Graph attachInputs(Graph graph, const Inputs& inputs)
{
    const Graph original = graph;
    GraphBuilder builder(std::move(graph));
    for (const NodeId id : original.nodes()) {
        const Node& node = original.node(id);
        const bool takesInput =
            node.kind == NodeKind::Input || (node.kind == NodeKind::Parameter && node.bodies.empty());
        const Tensor* tensor = takesInput ? findInput(inputs, original, id) : nullptr;
        if (tensor == nullptr)
            continue;
        Value value = original.value(node.result());
        const bool isParameter = ops::isParameter(original, node.result());
        const bool isConverted = value.type.kind == Type::Kind::Scalar || traitsOf(original).encryptsTypes
            || isSavedAs(value.type.dtype, tensor->dtype());
        // A pass may have reshaped a parameter since its values were saved.
        if (isConverted || (isParameter && contradicts(value.type, tensor->type())))
            continue;
        if (contradicts(value.type, tensor->type())) {
            throw Error(fmt::format("the input {} is declared {}, but the given tensor is {}", value.name,
                                    toString(value.type), toString(tensor->type())));
        }
        value.type = completed(value.type, *tensor);
        builder.update(node.result(), std::move(value));
        if (isParameter) {
            Node holder = node;
            setArgument(holder.arguments, "value", Attribute::tensor(*tensor));
            builder.update(id, std::move(holder));
        }
    }
    return std::move(builder).finish();
}

} // namespace fuselens::eval
