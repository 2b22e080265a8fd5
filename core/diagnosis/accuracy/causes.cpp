#include "core/diagnosis/accuracy/causes.h"

#include "core/base/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace fuselens::accuracy {

namespace {

using Of = Distribution::Of;

double magnitudeOf(Range range)
{
    return std::max(std::abs(range.least), std::abs(range.greatest));
}

/// What nine in ten of the elements that are not zero stay within.
double bulkOf(const Sketch& sketch)
{
    std::vector<float> sizes;
    for (const float element : sketch.sample) {
        if (element != 0 && std::isfinite(element) && !areMaskFills(element, element))
            sizes.push_back(std::abs(element));
    }
    if (sizes.empty())
        return 0;
    const auto ninth = sizes.begin() + (std::ssize(sizes) - 1) * 9 / 10;
    std::ranges::nth_element(sizes, ninth);
    return *ninth;
}

std::vector<float> elementsOf(const Sketch& sketch, const Grid& grid = {})
{
    std::vector<float> elements = sketch.sample;
    std::erase_if(elements, [](float element) { return areMaskFills(element, element); });
    for (const double extreme : {sketch.extremes.least, sketch.extremes.greatest}) {
        if (std::ranges::count(elements, static_cast<float>(extreme)) == 0)
            elements.push_back(static_cast<float>(extreme));
    }
    for (float& element : elements)
        element = static_cast<float>((element - grid.zero) * grid.scale);
    return elements;
}

/// The one scale and zero point that take the levels to the reals, if there are such.
std::optional<Grid> fitGrid(const Sketch& reals, const Sketch& levels)
{
    const double span = levels.extremes.greatest - levels.extremes.least;
    if (reals.count != levels.count || span == 0 || reals.extremes.greatest == reals.extremes.least)
        return std::nullopt;
    Grid grid{(reals.extremes.greatest - reals.extremes.least) / span, 0, levelsOf(levels.dtype)};
    const auto count = static_cast<double>(reals.sample.size());
    double offset = 0;
    double squares = 0;
    for (std::size_t i = 0; i < reals.sample.size(); ++i) {
        const double zero = levels.sample[i] - reals.sample[i] / grid.scale;
        offset += zero / count;
        squares += zero * zero / count;
    }
    grid.zero = std::round(offset);
    return squares - offset * offset < 0.25 ? std::optional(grid) : std::nullopt;
}

/// Below this a narrow float has fewer digits than it should.
double smallestNormalOf(DType dtype)
{
    switch (dtype) {
    case DType::F16:
    case DType::F8E5M2:
        return std::exp2(-14);
    case DType::F8E5M2FNUZ:
        return std::exp2(-15);
    case DType::F8E4M3FN:
        return std::exp2(-6);
    case DType::F8E4M3FNUZ:
        return std::exp2(-7);
    default:
        return std::exp2(-126);
    }
}

class Explainer {
public:
    Explainer(Layer& layer, const Subject& subject, const Observations& seen)
        : layer_(layer), subject_(subject), seen_(seen)
    {
    }

    void explainWeight()
    {
        const auto* before = largestWeight(layer_.before, seen_.weightsBefore);
        const auto* after = largestWeight(layer_.after, seen_.weightsAfter);
        if (before == nullptr || after == nullptr || !isFloat(before->second.dtype))
            return;
        const Sketch& reals = before->second;
        const Sketch& stored = after->second;
        Distribution shown{Of::Weight, ops::parameterPath(subject_.before, before->first), elementsOf(reals)};
        if (const std::optional<Grid> grid = isInteger(stored.dtype) ? fitGrid(reals, stored) : std::nullopt) {
            shown.after = elementsOf(stored, *grid);
            shown.range = grid->range();
        } else if (isFloat(stored.dtype) && stored.count == reals.count) {
            shown.after = elementsOf(stored);
            shown.range = isNarrowFloat(stored.dtype) ? rangeOf(stored.dtype) : dequantisedRange(after->first, stored);
        }
        checkFit(shown, reals, stored.dtype);
        if (isInteger(stored.dtype) || (shown.range && !isNarrowFloat(stored.dtype)))
            checkOutlier(shown, reals);
        layer_.distributions.push_back(std::move(shown));
    }

