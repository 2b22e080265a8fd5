#include "core/ir/tensor_data.h"

#include "core/base/error.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

namespace fuselens {

namespace {

constexpr std::uint64_t pieceSize = 1 << 20;

/// A tensor's bytes from first to last, wherever they lie.
class ByteStream {
public:
    explicit ByteStream(const Tensor& tensor) : range_(tensor.fileRange())
    {
        if (!range_) {
            rest_ = tensor.bytes();
            left_ = rest_.size();
            return;
        }
        std::error_code failure;
        const std::uint64_t size = std::filesystem::file_size(range_->path, failure);
        if (failure)
            throw Unevaluable(fmt::format("cannot read the weights in {}: {}", range_->path, failure.message()));
        if (range_->offset > size || range_->length > size - range_->offset)
            throw Unevaluable(fmt::format("{} is too short for the weights that it should hold", range_->path));
        file_.open(range_->path, std::ios::binary);
        file_.seekg(static_cast<std::streamoff>(range_->offset));
        left_ = range_->length;
    }

    /// Empty at the end. Good until the next call.
    std::string_view next(std::uint64_t most = pieceSize)
    {
        const std::uint64_t count = std::min(most, left_);
        left_ -= count;
        if (!range_)
            return rest_.substr(rest_.size() - left_ - count, count);
        buffer_.resize(count);
        if (!file_.read(buffer_.data(), std::ssize(buffer_)))
            throw Unevaluable(fmt::format("cannot read the weights in {}", range_->path));
        return buffer_;
    }

    /// Only of a tensor in a file.
    std::string all() &&
    {
        next(left_);
        return std::move(buffer_);
    }

private:
    const std::optional<FileRange>& range_;
    std::string_view rest_;
    std::ifstream file_;
    std::string buffer_;
    std::uint64_t left_ = 0;
};

} // namespace

std::uint64_t byteCountOf(const Tensor& tensor)
{
    const auto bits = static_cast<std::uint64_t>(infoOf(tensor.dtype()).bits);
    return (static_cast<std::uint64_t>(tensor.cellCount()) * bits + 7) / 8;
}

Tensor inMemory(const Tensor& tensor)
{
    return tensor.fileRange() ? Tensor(tensor.dtype(), tensor.shape(), ByteStream(tensor).all()) : tensor;
}

void forEachPiece(const Tensor& tensor, const std::function<void(std::string_view)>& take)
{
    ByteStream stream(tensor);
    for (std::string_view piece = stream.next(); !piece.empty(); piece = stream.next())
        take(piece);
}

bool haveSameBytes(const Tensor& a, const Tensor& b)
{
    if (!a.fileRange() && !b.fileRange())
        return a.bytes() == b.bytes();
    ByteStream first(a), second(b);
    for (;;) {
        const std::string_view piece = first.next();
        if (piece != second.next())
            return false;
        if (piece.empty())
            return true;
    }
}

} // namespace fuselens
