#pragma once

#include "core/base/progress.h"

#include <string>
#include <string_view>

namespace fuselens::formats {

struct Inflated {
    std::string bytes;
    bool cutShort = false;
};

bool isGzip(std::string_view bytes);
/// Throws Error if the data is damaged or grows past the limit on text.
Inflated gunzip(std::string_view bytes, const Progress& progress);
std::string gzip(std::string_view bytes);

} // namespace fuselens::formats
