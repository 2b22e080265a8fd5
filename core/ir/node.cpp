#include "core/ir/node.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace fuselens {

const std::string& Node::ownName() const
{
    static const std::string output = "output";
    if (!name.empty())
        return name;
    return kind == NodeKind::Output ? output : op.str();
}

const Attribute* Node::storedValue() const
{
    return kind == NodeKind::Call || kind == NodeKind::Output ? nullptr : findArgument(arguments, "value");
}

Attribute Node::addOperand(ValueId value)
{
    operands.push_back(value);
    return Attribute::operand(operands.size() - 1);
}

void Node::addPositional(ValueId value)
{
    arguments.push_back({{}, addOperand(value)});
}

void Node::renumberOperands()
{
    const std::vector<ValueId> old = std::exchange(operands, {});
    for (Argument& argument : arguments)
        argument.value = argument.value.withOperands([&](std::uint32_t slot) { return addOperand(old.at(slot)); });
}

bool Node::operator==(const Node& other) const
{
    const auto fields = [](const Node& node) {
        return std::tie(node.kind, node.form, node.lifted, node.stage, node.name, node.op, node.operands,
                        node.arguments, node.results, node.bodies, node.scope, node.source, node.declared);
    };
    const bool sameModule = module && other.module ? *module == *other.module : module == other.module;
    return sameModule && fields(*this) == fields(other);
}

} // namespace fuselens
