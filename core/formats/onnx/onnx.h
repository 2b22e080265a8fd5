#pragma once

#include "core/formats/formats.h"

#include <string>
#include <string_view>

namespace fuselens::formats {

bool looksLikeOnnx(std::string_view bytes);

/// `path` is where the model lies, for its external data, which is located but not read; it may be empty.
Dump readOnnx(std::string bytes, const std::string& path, const Progress& progress = {});

struct NamedTensor {
    std::string name; ///< May be empty.
    Tensor tensor;    ///< Elided if it holds strings or a dtype that is not known.
};

/// Reads a file of one TensorProto, such as input_0.pb. Throws Error.
NamedTensor readTensorProto(const std::string& path);

/// A model that holds all its weights. Throws Error past protobuf's limit of 2 GiB.
std::string writeOnnx(const Graph& graph);
/// The model to be saved at `path`. External data stays where it is if the model can name it from there, and is
/// otherwise copied now to a file beside `path`.
std::string writeOnnxBeside(const Graph& graph, const std::string& path);

} // namespace fuselens::formats
