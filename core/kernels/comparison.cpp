#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/kernels/kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace fuselens::kernels {

Comparison compare(const Fusion& first, const Fusion& second)
{
    // Kernels that have a node in common fall into one set. Those of `second` are numbered after those of `first`.
    const std::array fusions{&first, &second};
    std::vector<std::size_t> parents(first.kernels.size() + second.kernels.size());
    std::iota(parents.begin(), parents.end(), 0);
    const auto root = [&](std::size_t kernel) {
        while (parents[kernel] != kernel)
            kernel = parents[kernel] = parents[parents[kernel]];
        return kernel;
    };
    Comparison result;
    std::unordered_map<std::string, std::size_t> holders;
    bool overlap = false;
    for (const std::size_t side : {0, 1}) {
        for (std::size_t index = 0; index < fusions[side]->kernels.size(); ++index) {
            const std::size_t number = index + side * first.kernels.size();
            result.traffic[side] += fusions[side]->kernels[index].traffic.value_or(0);
            for (const std::string& node : fusions[side]->kernels[index].work) {
                const std::size_t holder = holders.try_emplace(node, number).first->second;
                overlap = overlap || (side == 1 && holder < first.kernels.size());
                parents[root(number)] = root(holder);
            }
        }
    }
    if (!overlap) {
        throw Error("the two have no node in common by name. They must be of one graph, and Inductor's files must give "
                    "its FX nodes, as TORCH_LOGS=post_grad_graphs,fusion does");
    }
    std::map<std::size_t, Disagreement> sets;
    for (std::size_t number = 0; number < parents.size(); ++number) {
        const std::size_t side = number < first.kernels.size() ? 0 : 1, index = number - side * first.kernels.size();
        if (const Kernel& kernel = fusions[side]->kernels[index]; !kernel.work.empty()) {
            sets[root(number)].kernels[side].push_back(index);
            sets[root(number)].traffic[side] += kernel.traffic.value_or(0);
        }
    }
    for (auto& [number, set] : sets) {
        const auto& [ours, theirs] = set.kernels;
        if (ours.size() == 1 && theirs.size() == 1
            && std::ranges::is_permutation(first.kernels[ours[0]].work, second.kernels[theirs[0]].work))
            ++result.alike;
        else if (!ours.empty() && !theirs.empty())
            result.disagreements.push_back(std::move(set));
    }
    return result;
}

std::string describe(const Fusion& fusion, const std::vector<std::size_t>& kernels, double traffic)
{
    std::string text = fusion.compiler + ":";
    for (const std::size_t index : kernels)
        text += fmt::format(" [{}]", fmt::join(fusion.kernels[index].work, ", "));
    return traffic > 0 ? text + ", " + scaled(traffic, "B") : text;
}

} // namespace fuselens::kernels
