#pragma once

#include "core/ir/graph.h"

#include <string>
#include <string_view>

namespace fuselens::testing {

/// The graph that these lines of `.flg` describe. `header` is what follows the version, such as "onnx @opsets(...)".
Graph graphOf(std::string_view lines, std::string_view header = "fx");

/// The graph as `.flg`, without the header line.
std::string linesOf(const Graph& graph);

} // namespace fuselens::testing
