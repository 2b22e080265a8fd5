#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

/// For text that does not state its opset, which is taken to be the newest that all of its nodes fit.
namespace fuselens::formats::onnx_text {

inline constexpr std::int64_t assumedOpset = 23;

/// The last opset, up to assumedOpset, in which `op` takes these attributes and this many inputs.
std::int64_t lastOpsetOf(std::string_view op, std::size_t inputCount,
                         const std::function<bool(std::string_view)>& hasAttribute);

} // namespace fuselens::formats::onnx_text
