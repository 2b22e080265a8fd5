#include "core/ir/type.h"

#include <algorithm>
#include <utility>

namespace fuselens {

namespace {

template <typename Item> std::string joined(const std::vector<Item>& items, const char* separator)
{
    std::string text;
    for (const Item& item : items)
        text += (&item == items.data() ? "" : separator) + toString(item);
    return text;
}

std::string tensorText(const Type& type)
{
    std::string text = type.encrypted ? "enc " : "";
    if (type.bits > 0)
        text += (type.unsignedBits ? "uint" : "int") + std::to_string(type.bits);
    else
        text += infoOf(type.dtype).name;
    return type.shape ? text + "[" + joined(*type.shape, ",") + "]" : text;
}

bool shapesContradict(const Shape& a, const Shape& b)
{
    return !std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const Extent& x, const Extent& y) {
        return !x.isNumber() || !y.isNumber() || x.number() == y.number();
    });
}

bool isSequence(const Type& type)
{
    return type.kind == Type::Kind::Tuple || type.kind == Type::Kind::List;
}

} // namespace

Type Type::tensor(DType dtype, std::optional<Shape> shape)
{
    return {.kind = Kind::Tensor, .dtype = dtype, .shape = std::move(shape)};
}

Type Type::scalar(DType dtype)
{
    return {.kind = Kind::Scalar, .dtype = dtype};
}

Type Type::tuple(std::vector<Type> elements)
{
    return {.kind = Kind::Tuple, .elements = std::move(elements)};
}

Type Type::list(Type element)
{
    return {.kind = Kind::List, .elements = {std::move(element)}};
}

Type Type::other(Symbol spelling)
{
    return {.kind = Kind::Other, .spelling = spelling};
}

std::optional<std::vector<std::int64_t>> Type::staticShape() const
{
    if (!shape)
        return std::nullopt;
    std::vector<std::int64_t> extents;
    for (const Extent& extent : *shape) {
        if (!extent.isNumber())
            return std::nullopt;
        extents.push_back(extent.number());
    }
    return extents;
}

std::optional<double> Type::cellCount() const
{
    if (!shape)
        return std::nullopt;
    double count = 1;
    for (const Extent& extent : *shape) {
        if (!extent.isNumber())
            return std::nullopt;
        count *= static_cast<double>(extent.number());
    }
    return count;
}

bool contradicts(const Type& a, const Type& b)
{
    const auto isVague = [](const Type& type) { return !type.isKnown() || type.kind == Type::Kind::Other; };
    if (isVague(a) || isVague(b))
        return false;
    if (a.kind != b.kind)
        return !(isSequence(a) && isSequence(b));
    if (a.dtype != DType::Unknown && b.dtype != DType::Unknown && a.dtype != b.dtype)
        return true;
    if (a.shape && b.shape && shapesContradict(*a.shape, *b.shape))
        return true;
    return !std::equal(a.elements.begin(), a.elements.end(), b.elements.begin(), b.elements.end(),
                       [](const Type& x, const Type& y) { return !contradicts(x, y); });
}

std::string toString(const Extent& extent)
{
    if (extent.isNumber())
        return std::to_string(extent.number());
    return extent.isSymbolic() ? extent.expression().str() : "?";
}

std::string toString(const Type& type)
{
    switch (type.kind) {
    case Type::Kind::Unknown:
        return "?";
    case Type::Kind::Tensor:
        return tensorText(type);
    case Type::Kind::Scalar:
        if (type.dtype == DType::Unknown)
            return "number";
        if (type.dtype == DType::Bool)
            return "bool";
        return isFloat(type.dtype) ? "float" : "int";
    case Type::Kind::Tuple:
        return "(" + joined(type.elements, ", ") + ")";
    case Type::Kind::List:
        return "list(" + joined(type.elements, ", ") + ")";
    case Type::Kind::Handle:
        return "handle";
    case Type::Kind::Other:
        break;
    }
    return type.spelling.str();
}

} // namespace fuselens
