#pragma once

#include "core/base/progress.h"
#include "core/lint/dtypes/dtype_table.h"

namespace fuselens::lint {

struct Compression {
    OperatorDtypes entry;
    std::size_t tupleCount = 0;
    bool minimal = true; ///< Whether the search finished, which proves that no exact description has fewer rows.
};

/// Describes exactly the same tuples in as few rows as it can find, and never in more. Throws Error past mostTuples.
Compression compress(const OperatorDtypes& entry, const Progress& progress = {});

} // namespace fuselens::lint
