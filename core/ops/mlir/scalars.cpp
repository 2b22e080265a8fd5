#include "core/ops/mlir/scalars.h"

#include "core/ops/array/storage.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace fuselens::ops::mlir {

namespace {

using Signed = std::int64_t;
using Unsigned = std::uint64_t;

Signed signedOf(Scalar a, int bits)
{
    return static_cast<Signed>(static_cast<Unsigned>(a.integer) << (64 - bits)) >> (64 - bits);
}

Unsigned unsignedOf(Scalar a, int bits)
{
    return static_cast<Unsigned>(a.integer) << (64 - bits) >> (64 - bits);
}

Scalar truth(bool holds)
{
    return {.integer = holds ? 1 : 0};
}

template <auto function> Scalar onReals(Scalar a, Scalar b, Scalar /*c*/, int /*bits*/)
{
    return {.real = function(a.real, b.real)};
}

template <auto function> Scalar onSigned(Scalar a, Scalar b, Scalar /*c*/, int bits)
{
    return {.integer = function(signedOf(a, bits), signedOf(b, bits))};
}

template <auto function> Scalar onUnsigned(Scalar a, Scalar b, Scalar /*c*/, int bits)
{
    return {.integer = static_cast<Signed>(function(unsignedOf(a, bits), unsignedOf(b, bits)))};
}

template <typename Integer> Integer divisor(Integer b)
{
    if (b == 0)
        shapeFault("it divides an integer by zero");
    return b;
}

Signed quotient(Signed a, Signed b)
{
    return b == -1 ? static_cast<Signed>(-static_cast<Unsigned>(a)) : a / divisor(b);
}

Signed remainderOf(Signed a, Signed b)
{
    return b == -1 ? 0 : a % divisor(b);
}

/// NaN wins, and +0 is greater than -0.
double greater(double a, double b)
{
    return std::isnan(a) || a > b || (a == b && !std::signbit(a)) ? a : b;
}

/// The predicates are false; oeq, ogt, oge, olt, ole, one, ord; the same with "or unordered"; uno; and true.
Scalar compareReals(Scalar a, Scalar b, Scalar predicate, int /*bits*/)
{
    const double x = a.real, y = b.real;
    if (std::isunordered(x, y))
        return truth(predicate.integer > 7);
    const std::array holds{false,  x == y, x > y,  x >= y, x < y,  x <= y, x != y, true,
                           x == y, x > y,  x >= y, x < y,  x <= y, x != y, false,  true};
    return truth(holds[static_cast<Unsigned>(predicate.integer) % holds.size()]);
}

/// The predicates are eq, ne; slt, sle, sgt, sge; and ult, ule, ugt, uge.
Scalar compareIntegers(Scalar a, Scalar b, Scalar predicate, int bits)
{
    const Signed x = signedOf(a, bits), y = signedOf(b, bits);
    const Unsigned p = unsignedOf(a, bits), q = unsignedOf(b, bits);
    const std::array holds{x == y, x != y, x<y, x <= y, x> y, x >= y, p<q, p <= q, p> q, p >= q};
    return truth(holds[static_cast<Unsigned>(predicate.integer) % holds.size()]);
}

constexpr ScalarOperation operations[] = {
    {"arith.negf", "neg", "f", onReals<[](double a, double) { return -a; }>},
    {"math.absf", "abs", "f", onReals<[](double a, double) { return std::abs(a); }>},
    {"math.exp", "exp", "f", onReals<[](double a, double) { return std::exp(a); }>},
    {"math.exp2", "exp2", "f", onReals<[](double a, double) { return std::exp2(a); }>},
    {"math.expm1", "expm1", "f", onReals<[](double a, double) { return std::expm1(a); }>},
    {"math.log", "log", "f", onReals<[](double a, double) { return std::log(a); }>},
    {"math.log2", "log2", "f", onReals<[](double a, double) { return std::log2(a); }>},
    {"math.log10", "log10", "f", onReals<[](double a, double) { return std::log10(a); }>},
    {"math.log1p", "log1p", "f", onReals<[](double a, double) { return std::log1p(a); }>},
    {"math.sqrt", "sqrt", "f", onReals<[](double a, double) { return std::sqrt(a); }>},
    {"math.rsqrt", "rsqrt", "f", onReals<[](double a, double) { return 1 / std::sqrt(a); }>},
    {"math.cbrt", "cbrt", "f", onReals<[](double a, double) { return std::cbrt(a); }>},
    {"math.sin", "sin", "f", onReals<[](double a, double) { return std::sin(a); }>},
    {"math.cos", "cos", "f", onReals<[](double a, double) { return std::cos(a); }>},
    {"math.tan", "tan", "f", onReals<[](double a, double) { return std::tan(a); }>},
    {"math.asin", "asin", "f", onReals<[](double a, double) { return std::asin(a); }>},
    {"math.acos", "acos", "f", onReals<[](double a, double) { return std::acos(a); }>},
    {"math.atan", "atan", "f", onReals<[](double a, double) { return std::atan(a); }>},
    {"math.sinh", "sinh", "f", onReals<[](double a, double) { return std::sinh(a); }>},
    {"math.cosh", "cosh", "f", onReals<[](double a, double) { return std::cosh(a); }>},
    {"math.tanh", "tanh", "f", onReals<[](double a, double) { return std::tanh(a); }>},
    {"math.asinh", "asinh", "f", onReals<[](double a, double) { return std::asinh(a); }>},
    {"math.acosh", "acosh", "f", onReals<[](double a, double) { return std::acosh(a); }>},
    {"math.atanh", "atanh", "f", onReals<[](double a, double) { return std::atanh(a); }>},
    {"math.erf", "erf", "f", onReals<[](double a, double) { return std::erf(a); }>},
    {"math.erfc", "erfc", "f", onReals<[](double a, double) { return std::erfc(a); }>},
    {"math.floor", "floor", "f", onReals<[](double a, double) { return std::floor(a); }>},
    {"math.ceil", "ceil", "f", onReals<[](double a, double) { return std::ceil(a); }>},
    {"math.trunc", "trunc", "f", onReals<[](double a, double) { return std::trunc(a); }>},
    {"math.round", "round_away", "f", onReals<[](double a, double) { return std::round(a); }>},
    {"math.roundeven", "round", "f", onReals<[](double a, double) { return std::nearbyint(a); }>},
    {"arith.extf", "cast", "f", onReals<[](double a, double) { return a; }>},
    {"arith.truncf", "cast", "f", onReals<[](double a, double) { return a; }>},
    {"arith.addf", "add", "ff", onReals<[](double a, double b) { return a + b; }>},
    {"arith.subf", "sub", "ff", onReals<[](double a, double b) { return a - b; }>},
    {"arith.mulf", "mul", "ff", onReals<[](double a, double b) { return a * b; }>},
    {"arith.divf", "div", "ff", onReals<[](double a, double b) { return a / b; }>},
    {"arith.remf", "fmod", "ff", onReals<[](double a, double b) { return std::fmod(a, b); }>},
    {"arith.maximumf", "maximum", "ff", onReals<[](double a, double b) { return greater(a, b); }>},
    {"arith.minimumf", "minimum", "ff", onReals<[](double a, double b) { return -greater(-a, -b); }>},
    {"arith.maxnumf", "fmax", "ff", onReals<[](double a, double b) { return std::fmax(a, b); }>},
    {"arith.minnumf", "fmin", "ff", onReals<[](double a, double b) { return std::fmin(a, b); }>},
    {"math.powf", "pow", "ff", onReals<[](double a, double b) { return std::pow(a, b); }>},
    {"math.atan2", "atan2", "ff", onReals<[](double a, double b) { return std::atan2(a, b); }>},
    {"math.copysign", "copysign", "ff", onReals<[](double a, double b) { return std::copysign(a, b); }>},
    {"arith.addi", "add", "ii", onUnsigned<[](Unsigned a, Unsigned b) { return a + b; }>},
    {"arith.subi", "sub", "ii", onUnsigned<[](Unsigned a, Unsigned b) { return a - b; }>},
    {"arith.muli", "mul", "ii", onUnsigned<[](Unsigned a, Unsigned b) { return a * b; }>},
    {"arith.divui", "div", "ii", onUnsigned<[](Unsigned a, Unsigned b) { return a / divisor(b); }>},
    {"arith.remui", "fmod", "ii", onUnsigned<[](Unsigned a, Unsigned b) { return a % divisor(b); }>},
    {"arith.ceildivui", "ceil_divide", "ii",
     onUnsigned<[](Unsigned a, Unsigned b) { return a / divisor(b) + (a % b != 0 ? 1 : 0); }>},
    {"arith.andi", "bitwise_and", "ii", onUnsigned<[](Unsigned a, Unsigned b) { return a & b; }>},
    {"arith.ori", "bitwise_or", "ii", onUnsigned<[](Unsigned a, Unsigned b) { return a | b; }>},
    {"arith.xori", "bitwise_xor", "ii", onUnsigned<[](Unsigned a, Unsigned b) { return a ^ b; }>},
    {"arith.shli", "bitwise_left_shift", "ii", onUnsigned<[](Unsigned a, Unsigned b) { return b < 64 ? a << b : 0; }>},
    {"arith.shrui", "logical_right_shift", "ii",
     onUnsigned<[](Unsigned a, Unsigned b) { return b < 64 ? (a >> b) : 0; }>},
    {"arith.maxui", "maximum", "ii", onUnsigned<[](Unsigned a, Unsigned b) { return std::max(a, b); }>},
    {"arith.minui", "minimum", "ii", onUnsigned<[](Unsigned a, Unsigned b) { return std::min(a, b); }>},
    {"arith.divsi", "div", "ii", onSigned<[](Signed a, Signed b) { return quotient(a, b); }>},
    {"arith.remsi", "fmod", "ii", onSigned<[](Signed a, Signed b) { return remainderOf(a, b); }>},
    {"arith.floordivsi", "floor_divide", "ii", onSigned<[](Signed a, Signed b) {
         return quotient(a, b) - (remainderOf(a, b) != 0 && (a < 0) != (b < 0) ? 1 : 0);
     }>},
    {"arith.ceildivsi", "ceil_divide", "ii", onSigned<[](Signed a, Signed b) {
         return quotient(a, b) + (remainderOf(a, b) != 0 && (a < 0) == (b < 0) ? 1 : 0);
     }>},
    {"arith.shrsi", "bitwise_right_shift", "ii",
     onSigned<[](Signed a, Signed b) { return (a >> std::clamp<Signed>(b, 0, 63)); }>},
    {"arith.maxsi", "maximum", "ii", onSigned<[](Signed a, Signed b) { return std::max(a, b); }>},
    {"arith.minsi", "minimum", "ii", onSigned<[](Signed a, Signed b) { return std::min(a, b); }>},
    {"math.absi", "abs", "i", onSigned<[](Signed a, Signed) { return a < 0 ? quotient(a, -1) : a; }>},
    {"math.ctpop", "count_ones", "i", onUnsigned<[](Unsigned a, Unsigned) { return std::popcount(a); }>},
    {"arith.extsi", "cast", "i", onSigned<[](Signed a, Signed) { return a; }>},
    {"arith.trunci", "cast", "i", onSigned<[](Signed a, Signed) { return a; }>},
    {"arith.index_cast", "cast", "i", onSigned<[](Signed a, Signed) { return a; }>},
    {"arith.extui", "cast", "i", onUnsigned<[](Unsigned a, Unsigned) { return a; }>},
    {"arith.index_castui", "cast", "i", onUnsigned<[](Unsigned a, Unsigned) { return a; }>},
    {"arith.sitofp", "cast", "i",
     [](Scalar a, Scalar, Scalar, int bits) { return Scalar{static_cast<double>(signedOf(a, bits))}; }},
    {"arith.uitofp", "cast", "i",
     [](Scalar a, Scalar, Scalar, int bits) { return Scalar{static_cast<double>(unsignedOf(a, bits))}; }},
    {"arith.fptosi", "cast", "f", [](Scalar a, Scalar, Scalar, int) { return Scalar{.integer = truncated(a.real)}; }},
    {"arith.fptoui", "cast", "f", [](Scalar a, Scalar, Scalar, int) { return Scalar{.integer = truncated(a.real)}; }},
    {"math.fpowi", "pow", "fi", [](Scalar a, Scalar b, Scalar, int) { return Scalar{std::pow(a.real, b.integer)}; }},
    {"math.fma", "fused_multiply_add", "fff",
     [](Scalar a, Scalar b, Scalar c, int) { return Scalar{std::fma(a.real, b.real, c.real)}; }},
    {"arith.select", "where", "iaa", [](Scalar a, Scalar b, Scalar c, int) { return a.integer != 0 ? b : c; }},
    {"arith.cmpf", "compare", "ff", compareReals},
    {"arith.cmpi", "compare", "ii", compareIntegers},
};

} // namespace

