#pragma once

#include "core/ops/array/array.h"

#include <optional>

namespace fuselens::ops {

/// A window that slides over the last axes of an array. Each list has an entry for each of those axes.
struct Window {
    Dims kernel;
    Ints stride, dilation;
    Dims before, after; ///< Padding.
    bool ceil = false;  ///< A last window may overhang, so long as it starts within the cells or the leading padding.

    int rank() const { return static_cast<int>(kernel.size()); }
    Dim span(int axis) const { return (kernel[axis] - 1) * dilation[axis] + 1; }
    /// How many places it takes along each axis of `input`. Faults if it does not fit.
    Dims places(const Array& input) const;
    /// Pads so that there are ceil(extent / stride) places. An odd cell goes last, or else first.
    void padToSame(const Array& input, bool oddCellLast);
};

/// A view, or a view of a padded copy, shaped [leading..., places..., kernel...].
Array windowsOf(const Array& input, const Window& window, const Array& padding);

/// `input` is [N, C, ...] and `weight` [O, C / groups, kernel...].
Array convolve(const Array& input, const Array& weight, const std::optional<Array>& bias, const Window& window,
               std::int64_t groups);
/// `weight` is [C, O / groups, kernel...]. The window's padding is taken off the result, and may be negative.
Array convolveTransposed(const Array& input, const Array& weight, const std::optional<Array>& bias,
                         const Window& window, std::int64_t groups);

} // namespace fuselens::ops
