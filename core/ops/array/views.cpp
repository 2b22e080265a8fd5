// The part of layout.h that shares cells.
#include "core/ops/array/checked.h"
#include "core/ops/array/layout.h"
#include "core/ops/array/memory_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace fuselens::ops {

namespace {

/// Fills in a -1, and faults unless `dims` then hold `count` cells.
void resolve(Dims& dims, Dim count)
{
    const auto misfit = [&] {
        shapeFault(fmt::format("{} elements do not fit the shape {}", toString(count), toString(dims)));
    };
    const auto open = std::ranges::find(dims, -1);
    if (open == dims.end()) {
        if (differ(product(dims), count))
            misfit();
        return;
    }
    if (std::ranges::count(dims, -1) > 1)
        shapeFault("only one extent can be -1");
    const Dim rest = product(dims) * -1;
    if (rest.is(0) || (rest.isNumber() && count.isNumber() && count.code() % rest.code() != 0))
        misfit();
    *open = floorDivide(count, rest);
}

/// A bound of a slice, counted from the start and brought within [lowest, highest].
Dim clampedBound(Dim bound, Dim extent, Dim lowest, Dim highest)
{
    constexpr std::int64_t endless = (std::int64_t{1} << 31) - 1;
    if (bound.isNumber() && extent.isNumber())
        return std::clamp(bound.code() < 0 ? bound.code() + extent.code() : bound.code(), lowest.code(),
                          highest.code());
    if (!bound.isNumber()) {
        const Dim within = least(bound, highest);
        return within.isUnknown() && !extent.isNumber() ? Dim() : surer(within, bound);
    }
    if (bound.code() >= endless || bound.code() <= -endless)
        return bound.code() > 0 ? highest : lowest;
    // A symbolic extent is at least 2, as torch.export takes it to be; a bound beyond that may or may not be clamped.
    if (bound.code() > 2 || bound.code() < -2)
        return {};
    return bound.code() < 0 ? bound + extent : bound;
}

} // namespace

void requireRank(const Array& array, std::string_view what, int lowest, int highest)
{
    if (!array.isRanked() || (array.rank() >= lowest && array.rank() <= highest))
        return;
    const bool tooLow = array.rank() < lowest;
    const char* bound = tooLow ? "at least " : "at most ";
    shapeFault(fmt::format("{} must have rank {}{}, not {}", what, lowest == highest ? "" : bound,
                           tooLow ? lowest : highest, array.rank()));
}

Dim requireEqual(Dim a, Dim b, std::string_view what)
{
    if (differ(a, b))
        shapeFault(fmt::format("{} {} and {} differ", what, a.code(), b.code()));
    return surer(a, b);
}

void requireSameDType(const Array& a, const Array& b)
{
    if (a.dtype() != b.dtype() && a.dtype() != DType::Unknown && b.dtype() != DType::Unknown)
        dtypeFault(fmt::format("the dtypes {} and {} differ", infoOf(a.dtype()).name, infoOf(b.dtype()).name));
}

Dims broadcast(const Dims& a, const Dims& b)
{
    const Dims& shorter = a.size() < b.size() ? a : b;
    Dims dims = a.size() < b.size() ? b : a;
    for (std::size_t i = 0; i < shorter.size(); ++i) {
        Dim& dim = dims[dims.size() - shorter.size() + i];
        const Dim other = shorter[i];
        if (other.is(1) || other == dim)
            continue;
        if (!dim.is(1) && differ(dim, other))
            shapeFault(fmt::format("the shapes {} and {} do not broadcast", toString(a), toString(b)));
        dim = dim.is(1) ? other : surer(dim, other);
    }
    return dims;
}

Array expand(const Array& array, const Dims& dims)
{
    if (!array.isRanked())
        return Array::typed(array.dtype(), dims);
    const int added = static_cast<int>(dims.size()) - array.rank();
    Ints strides(array.hasCells() ? dims.size() : 0);
    bool fits = added >= 0;
    for (int axis = 0; fits && axis < array.rank(); ++axis) {
        const Dim extent = array.dims()[axis];
        fits = extent.is(1) || !differ(extent, dims[axis + added]);
        if (array.hasCells() && (!extent.is(1) || dims[axis + added].is(1)))
            strides[axis + added] = array.strides()[axis];
    }
    if (!fits)
        shapeFault(fmt::format("the shape {} does not broadcast to {}", toString(array.dims()), toString(dims)));
    return array.view(dims, std::move(strides), array.offset());
}

