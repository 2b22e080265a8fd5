#include "core/ops/array/reduce.h"

#include "core/ops/array/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fuselens::ops {

namespace {

std::vector<bool> maskOf(const Array& array, const Ints& axes)
{
    std::vector<bool> mask(std::max<std::size_t>(array.dims().size(), 1));
    for (const std::int64_t axis : axes) {
        if (mask[array.axis(axis)])
            shapeFault(fmt::format("the dimension {} is given twice", axis));
        mask[array.axis(axis)] = true;
    }
    return mask;
}

Dim extentAlong(const Array& array, const Ints& axes)
{
    Dim count = 1;
    for (const std::int64_t axis : axes)
        count = count * (array.rank() == 0 ? 1 : array.dim(axis));
    return count;
}

Array withAxesLast(const Array& array, const Ints& axes)
{
    const std::vector<bool> mask = maskOf(array, axes);
    Ints order = axesFrom(array);
    std::ranges::stable_partition(order, [&](std::int64_t axis) { return !mask[axis]; });
    return permute(array, order);
}

/// Folds each stretch of `length` cells of `rows` into the next cell of `result`, or with `running` into as many.
template <typename Wide>
void foldRows(Wide (*function)(Wide, Wide), const Array& rows, std::int64_t length, const Array& result, bool running)
{
    Wide total{};
    std::int64_t seen = 0;
    std::int64_t written = 0;
    forEachRun({&rows}, [&](const Run& run) {
        Wide cells[Run::longest];
        rows.storage().load(run.first[0], run.stride[0], run.count, cells);
        std::int64_t ready = 0;
        for (std::int64_t i = 0; i < run.count; ++i) {
            total = seen == 0 ? cells[i] : function(total, cells[i]);
            if (++seen == length)
                seen = 0;
            if (running || seen == 0)
                cells[ready++] = total;
        }
        result.storage().store(written, 1, ready, cells);
        written += ready;
    });
}

void foldRows(const CellRule& rule, const Array& rows, std::int64_t length, const Array& result, bool running)
{
    if (isFloat(rows.dtype()))
        foldRows(rule.real, rows, length, result, running);
    else
        foldRows(rule.integer, rows, length, result, running);
}

bool sortsBefore(double a, double b)
{
    return a < b || (std::isnan(b) && !std::isnan(a));
}

/// Gives each row along `axis` to `pick`, which writes `length` indices.
Array indicesOfRows(const Array& array, std::int64_t axis, Dim length,
                    const std::function<void(const double* row, std::int64_t count, std::int64_t* indices)>& pick)
{
    const Array rows = moveAxis(array, axis, -1);
    Dims dims = rows.dims();
    dims.back() = length;
    countFlops(array.count());
    const Array result = Array::blank(DType::I64, dims, array.hasNumbers());
    if (result.hasCells() && !result.count().is(0)) {
        const Reals cells = rows.reals();
        const std::int64_t count = rows.dim(-1).number();
        for (std::int64_t row = 0; row * count < std::ssize(cells); ++row) {
            context().progress.check();
            pick(cells.data() + row * count, count, result.data<std::int64_t>() + row * length.number());
        }
    }
    return contiguous(moveAxis(result, -1, axis));
}

/// The greatest cell along the axes, or 0 where that is infinite: what to subtract ahead of exp.
Array safeShift(const Array& array, const Ints& axes)
{
    return mapReals(fold(cell::maximum, array, axes, true, 0), [](double x) { return std::isinf(x) ? 0 : x; });
}

} // namespace

Ints axesFrom(const Array& array, int first)
{
    Ints axes(static_cast<std::size_t>(std::max(array.rank() - first, 0)));
    std::iota(axes.begin(), axes.end(), first);
    return axes;
}

Dims reducedDims(const Array& array, const Ints& axes, bool keep)
{
    const std::vector<bool> mask = maskOf(array, axes);
    Dims dims;
    dims.reserve(mask.size());
    for (int axis = 0; axis < array.rank(); ++axis) {
        if (!mask[axis] || keep)
            dims.push_back(mask[axis] ? 1 : array.dims()[axis]);
    }
    return dims;
}

Array fold(const CellRule& rule, const Array& array, const Ints& axes, bool keep, std::optional<double> identity)
{
    Dims dims = reducedDims(array, axes, keep);
    const Dim length = extentAlong(array, axes);
    countFlops(array.count());
    if (length.is(0) && !identity)
        shapeFault("it cannot reduce an empty dimension");
    if (length.is(0))
        return full(std::move(dims), *identity, array.dtype());
    if (array.hasCells() && !array.hasNumbers() && rule.symbolic != nullptr && length == array.count()) {
        const Dims cells = array.sizes();
        return Array::ofSizes(dims, {std::accumulate(cells.begin() + 1, cells.end(), cells.front(), rule.symbolic)});
    }
    Array result = Array::blank(array.dtype(), std::move(dims), array.hasNumbers());
    if (result.hasCells())
        foldRows(rule, withAxesLast(array, axes), length.number(), result, false);
    return result;
}

