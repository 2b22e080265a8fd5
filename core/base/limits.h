#pragma once

#include <cstddef>

/// Input past one of these is refused with an Error that names the limit.
namespace fuselens::limits {

inline constexpr std::size_t textBytes = std::size_t{1} << 30; ///< After gunzip.
inline constexpr std::size_t nodes = 2'000'000;
inline constexpr int nesting = 200; ///< Of brackets, and of graphs.
inline constexpr std::size_t defaultEvaluationBytes = std::size_t{4} << 30;

} // namespace fuselens::limits
