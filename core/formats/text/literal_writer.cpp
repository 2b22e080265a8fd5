#include "core/formats/text/literal_writer.h"

#include "core/formats/text/scanner.h"

#include <fmt/core.h>

namespace fuselens::formats {

namespace {

/// Whether a word, written as it is, stays one item on its line.
bool standsAlone(std::string_view word)
{
    const std::string line = oneLine(word) + ",";
    return !word.empty() && word.size() < 200 && word.find_first_of("%#") == nowhere
        && Scanner(line).balanced(",") == word;
}

} // namespace

std::string quotedText(std::string_view text, char quote)
{
    std::string result(1, quote);
    for (const char c : text) {
        if (c == quote || c == '\\')
            result += {'\\', c};
        else if (c == '\n')
            result += "\\n";
        else if (const auto code = static_cast<unsigned char>(c); code < ' ' || code == 0x7f)
            result += fmt::format("\\{:03o}", code);
        else
            result += c;
    }
    return result + quote;
}

std::string LiteralWriter::operator()(const Attribute& literal) const
{
    using Kind = Attribute::Kind;
    if (std::optional<std::string> text = special ? special(literal) : std::nullopt)
        return std::move(*text);
    const Arguments& inside = literal.items();
    switch (literal.kind()) {
    case Kind::Word:
        if (standsAlone(literal.word().view()))
            return literal.word().str();
        [[fallthrough]];
    case Kind::Text:
        return quotedText(literal.asText().value_or(""), quote);
    case Kind::List:
        return fmt::format("[{}]", items(inside));
    case Kind::Tuple:
        return fmt::format("({}{})", items(inside), inside.size() == 1 ? "," : "");
    case Kind::Call:
        return fmt::format("{}({})", oneLine(literal.word().view()), items(inside));
    case Kind::Dict: {
        std::string pairs;
        for (std::size_t i = 0; i + 1 < inside.size(); i += 2)
            appendItem(pairs, (*this)(inside[i].value) + ": " + (*this)(inside[i + 1].value));
        return "{" + pairs + "}";
    }
    default:
        return toString(literal);
    }
}

std::string LiteralWriter::items(const Arguments& arguments, std::size_t first) const
{
    std::string text;
    for (std::size_t i = first; i < arguments.size(); ++i) {
        const std::string_view name = arguments[i].name.view();
        const std::string value = (*this)(arguments[i].value);
        if (name.empty())
            appendItem(text, value);
        else if (isPythonName(name))
            appendItem(text, fmt::format("{}={}", name, value));
        else
            appendItem(text, fmt::format("**{{{}: {}}}", quotedText(name, quote), value));
    }
    return text;
}

} // namespace fuselens::formats
