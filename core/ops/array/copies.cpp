// The part of layout.h that makes new cells.
#include "core/ops/array/complex.h"
#include "core/ops/array/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>

namespace fuselens::ops {

namespace {

template <typename Cell> void copyCells(const Array& target, const Array& source)
{
    Cell* const to = target.storage().data<Cell>();
    const Cell* const from = source.storage().data<Cell>();
    forEachRun({&target, &source}, [=](const Run& run) {
        if (run.stride[0] == 1 && run.stride[1] == 1) {
            std::memcpy(to + run.first[0], from + run.first[1], run.count * sizeof(Cell));
            return;
        }
        for (std::int64_t i = 0; i < run.count; ++i)
            to[run.first[0] + i * run.stride[0]] = from[run.first[1] + i * run.stride[1]];
    });
}

template <typename Wide> void convertCells(const Array& target, const Array& source)
{
    forEachRun({&target, &source}, [&](const Run& run) {
        Wide cells[Run::longest];
        source.storage().load(run.first[1], run.stride[1], run.count, cells);
        target.storage().store(run.first[0], run.stride[0], run.count, cells);
    });
}

/// Whether inference can carry the cells of `array` into `dtype`.
bool converts(const Array& array, DType dtype)
{
    return array.hasNumbers() || (array.hasCells() && dtype == DType::I64);
}

} // namespace

void assign(const Array& target, const Array& source)
{
    Array from = expand(source, target.dims());
    if (!target.hasCells() || !from.hasCells())
        return;
    if (target.sharesStorage(source))
        from = copyOf(from);
    target.storage().symbolic |= from.storage().symbolic;
    if (isComplex(target.dtype()) || isComplex(from.dtype()))
        assignComplex(target, from);
    else if (target.dtype() != from.dtype())
        (isFloat(from.dtype()) ? convertCells<double> : convertCells<std::int64_t>)(target, from);
    else if (from.storage().cell() == Storage::Cell::Float)
        copyCells<float>(target, from);
    else
        (isFloat(from.dtype()) ? copyCells<double> : copyCells<std::int64_t>)(target, from);
}

Array copyOf(const Array& array)
{
    if (!array.hasCells())
        return array.asWeak(false);
    Array copy = Array::blank(array.dtype(), array.dims());
    assign(copy, array);
    return copy;
}

Array contiguous(const Array& array)
{
    return !array.hasCells() || array.isContiguous() ? array : copyOf(array);
}

Array cast(const Array& array, DType dtype)
{
    if (array.dtype() == dtype)
        return array.asWeak(false);
    if (!array.isRanked())
        return Array::unranked(dtype);
    Array result = blankLike(array, dtype, array.dims(), converts(array, dtype));
    if (result.hasCells())
        assign(result, array);
    return result;
}

Array blankLike(const Array& model, DType dtype, Dims dims, bool wanted)
{
    Array result = Array::blank(dtype, std::move(dims), wanted);
    if (!result.hasCells() || !model.hasCells() || model.dims() != result.dims() || model.isContiguous()
        || std::ranges::any_of(model.strides(), [](std::int64_t stride) { return stride <= 0; }))
        return result;
    Ints order(model.strides().size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::int64_t axis) { return model.strides()[axis]; });
    Ints strides(order.size());
    std::int64_t stride = 1;
    for (const std::int64_t axis : order) {
        strides[axis] = stride;
        stride *= result.dims()[axis].code();
    }
    return result.view(result.dims(), std::move(strides), 0);
}

Array full(Dims dims, const Array& value, DType dtype)
{
    Array result = Array::blank(dtype, std::move(dims), converts(value, dtype));
    if (result.hasCells())
        assign(result, reshape(value, {}));
    return result;
}

Array iota(Dim count)
{
    Array result = Array::blank(DType::I64, {count});
    if (result.hasCells())
        std::iota(result.data<std::int64_t>(), result.data<std::int64_t>() + count.code(), std::int64_t{0});
    return result;
}

Array concatenate(const Arrays& arrays, std::int64_t axis)
{
    if (arrays.empty())
        conventionFault("there is nothing to join");
    const auto ranked = std::ranges::find_if(arrays, &Array::isRanked);
    const auto typed = std::ranges::find_if(arrays, [](const Array& part) { return part.dtype() != DType::Unknown; });
    const Array& model = typed != arrays.end() ? *typed : arrays.front();
    for (const Array& part : arrays)
        requireSameDType(model, part);
    if (ranked == arrays.end())
        return Array::unranked(model.dtype());
    ranked->dim(axis);
    const int joined = ranked->axis(axis);
    Dims dims = ranked->dims();
    dims[joined] = 0;
    for (const Array& part : arrays) {
        if (!part.isRanked()) {
            dims[joined] = Dim();
            continue;
        }
        requireEqual(ranked->rank(), part.rank(), "the ranks");
        for (int i = 0; i < part.rank(); ++i)
            dims[i] = i == joined ? dims[i] + part.dims()[i] : requireEqual(dims[i], part.dims()[i], "the extents");
    }
    // A shape that is put together from known and unknown pieces is still worth knowing in part.
    const bool isShape =
        model.dtype() == DType::I64 && dims.size() == 1 && std::ranges::any_of(arrays, &Array::hasCells);
    Array result =
        Array::blank(model.dtype(), std::move(dims), isShape || std::ranges::all_of(arrays, &Array::hasCells));
    if (!result.hasCells())
        return result;
    Dim start = 0;
    for (const Array& part : arrays) {
        assign(narrow(result, joined, start, part.dim(joined)), part.hasCells() ? part : Array(Dim().code()));
        start = start + part.dim(joined);
    }
    return result;
}

Array stack(Arrays arrays, std::int64_t axis)
{
    for (Array& part : arrays) {
        part = unsqueeze(part, axis);
    }
    return concatenate(arrays, axis);
}

Array padded(const Array& array, const Dims& before, const Dims& after, const Array& value)
{
    Dims dims = array.dims();
    for (std::size_t axis = 0; axis < dims.size(); ++axis)
        dims[axis] = dims[axis] + before[axis] + after[axis];
    if (!array.hasNumbers())
        return Array::typed(array.dtype(), dims);
    if (std::ranges::count(before, 0) == array.rank() && std::ranges::count(after, 0) == array.rank())
        return array;
    Array result = full(dims, value, array.dtype());
    if (!result.hasCells())
        return result;
    Array from = array;
    Array to = result;
    for (int axis = 0; axis < array.rank(); ++axis) {
        const Dim kept = array.dim(axis) + least(before[axis], 0) + least(after[axis], 0);
        if (kept.number() <= 0)
            return result;
        from = narrow(from, axis, greatest(Dim(0) - before[axis], 0), kept);
        to = narrow(to, axis, greatest(before[axis], 0), kept);
    }
    assign(to, from);
    return result;
}

} // namespace fuselens::ops
