#pragma once

#include "core/sources/series.h"

namespace fuselens::trace {

/// A series for each module among the files that XLA dumped, the largest first. Empty if they are no such files.
std::vector<Series> xlaSeriesAmong(const std::vector<std::string>& files);

/// The text of XLA's fusion log, if a file in the folder or beside it is one.
std::string fusionLogNear(const std::string& folder, const Progress& progress);
/// Gives the log's merges and refusals to the series' fusion passes.
void addFusionLog(Series& series, std::string_view text);

} // namespace fuselens::trace
