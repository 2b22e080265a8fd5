#include "core/formats/jit/syntax.h"

#include "core/base/limits.h"
#include "core/formats/cells.h"
#include "core/formats/jit/jit.h"
#include "core/formats/text/literal_parser.h"
#include "core/formats/text/literal_writer.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::formats::jit {

namespace {

using Kind = Attribute::Kind;

constexpr std::string_view modulePrefix = "__module.";
constexpr std::int64_t mostCellsInline = 10;

std::optional<DType> dtypeOfScalarType(std::string_view name)
{
    const auto found = std::ranges::find(dtypes(), name, &DTypeInfo::scalarType);
    return found == dtypes().end() ? std::nullopt : std::optional(found->dtype);
}

Shape shapeOf(std::string_view text)
{
    Shape shape;
    for (const std::string_view item : splitItems(text)) {
        if (item.starts_with("SS("))
            shape.emplace_back(Symbol(fmt::format("SS_{}", before(after(item, "-"), ")"))));
        else if (!contains(item, "="))
            shape.emplace_back(parseInteger(item.substr(0, item.find_first_of("!:"))).value_or(-1));
    }
    return shape;
}

Type structureOf(std::string_view text, int depth)
{
    if (text == "UNKNOWN_TYPE")
        return {};
    if (text == "Handle")
        return {.kind = Type::Kind::Handle};
    if (text == "Tensor" || text == "Dynamic")
        return Type::tensor(DType::Unknown);
    if (isOneOf(text, "int float bool Scalar"))
        return Type::scalar(text == "int"         ? DType::I64
                                : text == "float" ? DType::F64
                                : text == "bool"  ? DType::Bool
                                                  : DType::Unknown);
    if (text.ends_with('?') || depth > limits::nesting)
        return Type::other(Symbol(text));
    if (text.ends_with("[]"))
        return Type::list(structureOf(text.substr(0, text.size() - 2), depth + 1));
    if (text.starts_with('(') && text.ends_with(')')) {
        std::vector<Type> elements;
        for (const std::string_view item : splitItems(text.substr(1, text.size() - 2)))
            elements.push_back(structureOf(item, depth + 1));
        return Type::tuple(std::move(elements));
    }
    const std::string_view head = before(text, "(");
    const std::optional<DType> dtype = head == "Tensor" ? DType::Unknown : dtypeOfScalarType(head);
    if (!dtype)
        return Type::other(Symbol(text));
    if (head == text || !text.ends_with(')'))
        return Type::tensor(*dtype);
    Shape shape = shapeOf(text.substr(head.size() + 1, text.size() - head.size() - 2));
    return Type::tensor(*dtype, head == "Tensor" && shape.empty() ? std::nullopt : std::optional(std::move(shape)));
}

/// Each slice, "(1,.,.) =", may have a scale of its own, "0.01 *", and a wide row has headings: "Columns 1 to 6".
std::vector<std::string> elementsIn(std::string_view text)
{
    std::vector<std::string_view> words = wordsIn(text, " ");
    std::vector<std::string> elements;
    double scale = 1;
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (words[i] == "Columns" && i + 3 < words.size()) {
            // The last column's number, which is at most 10, may run into what follows.
            i += 3;
            words[i].remove_prefix(words[i].starts_with("10") ? 2 : 1);
        }
        if (words[i].ends_with(".,.)"))
            scale = 1;
        else if (i + 1 < words.size() && words[i + 1] == "*")
            scale = parseReal(words[i++]).value_or(1);
        else if (const auto number = scale != 1 ? parseReal(words[i]) : std::nullopt)
            elements.push_back(floatText(*number * scale));
        else if (!words[i].empty() && words[i] != "=")
            elements.emplace_back(words[i]);
    }
    return elements;
}

/// "0.01 * 1.5 -2.5 [ CPUFloatType{2} ]"
std::optional<Tensor> inlineTensor(std::string_view text)
{
    const std::size_t start = text.rfind("[ ");
    const std::string_view label = start == nowhere ? "" : before(text.substr(start + 2), "{");
    const std::size_t suffix = label.ends_with("Type") ? 4 : label.ends_with("Tensor") ? 6 : 0;
    DType dtype = DType::Unknown;
    for (const std::string_view device : {"CPU", "CUDA"}) {
        if (suffix > 0 && label.starts_with(device))
            dtype = dtypeOfScalarType(after(label.substr(0, label.size() - suffix), device)).value_or(dtype);
    }
    if (dtype == DType::Unknown)
        return std::nullopt;

    Tensor::Extents shape;
    for (const std::string_view extent : wordsIn(before(after(text.substr(start), "{"), "}"), ", "))
        shape.push_back(parseInteger(extent).value_or(0));
    const std::vector<std::string> elements = elementsIn(text.substr(0, start));
    return tensorOfWords(dtype, shape, {elements.begin(), elements.end()}).value_or(Tensor::elided(dtype, shape));
}

