#include "core/formats/mlir/attributes.h"

#include "core/base/error.h"
#include "core/formats/mlir/tokens.h"
#include "core/ops/cells.h"
#include "core/ops/mlir/scalars.h"

#include <QByteArray>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace fuselens::formats::mlir {

namespace {

constexpr std::pair<std::string_view, DType> dtypeNames[] = {{"i1", DType::Bool},
                                                             {"i8", DType::I8},
                                                             {"i16", DType::I16},
                                                             {"i32", DType::I32},
                                                             {"i64", DType::I64},
                                                             {"index", DType::I64},
                                                             {"si8", DType::I8},
                                                             {"si16", DType::I16},
                                                             {"si32", DType::I32},
                                                             {"si64", DType::I64},
                                                             {"ui8", DType::U8},
                                                             {"ui16", DType::U16},
                                                             {"ui32", DType::U32},
                                                             {"ui64", DType::U64},
                                                             {"i4", DType::I4},
                                                             {"ui4", DType::U4},
                                                             {"f16", DType::F16},
                                                             {"bf16", DType::BF16},
                                                             {"f32", DType::F32},
                                                             {"f64", DType::F64},
                                                             {"f8E4M3FN", DType::F8E4M3FN},
                                                             {"f8E4M3FNUZ", DType::F8E4M3FNUZ},
                                                             {"f8E5M2", DType::F8E5M2},
                                                             {"f8E5M2FNUZ", DType::F8E5M2FNUZ},
                                                             {"complex<f32>", DType::C64},
                                                             {"complex<f64>", DType::C128}};

bool isShaped(std::string_view type)
{
    return isOneOf(before(type, "<"), "tensor memref vector") && type.ends_with('>');
}

std::string_view resolved(std::string_view text, const Module& module)
{
    const auto alias = module.aliases.find(text);
    return alias != module.aliases.end() ? alias->second : text;
}

std::string bytesOfHex(std::string_view digits)
{
    return QByteArray::fromHex(QByteArray::fromRawData(digits.data(), std::ssize(digits))).toStdString();
}

/// A float in hexadecimal is its bits.
std::optional<ops::mlir::Scalar> elementOf(std::string_view word, DType dtype)
{
    const bool isHex = word.starts_with("0x"), isNegative = word.starts_with('-');
    if (isFloat(dtype) && !isHex)
        return parseReal(word) ? std::optional(ops::mlir::Scalar{*parseReal(word)}) : std::nullopt;
    if (word == "true" || word == "false")
        return ops::mlir::Scalar{.integer = word == "true" ? 1 : 0};
    const std::string_view digits = word.substr(isHex ? 2 : isNegative ? 1 : 0);
    std::uint64_t bits = 0;
    if (const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), bits, isHex ? 16 : 10);
        end != digits.end() || failure != std::errc())
        return std::nullopt;
    if (isFloat(dtype))
        return ops::mlir::scalarsOf(
                   ops::Array::from(
                       Tensor(dtype, {}, std::string(reinterpret_cast<const char*>(&bits), infoOf(dtype).bits / 8))))
            .front();
    return ops::mlir::Scalar{.integer = static_cast<std::int64_t>(isNegative ? -bits : bits)};
}

std::optional<Tensor> tensorOfBytes(std::string bytes, const Type& type)
{
    const double width = infoOf(type.dtype).bits / 8.0, count = static_cast<double>(bytes.size()) / width;
    if (type.dtype == DType::Bool || width < 1 || (count != 1 && count != type.cellCount()))
        return std::nullopt;
    return Tensor(type.dtype, count == type.cellCount() ? *type.staticShape() : std::vector<std::int64_t>(),
                  std::move(bytes));
}

