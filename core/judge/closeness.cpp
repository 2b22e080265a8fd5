#include "core/judge/closeness.h"

#include "core/analysis/types.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"
#include "core/ops/cells.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace fuselens::judge {

namespace {

using Kind = Mismatch::Kind;
using Elements = std::vector<std::size_t>;

constexpr double infinity = std::numeric_limits<double>::infinity();
/// How many times the noise an error may be, and how many times the earlier graph's usual noise the later's may be.
constexpr double margin = 6, mostAddedNoise = 32;

bool areAlike(const Reading& a, const Reading& b)
{
    return a.type.kind == b.type.kind && a.type.dtype == b.type.dtype && a.type.shape == b.type.shape
        && a.text == b.text && a.place == b.place && a.isState == b.isState;
}

bool areEqual(const Reading& a, const Reading& b, std::size_t i)
{
    return a.integers.empty()
        ? a.elements[i] == b.elements[i] || (std::isnan(a.elements[i]) && std::isnan(b.elements[i]))
        : a.integers[i] == b.integers[i];
}

/// The relative difference that needs no explaining: a last rounding, or a constant that was printed with six digits.
double slackOf(const Type& type)
{
    if (!isFloat(type.dtype) || infoOf(type.dtype).bits <= 8)
        return 0;
    return type.dtype == DType::F64 ? 1e-12 : type.dtype == DType::F32 ? 4e-6 : 1.01 * ops::epsilonOf(type.dtype);
}

/// Near the smallest normal number, a result depends on whether a step on the way to it was flushed to zero.
double underflowOf(const Type& type)
{
    return type.dtype == DType::F64 ? 1e-305 : 1e-35;
}

/// What a graph does to lose precision on purpose.
struct Narrowing {
    std::size_t casts = 0; ///< To a narrower float.
    std::size_t calls = 0; ///< That quantise, or give floats narrower than the widest.
    int narrowest = 64;
};

Narrowing narrowingOf(const Graph& graph)
{
    const analysis::Types types(graph, ops::context().progress, analysis::Types::Annotations::InputsOnly);
    Narrowing found;
    for (const NodeId id : allNodes(graph)) {
        const Node& node = graph.node(id);
        const DType dtype = types.of(node.result()).dtype;
        const int bits = isFloat(dtype) ? infoOf(dtype).bits : 64;
        const ops::Meaning& meaning = types.meaningOf(id);
        const DType source = node.operands.empty() ? dtype : types.of(node.operands.front()).dtype;
        found.narrowest = std::min(found.narrowest, bits);
        found.casts +=
            meaning.is("cast") && isFloat(dtype) && source != dtype && (!isFloat(source) || infoOf(source).bits >= bits)
            ? 1
            : 0;
        found.calls +=
            meaning.name().find("quant") != std::string_view::npos || (node.kind == NodeKind::Call && bits < 32) ? 1
                                                                                                                 : 0;
    }
    return found;
}

/// How far roundings can move each element of one graph's readings from its f64 run.
class Noise {
public:
    Noise(Runner& runner, std::size_t side, const ops::Data& values, const Run& real, bool castsAreNoise)
        : runner_(runner), side_(side), values_(values), castsAreNoise_(castsAreNoise),
          exact_(runner.run(side, values, {Arithmetic::Kind::Exact, 0, castsAreNoise}))
    {
        if (!fits(exact_, real))
            exact_ = real;
        for (const Reading& reading : exact_.readings)
            spreads_.emplace_back(reading.elements.size());
        pools_.resize(spreads_.size());
        take(real);
        addDraws(2);
    }

    void addDraws(std::uint64_t count)
    {
        for (const std::uint64_t last = draws_ + count; draws_ < last; ++draws_)
            take(runner_.run(side_, values_, {Arithmetic::Kind::Noisy, draws_, castsAreNoise_}));
        std::ranges::fill(pools_, std::vector<double>());
    }

    double exact(std::size_t reading, std::size_t element) const { return exact_.readings[reading].elements[element]; }

    /// A few draws can leave an element unmoved by chance, so that of elements of like size counts too.
    double at(std::size_t reading, std::size_t element)
    {
        if (!isFloat(exact_.readings[reading].type.dtype))
            return spreads_[reading][element];
        if (pools_[reading].empty())
            pool(reading);
        return std::max(spreads_[reading][element], pools_[reading][binOf(exact(reading, element))]);
    }

