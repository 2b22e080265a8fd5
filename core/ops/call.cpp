#include "core/ops/call.h"

#include "core/ir/dialect.h"
#include "core/ops/array/storage.h"
#include "core/ops/cells.h"
#include "core/ops/table.h"

#include <algorithm>

namespace fuselens::ops {

namespace {

/// The cells of a small tensor whose data is at hand.
std::optional<std::vector<double>> smallCells(const Attribute& literal, std::int64_t most)
{
    const Tensor* tensor = literal.asTensor();
    if (tensor == nullptr || tensor->cellCount() > most || !tensor->hasData() || tensor->fileRange()
        || !hasKernels(tensor->dtype()) || tensor->dtype() == DType::U64)
        return std::nullopt;
    return cellsOf(*tensor);
}

} // namespace

std::size_t Call::argumentCount() const
{
    return signature_ != nullptr ? signature_->parameters.size() : 0;
}

std::string_view Call::argumentName(std::size_t index) const
{
    return signature_->parameters.at(index).name;
}

std::string_view Call::schemaName(std::size_t index) const
{
    return signature_->parameters.at(index).ownName;
}

const Attribute* Call::argumentAt(std::size_t index) const
{
    if (index >= argumentCount())
        return nullptr;
    return index == gatheredIndex_ ? &gathered_ : arguments_[index];
}

const std::vector<std::string>& Call::resultNames() const
{
    static const std::vector<std::string> none;
    return signature_ != nullptr ? signature_->resultNames : none;
}

const Attribute* Call::argument(std::string_view name) const
{
    return signature_ != nullptr ? argumentAt(signature_->indexOf(name)) : nullptr;
}

std::optional<std::uint32_t> Call::slot(std::string_view name) const
{
    const Attribute* found = argument(name);
    const std::optional<std::uint32_t> slot = found != nullptr ? found->asSlot() : std::nullopt;
    return slot && *slot < node_->operands.size() ? slot : std::nullopt;
}

ValueId Call::operand(std::string_view name) const
{
    const std::optional<std::uint32_t> at = slot(name);
    return at ? node_->operands[*at] : ValueId();
}

std::vector<ValueId> Call::operands(std::string_view name) const
{
    if (const ValueId lone = operand(name)) {
        const NodeId producer = graph_->producer(lone);
        const bool isList = producer && graph_->node(producer).op == "prim::ListConstruct";
        return isList ? graph_->node(producer).operands : std::vector{lone};
    }
    std::vector<std::uint32_t> slots;
    if (const Attribute* found = argument(name))
        found->collectSlots(slots);
    std::vector<ValueId> values;
    for (const std::uint32_t at : slots)
        values.push_back(node_->operands.at(at));
    return values;
}

std::optional<Attribute> Call::literal(std::string_view name) const
{
    const Attribute* found = argument(name);
    if (found == nullptr)
        return std::nullopt;
    if (const std::optional<std::uint32_t> at = found->asSlot())
        return literalOf(*graph_, node_->operands.at(*at));
    bool constant = true;
    Attribute replaced = found->withOperands([&](std::uint32_t at) {
        const std::optional<Attribute> literal = literalOf(*graph_, node_->operands.at(at));
        constant = constant && literal;
        return literal.value_or(Attribute());
    });
    return constant ? std::optional(std::move(replaced)) : std::nullopt;
}

bool Call::given(std::string_view name) const
{
    const std::optional<Attribute> constant = literal(name);
    return constant ? !constant->isNone() : argument(name) != nullptr;
}

std::optional<double> Call::number(std::string_view name) const
{
    const std::optional<Attribute> constant = literal(name);
    if (!constant)
        return std::nullopt;
    const auto cells = smallCells(*constant, 1);
    return cells && !cells->empty() ? cells->front() : constant->asNumber();
}

std::optional<bool> Call::flag(std::string_view name) const
{
    const std::optional<double> value = number(name);
    return value ? std::optional(*value != 0) : std::nullopt;
}

std::optional<std::int64_t> Call::integer(std::string_view name) const
{
    const std::optional<Attribute> constant = literal(name);
    if (!constant || constant->isSequence())
        return std::nullopt;
    const auto list = integers(name);
    return list && list->size() == 1 ? std::optional(list->front()) : std::nullopt;
}

std::optional<std::string> Call::text(std::string_view name) const
{
    const std::optional<Attribute> constant = literal(name);
    return constant && constant->asText() ? std::optional(std::string(*constant->asText())) : std::nullopt;
}

std::optional<std::vector<std::int64_t>> Call::integers(std::string_view name) const
{
    const std::optional<Attribute> constant = literal(name);
    if (!constant)
        return std::nullopt;
    if (const std::optional<std::int64_t> lone = constant->asInt())
        return std::vector{*lone};
    constexpr std::int64_t longestList = 4096;
    const auto cells = smallCells(*constant, longestList);
    if (!cells || isFloat(constant->asTensor()->dtype()))
        return constant->asIntegers();
    std::vector<std::int64_t> numbers(cells->size());
    if (constant->asTensor()->dtype() == DType::I64)
        std::ranges::copy(constant->asTensor()->bytes(), reinterpret_cast<char*>(numbers.data()));
    else
        std::ranges::transform(*cells, numbers.begin(), truncated);
    return numbers;
}

std::optional<DType> Call::dtype(std::string_view name) const
{
    if (const std::optional<std::string> word = text(name))
        return dtypeSpelled(*word, graph_->dialect());
    const std::optional<std::int64_t> code = integer(name);
    return code ? dtypeCoded(*code, *this) : std::nullopt;
}

std::optional<DType> dtypeSpelled(std::string_view word, Dialect dialect)
{
    if (traitsOf(dialect).dtypeSpelling == DTypeSpelling::NumPyWord) {
        // Concrete has integers of one kind, whatever their printed width.
        if (word.starts_with("int") || word.starts_with("uint") || word.starts_with("bool") || word == "longlong")
            return DType::I64;
        if (word == "float" || word == "float_")
            return DType::F64;
    }
    return dtypeNamed(word);
}

std::optional<DType> dtypeCoded(std::int64_t code, const Call& call)
{
    if (call.signature()->space == "onnx")
        return dtypeOfOnnxCode(code);
    // In Python a number in this place is a device.
    return traitsOf(call.graph()).dtypeSpelling == DTypeSpelling::TorchWord ? std::nullopt
                                                                            : dtypeOfScalarTypeCode(code);
}

} // namespace fuselens::ops
