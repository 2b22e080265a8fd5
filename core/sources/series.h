#pragma once

#include "core/formats/inductor/schedule.h"
#include "core/sources/stages.h"
#include "core/sources/weights.h"

#include <string>
#include <vector>

/// Finds the dumps in a folder or a list of files.
namespace fuselens::trace {

struct NamedDump {
    std::string name; ///< The pass that made it.
    DumpReader read;
    std::vector<RecordedRemark> remarks{};
    std::string section{}; ///< For Stage::section.
};

/// Versions of one program, in order.
struct Series {
    std::string title{};
    std::vector<NamedDump> dumps{};
    std::string dataFolder{}; ///< Empty if none was found.
    /// A recording's inputs, and those of its weights that have no place in a graph.
    std::function<Tensors(const Progress&)> sharedTensors{};
    /// What Inductor made of the last dump; null if nothing says.
    std::function<formats::ScheduleTexts()> schedule{};
    std::string onlyFile{}; ///< Of a folder that has just one, which may be a log of many dumps.
};

/// One series for a folder of dumps or a recording, and one for each subfolder of an Inductor debug folder, or for each
/// program among the dumps of Inductor's passes. Appends a sentence to `notices` for what it passes over. Throws Error
/// if there is no dump.
std::vector<Series> seriesInFolder(const std::string& folder, std::vector<std::string>& notices,
                                   const Progress& progress = {});
/// In the given order, except that a shell's alphabetical order of three or more is made natural.
Series seriesOfFiles(std::vector<std::string> paths);
/// The same, but three or more are split into programs as a folder's are. Two stay the pair that they were given as.
std::vector<Series> seriesAmongFiles(std::vector<std::string> paths, const Progress& progress = {});

/// "9_cse" comes before "10_dce", and "before" before "after".
bool naturallyLess(std::string_view a, std::string_view b);

} // namespace fuselens::trace
