#pragma once

#include "core/formats/formats.h"
#include "core/formats/inductor/compile_log.h"
#include "core/sources/series.h"

/// Which of Inductor's records go with which graph.
namespace fuselens::trace {

/// Whether a file of this name in one graph's debug folder is part of its schedule.
bool isScheduleFile(std::string_view name);
/// Null if the folder has no such file.
std::function<formats::ScheduleTexts()> scheduleInFolder(const std::string& folder);

/// For each compilation of the dump's log, the graph that it lowered, if the log shows it.
std::vector<std::optional<std::size_t>> loweredGraphsOf(const formats::Dump& dump);

/// "Frame 0/1 (step): backward graph", or empty if no frame wrote the graph.
std::string frameTitleOf(const formats::Dump& dump, std::size_t graph);

} // namespace fuselens::trace
