#include "core/sources/weights.h"

#include "core/ir/dialect.h"
#include "core/ir/graph_builder.h"
#include "core/ir/names.h"
#include "core/ir/tensor_data.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"

#include <algorithm>
#include <unordered_map>

namespace fuselens::trace {

namespace {

/// What a node that may hold state goes by from one dump to the next; empty for any other.
std::string pathOf(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    if (node.form == Form::Module)
        return node.op.str();
    if (node.kind == NodeKind::Parameter)
        return node.op.empty() ? nameOf(graph, id) : node.op.str();
    const bool isData = node.kind == NodeKind::Input || node.kind == NodeKind::Constant;
    return isData && namingScope(graph, graph.blockOf(id)) == Graph::root ? nameOf(graph, id) : std::string();
}

/// Data that is as `old` has it is shared with that, rather than held once for each stage.
void loadIntoMemory(Node& node, const Node* old)
{
    for (Argument& argument : node.arguments) {
        const Tensor* tensor = argument.value.asTensor();
        if (tensor == nullptr || !tensor->fileRange())
            continue;
        const Tensor* known =
            old != nullptr && old->storedValue() != nullptr ? old->storedValue()->asTensor() : nullptr;
        const bool isKnown =
            known != nullptr && known->hasData() && known->type() == tensor->type() && haveSameBytes(*known, *tensor);
        argument.value = Attribute::tensor(isKnown ? *known : inMemory(*tensor));
    }
}

} // namespace

Graph storeWeights(Graph graph, Tensors& weights)
{
    if (weights.empty())
        return graph;
    GraphBuilder builder(graph);
    std::vector<std::string> placed;
    for (const NodeId id : allNodes(graph)) {
        const std::string path = pathOf(graph, id);
        if (path.empty())
            continue;
        Node node = graph.node(id);
        if (node.module) {
            Module module = *node.module;
            const std::string prefix = path + ".";
            for (auto each = weights.lower_bound(prefix); each != weights.end() && each->first.starts_with(prefix);
                 ++each) {
                setArgument(module.settings, each->first.substr(prefix.size()), Attribute::tensor(each->second));
                placed.push_back(each->first);
            }
            node.module = std::make_shared<const Module>(std::move(module));
        } else if (const auto found = weights.find(path); found != weights.end() && node.kind != NodeKind::Call) {
            setArgument(node.arguments, "value", Attribute::tensor(found->second));
            node.lifted = node.kind == NodeKind::Input;
            placed.push_back(path);
        }
        builder.update(id, std::move(node));
    }
    for (const std::string& path : placed)
        weights.erase(path);
    return std::move(builder).finish();
}

Graph restoreWeights(Graph graph, const Graph& original)
{
    std::unordered_map<std::string, NodeId> holders;
    for (const NodeId id : allNodes(original)) {
        if (std::string path = pathOf(original, id); !path.empty() && original.node(id).kind != NodeKind::Constant)
            holders.try_emplace(std::move(path), id);
    }
    GraphBuilder builder(graph);
    for (const NodeId id : allNodes(graph)) {
        Node node = graph.node(id);
        const auto found = holders.find(pathOf(graph, id));
        loadIntoMemory(node, found != holders.end() ? &original.node(found->second) : nullptr);
        if (found != holders.end() && original.node(found->second).kind == node.kind) {
            const Node& old = original.node(found->second);
            if (old.module
                && (!node.module || (node.module->className == old.module->className && holdsTensors(*old.module))))
                node.module = old.module;
            if (node.kind != NodeKind::Call && old.storedValue() != nullptr && node.storedValue() == nullptr)
                setArgument(node.arguments, "value", *old.storedValue());
            node.lifted = node.lifted || (old.lifted && traitsOf(graph).textOmitsWeights);
            if (node.kind != NodeKind::Call && !graph.value(node.result()).type.isKnown()) {
                Value value = graph.value(node.result());
                value.type = original.value(old.result()).type;
                builder.update(node.result(), std::move(value));
            }
        }
        builder.update(id, std::move(node));
    }
    return std::move(builder).finish();
}

} // namespace fuselens::trace
