#pragma once

#include "core/trace/trace.h"

#include <memory>
#include <string>

/// Graphs with the shape of real models, of any size.
namespace fuselens::testing {

/// `.flg` lines for a stack of like layers, each with attention, a gated MLP and residuals, that all read one mask.
/// As in an exported program, only the operators at and between the parameters of a module have its scope.
std::string decoderLines(int layers);

/// Runs a comma-separated list of built-in passes.
std::shared_ptr<const trace::Trace> traceOfPasses(Graph graph, const std::string& passes);

} // namespace fuselens::testing