    /// The median, which a mask's huge fill value does not move.
    double usual(std::size_t reading) const
    {
        std::vector<double> moved;
        std::ranges::copy_if(spreads_[reading], std::back_inserter(moved),
                             [](double spread) { return spread > 0 && spread < infinity; });
        const auto middle = moved.begin() + std::ssize(moved) / 2;
        std::ranges::nth_element(moved, middle);
        return moved.empty() ? 0 : *middle;
    }

private:
    static constexpr int bins = 320;

    static int binOf(double value)
    {
        return value == 0 || !std::isfinite(value) ? 0 : std::clamp(std::ilogb(value) + bins / 2, 0, bins - 1);
    }

    static bool fits(const Run& a, const Run& b)
    {
        return !a.refusal && std::ranges::equal(a.readings, b.readings, areAlike);
    }

    void take(const Run& run)
    {
        for (std::size_t index = 0; fits(run, exact_) && index < spreads_.size(); ++index) {
            for (std::size_t i = 0; i < spreads_[index].size(); ++i) {
                const double moved = std::abs(run.readings[index].elements[i] - exact(index, i));
                if (!areEqual(run.readings[index], exact_.readings[index], i))
                    spreads_[index][i] = std::isnan(moved) ? infinity : std::max(spreads_[index][i], moved);
            }
        }
    }

    /// The root mean square over the nearest powers of two that together hold enough elements.
    void pool(std::size_t reading)
    {
        constexpr int least = 2, most = 10;
        constexpr double enough = 16;
        std::vector<double> squares(bins), counts(bins);
        for (std::size_t i = 0; i < spreads_[reading].size(); ++i) {
            if (const double spread = spreads_[reading][i]; spread < infinity) {
                squares[binOf(exact(reading, i))] += spread * spread;
                counts[binOf(exact(reading, i))] += 1;
            }
        }
        pools_[reading].resize(bins);
        for (int bin = 0; bin < bins; ++bin) {
            double total = squares[bin], count = counts[bin];
            for (int reach = 1; counts[bin] > 0 && reach <= most && (reach <= least || count < enough); ++reach) {
                for (const int near : {bin - reach, bin + reach}) {
                    total += near >= 0 && near < bins ? squares[near] : 0;
                    count += near >= 0 && near < bins ? counts[near] : 0;
                }
            }
            pools_[reading][bin] = count > 0 ? std::sqrt(total / count) : 0;
        }
    }

    Runner& runner_;
    std::size_t side_;
    const ops::Data& values_;
    bool castsAreNoise_;
    Run exact_;
    std::vector<std::vector<double>> spreads_, pools_;
    std::uint64_t draws_ = 0;
};

class Comparer {
public:
    Comparer(Runner& runner, const ops::Data& values, const Run& old, const Run& now)
        : runner_(runner), values_(values), old_(old), now_(now)
    {
    }

    std::optional<Mismatch> compare(std::size_t index)
    {
        const Reading &a = old_.readings[index], &b = now_.readings[index];
        if (!areAlike(a, b))
            return Mismatch{Kind::Type, index};
        const double slack = slackOf(a.type);
        Elements apart, lost, defined, zeros;
        for (std::size_t i = 0; i < a.elements.size(); ++i) {
            const double x = a.elements[i], y = b.elements[i];
            if (areEqual(a, b, i)) {
                if (x == 0 && zeros.empty() && std::signbit(x) != std::signbit(y))
                    zeros.push_back(i);
            } else if (!std::isfinite(x) || !std::isfinite(y)) {
                (std::isfinite(x) ? lost : defined).push_back(i);
            } else if (slack == 0 || std::abs(x - y) > slack * std::abs(x) + underflowOf(a.type)) {
                apart.push_back(i);
            }
        }
        // An element on the brink of overflow, or of a function's domain, may fall either way.
        std::erase_if(lost, [&](std::size_t i) { return noise(before).at(index, i) == infinity; });
        const std::optional<Kind> kind = apart.empty() ? std::nullopt : explain(index, apart);
        if (kind == Kind::Values || (kind == Kind::Loss && lost.empty()))
            return mismatch(*kind, index, apart);
        if (!lost.empty())
            return mismatch(Kind::NotFinite, index, lost);
        if (!defined.empty() || kind)
            return defined.empty() ? mismatch(*kind, index, apart) : mismatch(Kind::Defined, index, defined);
        const bool hasLayout = traitsOf(runner_.excerpt().graphs[before]).writesInPlace && !a.isState;
        if (hasLayout && (a.alias != b.alias || a.strides != b.strides))
            return Mismatch{a.alias != b.alias ? Kind::Aliasing : Kind::Strides, index};
        return zeros.empty() ? std::nullopt : std::optional(mismatch(Kind::SignOfZero, index, zeros));
    }

private:
    Noise& noise(std::size_t side, bool castsAreNoise = false)
    {
        std::optional<Noise>& held = noises_[side][castsAreNoise ? 1 : 0];
        return held ? *held : held.emplace(runner_, side, values_, side == before ? old_ : now_, castsAreNoise);
    }

