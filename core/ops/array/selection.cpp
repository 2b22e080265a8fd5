#include "core/ops/array/selection.h"

#include "core/ops/array/complex.h"
#include "core/ops/array/layout.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::ops {

namespace {

/// The cells that some indices pick.
struct Selection {
    Dims dims;
    bool known = false;
    Array base;    ///< Shaped `dims`: the cells that would be picked if every index were zero.
    Array offsets; ///< Shaped `dims`: how far from there each one lies.
};

/// Turns each mask into the coordinates of its true cells, and gives every axis an entry.
Indices withoutMasks(const Array& array, const Indices& indices)
{
    Indices plain;
    for (const std::optional<Array>& index : indices) {
        if (index && index->dtype() == DType::Unknown)
            throw Undecided{};
        if (!index || index->dtype() != DType::Bool) {
            if (index)
                requireIndices(*index);
            plain.push_back(index);
            continue;
        }
        if (index->rank() == 0)
            unsupported("a scalar mask");
        const Array coordinates = nonzero(*index);
        for (int axis = 0; axis < index->rank(); ++axis) {
            requireEqual(index->dim(axis), array.dim(std::ssize(plain)), "the mask's and the tensor's extents");
            plain.emplace_back(select(coordinates, 1, axis));
        }
    }
    if (std::ssize(plain) > array.rank())
        shapeFault(fmt::format("{} indices are too many for a tensor of rank {}", plain.size(), array.rank()));
    plain.resize(array.dims().size());
    return plain;
}

Array offsetsOf(const Array& array, const Indices& indices, const Dims& picked)
{
    Array offsets = Array::blank(DType::I64, picked);
    if (!offsets.hasCells())
        return offsets;
    for (int axis = 0; axis < array.rank(); ++axis) {
        if (!indices[axis])
            continue;
        const std::int64_t extent = array.dim(axis).number();
        std::int64_t* offset = offsets.data<std::int64_t>();
        for (const std::int64_t index : expand(*indices[axis], picked).integers()) {
            if (index < -extent || index >= extent)
                shapeFault(fmt::format("the index {} is out of range for the extent {}", index, extent));
            *offset++ += (index < 0 ? index + extent : index) * array.strides()[axis];
        }
    }
    return offsets;
}

Selection selectionOf(const Array& array, const Indices& given)
{
    const Indices indices = withoutMasks(array, given);
    Selection selection{.known = array.hasCells()};
    Dims picked;
    Ints strides;
    std::optional<std::size_t> place;
    for (int axis = 0; axis < array.rank(); ++axis) {
        if (const std::optional<Array>& index = indices[axis]) {
            picked = broadcast(picked, index->dims());
            selection.known = selection.known && index->hasNumbers();
            // The picked axes stay where they were if they are neighbours, and otherwise come first.
            place = !place || *place == selection.dims.size() ? selection.dims.size() : 0;
        } else {
            selection.dims.push_back(array.dims()[axis]);
            strides.push_back(array.hasCells() ? array.strides()[axis] : 0);
        }
    }
    const auto at = static_cast<std::ptrdiff_t>(place.value_or(0));
    Dims offsetDims = picked;
    offsetDims.resize(picked.size() + selection.dims.size() - at, 1);
    selection.dims.insert(selection.dims.begin() + at, picked.begin(), picked.end());
    if (!selection.known)
        return selection;
    strides.insert(strides.begin() + at, picked.size(), 0);
    selection.base = array.view(selection.dims, strides, array.offset());
    selection.offsets = expand(reshape(offsetsOf(array, indices, picked), offsetDims), selection.dims);
    selection.known = selection.base.hasCells() && selection.offsets.hasCells();
    return selection;
}

/// Calls `visit` with each picked cell and the matching cell of `other`, which has the same dtype.
template <typename Cell, typename Visit> void forEachPick(const Selection& selection, const Array& other, Visit visit)
{
    Cell* const picked = selection.base.storage().data<Cell>();
    Cell* const others = other.storage().data<Cell>();
    const std::int64_t* const offsets = selection.offsets.storage().data<std::int64_t>();
    forEachRun({&selection.base, &selection.offsets, &other}, [&](const Run& run) {
        for (std::int64_t i = 0; i < run.count; ++i) {
            visit(picked[run.first[0] + i * run.stride[0] + offsets[run.first[1] + i * run.stride[1]]],
                  others[run.first[2] + i * run.stride[2]]);
        }
    });
}

template <typename Visit> void forEachPick(const Selection& selection, const Array& other, Visit visit)
{
    if (isComplex(other.dtype()))
        return forEachPick<Complex>(selection, other, visit);
    switch (other.storage().cell()) {
    case Storage::Cell::Float:
        return forEachPick<float>(selection, other, visit);
    case Storage::Cell::Double:
        return forEachPick<double>(selection, other, visit);
    case Storage::Cell::Integer:
        return forEachPick<std::int64_t>(selection, other, visit);
    }
}

} // namespace

