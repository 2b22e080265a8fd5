#include "core/ops/array/cellwise.h"

#include "core/ir/dialect.h"
#include "core/ops/array/complex.h"
#include "core/ops/array/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace fuselens::ops {

namespace {

using Int = std::int64_t;
using Unsigned = std::uint64_t; // Integer arithmetic wraps.
using Operands = std::initializer_list<const Array*>;

Int integerPower(Int base, Int exponent)
{
    if (exponent < 0)
        return base == 1 || base == -1 ? (exponent % 2 == 0 ? 1 : base) : 0;
    Unsigned result = 1;
    for (auto square = static_cast<Unsigned>(base); exponent > 0; exponent /= 2, square *= square) {
        if (exponent % 2 == 1)
            result *= square;
    }
    return static_cast<Int>(result);
}

/// Two sizes with one spelling are equal, and a symbolic size is never negative.
Dim sizesEqual(Dim a, Dim b)
{
    const Dim gap = a - b;
    if (gap.isNumber())
        return gap.is(0) ? 1 : 0;
    return !a.isUnknown() && b.is(-1) ? Dim(0) : Dim();
}

template <typename Compare> constexpr CellRule comparison(Dim (*symbolic)(Dim, Dim) = nullptr)
{
    return {Yields::Boolean, [](double a, double b) -> double { return Compare{}(a, b); },
            [](Int a, Int b) -> Int { return Compare{}(a, b); }, symbolic};
}

int categoryOf(DType dtype)
{
    switch (infoOf(dtype).category) {
    case DTypeClass::Bool:
        return 0;
    case DTypeClass::Float:
        return 2;
    case DTypeClass::Complex:
        return 3;
    default:
        return 1;
    }
}

DType defaultFloat()
{
    return traitsOf(context().dialect).defaultFloat;
}

DType promoteOperands(const Array* const* first, const Array* const* last)
{
    // The promoted dtype of the tensors, of the scalar tensors and of the numbers.
    std::array<std::optional<DType>, 3> tiers;
    const bool numpy = traitsOf(context().dialect).numerics == Numerics::NumPy;
    bool tiersKnown = true;
    for (const Array* const* at = first; at != last; ++at) {
        const Array& array = **at;
        if (array.dtype() == DType::Unknown)
            return DType::Unknown;
        tiersKnown = tiersKnown && array.isRanked();
        const bool isScalar = !numpy && array.isRanked() && array.rank() == 0;
        std::optional<DType>& tier = tiers[array.isWeak() ? 2 : (isScalar ? 1 : 0)];
        if (!tiersKnown && !array.isWeak() && tiers[0] && *tiers[0] != array.dtype()
            && categoryOf(*tiers[0]) == categoryOf(array.dtype()) && !isScalar && !numpy)
            return DType::Unknown; // Either may be a scalar tensor, which would give way.
        tier = tier ? promote(*tier, array.dtype()) : array.dtype();
    }
    if (tiers[2] == DType::F64 && (tiers[0] || tiers[1]))
        tiers[2] = defaultFloat();
    std::optional<DType> result;
    for (const std::optional<DType>& tier : tiers) {
        if (tier && result && isComplex(*tier) && isFloat(*result))
            result = complexOf(*result);
        else if (tier && (!result || categoryOf(*tier) > categoryOf(*result)))
            result = result ? promote(*result, *tier) : *tier;
    }
    return result.value_or(DType::Unknown);
}

DType promoteOperands(Operands operands)
{
    return promoteOperands(operands.begin(), operands.end());
}

/// The broadcast result of some operands, with cells if all of them have numbers.
Array resultFor(DType dtype, Operands operands)
{
    const Array* model = *operands.begin();
    Dims dims;
    bool ranked = true;
    bool computable = true;
    bool weak = true;
    for (const Array* operand : operands) {
        ranked = ranked && operand->isRanked();
        computable = computable && operand->hasNumbers();
        weak = weak && operand->isWeak();
        if (operand->isRanked() && operand->rank() > 0 && operand->dims() != dims) {
            if (dims.empty())
                model = operand;
            dims = dims.empty() ? operand->dims() : broadcast(dims, operand->dims());
        }
    }
    countFlops(ranked ? product(dims) : Dim());
    if (!ranked)
        return Array::unranked(dtype);
    Array result = blankLike(*model, dtype, std::move(dims), computable);
    return weak ? result.asWeak() : result;
}

/// Runs `compute(cells, count)` over the operands; it leaves its results in cells[0].
template <typename Wide, typename Compute>
void computeRuns(const Array& result, const Array& a, const Array& b, const Array& c, std::size_t arity,
                 Compute compute)
{
    const std::array<Array, 3> from{expand(a, result.dims()), expand(b, result.dims()), expand(c, result.dims())};
    forEachRun({&result, from.data(), &from[1], &from[2]}, [&](const Run& run) {
        Wide cells[3][Run::longest];
        for (std::size_t i = 0; i < arity; ++i)
            from[i].storage().load(run.first[i + 1], run.stride[i + 1], run.count, cells[i]);
        compute(cells, run.count);
        result.storage().store(run.first[0], run.stride[0], run.count, cells[0]);
    });
}

template <typename Wide>
void applyFunction(Wide (*function)(Wide, Wide), const Array& result, const Array& a, const Array& b, bool binary)
{
    computeRuns<Wide>(result, a, b, b, binary ? 2 : 1, [=](auto& cells, Int count) {
        const Wide* second = cells[binary ? 1 : 0];
        for (Int i = 0; i < count; ++i)
            cells[0][i] = function(cells[0][i], second[i]);
    });
}

Array mapSymbols(const CellRule& rule, const Array& result, const Array& a, const Array& b)
{
    const Array left = expand(a, result.dims());
    const Array right = expand(b, result.dims());
    if (!left.hasCells() || !right.hasCells())
        return result;
    Dims cells = left.sizes();
    std::ranges::transform(cells, right.sizes(), cells.begin(), rule.symbolic);
    return cast(Array::ofSizes(result.dims(), cells), result.dtype()).asWeak(result.isWeak());
}

Array mapOperands(const CellRule& rule, const Array& a, const Array& b, bool binary)
{
    DType common = binary ? promoteOperands({&a, &b}) : a.dtype();
    if (rule.yields == Yields::Floating)
        common = a.isWeak() && b.isWeak() ? DType::F64 : floating(common);
    if (rule.yields == Yields::Integral && isFloat(common))
        dtypeFault(fmt::format("it takes integers or booleans, not {}", infoOf(common).name));
    const DType boolean = traitsOf(context().dialect).truthDType;
    const DType dtype = rule.yields == Yields::Boolean ? boolean : common;
    if (isComplex(common))
        return mapComplexes(a, b, dtype, complexFunctionOf(rule));
    Array result = binary ? resultFor(dtype, {&a, &b}) : resultFor(dtype, {&a});
    if (!result.hasCells()) {
        const bool symbolic = rule.symbolic != nullptr && common == DType::I64 && a.hasCells() && b.hasCells();
        return symbolic ? mapSymbols(rule, result, a, b) : result;
    }
    if (!isFloat(common) && rule.integer != nullptr) {
        applyFunction(rule.integer, result, a, b, binary);
        return result;
    }
    // A number meets half-precision cells as an f32, except to be compared with them.
    const auto converted = [&](const Array& operand) {
        if (!isFloat(common))
            return operand;
        const bool keepsBits = operand.isWeak() && rule.yields != Yields::Boolean && common != DType::F64;
        return cast(operand, keepsBits ? DType::F32 : common);
    };
    const Array left = converted(a);
    applyFunction(rule.real, result, left, binary ? converted(b) : left, binary);
    return result;
}

} // namespace

