#include "core/formats/mlir/branches.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

namespace fuselens::formats::mlir {

Branches::Branches(const Region& region)
    : successors_(region.size()), predecessors_(region.size()), order_(region.size()),
      dominator_(region.size(), nowhere), rank_(region.size(), nowhere)
{
    std::iota(order_.begin(), order_.end(), 0);
    if (region.size() < 2)
        return;
    std::map<std::string_view, std::size_t> byLabel;
    for (const std::size_t block : order_)
        byLabel.emplace(after(region[block].label, "^"), block);
    for (const std::size_t block : order_) {
        for (std::string_view rest = region[block].operations.empty() ? std::string_view()
                                                                      : region[block].operations.back().text;
             !(rest = after(rest, "^")).empty();) {
            if (const auto target = byLabel.find(Scanner(rest).name("$.-"));
                target != byLabel.end() && target->second != 0) {
                successors_[block].push_back(target->second);
                predecessors_[target->second].push_back(block);
            }
        }
    }

    // Cooper, Harvey and Kennedy's algorithm.
    const std::vector<std::size_t> reached = postOrder();
    for (std::size_t place = 0; place < reached.size(); ++place)
        rank_[reached[place]] = place;
    dominator_[0] = 0;
    for (bool changed = true; std::exchange(changed, false);) {
        for (const std::size_t block : reached | std::views::reverse | std::views::drop(1)) {
            std::size_t common = nowhere;
            for (std::size_t other : predecessors_[block]) {
                if (dominator_[other] == nowhere)
                    continue;
                for (common = common == nowhere ? other : common; common != other;) {
                    std::size_t& lower = rank_[common] < rank_[other] ? common : other;
                    lower = dominator_[lower];
                }
            }
            changed = std::exchange(dominator_[block], common) != common || changed;
        }
    }
    if (std::ranges::any_of(reached, [&](std::size_t block) { return dominator_[block] > block; }))
        std::ranges::stable_sort(order_, std::greater(), [&](std::size_t block) { return rank_[block] + 1; });
}

std::vector<std::size_t> Branches::postOrder() const
{
    std::vector<std::size_t> finished;
    std::vector<bool> seen(successors_.size());
    for (std::vector<std::pair<std::size_t, std::size_t>> path{{0, successors_[0].size()}}; !path.empty();) {
        auto& [block, left] = path.back();
        if (left == 0) {
            finished.push_back(block);
            path.pop_back();
        } else if (const std::size_t next = successors_[block][--left]; !seen[next]) {
            seen[next] = true;
            path.emplace_back(next, successors_[next].size());
        }
    }
    return finished;
}

bool Branches::dominates(std::size_t earlier, std::size_t block) const
{
    if (rank_[block] == nowhere)
        return true;
    while (block != earlier && block != 0 && rank_[block] < rank_[earlier])
        block = dominator_[block];
    return block == earlier;
}

} // namespace fuselens::formats::mlir
