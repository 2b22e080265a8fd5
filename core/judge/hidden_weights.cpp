#include "core/judge/hidden_weights.h"

#include "core/ir/traversal.h"
#include "core/ops/call.h"

#include <algorithm>

namespace fuselens::trace {

bool holdsTensors(const Module& module)
{
    return std::ranges::any_of(module.settings, [](const Argument& each) { return each.value.asTensor() != nullptr; });
}

std::set<std::string> hiddenWeights(const Graph& graph, const eval::Inputs& inputs)
{
    std::set<std::string> paths;
    for (const NodeId id : allNodes(graph)) {
        const Node& node = graph.node(id);
        if (node.form == Form::Module) {
            const ops::Call call = ops::bind(graph, id);
            bool takesWeight = false;
            for (std::size_t i = 0; i < call.argumentCount(); ++i)
                takesWeight = takesWeight || call.argumentName(i) == "weight";
            if (takesWeight && !(node.module && holdsTensors(*node.module)))
                paths.insert(node.op.str());
        } else if (node.result() && node.bodies.empty() && node.storedValue() == nullptr
                   && ops::isParameter(graph, node.result())
                   && graph.value(node.result()).type.kind != Type::Kind::Other) {
            const bool isGiven = node.kind != NodeKind::Call && eval::findInput(inputs, graph, id) != nullptr;
            if (std::string path = ops::parameterPath(graph, node.result()); !isGiven && !inputs.tensors.contains(path))
                paths.insert(std::move(path));
        }
    }
    return paths;
}

} // namespace fuselens::trace
