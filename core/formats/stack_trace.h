#pragma once

#include "core/base/symbol.h"

#include <string_view>

namespace fuselens::formats {

/// The innermost frame of a Python stack trace, as print_readable() words it: "model.py:40 in forward, code: ...".
Symbol sourceOfStackTrace(std::string_view trace);

} // namespace fuselens::formats
