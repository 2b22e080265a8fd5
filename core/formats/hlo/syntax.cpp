#include "core/formats/hlo/syntax.h"

#include "core/base/error.h"
#include "core/formats/text/literal_writer.h"
#include "core/ops/array/array.h"
#include "core/ops/array/context.h"
#include "core/ops/cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace fuselens::formats::hlo {

namespace {

constexpr std::pair<std::string_view, DType> dtypeNames[] = {{"pred", DType::Bool},
                                                             {"s4", DType::I4},
                                                             {"s8", DType::I8},
                                                             {"s16", DType::I16},
                                                             {"s32", DType::I32},
                                                             {"s64", DType::I64},
                                                             {"u4", DType::U4},
                                                             {"u8", DType::U8},
                                                             {"u16", DType::U16},
                                                             {"u32", DType::U32},
                                                             {"u64", DType::U64},
                                                             {"f16", DType::F16},
                                                             {"bf16", DType::BF16},
                                                             {"f32", DType::F32},
                                                             {"f64", DType::F64},
                                                             {"c64", DType::C64},
                                                             {"c128", DType::C128},
                                                             {"f8e4m3fn", DType::F8E4M3FN},
                                                             {"f8e4m3fnuz", DType::F8E4M3FNUZ},
                                                             {"f8e5m2", DType::F8E5M2},
                                                             {"f8e5m2fnuz", DType::F8E5M2FNUZ}};

/// Steps over one bracketed piece or string, or else one character.
void skipPiece(Scanner& scanner)
{
    const std::string_view rest = scanner.rest();
    std::size_t at = 0;
    for (int depth = 0; at < rest.size() && (at == 0 || depth > 0); ++at) {
        const char c = rest[at];
        if (c == '"') {
            for (++at; at < rest.size() && rest[at] != '"'; ++at)
                at += rest[at] == '\\' ? 1 : 0;
        }
        depth += c == '{' || c == '(' || c == '[' ? 1 : c == '}' || c == ')' || c == ']' ? -1 : 0;
        if (depth > 0 && at + 1 >= rest.size()) {
            scanner.skip(rest.size());
            scanner.fail("a closing bracket");
        }
    }
    scanner.skip(at);
}

Type readType(Scanner& scanner, std::size_t depth)
{
    scanner.requireDepth(depth);
    skipGaps(scanner);
    const Scanner start = scanner;
    Type type;
    if (scanner.eat("(")) {
        type = Type::tuple({});
        for (skipGaps(scanner); !scanner.eat(")"); skipGaps(scanner)) {
            if (!type.elements.empty())
                scanner.expect(",");
            type.elements.push_back(readType(scanner, depth + 1));
        }
        return type;
    }
    const std::string_view name = scanner.expectName("a type");
    const auto* const known = std::ranges::find(dtypeNames, name, [](const auto& entry) { return entry.first; });
    type = name == "token" || name == "opaque"
        ? Type::other({})
        : Type::tensor(known != std::end(dtypeNames) ? known->second : DType::Unknown, Shape());
    scanner.expect("[");
    for (const std::string_view extent : splitItems(scanner.balanced("", ""))) {
        if (type.shape)
            type.shape->emplace_back(
                parseInteger(extent.substr(contains(extent, "*/") ? extent.rfind('/') + 1 : 0)).value_or(-1));
    }
    scanner.expect("]");
    if (scanner.rest().starts_with('{'))
        skipPiece(scanner);
    type.spelling = Symbol(scanner.since(start.offset()));
    return type;
}

void appendElements(std::string& text, const Tensor::Extents& shape, std::size_t axis,
                    const std::vector<std::string>& elements, std::size_t& next)
{
    if (axis == shape.size()) {
        text += elements.at(next++);
        return;
    }
    text += '{';
    for (std::int64_t index = 0; index < shape[axis]; ++index) {
        text += index > 0 ? ", " : "";
        appendElements(text, shape, axis + 1, elements, next);
    }
    text += '}';
}

} // namespace

