# find_package(Fuselens) gives the target Fuselens::core: readers, passes, lint, the interpreter and the Trace.

include(CMakeFindDependencyMacro)
find_dependency(Qt6 6.4 COMPONENTS Core)
find_dependency(Eigen3 NO_MODULE)
find_dependency(fmt)
find_dependency(nlohmann_json)
find_dependency(Protobuf)
find_dependency(ONNX)
find_dependency(Threads)
find_dependency(yaml-cpp)
find_dependency(ZLIB)
find_dependency(PkgConfig)
pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)

include(${CMAKE_CURRENT_LIST_DIR}/FuselensTargets.cmake)
