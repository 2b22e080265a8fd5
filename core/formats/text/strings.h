#pragma once

#include "core/base/text.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// What the text readers and writers ask of characters and short strings. None of it depends on the locale.
namespace fuselens::formats {

inline constexpr std::size_t nowhere = std::string_view::npos;

constexpr bool isBlank(char c)
{
    return c == ' ' || c == '\t';
}

constexpr bool isDigit(char c)
{
    return c >= '0' && c <= '9';
}

/// Bytes past ASCII count, since Python's names may hold any letter.
constexpr bool isNameCharacter(char c)
{
    return (c >= 'a' && c <= 'z') || c == '_' || isDigit(c) || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
}

bool isIdentifier(std::string_view text);
/// An identifier in ASCII that is none of Python's keywords.
bool isPythonName(std::string_view text);
bool isDigits(std::string_view text);
bool contains(std::string_view text, std::string_view part);
/// Whether `word` is in a list that is separated by single blanks.
bool isOneOf(std::string_view word, std::string_view words);

using fuselens::trimmed;
/// All of `text` if `separator` is not in it.
std::string_view before(std::string_view text, std::string_view separator);
/// Empty if `separator` is not in it.
std::string_view after(std::string_view text, std::string_view separator);
std::vector<std::string_view> split(std::string_view text, char separator);
/// Splits at the commas outside brackets, and trims the pieces. Blank text has none.
std::vector<std::string_view> splitItems(std::string_view text);

/// These two take the whole text or nothing.
std::optional<std::int64_t> parseInteger(std::string_view text);
std::optional<double> parseReal(std::string_view text);

/// Appends `item`, after `separator` unless it is the first.
void appendItem(std::string& list, std::string_view item, std::string_view separator = ", ");
/// With each control character made a blank, so that it cannot leave its line.
std::string oneLine(std::string_view text);

} // namespace fuselens::formats