std::span<const ScalarOperation> scalarOperations()
{
    return operations;
}

const ScalarOperation* findScalarOperation(std::string_view spelling)
{
    const auto* const found = std::ranges::find(operations, spelling, &ScalarOperation::spelling);
    return found != std::end(operations) ? found : nullptr;
}

std::int64_t wrapped(DType dtype, std::int64_t value)
{
    return dtype == DType::Bool ? value & 1 : wrapTo(dtype, value);
}

std::vector<Scalar> scalarsOf(const Array& array)
{
    std::vector<Scalar> elements;
    for (const double real : isFloat(array.dtype()) ? array.reals() : Reals())
        elements.push_back({real});
    for (const std::int64_t integer : isFloat(array.dtype()) ? Ints() : array.integers())
        elements.push_back({.integer = integer});
    return elements;
}

Array arrayOf(DType dtype, const Dims& dims, std::span<const Scalar> elements)
{
    Reals reals;
    Ints integers;
    for (const Scalar element : elements) {
        if (isFloat(dtype))
            reals.push_back(element.real);
        else
            integers.push_back(wrapped(dtype, element.integer));
    }
    return isFloat(dtype) ? Array::of(dtype, dims, reals) : Array::of(dtype, dims, integers);
}

} // namespace fuselens::ops::mlir
