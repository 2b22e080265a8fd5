#pragma once

#include "core/eval/inputs.h"
#include "core/formats/formats.h"

#include <string>
#include <vector>

namespace fuselens::testing {

/// The first graph of a text in any format.
Graph graphIn(const std::string& text);
/// What reading a text fails with, or "no failure".
std::string failureIn(const std::string& text);

/// The elements of one of a graph's outputs.
std::vector<double> outputElements(const Graph& graph, const eval::Inputs& inputs = {}, std::size_t output = 0);
/// "rule at node" for each finding of lint, between commas.
std::string findingsOn(const Graph& graph);

} // namespace fuselens::testing
