#include "core/ir/attribute.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace fuselens {

namespace {

Arguments positional(std::vector<Attribute> items)
{
    Arguments arguments;
    arguments.reserve(items.size());
    for (Attribute& item : items)
        arguments.push_back({{}, std::move(item)});
    return arguments;
}

} // namespace

Attribute::Attribute(Content content) : content_(std::move(content)) {}
Attribute::Attribute(const Attribute& other) = default;
Attribute::Attribute(Attribute&& other) noexcept = default;
Attribute& Attribute::operator=(const Attribute& other) = default;
Attribute& Attribute::operator=(Attribute&& other) noexcept = default;
Attribute::~Attribute() = default;

Attribute Attribute::boolean(bool value)
{
    return Attribute(Content(value));
}
Attribute Attribute::integer(std::int64_t value)
{
    return Attribute(Content(value));
}
Attribute Attribute::real(double value)
{
    return Attribute(Content(value));
}
Attribute Attribute::text(std::string value)
{
    return Attribute(std::make_shared<const std::string>(std::move(value)));
}
Attribute Attribute::word(std::string_view value)
{
    return Attribute(Symbol(value));
}
Attribute Attribute::operand(std::size_t slot)
{
    return Attribute(Content(static_cast<std::uint32_t>(slot)));
}
Attribute Attribute::tensor(Tensor value)
{
    return Attribute(Content(std::move(value)));
}
Attribute Attribute::list(std::vector<Attribute> items)
{
    return nest(Kind::List, positional(std::move(items)));
}
Attribute Attribute::tuple(std::vector<Attribute> items)
{
    return nest(Kind::Tuple, positional(std::move(items)));
}

Attribute Attribute::integers(const std::vector<std::int64_t>& values)
{
    Arguments items;
    items.reserve(values.size());
    for (const std::int64_t value : values)
        items.push_back({{}, integer(value)});
    return nest(Kind::List, std::move(items));
}

Attribute Attribute::nest(Kind kind, Arguments items, Symbol callee)
{
    items.shrink_to_fit();
    return Attribute(std::make_shared<const Nest>(Nest{kind, callee, std::move(items)}));
}

std::optional<bool> Attribute::asBool() const
{
    const auto value = asInt();
    return value ? std::optional(*value != 0) : std::nullopt;
}

std::optional<std::int64_t> Attribute::asInt() const
{
    if (const auto* value = std::get_if<bool>(&content_))
        return *value ? 1 : 0;
    const auto* value = std::get_if<std::int64_t>(&content_);
    return value != nullptr ? std::optional(*value) : std::nullopt;
}

std::optional<double> Attribute::asNumber() const
{
    if (const auto value = asInt())
        return static_cast<double>(*value);
    const auto* value = std::get_if<double>(&content_);
    return value != nullptr ? std::optional(*value) : std::nullopt;
}

std::optional<std::string_view> Attribute::asText() const
{
    if (const auto* value = std::get_if<std::shared_ptr<const std::string>>(&content_))
        return **value;
    const auto* value = std::get_if<Symbol>(&content_);
    return value != nullptr ? std::optional(value->view()) : std::nullopt;
}

std::optional<std::vector<std::int64_t>> Attribute::asIntegers() const
{
    if (!isSequence())
        return std::nullopt;
    std::vector<std::int64_t> values;
    for (const Argument& item : items()) {
        const auto value = item.value.asInt();
        if (!value)
            return std::nullopt;
        values.push_back(*value);
    }
    return values;
}

const Tensor* Attribute::asTensor() const
{
    return std::get_if<Tensor>(&content_);
}

const Arguments& Attribute::items() const
{
    static const Arguments nothing;
    const auto* nest = std::get_if<std::shared_ptr<const Nest>>(&content_);
    return nest != nullptr ? (*nest)->items : nothing;
}

Symbol Attribute::word() const
{
    if (const auto* nest = std::get_if<std::shared_ptr<const Nest>>(&content_))
        return (*nest)->callee;
    const auto* value = std::get_if<Symbol>(&content_);
    return value != nullptr ? *value : Symbol();
}

