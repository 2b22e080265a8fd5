// Conversion between a Tensor's packed bytes and an Array's wide cells.
#include "core/ops/cells.h"

#include "core/ir/tensor_data.h"
#include "core/ops/array/complex.h"
#include "core/ops/array/layout.h"
#include "core/ops/array/minifloat.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace fuselens::ops {

namespace {

std::uint64_t readBits(std::string_view bytes, std::size_t index, std::size_t bits)
{
    if (bits == 4)
        return (static_cast<std::uint8_t>(bytes[index / 2]) >> (index % 2 * 4)) & 15U;
    std::uint64_t code = 0;
    std::memcpy(&code, bytes.data() + index * bits / 8, bits / 8);
    return code;
}

void writeBits(std::string& bytes, std::size_t index, std::size_t bits, std::uint64_t code)
{
    if (bits == 4)
        bytes[index / 2] = static_cast<char>(bytes[index / 2] | (code & 15U) << (index % 2 * 4));
    else
        std::memcpy(bytes.data() + index * bits / 8, &code, bits / 8);
}

bool isHeldAsPacked(DType dtype)
{
    return dtype == DType::F32 || dtype == DType::F64 || dtype == DType::I64;
}

constexpr std::size_t noLimit = std::numeric_limits<std::size_t>::max();

} // namespace

Array Array::from(const Tensor& tensor)
{
    const DType dtype = tensor.dtype();
    const bool readable = context().evaluating() || (tensor.hasData() && !tensor.fileRange());
    if (context().evaluating() && !tensor.hasData())
        tensor.bytes(); // Says that the cells are missing, which matters more than an unknown dtype.
    if (isComplex(dtype) && context().evaluating())
        return fromPairs(from(asPairs(tensor)));
    Array array = blank(dtype, dimsOf(tensor.shape()), readable && (context().evaluating() || dtype != DType::U64));
    if (!array.hasCells())
        return array;
    const Tensor loaded = inMemory(tensor);
    const std::string_view bytes = loaded.bytes();
    const auto count = static_cast<std::size_t>(tensor.cellCount());
    const auto bits = static_cast<std::size_t>(infoOf(dtype).bits);
    if (dtype != DType::F64 && array.storage().cell() == Storage::Cell::Double) {
        for (std::size_t i = 0; i < count; ++i) {
            const std::uint64_t code = readBits(bytes, i, bits);
            array.data<double>()[i] = dtype == DType::F32 ? std::bit_cast<float>(static_cast<std::uint32_t>(code))
                                                          : Minifloat::of(dtype).decode(code);
        }
    } else if (isHeldAsPacked(dtype)) {
        bytes.copy(array.storage().data<char>(), bytes.size());
    } else if (isFloat(dtype)) {
        const Minifloat& format = Minifloat::of(dtype);
        for (std::size_t i = 0; i < count; ++i)
            array.data<float>()[i] = static_cast<float>(format.decode(readBits(bytes, i, bits)));
    } else {
        for (std::size_t i = 0; i < count; ++i)
            array.data<std::int64_t>()[i] = wrapTo(dtype, static_cast<std::int64_t>(readBits(bytes, i, bits)));
    }
    return array;
}

Tensor Array::toTensor() const
{
    if (!hasNumbers())
        throw Undecided{};
    if (isComplex(dtype_))
        return {dtype_, shape(), std::string(asPairs(*this).toTensor().bytes())};
    const Array dense = contiguous(*this);
    const auto cells = static_cast<std::size_t>(count().number());
    const auto bits = static_cast<std::size_t>(infoOf(dtype_).bits);
    if (isHeldAsPacked(dtype_))
        return {dtype_, shape(),
                std::string(dense.storage().data<char>() + dense.offset() * bits / 8, cells * bits / 8)};
    std::string bytes((cells * bits + 7) / 8, '\0');
    const bool floating = isFloat(dtype_);
    for (std::size_t i = 0; i < cells; ++i) {
        writeBits(bytes, i, bits,
                  floating ? Minifloat::of(dtype_).encode(dense.data<float>()[i])
                           : static_cast<std::uint64_t>(dense.data<std::int64_t>()[i]));
    }
    return {dtype_, shape(), std::move(bytes)};
}

Context plainEvaluation()
{
    return {Dialect::Fx, noLimit, {}};
}

std::vector<double> cellsOf(const Tensor& tensor)
{
    const Context evaluation = plainEvaluation();
    return Array::from(tensor).reals();
}

Tensor tensorOf(DType dtype, Tensor::Extents shape, const std::vector<double>& cells)
{
    const Context evaluation = plainEvaluation();
    return Array::of(dtype, dimsOf(shape), cells).toTensor();
}

double epsilonOf(DType dtype)
{
    if (dtype == DType::F64)
        return std::numeric_limits<double>::epsilon();
    if (dtype == DType::F32)
        return std::numeric_limits<float>::epsilon();
    return isFloat(dtype) ? std::ldexp(1, -Minifloat::of(dtype).mantissaBits) : 0;
}

} // namespace fuselens::ops
