#pragma once

#include "core/rewrite/rewriter.h"

#include <random>

namespace fuselens::testing {

Node addOf(const std::vector<ValueId>& operands, ValueId result);

/// v0 is an input, each later value is the one before added to itself, and the last is returned.
Graph chainOfAdds(int length);

/// One change of any kind, with no regard for whether the graph stays sound. The first node and the return stay.
void editAtRandom(Rewriter& rewriter, std::mt19937& random);

} // namespace fuselens::testing
