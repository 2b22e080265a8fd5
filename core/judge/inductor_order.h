#pragma once

#include "core/trace/trace.h"

#include <optional>

/// Inductor's pattern matcher puts a replacement where the match began, even ahead of its operands, and sorts the graph
/// only after its last pattern pass. In the dumps between, a late operand is no fault.
namespace fuselens::trace {

/// Whether the stage is a dump under one of the names that Inductor gives to those passes.
bool leavesSortingForLater(const Stage& stage);

/// Whether sorting the top-level nodes could mend the finding.
bool isLateOperand(const Graph& graph, const lint::Finding& finding);

/// The graph with each top-level node moved down to follow its operands; nothing if there is a cycle.
std::optional<Graph> sortedByOperands(Graph graph);

} // namespace fuselens::trace
