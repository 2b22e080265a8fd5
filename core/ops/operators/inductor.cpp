// The primitives that Inductor's graphs hold beside ATen's operators.
#include "core/ops/array/checked.h"
#include "core/ops/array/product.h"
#include "core/ops/operators/delegation.h"
#include "core/ops/operators/rules.h"
#include "core/ops/operators/spatial.h"
#include "core/ops/strides.h"

namespace fuselens::ops {

namespace {

/// The greatest of each window, and its place within the window in row-major order.
Datum maxPoolWithOffsets(const Args& args)
{
    const Array input = args.input();
    const Dims kernel = args.sizes("kernel_size");
    const Window window = windowFrom(args, input, kernel, numbersOf(kernel));
    const Array lowest = isInteger(input.dtype()) ? Array(std::numeric_limits<std::int64_t>::min()) : -infinity;
    const Array wide = isInteger(input.dtype()) ? cast(input, DType::I64) : input;
    const Array windows = flatten(windowsOf(wide, window, lowest), -window.rank());
    const Array offsets = argExtreme(windows, -1, true);
    return Datum::results({cast(select(take(windows, perCell(windows, -1, offsets)), -1, 0), input.dtype()),
                           cast(select(offsets, -1, 0), DType::I8)});
}

/// From places within windows to places within the whole input plane.
Datum offsetsToIndices(const Args& args)
{
    const Array offsets = cast(args.input(), DType::I64);
    if (!context().evaluating())
        return filledLike(offsets, 0, DType::I64).withoutCells();
    Ints kernel = args.integers("kernel_size");
    Ints extents = args.integers("input_size");
    if (args.flag("widths_only")) {
        kernel.insert(kernel.begin(), std::numeric_limits<std::int8_t>::max());
        extents.insert(extents.begin(), 1);
    }
    const auto rank = static_cast<int>(kernel.size());
    requireEqual(rank, std::ssize(extents), "the kernel's and the input's ranks");
    if (std::ranges::any_of(kernel, [](std::int64_t extent) { return extent < 1; }))
        shapeFault("the kernel is empty");
    const Ints withinWindow = contiguousStrides(kernel);
    const Ints withinPlane = contiguousStrides(extents);
    Array indices = filledLike(offsets, 0, DType::I64);
    for (int i = 0; i < rank; ++i) {
        const Array within = mapReals(cast(offsets, DType::F64), [&](double offset) {
            return static_cast<double>(truncated(offset) / withinWindow[i] % kernel[i]);
        });
        const Array start = along(iota(offsets.dim(i - rank)), offsets.axis(i - rank), offsets.rank())
                * args.perAxis("stride", rank, 1)[i]
            - args.perAxis("padding", rank, 0)[i];
        indices = indices + (start + cast(within, DType::I64) * args.perAxis("dilation", rank, 1)[i]) * withinPlane[i];
    }
    return indices;
}

Datum prepareSoftmax(const Args& args)
{
    const Array greatest = amax(args.input(), {args.integer("dim")}, true);
    return Datum::results({greatest, sum(exp(args.input() - greatest), {args.integer("dim")}, true)});
}

/// The indices, brought into range: those that the mask rules out may be anything.
Indices clampedIndices(const Args& args)
{
    Indices indices;
    for (const Datum& item : args["indices"].items()) {
        const Array extent = args.input().dim(std::ssize(indices)).code();
        if (!item.isNone())
            requireIndices(item.array());
        indices.push_back(item.isNone() ? std::nullopt
                                        : std::optional(minimum(maximum(item.array(), 0 - extent), extent - 1)));
    }
    return indices;
}

Datum maskedIndex(const Args& args)
{
    const Array input = args.input();
    const Array fill = full({}, args.tensor("fill"), input.dtype());
    if (!input.count().is(0))
        return where(args.tensor("mask"), take(input, clampedIndices(args)), fill);
    return full(take(input.withoutCells(), clampedIndices(args)).dims(), fill, input.dtype());
}

Datum maskedAccumulate(const Args& args)
{
    if (!context().evaluating() || args.input().count().is(0))
        return context().evaluating() ? args.input() : args.input().withoutCells();
    Array result = copyOf(args.input());
    put(result, clampedIndices(args), where(args.tensor("mask"), args.tensor("values"), 0), &cell::add);
    return result;
}

Datum reinterpret(const Args& args)
{
    const Array input = args.input();
    const Datum offset = input.hasCells() ? Datum(args.size("storage_offset") + input.offset()) : Datum::none();
    return torchSignature("as_strided").rule(withArguments(args, {{"storage_offset", offset}}));
}

void enterRandomPrimitives(Table& table)
{
    table.add("seeds", Family::Creation, Random,
              "prims:inductor_seeds(count, device) -> i64; prims:inductor_seed(device) -> i64",
              [](const Args& args) -> Datum {
                  return Array::typed(DType::I64, args.given("count") ? Dims{args.size("count")} : Dims());
              });
    addSpellings(table, "select", "prims:inductor_lookup_seed(seeds>input, index, !dim=0)");
    addSpellings(table, "rand", "prims:inductor_random(size, seed, mode)");
    addSpellings(table, "randint", "prims:inductor_randint(low, high, size, seed, !integral=True)");
}

/// Those that are ATen's operators under other names, or with other names for their arguments.
void enterSynonyms(Table& table)
{
    for (const char* name :
         {"abs",  "acos",  "acosh", "asin", "asinh",      "atan",       "atanh", "ceil",     "cos",
          "cosh", "erf",   "erfc",  "exp",  "exp2",       "expm1",      "floor", "isfinite", "lgamma",
          "log",  "log10", "log1p", "log2", "reciprocal", "rsqrt",      "sign",  "signbit",  "sin",
          "sinh", "sqrt",  "tan",   "tanh", "trunc",      "bitwise_not"})
        addSpellings(table, name, fmt::format("prims:{}(self)", name));
    for (const char* name : {"atan2", "bitwise_and", "bitwise_or", "bitwise_xor", "eq", "ne", "lt", "le", "gt", "ge",
                             "fmax", "fmin", "fmod", "hypot", "maximum", "minimum", "pow", "remainder"})
        addSpellings(table, name, fmt::format("prims:{}(self, other)", name));
    addSpellings(table, "where", "prims:where(pred>condition, a>input, b>other)");
    addSpellings(table, "amax", "prims:amax(inp>input, dims>dim)");
    addSpellings(table, "amin", "prims:amin(inp>input, dims>dim)");
    addSpellings(table, "flip", "prims:rev(a>input, dims)");
    addSpellings(table, "cat", "prims:cat(tensors, dim)");
    addSpellings(table, "clone",
                 "prims:clone(self, memory_format=None); prims:device_put(a>input, device, non_blocking=False)");
    addSpellings(table, "alias", "prims:view_of(a>input)");
    addSpellings(table, "permute", "prims:transpose(a>input, permutation>dims)");
    addSpellings(table, "squeeze", "prims:squeeze(a>input, dimensions>dim)");
    addSpellings(table, "flatten", "prims:collapse_view(a>input, start>start_dim, end>end_dim)");
    addSpellings(table, "index_put", "prims:_unsafe_index_put(self, indices, values, accumulate=False)");
}

} // namespace

void enterInductor(Table& table)
{
    enterRandomPrimitives(table);
    enterSynonyms(table);
    table.add("max_pool_with_offsets", Family::Pooling, Plain,
              "prims:_low_memory_max_pool_with_offsets|prims:_low_memory_max_pool2d_with_offsets(self, kernel_size, "
              "stride, padding, dilation, ceil_mode) -> ?",
              maxPoolWithOffsets);
    table.add("max_pool_offsets_to_indices", Family::Pooling, Plain,
              "prims:_low_memory_max_pool_offsets_to_indices(self, kernel_size, input_size, stride, padding, dilation) "
              "-> i64; prims:_low_memory_max_pool2d_offsets_to_indices(self, kernel_width>kernel_size, "
              "input_width>input_size, stride, padding, dilation=None, !widths_only=True) -> i64",
              offsetsToIndices);
    table.add("prepare_softmax", Family::Reduction, Plain, "prims:prepare_softmax_online(a>input, dim) -> ?",
              prepareSoftmax);
    table.add("force_stride_order", Family::Layout, MayAlias, "prims:inductor_force_stride_order(input, stride)",
              [](const Args& args) -> Datum {
                  return context().evaluating() ? laidOutLike(contiguous(args.input()), args.integers("stride"))
                                                : args.input();
              });
    table.add("masked_index", Family::Indexing, Plain, "_unsafe_masked_index(self, mask, indices, fill)", maskedIndex);
    table.add("masked_index_add", Family::Indexing, Plain,
              "_unsafe_masked_index_put_accumulate(self, mask, indices, values)", maskedAccumulate);
    table.add("reinterpret_tensor", Family::Layout, View,
              "inductor:_reinterpret_tensor(self, size, stride, offset_increment>storage_offset=0)", reinterpret);
    table.add("mm_plus_mm", Family::Matrix, Plain, "inductor:_mm_plus_mm(a>input, b, c, d)",
              [](const Args& args) -> Datum {
                  return matmul(args.input(), args.tensor("b")) + matmul(args.tensor("c"), args.tensor("d"));
              });
}

} // namespace fuselens::ops
