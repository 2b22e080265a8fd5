#include "core/ops/array/product.h"

#include "core/ops/array/cellwise.h"
#include "core/ops/array/gemm.h"
#include "core/ops/array/layout.h"
#include "core/ops/array/reduce.h"

#include <algorithm>
#include <limits>

namespace fuselens::ops {

namespace {

constexpr int anyRank = std::numeric_limits<int>::max();

void addProduct(const MatrixView<std::int64_t>& a, const MatrixView<std::int64_t>& b, std::int64_t* result)
{
    for (std::int64_t row = 0; row < a.rows; ++row) {
        for (std::int64_t column = 0; column < b.columns; ++column) {
            std::uint64_t total = 0;
            for (std::int64_t i = 0; i < a.columns; ++i) {
                const std::int64_t right = b.cells[b.transposed ? column * b.stride + i : i * b.stride + column];
                total += static_cast<std::uint64_t>(a.cells[row * a.stride + i]) * static_cast<std::uint64_t>(right);
            }
            result[row * b.columns + column] = static_cast<std::int64_t>(total);
        }
    }
}

/// Whether the last two axes are rows of adjacent cells that do not overlap.
bool isRowMajor(const Array& array)
{
    return array.strides().back() == 1 && array.strides()[array.rank() - 2] >= array.dim(-1).number();
}

Array rowMajor(const Array& array)
{
    return isRowMajor(array) ? array : copyOf(array);
}

template <typename Cell> void multiplyBatches(const Array& a, const Array& b, bool transposed, const Array& result)
{
    const std::int64_t rows = a.dim(-2).number();
    const std::int64_t inner = a.dim(-1).number();
    const std::int64_t columns = b.dim(-1).number();
    const Dims batch(result.dims().begin(), result.dims().end() - 2);
    const auto corners = [&](const Array& array) { return expand(select(select(array, -1, 0), -1, 0), batch); };
    const Array left = corners(a);
    const Array right = corners(b);
    const Array out = corners(result);
    const std::int64_t leftStride = a.strides()[a.rank() - 2];
    const std::int64_t rightStride = b.strides()[b.rank() - (transposed ? 1 : 2)];
    // A band of rows at a time, so that one huge product can be cancelled.
    const std::int64_t band = std::max<std::int64_t>(64, (std::int64_t{1} << 30) / (inner * columns));
    forEachRun({&left, &right, &out}, [&](const Run& run) {
        for (std::int64_t i = 0; i < run.count; ++i) {
            const auto at = [&](const Array& array, int which) {
                return array.storage().data<Cell>() + run.first[which] + i * run.stride[which];
            };
            for (std::int64_t row = 0; row < rows; row += band) {
                context().progress.check();
                addProduct(MatrixView<Cell>{at(a, 0) + row * leftStride, std::min(band, rows - row), inner, leftStride},
                           MatrixView<Cell>{at(b, 1), inner, columns, rightStride, transposed},
                           at(result, 2) + row * columns);
            }
        }
    });
}

/// For operands of rank 2 or more.
Array multiplyMatrices(const Array& a, const Array& b, DType dtype)
{
    const Dim inner = requireEqual(a.dim(-1), b.dim(-2), "the inner extents");
    Dims dims = broadcast({a.dims().begin(), a.dims().end() - 2}, {b.dims().begin(), b.dims().end() - 2});
    dims.push_back(a.dim(-2));
    dims.push_back(b.dim(-1));
    countMatrixFlops(product(dims) * inner * 2);
    if (!a.hasNumbers() || !b.hasNumbers())
        return Array::typed(dtype, std::move(dims));
    const DType wide = dtype == DType::F64 ? dtype : (isFloat(dtype) ? DType::F32 : DType::I64);
    const Array result = Array::blank(wide, std::move(dims));
    if (result.hasCells() && !result.count().is(0) && !inner.is(0)) {
        const Array left = rowMajor(cast(a, wide));
        const Array right = cast(b, wide);
        const bool transposed = !isRowMajor(right) && isRowMajor(transpose(right, -1, -2));
        const auto multiply = result.storage().cell() == Storage::Cell::Float
            ? multiplyBatches<float>
            : (isFloat(wide) ? multiplyBatches<double> : multiplyBatches<std::int64_t>);
        multiply(left, transposed ? right : rowMajor(right), transposed, result);
    }
    return cast(result, dtype);
}

} // namespace

Array matmul(const Array& a, const Array& b)
{
    requireSameDType(a, b);
    requireRank(a, "the first operand", 1, anyRank);
    requireRank(b, "the second operand", 1, anyRank);
    const DType dtype = a.dtype() == DType::Unknown ? b.dtype() : a.dtype();
    if (a.rank() >= 2 && b.rank() >= 2)
        return multiplyMatrices(a, b, dtype);
    Array result = multiplyMatrices(a.rank() == 1 ? unsqueeze(a, 0) : a, b.rank() == 1 ? unsqueeze(b, 1) : b, dtype);
    if (a.rank() == 1)
        result = select(result, -2, 0);
    return b.rank() == 1 ? select(result, -1, 0) : result;
}

Array linear(const Array& input, const Array& weight, const std::optional<Array>& bias)
{
    requireSameDType(input, weight);
    requireRank(weight, "the weight", 1, 2);
    if (bias)
        requireSameDType(input, *bias);
    const Array matrix = weight.isRanked() ? weight : Array::typed(weight.dtype(), Dims(2));
    const Array result = matmul(widened(input), widened(transpose(matrix, 0, -1)));
    const DType dtype = input.dtype() == DType::Unknown ? weight.dtype() : input.dtype();
    return cast(bias && bias->isRanked() ? result + expand(*bias, result.dims()) : result, dtype);
}

Array tensordot(const Array& a, const Array& b, const Ints& axesOfA, const Ints& axesOfB)
{
    requireEqual(std::ssize(axesOfA), std::ssize(axesOfB), "the numbers of contracted dimensions");
    const Dims keptOfA = reducedDims(a, axesOfA, false);
    const Dims keptOfB = reducedDims(b, axesOfB, false);
    Array left = a;
    Array right = b;
    Dim inner = 1;
    for (std::size_t i = 0; i < axesOfA.size(); ++i) {
        // An extent of 1 is broadcast, which comes to summing the other operand.
        if (left.dim(axesOfA[i]).is(1))
            right = right.dim(axesOfB[i]).is(1) ? right : sum(right, {axesOfB[i]}, true);
        else if (right.dim(axesOfB[i]).is(1))
            left = sum(left, {axesOfA[i]}, true);
        inner = inner * requireEqual(left.dim(axesOfA[i]), right.dim(axesOfB[i]), "the contracted extents");
    }
    const auto asMatrix = [&](const Array& array, const Ints& axes, const Dims& kept) {
        Ints order = axesFrom(array);
        for (const std::int64_t axis : axes) {
            std::erase(order, array.axis(axis));
            order.push_back(array.axis(axis));
        }
        return reshape(permute(array, order), {product(kept), inner});
    };
    Dims dims = keptOfA;
    dims.insert(dims.end(), keptOfB.begin(), keptOfB.end());
    return reshape(matmul(asMatrix(left, axesOfA, keptOfA), transpose(asMatrix(right, axesOfB, keptOfB), 0, 1)), dims);
}

} // namespace fuselens::ops
