// Bessel functions, the incomplete gamma function, and orthogonal polynomials.
#include "core/ops/operators/rules.h"

#include <unsupported/Eigen/SpecialFunctions>

namespace fuselens::ops {

namespace {

namespace cephes = Eigen::numext;

constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();
/// The lower regularized incomplete gamma function, or with `upper` its complement.
double incompleteGamma(double a, double x, bool upper)
{
    if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || a == infinity)))
        return notANumber;
    if (x == 0 || a == infinity)
        return upper ? 1 : 0;
    if (a == 0 || x == infinity)
        return upper ? 0 : 1;
    return upper ? cephes::igammac(a, x) : cephes::igamma(a, x);
}

/// For the Bessel functions of the second kind, which have a pole at 0 and no real value below.
template <typename Function> double ofPositive(double x, double atZero, Function function)
{
    return x == 0 ? atZero : (x > 0 ? function(x) : notANumber);
}

/// The polynomial of degree `n` in a family that starts at 1 and `first`. `next` takes k and those of k and k - 1.
template <typename Next> double recurrence(double n, double first, Next next)
{
    const std::int64_t degree = truncated(n);
    if (degree <= 0)
        return degree == 0 ? 1 : 0;
    constexpr std::int64_t highestDegree = 1'000'000;
    if (degree > highestDegree)
        unsupported("a polynomial of so high a degree");
    double previous = 1;
    double current = first;
    for (std::int64_t k = 1; k < degree; ++k)
        previous = std::exchange(current, next(static_cast<double>(k), current, previous));
    return current;
}

/// The four kinds differ only in their first degree: Slope * x + Offset.
template <int Slope, int Offset, bool Shifted> double chebyshev(double at, double n)
{
    const double x = Shifted ? 2 * at - 1 : at;
    return recurrence(n, Slope * x + Offset, [=](double, double p, double before) { return 2 * x * p - before; });
}

template <int Scale> double hermite(double x, double n)
{
    return recurrence(n, Scale * x, [=](double k, double p, double before) { return Scale * (x * p - k * before); });
}

double laguerre(double x, double n)
{
    return recurrence(n, 1 - x,
                      [=](double k, double p, double before) { return ((2 * k + 1 - x) * p - k * before) / (k + 1); });
}

double legendre(double x, double n)
{
    return recurrence(n, x,
                      [=](double k, double p, double before) { return ((2 * k + 1) * x * p - k * before) / (k + 1); });
}

struct Function {
    const char* name;
    const char* signature; ///< The name is also spelled with "special_" ahead of it, and these follow.
    CellRule cells;
};

constexpr Yields real = Yields::Floating;

// clang-format off
const Function unaryFunctions[] = {
    {"bessel_j0", "|prims:bessel_j0(self)", {real, [](double x, double) { return cephes::bessel_j0(x); }}},
    {"bessel_j1", "|prims:bessel_j1(self)", {real, [](double x, double) { return (x < 0 ? -1 : 1) * cephes::bessel_j1(std::abs(x)); }}},
    {"bessel_y0", "(self)", {real, [](double x, double) { return ofPositive(x, -infinity, cephes::bessel_y0<double>); }}},
    {"bessel_y1", "(self)", {real, [](double x, double) { return ofPositive(x, -infinity, cephes::bessel_y1<double>); }}},
    {"modified_bessel_k0", "(self)", {real, [](double x, double) { return ofPositive(x, infinity, cephes::bessel_k0<double>); }}},
    {"modified_bessel_k1", "(self)", {real, [](double x, double) { return ofPositive(x, infinity, cephes::bessel_k1<double>); }}},
    {"scaled_modified_bessel_k0", "(self)", {real, [](double x, double) { return ofPositive(x, infinity, cephes::bessel_k0e<double>); }}},
    {"scaled_modified_bessel_k1", "(self)", {real, [](double x, double) { return ofPositive(x, infinity, cephes::bessel_k1e<double>); }}},
    {"spherical_bessel_j0", "(self)", {real, [](double x, double) { return x == 0 ? 1 : (std::isinf(x) ? 0 : std::sin(x) / x); }}},
};

const Function binaryFunctions[] = {
    {"gammainc", "|igamma|prims:igamma(self, other)", {real, [](double a, double x) { return incompleteGamma(a, x, false); }}},
    {"gammaincc", "|igammac|prims:igammac(self, other)", {real, [](double a, double x) { return incompleteGamma(a, x, true); }}},
    {"chebyshev_polynomial_t", "(x>input, n>other)", {real, chebyshev<1, 0, false>}},
    {"chebyshev_polynomial_u", "(x>input, n>other)", {real, chebyshev<2, 0, false>}},
    {"chebyshev_polynomial_v", "(x>input, n>other)", {real, chebyshev<2, -1, false>}},
    {"chebyshev_polynomial_w", "(x>input, n>other)", {real, chebyshev<2, 1, false>}},
    {"shifted_chebyshev_polynomial_t", "(x>input, n>other)", {real, chebyshev<1, 0, true>}},
    {"shifted_chebyshev_polynomial_u", "(x>input, n>other)", {real, chebyshev<2, 0, true>}},
    {"shifted_chebyshev_polynomial_v", "(x>input, n>other)", {real, chebyshev<2, -1, true>}},
    {"shifted_chebyshev_polynomial_w", "(x>input, n>other)", {real, chebyshev<2, 1, true>}},
    {"hermite_polynomial_h", "(x>input, n>other)", {real, hermite<2>}},
    {"hermite_polynomial_he", "(x>input, n>other)", {real, hermite<1>}},
    {"laguerre_polynomial_l", "(x>input, n>other)", {real, laguerre}},
    {"legendre_polynomial_p", "(x>input, n>other)", {real, legendre}},
};
// clang-format on

} // namespace

void enterBesselAndPolynomials(Table& table)
{
    const Family family = Family::Elementwise;
    const auto add = [&](const Function& function, Rule rule) {
        table.add(function.name, family, function.cells, fmt::format("special_{}{}", function.name, function.signature),
                  rule);
    };
    for (const Function& function : unaryFunctions)
        add(function, unaryRule);
    for (const Function& function : binaryFunctions)
        add(function, binaryRule);
}

} // namespace fuselens::ops
