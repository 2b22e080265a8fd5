// Operators that make a tensor from its shape, random ones included.
#include "core/ops/array/checked.h"
#include "core/ops/array/memory_format.h"
#include "core/ops/operators/rules.h"

#include <numbers>

namespace fuselens::ops {

namespace {

/// The dtype that PyTorch gives to a tensor of such numbers.
DType naturalType(const Array& value)
{
    return value.isWeak() && value.dtype() == DType::F64 ? DType::F32 : value.dtype();
}

/// Takes the shape from "size" and the dtype from "dtype"; "input" stands in for whichever is missing.
Datum filled(const Args& args)
{
    const Array value = args.optionalTensor("fill_value").value_or(0);
    DType fallback = args.given("input") ? args.input().dtype() : DType::F32;
    if (!args.given("input") && (args.call().is("full") || context().dialect == Dialect::Concrete))
        fallback = naturalType(value);
    const DType dtype = args.dtype("dtype", args.flag("integral") ? DType::I64 : fallback);
    if (!args.given("size"))
        return filledLike(args.input(), value, dtype);
    if (args["size"].isUnknown() || args["size"].kind() == Datum::Kind::OpenList)
        return Array::unranked(dtype);
    return full(args.sizes("size"), value, dtype);
}

Datum emptyStrided(const Args& args)
{
    const Array result = filled(args).array();
    if (!context().evaluating())
        return result;
    if (args.given("physical_layout")) {
        const Ints order = args.integers("physical_layout");
        const Ints permuted = contiguousStrides(permute(result, order).shape());
        Ints strides(order.size());
        for (std::size_t place = 0; place < order.size(); ++place)
            strides[result.axis(order[place])] = permuted[place];
        return withStrides(result, strides);
    }
    const Ints strides = args.integers("stride");
    requireEqual(result.rank(), std::ssize(strides), "the numbers of sizes and strides");
    if (std::ranges::any_of(strides, [](std::int64_t stride) { return stride < 0; }))
        shapeFault("a stride is negative");
    return withStrides(result, strides);
}

/// The shape may be left to the printed type, as Concrete does.
Datum filledAsDeclared(const Args& args)
{
    const Array declared = Datum::of(args.call().graph().value(args.call().node().result()).type).array();
    return full(args.given("size") ? args.sizes("size") : declared.dims(), args.tensor("fill_value"), DType::I64);
}

Datum constantOfShape(const Args& args)
{
    const Array value = args.given("value") ? args.tensor("value") : full({}, 0, DType::F32);
    const Array shape = args.tensor("size");
    const bool hasRank = shape.isRanked() && shape.count().isNumber();
    return hasRank ? full(shape.sizes(), value, value.dtype()) : Array::unranked(value.dtype());
}

Datum range(const Args& args)
{
    const Array start = args.tensor("start");
    const Array end = args.tensor("end");
    const Array step = args.tensor("step");
    const DType common = promote(promote(start.dtype(), end.dtype()), step.dtype());
    const DType dtype = args.isOnnx()
        ? common
        : args.dtype("dtype", isFloat(common) ? DType::F32 : (isInteger(common) ? DType::I64 : common));
    Dim count;
    if (isInteger(common))
        count = floorDivide(args.size("start") - args.size("end"), args.size("step")) * -1;
    else if (start.isWeak() ? end.isWeak() && step.isWeak()
                            : start.hasNumbers() && end.hasNumbers() && step.hasNumbers())
        count = truncated(std::ceil((args.number("end") - args.number("start")) / args.number("step")));
    if (count.isNumber())
        count = greatest(count, 0);
    const DType wide = isInteger(common) ? DType::I64 : DType::F64;
    return cast(cast(iota(count), wide) * cast(reshape(step, {}), wide) + cast(reshape(start, {}), wide), dtype);
}

/// PyTorch counts the second half back from the end, and gives an integer dtype whole bounds.
Datum linspace(const Args& args)
{
    const Dim steps = args.size("steps");
    const DType dtype = args.dtype("dtype", DType::F32);
    const auto bound = [&](const char* name) {
        const bool isWhole = isInteger(dtype) && !args.given("base");
        return cast(isWhole ? cast(args.tensor(name), dtype) : args.tensor(name), DType::F64);
    };
    const Array step = (bound("end") - bound("start")) / maximum((steps - 1).code(), 1);
    const Array index = iota(steps);
    const Array points = where(index < greatest(floorDivide(steps, 2), 1).code(), bound("start") + step * index,
                               bound("end") - step * ((steps - 1).code() - index));
    return cast(args.given("base") ? mapCells(cell::power, args.number("base"), points) : points, dtype);
}

Datum triangleIndices(const Args& args)
{
    const Array distance = iota(args.size("col")) - unsqueeze(iota(args.size("row")), 1);
    const Array inside =
        args.call().is("triu_indices") ? distance >= args.tensor("offset") : distance <= args.tensor("offset");
    return cast(transpose(nonzero(inside), 0, 1), args.dtype("dtype", DType::I64));
}

Array identity(Dim rows, Dim columns, std::int64_t offset, DType dtype)
{
    return cast(equal(unsqueeze(iota(rows), 1) + offset, iota(columns)), dtype);
}

Array fromNested(const Datum& data)
{
    if (!data.isSequence())
        return data.array();
    Arrays rows;
    std::ranges::transform(data.items(), std::back_inserter(rows), fromNested);
    if (rows.empty())
        return Array::blank(DType::F32, {0});
    const DType dtype = promote(rows);
    const bool weak = std::ranges::all_of(rows, &Array::isWeak);
    for (Array& row : rows)
        row = cast(row, dtype);
    return stack(rows, 0).asWeak(weak);
}

Datum tensorFromData(const Args& args)
{
    const Array data = fromNested(args["data"]);
    return cast(data, args.dtype("dtype", args.given("like") ? args.tensor("like").dtype() : naturalType(data)));
}

Datum cosineWindow(const Args& args)
{
    const Dim size = args.size("size");
    const Array angles =
        cast(iota(size), DType::F64) * (2 * std::numbers::pi) / (args.flag("periodic") ? size : size - 1).code();
    const Array weights = mapReals(angles, [mean = args.number("mean"), second = args.number("second")](double angle) {
        return mean - (1 - mean - second) * std::cos(angle) + second * std::cos(2 * angle);
    });
    return cast(weights, args.dtype("dtype", DType::F32));
}

void enterRandom(Table& table)
{
    // Evaluation refuses these before their rule runs, so a rule gives only the type.
    const auto add = [&](
                         const char* name, const char* signatures, Rule rule = [](const Args& args) -> Datum {
                             return filled(args).array().withoutCells();
                         }) { table.add(name, Family::Creation, Random, signatures, rule); };
    add("rand",
        "rand(*size, options); rand_like(self, options); uniform(self, from=0, to=1, generator=None);"
        "onnx:RandomUniform(/ shape>size, dtype=1, high=1, low=0, seed=None); onnx:RandomUniformLike(self / "
        "dtype=None, high=1, low=0, seed=None)");
    add("randn",
        "randn(*size, options); randn_like(self, options); normal|normal_functional(self:T, mean=0, std=1, "
        "generator=None);"
        "onnx:RandomNormal(/ shape>size, dtype=1, mean=0, scale=1, seed=None); onnx:RandomNormalLike(self / "
        "dtype=None, mean=0, scale=1, seed=None)");
    add("randint",
        "randint(high, size:L, options, !integral=True); randint.low(low, high, size, options, !integral=True); "
        "randint_like(self, high, options)");
    add("randperm", "randperm(n>size, options, !integral=True)");
    add("bernoulli", "bernoulli(self, p=None, generator=None); onnx:Bernoulli(self / dtype=None, seed=None)");
    add("exponential", "exponential(self, lambd=1, generator=None)");
    add("multinomial", "multinomial(self, num_samples, replacement=False, generator=None) -> i64",
        [](const Args& args) -> Datum {
            Dims dims = args.input().dims();
            itemAt(dims, args.input().axis(-1), "dimension") = args.size("num_samples");
            return Array::typed(DType::I64, dims);
        });
}

} // namespace

void enterCreation(Table& table)
{
    const auto add = [&](const char* name, const char* signatures, Rule rule) {
        return table.add(name, Family::Creation, Plain, signatures, rule);
    };
    add("zeros",
        "zeros(*size, options); zeros_like|np:zeros_like(self, options); new_zeros(self, *size, options); zero(self)",
        filled)
        .also("np:zeros(shape>size=None, !fill_value=0)", filledAsDeclared);
    add("ones",
        "ones(*size, options, !fill_value=1); ones_like|np:ones_like(self, options, !fill_value=1); new_ones(self, "
        "*size, options, !fill_value=1)",
        filled)
        .also("np:ones(shape>size=None, !fill_value=1)", filledAsDeclared);
    add("empty", "empty.memory_format(*size, options); empty_like(self, options); new_empty(self, *size, options)",
        filled)
        .also("empty_strided(size, stride, options); new_empty_strided(self, size, stride, options); "
              "empty_permuted(size, "
              "physical_layout, options)",
              emptyStrided);
    add("full",
        "full(size, fill_value, options); full_like(self, fill_value, options); new_full(self, size, fill_value, "
        "options); fill.Scalar(self, value>fill_value)",
        filled)
        .also("onnx:ConstantOfShape(size / value=None)", constantOfShape);
    add("scalar_tensor", "scalar_tensor(s>fill_value, options, !size=[])", filled);
    add("arange",
        "arange.start_step(start, end, step=1, options); arange(end, options, !start=0, !step=1);"
        "script:arange(end, dtype, layout, device, pin_memory, !start=0, !step=1); script:arange(start, end, dtype, "
        "layout, device, pin_memory, !step=1);"
        "script:arange(start, end, step, options); onnx:Range(start~, end~, step~)",
        range)
        .also("prims:iota(length, start, step, dtype)", [](const Args& args) -> Datum {
            return cast(iota(args.size("length")) * args.tensor("step") + args.tensor("start"),
                        args.dtype("dtype", DType::I64));
        });
    add("linspace", "linspace(start, end, steps, options)", linspace);
    add("logspace", "logspace(start, end, steps, base=10, options)", linspace);
    add("tril_indices", "tril_indices(row, col, offset=0, options)", triangleIndices);
    add("triu_indices", "triu_indices(row, col, offset=0, options)", triangleIndices);
    add("eye", "eye(n, m=None, options); script:eye(n, dtype, layout, device, pin_memory); script:eye(n, m, options)",
        [](const Args& args) -> Datum {
            return identity(args.size("n"), args.size(args.given("m") ? "m" : "n"), 0, args.dtype("dtype", DType::F32));
        })
        .also("onnx:EyeLike(self / dtype=None, k=0)", [](const Args& args) -> Datum {
            return identity(args.input().dim(0), args.input().dim(1), args.integer("k"),
                            args.dtype("dtype", args.input().dtype()));
        });
    add("tensor",
        "tensor(data, dtype=None, device=None, requires_grad=False); method:new_tensor(self>like, data, dtype=None, "
        "device=None, requires_grad=False)",
        tensorFromData);
    table.add("as_tensor", Family::Creation, Container, "as_tensor(data, dtype=None, device=None)", tensorFromData);
    add("cosine_window",
        "onnx:HannWindow(size / output_datatype>dtype=1, periodic=1, !mean=0.5, !second=0);"
        "onnx:HammingWindow(size / output_datatype>dtype=1, periodic=1, !mean=0.5434782608695652, !second=0);"
        "onnx:BlackmanWindow(size / output_datatype>dtype=1, periodic=1, !mean=0.42, !second=0.08)",
        cosineWindow);
    table.add(
        "copy", Family::Layout, Elementwise, "copy(self, src, non_blocking=False)", [](const Args& args) -> Datum {
            const Array input = args.input();
            return input.isRanked() ? copyOf(cast(expand(args.tensor("src"), input.dims()), input.dtype())) : input;
        });
    enterRandom(table);
}

} // namespace fuselens::ops
