#include "core/eval/comparison.h"

#include "core/base/error.h"
#include "core/ops/array/complex.h"
#include "core/ops/cells.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace fuselens::eval {

namespace {

using Verdict = Comparison::Verdict;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// Room for a few hundred roundings in f32 and f64, and for a few in the narrow floats, whose kernels round once.
double toleranceOf(DType dtype)
{
    if (dtype == DType::F64)
        return 1e-10;
    return dtype == DType::F32 ? 5e-5 : 4 * ops::epsilonOf(dtype);
}

/// The root mean square, leaving out the near-infinite cells with which attention masks are filled.
double typicalMagnitude(const std::vector<double>& cells, DType dtype)
{
    const double huge = dtype == DType::F16 ? 6e4 : 1e30;
    double total = 0;
    for (const double cell : cells)
        total += std::abs(cell) < huge ? cell * cell : 0;
    return std::sqrt(total / static_cast<double>(std::max<std::size_t>(cells.size(), 1)));
}

std::vector<std::int64_t> indexOf(std::int64_t flat, const Tensor::Extents& shape)
{
    std::vector<std::int64_t> index(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0; flat /= shape[axis])
        index[axis] = flat % shape[axis];
    return index;
}

Comparison unlike(std::string reason)
{
    return {.verdict = Verdict::Different,
            .maxDifference = infinity,
            .relativeDifference = infinity,
            .reason = std::move(reason)};
}

std::string cellText(const std::vector<std::int64_t>& index)
{
    std::string text;
    for (const std::int64_t position : index)
        text += (text.empty() ? "" : ",") + std::to_string(position);
    return index.empty() ? text : "[" + text + "]";
}

Comparison compareTensors(const Tensor& expected, const Tensor& actual)
{
    if (expected.type() != actual.type())
        return unlike(fmt::format("{} became {}", toString(expected.type()), toString(actual.type())));
    if (ops::isComplex(expected.dtype()))
        return compareTensors(ops::asPairs(expected), ops::asPairs(actual));
    Comparison result{Verdict::Same};
    const std::vector<double> wanted = ops::cellsOf(expected);
    if (!wanted.empty() && std::ranges::all_of(wanted, [](double cell) { return std::isnan(cell); })
        && expected == actual)
        return Comparison::notChecked("every element is NaN on these inputs");
    if (expected.bytes() == actual.bytes())
        return result;
    const std::vector<double> got = ops::cellsOf(actual);
    const double typical = typicalMagnitude(wanted, expected.dtype());
    const double tolerance = toleranceOf(expected.dtype());
    const double floor = typical > 0 ? tolerance * typical : ops::epsilonOf(expected.dtype());
    const std::size_t width = expected.dtype() == DType::I64 ? 8 : 0; // Past 2^53 a double cannot tell these apart.
    double largest = 0;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        const bool isFinite = std::isfinite(wanted[i]) && std::isfinite(got[i]);
        const bool isSame = wanted[i] == got[i] || (std::isnan(wanted[i]) && std::isnan(got[i]));
        const double difference = isSame ? 0 : (isFinite ? std::abs(wanted[i] - got[i]) : infinity);
        largest = std::max(largest, isFinite ? std::abs(wanted[i]) : 0);
        result.maxDifference = std::max(result.maxDifference, difference);
        const bool differs = (!isSame && (!isFinite || difference > floor + tolerance * std::abs(wanted[i])))
            || (width > 0 && expected.bytes().substr(i * width, width) != actual.bytes().substr(i * width, width));
        if (differs && result.same()) {
            result.verdict = Verdict::Different;
            result.cell = indexOf(static_cast<std::int64_t>(i), expected.shape());
            result.expected = wanted[i];
            result.actual = got[i];
            result.reason = fmt::format("{:.7g} became {:.7g}", wanted[i], got[i]);
        }
    }
    result.relativeDifference = result.maxDifference == 0 ? 0 : result.maxDifference / largest;
    return result;
}

} // namespace

std::string_view nameOf(Verdict verdict)
{
    if (verdict == Verdict::NotChecked)
        return "not checked";
    return verdict == Verdict::Same ? "same" : "different";
}

std::string toString(const Comparison& comparison)
{
    if (!comparison.checked())
        return "values not checked: " + comparison.reason;
    if (comparison.same() && !comparison.caveat.empty())
        return "same values, with a caveat: " + comparison.reason;
    if (comparison.different() && !comparison.tried.empty())
        return "values differ: " + comparison.reason;
    if (comparison.same()) {
        const std::string margin =
            comparison.maxDifference > 0 ? fmt::format(" (within {:.2g})", comparison.maxDifference) : "";
        return "same values" + margin + (comparison.reason.empty() ? "" : "; " + comparison.reason);
    }
    const std::string amount =
        std::isfinite(comparison.maxDifference) ? fmt::format(" by up to {:.3g}", comparison.maxDifference) : "";
    const std::string place = comparison.node + cellText(comparison.cell);
    return fmt::format("values differ{}{}: {}", amount, place.empty() ? "" : ", first at " + place, comparison.reason);
}

Comparison compare(const Attribute& expected, const Attribute& actual)
{
    try {
        if (expected.asTensor() != nullptr && actual.asTensor() != nullptr)
            return compareTensors(*expected.asTensor(), *actual.asTensor());
    } catch (const Unevaluable& refusal) {
        return Comparison::notChecked(refusal.what());
    }
    if (expected.kind() == Attribute::Kind::Float && actual.kind() == Attribute::Kind::Float)
        return compareTensors(ops::tensorOf(DType::F64, {}, {*expected.asNumber()}),
                              ops::tensorOf(DType::F64, {}, {*actual.asNumber()}));
    if (expected.items().empty() || expected.items().size() != actual.items().size())
        return expected == actual ? Comparison{Verdict::Same}
                                  : unlike(fmt::format("{} became {}", toString(expected), toString(actual)));
    Comparison total{Verdict::Same};
    for (std::size_t i = 0; i < expected.items().size(); ++i)
        accumulate(total, compare(expected.items()[i].value, actual.items()[i].value));
    return total;
}

void accumulate(Comparison& total, const Comparison& next)
{
    const double maxDifference = std::max(total.maxDifference, next.maxDifference);
    const double relativeDifference = std::max(total.relativeDifference, next.relativeDifference);
    if ((next.different() && !total.different()) || (total.same() && (!next.checked() || total.reason.empty())))
        total = next;
    total.maxDifference = maxDifference;
    total.relativeDifference = relativeDifference;
}

} // namespace fuselens::eval
