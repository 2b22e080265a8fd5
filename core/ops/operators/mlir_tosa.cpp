// TOSA's operators on floats and plain integers. Its images are [N, H, W, C].

#include "core/ops/array/checked.h"
#include "core/ops/array/product.h"
#include "core/ops/array/window.h"
#include "core/ops/operators/mlir.h"

namespace fuselens::ops {

namespace {

/// Zero points and shifts, which are zero unless the model is quantised.
void requireZero(const Args& args, std::string_view name)
{
    for (const Array& operand : context().evaluating() ? args.tensors(name) : Arrays()) {
        if (std::ranges::any_of(operand.reals(), [](double element) { return element != 0; }))
            unsupported("zero points and shifts");
    }
}

Array inResultDType(const Args& args, const Array& array)
{
    return cast(array, mlir::declaredResult(args).dtype());
}

template <const CellRule& rule> Datum binary(const Args& args)
{
    requireZero(args, "shift");
    requireEqual(args.input().rank(), args.tensor("other").rank(), "the ranks");
    const bool compares = rule.yields == Yields::Boolean;
    return compares ? mapCells(rule, args.input(), args.tensor("other"))
                    : mapCells(rule, inResultDType(args, args.input()), inResultDType(args, args.tensor("other")));
}

template <const CellRule& rule> Datum reduce(const Args& args)
{
    return fold(rule, args.input(), {args.integer("axis")}, true, std::nullopt);
}

Window windowOf(const Args& args, Dims kernel)
{
    const Ints pad = args.integers("pad");
    requireEqual(std::ssize(pad), 4, "the numbers of paddings needed and given");
    requireEqual(std::ssize(kernel), 2, "the numbers of window sizes needed and given");
    requireRank(args.input(), "the input", 4, 4);
    return {std::move(kernel),
            args.perAxis("stride", 2, 1),
            args.perAxis("dilation", 2, 1),
            {pad[0], pad[2]},
            {pad[1], pad[3]}};
}

Array channelsFirst(const Array& array)
{
    return permute(array, {0, 3, 1, 2});
}

Datum convolution(const Args& args)
{
    requireZero(args, "zero_points");
    requireRank(args.tensor("weight"), "the weight", 4, 4);
    const bool isDepthwise = args.call().node().op != "tosa.conv2d";
    const Array weight = isDepthwise ? unsqueeze(moveAxis(flatten(args.tensor("weight"), 2), 2, 0), 1)
                                     : channelsFirst(args.tensor("weight"));
    const Window window = windowOf(args, {weight.dim(2), weight.dim(3)});
    const Array result = convolve(channelsFirst(inResultDType(args, args.input())), inResultDType(args, weight),
                                  std::nullopt, window, isDepthwise ? args.input().dim(3).number() : 1);
    return moveAxis(result, 1, 3) + args.tensor("bias");
}

Datum pool(const Args& args)
{
    requireZero(args, "zero_points");
    requireFloating(args.input());
    const Window window = windowOf(args, args.sizes("kernel"));
    const Array input = channelsFirst(args.input());
    if (args.call().is("max_pool"))
        return moveAxis(amax(windowsOf(input, window, -infinity), {4, 5}, false), 1, 3);
    const auto total = [&](const Array& array) { return sum(windowsOf(array, window, 0), {4, 5}, false); };
    return moveAxis(total(input) / total(filledLike(input, 1, input.dtype())), 1, 3);
}

Datum slice(const Args& args)
{
    Array result = args.input();
    for (int axis = 0; axis < result.rank(); ++axis)
        result =
            narrow(result, axis, itemAt(args.sizes("start"), axis, "start"), itemAt(args.sizes("size"), axis, "size"));
    return result;
}

Datum pad(const Args& args)
{
    const Dims amounts = flatten(args.tensor("padding")).sizes();
    Dims before, after;
    for (std::int64_t axis = 0; axis < args.input().rank(); ++axis) {
        before.push_back(itemAt(amounts, 2 * axis, "padding"));
        after.push_back(itemAt(amounts, 2 * axis + 1, "padding"));
    }
    return padded(args.input(), before, after, args.given("value") ? reshape(args.tensor("value"), {}) : Array(0));
}

Datum tile(const Args& args)
{
    Array result = args.input();
    for (int axis = 0; axis < result.rank(); ++axis) {
        Dims dims = unsqueeze(result, axis).dims();
        dims[axis] = itemAt(args.sizes("multiples"), axis, "multiple");
        result = flatten(expand(unsqueeze(result, axis), dims), axis, axis + 1);
    }
    return result;
}

/// A float goes to the nearest integer that the type holds.
Datum convert(const Args& args)
{
    const DType dtype = mlir::declaredResult(args).dtype();
    if (!isFloat(args.input().dtype()) || !isInteger(dtype))
        return cast(args.input(), dtype);
    const double top = std::ldexp(1, infoOf(dtype).bits - 1);
    return cast(minimum(maximum(rounded(cast(args.input(), DType::F64)), -top), top - 1), dtype);
}

} // namespace

void enterMlirTosa(Table& table)
{
    const auto add = [&](std::string_view name, Family family, std::string_view spelling, std::string_view operands,
                         std::string_view attributes, Rule rule) {
        const Trait traits = family == Family::Elementwise ? Elementwise : Plain;
        table.add(name, family, traits, mlir::signatureOf("tosa." + std::string(spelling), operands, attributes), rule);
    };
    const auto twoOf = [&](std::string_view name, std::string_view spelling, Rule rule) {
        add(name, Family::Elementwise, spelling, "self~, other~, **shift", "", rule);
    };
    for (const auto& [name, spelling] :
         std::initializer_list<std::pair<const char*, const char*>>{{"abs", "abs"},
                                                                    {"exp", "exp"},
                                                                    {"log", "log"},
                                                                    {"rsqrt", "rsqrt"},
                                                                    {"reciprocal", "reciprocal"},
                                                                    {"sin", "sin"},
                                                                    {"cos", "cos"},
                                                                    {"tanh", "tanh"},
                                                                    {"sigmoid", "sigmoid"},
                                                                    {"erf", "erf"},
                                                                    {"floor", "floor"},
                                                                    {"ceil", "ceil"},
                                                                    {"logical_not", "logical_not"}})
        enterLikeTorch(table, name, mlir::signatureOf(std::string("tosa.") + spelling, "self"));
    twoOf("add", "add", binary<cell::add>);
    twoOf("sub", "sub", binary<cell::subtract>);
    twoOf("mul", "mul", binary<cell::multiply>);
    twoOf("pow", "pow", binary<cell::power>);
    twoOf("maximum", "maximum", binary<cell::maximum>);
    twoOf("minimum", "minimum", binary<cell::minimum>);
    twoOf("eq", "equal", binary<cell::equal>);
    twoOf("gt", "greater", binary<cell::greater>);
    twoOf("ge", "greater_equal", binary<cell::greaterOrEqual>);
    twoOf("logical_and", "logical_and", binary<cell::both>);
    twoOf("logical_or", "logical_or", binary<cell::either>);
    add("neg", Family::Elementwise, "negate", "self, **zero_points", "", [](const Args& args) -> Datum {
        requireZero(args, "zero_points");
        return args.input() * -1;
    });
    add("where", Family::Elementwise, "select", "condition, self~, other~", "",
        [](const Args& args) -> Datum { return where(args.tensor("condition"), args.input(), args.tensor("other")); });
    add("clamp", Family::Elementwise, "clamp", "self", "min_val>min, max_val>max", [](const Args& args) -> Datum {
        return inResultDType(args, minimum(maximum(args.input(), args.tensor("min")), args.tensor("max")));
    });
    add("cast", Family::Elementwise, "cast", "self", "", convert);
    add("sum", Family::Reduction, "reduce_sum", "self", "axis", reduce<cell::add>);
    add("prod", Family::Reduction, "reduce_product", "self", "axis", reduce<cell::multiply>);
    add("amax", Family::Reduction, "reduce_max", "self", "axis", reduce<cell::maximum>);
    add("amin", Family::Reduction, "reduce_min", "self", "axis", reduce<cell::minimum>);
    add("argmax", Family::Reduction, "argmax", "self", "axis", [](const Args& args) -> Datum {
        return inResultDType(args,
                             select(argExtreme(args.input(), args.integer("axis"), true), args.integer("axis"), 0));
    });
    add("matmul", Family::Matrix, "matmul", "self~, other~, **zero_points", "", [](const Args& args) -> Datum {
        requireZero(args, "zero_points");
        return matmul(inResultDType(args, args.input()), inResultDType(args, args.tensor("other")));
    });
    for (const char* spelling : {"conv2d", "depthwise_conv2d"})
        add("convolution", Family::Convolution, spelling, "self, weight, bias, **zero_points", "pad, stride, dilation",
            convolution);
    add("max_pool", Family::Pooling, "max_pool2d", "self, **zero_points", "kernel, pad, stride", pool);
    add("avg_pool", Family::Pooling, "avg_pool2d", "self, **zero_points", "kernel, pad, stride", pool);
    add("clone", Family::Layout, "identity", "self", "", identityRule);
    add("reshape", Family::Layout, "reshape", "self, shape", "",
        [](const Args& args) -> Datum { return reshape(args.input(), args.sizes("shape")); });
    add("permute", Family::Layout, "transpose", "self, perms>dims", "",
        [](const Args& args) -> Datum { return permute(args.input(), args.integers("dims")); });
    add("flip", Family::Layout, "reverse", "self", "axis",
        [](const Args& args) -> Datum { return flip(args.input(), args.integer("axis")); });
    add("cat", Family::Layout, "concat", "**tensors~", "axis>dim",
        [](const Args& args) -> Datum { return concatenate(args.tensors("tensors"), args.integer("dim")); });
    add("strided_slice", Family::Layout, "slice", "self, start, size", "", slice);
    add("pad", Family::Layout, "pad", "self, padding, value=None", "", pad);
    add("tile", Family::Layout, "tile", "self, multiples", "", tile);
}

} // namespace fuselens::ops
