#include "core/base/text.h"

#include <algorithm>

namespace fuselens {

std::string_view trimmed(std::string_view text)
{
    const auto isSpace = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
    while (!text.empty() && isSpace(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && isSpace(text.back()))
        text.remove_suffix(1);
    return text;
}

std::vector<std::string_view> pieces(std::string_view text, char separator)
{
    std::vector<std::string_view> found;
    for (std::size_t start = 0; start < text.size();) {
        const std::size_t end = std::min(text.find(separator, start), text.size());
        if (const std::string_view piece = trimmed(text.substr(start, end - start)); !piece.empty())
            found.push_back(piece);
        start = end + 1;
    }
    return found;
}

std::string fileSafe(std::string_view name)
{
    constexpr std::size_t longest = 120;
    std::string safe(name.substr(0, longest));
    std::ranges::replace_if(safe, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
    return safe;
}

} // namespace fuselens
