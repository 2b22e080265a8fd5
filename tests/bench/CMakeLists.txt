# Built and run by scripts/bench. Unlike the tests they are optimised, and link nothing that is not: the linker would
# otherwise give the product their slow copies of the standard library's templates.

add_library(bench_support STATIC EXCLUDE_FROM_ALL large_graphs.cpp memory.cpp pass_work.cpp)
target_link_libraries(bench_support PUBLIC fuselens_core fmt::fmt ${MIMALLOC})
target_precompile_headers(bench_support REUSE_FROM fuselens_core_headers)

add_executable(scaling_bench EXCLUDE_FROM_ALL scaling_bench.cpp)
target_link_libraries(scaling_bench PRIVATE fuselens_allocator bench_support fuselens_resources Qt6::Core)
add_dependencies(scaling_bench fuselens-layout-worker)

add_executable(window_bench EXCLUDE_FROM_ALL window_bench.cpp)
target_link_libraries(window_bench PRIVATE fuselens_allocator bench_support fuselens_ui fuselens_resources Qt6::Test)
add_dependencies(window_bench fuselens-layout-worker)
