#pragma once

#include "core/ops/array/array.h"

/// Elementwise arithmetic, with broadcasting and promotion. None of it needs to know a rank.
namespace fuselens::ops {

/// How an elementwise operator's dtype follows from the promoted dtype of its operands.
enum class Yields : std::uint8_t {
    Promoted,
    Floating, ///< Integers become the dialect's default float.
    Boolean,
    Integral, ///< Floats are a fault.
};

/// A function of one or two cells; one of one cell ignores its second argument.
struct CellRule {
    Yields yields = Yields::Promoted;
    double (*real)(double, double) = nullptr;
    std::int64_t (*integer)(std::int64_t, std::int64_t) = nullptr; ///< If null, `real` serves.
    Dim (*symbolic)(Dim, Dim) = nullptr;
};

namespace cell {
extern const CellRule add, subtract, multiply, divide, power, maximum, minimum;
extern const CellRule equal, unequal, less, lessOrEqual, greater, greaterOrEqual, both, either;
} // namespace cell

DType promote(DType a, DType b);
/// PyTorch's result type, in which a tensor outranks a scalar tensor and that a number; in Concrete, NumPy's.
DType promote(const Arrays& arrays);
/// The dialect's default float, unless `dtype` is floating already.
DType floating(DType dtype);
/// f32 for the narrower floats, in which kernels work before they round once.
Array widened(const Array& array);
void requireFloating(const Array& array);

Array mapCells(const CellRule& rule, const Array& a);
Array mapCells(const CellRule& rule, const Array& a, const Array& b);
/// Gives a floating result.
Array mapReals(const Array& array, const std::function<double(double)>& function);
Array where(const Array& condition, const Array& a, const Array& b);
/// a * scale + shift in one pass, with the dtype of `a`.
Array scaleAndShift(const Array& a, const Array& scale, const Array& shift);

Array operator+(const Array& a, const Array& b);
Array operator-(const Array& a, const Array& b);
Array operator*(const Array& a, const Array& b);
Array operator/(const Array& a, const Array& b);
Array operator<(const Array& a, const Array& b);
Array operator<=(const Array& a, const Array& b);
Array operator>(const Array& a, const Array& b);
Array operator>=(const Array& a, const Array& b);
Array operator&(const Array& a, const Array& b); ///< Logical.
Array equal(const Array& a, const Array& b);
Array maximum(const Array& a, const Array& b);
Array minimum(const Array& a, const Array& b);
Array exp(const Array& array);
Array log(const Array& array);
Array sqrt(const Array& array);
Array abs(const Array& array);
Array tanh(const Array& array);
Array sigmoid(const Array& array);
/// Ties go to the even neighbour.
Array rounded(const Array& array);

} // namespace fuselens::ops
