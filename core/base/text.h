#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fuselens {

/// Without the blanks and line ends around it.
std::string_view trimmed(std::string_view text);

/// The trimmed stretches between separators, less the empty ones.
std::vector<std::string_view> pieces(std::string_view text, char separator);

/// `name` with an underscore for each character that has no place in a file name.
std::string fileSafe(std::string_view name);

} // namespace fuselens
