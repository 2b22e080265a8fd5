#pragma once

#include <string_view>

namespace fuselens {

/// In the `declared` list of an Input whose name looks like a parameter's, such as c_prev: it is an ordinary input.
inline constexpr std::string_view userInputKey = "user_input";

} // namespace fuselens