namespace cell {

const CellRule add{Yields::Promoted, [](double a, double b) { return a + b; },
                   [](Int a, Int b) { return Int(Unsigned(a) + Unsigned(b)); }, [](Dim a, Dim b) { return a + b; }};
const CellRule subtract{Yields::Promoted, [](double a, double b) { return a - b; },
                        [](Int a, Int b) { return Int(Unsigned(a) - Unsigned(b)); },
                        [](Dim a, Dim b) { return a - b; }};
const CellRule multiply{Yields::Promoted, [](double a, double b) { return a * b; },
                        [](Int a, Int b) { return Int(Unsigned(a) * Unsigned(b)); },
                        [](Dim a, Dim b) { return a * b; }};
const CellRule divide{Yields::Floating, [](double a, double b) { return a / b; }};
const CellRule power{Yields::Promoted, [](double a, double b) { return b == 2 ? a * a : std::pow(a, b); }, integerPower,
                     [](Dim a, Dim b) { return b.is(2) ? a * a : Dim(); }};
const CellRule maximum{Yields::Promoted, [](double a, double b) { return a > b || std::isnan(a) ? a : b; },
                       [](Int a, Int b) { return std::max(a, b); }, greatest};
const CellRule minimum{Yields::Promoted, [](double a, double b) { return a < b || std::isnan(a) ? a : b; },
                       [](Int a, Int b) { return std::min(a, b); }, least};
const CellRule equal = comparison<std::equal_to<>>(sizesEqual);
const CellRule unequal = comparison<std::not_equal_to<>>([](Dim a, Dim b) { return Dim(1) - sizesEqual(a, b); });
const CellRule less = comparison<std::less<>>();
const CellRule lessOrEqual = comparison<std::less_equal<>>();
const CellRule greater = comparison<std::greater<>>();
const CellRule greaterOrEqual = comparison<std::greater_equal<>>();
const CellRule both = comparison<std::logical_and<>>();
const CellRule either = comparison<std::logical_or<>>();

} // namespace cell