    /// Takes out of `apart` the elements that roundings explain, and says what explains the rest, if there are any.
    std::optional<Kind> explain(std::size_t index, Elements& apart)
    {
        const Reading &a = old_.readings[index], &b = now_.readings[index];
        const auto error = [&](Noise& reference, std::size_t i) {
            return a.integers.empty()
                ? std::abs(b.elements[i] - reference.exact(index, i)) - slackOf(a.type) * std::abs(b.elements[i])
                : std::max(1.0, std::abs(b.elements[i] - a.elements[i]));
        };
        Noise& own = noise(before);
        // An element on a threshold moves by one whole step, in only some of the draws.
        const double times = isFloat(a.type.dtype) && infoOf(a.type.dtype).bits > 8 ? margin : 1;
        const auto dropExplained = [&] {
            std::erase_if(apart, [&](std::size_t i) { return error(own, i) <= times * own.at(index, i); });
        };
        dropExplained();
        while (!apart.empty() && extraDraws_ < 2 && apart.size() <= std::max<std::size_t>(a.elements.size() / 20, 4)) {
            own.addDraws(++extraDraws_ * 4);
            dropExplained();
        }
        if (apart.empty())
            return std::nullopt;

        if (!narrowing_)
            narrowing_ = {narrowingOf(runner_.excerpt().graphs[before]), narrowingOf(runner_.excerpt().graphs[after])};
        const auto& [was, is] = *narrowing_;
        if (is.casts < was.casts && is.narrowest >= was.narrowest
            && std::ranges::all_of(
                apart,
                [&](std::size_t i) {
                    return error(noise(before, true), i) <= margin * noise(before, true).at(index, i);
                }))
            return Kind::Rounding;
        double signal = 0, loss = 0;
        for (std::size_t i = 0; i < a.elements.size(); ++i) {
            const bool counts = std::abs(a.elements[i]) < 1e4 && std::isfinite(b.elements[i]);
            signal += counts ? a.elements[i] * a.elements[i] : 0;
            loss += counts ? std::pow(a.elements[i] - b.elements[i], 2) : 0;
        }
        if ((is.calls > was.calls || is.narrowest < was.narrowest) && loss < signal / 10)
            return Kind::Loss;
        if (!isFloat(a.type.dtype)
            || (loss > signal * 1e-3
                && loss
                    > std::pow(margin * mostAddedNoise * own.usual(index), 2) * static_cast<double>(a.elements.size())))
            return Kind::Values;

        // The same function may be written with a cancellation, as 1 + erf(x) has.
        Noise& other = noise(after);
        const double cap = mostAddedNoise * own.usual(index);
        std::erase_if(apart, [&](std::size_t i) {
            return error(own, i) <= margin * (own.at(index, i) + std::min(other.at(index, i), cap));
        });
        if (apart.empty())
            return std::nullopt;
        return loss < signal * 1e-3
                && std::ranges::all_of(
                    apart,
                    [&](std::size_t i) { return error(own, i) <= margin * (own.at(index, i) + other.at(index, i)); })
            ? Kind::Precision
            : Kind::Values;
    }

    Mismatch mismatch(Kind kind, std::size_t index, Elements elements) const
    {
        constexpr std::size_t mostKept = 8;
        const auto size = [&](std::size_t i) {
            const double apart = std::abs(old_.readings[index].elements[i] - now_.readings[index].elements[i]);
            return std::pair(std::isnan(apart) ? -infinity : -apart, i);
        };
        const std::size_t count = elements.size();
        const auto kept = elements.begin() + static_cast<std::ptrdiff_t>(std::min(count, mostKept));
        std::ranges::partial_sort(elements, kept, {}, size);
        return {kind, index, {elements.begin(), kept}, count};
    }

