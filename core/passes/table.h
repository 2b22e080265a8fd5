#pragma once

#include "core/passes/pass.h"

/// Each pass's entry in allPasses(), defined in the file of its name.
namespace fuselens::passes {

Pass cse();
Pass dce();
Pass foldBatchNorm();
Pass foldConstants();
Pass fuseEinsums();
Pass fuseKernels();
Pass fuseLookups();
Pass fusePatterns();
Pass fusePointwise();
Pass fuseScalars();
Pass orderEinsums();
Pass unfuse();

} // namespace fuselens::passes
