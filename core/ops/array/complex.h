#pragma once

#include "core/ops/array/cellwise.h"

#include <complex>

/// Complex arrays. Their storage holds a Complex for each element, so views and copies work on them as on any other.
/// Storage::load and Storage::store refuse them, and with that so does every kernel that knows only real numbers.
namespace fuselens::ops {

using Complex = std::complex<double>;
using Complexes = std::vector<Complex>;
using ComplexFunction = Complex (*)(Complex, Complex);

bool isComplex(DType dtype);
/// The dtype of the real and imaginary parts. Any other than a complex dtype is its own.
DType partOf(DType dtype);
/// The narrowest complex dtype that holds this one.
DType complexOf(DType dtype);
Complex roundTo(DType dtype, Complex value);

/// In row-major order, of an array of any dtype. Throws Undecided without elements.
Complexes complexesOf(const Array& array);
/// What assign() does where either array is complex. They have one shape.
void assignComplex(const Array& target, const Array& source);
/// Rounds `values`, in row-major order, into a complex array.
void storeComplexes(const Array& target, const Complexes& values);

/// A copy with a last axis for the real and the imaginary part. A real array is returned as it is.
Array asPairs(const Array& array);
/// The same, sharing the tensor's bytes.
Tensor asPairs(const Tensor& tensor);
Array fromPairs(const Array& pairs);

// These also take real arrays.
Array realPart(const Array& array);
Array imaginaryPart(const Array& array);
Array conjugate(const Array& array);
/// The parts have one dtype, and are broadcast.
Array fromParts(const Array& real, const Array& imaginary);

/// Applies `function` to each pair of broadcast elements. A real `dtype` keeps the real part of what it gives.
Array mapComplexes(const Array& a, const Array& b, DType dtype, ComplexFunction function);
/// The counterpart of the four operations, of powers and of equality. Any other rule is refused.
ComplexFunction complexFunctionOf(const CellRule& rule);

} // namespace fuselens::ops
