#include "core/eval/npy.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/eval/input_files.h"
#include "core/ops/array/complex.h"
#include "core/ops/array/layout.h"
#include "core/ops/cells.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace fuselens::eval {

namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// "f4", or empty for a dtype that NumPy lacks.
std::string descriptorOf(DType dtype)
{
    const DTypeInfo& info = infoOf(dtype);
    const bool isOdd = dtype == DType::BF16 || dtype == DType::C32 || info.bits < (isFloat(dtype) ? 16 : 8);
    if (isOdd || info.category == DTypeClass::Other)
        return {};
    return info.name.front() + std::to_string(info.bits / 8);
}

/// What follows `key` in the header's dictionary, between the next `open` and `close`.
std::string_view field(std::string_view header, std::string_view key, char open, char close)
{
    const std::size_t at = header.find(key);
    const std::size_t colon = header.find(':', at);
    const std::size_t first = header.find(open, colon);
    const std::size_t last = first == std::string_view::npos ? first : header.find(close, first + 1);
    if (last == std::string_view::npos)
        throw Error(fmt::format("its header has no '{}'", key));
    return header.substr(first + 1, last - first - 1);
}

Tensor::Extents shapeOf(std::string_view text)
{
    Tensor::Extents shape;
    for (std::size_t at = 0; (at = text.find_first_not_of(", L", at)) != std::string_view::npos;) {
        const auto parsed = std::from_chars(text.begin() + at, text.end(), shape.emplace_back());
        if (parsed.ec != std::errc())
            throw Error("its header's shape is no list of numbers");
        at = static_cast<std::size_t>(parsed.ptr - text.begin());
    }
    return shape;
}

Tensor withAxesReversed(const Tensor& tensor)
{
    const ops::Context evaluation = ops::plainEvaluation();
    ops::Ints order;
    for (std::size_t axis = tensor.shape().size(); axis-- > 0;)
        order.push_back(static_cast<std::int64_t>(axis));
    return ops::permute(ops::Array::from(tensor), order).toTensor();
}

Tensor parse(std::string bytes)
{
    constexpr std::size_t lengthAt = 8;
    if (!bytes.starts_with(magic) || bytes.size() < lengthAt + 4)
        throw Error("it is not a NumPy .npy file");
    const std::size_t lengthBytes = bytes[magic.size()] == 1 ? 2 : 4;
    std::uint32_t length = 0;
    std::memcpy(&length, bytes.data() + lengthAt, lengthBytes);
    const std::string header = bytes.substr(lengthAt + lengthBytes, length);
    bytes.erase(0, lengthAt + lengthBytes + length);

    const std::string_view descriptor = field(header, "descr", '\'', '\'');
    const auto info = std::ranges::find_if(dtypes(), [&](const DTypeInfo& known) {
        return descriptor.size() > 1 && descriptorOf(known.dtype) == descriptor.substr(1);
    });
    if (info == dtypes().end())
        throw Unevaluable(fmt::format("NumPy's dtype '{}' holds no plain numbers", descriptor));
    const std::size_t width = static_cast<std::size_t>(info->bits) / (info->category == DTypeClass::Complex ? 16 : 8);
    for (std::size_t at = 0; descriptor.starts_with('>') && at + width <= bytes.size(); at += width)
        std::reverse(bytes.begin() + at, bytes.begin() + at + width);
    Tensor::Extents shape = shapeOf(field(header, "shape", '(', ')'));
    if (header.find("True") == std::string::npos)
        return {info->dtype, std::move(shape), std::move(bytes)};
    std::ranges::reverse(shape);
    return withAxesReversed({info->dtype, std::move(shape), std::move(bytes)});
}

} // namespace

Tensor readNpy(const std::string& path)
{
    return parseNpy(readFile(path), path);
}

Tensor parseNpy(std::string bytes, const std::string& name)
{
    try {
        return parse(std::move(bytes));
    } catch (const Error& error) {
        throw Error({name}, error.cause());
    } catch (const Unevaluable& refusal) {
        throw Unevaluable(fmt::format("{}: {}", name, refusal.what()));
    }
}

bool isSavedAs(DType dtype, DType saved)
{
    if (dtype == DType::C32)
        return saved == DType::C64;
    return ops::hasKernels(dtype) && descriptorOf(dtype).empty() && saved == (isFloat(dtype) ? DType::F32 : DType::I8);
}

std::string npyBytes(const Tensor& tensor)
{
    const std::string descriptor = descriptorOf(tensor.dtype());
    if (tensor.dtype() == DType::C32) {
        const ops::Context evaluation = ops::plainEvaluation();
        return npyBytes(ops::cast(ops::Array::from(tensor), DType::C64).toTensor());
    }
    if (descriptor.empty())
        return npyBytes(
            ops::tensorOf(isFloat(tensor.dtype()) ? DType::F32 : DType::I8, tensor.shape(), ops::cellsOf(tensor)));
    std::string shape;
    for (const std::int64_t extent : tensor.shape())
        shape += std::to_string(extent) + ", ";
    std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({})}}",
                                     descriptor.substr(1) == "1" ? '|' : '<', descriptor, shape);
    constexpr std::size_t alignment = 64;
    const std::string opening = std::string(magic) + '\1' + '\0';
    header.append(alignment - 1 - (opening.size() + 2 + header.size()) % alignment, ' ') += '\n';
    return opening + static_cast<char>(header.size() % 256) + static_cast<char>(header.size() / 256) + header
        + std::string(tensor.bytes());
}

} // namespace fuselens::eval
