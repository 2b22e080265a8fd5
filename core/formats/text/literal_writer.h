#pragma once

#include "core/ir/attribute.h"

#include <functional>
#include <optional>
#include <string>

namespace fuselens::formats {

/// A string in `quote`s that Python, C and Scanner::quoted() all read alike.
std::string quotedText(std::string_view text, char quote = '\'');

/// Writes what LiteralParser reads.
struct LiteralWriter {
    /// Gives the text of each Operand, and of anything else that the syntax has its own way to write.
    std::function<std::optional<std::string>(const Attribute&)> special{};
    char quote = '\'';

    std::string operator()(const Attribute& literal) const;
    /// Separated by commas, with their keywords, from number `first` on.
    std::string items(const Arguments& arguments, std::size_t first = 0) const;
};

} // namespace fuselens::formats
