#pragma once

#include "core/ops/array/dim.h"

#include <map>
#include <string>

namespace fuselens::ops {

using SymbolValues = std::map<std::string, std::int64_t>;

/// The number that `dim` comes to. A symbol with no value, like an unknown Dim, counts as `fallback`.
std::int64_t substitute(Dim dim, const SymbolValues& values, std::int64_t fallback);

} // namespace fuselens::ops
