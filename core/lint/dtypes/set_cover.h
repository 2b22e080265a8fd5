#pragma once

#include "core/base/progress.h"

#include <cstdint>
#include <vector>

namespace fuselens::lint {

struct Cover {
    std::vector<std::size_t> chosen; ///< Indexes of the sets.
    bool minimal = true;             ///< False if the search ran out of budget and this is only the best that it found.
};

/// The fewest of `sets` that together hold every element below `elementCount`, by branch and bound. Each element must
/// be in some set.
Cover minimumCover(const std::vector<std::vector<std::uint32_t>>& sets, std::size_t elementCount,
                   const Progress& progress);

} // namespace fuselens::lint
