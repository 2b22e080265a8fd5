#include "core/formats/flg/tokens.h"

#include <QByteArrayView>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace fuselens::formats::flg {

namespace {

bool isDigit(char c)
{
    return c >= '0' && c <= '9';
}

bool isLetter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

bool isNameCharacter(char c)
{
    return isLetter(c) || isDigit(c) || c == '.' || c == '/';
}

std::size_t wordLength(std::string_view text)
{
    if (text.empty() || !isLetter(text[0]))
        return 0;
    std::size_t length = 1;
    while (length < text.size()) {
        if (text.substr(length).starts_with("::"))
            length += 2;
        else if (isNameCharacter(text[length]))
            ++length;
        else
            break;
    }
    return length;
}

} // namespace

bool isBareWord(std::string_view text)
{
    return !text.empty() && wordLength(text) == text.size();
}

bool isBareName(std::string_view text)
{
    return !text.empty() && std::ranges::all_of(text, isNameCharacter);
}

std::string stringLiteral(std::string_view bytes)
{
    const bool isText = QByteArrayView(bytes).isValidUtf8();
    std::string text = "\"";
    for (const char c : bytes) {
        const auto code = static_cast<unsigned char>(c);
        if (c == '"' || c == '\\')
            text.append({'\\', c});
        else if (c == '\n')
            text += "\\n";
        else if (code < 0x20 || code == 0x7F || (code >= 0x80 && !isText))
            text += fmt::format("\\x{:02x}", code);
        else
            text += c;
    }
    return text + '"';
}

char Line::peek()
{
    while (at_ < text_.size() && (text_[at_] == ' ' || text_[at_] == '\t' || text_[at_] == '\r'))
        ++at_;
    return at_ < text_.size() && text_[at_] != '#' ? text_[at_] : '\0';
}

bool Line::accept(char symbol)
{
    const bool found = peek() == symbol;
    at_ += found ? 1 : 0;
    return found;
}

void Line::expect(char symbol)
{
    if (!accept(symbol))
        failExpecting(fmt::format("'{}'", symbol));
}

void Line::expectEnd()
{
    if (peek() != '\0' || (at_ < text_.size() && text_[at_] != '#'))
        failExpecting("the end of the line");
}

std::string_view Line::run(std::size_t length)
{
    at_ += length;
    return text_.substr(at_ - length, length);
}

std::string_view Line::word()
{
    peek();
    return run(wordLength(text_.substr(at_)));
}

bool Line::acceptWord(std::string_view expected)
{
    const std::size_t start = at_;
    if (word() == expected)
        return true;
    at_ = start;
    return false;
}

std::string Line::string()
{
    if (!atString())
        failExpecting("a string");
    const char quote = text_[at_++];
    std::string bytes;
    while (at_ < text_.size() && text_[at_] != quote) {
        char c = text_[at_++];
        if (c == '\\' && at_ < text_.size()) {
            c = text_[at_++];
            if (c == 'x') {
                const std::string_view digits = text_.substr(at_, 2);
                unsigned char code = 0;
                if (std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr - digits.data() != 2)
                    failExpecting("two hexadecimal digits");
                at_ += 2;
                c = static_cast<char>(code);
            } else if (c == 'n' || c == 't') {
                c = c == 'n' ? '\n' : '\t';
            }
        }
        bytes += c;
    }
    expect(quote);
    return bytes;
}

std::string Line::name()
{
    if (atString())
        return string();
    const std::string_view rest = text_.substr(at_);
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(rest, isNameCharacter) - rest.begin());
    if (length == 0)
        failExpecting("a name");
    return std::string(run(length));
}

std::string_view Line::numeral()
{
    const char first = peek();
    if (!isDigit(first) && first != '-' && first != '.')
        return {};
    std::size_t end = at_ + 1;
    const auto isExponentSign = [&] {
        return (text_[end] == '-' || text_[end] == '+') && (text_[end - 1] == 'e' || text_[end - 1] == 'E');
    };
    while (end < text_.size() && (isNameCharacter(text_[end]) || isExponentSign()))
        ++end;
    return run(end - at_);
}

std::int64_t Line::integer(std::int64_t least, std::int64_t most)
{
    const std::size_t start = at_;
    const std::string_view digits = numeral();
    std::int64_t value = 0;
    const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (failure != std::errc() || end != digits.data() + digits.size() || value < least || value > most) {
        at_ = start;
        failExpecting(fmt::format("an integer from {} to {}", least, most));
    }
    return value;
}

std::string_view Line::expression()
{
    peek();
    std::size_t end = at_;
    for (int depth = 0; end < text_.size() && text_[end] != ']' && (depth > 0 || text_[end] != ','); ++end)
        depth += static_cast<int>(text_[end] == '(') - static_cast<int>(text_[end] == ')');
    while (end > at_ && text_[end - 1] == ' ')
        --end;
    return run(end - at_);
}

void Line::fail(const std::string& cause)
{
    peek();
    const auto startsCharacter = [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U; };
    throw Error({file_, number_, 1 + static_cast<int>(std::ranges::count_if(text_.substr(0, at_), startsCharacter))},
                cause);
}

void Line::failExpecting(std::string_view what)
{
    constexpr std::size_t shown = 20;
    const std::string found = peek() == '\0' ? "the end of the line" : stringLiteral(text_.substr(at_, shown));
    fail(fmt::format("expected {}, found {}", what, found));
}

} // namespace fuselens::formats::flg
