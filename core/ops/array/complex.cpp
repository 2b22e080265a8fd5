#include "core/ops/array/complex.h"

#include "core/ops/array/layout.h"
#include "core/ops/array/precision.h"

#include <algorithm>
#include <map>

namespace fuselens::ops {

namespace {

Array partAt(const Array& array, int which)
{
    return array.isRanked() ? copyOf(select(asPairs(array), -1, which)) : Array::unranked(partOf(array.dtype()));
}

} // namespace

bool isComplex(DType dtype)
{
    return dtype == DType::C32 || dtype == DType::C64 || dtype == DType::C128;
}

DType partOf(DType dtype)
{
    if (!isComplex(dtype))
        return dtype;
    return dtype == DType::C32 ? DType::F16 : (dtype == DType::C64 ? DType::F32 : DType::F64);
}

DType complexOf(DType dtype)
{
    if (isComplex(dtype) || dtype == DType::Unknown)
        return dtype;
    return dtype == DType::F16 ? DType::C32 : (dtype == DType::F64 ? DType::C128 : DType::C64);
}

Complex roundTo(DType dtype, Complex value)
{
    const DType part = ExactFloats::areOn() ? DType::F64 : partOf(dtype);
    return {roundTo(part, value.real()), roundTo(part, value.imag())};
}

Complexes complexesOf(const Array& array)
{
    if (!isComplex(array.dtype()) || !array.hasCells()) {
        const Reals reals = array.reals();
        return {reals.begin(), reals.end()};
    }
    Complexes values;
    values.reserve(static_cast<std::size_t>(array.count().number()));
    forEachRun({&array}, [&](const Run& run) {
        for (std::int64_t i = 0; i < run.count; ++i)
            values.push_back(array.storage().data<Complex>()[run.first[0] + i * run.stride[0]]);
    });
    return values;
}

void storeComplexes(const Array& target, const Complexes& values)
{

    const Complex* next = values.data();
    forEachRun({&target}, [&](const Run& run) {
        for (std::int64_t i = 0; i < run.count; ++i, ++next) {
            target.storage().data<Complex>()[run.first[0] + i * run.stride[0]] = roundTo(target.dtype(), *next);
        }
    });
}

void assignComplex(const Array& target, const Array& source)
{
    if (isComplex(target.dtype()))
        storeComplexes(target, complexesOf(source));
    else if (target.dtype() == DType::Bool)
        assign(target, mapComplexes(source, 0, DType::Bool, [](Complex a, Complex b) -> Complex { return a != b; }));
    else
        assign(target, realPart(source));
}

Array asPairs(const Array& array)
{
    if (!isComplex(array.dtype()))
        return array;
    Dims dims = array.dims();
    dims.emplace_back(2);
    Array pairs = Array::blank(partOf(array.dtype()), std::move(dims), array.hasCells());
    if (pairs.hasCells()) {
        const Complexes values = complexesOf(array);
        pairs.storage().store(0, 1, 2 * std::ssize(values), reinterpret_cast<const double*>(values.data()));
    }
    return pairs;
}

Tensor asPairs(const Tensor& tensor)
{
    if (!isComplex(tensor.dtype()))
        return tensor;
    Tensor::Extents shape = tensor.shape();
    shape.push_back(2);
    return {partOf(tensor.dtype()), std::move(shape), tensor.bytes(), std::make_shared<const Tensor>(tensor)};
}

Array fromPairs(const Array& pairs)
{
    requireEqual(pairs.dim(-1), 2, "the last extent and the number of parts");
    Array array =
        Array::blank(complexOf(pairs.dtype()), {pairs.dims().begin(), pairs.dims().end() - 1}, pairs.hasNumbers());
    if (array.hasCells()) {
        const Reals parts = pairs.reals();
        Complexes values(parts.size() / 2);
        for (std::size_t i = 0; i < values.size(); ++i)
            values[i] = {parts[2 * i], parts[2 * i + 1]};
        storeComplexes(array, values);
    }
    return array;
}

Array realPart(const Array& array)
{
    return isComplex(array.dtype()) ? partAt(array, 0) : array;
}

Array imaginaryPart(const Array& array)
{
    return isComplex(array.dtype()) ? partAt(array, 1) : full(array.dims(), 0, array.dtype());
}

Array conjugate(const Array& array)
{
    return isComplex(array.dtype())
        ? mapComplexes(array, 0, array.dtype(), [](Complex a, Complex) { return std::conj(a); })
        : array;
}

Array fromParts(const Array& real, const Array& imaginary)
{
    requireSameDType(real, imaginary);
    const Uncounted nothingToCompute;
    return mapComplexes(real, imaginary, complexOf(real.dtype()),
                        [](Complex a, Complex b) { return Complex(a.real(), b.real()); });
}

Array mapComplexes(const Array& a, const Array& b, DType dtype, ComplexFunction function)
{
    if (!a.isRanked() || !b.isRanked()) {
        countFlops({});
        return Array::unranked(dtype);
    }
    Array result = blankLike(a, dtype, broadcast(a.dims(), b.dims()), context().evaluating());
    countFlops(result.count() * 2);
    if (!result.hasCells())
        return result;
    Complexes values = complexesOf(expand(a, result.dims()));
    std::ranges::transform(values, complexesOf(expand(b, result.dims())), values.begin(), function);
    if (isComplex(dtype)) {
        storeComplexes(result, values);
    } else {
        Reals reals(values.size());
        std::ranges::transform(values, reals.begin(), [](Complex value) { return value.real(); });
        assign(result, Array::of(DType::F64, result.dims(), reals));
    }
    return result;
}

ComplexFunction complexFunctionOf(const CellRule& rule)
{
    static const std::map<const CellRule*, ComplexFunction> functions{
        {&cell::add, [](Complex a, Complex b) { return a + b; }},
        {&cell::subtract, [](Complex a, Complex b) { return a - b; }},
        {&cell::multiply, [](Complex a, Complex b) { return a * b; }},
        {&cell::divide, [](Complex a, Complex b) { return a / b; }},
        {&cell::power, [](Complex a, Complex b) { return b == 0.0 ? 1.0 : (b == 2.0 ? a * a : std::pow(a, b)); }},
        {&cell::equal, [](Complex a, Complex b) -> Complex { return a == b; }},
        {&cell::unequal, [](Complex a, Complex b) -> Complex { return a != b; }},
    };
    const auto found = functions.find(&rule);
    if (found == functions.end())
        unsupported("complex numbers in this operator");
    return found->second;
}

} // namespace fuselens::ops