void requireIndices(const Array& index)
{
    if (index.dtype() != DType::Unknown && !isInteger(index.dtype()))
        dtypeFault(fmt::format("indices must be integers, not {}", infoOf(index.dtype()).name));
}

Array take(const Array& array, const Indices& indices)
{
    const Selection selection = selectionOf(array, indices);
    Array result = Array::blank(array.dtype(), selection.dims, selection.known);
    if (result.hasCells()) {
        result.storage().symbolic = array.storage().symbolic;
        forEachPick(selection, result, [](auto& picked, auto& cell) { cell = picked; });
    }
    return result;
}

void put(const Array& target, const Indices& indices, const Array& values, const CellRule* combine)
{
    const Selection selection = selectionOf(target, indices);
    Array source = cast(values, target.dtype());
    while (source.isRanked() && source.rank() > std::ssize(selection.dims) && source.dim(0).is(1))
        source = select(source, 0, 0);
    source = expand(source.sharesStorage(target) ? copyOf(source) : source, selection.dims);
    if (!target.hasCells())
        return;
    if (!selection.known || !source.hasNumbers() || !target.hasNumbers())
        unsupported("writing unknown elements"); // Callers drop the target's cells in inference.
    const DType dtype = target.dtype();
    forEachPick(selection, source, [&]<typename Cell>(Cell& picked, Cell& value) {
        if (combine == nullptr)
            picked = value;
        else if constexpr (std::is_same_v<Cell, Complex>)
            picked = roundTo(dtype, complexFunctionOf(*combine)(picked, value));
        else if constexpr (std::is_integral_v<Cell>)
            picked = wrapTo(dtype, combine->integer(picked, value));
        else
            picked = static_cast<Cell>(roundTo(dtype, combine->real(picked, value)));
    });
}

Indices alongAxis(const Array& array, std::int64_t axis, const Array& index)
{
    requireIndices(index);
    Indices indices(static_cast<std::size_t>(array.axis(axis)));
    indices.emplace_back(index.dtype() == DType::Unknown ? cast(index, DType::I64) : index);
    return indices;
}

Indices perCell(const Array& array, std::int64_t axis, const Array& index)
{
    requireEqual(array.rank(), index.rank(), "the tensor's and the index's ranks");
    Indices indices = alongAxis(array, axis, index);
    indices.resize(array.dims().size());
    for (int other = 0; other < array.rank(); ++other) {
        if (indices[other])
            continue;
        if (differ(least(index.dim(other), array.dim(other)), index.dim(other)))
            shapeFault(fmt::format("the index is larger than the tensor in dimension {}", other));
        indices[other] = along(iota(index.dim(other)), other, array.rank());
    }
    return indices;
}

Array nonzero(const Array& array)
{
    if (!array.hasNumbers())
        return Array::typed(DType::I64, {Dim(), array.isRanked() ? array.rank() : Dim()});
    const Reals cells = array.reals();
    const Ints shape = array.shape();
    const Ints strides = contiguousStrides(shape);
    Array result = Array::blank(DType::I64, {std::ssize(cells) - std::ranges::count(cells, 0), array.rank()});
    if (!result.hasCells())
        return result;
    std::int64_t* next = result.data<std::int64_t>();
    for (std::int64_t i = 0; i < std::ssize(cells); ++i) {
        for (std::size_t axis = 0; cells[i] != 0 && axis < shape.size(); ++axis)
            *next++ = i / strides[axis] % shape[axis];
    }
    return result;
}

} // namespace fuselens::ops
