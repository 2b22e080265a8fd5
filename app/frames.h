#pragma once

#include "app/reports.h"
#include "core/formats/inductor/compile_log.h"

/// Dynamo's graph breaks and recompilations. The log may be null.
namespace fuselens::app {

Json framesJson(const formats::CompileLog* log);
void printFrames(const formats::CompileLog* log);

} // namespace fuselens::app