    Runner& runner_;
    const ops::Data& values_;
    const Run &old_, &now_;
    std::array<std::array<std::optional<Noise>, 2>, 2> noises_;
    std::uint64_t extraDraws_ = 0;
    std::optional<std::array<Narrowing, 2>> narrowing_;
};

template <typename Visit> void forEachPair(const Run& old, const Run& now, Visit visit)
{
    for (std::size_t index = 0; index < std::min(old.readings.size(), now.readings.size()); ++index) {
        if (old.readings[index].type.shape == now.readings[index].type.shape)
            visit(old.readings[index].elements, now.readings[index].elements);
    }
}

} // namespace

std::vector<Mismatch> compareRuns(Runner& runner, const ops::Data& values, const Run& old, const Run& now)
{
    // Lists of different lengths put all that follows out of step.
    const auto [a, b] = std::ranges::mismatch(old.readings, now.readings, {}, &Reading::place, &Reading::place);
    if (a != old.readings.end() || b != now.readings.end()) {
        const bool earlierIsLonger = b == now.readings.end() || (a != old.readings.end() && a->place < b->place);
        const auto index = static_cast<std::size_t>(a - old.readings.begin());
        return {{Kind::Type, earlierIsLonger || index == 0 ? index : index - 1}};
    }
    Comparer comparer(runner, values, old, now);
    std::vector<Mismatch> found;
    for (std::size_t index = 0; index < old.readings.size(); ++index) {
        if (std::optional<Mismatch> mismatch = comparer.compare(index))
            found.push_back(std::move(*mismatch));
    }
    std::ranges::stable_sort(found, {}, &Mismatch::kind);
    return found;
}

std::pair<double, double> largestDifference(const Run& old, const Run& now)
{
    std::pair<double, double> largest;
    forEachPair(old, now, [&](const ops::Reals& a, const ops::Reals& b) {
        double apart = 0, size = 0;
        for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
            const bool isFinite = std::isfinite(a[i]) && std::isfinite(b[i]);
            apart = std::max(apart, isFinite ? std::abs(a[i] - b[i]) : 0);
            size = std::max(size, isFinite ? std::abs(a[i]) : 0);
        }
        largest = {std::max(largest.first, apart), std::max(largest.second, apart == 0 ? 0 : apart / size)};
    });
    return largest;
}

double sqnrOf(const Run& old, const Run& now)
{
    double least = infinity;
    forEachPair(old, now, [&](const ops::Reals& a, const ops::Reals& b) {
        double signal = 0, loss = 0;
        for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
            signal += std::isfinite(a[i]) ? a[i] * a[i] : 0;
            loss += !std::isfinite(a[i]) ? 0 : std::isfinite(b[i]) ? std::pow(a[i] - b[i], 2) : infinity;
        }
        least = std::min(least, loss == 0 ? infinity : 10 * std::log10(signal / loss));
    });
    return least;
}

std::string excessOver(const trace::Tolerance& tolerance, const Run& old, const Run& now)
{
    if (now.refusal)
        return "the later graph raises";
    const auto shapeOf = [](const Reading& reading) { return reading.type.shape; };
    if (!std::ranges::equal(old.readings, now.readings, {}, shapeOf, shapeOf))
        return "a shape differs";
    if (const double sqnr = sqnrOf(old, now); tolerance.leastSqnr && !(sqnr >= *tolerance.leastSqnr))
        return fmt::format("{:.1f} dB is below the {:g} dB that is allowed", sqnr, *tolerance.leastSqnr);
    std::size_t beyond = 0, total = 0;
    forEachPair(old, now, [&](const ops::Reals& a, const ops::Reals& b) {
        for (std::size_t i = 0; (tolerance.relative || tolerance.absolute) && i < a.size(); ++i, ++total) {
            const bool isEqual = a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]));
            const bool isClose = std::isfinite(a[i])
                && std::abs(a[i] - b[i])
                    <= tolerance.absolute.value_or(0) + tolerance.relative.value_or(0) * std::abs(a[i]);
            beyond += isEqual || isClose ? 0 : 1;
        }
    });
    return beyond == 0 ? "" : fmt::format("{} of {} elements are beyond the tolerance", beyond, total);
}

} // namespace fuselens::judge
