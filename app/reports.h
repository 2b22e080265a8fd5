#pragma once

#include "core/eval/comparison.h"
#include "core/lint/finding.h"

#include <nlohmann/json.hpp>

/// The pieces that several commands report, as JSON and as text.
namespace fuselens::app {

using Json = nlohmann::ordered_json;

void printJson(const Json& report);

/// {inputs, outputs, ops, op_counts} of the top-level graph.
Json statisticsOf(const Graph& graph);
/// "3 inputs, 1 output, 69 operators"
std::string statisticsLine(const Json& statistics);

/// {rule, severity, node, related, message}
Json findingJson(const Graph& graph, const lint::Finding& finding);
/// "error: cat: cat reads mul, which nothing defines. [defined-before-use]"
std::string findingLine(const Json& finding);

/// {verdict, max_difference, node, cell, reason}
Json comparisonJson(const eval::Comparison& comparison);

} // namespace fuselens::app
