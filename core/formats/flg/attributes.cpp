#include "core/formats/flg/attributes.h"

#include "core/formats/flg/flg.h"
#include "core/formats/flg/tensors.h"
#include "core/formats/flg/types.h"

#include <charconv>
#include <cmath>

namespace fuselens::formats {

namespace flg {

namespace {

using Kind = Attribute::Kind;

std::optional<Attribute> reservedWord(std::string_view word)
{
    if (word == "None")
        return Attribute();
    if (word == "True" || word == "False")
        return Attribute::boolean(word == "True");
    if (word == "inf" || word == "nan")
        return Attribute::real(word == "inf" ? HUGE_VAL : std::nan(""));
    return std::nullopt;
}

std::string wordText(std::string_view word)
{
    return isBareWord(word) && !reservedWord(word) ? std::string(word) : "$" + stringLiteral(word);
}

Attribute readNumber(Line& line)
{
    const std::size_t start = line.mark();
    const std::string_view text = line.numeral();
    const auto readsWhole = [&](auto& number) {
        const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
        return failure == std::errc() && end == text.data() + text.size();
    };
    if (std::int64_t integer = 0; readsWhole(integer))
        return Attribute::integer(integer);
    if (double real = 0; text.find_first_of(".eEn") != std::string_view::npos && readsWhole(real))
        return Attribute::real(real);
    line.rewind(start);
    line.failExpecting(text.empty() ? "an operand or a literal" : "a number that fits 64 bits");
}

} // namespace

Attribute AttributeReader::attribute(int depth) const
{
    requireDepth(line, depth);
    if (operand && line.accept('%'))
        return operand();
    if (line.peek() == '%')
        line.failExpecting("a literal");
    if (line.atString())
        return Attribute::text(line.string());
    if (line.accept('<'))
        return Attribute::tensor(readTensor(line, held));
    if (line.accept('['))
        return Attribute::nest(Kind::List, arguments(']', depth + 1));
    if (line.accept('('))
        return Attribute::nest(Kind::Tuple, arguments(')', depth + 1));
    if (line.accept('{')) {
        Arguments items;
        while (!line.accept('}')) {
            items.push_back({{}, attribute(depth + 1)});
            line.expect(':');
            items.push_back({{}, attribute(depth + 1)});
            if (line.peek() != '}')
                line.expect(',');
        }
        return Attribute::nest(Kind::Dict, std::move(items));
    }

    std::string word;
    if (line.accept('$')) {
        word = line.string();
    } else {
        word = line.word();
        if (word.empty())
            return readNumber(line);
        if (auto literal = reservedWord(word))
            return std::move(*literal);
    }
    return line.accept('(') ? Attribute::nest(Kind::Call, arguments(')', depth + 1), Symbol(word))
                            : Attribute::word(word);
}

Argument AttributeReader::argument(int depth) const
{
    const std::size_t start = line.mark();
    const std::string name = line.atString() ? line.string() : std::string(line.word());
    if (!name.empty() && line.accept('='))
        return {Symbol(name), attribute(depth)};
    line.rewind(start);
    return {{}, attribute(depth)};
}

Arguments AttributeReader::arguments(char closer, int depth) const
{
    Arguments list;
    while (!line.accept(closer)) {
        list.push_back(argument(depth));
        if (line.peek() != closer && !line.accept(','))
            line.failExpecting(std::string("',' or '") + closer + "'");
    }
    return list;
}

void AttributeWriter::attribute(const Attribute& value) const
{
    const Arguments& items = value.items();
    switch (value.kind()) {
    case Kind::Text:
        text += stringLiteral(value.asText().value_or(""));
        break;
    case Kind::Word:
        text += wordText(value.word().view());
        break;
    case Kind::Operand:
        operand(value.asSlot().value_or(0));
        break;
    case Kind::Tensor:
        writeTensor(text, *value.asTensor(), held);
        break;
    case Kind::List:
        text += '[';
        arguments(items);
        text += ']';
        break;
    case Kind::Tuple:
    case Kind::Call:
        text += value.kind() == Kind::Call ? wordText(value.word().view()) + "(" : "(";
        arguments(items);
        text += value.kind() == Kind::Tuple && items.size() == 1 ? ",)" : ")";
        break;
    case Kind::Dict:
        text += '{';
        for (std::size_t i = 0; i < items.size(); ++i) {
            text += i == 0 ? "" : i % 2 == 1 ? ": " : ", ";
            attribute(items[i].value);
        }
        text += '}';
        break;
    default:
        text += toString(value);
    }
}

void AttributeWriter::arguments(const Arguments& list) const
{
    for (const Argument& argument : list) {
        if (&argument != list.data())
            text += ", ";
        if (!argument.name.empty())
            text +=
                (isBareWord(argument.name.view()) ? argument.name.str() : stringLiteral(argument.name.view())) + "=";
        attribute(argument.value);
    }
}

} // namespace flg

Attribute parseLiteral(std::string_view text)
{
    const std::string noFile;
    flg::Line line(text, noFile, 0);
    Attribute literal = flg::AttributeReader{line}.attribute();
    line.expectEnd();
    return literal;
}

std::string flgText(const Attribute& literal)
{
    std::string text;
    flg::AttributeWriter{text, [&](std::uint32_t slot) { text += "%" + std::to_string(slot); }}.attribute(literal);
    return text;
}

} // namespace fuselens::formats
