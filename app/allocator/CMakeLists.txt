# A graph is many small allocations, which mimalloc serves faster than glibc. The sanitizers bring their own allocator.
find_library(MIMALLOC mimalloc REQUIRED)
add_library(fuselens_huge_pages OBJECT huge_pages.cpp)

add_library(fuselens_allocator INTERFACE)
target_link_libraries(fuselens_allocator INTERFACE "$<$<CONFIG:Release>:$<TARGET_OBJECTS:fuselens_huge_pages>;${MIMALLOC}>")
add_dependencies(fuselens_allocator fuselens_huge_pages)