    /// For a layer that finds the scale of its input as it runs.
    void explainInput(const Pair& pair)
    {
        const auto quantises = [&](NodeId node) {
            return ops::bind(subject_.after, node).name().starts_with("dynamic_quantize");
        };
        if (!seen_.expected.contains(pair.before))
            return;
        const Sketch& reals = seen_.expected.at(pair.before);
        const std::vector<Use> uses = subject_.after.uses(pair.after).toVector();
        if (std::ranges::none_of(uses, quantises, &Use::user))
            return;
        const Range range{std::min(reals.extremes.least, 0.0), std::max(reals.extremes.greatest, 0.0)};
        Distribution shown{Of::Input, subject_.before.value(pair.before).name, elementsOf(reals), {}, range};
        checkOutlier(shown, reals);
        layer_.distributions.push_back(std::move(shown));
    }

    void explainResult(const Pair& pair, Of of)
    {
        const Sketch& reals = seen_.expected.at(pair.before);
        Distribution shown{of, subject_.before.value(pair.before).name, elementsOf(reals), elementsOf(pair.actual),
                           pair.grid ? pair.grid->range() : rangeOf(pair.actual.dtype)};
        if (!checkFit(shown, reals, pair.actual.dtype) && pair.own.overflows > 0 && !overflows())
            add(Cause::Kind::Overflow, shown,
                fmt::format("has {} that overflowed on the way, though the true ones stay within ±{:.3g}",
                            counted(pair.own.overflows, "element"), magnitudeOf(reals.extremes)));
        if (pair.grid)
            checkGrid(shown, reals, pair);
        layer_.distributions.push_back(std::move(shown));
    }

private:
    using Weight = std::pair<ValueId, Sketch>;

    static const Weight* largestWeight(const std::vector<NodeId>& nodes, const std::unordered_map<NodeId, Weight>& all)
    {
        const Weight* largest = nullptr;
        for (const NodeId node : nodes) {
            const auto found = all.find(node);
            if (found != all.end() && (largest == nullptr || found->second.second.count > largest->second.count))
                largest = &found->second;
        }
        return largest;
    }

    static std::optional<Range> rangeOf(DType dtype)
    {
        return isNarrowFloat(dtype) ? std::optional(Range{-ops::largestOf(dtype), ops::largestOf(dtype)})
                                    : std::nullopt;
    }

    /// The span of a weight that comes out of a quantiser.
    std::optional<Range> dequantisedRange(ValueId value, const Sketch& stored) const
    {
        const ops::Call call = ops::bind(subject_.after, subject_.after.producer(value));
        return call.is("dequantize") || call.is("fake_quantize") ? std::optional(stored.extremes) : std::nullopt;
    }

    bool overflows() const { return std::ranges::count(layer_.causes, Cause::Kind::Overflow, &Cause::kind) > 0; }

    void add(Cause::Kind kind, const Distribution& in, const std::string& predicate)
    {
        static constexpr auto nouns = std::to_array<std::string_view>({"weight", "input", "result"});
        layer_.causes.push_back(
            {kind, in.of, fmt::format("Its {} {} {}.", nouns.at(static_cast<std::size_t>(in.of)), in.name, predicate)});
    }

