// XLA's operators that work element by element. Their operands have one shape and one dtype.
#include "core/ops/operators/hlo.h"

#include <bit>
#include <cmath>

namespace fuselens::ops {

namespace {

using Int = std::int64_t;
using Bits = std::uint64_t;

Datum binary(const Args& args)
{
    hlo::requireSameShape(args.input(), args.tensor("other"));
    return mapCells(args.cells(), args.input(), args.tensor("other"));
}

/// `function` also gets the dtype, whose width a shift or a division depends on.
template <Int (*function)(Int, Int, DType)> Datum onIntegers(const Args& args)
{
    const Array a = args.input(), b = args.optionalTensor("other").value_or(a);
    hlo::requireSameShape(a, b);
    if (isFloat(a.dtype()))
        return mapCells(args.cells(), a, b);
    const Dims dims = broadcast(a.dims(), b.dims());
    countFlops(product(dims));
    if (!a.hasNumbers() || !b.hasNumbers())
        return Array::typed(a.dtype(), dims);
    Ints elements = expand(a, dims).integers();
    std::ranges::transform(elements, expand(b, dims).integers(), elements.begin(),
                           [&](Int x, Int y) { return wrapTo(a.dtype(), function(x, y, a.dtype())); });
    return Array::of(a.dtype(), dims, elements);
}

int widthOf(DType dtype)
{
    return dtype == DType::Bool ? 1 : infoOf(dtype).bits;
}

Bits bitsOf(Int value, DType dtype)
{
    return static_cast<Bits>(value) & (~Bits{0} >> (64 - widthOf(dtype)));
}

Int quotient(Int a, Int b, DType dtype)
{
    if (b == 0 || dtype == DType::U64)
        return b == 0 ? -1 : static_cast<Int>(static_cast<Bits>(a) / static_cast<Bits>(b));
    return b == -1 ? static_cast<Int>(-static_cast<Bits>(a)) : a / b;
}

Int remainderOf(Int a, Int b, DType dtype)
{
    return static_cast<Int>(static_cast<Bits>(a) - static_cast<Bits>(quotient(a, b, dtype)) * static_cast<Bits>(b));
}

Int shiftedLeft(Int a, Int b, DType dtype)
{
    return bitsOf(b, dtype) >= Bits(widthOf(dtype)) ? 0 : static_cast<Int>(static_cast<Bits>(a) << b);
}

Int shiftedRight(Int a, Int b, DType dtype)
{
    return bitsOf(b, dtype) >= Bits(widthOf(dtype)) ? 0 : static_cast<Int>(bitsOf(a, dtype) >> b);
}

Int shiftedWithSign(Int a, Int b, DType dtype)
{
    const int spare = 64 - widthOf(dtype);
    return (static_cast<Int>(static_cast<Bits>(a) << spare) >> spare) >> std::min<Bits>(bitsOf(b, dtype), 63);
}

template <typename Operation> Int bitwise(Int a, Int b, DType /*dtype*/)
{
    return Operation()(a, b);
}

Int inverted(Int a, Int /*unused*/, DType dtype)
{
    return dtype == DType::Bool ? a == 0 : ~a;
}

Int leadingZeros(Int a, Int /*unused*/, DType dtype)
{
    return std::countl_zero(bitsOf(a, dtype)) - (64 - widthOf(dtype));
}

Int ones(Int a, Int /*unused*/, DType dtype)
{
    return std::popcount(bitsOf(a, dtype));
}

/// Orders floats by their bits, so that -0 is below 0 and a NaN lies at one end.
Array totalOrderOf(const Array& array)
{
    if (!array.hasNumbers() || !isFloat(array.dtype()))
        return array;
    Ints keys;
    for (const double element : array.reals()) {
        const auto bits = std::bit_cast<Int>(element);
        keys.push_back(bits < 0 ? bits ^ std::numeric_limits<Int>::max() : bits);
    }
    return Array::of(DType::I64, array.dims(), keys);
}

Datum compare(const Args& args)
{
    static const std::map<std::string_view, const CellRule*> directions{
        {"EQ", &cell::equal},   {"NE", &cell::unequal},     {"LT", &cell::less},
        {"GT", &cell::greater}, {"LE", &cell::lessOrEqual}, {"GE", &cell::greaterOrEqual}};
    const auto direction = directions.find(args.text("direction"));
    if (direction == directions.end())
        conventionFault(fmt::format("{} is no direction", args.text("direction")));
    const Array a = args.input(), b = args.tensor("other");
    hlo::requireSameShape(a, b);
    if (args.text("type") == "TOTALORDER" && a.hasNumbers() && b.hasNumbers())
        return mapCells(*direction->second, totalOrderOf(a), totalOrderOf(b));
    return mapCells(*direction->second, a, b);
}

/// A float that is out of an integer's range goes to the nearest end, and NaN to 0.
Datum convert(const Args& args)
{
    const Array input = args.input();
    const DType dtype = args.dtype("dtype", DType::Unknown);
    if (!isFloat(input.dtype()) || !isInteger(dtype) || !input.hasNumbers())
        return cast(input, dtype);
    const bool isSigned = infoOf(dtype).category == DTypeClass::Signed;
    const Bits largest = bitsOf(-1, dtype) >> (isSigned ? 1 : 0);
    Ints elements;
    for (const double element : input.reals()) {
        const double lowest = isSigned ? -static_cast<double>(largest) - 1 : 0;
        elements.push_back(std::isnan(element)                           ? 0
                               : element >= static_cast<double>(largest) ? static_cast<Int>(largest)
                               : isSigned                                ? static_cast<Int>(std::max(element, lowest))
                                          : static_cast<Int>(static_cast<Bits>(std::max(element, lowest))));
    }
    return Array::of(dtype, input.dims(), elements);
}

Datum reinterpret(const Args& args)
{
    const DType from = args.input().dtype(), to = args.dtype("dtype", DType::Unknown);
    if (from == DType::Unknown || infoOf(from).bits < 8 || infoOf(to).bits < 8)
        unsupported("a bitcast of elements narrower than a byte");
    Dims dims = args.input().dims();
    if (infoOf(from).bits > infoOf(to).bits)
        dims.emplace_back(infoOf(from).bits / infoOf(to).bits);
    if (infoOf(from).bits < infoOf(to).bits) {
        requireEqual(args.input().dim(-1), infoOf(to).bits / infoOf(from).bits, "the numbers of pieces");
        dims.pop_back();
    }
    return hlo::reinterpreted(args.input(), to, dims);
}

Datum reducePrecision(const Args& args)
{
    const auto mantissa = static_cast<int>(std::clamp<Int>(args.integer("mantissa_bits"), 0, 52));
    const int top = 1 << std::clamp<Int>(args.integer("exponent_bits") - 1, 0, 10);
    const int ownTop = args.input().dtype() == DType::F64 ? 1024 : args.input().dtype() == DType::F16 ? 16 : 128;
    return mapReals(args.input(), [=](double element) {
        if (element == 0 || !std::isfinite(element))
            return element;
        const int shift = mantissa - std::ilogb(element);
        const double rounded = std::ldexp(std::nearbyint(std::ldexp(element, shift)), -shift);
        const bool underflows = top < ownTop && std::ilogb(rounded) < 2 - top;
        return std::ilogb(rounded) >= top ? std::copysign(infinity, element)
            : underflows                  ? std::copysign(0.0, element)
                                          : rounded;
    });
}

Datum choose(const Args& args)
{
    const Array condition = args.tensor("condition");
    if (condition.dtype() != DType::Bool && condition.dtype() != DType::Unknown)
        dtypeFault("its condition is not of booleans");
    hlo::requireSameShape(args.input(), args.tensor("other"));
    if (condition.rank() > 0)
        hlo::requireSameShape(condition, args.input());
    return where(condition, args.input(), args.tensor("other"));
}

} // namespace

void enterHloElementwise(Table& table)
{
    // The table keeps pointers to these.
    static std::deque<CellRule> rules;
    const auto unary = [&](const char* name, const std::string& opcode, double (*real)(double, double),
                           Int (*integer)(Int, Int) = nullptr, Yields yields = Yields::Promoted) {
        table.add(name, Family::Elementwise, rules.emplace_back(CellRule{yields, real, integer}),
                  "hlo:" + opcode + "(self)", unaryRule);
    };
    const auto twoOf = [&](const char* name, const std::string& opcode, const CellRule& cells, Rule rule = binary) {
        table.add(name, Family::Elementwise, cells, "hlo:" + opcode + "(self~, other~)", rule);
    };
    const auto ruleOf = [&](double (*real)(double, double), Int (*integer)(Int, Int) = nullptr,
                            Yields yields = Yields::Promoted) -> const CellRule& {
        return rules.emplace_back(CellRule{yields, real, integer});
    };

    // Those that mean what PyTorch's do take its rule.
    for (const auto& [name, opcode] : std::initializer_list<std::pair<const char*, const char*>>{
             {"abs", "abs"},     {"neg", "negate"},         {"exp", "exponential"}, {"expm1", "exponential_minus_one"},
             {"log", "log"},     {"log1p", "log_plus_one"}, {"sqrt", "sqrt"},       {"rsqrt", "rsqrt"},
             {"sin", "sine"},    {"cos", "cosine"},         {"tan", "tan"},         {"asin", "asin"},
             {"acos", "acos"},   {"sinh", "sinh"},          {"cosh", "cosh"},       {"asinh", "asinh"},
             {"acosh", "acosh"}, {"atanh", "atanh"},        {"tanh", "tanh"},       {"sigmoid", "logistic"},
             {"erf", "erf"},     {"floor", "floor"},        {"ceil", "ceil"}}) {
        enterLikeTorch(table, name, fmt::format("hlo:{}(self)", opcode));
    }
    unary("cbrt", "cbrt", [](double a, double) { return std::cbrt(a); });
    unary("round", "round_nearest_even", [](double a, double) { return std::nearbyint(a); });
    unary("round_away", "round_nearest_afz", [](double a, double) { return std::round(a); });
    unary("sign", "sign", [](double a, double) { return a > 0 ? 1 : a < 0 ? -1 : a; });
    unary(
        "isfinite", "is_finite", [](double a, double) -> double { return std::isfinite(a); }, nullptr, Yields::Boolean);

    twoOf("add", "add", cell::add);
    twoOf("sub", "subtract", cell::subtract);
    twoOf("mul", "multiply", cell::multiply);
    twoOf("div", "divide", cell::divide, onIntegers<quotient>);
    twoOf("fmod", "remainder", ruleOf([](double a, double b) { return std::fmod(a, b); }), onIntegers<remainderOf>);
    twoOf("pow", "power", cell::power);
    twoOf("maximum", "maximum", cell::maximum);
    twoOf("minimum", "minimum", cell::minimum);
    twoOf("atan2", "atan2", ruleOf([](double a, double b) { return std::atan2(a, b); }));
    const CellRule& integral = ruleOf([](double a, double) { return a; }, nullptr, Yields::Integral);
    twoOf("bitwise_and", "and", integral, onIntegers<bitwise<std::bit_and<>>>);
    twoOf("bitwise_or", "or", integral, onIntegers<bitwise<std::bit_or<>>>);
    twoOf("bitwise_xor", "xor", integral, onIntegers<bitwise<std::bit_xor<>>>);
    twoOf("bitwise_left_shift", "shift_left", integral, onIntegers<shiftedLeft>);
    twoOf("bitwise_right_shift", "shift_right_arithmetic", integral, onIntegers<shiftedWithSign>);
    twoOf("logical_right_shift", "shift_right_logical", integral, onIntegers<shiftedRight>);
    table.add("bitwise_not", Family::Elementwise, integral, "hlo:not(self)", onIntegers<inverted>);
    table.add("count_leading_zeros", Family::Elementwise, integral, "hlo:count_leading_zeros(self)",
              onIntegers<leadingZeros>);
    table.add("count_ones", Family::Elementwise, integral, "hlo:popcnt(self)", onIntegers<ones>);

    const auto add = [&](const char* name, const char* signature, Rule rule) {
        table.add(name, Family::Elementwise, Elementwise, signature, rule);
    };
    add("compare", "hlo:compare(self~, other~ / direction, type=None)", compare);
    add("where", "hlo:select(condition, self~, other~)", choose);
    add("clamp", "hlo:clamp(min~, self~, max~)", [](const Args& args) -> Datum {
        return minimum(maximum(args.input(), args.tensor("min")), args.tensor("max"));
    });
    add("cast", "hlo:convert(self / dtype)", convert);
    add("reduce_precision", "hlo:reduce_precision(self / exponent_bits, mantissa_bits)", reducePrecision);
    table.add("reinterpret", Family::Layout, Plain, "hlo:bitcast_convert(self / dtype)", reinterpret);
}

} // namespace fuselens::ops