Attribute attributeAt(std::string_view text, const Module& module, int depth)
{
    constexpr int deepest = 8;
    const Tokens tokens = tokensOf(text);
    const bool isTyped = tokens.size() == 3 && tokens[1] == ":";
    if ((tokens.size() != 1 && !isTyped) || depth > deepest)
        return Attribute::word(trimmed(text));
    const std::string_view value = tokens[0];
    if (value.starts_with("%u") && parseInteger(value.substr(2)))
        return Attribute::operand(static_cast<std::size_t>(*parseInteger(value.substr(2))));
    if (value.starts_with('[') || value.starts_with("array<")) {
        std::vector<Attribute> items;
        for (const std::string_view item : itemsOf(value.starts_with('[') ? inside(value) : after(inside(value), ":")))
            items.push_back(attributeAt(item, module, depth + 1));
        return Attribute::list(std::move(items));
    }
    const Type type = isTyped ? typeOf(tokens[2], module) : Type();
    if (value.starts_with("dense<") && type.cellCount() <= 64 && !isFloat(type.dtype)) {
        const std::optional<Tensor> tensor = elementsOf(value, type, module);
        const ops::Context evaluation = ops::plainEvaluation();
        std::vector<std::int64_t> numbers =
            tensor && tensor->hasData() ? ops::Array::from(*tensor).integers() : ops::Ints();
        numbers.resize(static_cast<std::size_t>(type.cellCount().value_or(0)), numbers.empty() ? 0 : numbers.front());
        return tensor && tensor->hasData() ? Attribute::integers(numbers) : Attribute::word(text);
    }
    if (value == "true" || value == "false")
        return Attribute::boolean(value == "true");
    if (parseInteger(value) && !isFloat(type.dtype))
        return Attribute::integer(*parseInteger(value));
    const ops::Context evaluation = ops::plainEvaluation();
    if (const auto number = isDigit(value.front()) || value.front() == '-'
            ? elementOf(value, isFloat(type.dtype) ? type.dtype : DType::F64)
            : std::nullopt)
        return Attribute::real(isFloat(type.dtype) ? ops::roundTo(type.dtype, number->real) : number->real);
    if (value.starts_with('"') || value.starts_with("affine_"))
        return Attribute::word(inside(value));
    const Tokens words = value.starts_with('#') ? tokensOf(inside(value)) : Tokens();
    return Attribute::word(words.size() == 1 || words.size() == 2 ? words.back() : trimmed(text));
}

} // namespace

std::string_view elementTypeOf(std::string_view type)
{
    if (!isShaped(type))
        return type;
    const Tokens items = itemsOf(inside(type));
    std::string_view rest = items.empty() ? "" : items.front();
    while (!rest.empty() && (isDigit(rest.front()) || contains("?*[", rest.substr(0, 1))))
        rest = after(rest, "x");
    return rest.empty() ? type : rest;
}

std::string withElements(std::string_view type, std::string_view element)
{
    const std::string_view old = elementTypeOf(type);
    return std::string(type.begin(), old.begin()).append(element).append(old.end(), type.end());
}

Type typeOf(std::string_view text, const Module& module)
{
    if (text.empty())
        return {};
    const std::string_view type = resolved(text, module), element = elementTypeOf(type);
    const auto* const known = std::ranges::find(dtypeNames, element, [](const auto& entry) { return entry.first; });
    Type made = known == std::end(dtypeNames) ? Type::other({}) : Type::tensor(known->second, Shape());
    if (type.starts_with("!tosa.shape<"))
        made = Type::tensor(DType::I64, Shape{parseInteger(inside(type)).value_or(-1)});
    made.spelling = Symbol(type);
    const std::string_view extents = isShaped(type) && made.isTensor() && element != type
        ? std::string_view(inside(type).begin(), element.begin())
        : "";
    for (const std::string_view extent : split(extents, 'x')) {
        if (!extent.empty())
            made.shape->emplace_back(parseInteger(extent).value_or(-1));
    }
    if (extents.starts_with('*'))
        made.shape.reset();
    return made;
}

