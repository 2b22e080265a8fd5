#include "core/analysis/matching/likeness.h"

#include "core/base/error.h"
#include "core/ir/tensor_data.h"

#include <algorithm>

namespace fuselens::analysis {

namespace {

std::size_t keyOf(const Arguments& arguments);

std::size_t keyOf(const Attribute& attribute)
{
    if (const auto text = attribute.asText())
        return TextHash{}(*text);
    if (const Tensor* tensor = attribute.asTensor(); tensor != nullptr && tensor->fileRange())
        return static_cast<std::size_t>(tensor->cellCount());
    return attribute.kind() >= Attribute::Kind::List ? keyOf(attribute.items()) : attribute.hash();
}

/// Keywords may come in any order.
std::size_t keyOf(const Arguments& arguments)
{
    std::size_t positional = 1;
    std::size_t keywords = 0;
    for (const Argument& argument : arguments) {
        if (argument.name.empty())
            positional = mixHash(positional, keyOf(argument.value));
        else
            keywords += mixHash(TextHash{}(argument.name.view()), keyOf(argument.value));
    }
    return mixHash(positional, keywords);
}

bool sameCells(const Tensor& a, const Tensor& b)
try {
    if (a.dtype() != b.dtype() || a.shape() != b.shape())
        return false;
    return a == b || !a.hasData() || !b.hasData() || haveSameBytes(a, b);
} catch (const Unevaluable&) {
    return true; // Nothing is known of cells whose file is gone, as of elided ones.
}

void compare(const Arguments& before, const Arguments& after, Changes& changes);

void noteUnpaired(const Attribute& attribute, Changes& changes)
{
    (attribute.asSlot()                    ? changes.operand
         : attribute.asTensor() != nullptr ? changes.weight
                                           : changes.attribute) = true;
}

void compare(const Attribute& before, const Attribute& after, Changes& changes)
{
    if (before.asSlot() || after.asSlot()) {
        changes.operand |= before.kind() != after.kind();
    } else if (before.asTensor() != nullptr && after.asTensor() != nullptr) {
        changes.weight |= !sameCells(*before.asTensor(), *after.asTensor());
    } else if (before.asText() && after.asText()) {
        changes.attribute |= before.asText() != after.asText();
    } else if ((before.isSequence() && after.isSequence())
               || (before.kind() == after.kind() && before.kind() >= Attribute::Kind::List)) {
        changes.attribute |= before.word() != after.word();
        compare(before.items(), after.items(), changes);
    } else {
        changes.attribute |= before != after;
    }
}

void compare(const Arguments& before, const Arguments& after, Changes& changes)
{
    const auto counterpart = [](const Arguments& from, std::size_t index, const Arguments& in) -> const Attribute* {
        if (index < in.size() && in[index].name == from[index].name)
            return &in[index].value;
        return from[index].name.empty() ? nullptr : findArgument(in, from[index].name.view());
    };
    for (std::size_t i = 0; i < before.size(); ++i) {
        if (const Attribute* other = counterpart(before, i, after))
            compare(before[i].value, *other, changes);
        else
            noteUnpaired(before[i].value, changes);
    }
    for (std::size_t i = 0; i < after.size(); ++i) {
        if (counterpart(after, i, before) == nullptr)
            noteUnpaired(after[i].value, changes);
    }
}

bool hasOperator(const Node& node)
{
    return node.kind != NodeKind::Input && node.kind != NodeKind::Output;
}

} // namespace

bool isLeaf(const Node& node)
{
    return node.kind != NodeKind::Call && node.kind != NodeKind::Output;
}

std::size_t operatorKey(const Node& node)
{
    const std::size_t kind = mixHash(static_cast<std::size_t>(node.kind), static_cast<std::size_t>(node.form) << 8U);
    return hasOperator(node) ? mixHash(kind, TextHash{}(node.op.view())) : kind;
}

std::size_t contentKey(const Node& node)
{
    return mixHash(operatorKey(node), keyOf(node.arguments));
}

Changes compareArguments(const Attribute& before, const Attribute& after)
{
    Changes changes;
    compare(before, after, changes);
    return changes;
}

Changes compareContent(const Node& before, const Node& after)
{
    Changes changes;
    changes.op = before.form != after.form || (hasOperator(after) && before.op != after.op);
    changes.attribute = before.stage != after.stage || before.bodies.size() != after.bodies.size();
    if (before.module && after.module) {
        changes.op |= before.module->className != after.module->className;
        if (!before.module->settings.empty() && !after.module->settings.empty())
            compare(before.module->settings, after.module->settings, changes);
    }
    // Data that only one dump holds is not known to differ.
    const bool holdsState = after.kind == NodeKind::Input || after.kind == NodeKind::Parameter;
    if (!holdsState || (before.storedValue() != nullptr && after.storedValue() != nullptr))
        compare(before.arguments, after.arguments, changes);
    return changes;
}

} // namespace fuselens::analysis
