#include "core/formats/pt2/schema.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/formats/text/literal_parser.h"

#include <fmt/core.h>

namespace fuselens::formats {

namespace {

std::string_view infixOf(std::string_view head)
{
    constexpr std::pair<std::string_view, std::string_view> tokens[] = {{"Add", " + "},
                                                                        {"Mul", "*"},
                                                                        {"Pow", "**"},
                                                                        {"FloorDiv", "//"},
                                                                        {"GreaterThan", " >= "},
                                                                        {"LessThan", " <= "},
                                                                        {"StrictGreaterThan", " > "},
                                                                        {"StrictLessThan", " < "},
                                                                        {"Equality", " == "},
                                                                        {"Unequality", " != "}};
    for (const auto& [known, token] : tokens) {
        if (known == head)
            return token;
    }
    return {};
}

std::string expressionText(const Attribute& expression, bool isFactor)
{
    const Arguments& items = expression.items();
    const Symbol head = expression.word();
    if (expression.kind() != Attribute::Kind::Call)
        return expression.asText() ? std::string(*expression.asText()) : toString(expression);
    if ((head == "Symbol" || head == "Integer" || head == "Float") && !items.empty())
        return expressionText(items.front().value, isFactor);

    const std::string_view infix = infixOf(head.view());
    std::string text;
    for (const Argument& item : items) {
        const std::string part = expressionText(item.value, !infix.empty() && !infix.starts_with(' '));
        if (head == "Add" && part.starts_with('-') && !text.empty())
            appendItem(text, std::string_view(part).substr(1), " - ");
        else
            appendItem(text, part, infix.empty() ? ", " : infix);
    }
    if (infix.empty())
        return fmt::format("{}({})", head.view(), text);
    return isFactor || head == "FloorDiv" ? fmt::format("({})", text) : text;
}

} // namespace

DType dtypeOfSchemaCode(std::int64_t code)
{
    using enum DType;
    constexpr std::pair<int, DType> codes[] = {
        {1, U8},        {2, I8},      {3, I16},         {4, I32},         {5, I64},   {6, F16},   {7, F32},
        {8, F64},       {9, C32},     {10, C64},        {11, C128},       {12, Bool}, {13, BF16}, {28, U16},
        {29, F8E4M3FN}, {30, F8E5M2}, {31, F8E4M3FNUZ}, {32, F8E5M2FNUZ}, {34, U32},  {35, U64}};
    for (const auto& [known, dtype] : codes) {
        if (known == code)
            return dtype;
    }
    return Unknown;
}

Attribute wordOfSchemaCode(std::string_view tag, std::int64_t code)
{
    const std::vector<std::string_view> names =
        split(tag == "as_layout" ? "sparse_coo sparse_csr sparse_csc sparse_bsr sparse_bsc _mkldnn strided"
                                 : "contiguous_format channels_last channels_last_3d preserve_format",
              ' ');
    std::string_view name = code >= 1 && code <= std::ssize(names) ? names[static_cast<std::size_t>(code - 1)] : "";
    constexpr std::int64_t exponentOnlyFloat = 33; // No DType stands for it.
    if (tag == "as_scalar_type")
        name = code == exponentOnlyFloat ? "float8_e8m0fnu" : infoOf(dtypeOfSchemaCode(code)).torchName;
    return Attribute::word(name.empty() ? fmt::format("{}_{}", tag, code) : fmt::format("torch.{}", name));
}

std::string sizeExpression(std::string_view constructor)
{
    try {
        Scanner scanner(constructor);
        const Attribute expression = LiteralParser(scanner).item();
        return expressionText(expression, false);
    } catch (const SyntaxError&) {
        return std::string(constructor);
    }
}

Tensor viewOf(const std::shared_ptr<const std::string>& storage, DType dtype, const Tensor::Extents& shape,
              const Tensor::Extents& strides, std::int64_t offset)
{
    const auto width = static_cast<std::size_t>(infoOf(dtype).bits / 8);
    const auto count = static_cast<std::size_t>(Tensor::elided(dtype, shape).cellCount());
    if (count == 0)
        return {dtype, shape, std::string()};

    if (width == 0)
        throw Error("Fuselens does not know its dtype");
    bool fits = offset >= 0 && strides.size() == shape.size();
    bool dense = true;
    auto last = static_cast<double>(offset);
    std::int64_t denseStride = 1;
    for (std::size_t axis = shape.size(); fits && axis-- > 0; denseStride *= shape[axis]) {
        fits = strides[axis] >= 0;
        dense = dense && (shape[axis] == 1 || strides[axis] == denseStride);
        last += static_cast<double>(shape[axis] - 1) * static_cast<double>(strides[axis]);
    }
    if (!fits || (last + 1) * static_cast<double>(width) > static_cast<double>(storage->size()))
        throw Error("its data is shorter than its shape needs");
    const std::string_view cells = std::string_view(*storage).substr(static_cast<std::size_t>(offset) * width);
    if (dense)
        return {dtype, shape, cells.substr(0, count * width), storage};
    if (count * width > std::max(storage->size(), limits::textBytes / 64))
        throw Error("it repeats its data past 16 MiB");

    std::string bytes;
    for (std::size_t cell = 0; cell < count; ++cell) {
        std::size_t at = 0;
        for (std::size_t rest = cell, axis = shape.size(); rest > 0 && axis-- > 0;
             rest /= static_cast<std::size_t>(shape[axis]))
            at += rest % static_cast<std::size_t>(shape[axis]) * static_cast<std::size_t>(strides[axis]);
        bytes += cells.substr(at * width, width);
    }
    return {dtype, shape, std::move(bytes)};
}

} // namespace fuselens::formats