DType promote(DType a, DType b)
{
    if (a == b)
        return a;
    if (infoOf(a).category == DTypeClass::Other || infoOf(b).category == DTypeClass::Other)
        return DType::Unknown;
    if (std::pair(categoryOf(a), infoOf(a).bits) < std::pair(categoryOf(b), infoOf(b).bits))
        std::swap(a, b);
    const DTypeInfo& high = infoOf(a);
    const DTypeInfo& low = infoOf(b);
    if (high.category == DTypeClass::Complex)
        return isFloat(b) ? complexOf(promote(partOf(a), b)) : a;
    if (isFloat(a) && isInteger(b) && traitsOf(context().dialect).numerics == Numerics::NumPy)
        return DType::F64;
    if (isFloat(a))
        return isFloat(b) && high.bits == low.bits ? DType::F32 : a;
    if (b == DType::Bool || high.category == low.category
        || (high.category == DTypeClass::Signed && high.bits > low.bits))
        return a;
    return high.bits <= 8 ? DType::I16 : (high.bits == 16 ? DType::I32 : DType::I64);
}

DType promote(const Arrays& arrays)
{
    std::vector<const Array*> operands;
    for (const Array& array : arrays)
        operands.push_back(&array);
    return promoteOperands(operands.data(), operands.data() + operands.size());
}

DType floating(DType dtype)
{
    return isInteger(dtype) || dtype == DType::Bool ? defaultFloat() : dtype;
}

Array widened(const Array& array)
{
    return isFloat(array.dtype()) && infoOf(array.dtype()).bits < 32 ? cast(array, DType::F32) : array;
}

void requireFloating(const Array& array)
{
    if (floating(array.dtype()) != array.dtype())
        dtypeFault(fmt::format("it takes floating-point elements, not {}", infoOf(array.dtype()).name));
}

Array mapCells(const CellRule& rule, const Array& a)
{
    return mapOperands(rule, a, a, false);
}

Array mapCells(const CellRule& rule, const Array& a, const Array& b)
{
    return mapOperands(rule, a, b, true);
}

