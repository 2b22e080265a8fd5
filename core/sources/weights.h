#pragma once

#include "core/eval/inputs.h"
#include "core/judge/hidden_weights.h"

#include <set>
#include <string>

/// Weights that belong to one dump rather than to the whole pipeline, and so must travel inside its graph.
namespace fuselens::trace {

using Tensors = decltype(eval::Inputs::tensors);

/// For a graph that was just read: stores each tensor in the parameter, lifted input or constant of its name or path,
/// and "conv1.weight" among the settings of the calls of `conv1`. Takes those that found a place out of `weights`.
Graph storeWeights(Graph graph, Tensors& weights);

/// For what a program made of `original`: brings back the weights, module classes and input types that the text on the
/// way could not hold, and reads data in files into memory.
Graph restoreWeights(Graph graph, const Graph& original);

} // namespace fuselens::trace
