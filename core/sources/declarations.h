#pragma once

#include "core/editing/argument_text.h"
#include "core/ir/graph.h"
#include "core/trace/pipeline.h"

#include <map>
#include <string>
#include <vector>

namespace fuselens::trace {

/// For a graph that was just read. Names that it lacks are passed over, since a later dump may have lost them.
/// Throws Error for a type or class that cannot be read.
Graph declare(Graph graph, const Declarations& declarations);

/// Throws an Error, with the nearest name, if the graph lacks any of the declared names.
void requireDeclaredNames(const Graph& graph, const Declarations& declarations);

} // namespace fuselens::trace
