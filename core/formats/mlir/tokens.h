#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fuselens::formats::mlir {

/// Follows the nesting of brackets. '<' and '>' count only where they cannot be comparisons or part of an arrow.
class Brackets {
public:
    /// Takes the character at `at`, or the whole string that begins there, and returns where the next one is.
    std::size_t pass(std::string_view text, std::size_t at);
    /// From the outermost inwards.
    std::string_view open() const { return open_; }

private:
    std::string open_;
};

using Tokens = std::vector<std::string_view>;

/// Strings, groups in brackets, "->", ",", ":", "=", and words. A word includes the angle brackets that follow it.
Tokens tokensOf(std::string_view text);
/// The pieces between the commas outside brackets, trimmed.
Tokens itemsOf(std::string_view text);
/// What lies between a token's first opening bracket and its last character.
std::string_view inside(std::string_view token);
/// The text from the first token to the last.
std::string_view textOf(std::span<const std::string_view> tokens);

} // namespace fuselens::formats::mlir