void skipGaps(Scanner& scanner)
{
    for (scanner.skipSpace(); scanner.rest().starts_with('/'); scanner.skipSpace()) {
        if (scanner.rest().starts_with("/*"))
            scanner.skip(std::min(scanner.rest().find("*/", 2), scanner.rest().size()) + 2);
        else if (scanner.rest().starts_with("//"))
            scanner.nextLine();
        else
            return;
    }
}

std::string_view readName(Scanner& scanner)
{
    skipGaps(scanner);
    scanner.eat("%");
    return scanner.expectName("a name", ".-");
}

std::string_view readBalanced(Scanner& scanner)
{
    scanner.skipBlanks();
    const std::size_t start = scanner.offset();
    while (!scanner.atEnd() && !contains(",\n})]", scanner.rest().substr(0, 1)) && !scanner.rest().starts_with(" //"))
        skipPiece(scanner);
    return trimmed(scanner.since(start));
}

bool seesType(Scanner scanner)
{
    return scanner.sees("(") || (!scanner.name().empty() && scanner.rest().starts_with('['));
}

std::string_view readTypeText(Scanner& scanner)
{
    skipGaps(scanner);
    if (!seesType(scanner))
        scanner.fail("a type");
    const std::size_t start = scanner.offset();
    const bool isArray = !scanner.name().empty();
    skipPiece(scanner);
    if (isArray && scanner.rest().starts_with('{'))
        skipPiece(scanner);
    return scanner.since(start);
}

Type typeOf(Scanner scanner)
{
    return readType(scanner, 0);
}

std::string typeText(const Type& type)
{
    if (!type.spelling.empty())
        return oneLine(type.spelling.view());
    std::string items;
    for (const Type& element : type.elements)
        appendItem(items, typeText(element));
    if (type.kind == Type::Kind::Tuple)
        return "(" + items + ")";
    const auto* const known = std::ranges::find(dtypeNames, type.dtype, [](const auto& entry) { return entry.second; });
    if (known == std::end(dtypeNames) || (type.isTensor() && !type.shape))
        throw Error(fmt::format("HLO gives every value a type, and has none for {}", toString(type)));
    for (const Extent& extent : type.shape.value_or(Shape()))
        appendItem(items, extent.isNumber() ? toString(extent) : "?", ",");
    return fmt::format("{}[{}]", known->first, items);
}

std::optional<std::vector<std::int64_t>> layoutOf(const Type& type)
{
    const std::string_view text = before(after(type.spelling.view(), "{"), "}");
    if (contains(after(text, ":"), "T(") || !type.shape)
        return std::nullopt;
    std::vector<std::int64_t> order;
    for (const std::string_view axis : splitItems(before(text, ":")))
        order.push_back(parseInteger(axis).value_or(-1));
    for (auto axis = std::ssize(*type.shape); before(text, ":").empty() && axis-- > 0;)
        order.push_back(axis);
    return order;
}

Attribute attributeOf(std::string_view text)
{
    if (const std::optional<std::int64_t> number = parseInteger(text))
        return Attribute::integer(*number);
    if (text == "true" || text == "false")
        return Attribute::boolean(text == "true");
    if (text.size() > 1 && text.starts_with('"') && text.find_first_of("\"\\", 1) == text.size() - 1)
        return Attribute::text(std::string(text.substr(1, text.size() - 2)));
    if (!text.starts_with('{') || !text.ends_with('}'))
        return Attribute::word(text);
    std::vector<std::int64_t> numbers;
    for (const std::string_view item : splitItems(text.substr(1, text.size() - 2))) {
        if (!parseInteger(item))
            return Attribute::word(text);
        numbers.push_back(*parseInteger(item));
    }
    return Attribute::integers(numbers);
}

