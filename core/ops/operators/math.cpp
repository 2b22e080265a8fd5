// The elementwise functions of a mathematical library.
#include "core/ir/dialect.h"
#include "core/ops/operators/rules.h"

#include <numbers>
#include <numeric>

namespace fuselens::ops {

namespace {

using Int = std::int64_t;
using std::numbers::pi;

struct Function {
    const char* name;
    const char* otherNames; ///< Each after a '|'.
    CellRule cells;
};

constexpr Yields real = Yields::Floating;
constexpr Yields same = Yields::Promoted;
constexpr Yields boolean = Yields::Boolean;

Int unchanged(Int x, Int /*unused*/)
{
    return x;
}

double logAddExp(double a, double b)
{
    return a == b && std::isinf(a) ? a : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

// clang-format off
const Function unaryFunctions[] = {
    {"abs", "|absolute|op:abs|prim:abs|np:absolute|np:abs|np:fabs|onnx:Abs", {same, [](double x, double) { return std::abs(x); }, [](Int x, Int) { return x < 0 ? cell::subtract.integer(0, x) : x; }}},
    {"sign", "|sgn|np:sign|onnx:Sign", {same, [](double x, double) { return !std::isnan(x) || traitsOf(context().dialect).numerics == Numerics::Torch ? double((x > 0) - (x < 0)) : x; }}},
    {"floor", "|np:floor|onnx:Floor", {same, [](double x, double) { return std::floor(x); }, unchanged}},
    {"ceil", "|np:ceil|onnx:Ceil", {same, [](double x, double) { return std::ceil(x); }, unchanged}},
    {"trunc", "|fix|np:trunc", {same, [](double x, double) { return std::trunc(x); }, unchanged}},
    {"frac", "", {real, [](double x, double) { return x - std::trunc(x); }}},
    {"sqrt", "|math:sqrt|_sym_sqrt|np:sqrt|onnx:Sqrt", {real, [](double x, double) { return std::sqrt(x); }}},
    {"rsqrt", "", {real, [](double x, double) { return 1 / std::sqrt(x); }}},
    {"cbrt", "|np:cbrt", {real, [](double x, double) { return std::cbrt(x); }}},
    {"reciprocal", "|onnx:Reciprocal", {real, [](double x, double) { return 1 / x; }}},
    {"exp", "|math:exp|np:exp|onnx:Exp", {real, [](double x, double) { return std::exp(x); }}},
    {"exp2", "|special_exp2|np:exp2", {real, [](double x, double) { return std::exp2(x); }}},
    {"expm1", "|special_expm1|np:expm1", {real, [](double x, double) { return std::expm1(x); }}},
    {"log", "|math:log|np:log|onnx:Log", {real, [](double x, double) { return std::log(x); }}},
    {"log2", "|math:log2|np:log2", {real, [](double x, double) { return std::log2(x); }}},
    {"log10", "|math:log10|np:log10", {real, [](double x, double) { return std::log10(x); }}},
    {"log1p", "|special_log1p|np:log1p", {real, [](double x, double) { return std::log1p(x); }}},
    {"sin", "|math:sin|np:sin|onnx:Sin", {real, [](double x, double) { return std::sin(x); }}},
    {"cos", "|math:cos|np:cos|onnx:Cos", {real, [](double x, double) { return std::cos(x); }}},
    {"tan", "|math:tan|np:tan|onnx:Tan", {real, [](double x, double) { return std::tan(x); }}},
    {"asin", "|arcsin|np:arcsin|onnx:Asin", {real, [](double x, double) { return std::asin(x); }}},
    {"acos", "|arccos|np:arccos|onnx:Acos", {real, [](double x, double) { return std::acos(x); }}},
    {"atan", "|arctan|np:arctan|onnx:Atan", {real, [](double x, double) { return std::atan(x); }}},
    {"sinh", "|np:sinh|onnx:Sinh", {real, [](double x, double) { return std::sinh(x); }}},
    {"cosh", "|np:cosh|onnx:Cosh", {real, [](double x, double) { return std::cosh(x); }}},
    {"asinh", "|arcsinh|np:arcsinh|onnx:Asinh", {real, [](double x, double) { return std::asinh(x); }}},
    {"acosh", "|arccosh|np:arccosh|onnx:Acosh", {real, [](double x, double) { return std::acosh(x); }}},
    {"atanh", "|arctanh|np:arctanh|onnx:Atanh", {real, [](double x, double) { return std::atanh(x); }}},
    {"sinc", "|special_sinc", {real, [](double x, double) { return x == 0 ? 1 : std::sin(pi * x) / (pi * x); }}},
    {"erf", "|special_erf|onnx:Erf", {real, [](double x, double) { return std::erf(x); }}},
    {"erfc", "|special_erfc", {real, [](double x, double) { return std::erfc(x); }}},
    {"lgamma", "|special_gammaln", {real, [](double x, double) { int sign = 0; return lgamma_r(x, &sign); }}},
    {"deg2rad", "|np:deg2rad|np:radians", {real, [](double x, double) { return x * (pi / 180); }}},
    {"rad2deg", "|np:rad2deg|np:degrees", {real, [](double x, double) { return x * (180 / pi); }}},
    {"isnan", "|np:isnan|onnx:IsNaN", {boolean, [](double x, double) -> double { return std::isnan(x); }}},
    {"isinf", "|np:isinf", {boolean, [](double x, double) -> double { return std::isinf(x); }}},
    {"isposinf", "", {boolean, [](double x, double) -> double { return x == infinity; }}},
    {"isneginf", "", {boolean, [](double x, double) -> double { return x == -infinity; }}},
    {"isfinite", "|np:isfinite", {boolean, [](double x, double) -> double { return std::isfinite(x); }}},
    {"signbit", "|np:signbit", {boolean, [](double x, double) -> double { return std::signbit(x); }}},
    {"spacing", "|np:spacing", {real, [](double x, double) { return std::nextafter(x, x < 0 ? -infinity : infinity) - x; }}},
};

const Function binaryFunctions[] = {
    {"atan2", "|arctan2|np:arctan2", {real, [](double a, double b) { return std::atan2(a, b); }}},
    {"hypot", "|np:hypot", {real, [](double a, double b) { return std::hypot(a, b); }}},
    {"copysign", "|np:copysign", {real, [](double a, double b) { return std::copysign(a, b); }}},
    {"ldexp", "|np:ldexp", {real, [](double a, double b) { return a * std::exp2(b); }}},
    {"logaddexp", "|np:logaddexp", {real, logAddExp}},
    {"logaddexp2", "|np:logaddexp2", {real, [](double a, double b) { return logAddExp(a * std::numbers::ln2, b * std::numbers::ln2) / std::numbers::ln2; }}},
    {"xlogy", "|special_xlogy", {real, [](double a, double b) { return a == 0 && !std::isnan(b) ? 0 : a * std::log(b); }}},
    {"gcd", "|np:gcd", {Yields::Integral, nullptr, [](Int a, Int b) { return std::gcd(a, b); }}},
    {"lcm", "|np:lcm", {Yields::Integral, nullptr, [](Int a, Int b) { return a == 0 ? 0 : std::abs(cell::multiply.integer(a / std::gcd(a, b), b)); }}},
};
// clang-format on

const CellRule squared{same, [](double x, double) { return x * x; },
                       [](Int x, Int) { return cell::multiply.integer(x, x); }};
const CellRule heaviside{same, [](double a, double b) { return a == 0 ? b : (a > 0 ? 1.0 : 0.0); }};
const CellRule nextAfter{real, [](double a, double b) { return std::nextafter(a, b); }};
const CellRule inverse{same, [](double x, double) { return 1 / x; }};

Datum roundCells(const Args& args)
{
    const Array input = args.input();
    const double decimals = args.number("decimals");
    if (isInteger(input.dtype()) && decimals >= 0)
        return input;
    const double scale = std::pow(10, std::abs(decimals));
    const Array whole = rounded(decimals >= 0 ? input * scale : input / scale);
    return cast(decimals >= 0 ? whole / scale : whole * scale, input.dtype()).asWeak(input.isWeak());
}

Datum replaceSpecials(const Args& args)
{
    const Array input = args.input();
    if (!isFloat(input.dtype()))
        return input;
    const double largest = largestOf(input.dtype());
    const auto replacement = [&](const char* name, double fallback) {
        return args.given(name) ? args.number(name) : fallback;
    };
    return mapReals(input,
                    [nan = replacement("nan", 0), top = replacement("posinf", largest),
                     bottom = replacement("neginf", -largest)](double x) {
                        return std::isnan(x) ? nan : (std::isinf(x) ? (x > 0 ? top : bottom) : x);
                    });
}

/// Python's math.floor and its kin give ints.
Datum wholeNumber(const Args& args)
{
    const Datum& number = args["input"];
    if (number.kind() != Datum::Kind::Float)
        return number.isNumber() ? number : Dim();
    const std::string& name = args.call().signature()->name;
    const double x = number.number();
    return Dim(truncated(name == "floor" ? std::floor(x) : (name == "ceil" ? std::ceil(x) : x)));
}

} // namespace

void enterMath(Table& table)
{
    const Family family = Family::Elementwise;
    for (const Function& function : unaryFunctions)
        table.add(function.name, family, function.cells, fmt::format("{}{}(self)", function.name, function.otherNames),
                  unaryRule);
    for (const Function& function : binaryFunctions)
        table.add(function.name, family, function.cells,
                  fmt::format("{}{}(self, other)", function.name, function.otherNames), binaryRule);
    table.add("square", family, squared, "square|np:square(self)", [](const Args& args) {
        const bool isMask = args["input"].isTensor() && args.input().dtype() == DType::Bool;
        return isMask ? cast(args.input(), DType::I64) : unaryRule(args);
    });
    table.add("heaviside", family, heaviside, "heaviside|np:heaviside(self, values>other)", binaryRule);
    table.add("nextafter", family, nextAfter, "np:nextafter(self, other)", binaryRule);
    table.add("reciprocal", family, inverse, "np:reciprocal(self)", unaryRule);
    table
        .add("round", family, Elementwise, "round|np:around|np:round|np:round_|onnx:Round(self, decimals=0)",
             roundCells)
        .also("np:rint(self)", [](const Args& args) -> Datum { return rounded(args.input()); });
    table.add("nan_to_num", family, Elementwise, "nan_to_num(self, nan=None, posinf=None, neginf=None)",
              replaceSpecials);
    table.add("isinf", family, Elementwise, "onnx:IsInf(self / detect_negative=1, detect_positive=1)",
              [](const Args& args) -> Datum {
                  const auto detects = [&](const char* name, double value) {
                      return equal(args.input(), args.flag(name) ? value : std::nan(""));
                  };
                  return mapCells(cell::either, detects("detect_negative", -infinity),
                                  detects("detect_positive", infinity));
              });
    table.add("logit", family, Elementwise, "logit|special_logit(self, eps=None)", [](const Args& args) -> Datum {
        const double eps = args.given("eps") ? args.number("eps") : -infinity;
        return mapReals(args.input(), [=](double x) {
            const double p = x < eps ? eps : std::min(x, 1 - eps);
            return std::log(p / (1 - p));
        });
    });
    table.add("int", Family::Structure, Bookkeeping, "math:floor|math:ceil|math:trunc(self)", wholeNumber);
}

} // namespace fuselens::ops
