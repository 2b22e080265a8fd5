// XLA's operators that move elements about.
#include "core/ops/array/checked.h"
#include "core/ops/array/selection.h"
#include "core/ops/operators/hlo.h"

#include <numeric>

namespace fuselens::ops {

namespace {

void requireCount(std::size_t count, int rank, std::string_view what)
{
    if (std::cmp_not_equal(count, rank))
        shapeFault(fmt::format("it has {} {} for {} dimensions", count, what, rank));
}

Ints orderThatSorts(const Ints& keys)
{
    Ints order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::int64_t index) { return keys[index]; });
    return order;
}

Datum broadcastInDim(const Args& args)
{
    const Array input = args.input();
    const Dims dims = args.sizes("shape");
    const Ints axes = args.integers("broadcast_dimensions");
    // A scalar computation that runs on whole arrays may broadcast a scalar to a scalar.
    if (dims.empty() && context().evaluating())
        return input;
    requireCount(axes.size(), input.rank(), "places");
    hlo::requireAxes(axes, dims.size(), "dimensions");
    Dims placed(dims.size(), 1);
    for (int axis = 0; axis < input.rank(); ++axis) {
        // Only StableHLO stretches a dimension of 1.
        const bool stretches = input.dim(axis).is(1) && context().dialect == Dialect::Mlir;
        placed[axes[axis]] = stretches ? 1 : requireEqual(input.dim(axis), dims[axes[axis]], "the extents");
    }
    return expand(reshape(permute(input, orderThatSorts(axes)), placed), dims);
}

/// The same memory under another shape and layout. A layout lists the axes from the fastest to the slowest.
Datum bitcast(const Args& args)
{
    Array input = args.input();
    const Dims dims = args.sizes("shape");
    const DType dtype = args.dtype("dtype", input.dtype());
    if (input.dtype() == DType::Unknown || infoOf(dtype).bits != infoOf(input.dtype()).bits || !args.given("layout")
        || !args.given("operand_layout"))
        unsupported("a bitcast between widths or of tiled memory");
    if (dtype != input.dtype())
        input = hlo::reinterpreted(input, dtype, input.dims());
    if (dims.empty() && args.integers("operand_layout").empty())
        return input; // In a scalar computation, which may be run on whole arrays at once.
    Ints from = args.integers("operand_layout"), to = args.integers("layout");
    requireCount(from.size(), input.rank(), "layout entries");
    requireCount(to.size(), static_cast<int>(dims.size()), "layout entries");
    hlo::requireAxes(to, dims.size(), "its layout");
    std::ranges::reverse(from);
    std::ranges::reverse(to);
    Dims stored;
    for (const std::int64_t axis : to)
        stored.push_back(dims[axis]);
    return permute(reshape(permute(input, from), stored), orderThatSorts(to));
}

/// "{[0:4:2], [1:3]}"
Datum sliceOf(const Args& args)
{
    std::string text;
    for (const char c : args.text("slice")) {
        if (c == ',' || c == ':' || c == '-' || (c >= '0' && c <= '9'))
            text += c == ',' ? 'x' : c == ':' ? '_' : c;
    }
    Array result = args.input();
    const std::vector<Ints> bounds = hlo::numbersByAxis(text, 2, 3);
    requireCount(bounds.size(), result.rank(), "ranges");
    for (int axis = 0; axis < result.rank(); ++axis) {
        const std::int64_t start = bounds[axis][0], limit = bounds[axis][1],
                           step = std::max<std::int64_t>(bounds[axis][2], 1);
        if (start < 0 || limit < start || (result.dim(axis).isNumber() && limit > result.dim(axis).number()))
            shapeFault(
                fmt::format("[{}:{}] does not lie within the extent {}", start, limit, toString(result.dim(axis))));
        result = stepped(result, axis, start, (limit - start + step - 1) / step, step);
    }
    return result;
}