Array permute(const Array& array, const Ints& order)
{
    if (!array.isRanked())
        return Array::typed(array.dtype(), Dims(order.size()));
    if (std::ssize(order) != array.rank())
        shapeFault(fmt::format("the order {} does not fit a tensor of rank {}", toString(dimsOf(order)), array.rank()));
    Dims dims(order.size());
    Ints strides(array.strides().size());
    for (std::size_t i = 0; i < order.size(); ++i) {
        const int axis = array.axis(order[i]);
        if (std::any_of(order.begin(), order.begin() + i,
                        [&](std::int64_t other) { return array.axis(other) == axis; }))
            shapeFault(fmt::format("the order {} repeats a dimension", toString(dimsOf(order))));
        dims[i] = array.dims()[axis];
        if (array.hasCells())
            strides[i] = array.strides()[axis];
    }
    return array.view(std::move(dims), std::move(strides), array.offset());
}

Array transpose(const Array& array, std::int64_t a, std::int64_t b)
{
    if (array.axis(a) == array.axis(b))
        return array;
    Ints order(array.dims().size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[array.axis(a)], order[array.axis(b)]);
    return permute(array, order);
}

Array moveAxis(const Array& array, std::int64_t from, std::int64_t to)
{
    if (array.axis(from) == array.axis(to))
        return array;
    Ints order(array.dims().size());
    std::iota(order.begin(), order.end(), 0);
    order.erase(order.begin() + array.axis(from));
    order.insert(order.begin() + array.axis(to), array.axis(from));
    return permute(array, order);
}

Array reshape(const Array& array, Dims dims)
{
    resolve(dims, array.isRanked() ? array.count() : Dim());
    if (!array.hasCells() || !std::ranges::all_of(dims, &Dim::isNumber) || product(dims) != array.count())
        return Array::typed(array.dtype(), std::move(dims));
    const Ints shape = numbersOf(dims);
    if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < 0; }))
        return Array::typed(array.dtype(), std::move(dims));
    if (std::optional<Ints> strides = viewStrides(array.shape(), array.strides(), shape))
        return array.view(std::move(dims), std::move(*strides), array.offset());
    return copyOf(array).view(std::move(dims), contiguousStrides(shape), 0);
}

Array flatten(const Array& array, std::int64_t first, std::int64_t last)
{
    const int from = array.axis(first);
    const int to = array.axis(last);
    if (array.rank() == 0)
        return reshape(array, {1});
    if (from > to)
        shapeFault(fmt::format("the dimension {} comes after {}", first, last));
    Dims dims = array.dims();
    dims[from] = product(dims, from, to + 1);
    dims.erase(dims.begin() + from + 1, dims.begin() + to + 1);
    return reshape(array, std::move(dims));
}

Array unflatten(const Array& array, std::int64_t axis, Dims parts)
{
    resolve(parts, array.dim(axis));
    Dims dims = array.dims();
    dims.insert(dims.erase(dims.begin() + array.axis(axis)), parts.begin(), parts.end());
    return reshape(array, std::move(dims));
}

Array unsqueeze(const Array& array, std::int64_t axis)
{
    if (!array.isRanked())
        return array;
    const int at = array.axis(axis, 1);
    Dims dims = array.dims();
    dims.insert(dims.begin() + at, 1);
    Ints strides = array.strides();
    if (array.hasCells())
        strides.insert(strides.begin() + at, at < array.rank() ? strides[at] * array.dims()[at].code() : 1);
    return array.view(std::move(dims), std::move(strides), array.offset());
}

Array along(const Array& vector, int axis, int rank)
{
    Dims dims(static_cast<std::size_t>(rank), 1);
    itemAt(dims, axis, "dimension") = vector.isRanked() ? vector.count() : Dim();
    return reshape(vector, std::move(dims));
}

Array stepped(const Array& array, int axis, Dim start, Dim length, std::int64_t step)
{
    Dims dims = array.dims();
    dims[axis] = length;
    if (!array.hasCells() || !start.isNumber())
        return Array::typed(array.dtype(), std::move(dims));
    Ints strides = array.strides();
    const std::int64_t offset = array.offset() + (length.is(0) ? 0 : start.code() * strides[axis]);
    // A step may be far longer than the tensor, where it picks one element at most.
    if (const Dim stride = Dim(strides[axis]) * step; stride.isNumber() && std::abs(step) <= array.storage().count())
        strides[axis] = stride.code();
    return array.view(std::move(dims), std::move(strides), offset);
}

