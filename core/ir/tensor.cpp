#include "core/ir/tensor.h"

#include "core/base/error.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <mutex>
#include <utility>

namespace fuselens {

struct Tensor::Data {
    DType dtype = DType::Unknown;
    Extents shape;
    std::int64_t cellCount = 1;
    bool present = false;
    std::optional<FileRange> range;
    std::mutex loading;
    std::shared_ptr<const void> owner;
    std::string_view bytes;

    void own(std::string cells)
    {
        auto kept = std::make_shared<const std::string>(std::move(cells));
        bytes = *kept;
        owner = std::move(kept);
    }
};

namespace {

void requireLength(const Tensor& tensor, std::uint64_t length)
{
    const int bits = infoOf(tensor.dtype()).bits;
    const auto needed = (static_cast<std::uint64_t>(tensor.cellCount()) * static_cast<std::uint64_t>(bits) + 7) / 8;
    if (bits > 0 && needed != length)
        throw Error(fmt::format("a {} tensor needs {} bytes but has {}", toString(tensor.type()), needed, length));
}

std::string load(const FileRange& range)
{
    std::error_code failure;
    const std::uint64_t size = std::filesystem::file_size(range.path, failure);
    if (failure)
        throw Unevaluable(fmt::format("cannot read the weights in {}: {}", range.path, failure.message()));
    if (range.offset > size || range.length > size - range.offset)
        throw Unevaluable(fmt::format("{} is too short for the weights that it should hold", range.path));
    std::string bytes(range.length, '\0');
    std::ifstream file(range.path, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(range.offset));
    if (!file.read(bytes.data(), static_cast<std::streamsize>(bytes.size())))
        throw Unevaluable(fmt::format("cannot read the weights in {}", range.path));
    return bytes;
}

} // namespace

Tensor::Tensor(DType dtype, Extents shape) : data_(std::make_shared<Data>())
{
    // Leaves room to count the bits of the widest dtype in 64 bits.
    constexpr std::int64_t mostCells = std::int64_t{1} << 55;
    for (const std::int64_t extent : shape) {
        if (extent < 0)
            throw Error(fmt::format("a tensor cannot have the extent {}", extent));
        if (extent > 0 && data_->cellCount > mostCells / extent)
            throw Error("a tensor claims more cells than the limit of 2^55");
        data_->cellCount *= extent;
    }
    data_->dtype = dtype;
    data_->shape = std::move(shape);
}

Tensor::Tensor(DType dtype, Extents shape, std::string bytes) : Tensor(dtype, std::move(shape))
{
    requireLength(*this, bytes.size());
    data_->present = true;
    data_->own(std::move(bytes));
}

Tensor::Tensor(DType dtype, Extents shape, std::string_view bytes, std::shared_ptr<const void> owner)
    : Tensor(dtype, std::move(shape))
{
    requireLength(*this, bytes.size());
    data_->present = true;
    data_->bytes = bytes;
    data_->owner = std::move(owner);
}

Tensor::Tensor(DType dtype, Extents shape, FileRange range) : Tensor(dtype, std::move(shape))
{
    requireLength(*this, range.length);
    data_->present = true;
    data_->range = std::move(range);
}

Tensor Tensor::elided(DType dtype, Extents shape)
{
    return {dtype, std::move(shape)};
}

DType Tensor::dtype() const
{
    return data_->dtype;
}

const Tensor::Extents& Tensor::shape() const
{
    return data_->shape;
}

Type Tensor::type() const
{
    return Type::tensor(dtype(), Shape(shape().begin(), shape().end()));
}

std::int64_t Tensor::cellCount() const
{
    return data_->cellCount;
}

bool Tensor::hasData() const
{
    return data_->present;
}

const std::optional<FileRange>& Tensor::fileRange() const
{
    return data_->range;
}

std::string_view Tensor::bytes() const
{
    if (!hasData())
        throw Unevaluable(fmt::format("the file leaves out the cells of a {} constant", toString(type())));
    if (const auto& range = data_->range) {
        const std::lock_guard lock(data_->loading);
        if (!data_->owner)
            data_->own(load(*range));
    }
    return data_->bytes;
}

bool Tensor::operator==(const Tensor& other) const
{
    if (data_ == other.data_)
        return true;
    if (dtype() != other.dtype() || shape() != other.shape() || hasData() != other.hasData())
        return false;
    if (fileRange() || other.fileRange())
        return fileRange() == other.fileRange();
    return data_->bytes == other.data_->bytes;
}

} // namespace fuselens
