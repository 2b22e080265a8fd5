#pragma once

#include "core/formats/mlir/pass_log.h"
#include "core/sources/series.h"

namespace fuselens::trace {

/// From the dump `first` on. Each is read when its turn comes.
Series seriesOfLog(const std::shared_ptr<const formats::mlir::PassLog>& log, std::size_t first = 0);

/// The dumps that `-mlir-print-ir-tree-dir` left in a folder, as one log. Null if it is no such folder.
std::shared_ptr<const formats::mlir::PassLog> logOfTree(const std::string& folder, const Progress& progress);

} // namespace fuselens::trace
