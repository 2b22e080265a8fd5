#include "core/ops/einsum_algebra.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <queue>
#include <tuple>

namespace fuselens::ops {

namespace {

/// A set of labels, a bit for each character.
struct Labels {
    std::uint64_t low = 0, high = 0;

    static Labels of(std::string_view term)
    {
        Labels labels;
        for (const char label : term)
            (label < 64 ? labels.low : labels.high) |= std::uint64_t{1} << (label % 64);
        return labels;
    }

    Labels operator|(Labels other) const { return {low | other.low, high | other.high}; }
    Labels operator&(Labels other) const { return {low & other.low, high & other.high}; }
    auto operator<=>(const Labels&) const = default;

    template <typename Visit> void forEach(Visit visit) const
    {
        for (std::uint64_t bits = low; bits != 0; bits &= bits - 1)
            visit(static_cast<std::size_t>(std::countr_zero(bits)));
        for (std::uint64_t bits = high; bits != 0; bits &= bits - 1)
            visit(static_cast<std::size_t>(std::countr_zero(bits)) + 64);
    }

    double cells(const LabelExtents& extents) const
    {
        double product = 1;
        forEach([&](std::size_t label) { product *= extents[label]; });
        return product;
    }
};

/// Contracts tensors two at a time, keeping track of the labels that others still need.
class Network {
public:
    Network(const Equation& equation, const LabelExtents& extents) : equation_(equation), extents_(extents)
    {
        for (const std::string& term : equation.operands)
            add(term);
        Labels::of(equation.result).forEach([&](std::size_t label) { ++holders_[label]; });
    }

    std::size_t size() const { return labels_.size(); }
    Labels labels(std::size_t tensor) const { return labels_[tensor]; }

    double work(std::size_t left, std::size_t right) const { return (labels_[left] | labels_[right]).cells(extents_); }

    /// How many more cells are held after contracting the two than before.
    double growth(std::size_t left, std::size_t right) const
    {
        const Labels shared = labels_[left] & labels_[right];
        double cells = 1;
        (labels_[left] | labels_[right]).forEach([&](std::size_t label) {
            const bool inBoth = ((label < 64 ? shared.low : shared.high) >> (label % 64) & 1U) != 0;
            if (holders_[label] > (inBoth ? 2U : 1U))
                cells *= extents_[label];
        });
        return cells - labels_[left].cells(extents_) - labels_[right].cells(extents_);
    }

    std::size_t contract(std::size_t left, std::size_t right)
    {
        for (const std::size_t tensor : {left, right})
            labels_[tensor].forEach([&](std::size_t label) { --holders_[label]; });
        std::string kept;
        for (const char label : terms_[left] + terms_[right]) {
            if (holders_[static_cast<std::size_t>(label)] > 0 && kept.find(label) == std::string::npos)
                kept += label;
        }
        order_.multiplyAdds += work(left, right);
        order_.pairs.push_back({left, right, kept});
        add(kept);
        return size() - 1;
    }

    ContractionOrder finish()
    {
        if (order_.pairs.empty())
            order_.multiplyAdds = labels_.empty() ? 0 : labels_.front().cells(extents_);
        else
            order_.pairs.back().result = equation_.result;
        return std::move(order_);
    }

private:
    void add(const std::string& term)
    {
        terms_.push_back(term);
        labels_.push_back(Labels::of(term));
        labels_.back().forEach([&](std::size_t label) { ++holders_[label]; });
    }

