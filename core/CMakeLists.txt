fuselens_precompile(fuselens_core_headers HEADERS ${FUSELENS_STANDARD_HEADERS} LINK fmt::fmt)

# All of the layers, for programs to link.
add_library(fuselens_core INTERFACE)

fuselens_layer(base PRIVATE Qt6::Core yaml-cpp)

fuselens_layer(ir)

fuselens_layer(rewrite)

fuselens_layer(ops PRIVATE Eigen3::Eigen)
# Always optimised: otherwise the AVX2 file would leave its copies of small std functions for the linker to choose.
set_source_files_properties(ops/array/gemm.cpp ops/array/gemm_avx2.cpp
    PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "-O2;-fno-sanitize=all")
# Unoptimised, fmt's pragmas leave g++ 12 unable to compile Eigen's prefetch.
set_source_files_properties(ops/operators/linear_algebra.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O2)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    set_property(SOURCE ops/array/gemm_avx2.cpp APPEND PROPERTY COMPILE_OPTIONS -mavx2 -mfma)
endif()

fuselens_layer(formats PRIVATE Qt6::Core ZLIB::ZLIB PkgConfig::Zip nlohmann_json::nlohmann_json onnx_proto)

fuselens_layer(analysis)

fuselens_layer(eval)

fuselens_layer(lint PRIVATE nlohmann_json::nlohmann_json yaml-cpp)

fuselens_layer(passes PRIVATE yaml-cpp)

fuselens_layer(diff)

fuselens_layer(trace)

fuselens_layer(kernels)

fuselens_layer(judge)

fuselens_layer(editing)

fuselens_layer(sources PRIVATE Qt6::Core nlohmann_json::nlohmann_json)

fuselens_layer(diagnosis PRIVATE Qt6::Core)

fuselens_layer(layout PRIVATE nlohmann_json::nlohmann_json Threads::Threads)

fuselens_layer(compat)