Attribute Attribute::withOperands(const std::function<Attribute(std::uint32_t)>& replacement) const
{
    if (const auto slot = asSlot())
        return replacement(*slot);
    if (items().empty())
        return *this;
    Arguments replaced = items();
    for (Argument& item : replaced)
        item.value = item.value.withOperands(replacement);
    return nest(kind(), std::move(replaced), word());
}

void Attribute::collectSlots(std::vector<std::uint32_t>& slots) const
{
    if (const auto slot = asSlot())
        slots.push_back(*slot);
    for (const Argument& item : items())
        item.value.collectSlots(slots);
}

bool Attribute::operator==(const Attribute& other) const
{
    if (kind() != other.kind())
        return false;
    if (const auto* value = std::get_if<double>(&content_))
        return std::bit_cast<std::uint64_t>(*value) == std::bit_cast<std::uint64_t>(std::get<double>(other.content_));
    if (content_ == other.content_)
        return true;
    if (kind() == Kind::Text)
        return asText() == other.asText();
    return kind() >= Kind::List && word() == other.word() && items() == other.items();
}

std::size_t Attribute::hash() const
{
    auto hash = static_cast<std::size_t>(kind());
    if (const auto value = asNumber())
        return mixHash(hash, std::bit_cast<std::uint64_t>(*value));
    if (const auto value = asText())
        return mixHash(hash, TextHash{}(*value));
    if (const auto slot = asSlot())
        return mixHash(hash, *slot);
    if (const Tensor* value = asTensor()) {
        constexpr std::size_t hashedBytes = 256;
        hash = mixHash(hash, static_cast<std::size_t>(value->cellCount()));
        if (const auto& range = value->fileRange())
            return mixHash(hash, range->offset);
        return value->hasData() ? mixHash(hash, TextHash{}(value->bytes().substr(0, hashedBytes))) : hash;
    }
    for (const Argument& item : items())
        hash = mixHash(hash, item.value.hash());
    return hash;
}

const Attribute* findArgument(const Arguments& arguments, std::string_view name)
{
    const auto found = std::ranges::find_if(arguments, [&](const Argument& each) { return each.name == name; });
    return found == arguments.end() ? nullptr : &found->value;
}

void setArgument(Arguments& arguments, std::string_view name, Attribute value)
{
    const auto found = std::ranges::find_if(arguments, [&](const Argument& each) { return each.name == name; });
    if (found == arguments.end())
        arguments.push_back({Symbol(name), std::move(value)});
    else
        found->value = std::move(value);
}

void eraseArgument(Arguments& arguments, std::string_view name)
{
    std::erase_if(arguments, [&](const Argument& each) { return each.name == name; });
}

std::string floatText(double value)
{
    if (std::isnan(value))
        return "nan";
    const std::string text = fmt::format("{}", value);
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string toString(const Attribute& attribute, const std::function<std::string(std::uint32_t)>& operandName)
{
    using Kind = Attribute::Kind;
    const Arguments& items = attribute.items();
    std::string inside;
    for (std::size_t i = 0; i < items.size(); ++i) {
        if (i > 0)
            inside += attribute.kind() == Kind::Dict && i % 2 == 1 ? ": " : ", ";
        if (!items[i].name.empty())
            inside += items[i].name.str() + "=";
        inside += toString(items[i].value, operandName);
    }
    switch (attribute.kind()) {
    case Kind::None:
        return "None";
    case Kind::Bool:
        return attribute.asBool() == true ? "True" : "False";
    case Kind::Int:
        return std::to_string(attribute.asInt().value_or(0));
    case Kind::Float:
        return floatText(attribute.asNumber().value_or(0));
    case Kind::Text:
        return fmt::format("'{}'", attribute.asText().value_or(""));
    case Kind::Word:
        return attribute.word().str();
    case Kind::Operand: {
        const std::uint32_t slot = attribute.asSlot().value_or(0);
        return operandName ? operandName(slot) : fmt::format("operand {}", slot);
    }
    case Kind::Tensor:
        return fmt::format("<{}>", toString(attribute.asTensor()->type()));
    case Kind::List:
        return "[" + inside + "]";
    case Kind::Tuple:
        return "(" + inside + (items.size() == 1 ? ",)" : ")");
    case Kind::Dict:
        return "{" + inside + "}";
    case Kind::Call:
        break;
    }
    return attribute.word().str() + "(" + inside + ")";
}

} // namespace fuselens
