#include "core/analysis/repeats.h"

#include "core/ir/attribute.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace fuselens::analysis {
namespace {

using Tokens = std::span<const std::size_t>;

constexpr std::size_t phraseLength = 12, mostPeriodsTried = 12;
constexpr int mostRounds = 5;

/// The commonest distances between a phrase and its next occurrence. A phrase that a layer has once gives its length.
std::vector<std::size_t> likelyPeriods(Tokens tokens, std::size_t shortest)
{
    std::unordered_map<std::size_t, std::size_t> lastSeen;
    std::map<std::size_t, std::size_t> votes;
    for (std::size_t at = 0; at + phraseLength <= tokens.size(); ++at) {
        std::size_t phrase = 0;
        for (const std::size_t token : tokens.subspan(at, phraseLength))
            phrase = mixHash(phrase, token);
        const auto [seen, first] = lastSeen.try_emplace(phrase, at);
        if (!first && at - seen->second >= shortest)
            ++votes[at - seen->second];
        seen->second = at;
    }
    std::vector<std::size_t> periods;
    for (const auto& [period, count] : votes)
        periods.push_back(period);
    std::ranges::stable_sort(periods, std::greater(), [&](std::size_t period) { return votes[period]; });
    periods.resize(std::min(periods.size(), mostPeriodsTried));
    std::ranges::sort(periods);
    return periods;
}

std::vector<Repeat> repeatsOf(std::size_t period, Tokens tokens, std::span<const std::uint32_t> cutWidths)
{
    std::vector<Repeat> repeats;
    for (std::size_t start = 0; start + 2 * period <= tokens.size();) {
        std::size_t length = period;
        while (start + length < tokens.size() && tokens[start + length] == tokens[start + length - period])
            ++length;
        if (length < 2 * period) {
            start += length - period + 1;
            continue;
        }
        const auto starts = cutWidths.subspan(start, length % period + 1);
        const auto offset = static_cast<std::size_t>(std::ranges::min_element(starts) - starts.begin());
        repeats.push_back({start + offset, period, length / period});
        start = repeats.back().end();
    }
    return repeats;
}

/// What folding the repeats would take out of the picture.
std::size_t savingOf(const std::vector<Repeat>& repeats)
{
    std::size_t saving = 0;
    for (const Repeat& repeat : repeats)
        saving += (repeat.count - 1) * repeat.period;
    return saving;
}

void search(Tokens tokens, std::span<const std::uint32_t> cutWidths, std::size_t shortest, std::size_t first,
            std::size_t last, int rounds, std::vector<Repeat>& found)
{
    if (rounds == 0 || last - first < 2 * shortest)
        return;
    const Tokens stretch = tokens.subspan(first, last - first);
    std::vector<Repeat> best;
    for (const std::size_t period : likelyPeriods(stretch, shortest)) {
        std::vector<Repeat> repeats = repeatsOf(period, stretch, cutWidths.subspan(first));
        if (savingOf(repeats) > savingOf(best))
            best = std::move(repeats);
    }
    std::size_t done = first;
    for (Repeat repeat : best) {
        repeat.start += first;
        search(tokens, cutWidths, shortest, done, repeat.start, rounds - 1, found);
        found.push_back(repeat);
        done = repeat.end();
    }
    if (!best.empty())
        search(tokens, cutWidths, shortest, done, last, rounds - 1, found);
}

} // namespace

std::vector<Repeat> findRepeats(Tokens tokens, std::span<const std::uint32_t> cutWidths, std::size_t shortest)
{
    std::vector<Repeat> found;
    search(tokens, cutWidths, shortest, 0, tokens.size(), mostRounds, found);
    return found;
}

} // namespace fuselens::analysis