std::string attributeText(const Attribute& attribute)
{
    if (attribute.kind() == Attribute::Kind::Bool)
        return *attribute.asBool() ? "true" : "false";
    if (attribute.kind() == Attribute::Kind::Text)
        return quotedText(*attribute.asText(), '"');
    std::string items;
    for (const Argument& item : attribute.items())
        appendItem(items, attributeText(item.value), ",");
    return attribute.isSequence() ? "{" + items + "}"
                                  : oneLine(attribute.asText() ? *attribute.asText() : toString(attribute));
}

std::optional<Tensor> literalOf(std::string_view text, const Type& type)
{
    const auto shape = type.staticShape();
    if (!type.isTensor() || !shape)
        return std::nullopt;
    if (contains(text, "...") || !ops::hasKernels(type.dtype))
        return Tensor::elided(type.dtype, *shape);
    ops::Reals reals;
    ops::Ints integers;
    for (Scanner scanner(text); skipGaps(scanner), !scanner.atEnd();) {
        if (scanner.eat("{") || scanner.eat("}") || scanner.eat(","))
            continue;
        const std::string_view word = scanner.name(".+-");
        const double sign = word.starts_with('-') ? -1 : 1;
        std::uint64_t magnitude = 0;
        const std::string_view digits = word.substr(sign < 0 ? 1 : 0);
        if (digits == "nan" && scanner.sees("("))
            skipPiece(scanner);
        if (word == "true" || word == "false")
            integers.push_back(word == "true" ? 1 : 0);
        else if (isFloat(type.dtype) && (digits == "nan" || digits == "inf" || parseReal(word)))
            reals.push_back(digits == "nan"       ? std::copysign(std::nan(""), sign)
                                : digits == "inf" ? sign * HUGE_VAL
                                                  : *parseReal(word));
        else if (!digits.empty() && std::from_chars(digits.begin(), digits.end(), magnitude).ptr == digits.end())
            integers.push_back(static_cast<std::int64_t>(sign < 0 ? -magnitude : magnitude));
        else
            return std::nullopt;
    }
    if (type.cellCount() != static_cast<double>(isFloat(type.dtype) ? reals.size() : integers.size()))
        return std::nullopt;
    const ops::Context evaluation = ops::plainEvaluation();
    const ops::Dims dims = ops::dimsOf(*shape);
    return (isFloat(type.dtype) ? ops::Array::of(type.dtype, dims, reals) : ops::Array::of(type.dtype, dims, integers))
        .toTensor();
}

std::string literalText(const Tensor& tensor)
{
    if (!tensor.hasData() || !ops::hasKernels(tensor.dtype()))
        return "{...}";
    const ops::Context evaluation = ops::plainEvaluation();
    const ops::Array array = ops::Array::from(tensor);
    std::vector<std::string> elements;
    for (const double real : isFloat(tensor.dtype()) ? array.reals() : ops::Reals())
        elements.push_back(tensor.dtype() == DType::F64 ? fmt::format("{}", real)
                                                        : fmt::format("{}", static_cast<float>(real)));
    for (const std::int64_t integer : isFloat(tensor.dtype()) ? ops::Ints() : array.integers()) {
        elements.push_back(tensor.dtype() == DType::Bool      ? (integer != 0 ? "true" : "false")
                               : tensor.dtype() == DType::U64 ? std::to_string(static_cast<std::uint64_t>(integer))
                                                              : std::to_string(integer));
    }
    std::string text;
    std::size_t next = 0;
    appendElements(text, tensor.shape(), 0, elements, next);
    return text;
}

bool isImplied(std::string_view opcode, std::string_view argument)
{
    return (argument == "shape" && isOneOf(opcode, "broadcast reshape bitcast iota"))
        || (argument == "dtype" && isOneOf(opcode, "convert bitcast-convert bitcast iota dot convolution"))
        || (opcode == "bitcast" && isOneOf(argument, "layout operand_layout"))
        || (opcode == "custom-call" && argument == "k") || (opcode == "while" && argument == "known_trip_count");
}

} // namespace fuselens::formats::hlo
