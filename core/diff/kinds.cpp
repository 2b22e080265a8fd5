#include "core/diff/kinds.h"

#include "core/base/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

namespace fuselens::trace {

namespace {

/// The title with the words of each side in alphabetical order.
std::string keyOf(std::string_view title)
{
    std::vector<std::string_view> words;
    std::ptrdiff_t side = 0;
    for (std::size_t at = 0; at < title.size();) {
        const std::size_t end = std::min(title.find_first_of(", ", at), title.size());
        words.push_back(title.substr(at, end - at));
        side = words.back() == "→" ? std::ssize(words) - 1 : side;
        at = end + 1;
    }
    std::sort(words.begin(), words.begin() + side);
    std::sort(words.begin() + side, words.end());
    return fmt::format("{} {}", side, fmt::join(words, " "));
}

} // namespace

bool KindSorter::add(std::size_t step, const std::string& title, bool quiet, Site site, std::size_t weight)
{
    const auto [entry, isNewTitle] = byTitle_.try_emplace(title);
    if (isNewTitle)
        entry->second = byOperators_.try_emplace(keyOf(title), kinds_.size()).first->second;
    if (entry->second == kinds_.size())
        kinds_.push_back({title, quiet});
    RewriteKind& kind = kinds_[entry->second];
    kind.steps.push_back(step);
    kind.sites.push_back(std::move(site));
    kind.weight += weight;
    return kind.steps.size() == 1;
}

std::vector<RewriteKind> KindSorter::kinds() &&
{
    std::ranges::stable_sort(kinds_, [](const RewriteKind& a, const RewriteKind& b) {
        return std::pair(a.quiet, b.weight) < std::pair(b.quiet, a.weight);
    });
    return std::move(kinds_);
}

std::vector<std::string> instanceNames(const RewriteKind& kind)
{
    std::unordered_map<std::string_view, std::size_t> bearers;
    for (const Site& site : kind.sites)
        ++bearers[site.scope];
    std::vector<std::string> names;
    names.reserve(kind.sites.size());
    for (const auto& [scope, node] : kind.sites) {
        if (scope.empty())
            names.push_back(node.empty() ? kind.title : node);
        else
            names.push_back(bearers[scope] == 1 ? scope
                                                : fmt::format("{} · {}", scope, node.substr(node.rfind('/') + 1)));
    }
    return names;
}

std::string whereabouts(const RewriteKind& kind)
{
    std::vector<std::string> layers, others, nodes;
    std::unordered_set<std::string_view> seen;
    for (const auto& [scope, node] : kind.sites) {
        const std::string_view layer = layerOf(scope);
        const bool isNumbered = !layer.empty() && layer.find_last_not_of("0123456789") == layer.rfind('.');
        if (scope.empty() && !node.empty())
            nodes.push_back(node);
        else if (!scope.empty() && seen.insert(layer).second)
            (isNumbered ? layers : others).emplace_back(layer);
    }
    if (kind.sites.size() == 1 && !seen.empty())
        return "in " + kind.sites.front().scope;
    if (seen.empty())
        return nodes.empty() ? "" : "at " + listed(nodes, 2);
    if (layers.size() > 2)
        layers = {layers.front() + " to " + layers.back()};
    layers.insert(layers.end(), others.begin(), others.end());
    return "in " + listed(layers, 4) + (nodes.empty() ? "" : ", and elsewhere");
}

} // namespace fuselens::trace
