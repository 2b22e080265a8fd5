#include "core/formats/flg/types.h"

#include "core/base/limits.h"
#include "core/base/wording.h"
#include "core/formats/flg/flg.h"

#include <fmt/core.h>

#include <charconv>

namespace fuselens::formats {

namespace flg {

namespace {

using Kind = Type::Kind;

bool isAllDigits(std::string_view text)
{
    return text.find_first_not_of("-0123456789") == std::string_view::npos;
}

Extent readExtent(Line& line)
{
    if (line.atString())
        return Extent(Symbol(line.string()));
    const std::size_t start = line.mark();
    const std::string_view text = line.expression();
    if (text == "?")
        return {};
    if (!isAllDigits(text))
        return Extent(Symbol(text));
    line.rewind(start);
    return line.integer(0, std::numeric_limits<std::int64_t>::max());
}

std::string extentText(const Extent& extent)
{
    std::string text = toString(extent);
    if (!extent.isSymbolic())
        return text;
    // An expression stands bare only if it would be read back whole.
    const std::string probe = text + ",";
    const std::string noFile;
    const bool bare = !isAllDigits(text) && text != "?" && stringLiteral(text).size() == text.size() + 2
        && text.find_first_of("#'") == std::string::npos && Line(probe, noFile, 0).expression() == text;
    return bare ? text : stringLiteral(text);
}

DType readDType(Line& line)
{
    const std::size_t start = line.mark();
    const std::string_view name = line.word();
    if (name == "tensor")
        return DType::Unknown;
    if (const auto dtype = dtypeNamed(name))
        return *dtype;
    line.rewind(start);
    if (name.empty())
        line.failExpecting("a type such as f32[2,3]");
    std::vector<std::string> names;
    for (const DTypeInfo& info : dtypes())
        names.emplace_back(info.name);
    line.fail(unknownName("dtype", name, names));
}

/// The elements of a tuple or list, after the opening parenthesis.
std::vector<Type> readElements(Line& line, int depth)
{
    std::vector<Type> elements;
    while (!line.accept(')')) {
        elements.push_back(readType(line, depth + 1));
        if (line.peek() != ')')
            line.expect(',');
    }
    return elements;
}

Type readBase(Line& line, int depth)
{
    if (line.accept('?'))
        return {};
    if (line.accept('('))
        return Type::tuple(readElements(line, depth));
    const std::size_t start = line.mark();
    const std::string_view name = line.word();
    if (name == "handle" || name == "other")
        return {.kind = name == "handle" ? Kind::Handle : Kind::Other};
    if (name == "list" && line.accept('('))
        return {.kind = Kind::List, .elements = readElements(line, depth)};
    if (name == "scalar")
        return Type::scalar(readDType(line));
    if (name == "number")
        return Type::scalar(DType::Unknown);
    if ((name == "int" || name == "float" || name == "bool") && line.peek() != '[')
        return Type::scalar(name == "int" ? DType::I64 : name == "float" ? DType::F64 : DType::Bool);
    line.rewind(start);
    return Type::tensor(readDType(line));
}

std::string baseText(const Type& type)
{
    std::string elements;
    for (const Type& element : type.elements)
        elements += (elements.empty() ? "" : ", ") + flgText(element);
    switch (type.kind) {
    case Kind::Tensor:
        return std::string(infoOf(type.dtype).name);
    case Kind::Scalar:
        if (type.dtype != DType::Unknown && type.dtype != DType::I64 && type.dtype != DType::F64
            && type.dtype != DType::Bool)
            return fmt::format("scalar {}", infoOf(type.dtype).name);
        return toString(type);
    case Kind::Tuple:
        return "(" + elements + ")";
    case Kind::List:
        return "list(" + elements + ")";
    case Kind::Other:
        return "other";
    case Kind::Unknown:
    case Kind::Handle:
        break;
    }
    return toString(type);
}

} // namespace

void requireDepth(Line& line, int depth)
{
    if (depth > limits::nesting)
        line.fail(fmt::format("the nesting is past the limit of {}", limits::nesting));
}

Type readType(Line& line, int depth)
{
    requireDepth(line, depth);
    const bool encrypted = line.acceptWord("enc");
    Type type = readBase(line, depth);
    type.encrypted = encrypted;
    if (line.accept('<')) {
        type.unsignedBits = line.accept('u');
        if (!type.unsignedBits)
            line.expect('i');
        type.bits = static_cast<std::uint8_t>(line.integer(0, std::numeric_limits<std::uint8_t>::max()));
        line.expect('>');
    }
    if (line.accept('[')) {
        Shape& shape = type.shape.emplace();
        while (!line.accept(']')) {
            shape.push_back(readExtent(line));
            if (line.peek() != ']')
                line.expect(',');
        }
    }
    if (line.atString())
        type.spelling = Symbol(line.string());
    return type;
}

} // namespace flg

Type parseType(std::string_view text)
{
    const std::string noFile;
    flg::Line line(text, noFile, 0);
    Type type = flg::readType(line);
    line.expectEnd();
    return type;
}

std::string flgText(const Type& type)
{
    std::string text = (type.encrypted ? "enc " : "") + flg::baseText(type);
    if (type.bits > 0 || type.unsignedBits)
        text += fmt::format("<{}{}>", type.unsignedBits ? 'u' : 'i', int{type.bits});
    if (type.shape) {
        text += '[';
        for (const Extent& extent : *type.shape)
            text += (&extent == type.shape->data() ? "" : ",") + flg::extentText(extent);
        text += ']';
    }
    return type.spelling.empty() ? text : text + " " + flg::stringLiteral(type.spelling.view());
}

} // namespace fuselens::formats