    const Equation& equation_;
    const LabelExtents& extents_;
    std::vector<std::string> terms_;
    std::vector<Labels> labels_;
    std::array<std::size_t, 128> holders_{}; ///< How many tensors, and the result, have each label.
    ContractionOrder order_;
};

/// For each subset of the operands, the part of it to contract apart from the rest.
std::vector<std::size_t> cheapestSplits(const Equation& equation, const LabelExtents& extents)
{
    const std::size_t subsets = std::size_t{1} << equation.operands.size();
    std::vector<Labels> all(subsets);
    for (std::size_t set = 1; set < subsets; ++set)
        all[set] =
            all[set & (set - 1)] | Labels::of(equation.operands[static_cast<std::size_t>(std::countr_zero(set))]);

    std::vector<Labels> kept = all;
    std::vector<double> cost(subsets);
    std::vector<std::size_t> splits(subsets);
    for (std::size_t set = 1; set < subsets; ++set) {
        if (std::has_single_bit(set))
            continue;
        kept[set] = all[set] & (all[subsets - 1 - set] | Labels::of(equation.result));
        for (std::size_t part = (set - 1) & set; part > set - part; part = (part - 1) & set) {
            const double below = cost[part] + cost[set - part];
            if (splits[set] != 0 && below >= cost[set])
                continue;
            const double total = below + (kept[part] | kept[set - part]).cells(extents);
            if (splits[set] == 0 || total <= cost[set]) {
                cost[set] = total;
                splits[set] = set - part;
            }
        }
    }
    return splits;
}

std::size_t contractSubset(Network& network, const std::vector<std::size_t>& splits, std::size_t set)
{
    if (std::has_single_bit(set))
        return static_cast<std::size_t>(std::countr_zero(set));
    const std::size_t left = contractSubset(network, splits, splits[set]);
    return network.contract(left, contractSubset(network, splits, set - splits[set]));
}

/// Multiplies together the operands that have the same labels, and returns what is left.
std::vector<std::size_t> contractAlike(Network& network)
{
    std::vector<std::size_t> left;
    std::map<Labels, std::size_t> places;
    for (std::size_t tensor = 0, count = network.size(); tensor < count; ++tensor) {
        const auto [place, isNew] = places.try_emplace(network.labels(tensor), left.size());
        if (isNew)
            left.push_back(tensor);
        else
            left[place->second] = network.contract(left[place->second], tensor);
    }
    return left;
}

using Score = double (Network::*)(std::size_t, std::size_t) const;

void contractGreedily(Network& network, std::vector<std::size_t> live, Score score)
{
    using Candidate = std::tuple<double, std::size_t, std::size_t>;
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
    const auto offer = [&](std::size_t left, std::size_t right) {
        if ((network.labels(left) & network.labels(right)) != Labels{})
            candidates.emplace((network.*score)(left, right), left, right);
    };
    for (std::size_t i = 0; i < live.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j)
            offer(live[j], live[i]);
    }
    std::vector<bool> spent(network.size() + live.size());
    while (live.size() > 1) {
        if (candidates.empty()) { // Only outer products are left.
            std::ranges::stable_sort(live, {}, [&](std::size_t tensor) { return network.work(tensor, tensor); });
            candidates.emplace(0, live[0], live[1]);
        }
        const auto [cost, left, right] = candidates.top();
        candidates.pop();
        if (spent[left] || spent[right])
            continue;
        spent[left] = spent[right] = true;
        std::erase_if(live, [&](std::size_t tensor) { return spent[tensor]; });
        const std::size_t product = network.contract(left, right);
        for (const std::size_t other : live)
            offer(other, product);
        live.push_back(product);
    }
}

} // namespace

ContractionOrder contractionOrder(const Equation& equation, const LabelExtents& extents)
{
    constexpr std::size_t mostForGreedy = 512; // It weighs every pair.
    const std::size_t count = equation.operands.size();
    if (count < 3)
        return leftToRightOrder(equation, extents);
    Network network(equation, extents);
    if (count <= optimalOrderLimit) {
        contractSubset(network, cheapestSplits(equation, extents), (std::size_t{1} << count) - 1);
        return network.finish();
    }
    ContractionOrder best = leftToRightOrder(equation, extents);
    const std::vector<std::size_t> distinct = contractAlike(network);
    if (distinct.size() > mostForGreedy)
        return best;
    // Neither score wins everywhere: the first suits lattices, and the second a chain that ends in a vector.
    for (const Score score : {&Network::growth, &Network::work}) {
        Network trial = network;
        contractGreedily(trial, distinct, score);
        if (ContractionOrder order = trial.finish(); order.multiplyAdds < best.multiplyAdds)
            best = std::move(order);
    }
    return best;
}

ContractionOrder leftToRightOrder(const Equation& equation, const LabelExtents& extents)
{
    Network network(equation, extents);
    for (std::size_t product = 0, next = 1; next < equation.operands.size(); ++next)
        product = network.contract(product, next);
    return network.finish();
}

} // namespace fuselens::ops
