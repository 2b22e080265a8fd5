#pragma once

#include "core/ir/type.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fuselens {

/// A stretch of a file that holds a tensor's cells.
struct FileRange {
    std::string path;
    std::uint64_t offset = 0;
    std::uint64_t length = 0;

    bool operator==(const FileRange&) const = default;
};

/// Constant data: dense, row-major, little-endian, immutable, and shared between copies.
class Tensor {
public:
    using Extents = std::vector<std::int64_t>;

    /// Throws Error if `bytes` is not as long as the dtype and shape need.
    Tensor(DType dtype, Extents shape, std::string bytes);
    /// Borrows `bytes` from `owner`, which it keeps alive.
    Tensor(DType dtype, Extents shape, std::string_view bytes, std::shared_ptr<const void> owner);
    /// Reads the file on the first call of bytes().
    Tensor(DType dtype, Extents shape, FileRange range);
    /// A tensor that a dump mentions without its cells, such as `<Tensor>`.
    static Tensor elided(DType dtype, Extents shape);

    /// `Cell` must have the layout of `dtype`.
    template <typename Cell> static Tensor of(DType dtype, Extents shape, const std::vector<Cell>& cells)
    {
        const auto* first = reinterpret_cast<const char*>(cells.data());
        return {dtype, std::move(shape), std::string(first, first + cells.size() * sizeof(Cell))};
    }

    DType dtype() const;
    const Extents& shape() const;
    Type type() const;
    std::int64_t cellCount() const;

    bool hasData() const;
    const std::optional<FileRange>& fileRange() const;
    /// Not aligned. Throws Unevaluable if the tensor is elided or its file cannot be read.
    std::string_view bytes() const;

    /// Same dtype, shape and bytes. Reads no file: data in files is equal where it is the same stretch.
    bool operator==(const Tensor& other) const;

private:
    struct Data;
    Tensor(DType dtype, Extents shape);

    std::shared_ptr<Data> data_;
};

} // namespace fuselens
