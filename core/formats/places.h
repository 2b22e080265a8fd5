#pragma once

#include "core/base/symbol.h"

#include <string_view>

/// Where in a model a node comes from, as PyTorch's exporters record it.
namespace fuselens::formats {

/// The innermost frame of a Python stack trace, as print_readable() words it: "model.py:40 in forward, code: ...".
Symbol sourceOfStackTrace(std::string_view trace);

/// The key of a node's stack trace in ONNX's metadata.
inline constexpr std::string_view onnxStackTraceKey = "pkg.torch.onnx.stack_trace";

/// The older ONNX exporter's node "/layer1/layer1.0/conv1/Conv" lies in layer1.0.conv1.
Symbol scopeOfNodeName(std::string_view name);
/// The newer one's "['', 'layers.0', 'layers.0.mlp', 'linear']" ends with the innermost module and the node's name.
Symbol scopeOfNameScopes(std::string_view list);
/// An archive's "key,path,class;key,path,class" runs from the model down. An operator that stands for one of torch's
/// own modules lies in that module's parent, as a call of it would.
Symbol scopeOfModuleStack(std::string_view frames);

} // namespace fuselens::formats
