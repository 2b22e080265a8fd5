#pragma once

#include "core/ir/dtype.h"
#include "core/ops/array/context.h"

#include <cstdint>
#include <memory>

namespace fuselens::ops {

/// Whether arrays of this dtype can have cells: booleans, integers and real floats.
bool hasKernels(DType dtype);
/// The nearest number that a floating dtype holds.
double roundTo(DType dtype, double value);
/// The greatest finite number of a floating dtype.
double largestOf(DType dtype);
/// Wraps around, as a cast to an integer or boolean dtype does.
std::int64_t wrapTo(DType dtype, std::int64_t value);
/// Toward zero. What does not fit gives the lowest int64, as on x86.
std::int64_t truncated(double value);

/// Zeroed cells that views share, charged to the evaluation's budget. Each is held as a float, a double or an int64,
/// whichever is the narrowest to hold its dtype, and is always a number that the dtype can represent.
class Storage {
public:
    enum class Cell : std::uint8_t { Float, Double, Integer };

    /// Throws Unevaluable past the budget.
    Storage(DType dtype, std::int64_t count);
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;
    ~Storage();

    Cell cell() const { return cell_; }
    std::int64_t count() const { return count_; }
    std::size_t cellBytes() const { return cell_ == Cell::Float ? 4 : 8; }
    template <typename T> T* data() const { return static_cast<T*>(data_); }

    /// These convert `count` cells, from `first` and `stride` apart.
    void load(std::int64_t first, std::int64_t stride, std::int64_t count, double* values) const;
    void load(std::int64_t first, std::int64_t stride, std::int64_t count, std::int64_t* values) const;
    void store(std::int64_t first, std::int64_t stride, std::int64_t count, const double* values);
    void store(std::int64_t first, std::int64_t stride, std::int64_t count, const std::int64_t* values);

    /// In inference: some cell is the code of a Dim that is no number.
    bool symbolic = false;

private:
    DType dtype_;
    Cell cell_;
    std::int64_t count_;
    void* data_ = nullptr;
    std::shared_ptr<MemoryBudget> budget_;
};

} // namespace fuselens::ops
