#include "core/diff/phrases.h"

#include "core/base/wording.h"
#include "core/ir/names.h"
#include "core/ops/written_name.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

namespace fuselens::trace {

namespace {

constexpr std::size_t mostSpelledOut = 6, mostDistinct = 4, longestName = 28;
constexpr std::string_view oneKernel = "one kernel";
constexpr auto nowhere = std::string_view::npos;

using Tally = std::vector<std::pair<std::string_view, std::size_t>>;

bool isOneRepeated(const std::vector<std::string>& words)
{
    return words.size() > 2 && std::ranges::count(words, words.front()) == std::ssize(words);
}

Tally tallyOf(const std::vector<std::string>& words)
{
    Tally tally;
    std::unordered_map<std::string_view, std::size_t> places;
    for (const std::string& word : words) {
        const auto [entry, isNew] = places.try_emplace(word, tally.size());
        if (isNew)
            tally.emplace_back(word, 0);
        ++tally[entry->second].second;
    }
    return tally;
}

/// Where the other side names what they come to, the number of many operators says enough.
std::string sideOf(const std::vector<std::string>& words, const std::vector<std::string>& otherSide)
{
    if (words.size() <= mostSpelledOut)
        return isOneRepeated(words) ? fmt::format("{} {}", words.size(), words.front())
                                    : fmt::format("{}", fmt::join(words, ", "));
    if (otherSide.size() <= mostSpelledOut && otherSide.front() != oneKernel)
        return counted(words.size(), "operator");
    Tally tally = tallyOf(words);
    std::ranges::sort(tally, [](const auto& a, const auto& b) {
        return std::pair(b.second, a.first) < std::pair(a.second, b.first);
    });
    std::vector<std::string> parts;
    std::size_t left = words.size();
    for (std::size_t i = 0; i < std::min(tally.size(), mostDistinct); ++i) {
        const auto& [word, count] = tally[i];
        parts.push_back(count == 1 ? std::string(word) : fmt::format("{} {}", count, word));
        left -= count;
    }
    return fmt::format("{}{}", fmt::join(parts, ", "), left > 0 ? fmt::format(" and {} more", left) : "");
}

/// The end of the first word of a dotted path that is a number.
std::size_t endOfNumber(std::string_view scope)
{
    for (std::size_t at = 0; at < scope.size();) {
        const std::size_t end = std::min(scope.find('.', at), scope.size());
        if (end > at && scope.find_first_not_of("0123456789", at) >= end)
            return end;
        at = end + 1;
    }
    return nowhere;
}

/// From the word before the first number; with no number, the last two words.
std::string_view shortScope(std::string_view scope)
{
    const std::size_t last = scope.substr(0, endOfNumber(scope)).rfind('.');
    const std::size_t cut = last == nowhere ? nowhere : scope.substr(0, last).rfind('.');
    return cut == nowhere ? scope : scope.substr(cut + 1);
}

std::string_view commonScope(std::string_view a, std::string_view b)
{
    const auto same = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
    const auto endsWord = [same](std::string_view scope) { return same == scope.size() || scope[same] == '.'; };
    if (endsWord(a) && endsWord(b))
        return a.substr(0, same);
    const std::size_t dot = a.substr(0, same).rfind('.');
    return a.substr(0, dot == nowhere ? 0 : dot);
}

} // namespace

std::string operatorWord(const Graph& graph, NodeId id)
{
    return graph.node(id).form == Form::Group ? std::string(oneKernel) : ops::writtenName(graph, id);
}

std::vector<std::string> operatorWords(const Graph& graph, const std::vector<NodeId>& nodes)
{
    std::vector<std::string> words;
    words.reserve(nodes.size());
    for (const NodeId id : nodes)
        words.push_back(operatorWord(graph, id));
    return words;
}

std::string distinctWords(const std::vector<std::string>& words)
{
    const Tally tally = tallyOf(words);
    std::vector<std::string_view> first;
    for (std::size_t i = 0; i < std::min(tally.size(), mostDistinct); ++i)
        first.push_back(tally[i].first);
    const std::size_t left = tally.size() - first.size();
    return fmt::format("{}{}", fmt::join(first, ", "), left > 0 ? fmt::format(" and {} more", left) : "");
}

std::string rewriteTitle(const std::vector<std::string>& from, const std::vector<std::string>& to)
{
    if (to.empty())
        return "Removed " + distinctWords(from);
    if (from.empty())
        return "Added " + distinctWords(to);
    return sideOf(from, to) + " → " + sideOf(to, from);
}

std::string operatorPhrase(const std::vector<std::string>& words)
{
    if (isOneRepeated(words))
        return fmt::format("{} {}", words.size(), words.front());
    return words.size() <= mostSpelledOut ? listed(words, mostSpelledOut) : counted(words.size(), "operator");
}

std::string shortName(std::string_view name)
{
    const std::size_t last = name.rfind('/');
    if (name.size() <= longestName || last == nowhere || last == 0)
        return std::string(name);
    const std::size_t earlier = name.rfind('/', last - 1);
    const bool twoFit = earlier != nowhere && name.size() - earlier <= longestName;
    return "…" + std::string(name.substr(twoFit ? earlier : last));
}

Site siteOf(const Graph& graph, const std::vector<NodeId>& nodes)
{
    std::string_view common, last;
    for (const NodeId id : nodes) {
        if (const std::string_view scope = graph.node(id).scope.view(); !scope.empty()) {
            common = last.empty() ? scope : commonScope(common, scope);
            last = scope;
        }
    }
    // A rewrite that straddles two layers goes by the one that it ends in.
    const bool tells = !common.empty() && (endOfNumber(common) != nowhere || endOfNumber(last) == nowhere);
    const std::string name = nodes.empty() ? std::string() : shortName(nameOf(graph, nodes.back()));
    const bool isNumber = !name.empty() && name.find_first_not_of("0123456789") == nowhere;
    return {std::string(shortScope(tells ? common : last)), isNumber ? "%" + name : name};
}

std::string_view layerOf(std::string_view scope)
{
    return scope.substr(0, endOfNumber(scope));
}

} // namespace fuselens::trace
