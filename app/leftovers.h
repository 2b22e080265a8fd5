#pragma once

#include <memory>
#include <vector>

namespace fuselens::app {

/// Keeps an object until the process ends, which frees a large Trace far sooner than its destructor would.
inline void keepUntilExit(std::shared_ptr<const void> object)
{
    static auto* const kept = new std::vector<std::shared_ptr<const void>>;
    kept->push_back(std::move(object));
}

} // namespace fuselens::app
