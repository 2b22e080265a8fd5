#include "core/ops/array/storage.h"

#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/ops/array/complex.h"
#include "core/ops/array/minifloat.h"
#include "core/ops/array/precision.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <limits>

namespace fuselens::ops {

namespace {

template <typename From, typename To, typename Convert>
void transfer(const From* from, std::int64_t fromStride, To* to, std::int64_t toStride, std::int64_t count,
              Convert convert)
{
    for (std::int64_t i = 0; i < count; ++i)
        to[i * toStride] = static_cast<To>(convert(from[i * fromStride]));
}

constexpr auto unchanged = [](auto value) { return value; };

Storage::Cell cellFor(DType dtype)
{
    if (dtype == DType::F64 || isComplex(dtype) || (isFloat(dtype) && ExactFloats::areOn()))
        return Storage::Cell::Double;
    return isFloat(dtype) ? Storage::Cell::Float : Storage::Cell::Integer;
}

std::size_t bytesEach(const Storage& storage, DType dtype)
{
    return isComplex(dtype) ? sizeof(Complex) : storage.cellBytes();
}

void requireReal(DType dtype)
{
    if (isComplex(dtype))
        unsupported("complex numbers in this operator");
}

} // namespace

bool hasKernels(DType dtype)
{
    return dtype == DType::Bool || isInteger(dtype) || isFloat(dtype);
}

double roundTo(DType dtype, double value)
{
    if (dtype == DType::F64)
        return value;
    if (dtype == DType::F32)
        return static_cast<float>(value);
    return Minifloat::of(dtype).round(value);
}

double largestOf(DType dtype)
{
    if (dtype == DType::F64)
        return std::numeric_limits<double>::max();
    return dtype == DType::F32 ? std::numeric_limits<float>::max() : Minifloat::of(dtype).largest();
}

std::int64_t wrapTo(DType dtype, std::int64_t value)
{
    if (dtype == DType::I64)
        return value;
    if (dtype == DType::Bool)
        return value != 0 ? 1 : 0;
    if (dtype == DType::U64 && value < 0)
        unsupported("u64 numbers of 2^63 and above");
    const DTypeInfo& info = infoOf(dtype);
    const int spare = 64 - info.bits;
    const std::uint64_t top = static_cast<std::uint64_t>(value) << spare;
    return info.category == DTypeClass::Signed ? static_cast<std::int64_t>(top) >> spare
                                               : static_cast<std::int64_t>(top >> spare);
}

std::int64_t truncated(double value)
{
    return std::abs(value) < 0x1p63 ? static_cast<std::int64_t>(value) : std::numeric_limits<std::int64_t>::min();
}

Storage::Storage(DType dtype, std::int64_t count)
    : dtype_(dtype), cell_(cellFor(dtype)), count_(count), budget_(context().budget)
{
    const double bytes = static_cast<double>(count) * static_cast<double>(bytesEach(*this, dtype_));
    if (budget_ && bytes > static_cast<double>(budget_->limit - budget_->used)) {
        throw Unevaluable(fmt::format("it needs another {}, past the memory limit of {}", scaled(bytes, "B"),
                                      scaled(static_cast<double>(budget_->limit), "B")));
    }
    data_ = std::calloc(static_cast<std::size_t>(count) + 1, bytesEach(*this, dtype_));
    if (data_ == nullptr)
        throw Unevaluable(fmt::format("the system has no room for another {}", scaled(bytes, "B")));
    if (budget_)
        budget_->used += static_cast<std::size_t>(count) * bytesEach(*this, dtype_);
}

Storage::~Storage()
{
    std::free(data_);
    if (budget_)
        budget_->used -= static_cast<std::size_t>(count_) * bytesEach(*this, dtype_);
}

void Storage::load(std::int64_t first, std::int64_t stride, std::int64_t count, double* values) const
{
    requireReal(dtype_);
    if (cell_ == Cell::Float)
        transfer(data<float>() + first, stride, values, 1, count, unchanged);
    else if (cell_ == Cell::Double)
        transfer(data<double>() + first, stride, values, 1, count, unchanged);
    else
        transfer(data<std::int64_t>() + first, stride, values, 1, count, unchanged);
}

void Storage::load(std::int64_t first, std::int64_t stride, std::int64_t count, std::int64_t* values) const
{
    requireReal(dtype_);
    if (cell_ == Cell::Float)
        transfer(data<float>() + first, stride, values, 1, count, truncated);
    else if (cell_ == Cell::Double)
        transfer(data<double>() + first, stride, values, 1, count, truncated);
    else
        transfer(data<std::int64_t>() + first, stride, values, 1, count, unchanged);
}

void Storage::store(std::int64_t first, std::int64_t stride, std::int64_t count, const double* values)
{
    requireReal(dtype_);
    if (dtype_ == DType::F32 && cell_ == Cell::Float) {
        transfer(values, 1, data<float>() + first, stride, count, unchanged);
    } else if (cell_ == Cell::Double) {
        transfer(values, 1, data<double>() + first, stride, count, unchanged);
    } else if (cell_ == Cell::Float) {
        transfer(values, 1, data<float>() + first, stride, count, [&](double value) { return roundTo(dtype_, value); });
    } else if (dtype_ == DType::Bool) {
        transfer(values, 1, data<std::int64_t>() + first, stride, count, [](double value) { return value != 0; });
    } else {
        transfer(values, 1, data<std::int64_t>() + first, stride, count,
                 [&](double value) { return wrapTo(dtype_, truncated(value)); });
    }
}

void Storage::store(std::int64_t first, std::int64_t stride, std::int64_t count, const std::int64_t* values)
{
    requireReal(dtype_);
    const auto rounded = [&](std::int64_t value) { return roundTo(dtype_, static_cast<double>(value)); };
    if (cell_ == Cell::Float) {
        transfer(values, 1, data<float>() + first, stride, count, rounded);
    } else if (cell_ == Cell::Double) {
        transfer(values, 1, data<double>() + first, stride, count, unchanged);
    } else {
        transfer(values, 1, data<std::int64_t>() + first, stride, count,
                 [&](std::int64_t value) { return wrapTo(dtype_, value); });
    }
}

} // namespace fuselens::ops
