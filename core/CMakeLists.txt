fuselens_precompile(fuselens_core_headers HEADERS ${FUSELENS_STANDARD_HEADERS} LINK fmt::fmt)

# All of the layers, for programs to link.
add_library(fuselens_core INTERFACE)

fuselens_layer(base PRIVATE Qt6::Core)

fuselens_layer(ir)

fuselens_layer(rewrite)

fuselens_layer(ops PRIVATE Eigen3::Eigen)

fuselens_layer(formats PRIVATE Qt6::Core ZLIB::ZLIB PkgConfig::Zip nlohmann_json::nlohmann_json onnx_proto)

fuselens_layer(analysis)

fuselens_layer(eval)

fuselens_layer(lint PRIVATE nlohmann_json::nlohmann_json yaml-cpp)

fuselens_layer(passes PRIVATE yaml-cpp)

fuselens_layer(trace PRIVATE Qt6::Core nlohmann_json::nlohmann_json)

fuselens_layer(layout PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
