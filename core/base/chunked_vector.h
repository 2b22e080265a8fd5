#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>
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
        return index < size_ ? chunks_[index / chunkSize].items()[index % chunkSize] : unwritten;
    }

    /// Grows to hold `index`. The reference is good until this vector is copied.
    T& edit(std::size_t index)
    {
        if (index >= size_) {
            size_ = index + 1;
            chunks_.resize(index / chunkSize + 1);
        }
        return chunks_[index / chunkSize].ownItems()[index % chunkSize];
    }

private:
    static constexpr std::size_t chunkSize = 256;
    static inline const T unwritten{};
    using Items = std::array<T, chunkSize>;

    /// Not a std::shared_ptr, whose use_count() does not order a write after the reads of the last other holder.
    class Share {
    public:
        Share() : chunk_(new Chunk{}) {}
        Share(const Share& other) : chunk_(other.chunk_) { chunk_->holders.fetch_add(1, std::memory_order_relaxed); }
        Share(Share&& other) noexcept : chunk_(std::exchange(other.chunk_, nullptr)) {}
        Share& operator=(Share other) noexcept
        {
            std::swap(chunk_, other.chunk_);
            return *this;
        }
        ~Share()
        {
            if (chunk_ != nullptr && chunk_->holders.fetch_sub(1, std::memory_order_acq_rel) == 1)
                delete chunk_;
        }

        const Items& items() const { return chunk_->items; }
        Items& ownItems()
        {
            if (chunk_->holders.load(std::memory_order_acquire) > 1)
                detach();
            return chunk_->items;
        }

    private:
        struct Chunk {
            Items items{};
            std::atomic<std::size_t> holders = 1;
        };

        explicit Share(const Items& items) : chunk_(new Chunk{items}) {}
        [[gnu::noinline]] void detach() { *this = Share(chunk_->items); }

        Chunk* chunk_;
    };

    std::vector<Share> chunks_;
    std::size_t size_ = 0;
};

} // namespace fuselens
