#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

namespace fuselens {

/// A vector whose copies share chunks until one of them writes. A copy costs one pointer for every 256 elements.
/// Two threads may each use their own copy freely. Elements that were never written read as T{}.
template <typename T> class ChunkedVector {
public:
    /// One more than the highest index written.
    std::size_t size() const { return size_; }

    const T& operator[](std::size_t index) const
    {
        static const T unwritten{};
        return index < size_ ? (*chunks_[index / chunkSize])[index % chunkSize] : unwritten;
    }

    /// Grows to hold `index`. The reference is good until this vector is copied.
    T& edit(std::size_t index)
    {
        while (chunks_.size() <= index / chunkSize)
            chunks_.push_back(std::make_shared<Chunk>());
        if (index >= size_)
            size_ = index + 1;
        std::shared_ptr<Chunk>& chunk = chunks_[index / chunkSize];
        // Dropping the temporary orders our write after the reads of a thread that has just let the chunk go.
        if (std::shared_ptr<Chunk>(chunk).use_count() > 2)
            chunk = std::make_shared<Chunk>(*chunk);
        return (*chunk)[index % chunkSize];
    }

private:
    static constexpr std::size_t chunkSize = 256;
    using Chunk = std::array<T, chunkSize>;

    std::vector<std::shared_ptr<Chunk>> chunks_;
    std::size_t size_ = 0;
};

} // namespace fuselens