/// A start that would take the slice out of the array is moved back in.
Array clampedSlice(Array array, const Arrays& starts, const Dims& sizes)
{
    requireCount(sizes.size(), array.rank(), "sizes");
    requireCount(starts.size(), array.rank(), "starts");
    for (int axis = 0; axis < array.rank(); ++axis) {
        requireRank(starts[axis], "a start", 0, 0);
        const Dim room = array.dim(axis) - sizes[axis];
        if (room.isNumber() && room.number() < 0)
            shapeFault(
                fmt::format("a slice of {} does not fit in {}", toString(sizes[axis]), toString(array.dim(axis))));
        if (!starts[axis].hasNumbers())
            array = array.withoutCells();
        const std::int64_t start =
            array.hasCells() ? std::clamp<std::int64_t>(starts[axis].integers().front(), 0, room.number()) : 0;
        array = stepped(array, axis, start, sizes[axis], 1);
    }
    return array;
}

Datum updateSlice(const Args& args)
{
    const Array update = args.tensor("update"), result = copyOf(args.input());
    const Array place = clampedSlice(result, args.tensors("starts"), update.dims());
    if (!place.hasNumbers() || !update.hasNumbers())
        return result.withoutCells();
    assign(place, update);
    return result;
}

Datum pad(const Args& args)
{
    const std::vector<Ints> amounts = hlo::numbersByAxis(args.text("padding"), 2, 3);
    requireCount(amounts.size(), args.input().rank(), "paddings");
    requireRank(args.tensor("value"), "the padding value", 0, 0);
    std::array<Ints, 3> columns;
    for (const Ints& axis : amounts) {
        for (std::size_t column = 0; column < columns.size(); ++column)
            columns[column].push_back(axis[column]);
    }
    const Array input = args.tensor("value").hasNumbers() ? args.input() : args.input().withoutCells();
    return hlo::dilatedAndPadded(input, columns[0], columns[1], columns[2], args.tensor("value"));
}

/// How gather reads an operand, and scatter writes one: each index vector starts a window.
class Windows {
public:
    Windows(const Args& args, Dims operand)
        : operand_(std::move(operand)), windowAxes_(args.integers("window_dims")), starts_(args.integers("index_map")),
          operandBatch_(args.integers("operand_batch")), indexBatch_(args.integers("indices_batch"))
    {
        const Ints collapsed = args.integers("collapsed");
        for (const Ints& axes : {collapsed, starts_, operandBatch_})
            hlo::requireAxes(axes, operand_.size(), "it");
        spanned_ = hlo::otherAxes(static_cast<int>(operand_.size()), collapsed, operandBatch_);
        indices_ = args.tensor("indices");
        if (isFloat(indices_.dtype()))
            dtypeFault("its indices are floats");
        const std::int64_t vectorAxis = args.integer("index_vector_dim");
        hlo::requireAxes(indexBatch_, indices_.dims().size(), "its batch");
        indices_ = vectorAxis == indices_.rank() ? unsqueeze(indices_, -1) : moveAxis(indices_, vectorAxis, -1);
        for (std::int64_t& axis : indexBatch_)
            axis -= axis > vectorAxis ? 1 : 0;
        requireEqual(indices_.dim(-1), std::ssize(starts_), "the lengths of an index vector");
        requireCount(windowAxes_.size(), static_cast<int>(spanned_.size()), "window dimensions");
        requireCount(indexBatch_.size(), static_cast<int>(operandBatch_.size()), "batch dimensions");
        const int rank = indices_.rank() - 1 + static_cast<int>(windowAxes_.size());
        hlo::requireAxes(windowAxes_, rank, "its window");
        hlo::requireAxes(indexBatch_, indices_.dims().size() - 1, "its batch");
        batchAxes_ = hlo::otherAxes(rank, windowAxes_);
    }

    bool hasIndices() const { return indices_.hasNumbers(); }

