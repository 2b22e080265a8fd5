#include "core/ops/array/memory_format.h"

#include "core/ops/array/layout.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace fuselens::ops {

namespace {

/// The axes, innermost first.
Ints rowMajorOrder(std::size_t rank)
{
    Ints order(rank);
    std::iota(order.rbegin(), order.rend(), 0);
    return order;
}

Ints channelsLastOrder(std::size_t rank)
{
    Ints order = rowMajorOrder(rank);
    std::rotate(order.begin(), order.end() - 2, order.end() - 1);
    return order;
}

Ints denseStrides(const Ints& shape, const Ints& order)
{
    Ints strides(shape.size());
    Dim stride = 1;
    for (const std::int64_t axis : order) {
        strides[axis] = stride.code();
        stride = stride * std::max<std::int64_t>(shape[axis], 1);
    }
    return strides;
}

bool hasChannels(std::size_t rank)
{
    return rank == 4 || rank == 5;
}

/// Negative if the axis `a` lies within `b`, positive if around it, and 0 if no operand tells.
int compareAxes(const Ints& shape, const std::vector<Ints>& operands, std::int64_t a, std::int64_t b)
{
    for (const Ints& strides : operands) {
        if (strides[a] == 0 || strides[b] == 0)
            continue;
        if (strides[a] != strides[b])
            return strides[a] < strides[b] ? -1 : 1;
        if (shape[a] > shape[b])
            return 1;
    }
    return 0;
}

/// The comparison is no total order, so the result depends on sorting by insertion, as PyTorch does.
Ints stridesFollowing(const Ints& shape, const std::vector<Ints>& operands)
{
    Ints order = rowMajorOrder(shape.size());
    for (std::size_t next = 1; next < order.size(); ++next) {
        std::size_t at = next;
        for (std::size_t inner = next; inner-- > 0;) {
            const int sign = compareAxes(shape, operands, order[inner], order[at]);
            if (sign < 0)
                break;
            if (sign > 0)
                std::swap(order[inner], order[std::exchange(at, inner)]);
        }
    }
    return denseStrides(shape, order);
}

} // namespace

std::optional<Ints> viewStrides(const Ints& shape, const Ints& strides, const Ints& wanted)
{
    if (std::ranges::count(wanted, 0) > 0)
        return wanted == shape ? strides : contiguousStrides(wanted);
    Ints found(wanted.size(), 1);
    std::size_t from = shape.size();
    std::int64_t left = 1; // Elements not yet handed out of the current evenly spaced stretch.
    std::int64_t stride = shape.empty() ? 1 : strides.back();
    for (std::size_t axis = wanted.size(); axis-- > 0;) {
        while (left % wanted[axis] != 0) {
            if (shape[--from] == 1)
                continue;
            if (left == 1)
                stride = strides[from];
            else if (strides[from] != stride * left)
                return std::nullopt;
            left *= shape[from];
        }
        found[axis] = stride;
        stride *= wanted[axis];
        left /= wanted[axis];
    }
    return found;
}

bool isDense(const Array& array)
{
    Ints order = rowMajorOrder(array.dims().size());
    std::ranges::stable_sort(order, {}, [&](std::int64_t axis) { return array.strides()[axis]; });
    return liesAs(array, denseStrides(array.shape(), order));
}

bool isExpanded(const Ints& shape, const Ints& strides)
{
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] > 1 && strides[axis] == 0)
            return std::ranges::count(shape, 0) == 0;
    }
    return false;
}

bool overlapsInPart(const Array& a, const Array& b)
{
    if (!a.sharesStorage(b) || !isDense(a) || !isDense(b) || a.count().is(0) || b.count().is(0))
        return false;
    if (a.offset() == b.offset() && a.count() == b.count())
        return a.strides() != b.strides();
    return a.offset() < b.offset() + b.count().code() && b.offset() < a.offset() + a.count().code();
}

MemoryFormat suggestedFormat(const Array& array)
{
    if (!hasChannels(array.dims().size()) || array.strides()[1] == 0)
        return MemoryFormat::Contiguous;
    std::int64_t covered = 0;
    for (const std::int64_t axis : channelsLastOrder(array.dims().size())) {
        // Images of one element fit either format.
        const bool isAmbiguous = axis == 0 && covered == array.strides()[1];
        if (array.dims()[axis].is(0) || array.strides()[axis] < covered || isAmbiguous)
            return MemoryFormat::Contiguous;
        covered = array.strides()[axis] * array.dims()[axis].code();
    }
    return MemoryFormat::ChannelsLast;
}

Ints stridesIn(MemoryFormat format, const Ints& shape)
{
    const bool last = format == MemoryFormat::ChannelsLast && hasChannels(shape.size());
    return last ? denseStrides(shape, channelsLastOrder(shape.size())) : contiguousStrides(shape);
}

Ints elementwiseStrides(const Ints& shape, const Arrays& operands)
{
    const Dims dims = dimsOf(shape);
    if (std::ranges::all_of(operands, [&](const Array& operand) { return operand.dims() == dims; })) {
        for (const MemoryFormat format : {MemoryFormat::Contiguous, MemoryFormat::ChannelsLast}) {
            Ints strides = stridesIn(format, shape);
            if (std::ranges::all_of(operands, [&](const Array& operand) { return liesAs(operand, strides); }))
                return strides;
        }
    }
    std::vector<Ints> broadcast;
    for (const Array& operand : operands) {
        Ints& strides = broadcast.emplace_back(shape.size());
        for (int back = 1; back <= std::min<int>(operand.rank(), static_cast<int>(shape.size())); ++back) {
            if (operand.dim(-back) == dims.end()[-back])
                strides.end()[-back] = operand.strides().end()[-back];
        }
    }
    return stridesFollowing(shape, broadcast);
}

Ints preservedStrides(const Array& array)
{
    return isDense(array) ? array.strides() : stridesFollowing(array.shape(), {array.strides()});
}

bool liesAs(const Array& array, const Ints& strides)
{
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        if (!array.dims()[axis].is(1) && array.strides()[axis] != strides[axis])
            return array.count().is(0);
    }
    return true;
}

Array withStrides(const Array& array, const Ints& strides)
{
    if (array.strides() == strides)
        return array;
    if (liesAs(array, strides))
        return array.view(array.dims(), strides, array.offset());
    Dim length = 1;
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
        length = length + (array.dims()[axis] - 1) * strides[axis];
    Array copy = Array::blank(array.dtype(), {length}).view(array.dims(), strides, 0);
    assign(copy, array);
    return copy;
}

Array copyWithStorage(const Array& array)
{
    if (isExpanded(array.shape(), array.strides()))
        return withStrides(copyOf(array), preservedStrides(array));
    return copyOf(array.view({array.storage().count()}, {1}, 0)).view(array.dims(), array.strides(), array.offset());
}

} // namespace fuselens::ops
