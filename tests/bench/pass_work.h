#pragma once

#include "core/ir/graph.h"

#include <string_view>

namespace fuselens::bench {

/// A graph of about this many nodes, in which the built-in pass has a Step to take every few nodes.
Graph workFor(std::string_view pass, std::size_t nodes);

} // namespace fuselens::bench
