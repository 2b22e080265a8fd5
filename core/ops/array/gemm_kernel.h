#pragma once

#include "core/ops/array/gemm.h"

#define EIGEN_NO_DEBUG
#include <Eigen/Core>

namespace fuselens::ops {
void addProductByAvx2(const MatrixView<float>& a, const MatrixView<float>& b, float* result);
}

/// The matrix product by Eigen, which chooses its instructions when it is compiled. gemm.cpp and gemm_avx2.cpp each
/// compile it for another processor, and give both Eigen and this a namespace of their own.
namespace fuselens::ops::FUSELENS_GEMM {

template <typename Cell, int Order> auto mapOf(const MatrixView<Cell>& view)
{
    using Matrix = Eigen::Matrix<Cell, Eigen::Dynamic, Eigen::Dynamic, Order>;
    return Eigen::Map<const Matrix, 0, Eigen::OuterStride<>>(view.cells, view.rows, view.columns,
                                                             Eigen::OuterStride<>(view.stride));
}

template <typename Cell> void multiply(const MatrixView<Cell>& a, const MatrixView<Cell>& b, Cell* cells)
{
    using Matrix = Eigen::Matrix<Cell, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    Eigen::Map<Matrix> result(cells, a.rows, b.columns);
    if (b.transposed)
        result.noalias() += mapOf<Cell, Eigen::RowMajor>(a) * mapOf<Cell, Eigen::ColMajor>(b);
    else
        result.noalias() += mapOf<Cell, Eigen::RowMajor>(a) * mapOf<Cell, Eigen::RowMajor>(b);
}

} // namespace fuselens::ops::FUSELENS_GEMM
