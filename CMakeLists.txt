cmake_minimum_required(VERSION 3.25)
project(Fuselens VERSION 0.2.0 DESCRIPTION "A debugger for tensor-compiler graphs" LANGUAGES CXX)

option(FUSELENS_TESTS "Build the tests" ON)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
include(GNUInstallDirs)
include(scripts/cmake/toolchain.cmake)
include(scripts/cmake/dependencies.cmake)
include(scripts/cmake/targets.cmake)

add_subdirectory(core)
add_subdirectory(resources)
add_subdirectory(ui)
add_subdirectory(app)
include(scripts/cmake/install.cmake)

if(FUSELENS_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
