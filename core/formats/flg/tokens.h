#pragma once

#include "core/base/error.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The words, names and strings of `.flg`, both ways.
namespace fuselens::formats::flg {

/// Whether `text` can stand without quotes as an operator, a word or a keyword argument's name.
bool isBareWord(std::string_view text);
/// Whether `text` can follow '%' without quotes.
bool isBareName(std::string_view text);
/// A string literal on one line, whatever the bytes.
std::string stringLiteral(std::string_view bytes);

/// Reads one line. Every method skips blanks first, and the failing ones throw Error at the current column.
class Line {
public:
    Line(std::string_view text, const std::string& file, int number) : text_(text), file_(file), number_(number) {}

    /// The next character; 0 at the end or at a comment.
    char peek();
    bool accept(char symbol);
    void expect(char symbol);
    void expectEnd();

    /// Empty if no word comes next.
    std::string_view word();
    bool acceptWord(std::string_view expected);
    bool atString() { return peek() == '"' || peek() == '\''; }
    std::string string();
    /// What follows '%', bare or quoted.
    std::string name();
    /// The characters of a number, sign and exponent included; empty if none comes next.
    std::string_view numeral();
    std::int64_t integer(std::int64_t least, std::int64_t most);
    /// Up to the next comma or closing square bracket outside parentheses.
    std::string_view expression();

    std::size_t mark() const { return at_; }
    void rewind(std::size_t mark) { at_ = mark; }
    [[noreturn]] void fail(const std::string& cause);
    [[noreturn]] void failExpecting(std::string_view what);

private:
    std::string_view run(std::size_t length);

    std::string_view text_;
    const std::string& file_;
    int number_;
    std::size_t at_ = 0;
};

} // namespace fuselens::formats::flg