Array mapReals(const Array& array, const std::function<double(double)>& function)
{
    Array result = resultFor(array.isWeak() ? DType::F64 : floating(array.dtype()), {&array});
    if (result.hasCells()) {
        computeRuns<double>(result, array, array, array, 1, [&](auto& cells, Int count) {
            for (Int i = 0; i < count; ++i)
                cells[0][i] = function(cells[0][i]);
        });
    }
    return result;
}

Array where(const Array& condition, const Array& a, const Array& b)
{
    DType dtype = promoteOperands({&a, &b});
    if (a.isWeak() && b.isWeak() && dtype == DType::F64)
        dtype = defaultFloat();
    if (isComplex(dtype) && context().evaluating())
        return fromPairs(where(unsqueeze(condition, -1), asPairs(cast(a, dtype)), asPairs(cast(b, dtype))));
    Array result = resultFor(dtype, {&condition, &a, &b}).asWeak(false);
    if (!result.hasCells() && dtype == DType::I64 && condition.hasNumbers() && a.hasCells() && b.hasCells()) {
        result = Array::blank(dtype, result.dims());
        if (result.hasCells())
            result.storage().symbolic = true;
    }
    if (!result.hasCells())
        return result;
    const auto choose = [](auto& cells, Int count) {
        for (Int i = 0; i < count; ++i)
            cells[0][i] = cells[0][i] != 0 ? cells[1][i] : cells[2][i];
    };
    if (isFloat(dtype))
        computeRuns<double>(result, condition, a, b, 3, choose);
    else
        computeRuns<Int>(result, cast(condition, DType::Bool), a, b, 3, choose);
    return result;
}

Array scaleAndShift(const Array& a, const Array& scale, const Array& shift)
{
    Array result = resultFor(a.dtype(), {&a, &scale, &shift});
    countFlops(result.isRanked() ? result.count() : Dim());
    if (result.hasCells()) {
        computeRuns<double>(result, a, scale, shift, 3, [](auto& cells, Int count) {
            for (Int i = 0; i < count; ++i)
                cells[0][i] = cells[0][i] * cells[1][i] + cells[2][i];
        });
    }
    return result;
}

// clang-format off
Array operator+(const Array& a, const Array& b) { return mapCells(cell::add, a, b); }
Array operator-(const Array& a, const Array& b) { return mapCells(cell::subtract, a, b); }
Array operator*(const Array& a, const Array& b) { return mapCells(cell::multiply, a, b); }
Array operator/(const Array& a, const Array& b) { return mapCells(cell::divide, a, b); }
Array operator<(const Array& a, const Array& b) { return mapCells(cell::less, a, b); }
Array operator<=(const Array& a, const Array& b) { return mapCells(cell::lessOrEqual, a, b); }
Array operator>(const Array& a, const Array& b) { return mapCells(cell::greater, a, b); }
Array operator>=(const Array& a, const Array& b) { return mapCells(cell::greaterOrEqual, a, b); }
Array operator&(const Array& a, const Array& b) { return mapCells(cell::both, a, b); }
Array equal(const Array& a, const Array& b) { return mapCells(cell::equal, a, b); }
Array maximum(const Array& a, const Array& b) { return mapCells(cell::maximum, a, b); }
Array minimum(const Array& a, const Array& b) { return mapCells(cell::minimum, a, b); }
Array exp(const Array& array) { return mapReals(array, [](double x) { return std::exp(x); }); }
Array log(const Array& array) { return mapReals(array, [](double x) { return std::log(x); }); }
Array sqrt(const Array& array) { return mapReals(array, [](double x) { return std::sqrt(x); }); }
Array abs(const Array& array) { return maximum(array, 0 - array); }
Array tanh(const Array& array) { return mapReals(array, [](double x) { return std::tanh(x); }); }
Array sigmoid(const Array& array) { return mapReals(array, [](double x) { return 1 / (1 + std::exp(-x)); }); }
Array rounded(const Array& array) { return mapReals(array, [](double x) { return std::nearbyint(x); }); }
// clang-format on

} // namespace fuselens::ops
