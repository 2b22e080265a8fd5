#pragma once

#include "core/ir/tensor.h"
#include "core/ops/array/dim.h"
#include "core/ops/array/storage.h"

#include <functional>
#include <initializer_list>
#include <memory>
#include <vector>

namespace fuselens::ops {

using Reals = std::vector<double>;

/// A tensor as rules see it: a dtype and extents, any of which may be unknown, and perhaps a strided view of cells.
/// Copies share the cells.
class Array {
public:
    /// Of unknown dtype and rank.
    Array();
    /// A Python number, which gives way to any tensor in promotion.
    Array(double number);
    Array(std::int64_t number);
    Array(int number) : Array(std::int64_t{number}) {}

    Array(const Array& other);
    Array(Array&& other) noexcept;
    Array& operator=(const Array& other);
    Array& operator=(Array&& other) noexcept;
    ~Array();

    static Array unranked(DType dtype);
    /// Without cells.
    static Array typed(DType dtype, Dims dims);
    /// Contiguous zeros if `wanted`, except that inference leaves cells out of all but the smallest arrays.
    static Array blank(DType dtype, Dims dims, bool wanted = true);
    static Array of(DType dtype, Dims dims, const Reals& cells);
    static Array of(DType dtype, Dims dims, const Ints& cells);
    /// An i64 array that may hold symbols.
    static Array ofSizes(Dims dims, const Dims& cells);
    static Array from(const Tensor& tensor);

    DType dtype() const { return dtype_; }
    bool isWeak() const { return weak_; }
    Array asWeak(bool weak = true) const;

    bool isRanked() const { return ranked_; }
    // These throw Undecided where the rank is unknown.
    const Dims& dims() const;
    int rank() const { return static_cast<int>(dims().size()); }
    Dim count() const { return product(dims()); }
    /// Counts a negative axis from the end, and faults on one that is out of range. `extra` is for axes yet to be
    /// added.
    int axis(std::int64_t index, int extra = 0) const;
    Dim dim(std::int64_t index) const;
    /// Throws Undecided unless every extent is a number.
    Ints shape() const { return numbersOf(dims()); }

    /// Cells to move about, which may be symbols.
    bool hasCells() const { return storage_ != nullptr; }
    /// Cells to compute with.
    bool hasNumbers() const { return storage_ && !storage_->symbolic; }
    Array withoutCells() const;
    bool sharesStorage(const Array& other) const { return storage_ && storage_ == other.storage_; }

    // These are for arrays with cells.
    Storage& storage() const { return *storage_; }
    const Ints& strides() const { return strides_; }
    std::int64_t offset() const { return offset_; }
    bool isContiguous() const;
    template <typename T> T* data() const { return storage_->data<T>() + offset_; }
    /// Other cells of the same storage. Without cells, only `dims` matters.
    Array view(Dims dims, Ints strides, std::int64_t offset) const;

    /// In row-major order. These throw Undecided without cells.
    Reals reals() const;
    Ints integers() const;
    /// Unknown Dims in place of missing cells.
    Dims sizes() const;
    Tensor toTensor() const;

    Type type() const;

private:
    DType dtype_ = DType::Unknown;
    bool ranked_ = false;
    bool weak_ = false;
    Dims dims_;
    std::shared_ptr<Storage> storage_;
    Ints strides_;
    std::int64_t offset_ = 0;
};

using Arrays = std::vector<Array>;

Ints contiguousStrides(const Ints& shape);

/// Up to `longest` cells of several arrays, each evenly spaced.
struct Run {
    static constexpr std::size_t mostArrays = 4;
    static constexpr std::int64_t longest = 512;

    std::int64_t count = 0;
    std::int64_t first[mostArrays] = {};
    std::int64_t stride[mostArrays] = {};
};

/// Covers arrays of one shape with runs, in row-major order. Polls for cancellation.
void forEachRun(std::initializer_list<const Array*> arrays, const std::function<void(const Run&)>& visit);

/// Adds to the context's tally, in inference.
void countFlops(Dim flops);
void countMatrixFlops(Dim flops);

/// Keeps the steps of a composite rule out of the tally.
class Uncounted {
public:
    Uncounted() : flops_(context().flops), matrixFlops_(context().matrixFlops), counted_(context().counted) {}
    Uncounted(const Uncounted&) = delete;
    Uncounted& operator=(const Uncounted&) = delete;
    ~Uncounted();

private:
    double flops_, matrixFlops_;
    bool counted_;
};

} // namespace fuselens::ops
