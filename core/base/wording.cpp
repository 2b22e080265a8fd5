#include "core/base/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace fuselens {

namespace {

std::size_t editDistance(std::string_view from, std::string_view to)
{
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const unsigned char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 0; i < to.size(); ++i) {
            const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(to[i]));
            diagonal = std::exchange(row[i + 1], std::min({row[i] + 1, row[i + 1] + 1, diagonal + (same ? 0 : 1)}));
        }
    }
    return row.back();
}

} // namespace

std::string listed(const std::vector<std::string>& names, std::size_t most)
{
    const std::size_t shown = names.size() > most ? most - 1 : names.size();
    std::string text;
    for (std::size_t i = 0; i < shown; ++i) {
        if (i > 0)
            text += i + 1 == names.size() ? " and " : ", ";
        text += names[i];
    }
    return shown < names.size() ? fmt::format("{} and {} more", text, names.size() - shown) : text;
}

std::string counted(std::size_t count, std::string_view noun)
{
    std::string digits = std::to_string(count);
    for (std::size_t at = digits.size(); at > 3; at -= 3)
        digits.insert(at - 3, ",");
    return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string scaled(double amount, std::string_view unit)
{
    constexpr std::array prefixes{"", "k", "M", "G", "T", "P", "E"};
    std::size_t power = 0;
    for (; std::abs(amount) >= 999.5 && power + 1 < prefixes.size(); ++power)
        amount /= 1000;
    const int decimals = power > 0 && std::abs(amount) < 99.95 ? 1 : 0;
    return fmt::format("{:.{}f} {}{}", amount, decimals, prefixes.at(power), unit);
}

std::string nearestName(std::string_view name, const std::vector<std::string>& candidates)
{
    constexpr std::size_t longestCompared = 200;
    std::string nearest;
    std::size_t least = std::numeric_limits<std::size_t>::max();
    for (const std::string& candidate : candidates) {
        const std::size_t distance = editDistance(name.substr(0, longestCompared), candidate);
        if (distance < least) {
            least = distance;
            nearest = candidate;
        }
    }
    return nearest;
}

std::string unknownName(std::string_view what, std::string_view name, const std::vector<std::string>& candidates)
{
    const std::string message = fmt::format("unknown {} '{}'", what, name);
    return candidates.empty() ? message : fmt::format("{}; did you mean '{}'?", message, nearestName(name, candidates));
}

} // namespace fuselens
