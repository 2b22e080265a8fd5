// Pooling, its gradients, and the operators that fold and unfold windows.
#include "core/ops/array/checked.h"
#include "core/ops/open_settings.h"
#include "core/ops/operators/rules.h"
#include "core/ops/operators/spatial.h"
#include "core/ops/refusals.h"

#include <utility>

namespace fuselens::ops {

namespace {

int pooledRank(const Args& args)
{
    return static_cast<int>(args.given("rank") ? args.integer("rank") : std::ssize(args.sizes("kernel_size")));
}

Window poolingWindow(const Args& args, const Array& input)
{
    const int rank = pooledRank(args);
    requireRank(input, "the input", rank + (args.isOnnx() ? 2 : 1), rank + 2);
    const Ints kernel = args.perAxis("kernel_size", rank, 1);
    Window window = windowFrom(args, input, dimsOf(kernel), args.isOnnx() ? Ints() : kernel);
    for (int axis = 0; axis < rank && !args.isOnnx(); ++axis) {
        if (window.before[axis].isNumber() && window.before[axis].code() > window.span(axis).number() / 2)
            shapeFault("the padding is more than half of the window");
    }
    return window;
}

Ints lastAxes(int count)
{
    Ints axes;
    for (int axis = -count; axis < 0; ++axis)
        axes.push_back(axis);
    return axes;
}

/// The flat position of each cell within the last `rank` axes of `input`.
Array positionsIn(const Array& input, int rank)
{
    const Dims dims(input.dims().end() - rank, input.dims().end());
    return reshape(iota(product(dims)), dims);
}

/// Adds each value into a zeroed array like `model`, at its position within the last `rank` axes.
Array scatteredInto(const Array& model, int rank, const Array& positions, const Array& values)
{
    if (lacksNumbers(values))
        return Array::typed(values.dtype(), model.dims());
    const Array result = Array::blank(values.dtype(), model.dims());
    const int leading = model.rank() - rank;
    const Array target = flatten(result, leading);
    put(target, perCell(target, -1, flatten(expand(positions, values.dims()), leading)), flatten(values, leading),
        &cell::add);
    return result;
}

bool wantsIndices(const Args& args)
{
    return args.flag("return_indices") || args.resultCount() > 1;
}

Datum maxPool(const Args& args)
{
    const Array input = args.input();
    const Window window = poolingWindow(args, input);
    const int rank = window.rank();
    const Array lowest = isFloat(input.dtype())
        ? -infinity
        : (input.dtype() == DType::U8 ? 0 : -std::exp2(infoOf(input.dtype()).bits - 1));
    const Array windows = windowsOf(input, window, lowest);
    const Array values = amax(windows, lastAxes(rank), false);
    if (!wantsIndices(args))
        return values;
    // ONNX counts positions through the whole tensor, and PyTorch within each plane.
    Array positions = positionsIn(input, args.isOnnx() ? input.rank() : rank);
    if (args.flag("storage_order") && rank != 2)
        unsupported("column-major indices other than in two dimensions");
    if (args.flag("storage_order"))
        positions = transpose(positionsIn(transpose(input, -1, -2), input.rank()), -1, -2);
    const Array candidates = flatten(expand(windowsOf(positions, window, 0), windows.dims()), -rank);
    const Array winners = argExtreme(flatten(windows, -rank), -1, true);
    return Datum::results({values, select(take(candidates, perCell(candidates, -1, winners)), -1, 0)});
}

/// How many cells each window averages.
Array windowCounts(const Args& args, const Array& input, Window window)
{
    if (args.given("divisor_override"))
        return args.tensor("divisor_override");
    Array ones = full({input.dims().end() - window.rank(), input.dims().end()}, 1, DType::F32);
    const Dims places = window.places(input);
    if (std::ranges::count(window.before, 0) < window.rank())
        requireShown(args, "count_include_pad");
    if (!isOpen(args, "count_include_pad") && args.flag("count_include_pad")) {
        ones = padded(ones, window.before, window.after, 1);
        window.before = window.after = Dims(window.kernel.size(), 0);
    }
    Array counts = sum(windowsOf(ones, window, 0), lastAxes(window.rank()), false);
    for (int axis = 0; axis < window.rank(); ++axis)
        counts = narrow(counts, axis, 0, places[axis]);
    return counts;
}

Datum averagePool(const Args& args)
{
    const Array input = args.input();
    const Window window = poolingWindow(args, input);
    if (isOpen(args, "ceil_mode")) {
        Window overhanging = window;
        overhanging.ceil = true;
        if (overhanging.places(input) != window.places(input)) {
            requireShown(args, "ceil_mode");
            Dims dims = input.dims();
            std::fill(dims.end() - window.rank(), dims.end(), Dim());
            countFlops(Dim());
            return Array::typed(input.dtype(), dims);
        }
    }
    const Array totals = sum(windowsOf(widened(input), window, 0), lastAxes(window.rank()), false);
    return cast(lacksNumbers(input) ? totals : totals / windowCounts(args, input, window), input.dtype());
}

Datum averagePoolBackward(const Args& args)
{
    const Array input = args.input();
    if (lacksNumbers(input))
        return input;
    const Window window = poolingWindow(args, input);
    const Array positions = windowsOf(positionsIn(input, window.rank()), window, -1);
    Array shares = args.tensor("grad_output") / windowCounts(args, input, window);
    for (int axis = 0; axis < window.rank(); ++axis)
        shares = unsqueeze(shares, -1);
    return cast(scatteredInto(input, window.rank(), positions, where(positions >= 0, shares, 0)), input.dtype());
}

Datum lpPool(const Args& args)
{
    const Array input = args.input();
    const double order = args.number("p");
    const Array powers = mapCells(cell::power, abs(input), order);
    const Array totals = args.given("kernel_size")
        ? sum(windowsOf(powers, poolingWindow(args, input), 0), lastAxes(pooledRank(args)), false)
        : sum(powers, axesFrom(input, 2), true);
    return mapCells(cell::power, totals, 1 / order);
}

/// The shape that adaptive pooling gives. A size of None keeps the extent.
Dims adaptedDims(const Args& args, const Array& input)
{
    const int rank = pooledRank(args);
    requireRank(input, "the input", rank + 1, rank + 2);
    const Datum& sizes = args["output_size"];
    if (sizes.isSequence() && sizes.items().size() != 1)
        requireEqual(std::ssize(sizes.items()), rank, "the numbers of sizes and of dimensions");
    Dims dims = input.dims();
    for (std::size_t i = 0; i < static_cast<std::size_t>(rank); ++i) {
        const Datum& size = sizes.isSequence() ? sizes.items()[std::min(i, sizes.items().size() - 1)] : sizes;
        if (sizes.isUnknown() || sizes.kind() == Datum::Kind::OpenList)
            dims[dims.size() - rank + i] = Dim();
        else if (!size.isNone())
            dims[dims.size() - rank + i] = size.size();
    }
    return dims;
}

/// Calls `visit` with the start and the length of each of `count` nearly equal stretches of an extent.
void forEachStretch(Dim extent, Dim count, const std::function<void(std::int64_t index, Dim start, Dim length)>& visit)
{
    for (std::int64_t i = 0; i < count.number(); ++i) {
        const Dim start = floorDivide(extent * i, count);
        visit(i, start, ceilDivide(extent * (i + 1), count) - start);
    }
}

Datum adaptivePool(const Args& args)
{
    const bool isMax = args.call().name().find("max") != std::string_view::npos;
    Array values = args.input();
    const Dims dims = adaptedDims(args, values);
    const bool indexed = isMax && wantsIndices(args);
    Array positions =
        indexed ? expand(positionsIn(values, static_cast<int>(args.integer("rank"))), values.dims()) : Array();
    if (lacksNumbers(values)) {
        countFlops(values.count());
        values = Array::typed(values.dtype(), dims);
        positions = Array::typed(DType::I64, dims);
    }
    for (int axis = values.rank() - 1; axis >= 0; --axis) {
        if (dims[axis] == values.dim(axis))
            continue;
        Arrays pieces, places;
        forEachStretch(values.dim(axis), dims[axis], [&](std::int64_t, Dim start, Dim length) {
            const Array stretch = narrow(values, axis, start, length);
            pieces.push_back(isMax ? amax(stretch, {axis}, true) : mean(stretch, {axis}, true));
            if (indexed)
                places.push_back(
                    take(positions, perCell(positions, axis, argExtreme(stretch, axis, true) + start.code())));
        });
        values = concatenate(pieces, axis);
        positions = indexed ? concatenate(places, axis) : positions;
    }
    return indexed ? Datum::results({values, copyOf(positions)}) : values;
}

Datum adaptivePoolBackward(const Args& args)
{
    const Array input = args.input();
    Array gradient = args.tensor("grad_output");
    for (int axis = 0; axis < input.rank() && !lacksNumbers(input); ++axis) {
        Dims dims = gradient.dims();
        if (std::exchange(itemAt(dims, axis, "dimension"), input.dim(axis)) == input.dim(axis))
            continue;
        const Array spread = Array::blank(gradient.dtype(), dims);
        forEachStretch(input.dim(axis), gradient.dim(axis), [&](std::int64_t i, Dim start, Dim length) {
            const Array stretch = narrow(spread, axis, start, length);
            assign(stretch, stretch + narrow(gradient, axis, i, 1) / length.code());
        });
        gradient = spread;
    }
    return lacksNumbers(input) ? input : gradient;
}

Datum maxUnpool(const Args& args)
{
    const Array input = args.input();
    const int leading = input.rank() - pooledRank(args);
    requireRank(input, "the input", pooledRank(args) + 1, pooledRank(args) + 2);
    Dims dims(input.dims().begin(), input.dims().begin() + leading);
    std::ranges::copy(args.sizes("output_size"), std::back_inserter(dims));
    const Array result = Array::blank(input.dtype(), dims, context().evaluating());
    const Array target = flatten(result, leading);
    put(target, perCell(target, -1, flatten(unsignedIndices(args, args.tensor("indices")), leading)),
        flatten(input, leading));
    return result;
}

Datum imageToColumns(const Args& args)
{
    const Array input = args.input();
    const Window window = windowFrom(args, input, dimsOf(args.perAxis("kernel_size", 2, 1)));
    const Array windows = flatten(flatten(windowsOf(input, window, 0), -2), -3, -2);
    return flatten(transpose(windows, -1, -2), -3, -2);
}

Datum columnsToImage(const Args& args)
{
    const int rank = pooledRank(args);
    const Array plane = Array::typed(DType::I64, dimsOf(args.perAxis("output_size", rank, 1)));
    const Window window = windowFrom(args, plane, dimsOf(args.perAxis("kernel_size", rank, 1)));
    const Array columns = transpose(unflatten(args.input(), -2, {-1, product(window.kernel)}), -1, -2);
    const Array positions =
        reshape(windowsOf(positionsIn(plane, rank), window, -1), {columns.dim(-2), columns.dim(-1)});
    Dims dims(columns.dims().begin(), columns.dims().end() - 2);
    dims.insert(dims.end(), plane.dims().begin(), plane.dims().end());
    return scatteredInto(Array::typed(columns.dtype(), dims), rank, positions, where(positions >= 0, columns, 0));
}

Refinement refinePool(const Call& call)
{
    static constexpr std::string_view names[2][4] = {{"avg_pool", "avg_pool1d", "avg_pool2d", "avg_pool3d"},
                                                     {"max_pool", "max_pool1d", "max_pool2d", "max_pool3d"}};
    const std::size_t rank = call.integers("kernel_size").value_or(Ints()).size();
    return {.name = names[call.is("max_pool") ? 1 : 0][rank <= 3 ? rank : 0]};
}

void enterRank(Table& table, int rank)
{
    const auto add = [&](std::string_view stem, std::string_view signatures, Rule rule) {
        table.add(fmt::format(fmt::runtime(stem), rank), Family::Pooling, Plain,
                  fmt::format(fmt::runtime(signatures), rank), rule);
    };
    add("max_pool{}d",
        "max_pool{0}d(self, kernel_size, stride=[], padding=0, dilation=1, ceil_mode=False, !rank={0});"
        "max_pool{0}d_with_indices(self, kernel_size, stride=[], padding=0, dilation=1, ceil_mode=False, "
        "!return_indices=True, !rank={0}) -> ?;"
        "F:max_pool{0}d|F:_max_pool{0}d(input, kernel_size, stride=None, padding=0, dilation=1, ceil_mode=False, "
        "return_indices=False, !rank={0});"
        "F:max_pool{0}d_with_indices(input, kernel_size, stride=None, padding=0, dilation=1, ceil_mode=False, "
        "return_indices=True, !rank={0}) -> ?;"
        "np:maxpool{0}d(self, kernel_shape>kernel_size, strides>stride=1, pads=None, dilations>dilation=1, "
        "ceil_mode=False, !rank={0});"
        "nn:MaxPool{0}d(self / kernel_size, stride=None, padding=0, dilation=1, return_indices=False, ceil_mode=False, "
        "!rank={0})",
        maxPool);
    add("avg_pool{}d",
        "avg_pool{0}d(self, kernel_size, stride=[], padding=0, ceil_mode=False, count_include_pad=True, "
        "divisor_override=None, !rank={0});"
        "nn:AvgPool{0}d(self / kernel_size, stride=None, padding=0, ceil_mode='?', count_include_pad='?', "
        "divisor_override=None, !rank={0})",
        averagePool);
    add("adaptive_avg_pool{}d",
        "adaptive_avg_pool{0}d|_adaptive_avg_pool{0}d(self, output_size, !rank={0}); nn:AdaptiveAvgPool{0}d(self / "
        "output_size, !rank={0})",
        adaptivePool);
    add("adaptive_max_pool{}d",
        "adaptive_max_pool{0}d(self, output_size, !return_indices=True, !rank={0}) -> ?;"
        "F:adaptive_max_pool{0}d(input, output_size, return_indices=False, !rank={0});"
        "nn:AdaptiveMaxPool{0}d(self / output_size, return_indices=False, !rank={0})",
        adaptivePool);
    if (rank == 1)
        return;
    add("max_unpool{}d",
        rank == 2 ? "max_unpool2d(self, indices, output_size, !rank=2)"
                  : "max_unpool3d(self, indices, output_size, stride, padding, !rank=3)",
        maxUnpool);
    add("max_pool{}d_backward",
        "max_pool{0}d_with_indices_backward(grad_output, self, kernel_size, stride, padding, dilation, ceil_mode, "
        "indices, !rank={0})",
        [](const Args& args) -> Datum {
            return scatteredInto(args.input(), pooledRank(args), args.tensor("indices"), args.tensor("grad_output"));
        });
    add("avg_pool{}d_backward",
        "avg_pool{0}d_backward(grad_output, self, kernel_size, stride, padding, ceil_mode, count_include_pad, "
        "divisor_override, !rank={0})",
        averagePoolBackward);
    add("adaptive_avg_pool{}d_backward", "_adaptive_avg_pool{0}d_backward(grad_output, self)", adaptivePoolBackward);
}

} // namespace

void enterPooling(Table& table)
{
    for (const int rank : {1, 2, 3})
        enterRank(table, rank);
    const auto add = [&](const char* name, const std::string& signatures, Rule rule, Refine refine = nullptr) {
        table.add(name, Family::Pooling, Plain, signatures, rule, refine);
    };
    const std::string window = "self / kernel_shape>kernel_size, strides>stride=None, pads=None, auto_pad=None, "
                               "dilations>dilation=None, ceil_mode=0";
    add("max_pool", "onnx:MaxPool(" + window + ", storage_order=0)", maxPool, refinePool);
    add("avg_pool", "onnx:AveragePool(" + window + ", count_include_pad=0)", averagePool, refinePool);
    add("lp_pool", "onnx:LpPool(" + window + ", p=2); onnx:GlobalLpPool(self / p=2)", lpPool);
    add("global_avg_pool", "onnx:GlobalAveragePool(self)",
        [](const Args& args) -> Datum { return mean(args.input(), axesFrom(args.input(), 2), true); });
    add("global_max_pool", "onnx:GlobalMaxPool(self)",
        [](const Args& args) -> Datum { return amax(args.input(), axesFrom(args.input(), 2), true); });
    table.add("im2col", Family::Layout, Plain,
              "im2col(self, kernel_size, dilation, padding, stride); F:unfold(input, kernel_size, dilation=1, "
              "padding=0, stride=1);"
              "nn:Unfold(self / kernel_size, dilation=1, padding=0, stride=1)",
              imageToColumns);
    table.add("col2im", Family::Layout, Plain,
              "col2im(self, output_size, kernel_size, dilation, padding, stride, !rank=2);"
              "F:fold(input, output_size, kernel_size, dilation=1, padding=0, stride=1, !rank=2);"
              "nn:Fold(self / output_size, kernel_size, dilation=1, padding=0, stride=1, !rank=2);"
              "onnx:Col2Im(self, output_size, kernel_size / dilations>dilation=None, pads=None, strides>stride=None)",
              columnsToImage);
}

} // namespace fuselens::ops
