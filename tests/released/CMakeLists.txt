# Builds what a release's own tree wrote against core, with the installed package in place of its core. RELEASE is that
# tree with core moved to "headers". scripts/test-package runs this.
cmake_minimum_required(VERSION 3.25)
project(Released LANGUAGES CXX)

find_package(Fuselens REQUIRED)
find_package(Qt6 REQUIRED COMPONENTS Test)
set(CMAKE_AUTOMOC_COMPILER_PREDEFINES OFF)
link_libraries(Fuselens::core)

file(GLOB_RECURSE lines RELATIVE ${RELEASE}/headers ${RELEASE}/headers/*.h)
list(FILTER lines EXCLUDE REGEX gemm_kernel) # The body of two source files, which only they can include.
list(TRANSFORM lines REPLACE ".+" "#include \"core/\\0\"\n")
file(WRITE ${PROJECT_BINARY_DIR}/every_header.cpp ${lines})
add_library(every_header OBJECT ${PROJECT_BINARY_DIR}/every_header.cpp)
target_link_libraries(every_header PRIVATE Eigen3::Eigen onnx_proto)

add_executable(own-pass ${RELEASE}/docs/own-pass/main.cpp)

# Linking its tests shows that what they call is still defined, and not only declared.
file(GLOB support ${RELEASE}/tests/support/*.cpp)
add_library(support STATIC ${support})
target_include_directories(support PUBLIC ${RELEASE})
target_link_libraries(support PUBLIC Qt6::Test fmt::fmt nlohmann_json::nlohmann_json)
target_precompile_headers(support PRIVATE <bits/stdc++.h> <QTest> <fmt/core.h>)
file(GLOB_RECURSE sources ${RELEASE}/tests/core/*_test.cpp)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES AUTOMOC ON)
    target_link_libraries(${name} PRIVATE support)
    target_precompile_headers(${name} REUSE_FROM support)
endforeach()
