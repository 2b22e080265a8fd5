#include "core/passes/scalars/linear_node.h"

#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace fuselens::passes {

namespace {

/// The argument's number, provided that leaving it out changes neither the shape nor the dtype of the result.
std::optional<double> literalNumber(Context& context, const ops::Call& call, std::string_view name, ValueId other)
{
    if (const NodeId producer = context.graph().producer(call.operand(name));
        context.meaningOf(producer).definition != nullptr)
        return std::nullopt;
    const std::optional<Attribute> literal = call.literal(name);
    const Tensor* tensor = literal ? literal->asTensor() : nullptr;
    if (!literal || literal->isSequence() || (tensor != nullptr && !knownContent(context, call.operand(name))))
        return std::nullopt;
    if (tensor != nullptr && other) {
        const Type& type = context.typeOf(other);
        const bool widens = !tensor->shape().empty() && (!type.shape || type.shape->size() < tensor->shape().size());
        const bool promotes = isFloat(type.dtype) && type.dtype != context.typeOf(call.node().result()).dtype;
        if (widens || promotes)
            return std::nullopt;
    }
    return call.number(name);
}

void addOperand(LinearNode& linear, ValueId value, NodeId reader, int power)
{
    const auto known = std::ranges::find(linear.operands, value, &LinearNode::Operand::value);
    if (known == linear.operands.end()) {
        linear.operands.push_back({value, reader, power, 1, power < 0});
        return;
    }
    known->power += power;
    ++known->slots;
    known->inDenominator = known->inDenominator || power < 0;
}

bool readProduct(Context& context, const ops::Call& call, LinearNode& linear)
{
    const bool divides = !call.is("mul");
    const ValueId left = call.operand("input");
    const ValueId right = call.operand("other");
    const std::optional<double> leftNumber = literalNumber(context, call, "input", right);
    const std::optional<double> rightNumber = literalNumber(context, call, "other", left);
    if ((!left && !leftNumber) || (!right && !rightNumber) || (leftNumber && rightNumber))
        return false;
    if (!leftNumber)
        addOperand(linear, left, call.id(), 1);
    if (!rightNumber)
        addOperand(linear, right, call.id(), divides ? -1 : 1);
    if (rightNumber || (leftNumber && !divides))
        linear.scalar = {rightNumber ? *rightNumber : *leftNumber, divides};
    if (linear.scalar && !divides)
        linear.keepsIntegers =
            call.literal(rightNumber ? "other" : "input").value_or(Attribute()).kind() == Attribute::Kind::Int;
    return true;
}

bool readEinsum(Context& context, const ops::Call& call, LinearNode& linear)
{
    constexpr std::size_t mostOperands = 1000;
    const Graph& graph = context.graph();
    const ValueId list = call.operand("tensors");
    const bool hasList = list && isListConstruction(graph, graph.producer(list));
    const std::vector<ValueId> operands = call.operands("tensors");
    const std::string equation = call.text("equation").value_or("");
    if ((hasList && (graph.useCount(list) > 1 || !context.isSound(graph.producer(list))))
        || operands.size() > mostOperands || std::ranges::count(equation, ',') + 1 != std::ssize(operands))
        return false;
    for (const ValueId operand : operands)
        addOperand(linear, operand, hasList ? graph.producer(list) : call.id(), 1);
    linear.isView = operands.size() == 1;
    return true;
}

bool readOperands(Context& context, const ops::Call& call, LinearNode& linear)
{
    if (call.is("mul") || call.is("div") || call.is("floor_divide"))
        return readProduct(context, call, linear);
    if (call.is("einsum"))
        return readEinsum(context, call, linear);
    linear.isView = call.is("permute") || call.is("transpose") || call.is("t");
    addOperand(linear, call.operand("input"), call.id(), 1);
    if (!linear.isView)
        addOperand(linear, call.operand("other"), call.id(), 1);
    return std::ranges::all_of(linear.operands, [](const LinearNode::Operand& operand) { return bool(operand.value); });
}

bool isContinuous(const Type& type)
{
    const DTypeClass category = type.dtype == DType::Unknown ? DTypeClass::Float : infoOf(type.dtype).category;
    return (type.isTensor() || !type.isKnown()) && (category == DTypeClass::Float || category == DTypeClass::Complex);
}

/// Whether it is a float with a smaller range than f32.
bool isNarrow(DType dtype)
{
    return isFloat(dtype) && infoOf(dtype).bits <= 16 && dtype != DType::BF16;
}

/// Models scale ahead of an f16 product to keep it below 65504, or after it to keep its operands from underflowing.
std::optional<Refusal> narrowRangeAt(Context& context, const LinearNode& linear)
{
    const Graph& graph = context.graph();
    std::string cause;
    for (const LinearNode::Operand& operand : linear.operands) {
        if (const DType dtype = context.typeOf(operand.value).dtype; isNarrow(dtype))
            cause = fmt::format("works on {}", infoOf(dtype).name);
    }
    if (cause.empty() && context.autocastAround(linear.node))
        cause = "runs under autocast";
    if (cause.empty())
        return std::nullopt;
    return Refusal{LinearNode::narrowRange,
                   {linear.node},
                   linear.node,
                   fmt::format("{} {}, and could overflow or underflow if a factor moved across it.",
                               mention(graph, linear.node), cause)};
}

std::optional<Refusal> barrierAt(Context& context, const ops::Call& call, const LinearNode& linear)
{
    const Graph& graph = context.graph();
    const NodeId node = call.id();
    // Dropping the product of integers with 0.5 would drop a conversion too.
    for (const ValueId value : {call.node().result(), linear.scalar ? linear.operands.front().value : ValueId()}) {
        if (const Type& type = context.typeOf(value); value && (!isContinuous(type) || context.isNumber(value))) {
            const std::string name = mention(graph, value);
            return Refusal{LinearNode::integer,
                           {node},
                           node,
                           type.isTensor() ? fmt::format("{} is {}, and a factor could round or change its dtype.",
                                                         name, infoOf(type.dtype).name)
                                           : fmt::format("{} is arithmetic on sizes, not on a tensor.", name)};
        }
    }
    if (linear.scalar
        && (!std::isfinite(linear.scalar->number) || (linear.scalar->divides && linear.scalar->number == 0))) {
        return Refusal{LinearNode::notFinite,
                       {node},
                       node,
                       fmt::format("{} {} by {}.", mention(graph, node),
                                   linear.scalar->divides ? "divides" : "multiplies",
                                   floatText(linear.scalar->number))};
    }
    if (call.is("floor_divide") || call.given("rounding_mode")) {
        return Refusal{
            LinearNode::roundingDivision,
            {node},
            node,
            fmt::format("{} rounds its quotient, so a factor cannot pass through it.", mention(graph, node))};
    }
    return linear.scalar || linear.isView ? std::nullopt : narrowRangeAt(context, linear);
}

} // namespace

std::optional<LinearNode> linearNodeAt(Context& context, NodeId node)
{
    static constexpr auto linearOperators = std::to_array<std::string_view>(
        {"mul", "div", "floor_divide", "einsum", "permute", "transpose", "t", "matmul", "tensordot"});
    if (std::ranges::count(linearOperators, context.meaningOf(node).name()) == 0)
        return std::nullopt;
    const ops::Call call = context.call(node);
    LinearNode linear{node};
    if (call.has(ops::Opaque | ops::InPlace) || call.node().results.size() != 1 || !readOperands(context, call, linear)
        || !context.isSound(node) || context.types().faultAt(node) != nullptr)
        return std::nullopt;
    linear.barrier = barrierAt(context, call, linear);
    if (linear.barrier && context.overrules(*linear.barrier))
        std::swap(linear.barrier, linear.overruled);
    return linear;
}

} // namespace fuselens::passes
