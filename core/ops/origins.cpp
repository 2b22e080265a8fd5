// The part of call.h that traces a value back to a constant or a parameter.
#include "core/base/limits.h"
#include "core/ir/user_input.h"
#include "core/ops/call.h"
#include "core/ops/table.h"

#include <algorithm>

namespace fuselens::ops {

namespace {

const Node* producerOf(const Graph& graph, ValueId value)
{
    const NodeId producer = graph.producer(value);
    return producer ? &graph.node(producer) : nullptr;
}

std::optional<Attribute> constantOf(const Graph& graph, const Node& node)
{
    const Attribute* stored = node.storedValue();
    if (stored == nullptr) {
        const bool isNone = graph.dialect() == Dialect::TorchScript && node.arguments.empty();
        return isNone ? std::optional(Attribute()) : std::nullopt;
    }
    // TorchScript prints True as 1.
    const Type& type = graph.value(node.result()).type;
    if (type.kind == Type::Kind::Scalar && type.dtype == DType::Bool && stored->asBool())
        return Attribute::boolean(*stored->asBool());
    if (type.kind == Type::Kind::Scalar && isFloat(type.dtype) && stored->asNumber())
        return Attribute::real(*stored->asNumber());
    return *stored;
}

std::optional<Attribute> literalWithin(const Graph& graph, ValueId given, int depth)
{
    const ValueId value = outerValue(graph, given);
    const Node* node = producerOf(graph, value);
    if (node == nullptr)
        return std::nullopt;
    if (node->kind == NodeKind::Constant)
        return constantOf(graph, *node);
    if (node->kind == NodeKind::Parameter && graph.dialect() == Dialect::Onnx && node->storedValue() != nullptr)
        return *node->storedValue();
    if (depth == 0 || node->op != "prim::ListConstruct" || isMutatedList(graph, value))
        return std::nullopt;
    std::vector<Attribute> items;
    for (const ValueId operand : node->operands) {
        std::optional<Attribute> item = literalWithin(graph, operand, depth - 1);
        if (!item)
            return std::nullopt;
        items.push_back(std::move(*item));
    }
    return Attribute::list(std::move(items));
}

} // namespace

bool isMutatedList(const Graph& graph, ValueId list)
{
    static constexpr auto mutators = std::to_array<std::string_view>(
        {"aten::append", "aten::extend", "aten::insert", "aten::pop", "aten::_set_item", "aten::clear", "aten::reverse",
         "aten::remove", "aten::Delete", "aten::add_", "aten::sort"});
    // A list with very many users is a shared constant, such as the strides of every convolution.
    int unseen = 64;
    for (const Use use : graph.uses(list)) {
        if (use.slot == 0 && std::ranges::count(mutators, graph.node(use.user).op.view()) > 0)
            return true;
        if (--unseen == 0)
            break;
    }
    return false;
}

ValueId outerValue(const Graph& graph, ValueId value)
{
    for (int depth = 0; depth < limits::nesting; ++depth) {
        const NodeId input = graph.producer(value);
        const NodeId owner = input ? graph.parent(input) : NodeId();
        if (!owner || graph.node(input).kind != NodeKind::Input || !graph.node(owner).callsBody())
            break;
        std::size_t position = 0;
        for (NodeId before = graph.previous(input); before; before = graph.previous(before))
            position += graph.node(before).kind == NodeKind::Input ? 1 : 0;
        if (position >= graph.node(owner).operands.size())
            break;
        value = graph.node(owner).operands[position];
    }
    return value;
}

std::optional<Attribute> literalOf(const Graph& graph, ValueId value)
{
    constexpr int deepestList = 2;
    return literalWithin(graph, value, deepestList);
}

bool isParameter(const Graph& graph, ValueId given)
{
    const ValueId value = outerValue(graph, given);
    const Node* node = producerOf(graph, value);
    if (node == nullptr)
        return false;
    if (node->kind != NodeKind::Input)
        return node->kind == NodeKind::Parameter || node->op == "prim::GetAttr";
    // A .flg file may leave it to the name, as long as it does not say otherwise.
    const std::string& name = graph.value(value).name;
    const bool hasPrefix = (name.starts_with("p_") || name.starts_with("b_") || name.starts_with("c_"))
        && name.find_first_not_of("0123456789", 2) != std::string::npos;
    return node->lifted
        || (hasPrefix && graph.dialect() == Dialect::Fx && findArgument(node->declared, userInputKey) == nullptr);
}

std::string parameterPath(const Graph& graph, ValueId given)
{
    const ValueId value = outerValue(graph, given);
    const Node* node = producerOf(graph, value);
    if (node != nullptr && node->kind == NodeKind::Parameter && graph.dialect() == Dialect::Fx && !node->op.empty())
        return node->op.str();
    std::string path;
    for (int depth = 0; depth < limits::nesting && node != nullptr && node->op == "prim::GetAttr"; ++depth) {
        const Attribute* name = findArgument(node->arguments, "name");
        if (name == nullptr || node->operands.empty())
            break;
        path = std::string(name->asText().value_or("")) + (path.empty() ? "" : "." + path);
        node = producerOf(graph, outerValue(graph, node->operands.front()));
    }
    return path.empty() ? graph.value(value).name : path;
}

} // namespace fuselens::ops
