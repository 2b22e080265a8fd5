#pragma once

#include "core/formats/formats.h"

#include <string>
#include <vector>

namespace fuselens::trace {

/// Sorts the graphs of a log into versions of one program each, and gives their indices. A graph follows an earlier
/// one that has the same inputs and as many outputs, is of the same phase of torch.compile, and shares source lines
/// with it if both show any.
std::vector<std::vector<std::size_t>> sortIntoLineages(const std::vector<formats::Entry>& graphs,
                                                       const Progress& progress = {});

/// Whether two graphs of one phase of torch.compile come from different code, or were compiled for different inputs.
bool areOtherPrograms(const Graph& a, const Graph& b);

/// The pass that made a graph with this title: "After inlining, before ClearProfilingInformation" gives "inlining".
std::string passNameOfTitle(std::string_view title);

} // namespace fuselens::trace
