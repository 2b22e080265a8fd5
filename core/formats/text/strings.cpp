#include "core/formats/text/strings.h"

#include <algorithm>
#include <charconv>

namespace fuselens::formats {

namespace {

template <typename Number> std::optional<Number> parseWhole(std::string_view text)
{
    Number number{};
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
    return failure == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

} // namespace

bool isIdentifier(std::string_view text)
{
    return !text.empty() && !isDigit(text.front()) && std::ranges::all_of(text, isNameCharacter);
}

bool isPythonName(std::string_view text)
{
    constexpr std::string_view keywords =
        "False None True and as assert async await break class continue def del elif else except finally for from "
        "global if import in is lambda nonlocal not or pass raise return try while with yield";
    return isIdentifier(text) && std::ranges::none_of(text, [](char c) { return (c & 0x80) != 0; })
        && !isOneOf(text, keywords);
}

bool isDigits(std::string_view text)
{
    return !text.empty() && std::ranges::all_of(text, isDigit);
}

bool contains(std::string_view text, std::string_view part)
{
    return text.find(part) != nowhere;
}

bool isOneOf(std::string_view word, std::string_view words)
{
    if (word.empty() || contains(word, " "))
        return false;
    for (std::size_t at = words.find(word); at != nowhere; at = words.find(word, at + 1)) {
        const std::size_t end = at + word.size();
        if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
            return true;
    }
    return false;
}

std::string_view before(std::string_view text, std::string_view separator)
{
    return text.substr(0, text.find(separator));
}

std::string_view after(std::string_view text, std::string_view separator)
{
    const std::size_t at = text.find(separator);
    return text.substr(at == nowhere ? text.size() : at + separator.size());
}

std::vector<std::string_view> split(std::string_view text, char separator)
{
    std::vector<std::string_view> pieces;
    for (std::size_t start = 0; start <= text.size(); start += pieces.back().size() + 1)
        pieces.push_back(before(text.substr(start), {&separator, 1}));
    return pieces;
}

std::vector<std::string_view> splitItems(std::string_view text)
{
    std::vector<std::string_view> items;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
        if (c == ',' && depth == 0) {
            items.push_back(trimmed(text.substr(start, i - start)));
            start = i + 1;
        }
    }
    if (const std::string_view last = trimmed(text.substr(start)); !last.empty())
        items.push_back(last);
    return items;
}

std::optional<std::int64_t> parseInteger(std::string_view text)
{
    return parseWhole<std::int64_t>(text);
}

std::optional<double> parseReal(std::string_view text)
{
    return parseWhole<double>(text);
}

void appendItem(std::string& list, std::string_view item, std::string_view separator)
{
    if (!list.empty())
        list += separator;
    list += item;
}

std::string oneLine(std::string_view text)
{
    std::string line(text);
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
    return line;
}

} // namespace fuselens::formats
