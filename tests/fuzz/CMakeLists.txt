# A project of its own, for scripts/fuzz: it needs Clang, and only the layers from the readers up to the judge.
cmake_minimum_required(VERSION 3.25)
project(fuselens_fuzz C CXX)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
set(CMAKE_CXX_STANDARD 20)
include(${root}/scripts/cmake/dependencies.cmake)

add_compile_options(-O1 -gline-tables-only -fPIC -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
add_link_options(-fsanitize=address,undefined,fuzzer)

foreach(layer base ir rewrite ops formats analysis eval lint passes diff trace kernels judge editing sources)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${root}/core/${layer}/*.cpp)
    list(APPEND sources ${found})
endforeach()
add_library(layers STATIC ${sources} exercise.cpp graph_pairs.cpp)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    set_property(SOURCE ${root}/core/ops/array/gemm_avx2.cpp PROPERTY COMPILE_OPTIONS -mavx2 -mfma)
    set_property(SOURCE ${root}/core/ops/array/gemm_avx2.cpp PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endif()
target_include_directories(layers PUBLIC ${root})
target_link_libraries(layers PUBLIC fmt::fmt Eigen3::Eigen Qt6::Core ZLIB::ZLIB PkgConfig::Zip nlohmann_json::nlohmann_json
    onnx_proto yaml-cpp)
target_precompile_headers(layers PRIVATE <algorithm> <filesystem> <functional> <map> <memory> <optional> <set> <string>
    <unordered_map> <unordered_set> <variant> <vector> <fmt/core.h>)

add_subdirectory(${root}/resources resources)

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.cpp)
foreach(source IN LISTS targets)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE layers fuselens_resources)
endforeach()