    /// Of what is gathered or scattered, given the size of a window along each axis of the operand.
    Dims dimsFor(const Dims& sizes) const
    {
        requireCount(sizes.size(), static_cast<int>(operand_.size()), "sizes");
        for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
            if (const Dim room = operand_[axis] - sizes[axis]; room.isNumber() && room.number() < 0)
                shapeFault("its window is larger than its operand");
        }
        Dims dims(windowAxes_.size() + batchAxes_.size());
        for (std::size_t i = 0; i < windowAxes_.size(); ++i)
            dims[windowAxes_[i]] = sizes[spanned_[i]];
        for (std::size_t i = 0; i < batchAxes_.size(); ++i)
            dims[batchAxes_[i]] = indices_.dims()[i];
        return dims;
    }

    Dims sizesOf(const Array& updates) const
    {
        requireCount(windowAxes_.size() + batchAxes_.size(), updates.rank(), "dimensions");
        Dims sizes(operand_.size(), 1);
        for (std::size_t i = 0; i < windowAxes_.size(); ++i)
            sizes[spanned_[i]] = updates.dim(windowAxes_[i]);
        return sizes;
    }

    /// Each element's row-major place in the operand. A window that overhangs is moved in, or else gets -1.
    Ints places(const Dims& windowSizes, bool clamps) const
    {
        const Ints shape = numbersOf(operand_), sizes = numbersOf(windowSizes), strides = contiguousStrides(shape);
        const Ints vectors = indices_.integers(), vectorStrides = contiguousStrides(indices_.shape());
        const Array reserved = Array::blank(DType::I64, dimsFor(windowSizes));
        Ints found;
        hlo::forEachIndex(reserved.shape(), [&](const Ints& index) {
            std::int64_t vector = 0, place = 0;
            bool overhangs = false;
            for (std::size_t i = 0; i < batchAxes_.size(); ++i)
                vector += index[batchAxes_[i]] * vectorStrides[i];
            for (std::size_t i = 0; i < starts_.size(); ++i) {
                const std::int64_t axis = starts_[i], start = vectors[vector + i];
                const std::int64_t within = std::clamp<std::int64_t>(start, 0, shape[axis] - sizes[axis]);
                overhangs = overhangs || within != start;
                place += within * strides[axis];
            }
            for (std::size_t i = 0; i < operandBatch_.size(); ++i)
                place += index[batchAxes_[indexBatch_[i]]] * strides[operandBatch_[i]];
            for (std::size_t i = 0; i < windowAxes_.size(); ++i)
                place += index[windowAxes_[i]] * strides[spanned_[i]];
            found.push_back(overhangs && !clamps ? -1 : place);
        });
        return found;
    }

private:
    Dims operand_;
    Array indices_;
    Ints windowAxes_, starts_, operandBatch_, indexBatch_, spanned_, batchAxes_;
};

Datum gather(const Args& args)
{
    const Array input = args.input();
    const Windows windows(args, input.dims());
    const Dims dims = windows.dimsFor(args.sizes("slice_sizes"));
    if (!input.hasNumbers() || !windows.hasIndices())
        return Array::typed(input.dtype(), dims);
    return take(reshape(input, {input.count()}),
                {Array::of(DType::I64, dims, windows.places(args.sizes("slice_sizes"), true))});
}

Datum scatter(const Args& given)
{
    const Arrays all = given.tensors("operands");
    if (all.size() < 3 || all.size() % 2 == 0)
        conventionFault("it takes some arrays, indices, and an update for each array");
    const auto count = std::ssize(all) / 2;
    Data arguments = given.all();
    arguments[given.call().signature()->indexOf("indices")] = all[count];
    const Args args(given.call(), std::move(arguments), given.machine());
    const Arrays updates(all.begin() + count + 1, all.end());
    const Windows windows(args, all.front().dims());
    const Dims sizes = windows.sizesOf(updates.front());
    Arrays results, flat;
    for (std::ptrdiff_t index = 0; index < count; ++index) {
        hlo::requireSameShape(updates[index], Array::typed(DType::Unknown, windows.dimsFor(sizes)));
        results.push_back(context().evaluating() ? copyOf(all[index]) : all[index].withoutCells());
        flat.push_back(reshape(results.back(), {results.back().count()}));
    }
    if (context().evaluating()) {
        hlo::combineAt(args, 0, flat, windows.places(sizes, false), updates);
    } else {
        std::ranges::copy(updates, std::back_inserter(flat));
        hlo::inferBody(args, 0, flat, results.size());
    }
    return hlo::packed(args, results);
}