Attribute literalOf(Scanner text)
{
    const std::string_view whole = text.rest();
    if (const auto tensor = whole.ends_with("} ]") ? inlineTensor(whole) : std::nullopt)
        return Attribute::tensor(*tensor);
    if (whole.starts_with('{') && whole.ends_with('}') && parseReal(whole.substr(1, whole.size() - 2)))
        return literalOf(text.within(whole.substr(1, whole.size() - 2)));
    try {
        const Attribute value = LiteralParser(text).item();
        if (text.atEnd())
            return value.word() == "annotate" && value.items().size() == 2 ? value.items().back().value : value;
    } catch (const SyntaxError&) {
        // What is not understood stays as it is.
    }
    return Attribute::word(whole);
}

std::optional<Attribute> constantOf(Scanner text, const Type& type)
{
    const std::string_view whole = text.rest();
    const auto shape = type.staticShape();
    if (whole == "<Tensor>")
        return shape ? std::optional(Attribute::tensor(Tensor::elided(type.dtype, *shape))) : std::nullopt;
    Attribute value = literalOf(text);
    if (whole.starts_with('{') && value.asNumber()) {
        const DType dtype = type.dtype != DType::Unknown ? type.dtype : value.asInt() ? DType::I64 : DType::F64;
        const Tensor::Extents extents = type.cellCount() == 1 ? *shape : Tensor::Extents();
        return Attribute::tensor(
            tensorOfWords(dtype, extents, wordsIn(whole, "{}")).value_or(Tensor::elided(dtype, extents)));
    }
    if (type.kind == Type::Kind::Scalar && type.dtype == DType::Bool && value.asBool())
        return Attribute::boolean(*value.asBool());
    if (type.kind == Type::Kind::Scalar && type.dtype == DType::F64 && value.asNumber())
        return Attribute::real(*value.asNumber());
    return value;
}

std::string tensorText(const Tensor& tensor)
{
    const auto words = tensor.cellCount() <= mostCellsInline ? wordsOf(tensor) : std::nullopt;
    if (!words)
        return "<Tensor>";
    std::string cells, extents;
    for (const std::string& word : *words)
        appendItem(cells, word, " ");
    for (const std::int64_t extent : tensor.shape())
        appendItem(extents, std::to_string(extent), ",");
    if (words->size() == 1)
        return "{" + cells + "}";
    return fmt::format("{} [ CPU{}Type{{{}}} ]", cells, infoOf(tensor.dtype()).scalarType, extents);
}

std::string attributeText(const Attribute& value)
{
    if (value.kind() == Kind::Bool)
        return value.asBool() == true ? "1" : "0";
    const auto special = [](const Attribute& part) -> std::optional<std::string> {
        return part.asTensor() != nullptr ? std::optional(tensorText(*part.asTensor())) : std::nullopt;
    };
    return LiteralWriter{special, '"'}(value);
}

} // namespace

Type typeOf(std::string_view text)
{
    Type type = structureOf(text, 0);
    if (type.isKnown() && typeText(type, Dialect::TorchScript) != text)
        type.spelling = Symbol(text);
    return type;
}

std::string typeText(const Type& type, Dialect dialect)
{
    if (!type.spelling.empty())
        return oneLine(type.spelling.view());
    std::string inside;
    for (const Type& element : type.elements)
        appendItem(inside, typeText(element, dialect));
    switch (type.kind) {
    case Type::Kind::Handle:
        return "Handle";
    case Type::Kind::Scalar:
        return type.dtype == DType::Unknown ? "Scalar" : toString(type);
    case Type::Kind::Tuple:
        return "(" + inside + ")";
    case Type::Kind::List:
        return inside + "[]";
    case Type::Kind::Tensor:
        if (!type.shape)
            return std::string(infoOf(type.dtype).scalarType);
        for (const Extent& extent : *type.shape)
            appendItem(inside, extent.isNumber() ? std::to_string(extent.number()) : "*");
        return fmt::format("{}({})", infoOf(type.dtype).scalarType, inside);
    default:
        return dialect == Dialect::Jit2017 ? "UNKNOWN_TYPE" : "Tensor";
    }
}

