cmake_minimum_required(VERSION 3.25)
project(Fuselens VERSION 0.1.0 DESCRIPTION "A debugger for tensor-compiler graphs" LANGUAGES CXX)

option(FUSELENS_TESTS "Build the tests" ON)

include(GNUInstallDirs)
include(scripts/cmake/toolchain.cmake)
include(scripts/cmake/dependencies.cmake)
include(scripts/cmake/targets.cmake)

add_subdirectory(core)
add_subdirectory(resources)
add_subdirectory(ui)
add_subdirectory(app)

if(FUSELENS_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
