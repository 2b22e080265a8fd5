#pragma once

#include "core/sources/stages.h"

/// Released functions that the methods of Action have replaced.
namespace fuselens::trace {

/// Throws Error for a stage that is no dump.
Graph dumpOf(const Stage& stage, const Progress& progress = {});
std::optional<std::string> commandOf(const Stage& stage);
Stage renewed(Stage stage);
const EditCommand* editCommandOf(const Action& action);

} // namespace fuselens::trace
