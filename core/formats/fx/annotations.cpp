#include "core/formats/fx/annotations.h"

#include "core/formats/text/strings.h"

#include <fmt/core.h>

namespace fuselens::formats::fx {

namespace {

DType dtypeOfExpression(std::string_view expression)
{
    const std::string_view head = before(expression, "(");
    if (isOneOf(head, "Eq Ne And Or Not True False") || expression.find_first_of("<>=&|") != nowhere)
        return DType::Bool;
    if (head.ends_with("ToInt"))
        return DType::I64;
    for (const std::string_view mark : {"zf", "zuf", "Float", "TrueDiv", "OpaqueUnaryFn", "."}) {
        if (contains(expression, mark))
            return DType::F64;
    }
    return DType::I64;
}

} // namespace

Extent extentOf(std::string_view text)
{
    if (const auto number = parseInteger(text))
        return *number;
    return text == "?" ? Extent() : Extent(Symbol(text));
}

Type typeOfAnnotation(std::string_view text)
{
    if (text.starts_with("Sym(") && text.ends_with(')')) {
        Type type = Type::scalar(dtypeOfExpression(text.substr(4, text.size() - 5)));
        type.spelling = Symbol(text);
        return type;
    }
    if (isOneOf(text, "torch.Tensor Tensor torch.nn.parameter.Parameter"))
        return Type::tensor(DType::Unknown);
    if (isOneOf(text, "int torch.SymInt"))
        return Type::scalar(DType::I64);
    if (isOneOf(text, "float torch.SymFloat"))
        return Type::scalar(DType::F64);
    if (isOneOf(text, "bool torch.SymBool"))
        return Type::scalar(DType::Bool);

    const std::string_view head = before(text, "[");
    const std::optional<DType> dtype = head == "tensor" ? DType::Unknown : dtypeNamed(head);
    if (!dtype)
        return {};
    Type type = Type::tensor(*dtype);
    if (head.size() == text.size())
        return type;
    type.shape.emplace();
    for (const std::string_view extent : splitItems(before(after(text, "["), "]")))
        type.shape->push_back(extentOf(extent));
    if (!after(text, "]").empty())
        type.spelling = Symbol(text);
    return type;
}

std::string annotationOf(const Type& type)
{
    if (!type.spelling.empty())
        return type.spelling.str();
    if (type.kind == Type::Kind::Scalar && type.dtype != DType::Unknown)
        return toString(type);
    if (!type.isTensor())
        return {};
    if (!type.shape)
        return std::string(type.dtype == DType::Unknown ? "torch.Tensor" : infoOf(type.dtype).name);
    std::string extents;
    for (const Extent& extent : *type.shape)
        appendItem(extents, toString(extent));
    return fmt::format("{}[{}]", infoOf(type.dtype).name, extents);
}

} // namespace fuselens::formats::fx
