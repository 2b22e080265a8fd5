#pragma once

#include <cstdint>

namespace fuselens::ops {

/// A matrix within some cells.
template <typename Cell> struct MatrixView {
    const Cell* cells;
    std::int64_t rows, columns;
    std::int64_t stride; ///< Between rows, or between columns if `transposed`.
    bool transposed;
};

/// Adds a times b to the contiguous row-major `result`. Only `b` may be transposed.
void addProduct(const MatrixView<float>& a, const MatrixView<float>& b, float* result);
void addProduct(const MatrixView<double>& a, const MatrixView<double>& b, double* result);

} // namespace fuselens::ops
