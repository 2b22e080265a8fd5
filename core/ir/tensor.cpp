#include "core/ir/tensor.h"

#include "core/base/error.h"
#include "core/ir/tensor_data.h"

#include <fmt/core.h>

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

} // namespace

Tensor::Tensor(DType dtype, Extents shape) : data_(std::make_shared<Data>())
{
    // Leaves room to count the bits of the widest dtype in 64 bits.
    constexpr std::int64_t mostCells = std::int64_t{1} << 55;
    for (const std::int64_t extent : shape) {
        if (extent < 0)
            throw Error(fmt::format("a tensor cannot have the extent {}", extent));
        if (extent > 0 && data_->cellCount > mostCells / extent)
            throw Error("a tensor claims more elements than the limit of 2^55");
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
        throw Unevaluable(fmt::format("the file leaves out the elements of a {} constant", toString(type())));
    if (data_->range) {
        const std::lock_guard lock(data_->loading);
        if (!data_->owner) {
            const Tensor loaded = inMemory(*this);
            data_->bytes = loaded.data_->bytes;
            data_->owner = loaded.data_->owner;
        }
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
