// The gamma function's kin, and the other special functions that statistical models use.
#include "core/ops/operators/rules.h"

#include <numbers>

namespace fuselens::ops {

namespace {

using std::numbers::pi;
using std::numbers::sqrt2;
constexpr double undefined = std::numeric_limits<double>::quiet_NaN();
/// From here on, the asymptotic series below are good to double precision.
constexpr double farEnough = 20;
constexpr std::array bernoulliNumbers{1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730, 7.0 / 6};

double logGamma(double x)
{
    int sign = 0;
    return lgamma_r(x, &sign);
}

double digamma(double x)
{
    if (x == 0)
        return std::copysign(infinity, -x);
    if (x < 0)
        return x == std::floor(x) ? undefined : digamma(1 - x) - pi / std::tan(pi * (x - std::trunc(x)));
    double total = 0;
    while (x < farEnough)
        total -= 1 / x++;
    total += std::log(x) - 0.5 / x;
    for (int k = 1; k <= std::ssize(bernoulliNumbers); ++k)
        total -= bernoulliNumbers[k - 1] / (2 * k) * std::pow(x, -2 * k);
    return total;
}

/// The sum of (q + k)^-s over all k from 0, by the Euler-Maclaurin formula.
double hurwitzZeta(double s, double q)
{
    constexpr double lowest = -1e6;
    if (s <= 1)
        return s == 1 ? infinity : undefined;
    if (q <= 0 && (q == std::floor(q) || s != std::floor(s)))
        return q == std::floor(q) ? infinity : undefined;
    if (q < lowest)
        unsupported("the zeta function so far below zero");
    double total = 0;
    while (q < farEnough)
        total += std::pow(q++, -s);
    total += std::pow(q, 1 - s) / (s - 1) + std::pow(q, -s) / 2;
    double factor = s / 2 * std::pow(q, -s - 1);
    for (int k = 1; k <= std::ssize(bernoulliNumbers); ++k) {
        total += bernoulliNumbers[k - 1] * factor;
        factor *= (s + 2 * k - 1) * (s + 2 * k) / ((2 * k + 1) * (2 * k + 2) * q * q);
    }
    return total;
}

Datum polygamma(const Args& args)
{
    const std::int64_t order = args.integer("n");
    if (order < 0)
        shapeFault("the order cannot be negative");
    const auto n = static_cast<double>(order);
    return mapReals(args.input(), [=](double x) {
        return order == 0 ? digamma(x) : (order % 2 == 1 ? 1 : -1) * std::tgamma(n + 1) * hurwitzZeta(n + 1, x);
    });
}

Datum multivariateLogGamma(const Args& args)
{
    constexpr std::int64_t mostVariables = 10'000;
    const std::int64_t count = args.integer("p");
    if (count < 1)
        shapeFault("it needs at least one variable");
    if (count > mostVariables)
        unsupported("so many variables");
    return mapReals(args.input(), [=](double x) {
        double total = static_cast<double>(count * (count - 1)) / 4 * std::log(pi);
        for (int i = 0; i < count; ++i)
            total += logGamma(x - i / 2.0);
        return total;
    });
}

/// exp(-|x|) times the modified Bessel function of the first kind.
double scaledBessel(int order, double x)
{
    constexpr double nearOverflow = 700;
    const double size = std::abs(x);
    const double mu = 4.0 * order * order;
    const double scaled = size < nearOverflow
        ? std::cyl_bessel_i(order, size) * std::exp(-size)
        : (1 - (mu - 1) / (8 * size) * (1 - (mu - 9) / (16 * size))) / std::sqrt(2 * pi * size);
    return order == 1 ? std::copysign(scaled, x) : scaled;
}

/// exp(x^2) erfc(x).
double scaledErfc(double x)
{
    if (x < farEnough)
        return std::exp(x * x) * std::erfc(x);
    double fraction = x;
    for (int k = 10; k > 0; --k)
        fraction = x + k / 2.0 / fraction;
    return std::numbers::inv_sqrtpi / fraction;
}

double normalCdf(double x)
{
    return std::erfc(-x / sqrt2) / 2;
}

double logNormalCdf(double x)
{
    return x < -1 ? std::log(scaledErfc(-x / sqrt2) / 2) - x * x / 2 : std::log1p(-normalCdf(-x));
}

/// By Newton's method on the logarithm, which is concave, so that it converges from the far side.
double normalQuantile(double p)
{
    if (!(p > 0 && p < 1))
        return p == 0 ? -infinity : (p == 1 ? infinity : undefined);
    if (p >= 0.5)
        return p == 0.5 ? 0 : -normalQuantile(1 - p);
    double x = -std::sqrt(-2 * std::log(p));
    for (int step = 0; step < 8; ++step)
        x -= (logNormalCdf(x) - std::log(p)) * scaledErfc(-x / sqrt2) * std::sqrt(pi / 2);
    return x;
}

double inverseErf(double y)
{
    const double x = -normalQuantile((1 - std::abs(y)) / 2) / sqrt2;
    // Near zero, the subtraction above lost digits, which one more step brings back.
    return std::copysign(std::abs(y) < 0.5 ? x - (std::erf(x) - std::abs(y)) * std::exp(x * x) * std::sqrt(pi) / 2 : x,
                         y);
}

struct Function {
    const char* name;
    const char* signatures;
    CellRule rule;
};

constexpr Yields real = Yields::Floating;

// clang-format off
const Function unaryFunctions[] = {
    {"digamma", "digamma|special_digamma|special_psi(self)", {real, [](double x, double) { return digamma(x); }}},
    {"erfinv", "erfinv|special_erfinv(self)", {real, [](double x, double) { return inverseErf(x); }}},
    {"erfcx", "special_erfcx(self)", {real, [](double x, double) { return scaledErfc(x); }}},
    {"ndtr", "special_ndtr(self)", {real, [](double x, double) { return normalCdf(x); }}},
    {"log_ndtr", "special_log_ndtr(self)", {real, [](double x, double) { return logNormalCdf(x); }}},
    {"ndtri", "special_ndtri(self)", {real, [](double x, double) { return normalQuantile(x); }}},
    {"entr", "special_entr(self)", {real, [](double x, double) { return x < 0 ? -infinity : (x == 0 ? 0 : -x * std::log(x)); }}},
    {"i0", "i0|special_i0|special_modified_bessel_i0(self)", {real, [](double x, double) { return scaledBessel(0, x) * std::exp(std::abs(x)); }}},
    {"i1", "special_i1|special_modified_bessel_i1(self)", {real, [](double x, double) { return scaledBessel(1, x) * std::exp(std::abs(x)); }}},
    {"i0e", "special_i0e(self)", {real, [](double x, double) { return scaledBessel(0, x); }}},
    {"i1e", "special_i1e(self)", {real, [](double x, double) { return scaledBessel(1, x); }}},
};

const Function binaryFunctions[] = {
    {"zeta", "special_zeta(self, other)", {real, hurwitzZeta}},
    {"xlog1py", "special_xlog1py(self, other)", {real, [](double a, double b) { return a == 0 && !std::isnan(b) ? 0 : a * std::log1p(b); }}},
};
// clang-format on

} // namespace

void enterSpecialFunctions(Table& table)
{
    const Family family = Family::Elementwise;
    for (const Function& function : unaryFunctions)
        table.add(function.name, family, function.rule, function.signatures, unaryRule);
    for (const Function& function : binaryFunctions)
        table.add(function.name, family, function.rule, function.signatures, binaryRule);
    table.add("polygamma", family, Elementwise,
              "polygamma|special_polygamma(n:N, self); method:polygamma|polygamma(self, n)", polygamma);
    table.add("mvlgamma", family, Elementwise, "mvlgamma|special_multigammaln(self, p)", multivariateLogGamma);
}

} // namespace fuselens::ops
