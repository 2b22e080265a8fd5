// Arithmetic, comparison and logic on tensors, on Python numbers and on sizes.
#include "core/ir/dialect.h"
#include "core/ops/operators/rules.h"

namespace fuselens::ops {

namespace {

using Int = std::int64_t;

Int divisor(Int b)
{
    if (b == 0 && traitsOf(context().dialect).numerics == Numerics::NumPy)
        unsupported("an integer division by zero");
    if (b == 0)
        shapeFault("it divides an integer by zero");
    return b;
}

double flooredRemainder(double a, double b)
{
    const double rest = std::fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

double flooredQuotient(double a, double b)
{
    return b == 0 || !std::isfinite(b) ? std::floor(a / b) : std::round((a - flooredRemainder(a, b)) / b);
}

Int truncatedRemainder(Int a, Int b)
{
    return divisor(b) == -1 ? 0 : a % b;
}

Int flooredRemainder(Int a, Int b)
{
    const Int rest = truncatedRemainder(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

Int truncatedQuotient(Int a, Int b)
{
    return divisor(b) == -1 ? cell::subtract.integer(0, a) : a / b;
}

Int flooredQuotient(Int a, Int b)
{
    return truncatedQuotient(a, b) - (truncatedRemainder(a, b) != flooredRemainder(a, b) ? 1 : 0);
}

// Symbols are sizes, which are not negative, so both ways of rounding agree.
const CellRule flooredDivision{Yields::Promoted, flooredQuotient, flooredQuotient, floorDivide};
const CellRule truncatedDivision{Yields::Promoted, [](double a, double b) { return std::trunc(a / b); },
                                 truncatedQuotient, floorDivide};
const CellRule flooredModulo{Yields::Promoted, flooredRemainder, flooredRemainder, modulo};
const CellRule truncatedModulo{Yields::Promoted, [](double a, double b) { return std::fmod(a, b); }, truncatedRemainder,
                               modulo};
const CellRule negation{Yields::Promoted, [](double a, double) { return -a; },
                        [](Int a, Int) { return cell::subtract.integer(0, a); }, [](Dim a, Dim) { return Dim(0) - a; }};
const CellRule maximumOfNumbers{Yields::Promoted, [](double a, double b) { return std::fmax(a, b); },
                                cell::maximum.integer};
const CellRule minimumOfNumbers{Yields::Promoted, [](double a, double b) { return std::fmin(a, b); },
                                cell::minimum.integer};
const CellRule bitwiseAnd{Yields::Integral, nullptr, [](Int a, Int b) { return a & b; }};
const CellRule bitwiseOr{Yields::Integral, nullptr, [](Int a, Int b) { return a | b; }};
const CellRule bitwiseXor{Yields::Integral, nullptr, [](Int a, Int b) { return a ^ b; }};
const CellRule bitwiseNot{Yields::Integral, nullptr, [](Int a, Int) { return ~a; }};
const CellRule leftShift{Yields::Integral, nullptr,
                         [](Int a, Int b) { return b < 0 || b > 63 ? 0 : Int(std::uint64_t(a) << b); }};
const CellRule rightShift{Yields::Integral, nullptr, [](Int a, Int b) { return a >> (b < 0 || b > 63 ? 63 : b); }};
const CellRule logicalXor{Yields::Boolean, [](double a, double b) -> double { return (a != 0) != (b != 0); }};
const CellRule logicalNot{Yields::Boolean, [](double a, double) -> double { return a == 0; }};

/// TorchScript's tracer prints a Python number as a scalar tensor, which still promotes as the number did.
bool isTracedNumber(const Args& args, const Array& array)
{
    if (context().dialect != Dialect::TorchScript || !array.isRanked() || array.rank() > 0)
        return false;
    return array.dtype() == DType::F64 && !args["input"].isNumber() && args.call().literal("other");
}

/// Before opset 7, ONNX lines the second operand up with the first at `axis`.
Array secondOperand(const Args& args)
{
    Array other = args.tensor("other");
    if (!args.given("axis"))
        return isTracedNumber(args, other) ? other.asWeak() : other;
    const Array input = args.input();
    Dims dims = other.dims();
    dims.resize(std::max<std::size_t>(dims.size(), input.rank() - input.axis(args.integer("axis"))), 1);
    return reshape(other, dims);
}

/// Python's operators also take numbers and lists, so an unknown operand need not be a tensor.
bool mayBeNoTensor(const Args& args)
{
    const Datum& a = args["input"];
    const Datum& b = args["other"];
    return (a.isUnknown() || b.isUnknown()) && !a.isTensor() && !b.isTensor();
}

/// Sizes are Python numbers, so inference computes with those even where it keeps no cells of tensors.
Datum mapNumbers(const CellRule& rule, const Datum& a, const Datum& b)
{
    const Context keepingScalars(Dialect::TorchScript);
    return mapCells(rule, a.array(), b.array());
}

bool infersPython(const Args& args)
{
    return !context().evaluating() && context().dialect == Dialect::Fx && args.call().signature()->space != "torch";
}

/// The product is made in the dtype of the result, so that it does not wrap or round in a narrower one.
Array scaledByAlpha(const Args& args, const Array& other)
{
    const Array alpha = args.tensor("alpha").asWeak();
    const DType dtype = promote({args.input(), other});
    if (dtype == DType::Unknown || other.isWeak())
        return alpha * other;
    if (isFloat(alpha.dtype()) && floating(dtype) != dtype)
        dtypeFault("integers cannot be scaled by a floating alpha");
    return cast(alpha * cast(other, dtype), dtype);
}

Datum combine(const CellRule& rule, const Args& args)
{
    if (mayBeNoTensor(args))
        return {};
    if (args["input"].isNumber() && args["other"].isNumber() && infersPython(args))
        return mapNumbers(rule, args["input"], args["other"]);
    Array other = secondOperand(args);
    if (args.given("alpha") && !(args["alpha"] == Dim(1)))
        other = scaledByAlpha(args, other);
    Array result = mapCells(rule, args.input(), other);
    // torch.mul(2, 3) is a tensor, whereas TorchScript's aten::mul of two ints is an int.
    const Signature& signature = *args.call().signature();
    const bool makesTensor =
        context().dialect == Dialect::Fx && signature.space == "torch" && !signature.name.starts_with("sym_");
    return makesTensor && result.isWeak() ? cast(result, isFloat(result.dtype()) ? DType::F32 : result.dtype())
                                          : result;
}

bool isList(const Datum& datum)
{
    return datum.isSequence() || datum.kind() == Datum::Kind::OpenList;
}

Datum add(const Args& args)
{
    if (args["input"].isText())
        return Datum::text(args["input"].string() + args["other"].string());
    if (!isList(args["input"]) && !isList(args["other"]))
        return combine(cell::add, args);
    Data items = args["input"].items();
    std::ranges::copy(args["other"].items(), std::back_inserter(items));
    if (items.size() > longestList)
        unsupported("so long a list");
    return Datum::list(std::move(items));
}

Datum multiply(const Args& args)
{
    const bool listFirst = isList(args["input"]);
    if (!listFirst && !isList(args["other"]))
        return combine(cell::multiply, args);
    const Data& once = args[listFirst ? "input" : "other"].items();
    const Int times = once.empty() ? 0 : args.integer(listFirst ? "other" : "input");
    if (times > static_cast<Int>(longestList / std::max<std::size_t>(once.size(), 1)))
        unsupported("so long a list");
    Data items;
    for (Int i = 0; i < times; ++i)
        items.insert(items.end(), once.begin(), once.end());
    return Datum::list(std::move(items));
}

Datum power(const Args& args)
{
    const Datum& base = args["input"];
    const Datum& exponent = args["other"];
    const bool isNegative =
        exponent.kind() == Datum::Kind::Int && exponent.size().isNumber() && exponent.size().code() < 0;
    if (traitsOf(context().dialect).numerics != Numerics::Torch)
        return binaryRule(args);
    if (isNegative && base.isTensor() && floating(base.tensor().dtype()) != base.tensor().dtype())
        dtypeFault("integers cannot be raised to a negative whole power");
    // Of two ints, TorchScript always makes a float, as does math.pow; Python's ** does if the exponent is negative.
    const bool givesFloat =
        isNegative || context().dialect == Dialect::TorchScript || args.call().signature()->space == "math";
    if (!base.isNumber() || !exponent.isNumber() || !givesFloat)
        return binaryRule(args);
    const auto isKnown = [](const Datum& number) {
        return number.kind() == Datum::Kind::Float || number.size().isNumber();
    };
    return Datum::real(isKnown(base) && isKnown(exponent) ? std::optional(std::pow(base.number(), exponent.number()))
                                                          : std::nullopt);
}

Datum divide(const Args& args)
{
    const std::string_view mode = args.text("rounding_mode");
    if (mode == "trunc" || (args.isOnnx() && isInteger(args.input().dtype())))
        return combine(truncatedDivision, args);
    if (!mode.empty() && mode != "floor")
        conventionFault(fmt::format("'{}' is no rounding mode", mode));
    return combine(mode.empty() ? cell::divide : flooredDivision, args);
}

/// Of lists, strings and None, which Python compares whole. Nothing where that cannot be told.
std::optional<bool> objectsEqual(const Datum& a, const Datum& b)
{
    if (a.isSequence() && b.isSequence())
        return a.items().size() == b.items().size() && numbersOf(a.sizes()) == numbersOf(b.sizes());
    if (a.isText() && b.isText())
        return a.string() == b.string();
    return a.isNone() && b.isNone() ? std::optional(true) : std::nullopt;
}

Datum equality(const Args& args)
{
    const auto isObject = [](const Datum& datum) { return isList(datum) || datum.isText() || datum.isNone(); };
    if (!isObject(args["input"]) && !isObject(args["other"]))
        return binaryRule(args);
    const std::optional<bool> same = objectsEqual(args["input"], args["other"]);
    return Datum::boolean(same ? std::optional(*same == args.call().is("eq")) : std::nullopt);
}

/// ONNX's Sum, Mean, Max and Min.
Datum variadic(const Args& args)
{
    const Arrays tensors = args.tensors("tensors");
    if (tensors.empty())
        conventionFault("it has no operands");
    Array total = tensors.front();
    for (std::size_t i = 1; i < tensors.size(); ++i)
        total = mapCells(args.cells(), total, tensors[i]);
    return args.call().is("mean_of") ? total / std::ssize(tensors) : total;
}

Datum clamp(const Args& args)
{
    Array result = args.input();
    if (args.given("min"))
        result = maximum(result, args.tensor("min"));
    return args.given("max") ? minimum(result, args.tensor("max")) : result;
}

Datum choose(const Args& args)
{
    const Array condition = args.tensor("condition");
    const DType dtype = condition.dtype();
    if (dtype != DType::Unknown && dtype != DType::Bool && dtype != DType::U8
        && traitsOf(context().dialect).truthDType == DType::Bool)
        dtypeFault(fmt::format("the condition must be boolean, not {}", infoOf(dtype).name));
    return where(condition, args.input(), args.tensor("other"));
}

Datum maskedFill(const Args& args)
{
    const Array input = args.input();
    const Array mask = args.tensor("mask");
    if (mask.dtype() != DType::Unknown && mask.dtype() != DType::Bool && mask.dtype() != DType::U8)
        dtypeFault(fmt::format("the mask must be boolean, not {}", infoOf(mask.dtype()).name));
    return where(mask, full({}, args.tensor("value"), input.dtype()), input);
}

Datum convert(const Args& args)
{
    const Array input = args.input();
    const DType dtype = args.dtype("dtype", args.isOnnx() ? DType::Unknown : input.dtype());
    if (args.flag("saturate") && infoOf(dtype).bits == 8 && isFloat(dtype) && isFloat(input.dtype())) {
        const double largest = largestOf(dtype);
        return cast(minimum(maximum(widened(input), -largest), largest), dtype);
    }
    if (args.call().signature()->name == "type" && !args.given("dtype"))
        throw Undecided{}; // x.type() gives a class's name.
    if (args["dtype"].isText() && args.text("dtype").ends_with("Tensor"))
        unsupported("a legacy tensor type");
    return args.flag("copy") && dtype == input.dtype() ? copyOf(input) : cast(input, dtype);
}

void enterBasics(Table& table)
{
    const Family family = Family::Elementwise;
    table.add("add", family, cell::add,
              "add.Tensor|prims:add(self, other, alpha=1); op:add|np:add|op:concat(self, other);"
              "onnx:Add(self~, other~ / broadcast=0, axis=None)",
              add);
    table.add("sub", family, cell::subtract,
              "sub.Tensor|subtract|prims:sub(self, other, alpha=1); op:sub|np:subtract(self, other);"
              "rsub(self>other, other>input, alpha=1); onnx:Sub(self~, other~ / broadcast=0, axis=None)",
              binaryRule);
    table.add("mul", family, cell::multiply,
              "mul.Tensor|multiply|prims:mul|op:mul|np:multiply(self, other);"
              "onnx:Mul(self~, other~ / broadcast=0, axis=None)",
              multiply);
    table.add(
        "div", family, Elementwise,
        "div.Tensor|true_divide|divide|prims:div|op:truediv|np:true_divide|np:divide(self, other, !rounding_mode=None);"
        "div.Tensor_mode|divide(self, other, rounding_mode); onnx:Div(self~, other~ / broadcast=0, axis=None)",
        divide);
    table.add("floor_divide", family, flooredDivision, "floor_divide|floordiv|op:floordiv|np:floor_divide(self, other)",
              binaryRule);
    table
        .add("remainder", family, flooredModulo, "remainder.Tensor|op:mod|np:remainder|np:mod(self, other)", binaryRule)
        .also("onnx:Mod(self~, other~ / fmod=0)",
              [](const Args& args) { return combine(args.flag("fmod") ? truncatedModulo : flooredModulo, args); });
    table.add("fmod", family, truncatedModulo, "fmod.Tensor|np:fmod|math:fmod(self, other)", binaryRule);
    table.add("pow", family, cell::power, "pow.Tensor_Scalar|op:pow|math:pow|np:power(self, exponent>other)", power)
        .also("onnx:Pow(self, other / broadcast=0, axis=None)",
              [](const Args& args) -> Datum {
                  return cast(mapCells(cell::power, args.input(), secondOperand(args)), args.input().dtype());
              })
        .also("float_power|np:float_power(self, exponent>other)", [](const Args& args) -> Datum {
            return mapCells(cell::power, cast(args.input(), DType::F64), args.tensor("other"));
        });
    table.add("neg", family, negation, "neg|negative|prims:neg|op:neg|np:negative|onnx:Neg(self)", unaryRule);
    table
        .add("maximum", family, cell::maximum,
             "maximum|np:maximum|sym_max|prim:max|op:max(self, other); max.other(self, other:T)", binaryRule)
        .also("onnx:Max(*tensors~)", variadic);
    table
        .add("minimum", family, cell::minimum,
             "minimum|np:minimum|sym_min|prim:min|op:min(self, other); min.other(self, other:T)", binaryRule)
        .also("onnx:Min(*tensors~)", variadic);
    table.add("fmax", family, maximumOfNumbers, "fmax|np:fmax(self, other)", binaryRule);
    table.add("fmin", family, minimumOfNumbers, "fmin|np:fmin(self, other)", binaryRule);
    table.add("sum_of", family, cell::add, "onnx:Sum(*tensors~)", variadic);
    table.add("mean_of", family, cell::add, "onnx:Mean(*tensors~)", variadic);
}

void enterLogic(Table& table)
{
    const auto binary = [&](const char* name, const CellRule& cells, std::string_view torch, std::string_view onnx,
                            Rule rule = binaryRule) {
        Table::Entry entry = table.add(name, Family::Elementwise, cells, fmt::format("{}(self, other)", torch), rule);
        if (!onnx.empty())
            entry.also(fmt::format("onnx:{}(self~, other~ / broadcast=0, axis=None)", onnx), rule);
    };
    binary("eq", cell::equal, "eq.Tensor|op:eq|np:equal", "Equal", equality);
    binary("ne", cell::unequal, "ne.Tensor|not_equal|op:ne|np:not_equal", "", equality);
    binary("lt", cell::less, "lt.Tensor|less|op:lt|np:less", "Less");
    binary("le", cell::lessOrEqual, "le.Tensor|less_equal|op:le|np:less_equal", "LessOrEqual");
    binary("gt", cell::greater, "gt.Tensor|greater|op:gt|np:greater", "Greater");
    binary("ge", cell::greaterOrEqual, "ge.Tensor|greater_equal|op:ge|np:greater_equal", "GreaterOrEqual");
    binary("logical_and", cell::both, "logical_and|np:logical_and", "And");
    binary("logical_or", cell::either, "logical_or|np:logical_or", "Or");
    binary("logical_xor", logicalXor, "logical_xor|np:logical_xor", "Xor");
    binary("bitwise_and", bitwiseAnd, "bitwise_and.Tensor|__and__|op:and_|np:bitwise_and", "BitwiseAnd");
    binary("bitwise_or", bitwiseOr, "bitwise_or.Tensor|__or__|op:or_|np:bitwise_or", "BitwiseOr");
    binary("bitwise_xor", bitwiseXor, "bitwise_xor.Tensor|__xor__|op:xor|np:bitwise_xor", "BitwiseXor");
    binary("bitwise_left_shift", leftShift, "bitwise_left_shift.Tensor|__lshift__|op:lshift|np:left_shift", "");
    binary("bitwise_right_shift", rightShift, "bitwise_right_shift.Tensor|__rshift__|op:rshift|np:right_shift", "");
    table.add(
        "bit_shift", Family::Elementwise, Elementwise, "onnx:BitShift(self~, other~ / direction)",
        [](const Args& args) { return combine(args.text("direction") == "LEFT" ? leftShift : rightShift, args); });
    table.add("logical_not", Family::Elementwise, logicalNot,
              "logical_not|__not__|sym_not|op:not_|np:logical_not|onnx:Not(self)", unaryRule);
    table.add("bitwise_not", Family::Elementwise, Elementwise,
              "bitwise_not|__invert__|op:invert|np:invert|onnx:BitwiseNot(self)", [](const Args& args) -> Datum {
                  return mapCells(args.input().dtype() == DType::Bool ? logicalNot : bitwiseNot, args.input());
              });
}

void enterTernaries(Table& table)
{
    const auto add = [&](const char* name, const char* signatures, Rule rule) {
        return table.add(name, Family::Elementwise, Elementwise, signatures, rule);
    };
    add("where",
        "where.self|np:where(condition, self, other); method:where(self, condition, other);"
        "onnx:Where(condition, self~, other~)",
        choose);
    add("clamp",
        "clamp|clip(self, min=None, max=None); clamp_min(self, min); clamp_max(self, max);"
        "np:clip(self, a_min>min=None, a_max>max=None); onnx11:Clip(self~, min~=None, max~=None);"
        "onnx1:Clip(self / min=None, max=None)",
        clamp);
    add("masked_fill", "masked_fill.Scalar(self, mask, value)", maskedFill);
    add("fma", "prims:fma(a>input, b>other, c>addend)",
        [](const Args& args) -> Datum { return args.input() * args.tensor("other") + args.tensor("addend"); });
    add("addcmul", "addcmul(self, tensor1, tensor2, value=1)", [](const Args& args) -> Datum {
        return args.input() + args.tensor("value") * args.tensor("tensor1") * args.tensor("tensor2");
    });
    add("addcdiv", "addcdiv(self, tensor1, tensor2, value=1)", [](const Args& args) -> Datum {
        return args.input() + args.tensor("value") * args.tensor("tensor1") / args.tensor("tensor2");
    });
    add("lerp", "lerp.Tensor(self, end, weight)", [](const Args& args) -> Datum {
        return args.input() + args.tensor("weight") * (args.tensor("end") - args.input());
    });
}

Refinement refineCast(const Call& call)
{
    return {.removed = call.flag("copy") == true ? MayAlias : Plain};
}

void enterCasts(Table& table)
{
    table.add(
        "cast", Family::Elementwise, Elementwise | MayAlias,
        "to.dtype(self, dtype=None, non_blocking:B=False, copy=False, memory_format=None);"
        "to.device(self, device, dtype, non_blocking:B=False, copy=False, memory_format=None);"
        "to.dtype_layout(self, dtype=None, layout=None, device=None, pin_memory=None, non_blocking=False,"
        "                copy=False, memory_format=None);"
        "_to_copy|_to_dim_order_copy(self, dtype=None, layout=None, device=None, pin_memory=None,"
        "                            non_blocking=False, memory_format=None, !copy=True);"
        "type_as(self, other>dtype); method:type(self, dtype=None); prims:convert_element_type(a>input, dtype);"
        "method:float(self, !dtype='float32'); method:double(self, !dtype='float64');"
        "method:half(self, !dtype='float16'); method:bfloat16(self, !dtype='bfloat16');"
        "method:long(self, !dtype='int64'); method:int(self, !dtype='int32'); method:short(self, !dtype='int16');"
        "method:char(self, !dtype='int8'); method:byte(self, !dtype='uint8'); method:bool(self, !dtype='bool');"
        "np:astype(self, dtype); onnx:Cast(self / to>dtype, saturate=1); onnx:CastLike(self, like>dtype / saturate=1)",
        convert, refineCast);
}

} // namespace

Datum unaryRule(const Args& args)
{
    if (args["input"].isNumber() && infersPython(args))
        return mapNumbers(args.cells(), args["input"], args["input"]);
    return args["input"].isUnknown() ? Datum() : mapCells(args.cells(), args.input());
}

Datum binaryRule(const Args& args)
{
    return combine(args.cells(), args);
}

Datum identityRule(const Args& args)
{
    return args["input"];
}

Array filledLike(const Array& model, const Array& value, DType dtype)
{
    return model.isRanked() ? full(model.dims(), value, dtype) : Array::unranked(dtype);
}

void enterArithmetic(Table& table)
{
    enterBasics(table);
    enterLogic(table);
    enterTernaries(table);
    enterCasts(table);
}

} // namespace fuselens::ops
