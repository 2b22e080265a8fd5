#include "core/diff/alteration.h"

#include "core/analysis/matching/likeness.h"
#include "core/base/error.h"
#include "core/ops/call.h"

#include <algorithm>

namespace fuselens::trace {

namespace {

bool isData(const Graph& graph, ValueId value)
{
    const NodeId producer = graph.producer(value);
    return producer && (graph.node(producer).kind == NodeKind::Constant || ops::isParameter(graph, value));
}

/// ONNX keeps a float attribute in single precision, so a default that it writes out is rounded.
bool sameArgument(const Attribute* a, const Attribute* b)
{
    if (a == nullptr || b == nullptr)
        return a == b;
    if (a->kind() == Attribute::Kind::Float && b->kind() == Attribute::Kind::Float) {
        const double x = a->asNumber().value_or(0), y = b->asNumber().value_or(0);
        return x == y || x == static_cast<float>(y) || y == static_cast<float>(x);
    }
    return a->asSlot() == b->asSlot() && !analysis::compareArguments(*a, *b).any();
}

/// Whether each argument that the operator does not know of is also in `other`.
bool sharesUnknownArguments(const ops::Call& call, const Node& other)
{
    return std::ranges::all_of(call.node().arguments, [&](const Argument& argument) {
        for (std::size_t k = 0; k < call.argumentCount(); ++k) {
            if (call.argumentAt(k) == &argument.value)
                return true;
        }
        return argument.value.asSlot()
            || (!argument.name.empty()
                && sameArgument(&argument.value, findArgument(other.arguments, argument.name.view())));
    });
}

bool differOnlyInDefaults(const ops::Call& old, const ops::Call& now)
{
    if (old.signature() == nullptr || old.signature() != now.signature() || old.has(ops::Opaque) || now.has(ops::Opaque)
        || old.node().module || old.node().stage != now.node().stage)
        return false;
    for (std::size_t k = 0; k < old.argumentCount(); ++k) {
        if (!sameArgument(old.argumentAt(k), now.argumentAt(k)))
            return false;
    }
    return sharesUnknownArguments(old, now.node()) && sharesUnknownArguments(now, old.node());
}

} // namespace

bool holdSameConstant(const Difference& difference, ValueId before, ValueId after)
try {
    const std::optional<Attribute> old = ops::literalOf(difference.before, before);
    const std::optional<Attribute> now = ops::literalOf(difference.after, after);
    if (!old || !now)
        return false;
    const Tensor *a = old->asTensor(), *b = now->asTensor();
    if (a == nullptr || b == nullptr)
        return *old == *now;
    return a->hasData() && b->hasData() && a->dtype() == b->dtype() && a->shape() == b->shape()
        && a->bytes() == b->bytes();
} catch (const Unevaluable&) {
    return false;
}

Alteration alterationOf(const Difference& difference, NodeId after)
{
    const analysis::Matching& matching = difference.matching;
    const analysis::Changes changes = matching.changesOf(after);
    const NodeId before = matching.beforeOf(after);
    const Node& old = difference.before.node(before);
    const Node& now = difference.after.node(after);
    Alteration alteration{
        .content = changes.op || changes.result || changes.weight, .type = changes.type, .wiring = changes.order};
    if (changes.attribute) {
        alteration.defaults =
            differOnlyInDefaults(ops::bind(difference.before, before), ops::bind(difference.after, after));
        alteration.content |= !alteration.defaults;
    }
    if (!changes.operand)
        return alteration;
    alteration.content |= old.operands.size() != now.operands.size();
    for (std::size_t slot = 0; old.operands.size() == now.operands.size() && slot < now.operands.size(); ++slot) {
        const ValueId was = old.operands[slot], is = now.operands[slot];
        if (matching.afterOf(was) == is)
            continue;
        if (holdSameConstant(difference, was, is))
            alteration.constants = true;
        else if (isData(difference.before, was) && isData(difference.after, is))
            alteration.content = true;
        else
            alteration.wiring = true;
    }
    // The same operands in the same order may fill other arguments.
    alteration.content |= !alteration.wiring && !alteration.constants;
    return alteration;
}

} // namespace fuselens::trace
