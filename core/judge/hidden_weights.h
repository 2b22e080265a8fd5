#pragma once

#include "core/eval/inputs.h"

#include <set>

namespace fuselens::trace {

/// Whether a module's weights travel among its settings.
bool holdsTensors(const Module& module);

/// The paths of the state that the graph reads and does not hold: its modules' weights, and those parameters that
/// `inputs` does not give either.
std::set<std::string> hiddenWeights(const Graph& graph, const eval::Inputs& inputs);

} // namespace fuselens::trace