    /// Returns whether it overflows.
    bool checkFit(const Distribution& shown, const Sketch& reals, DType dtype)
    {
        if (!isNarrowFloat(dtype) || layer_.own.ratio() == 0)
            return false;
        const bool isTooLarge = magnitudeOf(reals.extremes) > ops::largestOf(dtype);
        if (isTooLarge)
            add(Cause::Kind::Overflow, shown,
                fmt::format("reaches {:.6g}, and {} ends at {:.6g}", magnitudeOf(reals.extremes), infoOf(dtype).name,
                            ops::largestOf(dtype)));
        else if (const double bulk = bulkOf(reals); bulk > 0 && bulk < smallestNormalOf(dtype))
            add(Cause::Kind::Underflow, shown,
                fmt::format("is mostly within ±{:.2g}, and {} loses digits below {:.2g}", bulk, infoOf(dtype).name,
                            smallestNormalOf(dtype)));
        return isTooLarge;
    }

    /// Rounding to eight bits leaves about 40 dB, so a layer that keeps that much needs no excuse.
    bool isUnusuallyLossy() const { return layer_.own.sqnr() < 36; }

    bool checkOutlier(const Distribution& shown, const Sketch& reals)
    {
        const double bulk = bulkOf(reals);
        const bool hasOutlier = isUnusuallyLossy() && bulk > 0 && magnitudeOf(reals.extremes) > 8 * bulk;
        if (hasOutlier)
            add(Cause::Kind::Outlier, shown,
                fmt::format(
                    "has an outlier of {:.3g} that sets the scale, while nine in ten of its elements are within "
                    "±{:.2g}",
                    magnitudeOf(reals.extremes), bulk));
        return hasOutlier;
    }

    void checkGrid(const Distribution& shown, const Sketch& reals, const Pair& pair)
    {
        const Range range = pair.grid->range();
        const std::string held = fmt::format("the quantiser's range is {:.3g} to {:.3g}", range.least, range.greatest);
        const std::string spans = fmt::format("spans {:.3g} to {:.3g}", reals.extremes.least, reals.extremes.greatest);
        if (pair.clipped.count > 0 && pair.clipped.noise >= pair.own.noise / 3)
            add(Cause::Kind::Clipping, shown,
                fmt::format("{}, but {}, which clips {}", spans, held, counted(pair.clipped.count, "element")));
        else if (isUnusuallyLossy() && magnitudeOf(range) > 5 * magnitudeOf(reals.extremes))
            add(Cause::Kind::WideRange, shown, fmt::format("{}, but {}, so few of its levels are used", spans, held));
        else
            checkOutlier(shown, reals);
    }

    Layer& layer_;
    const Subject& subject_;
    const Observations& seen_;
};

} // namespace

std::string_view nameOf(Cause::Kind kind)
{
    static constexpr auto names =
        std::to_array<std::string_view>({"overflow", "underflow", "clipping", "outlier", "wide range"});
    return names.at(static_cast<std::size_t>(kind));
}

void explain(Layer& layer, const std::vector<const Pair*>& pairs, const Subject& subject, const Observations& seen)
{
    Explainer explainer(layer, subject, seen);
    explainer.explainWeight();
    // The worst of the pairs that are the model's input, and the worst of the rest.
    std::array<const Pair*, 2> worst{};
    for (const Pair* pair : pairs) {
        const bool isInput = subject.before.node(subject.before.producer(pair->before)).kind == NodeKind::Input;
        const Pair*& kept = worst.at(isInput ? 0 : 1);
        if (pair->actual.count > 0 && (pair->endsLayer || pair->own.overflows > 0)
            && (kept == nullptr || pair->own.ratio() > kept->own.ratio()))
            kept = pair;
    }
    if (worst[0] != nullptr && worst[0]->own.ratio() > 0)
        explainer.explainResult(*worst[0], Of::Input);
    if (worst[1] != nullptr) {
        if (!worst[1]->sources.empty())
            explainer.explainInput(seen.pairing.pairs[worst[1]->sources.front()]);
        explainer.explainResult(*worst[1], Of::Result);
    }
    std::ranges::stable_sort(layer.causes, {}, &Cause::kind);
}

} // namespace fuselens::accuracy
