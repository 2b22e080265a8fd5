// The one file that includes Eigen.
#include "core/ops/array/gemm.h"

#define EIGEN_NO_DEBUG
#include <Eigen/Core>

namespace fuselens::ops {

namespace {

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

} // namespace

void addProduct(const MatrixView<float>& a, const MatrixView<float>& b, float* result)
{
    multiply(a, b, result);
}

void addProduct(const MatrixView<double>& a, const MatrixView<double>& b, double* result)
{
    multiply(a, b, result);
}

} // namespace fuselens::ops
