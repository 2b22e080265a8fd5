# A graph is many small allocations, which mimalloc serves faster than glibc. The sanitizers bring their own allocator.
find_library(MIMALLOC mimalloc REQUIRED)
add_library(fuselens_mimalloc_setup OBJECT huge_pages.cpp throwing_new.cpp)

add_library(fuselens_allocator INTERFACE)
target_link_libraries(fuselens_allocator INTERFACE "$<$<CONFIG:Release>:$<TARGET_OBJECTS:fuselens_mimalloc_setup>;${MIMALLOC}>")
add_dependencies(fuselens_allocator fuselens_mimalloc_setup)