std::string typeText(const Type& type)
{
    if (!type.spelling.empty())
        return oneLine(type.spelling.view());
    const auto* const known = std::ranges::find(dtypeNames, type.dtype, [](const auto& entry) { return entry.second; });
    if (known == std::end(dtypeNames))
        throw Error(fmt::format("MLIR gives every value a type, and has none for {}", toString(type)));
    std::string extents = type.shape ? "" : "*x";
    for (const Extent& extent : type.shape.value_or(Shape()))
        extents += extent.isNumber() ? toString(extent) + "x" : "?x";
    return type.isTensor() ? fmt::format("tensor<{}{}>", extents, known->first) : std::string(known->first);
}

Attribute attributeOf(std::string_view text, const Module& module)
{
    return attributeAt(text, module, 0);
}

void readEntries(std::string_view text, const Module& module, Arguments& entries)
{
    for (const std::string_view item : itemsOf(text)) {
        const std::string_view key = trimmed(before(item, "=")), value = resolved(trimmed(after(item, "=")), module);
        const bool hasFields =
            key.ends_with("dimension_numbers") && value.starts_with('#') && !contains(value, "conv<");
        for (const std::string_view field : hasFields ? itemsOf(inside(value)) : Tokens())
            setArgument(entries, trimmed(before(field, "=")), attributeOf(after(field, "="), module));
        if (!hasFields && !key.empty())
            setArgument(entries, key, value.empty() ? Attribute::boolean(true) : attributeOf(value, module));
    }
}

std::optional<Tensor> elementsOf(std::string_view text, const Type& type, const Module& module)
try {
    const auto shape = type.staticShape();
    if (!type.isTensor() || !shape)
        return std::nullopt;
    if (text.starts_with("dense_resource<")) {
        // A blob begins with its alignment, in four bytes.
        const std::string_view blob = before(after(module.resources, fmt::format(" {}: \"0x", inside(text))), "\"");
        return blob.size() < 8 ? Tensor::elided(type.dtype, *shape) : tensorOfBytes(bytesOfHex(blob.substr(8)), type);
    }
    const std::string_view content = text.starts_with("dense<") ? inside(text) : text;
    if (content.starts_with("\"0x"))
        return tensorOfBytes(bytesOfHex(inside(content).substr(std::min<std::size_t>(2, inside(content).size()))),
                             type);
    if (!ops::hasKernels(type.dtype))
        return std::nullopt;
    const ops::Context evaluation = ops::plainEvaluation();
    std::vector<ops::mlir::Scalar> elements;
    constexpr std::string_view gaps = "[], \n";
    for (std::size_t at = 0; (at = content.find_first_not_of(gaps, at)) != nowhere;) {
        const std::size_t start = std::exchange(at, content.find_first_of(gaps, at));
        const auto element = elementOf(content.substr(start, at - start), type.dtype);
        if (!element)
            return std::nullopt;
        elements.push_back(*element);
    }
    const bool isWhole = static_cast<double>(elements.size()) == type.cellCount();
    if (!isWhole && elements.size() != 1)
        return std::nullopt;
    return ops::mlir::arrayOf(type.dtype, isWhole ? ops::dimsOf(*shape) : ops::Dims(), elements).toTensor();
} catch (const Unevaluable&) {
    return std::nullopt;
}

std::string elementsText(const Tensor& tensor)
{
    if (!tensor.hasData())
        return "dense_resource<__elided__>";
    const std::string_view bytes = tensor.bytes();
    if (tensor.dtype() == DType::Bool && tensor.cellCount() != 1)
        throw Error("a new tensor of booleans cannot be written as MLIR");
    return tensor.dtype() == DType::Bool
        ? (bytes.front() != 0 ? "dense<true>" : "dense<false>")
        : fmt::format("dense<\"0x{}\">",
                      QByteArray::fromRawData(bytes.data(), std::ssize(bytes)).toHex().toStdString());
}

} // namespace fuselens::formats::mlir