Datum element(const Args& args)
{
    if (args["input"].isTensor())
        conventionFault("its operand is no tuple");
    const Data& items = args["input"].items();
    if (args.integer("index") < 0 || args.integer("index") >= std::ssize(items))
        shapeFault(fmt::format("a tuple of {} has no element {}", items.size(), args.integer("index")));
    return items[args.integer("index")];
}

} // namespace

void enterHloLayout(Table& table)
{
    const auto add = [&](const char* name, Trait traits, const char* signature, Rule rule) {
        table.add(name, Family::Layout, traits, signature, rule);
    };
    add("broadcast_in_dim", View, "hlo:broadcast(self / dimensions>broadcast_dimensions=[], shape)", broadcastInDim);
    add("bitcast", View, "hlo:bitcast(self / shape, dtype, layout=None, operand_layout=None)", bitcast);
    add("reshape", View, "hlo:reshape(self / shape)",
        [](const Args& args) -> Datum { return reshape(args.input(), args.sizes("shape")); });
    add("permute", View, "hlo:transpose(self / dimensions>dims)",
        [](const Args& args) -> Datum { return permute(args.input(), args.integers("dims")); });
    add("clone", Plain, "hlo:copy(self)", identityRule);
    add("strided_slice", View, "hlo:slice(self / slice)", sliceOf);
    add("dynamic_slice", Plain, "hlo:dynamic_slice(self, **starts / dynamic_slice_sizes>sizes)",
        [](const Args& args) -> Datum {
            return clampedSlice(args.input(), args.tensors("starts"), args.sizes("sizes"));
        });
    add("dynamic_update_slice", Plain, "hlo:dynamic_update_slice(self~, update~, **starts)", updateSlice);
    add("pad_with_interior", Plain, "hlo:pad(self~, value~ / padding=None)", pad);
    add("cat", Plain, "hlo:concatenate(**tensors~ / dimensions>dim)", [](const Args& args) -> Datum {
        return concatenate(args.tensors("tensors"), itemAt(args.integers("dim"), 0, "dimension"));
    });
    add("flip", Plain, "hlo:reverse(self / dimensions>dims)", [](const Args& args) -> Datum {
        Array result = args.input();
        hlo::requireAxes(args.integers("dims"), result.dims().size(), "dimensions");
        for (const std::int64_t axis : args.integers("dims"))
            result = flip(result, axis);
        return result;
    });
    table.add("iota", Family::Creation, Plain, "hlo:iota(/ iota_dimension, shape, dtype)",
              [](const Args& args) -> Datum {
                  const Dims dims = args.sizes("shape");
                  const std::int64_t axis = args.integer("iota_dimension");
                  hlo::requireAxes({axis}, dims.size(), "iota_dimension");
                  const Array line = cast(iota(dims[axis]), args.dtype("dtype", DType::Unknown));
                  return expand(along(line, static_cast<int>(axis), static_cast<int>(dims.size())), dims);
              });
    table.add("gather_windows", Family::Indexing, Plain,
              "hlo:gather(self, indices / offset_dims>window_dims=[], collapsed_slice_dims>collapsed=[], "
              "start_index_map>index_map=[], operand_batching_dims>operand_batch=[], "
              "start_indices_batching_dims>indices_batch=[], index_vector_dim=0, slice_sizes)",
              gather);
    table.add("scatter_windows", Family::Indexing, Plain,
              "hlo:scatter(**operands / update_window_dims>window_dims=[], inserted_window_dims>collapsed=[], "
              "scatter_dims_to_operand_dims>index_map=[], input_batching_dims>operand_batch=[], "
              "scatter_indices_batching_dims>indices_batch=[], index_vector_dim=0, !indices=None)",
              scatter);
    table.add("tuple", Family::Structure, Container | Bookkeeping, "hlo:tuple(**items)",
              [](const Args& args) { return Datum::list(args["items"].items()); });
    table.add("getitem", Family::Structure, Container | Bookkeeping, "hlo:get_tuple_element(self / index)", element);
    table.add("barrier", Family::Structure, Container | Bookkeeping, "hlo:opt_barrier(**operands)",
              [](const Args& args) { return Datum::results(args["operands"].items()); });
}

} // namespace fuselens::ops