Arguments attributesOf(Scanner text, const Node& node, const Type& type)
{
    Arguments attributes;
    if (node.kind == NodeKind::Constant && text.atEnd())
        attributes.push_back({Symbol("value"), {}});
    while (text.skipBlanks(), !text.atEnd()) {
        const Symbol name(text.expectName("an attribute's name", ":."));
        text.expect("=");
        const Scanner value = text.within(text.balanced(",", "\""));
        if (name == "value" && node.op == "onnx::ConstantOfShape" && value.rest().starts_with('{'))
            attributes.push_back({name, constantOf(value, Type::tensor(type.dtype, Shape{1})).value_or(Attribute())});

        else if (node.kind != NodeKind::Constant || name != "value")
            attributes.push_back({name, literalOf(value)});
        else if (std::optional<Attribute> constant = constantOf(value, type))
            attributes.push_back({name, std::move(*constant)});
        if (!text.atEnd())
            text.expect(",");
    }
    // The exporter's name for the node is no attribute of the operator.
    if (node.op.view().starts_with("onnx::"))
        eraseArgument(attributes, "onnx_name");
    return attributes;
}

Arguments attributesIn(const Node& node)
{
    Arguments attributes = node.arguments;
    std::erase_if(attributes, [&](const Argument& argument) {
        return argument.name.empty() || (argument.name == scalarsKey && node.op.view().starts_with('^'));
    });
    return attributes;
}

std::string attributesText(const Node& node)
{
    const Arguments attributes = attributesIn(node);
    if (node.kind != NodeKind::Call && attributes.empty())
        return "value=<Tensor>";
    std::string text;
    for (const Argument& attribute : attributes) {
        std::string name = attribute.name.str();
        std::ranges::replace_if(name, [](char c) { return !isNameCharacter(c) && c != ':' && c != '.'; }, '_');
        if (node.kind != NodeKind::Constant || name != "value" || !attribute.value.isNone())
            appendItem(text, name + "=" + attributeText(attribute.value));
    }
    return text;
}

Attribute scalarsOf(Scanner text)
{
    Arguments scalars;
    for (const std::string_view item : splitItems(text.rest()))
        scalars.push_back({{}, literalOf(text.within(item))});
    return Attribute::nest(Kind::Tuple, std::move(scalars));
}

std::string scalarsText(const Attribute& scalars)
{
    return LiteralWriter().items(scalars.items());
}

Symbol scopeOf(std::string_view text)
{
    if (const std::string_view last = text.substr(text.rfind('/') + 1); last.starts_with(modulePrefix))
        return Symbol(last.substr(modulePrefix.size()));
    // The ONNX exporter's "Net::/Conv2d::conv1", and the older "Net/Conv2d[conv1]".
    std::string path;
    for (const std::string_view piece : split(text, '/')) {
        const std::string_view name = contains(piece, "::") ? after(piece, "::") : before(after(piece, "["), "]");
        if (!name.empty())
            appendItem(path, name, ".");
    }
    return Symbol(path);
}

std::string scopeText(Symbol scope)
{
    constexpr std::size_t longestSpelledOut = 1000;
    std::string path = oneLine(scope.view());
    std::ranges::replace_if(path, [](char c) { return c == '/' || c == '#' || c == ';'; }, '_');
    std::string text;
    for (std::size_t dot = path.find('.'); dot != nowhere && path.size() < longestSpelledOut;
         dot = path.find('.', dot + 1))
        text += fmt::format("{}{}/", modulePrefix, path.substr(0, dot));
    return path.empty() ? path : fmt::format("{}{}{}", text, modulePrefix, path);
}

NodeRole roleOf(const Node& node)
{
    if (node.op == "Param")
        return NodeRole::Param;
    if (node.op == "Return")
        return NodeRole::Return;
    if (node.op == "Select")
        return NodeRole::Select;
    return node.op.view().starts_with('^') ? NodeRole::PythonOp : NodeRole::Ordinary;
}

} // namespace fuselens::formats::jit
