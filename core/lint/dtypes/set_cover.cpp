#include "core/lint/dtypes/set_cover.h"

#include <algorithm>
#include <optional>
#include <queue>

namespace fuselens::lint {

namespace {

using Index = std::uint32_t;
using Lists = std::vector<std::vector<Index>>;

Lists transposed(const Lists& lists, std::size_t count)
{
    Lists other(count);
    for (Index i = 0; i < lists.size(); ++i) {
        for (const Index item : lists[i])
            other[item].push_back(i);
    }
    return other;
}

std::vector<std::size_t> greedyCover(const Lists& sets, std::size_t elementCount)
{
    std::vector<bool> covered(elementCount);
    std::priority_queue<std::pair<std::ptrdiff_t, std::size_t>> gains; // A gain only falls, so each is an upper bound.
    for (std::size_t set = 0; set < sets.size(); ++set)
        gains.emplace(std::ssize(sets[set]), set);
    std::vector<std::size_t> chosen;
    while (!gains.empty()) {
        const auto [bound, set] = gains.top();
        gains.pop();
        const std::ptrdiff_t gain = std::ranges::count_if(sets[set], [&](Index element) { return !covered[element]; });
        if (gain > 0 && gain < bound)
            gains.emplace(gain, set);
        if (gain == 0 || gain < bound)
            continue;
        chosen.push_back(set);
        for (const Index element : sets[set])
            covered[element] = true;
    }
    return chosen;
}

class Search {
public:
    Search(Lists sets, std::size_t elementCount, const Progress& progress)
        : sets_(std::move(sets)), holders_(transposed(sets_, elementCount)), progress_(progress),
          best_(greedyCover(sets_, elementCount)), coverings_(elementCount), closed_(sets_.size()), marks_(sets_.size())
    {
    }

    Cover run()
    {
        for (bool shrank = true; shrank && budget_ > 0;) {
            shrank = dropDominated(sets_, holders_, true);
            shrank = dropDominated(holders_, sets_, false) || shrank;
        }
        for (Index element = 0; element < holders_.size(); ++element) {
            if (!holders_[element].empty())
                elements_.push_back(element);
        }
        std::ranges::stable_sort(elements_, {}, [&](Index element) { return holders_[element].size(); });
        branch();
        std::ranges::sort(best_);
        return {best_, budget_ > 0};
    }

private:
    /// Empties each set that lies within another, or each element that is covered whenever another is.
    bool dropDominated(Lists& lists, Lists& inverse, bool dropSmaller)
    {
        bool dropped = false;
        for (Index small = 0; small < lists.size() && budget_ > 0; ++small) {
            progress_.check();
            if (lists[small].empty())
                continue;
            const Index rarest = std::ranges::min(lists[small], {}, [&](Index item) { return inverse[item].size(); });
            for (const Index large : inverse[rarest]) {
                budget_ -= std::ssize(lists[small]) / 4 + 1;
                if (large != small && !lists[small].empty() && std::ranges::includes(lists[large], lists[small])) {
                    lists[dropSmaller ? small : large].clear();
                    dropped = true;
                }
            }
        }
        inverse = transposed(lists, inverse.size());
        return dropped;
    }

    /// Counts uncovered elements of which no two share an open set, and finds the one with the fewest open sets.
    std::size_t lowerBound(std::optional<Index>& tightest)
    {
        std::size_t bound = 0;
        std::size_t fewest = sets_.size() + 1;
        ++mark_;
        for (const Index element : elements_) {
            --budget_;
            if (coverings_[element] > 0)
                continue;
            budget_ -= std::ssize(holders_[element]);
            std::size_t open = 0;
            bool independent = true;
            for (const Index set : holders_[element]) {
                open += closed_[set] ? 0 : 1;
                independent = independent && (closed_[set] || marks_[set] != mark_);
            }
            if (open < fewest) {
                fewest = open;
                tightest = element;
            }
            if (!independent)
                continue;
            ++bound;
            for (const Index set : holders_[element])
                marks_[set] = mark_;
        }
        return bound;
    }

    void branch()
    {
        constexpr std::size_t deepest = 2000;
        progress_.check();
        std::optional<Index> element;
        if (chosen_.size() > deepest)
            budget_ = 0;
        if (budget_ <= 0 || chosen_.size() + lowerBound(element) >= best_.size())
            return;
        if (!element) {
            best_ = chosen_;
            return;
        }
        std::vector<std::pair<std::ptrdiff_t, Index>> options; // The most useful first.
        for (const Index set : holders_[*element]) {
            if (!closed_[set])
                options.emplace_back(-std::ranges::count(sets_[set], 0, [&](Index item) { return coverings_[item]; }),
                                     set);
        }
        std::ranges::sort(options);
        for (const auto& [gain, set] : options) {
            closed_[set] = true; // Every cover with it is seen here, so the later options do without.
            chosen_.push_back(set);
            cover(set, 1);
            branch();
            cover(set, -1);
            chosen_.pop_back();
        }
        for (const auto& [gain, set] : options)
            closed_[set] = false;
    }

    void cover(Index set, int change)
    {
        budget_ -= std::ssize(sets_[set]);
        for (const Index element : sets_[set])
            coverings_[element] += change;
    }

    Lists sets_, holders_;
    const Progress& progress_;
    std::vector<std::size_t> best_, chosen_;
    std::vector<Index> elements_; ///< Those that still matter, the rarest first.
    std::vector<int> coverings_;
    std::vector<char> closed_;
    std::vector<std::size_t> marks_;
    std::size_t mark_ = 0;
    std::int64_t budget_ = 300'000'000; ///< Counts work, not time, so that the answer is the same everywhere.
};

} // namespace

Cover minimumCover(const std::vector<std::vector<std::uint32_t>>& sets, std::size_t elementCount,
                   const Progress& progress)
{
    Lists sorted = sets;
    for (std::vector<Index>& set : sorted)
        std::ranges::sort(set);
    return Search(std::move(sorted), elementCount, progress).run();
}

} // namespace fuselens::lint
