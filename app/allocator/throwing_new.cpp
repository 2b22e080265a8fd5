// Debian's mimalloc is built as C, so its `new` aborts in silence when memory runs out. These throw, as C++ promises.

#include <mimalloc.h>

#include <new>

namespace {

void* required(void* memory)
{
    return memory != nullptr ? memory : throw std::bad_alloc();
}

} // namespace

// NOLINTBEGIN(misc-new-delete-overloads): mimalloc's own `delete` frees these.

void* operator new(std::size_t size)
{
    return required(mi_malloc(size));
}

void* operator new[](std::size_t size)
{
    return required(mi_malloc(size));
}

void* operator new(std::size_t size, std::align_val_t alignment)
{
    return required(mi_malloc_aligned(size, static_cast<std::size_t>(alignment)));
}

void* operator new[](std::size_t size, std::align_val_t alignment)
{
    return required(mi_malloc_aligned(size, static_cast<std::size_t>(alignment)));
}

// NOLINTEND(misc-new-delete-overloads)
