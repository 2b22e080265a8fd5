#include "core/ops/array/window.h"

#include "core/ops/array/cellwise.h"
#include "core/ops/array/layout.h"
#include "core/ops/array/product.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace fuselens::ops {

namespace {

Dims joined(Dims first, const Dims& second)
{
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

void requirePositiveSteps(const Window& window)
{
    constexpr std::int64_t longest = std::int64_t{1} << 31;
    const auto isBad = [](std::int64_t step) { return step <= 0 || step > longest; };
    if (std::ranges::any_of(window.stride, isBad) || std::ranges::any_of(window.dilation, isBad))
        shapeFault("strides and dilations must be positive");
}

/// Checks what both directions of convolution share, and returns the result's dtype.
DType checkOperands(const Array& input, const Array& weight, const std::optional<Array>& bias, const Window& window,
                    std::int64_t groups, Dim outputs)
{
    requireSameDType(input, weight);
    requireRank(input, "the input", window.rank() + 2, window.rank() + 2);
    requirePositiveSteps(window);
    if (groups <= 0 || differ(modulo(weight.dim(0), groups), 0))
        shapeFault(fmt::format("{} channels do not make {} groups", toString(weight.dim(0)), groups));
    if (bias) {
        requireSameDType(input, *bias);
        requireEqual(outputs, bias->isRanked() ? bias->count() : Dim(), "the output channels and the bias's length");
    }
    return input.dtype() != DType::Unknown ? input.dtype() : weight.dtype();
}

/// One image, [C, ...], as a matrix product over its unfolded windows.
Array convolveImage(const Array& image, const Array& filters, const Window& window, const Dims& places)
{
    const int rank = window.rank();
    Ints order(static_cast<std::size_t>(2 * rank + 1));
    std::iota(order.begin() + 1, order.begin() + 1 + rank, 1 + rank);
    std::iota(order.begin() + 1 + rank, order.end(), 1);
    const Array columns = permute(windowsOf(image, window, 0), order);
    return matmul(filters, reshape(columns, {filters.dim(0), filters.dim(2), product(places)}));
}

} // namespace

Dims Window::places(const Array& input) const
{
    requirePositiveSteps(*this);
    Dims counts;
    for (int axis = 0; axis < rank(); ++axis) {
        const Dim extent = input.dim(axis - rank());
        const Dim room = extent + before[axis] + after[axis] - span(axis);
        Dim count = (ceil ? ceilDivide(room, stride[axis]) : floorDivide(room, stride[axis])) + 1;
        if (count.isNumber() && (count.code() <= 0 || differ(greatest(kernel[axis], 1), kernel[axis]))) {
            shapeFault(fmt::format("a window of {} does not fit in the padded extent {}", toString(span(axis)),
                                   toString(extent + before[axis] + after[axis])));
        }
        if (ceil && count.isNumber())
            count = least(count, ceilDivide(extent + before[axis], stride[axis]));
        counts.push_back(count);
    }
    return counts;
}

void Window::padToSame(const Array& input, bool oddCellLast)
{
    requirePositiveSteps(*this);
    for (int axis = 0; axis < rank(); ++axis) {
        const Dim extent = input.dim(axis - rank());
        const Dim needed = stride[axis] == 1
            ? span(axis) - 1
            : (ceilDivide(extent, stride[axis]) - 1) * stride[axis] + span(axis) - extent;
        const Dim total = greatest(needed, 0);
        before[axis] = oddCellLast ? floorDivide(total, 2) : ceilDivide(total, 2);
        after[axis] = total - before[axis];
    }
}

Array windowsOf(const Array& input, const Window& window, const Array& padding)
{
    const Dims places = window.places(input);
    const int leading = input.rank() - window.rank();
    const Dims dims = joined(joined({input.dims().begin(), input.dims().begin() + leading}, places), window.kernel);
    if (!input.hasNumbers())
        return Array::typed(input.dtype(), dims);
    Dims after(static_cast<std::size_t>(leading), 0);
    const Dims before = joined(after, window.before);
    for (int axis = 0; axis < window.rank(); ++axis) {
        const Dim reach = (places[axis] - 1) * window.stride[axis] + window.span(axis);
        after.push_back(greatest(reach - input.dim(leading + axis) - window.before[axis], 0));
    }
    const Array source = padded(input, before, after, padding);
    if (!source.hasCells())
        return Array::typed(input.dtype(), dims);
    Ints strides = source.strides();
    for (int axis = 0; axis < window.rank(); ++axis) {
        strides.push_back(strides[leading + axis] * window.dilation[axis]);
        strides[leading + axis] *= window.stride[axis];
    }
    return source.view(dims, std::move(strides), source.offset());
}

Array convolve(const Array& input, const Array& weight, const std::optional<Array>& bias, const Window& window,
               std::int64_t groups)
{
    const Dim outputs = weight.dim(0);
    const DType dtype = checkOperands(input, weight, bias, window, groups, outputs);
    requireEqual(input.dim(1), weight.dim(1) * groups, "the input's and the weight's channels");
    const Dims places = window.places(input);
    const Dims dims = joined({input.dim(0), outputs}, places);
    countMatrixFlops(product(dims) * product(weight.dims(), 1) * 2);
    countFlops(bias ? product(dims) : 0);
    if (!context().evaluating())
        return Array::typed(dtype, dims);
    const Array filters = reshape(widened(weight), {groups, floorDivide(outputs, groups), product(weight.dims(), 1)});
    const auto convolved = [&](std::int64_t i) {
        const Array image = reshape(convolveImage(widened(select(input, 0, i)), filters, window, places),
                                    {dims.begin() + 1, dims.end()});
        return bias ? image + along(*bias, 0, image.rank()) : image;
    };
    if (input.dim(0).is(1))
        return cast(unsqueeze(convolved(0), 0), dtype);
    Array result = Array::blank(dtype, dims);
    for (std::int64_t i = 0; i < input.dim(0).number() && !result.count().is(0); ++i)
        assign(select(result, 0, i), convolved(i));
    return result;
}

Array convolveTransposed(const Array& input, const Array& weight, const std::optional<Array>& bias,
                         const Window& window, std::int64_t groups)
{
    const Dim outputs = weight.dim(1) * groups;
    const DType dtype = checkOperands(input, weight, bias, window, groups, outputs);
    requireEqual(input.dim(1), weight.dim(0), "the input's and the weight's channels");
    Dims spread{input.dim(0), input.dim(1)};
    Dims dims{input.dim(0), outputs};
    for (int axis = 0; axis < window.rank(); ++axis) {
        spread.push_back((input.dim(axis + 2) - 1) * window.stride[axis] + 1);
        dims.push_back(spread.back() + window.span(axis) - 1 - window.before[axis] - window.after[axis]);
    }
    countMatrixFlops(input.count() * product(weight.dims(), 1) * 2);
    countFlops(bias ? product(dims) : 0);
    if (!context().evaluating())
        return Array::typed(dtype, dims);

    // It is an ordinary convolution, with flipped filters, of the input spread out by the strides.
    const Array sparse = Array::blank(dtype, spread);
    Array cells = sparse;
    Array filters = flatten(transpose(unflatten(weight, 0, {groups, -1}), 1, 2), 0, 1);
    Window forward = window;
    for (int axis = 0; axis < window.rank(); ++axis) {
        cells = slice(cells, axis + 2, {}, {}, window.stride[axis]);
        filters = flip(filters, axis + 2);
        forward.stride[axis] = 1;
        forward.before[axis] = window.span(axis) - 1 - window.before[axis];
        forward.after[axis] = window.span(axis) - 1 - window.after[axis];
    }
    assign(cells, input);
    return convolve(sparse, filters, bias, forward, groups);
}

} // namespace fuselens::ops
