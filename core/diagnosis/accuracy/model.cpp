#include "core/diagnosis/accuracy/model.h"

#include "core/ir/traversal.h"

#include <algorithm>
#include <array>

namespace fuselens::accuracy {

Model::Model(const Graph& graph)
    : graph_(graph), parts_(graph.nodeCapacity()), followsProduct_(graph.nodeCapacity()),
      expiring_(graph.nodeCapacity())
{
    std::vector<NodeId> lastUsers(graph.valueCapacity());
    for (const NodeId id : graph.nodes()) {
        const Part part = parts_[id.index] = classify(id);
        if (part == Part::Input)
            inputs_.push_back(id);
        const bool carries = part == Part::Passes || (part == Part::Computes && ops::bind(graph, id).is("mul"));
        followsProduct_[id.index] = part == Part::Multiplies;
        for (const ValueId value : readsOf(graph, id)) {
            lastUsers[value.index] = id;
            if (carries && followsProduct(value))
                followsProduct_[id.index] = true;
        }
        for (const ValueId result : graph.node(id).results)
            lastUsers[result.index] = id;
    }
    for (std::uint32_t value = 0; value < lastUsers.size(); ++value) {
        if (lastUsers[value] && lastUsers[value] != graph.output())
            expiring_[lastUsers[value].index].emplace_back(value);
    }
}

Part Model::classify(NodeId id) const
{
    const Node& node = graph_.node(id);
    if (node.kind == NodeKind::Input && node.result() && !ops::isParameter(graph_, node.result()))
        return Part::Input;
    const std::vector<ValueId> activations = activationsOf(id);
    if (node.kind != NodeKind::Call || activations.empty() || eval::isSource(graph_, id))
        return Part::None;
    const ops::Call call = ops::bind(graph_, id);
    if (call.has(ops::Bookkeeping) && !call.has(ops::Container | ops::MayAlias))
        return Part::None;
    if (call.family() == ops::Family::Matrix || call.family() == ops::Family::Convolution)
        return Part::Multiplies;
    static constexpr auto passing = std::to_array<std::string_view>(
        {"quantize", "dequantize", "fake_quantize", "relu", "relu6", "hardtanh", "clamp", "clone"});
    const bool passes = call.has(ops::MayAlias | ops::Container) || call.family() == ops::Family::Layout
        || std::ranges::count(passing, call.name()) > 0 || (call.is("add") && followsProduct(activations.front()));
    return passes && activations.size() == 1 ? Part::Passes : Part::Computes;
}

bool Model::isActivation(ValueId value) const
{
    return graph_.producer(value) && partOf(graph_.producer(value)) != Part::None;
}

bool Model::followsProduct(ValueId value) const
{
    return graph_.producer(value) && followsProduct_[graph_.producer(value).index];
}

bool Model::endsLayer(ValueId value) const
{
    return std::ranges::any_of(graph_.uses(value).toVector(), [&](const Use& use) {
        const NodeId user = ancestorIn(graph_, Graph::root, use.user);
        return user == graph_.output() || computes(user);
    });
}

std::vector<ValueId> Model::activationsOf(NodeId node) const
{
    std::vector<ValueId> activations;
    for (const ValueId value : readsOf(graph_, node)) {
        if (isActivation(value) && std::ranges::find(activations, value) == activations.end())
            activations.push_back(value);
    }
    return activations;
}

std::vector<ValueId> Model::returned() const
{
    std::vector<ValueId> values;
    for (const Attribute& leaf : outputLeaves(graph_))
        values.push_back(leaf.asSlot() ? graph_.node(graph_.output()).operands.at(*leaf.asSlot()) : ValueId());
    return values;
}

ops::Data Model::run(eval::Execution& execution, const std::function<void(NodeId)>& step) const
{
    if (!graph_.output())
        throw Unevaluable("the graph is cut short, and returns nothing");
    for (const NodeId id : graph_.nodes()) {
        step(id);
        for (const ValueId value : expiring_[id.index])
            execution.set(value, {});
    }
    const Node& output = graph_.node(graph_.output());
    ops::Data outputs;
    for (const Argument& argument : output.arguments)
        outputs.push_back(ops::Datum::of(argument.value,
                                         [&](std::uint32_t slot) { return execution.get(output.operands.at(slot)); }));
    return ops::flattened(outputs);
}

} // namespace fuselens::accuracy