Array narrow(const Array& array, std::int64_t axis, Dim start, Dim length)
{
    const Dim extent = array.dim(axis);
    if (start.isNumber() && start.code() < 0)
        start = start + extent;
    const Dim spare = extent - start - length;
    const bool allNumbers = extent.isNumber() && start.isNumber() && length.isNumber();
    if (allNumbers && (start.code() < 0 || !spare.isNumber() || spare.code() < 0)) {
        shapeFault(fmt::format("{} elements from {} do not lie within the extent {}", length.code(), start.code(),
                               extent.code()));
    }
    return stepped(array, array.axis(axis), start, length, 1);
}

Array slice(const Array& array, std::int64_t axis, std::optional<Dim> start, std::optional<Dim> stop, std::int64_t step)
{
    if (step == 0)
        shapeFault("a slice cannot have the step 0");
    constexpr std::int64_t longestStep = std::int64_t{1} << 56;
    step = std::clamp(step, -longestStep, longestStep);
    const Dim extent = array.dim(axis);
    const bool forward = step > 0;
    const Dim lowest = forward ? 0 : -1;
    const Dim highest = extent + lowest;
    const Dim first = start ? clampedBound(*start, extent, lowest, highest) : (forward ? lowest : highest);
    const Dim last = stop ? clampedBound(*stop, extent, lowest, highest) : (forward ? highest : lowest);
    const Dim length = ceilDivide(forward ? last - first : first - last, std::abs(step));
    return stepped(array, array.axis(axis), first, length.isNumber() ? greatest(length, 0) : length, step);
}

Array select(const Array& array, std::int64_t axis, Dim index)
{
    const Dim extent = array.dim(axis);
    if (index.isNumber() && extent.isNumber() && (index.code() < -extent.code() || index.code() >= extent.code()))
        shapeFault(fmt::format("the index {} is out of range for the extent {}", index.code(), extent.code()));
    const int at = array.axis(axis);
    const Array row = stepped(array, at, index.isNumber() && index.code() < 0 ? index + extent : index, 1, 1);
    Dims dims = row.dims();
    dims.erase(dims.begin() + at);
    Ints strides = row.strides();
    if (row.hasCells())
        strides.erase(strides.begin() + at);
    return row.view(std::move(dims), std::move(strides), row.offset());
}

Array flip(const Array& array, std::int64_t axis)
{
    return array.rank() == 0 ? array : stepped(array, array.axis(axis), array.dim(axis) - 1, array.dim(axis), -1);
}

Array diagonal(const Array& array, std::int64_t offset, std::int64_t a, std::int64_t b)
{
    requireRank(array, "the input", 2, std::numeric_limits<int>::max());
    const int rows = array.axis(a);
    const int columns = array.axis(b);
    if (rows == columns)
        shapeFault("a diagonal needs two different dimensions");
    const Array corner =
        offset == 0 ? array : slice(array, offset > 0 ? columns : rows, Dim(offset) * (offset > 0 ? 1 : -1), {});
    Dims dims = corner.dims();
    dims.push_back(least(dims[rows], dims[columns]));
    Ints strides = corner.strides();
    if (corner.hasCells())
        strides.push_back(strides[rows] + strides[columns]);
    for (const int axis : {std::max(rows, columns), std::min(rows, columns)}) {
        dims.erase(dims.begin() + axis);
        if (corner.hasCells())
            strides.erase(strides.begin() + axis);
    }
    return corner.view(std::move(dims), std::move(strides), corner.offset());
}

Arrays split(const Array& array, std::int64_t axis, const Dims& lengths)
{
    const Dim total = std::accumulate(lengths.begin(), lengths.end(), Dim(0));
    if (differ(total, array.dim(axis)))
        shapeFault(fmt::format("the lengths {} do not add up to {}", toString(lengths), toString(array.dim(axis))));
    Arrays pieces;
    Dim start = 0;
    for (const Dim length : lengths) {
        pieces.push_back(narrow(array, axis, start, length));
        start = start + length;
    }
    return pieces;
}

} // namespace fuselens::ops
