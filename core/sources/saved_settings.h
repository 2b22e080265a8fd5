#pragma once

#include "core/trace/pipeline.h"

/// A pipeline's declarations and the options of its judge, as fields like those of a SavedStage.
namespace fuselens::trace {

Arguments savedSettings(const Pipeline& pipeline);
/// What is missing or cannot be read takes its default.
void restoreSettings(const Arguments& saved, Pipeline& pipeline);

} // namespace fuselens::trace
