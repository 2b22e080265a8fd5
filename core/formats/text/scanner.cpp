#include "core/formats/text/scanner.h"

#include "core/base/error.h"
#include "core/base/limits.h"

#include <QString>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace fuselens::formats {

Scanner Scanner::within(std::string_view part) const
{
    const auto start = static_cast<std::size_t>(part.data() - text_.data());
    return Scanner(text_.substr(0, start + part.size()), start);
}

void Scanner::skipSpace()
{
    while (peek() == '\n' && !atEnd())
        ++at_;
}

bool Scanner::eatWord(std::string_view word)
{
    if (!sees(word) || (rest().size() > word.size() && isNameCharacter(rest()[word.size()])))
        return false;
    return eat(word);
}

void Scanner::expect(std::string_view token)
{
    if (!eat(token))
        fail(fmt::format("'{}'", token));
}

std::string_view Scanner::name(std::string_view others)
{
    skipBlanks();
    const std::size_t start = at_;
    while (!atEnd() && (isNameCharacter(text_[at_]) || std::ranges::find(others, text_[at_]) != others.end()))
        ++at_;
    return since(start);
}

std::string_view Scanner::expectName(std::string_view what, std::string_view others)
{
    const std::string_view found = name(others);
    if (found.empty())
        fail(what);
    return found;
}

std::string_view Scanner::balanced(std::string_view stops, std::string_view quotes)
{
    const std::size_t start = at_;
    std::size_t depth = 0;
    char quote = 0;
    for (; !atEnd() && text_[at_] != '\n'; ++at_) {
        const char c = text_[at_];
        if (quote != 0) {
            if (c == '\\' && at_ + 1 < text_.size() && text_[at_ + 1] != '\n')
                ++at_;
            else if (c == quote)
                quote = 0;
        } else if (depth == 0 && stops.find(c) != nowhere) {
            break;
        } else if (quotes.find(c) != nowhere) {
            quote = c;
        } else if (c == '(' || c == '[' || c == '{') {
            requireDepth(++depth);
        } else if ((c == ')' || c == ']' || c == '}') && depth-- == 0) {
            break;
        }
    }
    return trimmed(since(start));
}

std::string Scanner::quoted()
{
    const char quote = peek();
    if (quote != '"' && quote != '\'')
        fail("a string");
    std::string text;
    for (++at_; !atEnd() && text_[at_] != '\n';) {
        const char c = text_[at_++];
        if (c == quote)
            return text;
        if (c == '\\' && !atEnd())
            appendEscape(text);
        else
            text += c;
    }
    fail("the closing quote");
}

void Scanner::appendEscape(std::string& text)
{
    const auto code = [&](std::size_t digits, int base) {
        const std::string_view field = rest().substr(0, digits);
        std::uint32_t value = 0;
        at_ += static_cast<std::size_t>(std::from_chars(field.data(), field.data() + field.size(), value, base).ptr
                                        - field.data());
        return static_cast<char32_t>(value);
    };
    if (text_[at_] >= '0' && text_[at_] <= '7') {
        text += static_cast<char>(code(3, 8));
        return;
    }
    const char letter = text_[at_++];
    if (letter == 'x' || letter == 'u' || letter == 'U') {
        const char32_t point = code(letter == 'x' ? 2 : letter == 'u' ? 4 : 8, 16);
        text += QString::fromUcs4(&point, 1).toStdString();
        return;
    }
    const std::size_t control = std::string_view("abfnrtv").find(letter);
    text += control == nowhere ? letter : "\a\b\f\n\r\t\v"[control];
}

std::size_t Scanner::column() const
{
    return at_ - (text_.substr(0, at_).rfind('\n') + 1);
}

void Scanner::nextLine()
{
    skip(before(rest(), "\n").size() + 1);
}

void Scanner::endLine()
{
    if (peek() != '\n')
        fail("the end of the line");
    skip(1);
}

bool Scanner::previousLine()
{
    at_ -= column();
    if (at_ == 0)
        return false;
    --at_;
    at_ -= column();
    return true;
}

void Scanner::fail(std::string_view what) const
{
    constexpr std::size_t shown = 24;
    const std::string_view found = line();
    if (found.empty())
        throw SyntaxError(at_, fmt::format("expected {}, found the end of the line", what));
    const QByteArrayView start(found.data(), static_cast<qsizetype>(std::min(found.size(), shown)));
    throw SyntaxError(at_,
                      fmt::format("expected {}, found '{}{}'", what, oneLine(QString::fromUtf8(start).toStdString()),
                                  found.size() > shown ? "..." : ""));
}

void Scanner::requireDepth(std::size_t depth) const
{
    if (depth <= limits::nesting)
        return;
    const auto line = static_cast<int>(std::ranges::count(text_.substr(0, at_), '\n')) + 1;
    throw Error({{}, line, static_cast<int>(column()) + 1},
                fmt::format("nesting is past the limit of {} levels", limits::nesting));
}

} // namespace fuselens::formats
