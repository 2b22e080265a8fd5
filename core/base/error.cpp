#include "core/base/error.h"

#include <utility>

namespace fuselens {

namespace {

std::string describe(const Location& location, const std::string& cause)
{
    std::string place = location.file;
    if (location.line > 0)
        place += (place.empty() ? "line " : ":") + std::to_string(location.line);
    if (location.line > 0 && location.column > 0)
        place += ":" + std::to_string(location.column);
    return place.empty() ? cause : place + ": " + cause;
}

} // namespace

Error::Error(Location location, const std::string& cause)
    : std::runtime_error(describe(location, cause)), location_(std::move(location)), cause_(cause)
{
}

} // namespace fuselens
