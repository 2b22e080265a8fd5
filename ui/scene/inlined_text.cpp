#include "ui/scene/inlined_text.h"

#include "core/base/error.h"
#include "core/ops/cells.h"
#include "ui/scene/captions.h"

#include <span>

namespace fuselens::ui {
namespace {

constexpr std::size_t mostArguments = 16, mostNumbers = 6, mostNamedAttributes = 2;

template <typename T> std::span<const T> firstOf(const std::vector<T>& all)
{
    return {all.data(), std::min(all.size(), mostArguments)};
}

QString numberText(double number)
{
    // The end of a slice that runs to the end is the largest integer.
    constexpr double endless = 9e18, longestWhole = 1e7;
    if (std::abs(number) >= endless && std::abs(number) < 2 * endless)
        return number > 0 ? "∞" : "-∞";
    return std::abs(number) < longestWhole && number == std::floor(number) ? QString::number(number, 'f', 0)
                                                                           : QString::number(number, 'g', 4);
}

/// Nothing unless it is a number, or a few of them. It reads no file.
std::optional<std::vector<double>> numbersIn(const Attribute& attribute)
{
    if (const Tensor* tensor = attribute.asTensor()) {
        if (!tensor->hasData() || tensor->fileRange() || std::cmp_greater(tensor->cellCount(), mostNumbers))
            return std::nullopt;
        try {
            return ops::cellsOf(*tensor);
        } catch (const Unevaluable&) {
            return std::nullopt;
        }
    }
    const auto isNumber = [](const Attribute& each) { return each.asNumber() && each.kind() != Attribute::Kind::Bool; };
    if (isNumber(attribute))
        return std::vector{*attribute.asNumber()};
    if (!attribute.isSequence() || attribute.items().size() > mostNumbers
        || !std::ranges::all_of(attribute.items(), isNumber, &Argument::value))
        return std::nullopt;
    std::vector<double> numbers;
    for (const Argument& item : attribute.items())
        numbers.push_back(*item.value.asNumber());
    return numbers;
}

/// Empty for what is no small constant, and for a list that only repeats the shape of the result.
QString constantText(const Attribute& attribute, const Type& result)
{
    const std::optional<std::vector<double>> numbers = numbersIn(attribute);
    if (!numbers || numbers->empty())
        return {};
    if (numbers->size() == 1)
        return numberText(numbers->front());
    const auto isExtent = [](double number, const Extent& extent) {
        return number == static_cast<double>(extent.number());
    };
    if (result.shape && std::ranges::equal(*numbers, *result.shape, isExtent))
        return {};
    QStringList texts;
    for (const double number : *numbers)
        texts << numberText(number);
    return '[' + texts.join(',') + ']';
}

QString weightText(const Type& type, bool isBias, DType usual)
{
    QStringList words{isBias ? "B" : "W"}, extents;
    if (type.dtype != usual && type.dtype != DType::Unknown && usual != DType::Unknown)
        words << displayed(infoOf(type.dtype).name);
    for (const Extent& extent : type.shape.value_or(Shape()))
        extents << displayed(toString(extent));
    if (!extents.isEmpty())
        words << extents.join("×");
    return words.join(' ');
}

/// The numbers among the arguments themselves. Of many named ones, as a convolution has, none says enough alone.
QStringList literalsOf(const ops::Call& call, const Type& result)
{
    QStringList positional, named;
    if (call.is("einsum"))
        return {displayed(call.text("equation").value_or(""))};
    if (call.is("cast") || call.family() == ops::Family::Convolution)
        return {};
    for (const auto& [name, value] : firstOf(call.node().arguments)) {
        const QString text = constantText(value, result);
        if (!text.isEmpty() && name.empty())
            positional << text;
        else if (!text.isEmpty() && (text != "0" || name == "axis" || name == "dim"))
            named << (text.startsWith('[') ? text : displayed(name.view()) + ' ' + text);
    }
    return std::cmp_greater(named.size(), mostNamedAttributes) ? positional : positional + named;
}

} // namespace

InlinedText inlinedTextOf(const Scene& scene, const ops::Call& call)
{
    const Type& result = scene.typeOf(call.node().result());
    const layout::Diagram diagram = scene.diagram();
    QStringList constants;
    std::multimap<double, QString, std::greater<>> weights;
    for (const ValueId operand : firstOf(call.node().operands)) {
        const NodeId id = scene.graph.producer(operand);
        if (!id || !diagram.isInlined(id))
            continue;
        const Node& producer = scene.graph.node(id);
        const Type& type = scene.typeOf(operand);
        const Attribute* value = producer.storedValue();
        if (value != nullptr && numbersIn(*value))
            constants << constantText(*value, result);
        else if (ops::isParameter(scene.graph, operand) || (producer.kind == NodeKind::Constant && type.isTensor()))
            weights.emplace(
                type.cellCount().value_or(0),
                weightText(type, operand == call.operand("bias") || scene.graph.value(operand).name.ends_with("bias"),
                           result.dtype));
    }
    constants += literalsOf(call, result);
    if (foldedSizesIn(scene, call.id()))
        constants << "sizes";
    constants.removeAll(QString());

    InlinedText text{constants.join(", "), {}};
    for (const auto& [size, weight] : weights)
        text.weights << weight;
    return text;
}

NodeId foldedSizesIn(const Scene& scene, NodeId node)
{
    if (!scene.folding)
        return {};
    for (const ValueId operand : firstOf(scene.graph.node(node).operands)) {
        if (const NodeId producer = scene.graph.producer(operand); (*scene.folding)[producer] == layout::Folding::aside)
            return producer;
    }
    return {};
}

} // namespace fuselens::ui
