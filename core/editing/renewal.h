#pragma once

#include "core/editing/edits.h"
#include "core/rewrite/rewriter.h"

/// Edits that also bring up to date what the graph declares: the types downstream and, where outputs go by name, their
/// names and types.
namespace fuselens::trace {

/// Adds that to `step`, which made the Rewriter's graph of `before` and is committed there but not to the bench. A
/// type that the Step itself declares is left alone.
void renewDeclarations(const Workbench& bench, const Graph& before, Step& step);

/// As replacementBy(), for a graph that the user has typed.
std::shared_ptr<const Action> textEdit(std::shared_ptr<const Graph> target);

/// Makes `tensor` the data of a parameter or constant. Floats are converted to the float that the node holds.
std::shared_ptr<const Action> tensorEdit(NodeName node, Tensor tensor);

/// The graph to save: where outputs need a declared type, one that has none gets the inferred one.
Graph withTypedOutputs(Graph graph);

} // namespace fuselens::trace
