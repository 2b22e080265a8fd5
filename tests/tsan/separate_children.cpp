// QProcess starts a child that shares its parent's memory until it calls exec. ThreadSanitizer notes in that memory
// that it is now in a child, and from then on misses every lock that the parent's thread takes. So under it, children
// get memory of their own.

#include <cstdarg>
#include <dlfcn.h>
#include <sched.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clone(int (*start)(void*), void* stack, int flags, void* argument, ...) noexcept
{
    std::va_list rest;
    va_start(rest, argument);
    void* const descriptor = va_arg(rest, void*);
    va_end(rest);
    static const auto next = reinterpret_cast<decltype(&clone)>(dlsym(RTLD_NEXT, "clone"));
    return next(start, stack, flags & ~(CLONE_VM | CLONE_VFORK), argument, descriptor, nullptr, nullptr);
}
