#pragma once

#include "core/ir/attribute.h"

namespace fuselens::formats {

/// The dump's own words, which its reader kept under a key of a `declared` list. Empty if it kept none.
inline std::string_view keptText(const Arguments& declared, std::string_view key)
{
    const Attribute* kept = findArgument(declared, key);
    return kept != nullptr ? kept->asText().value_or("") : "";
}

} // namespace fuselens::formats
