// The operators that make and take apart complex tensors, and what the other operators do with them.
#include "core/ops/operators/complex_numbers.h"

#include "core/ops/array/complex.h"
#include "core/ops/array/product.h"
#include "core/ops/operators/delegation.h"
#include "core/ops/operators/rules.h"
#include "core/ops/writes.h"

#include <charconv>
#include <set>

namespace fuselens::ops {

namespace {

/// As Python prints one: 2j, (1-2.5j).
std::optional<Complex> complexLiteral(const Datum& datum)
{
    if (!datum.isText())
        return std::nullopt;
    std::string_view text = datum.string();
    if (text.starts_with('(') && text.ends_with(')'))
        text = text.substr(1, text.size() - 2);
    if (!text.ends_with('j'))
        return std::nullopt;
    const char* const end = text.data() + text.size() - 1;
    double first = 0;
    double second = 0;
    const auto parsed = std::from_chars(text.data(), end, first);
    if (parsed.ec != std::errc())
        return std::nullopt;
    if (parsed.ptr == end)
        return Complex(0, first);
    const auto rest = std::from_chars(parsed.ptr + (*parsed.ptr == '+' ? 1 : 0), end, second);
    return rest.ec == std::errc() && rest.ptr == end ? std::optional(Complex(first, second)) : std::nullopt;
}

bool isComplexTensor(const Datum& datum)
{
    return datum.isTensor() && isComplex(datum.tensor().dtype());
}

bool holdsComplex(const Datum& datum)
{
    return isComplexTensor(datum) || complexLiteral(datum)
        || (datum.isSequence() && std::ranges::any_of(datum.items(), holdsComplex));
}

/// Turns literals into scalar tensors, which give way in promotion as numbers do.
Data withoutLiterals(Data data, DType dtype)
{
    for (Datum& datum : data) {
        if (const std::optional<Complex> value = complexLiteral(datum))
            datum = fromPairs(Array::of(partOf(dtype), {2}, Reals{value->real(), value->imag()}));
        else if (datum.isSequence() && holdsComplex(datum)
                 && std::ranges::any_of(flattened({datum}), [](const Datum& leaf) { return leaf.isText(); }))
            datum = Datum::nest(datum.kind(), withoutLiterals(datum.items(), dtype));
    }
    return data;
}

/// PyTorch gives a view here and this gives a copy, which is the same unless one of the two is written.
Array inPlaceOfView(const Args& args, Array copy)
{
    if (context().evaluating() && args.call().has(View) && isWrittenLater(args.call()))
        unsupported("a write to a complex tensor that is also seen through its parts or its conjugate");
    return copy;
}

/// So that no result takes the dtype of an input which may be complex, or may be real.
Array typedInput(const Args& args)
{
    if (args.input().dtype() == DType::Unknown)
        throw Undecided{};
    return args.input();
}

Array complexInput(const Args& args)
{
    Array input = typedInput(args);
    if (!isComplex(input.dtype()))
        dtypeFault(fmt::format("it takes a complex tensor, not {}", infoOf(input.dtype()).name));
    return input;
}

Array floatOperand(const Args& args, std::string_view name)
{
    Array operand = args.tensor(name);
    if (operand.dtype() != DType::Unknown && !isFloat(operand.dtype()))
        dtypeFault(fmt::format("it takes real floating-point numbers, not {}", infoOf(operand.dtype()).name));
    return operand;
}

Datum ownRule(const Args& args)
{
    return args.call().signature()->rule(args);
}

Array magnitude(const Array& array)
{
    return mapComplexes(array, 0, partOf(array.dtype()), [](Complex z, Complex) -> Complex { return std::abs(z); });
}

/// For a rule that is linear in "input".
Datum byParts(const Args& args)
{
    const DType dtype = args.dtype("dtype", args.input().dtype());
    const auto part = [&](const Array& input) {
        return ownRule(withArguments(args, {{"input", cast(input, partOf(dtype))}, {"dtype", Datum::none()}})).array();
    };
    const Array real = part(realPart(args.input()));
    return isComplex(dtype) ? fromParts(real, part(imaginaryPart(args.input()))) : real;
}

using Product = std::function<Array(const Arrays&)>;

/// Multiplies out a product that is linear in each factor, from the `next` on.
Array multipliedOut(const Product& product, Arrays factors, std::size_t next = 0)
{
    if (next == factors.size())
        return product(factors);
    const Array whole = factors[next];
    factors[next] = realPart(whole);
    const Array a = multipliedOut(product, factors, next + 1);
    factors[next] = imaginaryPart(whole);
    const Array b = multipliedOut(product, factors, next + 1);
    return isComplex(a.dtype()) ? fromParts(realPart(a) - imaginaryPart(b), imaginaryPart(a) + realPart(b))
                                : fromParts(a, b);
}

Array complexProduct(const Product& product, const Arrays& factors)
{
    constexpr std::size_t mostFactors = 6;
    if (factors.size() > mostFactors)
        unsupported("a product of so many complex tensors");
    for (const Array& factor : factors)
        requireSameDType(factors.front(), factor);
    return multipliedOut(product, factors);
}

Array complexMatmul(const Array& a, const Array& b)
{
    return complexProduct([](const Arrays& parts) { return matmul(parts[0], parts[1]); }, {a, b});
}

Datum bilinear(const Args& args)
{
    const Array first = args.call().signature()->name == "vdot" ? conjugate(args.input()) : args.input();
    const auto product = [&](const Arrays& parts) {
        return ownRule(withArguments(args, {{"input", parts[0]}, {"other", parts[1]}})).array();
    };
    return complexProduct(product, {first, args.tensor("other")});
}

Datum contraction(const Args& args)
{
    const auto product = [&](const Arrays& parts) {
        return ownRule(withArguments(args, {{"tensors", Datum::listOf(parts)}})).array();
    };
    return complexProduct(product, Datum::list(flattened({args["tensors"]})).arrays());
}

Datum affine(const Args& args)
{
    if (args.isModule() || args.isOnnx())
        unsupported("a complex linear layer");
    const Array product = complexMatmul(args.input(), transpose(args.tensor("weight"), 0, -1));
    return args.given("bias") ? product + args.tensor("bias") : product;
}

Datum productAndSum(const Args& args)
{
    const Array product = complexMatmul(args.tensor("mat1"), args.tensor("mat2")) * args.tensor("alpha");
    return args["beta"].isNumber() && args.number("beta") == 0 ? product : product + args.input() * args.tensor("beta");
}

Datum attribute(const Args& args)
{
    const std::string_view name = args.text("name");
    if (name == "real" || name == "imag")
        return inPlaceOfView(args, name == "real" ? realPart(args.input()) : imaginaryPart(args.input()));
    return name == "H" || name == "mH" ? inPlaceOfView(args, conjugate(ownRule(args).array())) : ownRule(args);
}

Datum transposed(const Args& args)
{
    const std::string& name = args.call().signature()->name;
    const bool conjugates = name == "mH" || name == "adjoint" || name == "matrix_H";
    return conjugates ? inPlaceOfView(args, conjugate(ownRule(args).array())) : ownRule(args);
}

Datum ofMagnitudes(const Args& args)
{
    const DType dtype = partOf(args.dtype("dtype", args.input().dtype()));
    return ownRule(withArguments(args, {{"input", cast(magnitude(args.input()), dtype)}, {"dtype", Datum::none()}}));
}

template <bool (*Test)(double), bool OfBoth> Datum testOfParts(const Args& args)
{
    return mapComplexes(args.input(), 0, DType::Bool, [](Complex z, Complex) -> Complex {
        return OfBoth ? Test(z.real()) && Test(z.imag()) : Test(z.real()) || Test(z.imag());
    });
}

ComplexFunction functionNamed(std::string_view name)
{
    // clang-format off
    static const std::map<std::string_view, ComplexFunction> functions{
        {"neg", [](Complex z, Complex) { return -z; }},
        {"square", [](Complex z, Complex) { return z * z; }},
        {"reciprocal", [](Complex z, Complex) { return 1.0 / z; }},
        {"sign", [](Complex z, Complex) { return z == 0.0 ? z : z / std::abs(z); }},
        {"sqrt", [](Complex z, Complex) { return std::sqrt(z); }},
        {"rsqrt", [](Complex z, Complex) { return 1.0 / std::sqrt(z); }},
        {"exp", [](Complex z, Complex) { return std::exp(z); }},
        {"log", [](Complex z, Complex) { return std::log(z); }},
        {"log10", [](Complex z, Complex) { return std::log10(z); }},
        {"sin", [](Complex z, Complex) { return std::sin(z); }},
        {"cos", [](Complex z, Complex) { return std::cos(z); }},
        {"tan", [](Complex z, Complex) { return std::tan(z); }},
        {"sinh", [](Complex z, Complex) { return std::sinh(z); }},
        {"cosh", [](Complex z, Complex) { return std::cosh(z); }},
        {"tanh", [](Complex z, Complex) { return std::tanh(z); }},
        {"sigmoid", [](Complex z, Complex) { return 1.0 / (1.0 + std::exp(-z)); }},
    };
    // clang-format on
    const auto found = functions.find(name);
    return found != functions.end() ? found->second : nullptr;
}

Datum function(const Args& args)
{
    return mapComplexes(args.input(), 0, args.input().dtype(), functionNamed(args.call().name()));
}

bool isNan(double x)
{
    return std::isnan(x);
}

bool isInfinite(double x)
{
    return std::isinf(x);
}

bool isFinite(double x)
{
    return std::isfinite(x);
}

/// Null for an operator that has no meaning, or no kernel, for complex numbers.
Rule complexRuleFor(const Call& call)
{
    static const std::map<std::string_view, Rule> special{
        {"abs", [](const Args& args) -> Datum { return magnitude(args.input()); }},
        {"sum", byParts},
        {"mean", byParts},
        {"cumsum", byParts},
        {"trace", byParts},
        {"matmul", bilinear},
        {"tensordot", bilinear},
        {"einsum", contraction},
        {"linear", affine},
        {"addmm", productAndSum},
        {"baddbmm", productAndSum},
        {"getattr", attribute},
        {"transpose", transposed},
        {"vector_norm", ofMagnitudes},
        {"isnan", testOfParts<isNan, false>},
        {"isinf", testOfParts<isInfinite, false>},
        {"isfinite", testOfParts<isFinite, true>},
    };
    // These use only the arithmetic that mapCells has for complex numbers, or are written for them.
    static const std::set<std::string_view> general{
        "add",     "sub",     "mul",  "div",   "pow",   "eq",   "ne",    "where",         "masked_fill", "cast",
        "addcmul", "addcdiv", "lerp", "outer", "real",  "imag", "conj",  "conj_physical", "angle",       "view_as_real",
        "isreal",  "fft",     "ifft", "rfft",  "irfft", "hfft", "ihfft", "stft",          "istft"};
    if (const auto found = special.find(call.name()); found != special.end())
        return found->second;
    if (functionNamed(call.name()) != nullptr)
        return function;
    const Family family = call.family();
    const bool onlyMoves = family == Family::Layout || family == Family::Indexing || family == Family::Creation
        || family == Family::Structure || family == Family::Control;
    const bool givesNumber = call.is("item") || call.is("linspace") || call.is("logspace") || call.is("arange");
    return (onlyMoves && !givesNumber) || general.contains(call.name()) ? ownRule : nullptr;
}

Datum angle(const Args& args)
{
    const Array input = typedInput(args);
    return mapComplexes(
        input, 0, floating(partOf(input.dtype())),
        isComplex(input.dtype()) ? ComplexFunction([](Complex z, Complex) -> Complex { return std::arg(z); })
                                 : [](Complex x, Complex) -> Complex { return std::arg(x + 0.0); });
}

Datum polar(const Args& args)
{
    const Array size = floatOperand(args, "input");
    return mapComplexes(size, floatOperand(args, "angle"), complexOf(size.dtype()), [](Complex r, Complex angle) {
        return r.real() * Complex(std::cos(angle.real()), std::sin(angle.real()));
    });
}

} // namespace

bool hasComplexArgument(const Args& args)
{
    return std::ranges::any_of(args.all(), holdsComplex);
}

Datum applyToComplex(const Args& args)
{
    const Call& call = args.call();
    const Rule rule = complexRuleFor(call);
    if (rule == nullptr)
        unsupported("complex numbers in this operator");
    // Containers pass their items on as they are.
    if (call.has(Container | Bookkeeping))
        return rule(args);
    const bool isDouble =
        args.dtype("dtype", DType::Unknown) == DType::C128 || std::ranges::any_of(args.all(), [](const Datum& datum) {
            return datum.isTensor() && partOf(datum.tensor().dtype()) == DType::F64;
        });
    Datum result = rule(Args(call, withoutLiterals(args.all(), isDouble ? DType::C128 : DType::C64), args.machine()));
    const Datum& input = args["input"];
    if (call.has(InPlace) && call.written() == call.operand("input") && isComplexTensor(result) && input.isTensor()
        && input.tensor().dtype() != DType::Unknown && !isComplexTensor(input))
        dtypeFault(
            fmt::format("its complex result cannot be written in place into {}", infoOf(input.tensor().dtype()).name));
    return result;
}

void enterComplexNumbers(Table& table)
{
    const auto elementwise = [&](const char* name, const char* signatures, Rule rule) {
        table.add(name, Family::Elementwise, Elementwise, signatures, rule);
    };
    elementwise("complex", "complex(real>input, imag>other)", [](const Args& args) -> Datum {
        return fromParts(floatOperand(args, "input"), floatOperand(args, "other"));
    });
    elementwise("polar", "polar(abs>input, angle)", polar);
    elementwise("angle", "angle(self)", angle);
    elementwise("conj_physical", "conj_physical|_conj_physical|prims:conj_physical(self)",
                [](const Args& args) -> Datum { return conjugate(args.input()); });
    elementwise("isreal", "isreal(self)", [](const Args& args) -> Datum {
        return mapComplexes(args.input(), 0, DType::Bool, [](Complex z, Complex) -> Complex { return z.imag() == 0; });
    });
    addSpellings(table, "to",
                 "method:cfloat(self, !dtype='complex64'); method:cdouble(self, !dtype='complex128');"
                 "chalf(self, memory_format=None, !dtype='complex32')");

    const auto view = [&](const char* name, const char* signatures, Rule rule) {
        table.add(name, Family::Layout, View, signatures, rule);
    };
    view("real", "real|prims:real(self) -> ?", [](const Args& args) -> Datum {
        return isComplex(typedInput(args).dtype()) ? inPlaceOfView(args, realPart(args.input())) : args.input();
    });
    view("imag", "imag|prims:imag(self) -> ?",
         [](const Args& args) -> Datum { return inPlaceOfView(args, imaginaryPart(complexInput(args))); });
    view("conj", "conj|_conj|prims:conj(self)", [](const Args& args) -> Datum {
        // A Python number becomes a tensor in its own precision.
        if (isComplex(args.input().dtype()) && !args.call().operand("input"))
            return cast(conjugate(args.input()), DType::C128).asWeak(false);
        return isComplex(args.input().dtype()) ? inPlaceOfView(args, conjugate(args.input())) : args.input();
    });
    view("view_as_real", "view_as_real(self) -> ?",
         [](const Args& args) -> Datum { return inPlaceOfView(args, asPairs(complexInput(args))); });
    view("view_as_complex", "view_as_complex(self) -> ?",
         [](const Args& args) -> Datum { return inPlaceOfView(args, fromPairs(floatOperand(args, "input"))); });
}

} // namespace fuselens::ops
