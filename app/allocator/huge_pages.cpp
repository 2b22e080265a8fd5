// Has mimalloc ask the kernel for huge pages, which spares a large graph most of its page faults and TLB misses.
// MIMALLOC_LARGE_OS_PAGES=0 in the environment switches that off.

#include <mimalloc.h>

namespace {

void askForHugePages()
{
    mi_option_set_default(mi_option_large_os_pages, 1);
}

// The shared libraries allocate while they load, which is before main() and before any constructor of ours.
[[gnu::used, gnu::section(".preinit_array")]] void (*const beforeTheLibraries)() = askForHugePages;

} // namespace