Array sum(const Array& array, const Ints& axes, bool keep)
{
    return fold(cell::add, array, axes, keep, 0);
}

Array countAlong(const Array& array, const Ints& axes)
{
    return extentAlong(array, axes).code();
}

Array mean(const Array& array, const Ints& axes, bool keep)
{
    return cast(sum(widened(array), axes, keep) / countAlong(array, axes), array.dtype());
}

Array amax(const Array& array, const Ints& axes, bool keep)
{
    return fold(cell::maximum, array, axes, keep, std::nullopt);
}

Array variance(const Array& array, const Ints& axes, bool keep, double correction)
{
    const Array wide = widened(array);
    const Array centred = wide - mean(wide, axes, true);
    return cast(sum(centred * centred, axes, keep) / maximum(countAlong(array, axes) - correction, 0), array.dtype());
}

Array softmax(const Array& array, std::int64_t axis)
{
    const Array wide = widened(array);
    const Array powers = exp(wide - fold(cell::maximum, wide, {axis}, true, 0));
    return cast(powers / sum(powers, {axis}, true), array.dtype());
}

Array logSoftmax(const Array& array, std::int64_t axis)
{
    const Array wide = widened(array);
    const Array shifted = wide - fold(cell::maximum, wide, {axis}, true, 0);
    return cast(shifted - log(sum(exp(shifted), {axis}, true)), array.dtype());
}

Array logSumExp(const Array& array, const Ints& axes, bool keep)
{
    const Array wide = widened(cast(array, floating(array.dtype())));
    const Array shift = safeShift(wide, axes);
    const Array total = log(sum(exp(wide - shift), axes, true)) + shift;
    return cast(reshape(total, reducedDims(array, axes, keep)), floating(array.dtype()));
}

Array scan(const CellRule& rule, const Array& array, std::int64_t axis)
{
    const Array rows = moveAxis(array, axis, -1);
    countFlops(array.count());
    const Array result = Array::blank(array.dtype(), rows.dims(), array.hasNumbers());
    if (result.hasCells())
        foldRows(rule, rows, extentAlong(array, {axis}).number(), result, true);
    return contiguous(moveAxis(result, -1, axis));
}

Array argExtreme(const Array& array, std::int64_t axis, bool greatest)
{
    if (array.rank() == 0)
        return full({}, 0, DType::I64);
    if (array.dim(axis).is(0))
        shapeFault("it cannot reduce an empty dimension");
    return indicesOfRows(array, axis, 1, [&](const double* row, std::int64_t count, std::int64_t* index) {
        const auto beats = [&](double a, double b) { return greatest ? sortsBefore(b, a) : sortsBefore(-b, -a); };
        *index = std::min_element(row, row + count, beats) - row;
    });
}

Array argSort(const Array& array, std::int64_t axis, bool descending)
{
    if (array.rank() == 0)
        return full({}, 0, DType::I64);
    return indicesOfRows(array, axis, array.dim(axis), [&](const double* row, std::int64_t count, std::int64_t* order) {
        std::iota(order, order + count, std::int64_t{0});
        std::stable_sort(order, order + count, [&](std::int64_t a, std::int64_t b) {
            return descending ? sortsBefore(row[b], row[a]) : sortsBefore(row[a], row[b]);
        });
    });
}

Array argPartition(const Array& array, std::int64_t axis, std::int64_t place)
{
    // Sedgewick's selection with a median of three. Its order of swaps decides among ties.
    return indicesOfRows(array, axis, array.dim(axis), [&](const double* row, std::int64_t count, std::int64_t* order) {
        std::iota(order, order + count, std::int64_t{0});
        const auto isLess = [&](std::int64_t a, std::int64_t b) { return sortsBefore(row[order[a]], row[order[b]]); };
        const auto sortPair = [&](std::int64_t a, std::int64_t b) {
            if (isLess(b, a))
                std::swap(order[a], order[b]);
        };
        std::int64_t first = 0, last = count - 1;
        while (last - first > 1) {
            std::swap(order[std::midpoint(first, last)], order[first + 1]);
            sortPair(first + 1, last);
            sortPair(first, last);
            sortPair(first + 1, first);
            std::int64_t up = first + 1, down = last;
            for (;; std::swap(order[up], order[down])) {
                while (isLess(++up, first)) {
                }
                while (isLess(first, --down)) {
                }
                if (down < up)
                    break;
            }
            std::swap(order[first], order[down]);
            first = down <= place ? up : first;
            last = down >= place ? down - 1 : last;
        }
        if (last == first + 1)
            sortPair(first, last);
    });
}

} // namespace fuselens::ops
