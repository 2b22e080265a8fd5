#pragma once

#include "core/formats/value_table.h"

#include <vector>

namespace fuselens::formats::jit {

/// Declares the ids of the tuple-valued 2017 nodes of one block. An id shows only in the use lists of the node's
/// operands; where none gives it, it is taken to be one less than the first result.
void recoverHiddenIds(GraphBuilder& builder, const ValueTable& values, BlockId block,
                      const std::vector<NodeId>& tuples);

} // namespace fuselens::formats::jit
