#include "core/diagnosis/accuracy/tensors.h"

#include "core/base/error.h"
#include "core/ops/array/cellwise.h"
#include "core/ops/array/layout.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <filesystem>

namespace fuselens::accuracy {

using ops::Array;

namespace {

constexpr std::int64_t chunk = 2048;
using Chunk = std::array<double, chunk>;

template <typename Visit> void forEachPair(const Array& expected, const Array& actual, Visit visit)
{
    const Array a = ops::contiguous(expected);
    const Array b = ops::contiguous(actual);
    Chunk left;
    Chunk right;
    for (std::int64_t first = 0, total = a.count().number(); first < total; first += chunk) {
        const std::int64_t count = std::min(chunk, total - first);
        a.storage().load(a.offset() + first, 1, count, left.data());
        b.storage().load(b.offset() + first, 1, count, right.data());
        for (std::int64_t i = 0; i < count; ++i)
            visit(left[i], right[i]);
    }
}

template <typename Combine> Array combined(const Array& expected, const Array& actual, Combine combine)
{
    ops::Reals elements;
    elements.reserve(static_cast<std::size_t>(expected.count().number()));
    forEachPair(expected, actual, [&](double a, double b) { elements.push_back(combine(a, b)); });
    return Array::of(expected.dtype() == DType::F64 ? DType::F64 : DType::F32, expected.dims(), elements);
}

bool isLeftOut(double expected, double actual)
{
    return !std::isfinite(expected) || areMaskFills(expected, actual);
}

} // namespace

bool isNarrowFloat(DType dtype)
{
    return isFloat(dtype) && infoOf(dtype).bits < 32;
}

void accumulate(Loss& loss, const Array& expected, const Array& actual)
{
    forEachPair(expected, actual, [&](double a, double b) { loss.add(a, b); });
}

bool isWithin(const Array& expected, const Array& actual, double relative, double absolute)
{
    bool holds = true;
    forEachPair(expected, actual, [&](double a, double b) {
        const bool isSame = a == b || (std::isnan(a) && std::isnan(b));
        holds = holds && (isSame || (std::isfinite(a) && std::abs(a - b) <= absolute + relative * std::abs(a)));
    });
    return holds;
}

Array withMasksOf(const Array& expected, const Array& actual)
{
    return combined(expected, actual, [](double a, double b) { return isLeftOut(a, b) ? b : a; });
}

Array errorOf(const Array& expected, const Array& actual)
{
    return combined(expected, actual, [](double a, double b) { return isLeftOut(a, b) ? 0 : b - a; });
}

Sketch::Sketch(const Array& array) : dtype(array.dtype()), count(array.count().number())
{
    const Array flat = ops::contiguous(array);
    Chunk elements;
    extremes = {HUGE_VAL, -HUGE_VAL};
    for (std::int64_t first = 0; first < count; first += chunk) {
        const std::int64_t length = std::min(chunk, count - first);
        flat.storage().load(flat.offset() + first, 1, length, elements.data());
        for (std::int64_t i = 0; i < length; ++i) {
            if (!isLeftOut(elements[i], elements[i]))
                extremes = {std::min(extremes.least, elements[i]), std::max(extremes.greatest, elements[i])};
        }
    }
    if (extremes.least > extremes.greatest)
        extremes = {};
    // A prime step visits no place twice, and any first part of the sample is spread over the tensor.
    constexpr std::int64_t step = 2654435761;
    for (std::int64_t i = 0; i < std::min(count, chunk); ++i) {
        flat.storage().load(flat.offset() + i * step % count, 1, 1, elements.data());
        sample.push_back(static_cast<float>(elements[0]));
    }
}

void Sketch::widen(const Sketch& other)
{
    if (count == 0)
        *this = other;
    extremes = {std::min(extremes.least, other.extremes.least), std::max(extremes.greatest, other.extremes.greatest)};
}

Array Grid::realsOf(const Array& quantised) const
{
    return (ops::cast(quantised, DType::F32) - zero) * scale;
}

Array Grid::levelsOf(const Array& reals) const
{
    return ops::minimum(ops::maximum(ops::rounded(reals / scale) + zero, levels.least), levels.greatest);
}

Range levelsOf(DType integer)
{
    const double count = std::exp2(infoOf(integer).bits);
    return infoOf(integer).category == DTypeClass::Signed ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
}

void TensorStore::openFile()
{
    std::error_code failure;
    std::string path = std::filesystem::temp_directory_path(failure) / "fuselens-tensors-XXXXXX";
    const int descriptor = failure ? -1 : mkstemp(path.data());
    if (descriptor < 0)
        return;
    file_.open(path, std::ios::in | std::ios::out | std::ios::binary);
    // With no name, it is gone however the program ends.
    unlink(path.c_str());
    close(descriptor);
}

void TensorStore::put(std::size_t key, const Array& array)
{
    const Tensor tensor = array.toTensor();
    const std::string_view bytes = tensor.bytes();
    if (bytes.size() <= room_) {
        room_ -= bytes.size();
        tensors_.insert_or_assign(key, Entry{tensor});
        return;
    }
    if (!file_.is_open())
        openFile();
    const std::streamoff offset = file_.seekp(0, std::ios::end).tellp();
    if (!file_.write(bytes.data(), std::ssize(bytes)).flush())
        throw Unevaluable(fmt::format("cannot keep the model's tensors in the temporary folder ({}); set TMPDIR to "
                                      "another, or allow more memory",
                                      std::strerror(errno)));
    tensors_.insert_or_assign(key, Entry{Tensor::elided(tensor.dtype(), tensor.shape()), offset, std::ssize(bytes)});
}

Array TensorStore::get(std::size_t key) const
{
    const auto& [tensor, offset, length] = tensors_.at(key);
    if (length == 0)
        return Array::from(tensor);
    std::string bytes(static_cast<std::size_t>(length), '\0');
    if (!file_.seekg(offset).read(bytes.data(), length))
        throw Unevaluable("cannot read the model's tensors back from the temporary folder");
    return Array::from(Tensor(tensor.dtype(), tensor.shape(), std::move(bytes)));
}

} // namespace fuselens::accuracy
