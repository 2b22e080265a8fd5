#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

/// A file may hold several texts, woven together or wrapped up. Each is read on its own.
namespace fuselens::formats {

struct Passage {
    std::string text;
    std::vector<int> lines{}; ///< The number in the file of each line. Empty if they are the file's own.
    std::string title{};      ///< What the file calls the graph in it.
    std::string process{};    ///< "rank 1" or "pid 4711", in a log that several processes wrote.
};

/// What each process wrote to a shared log, and each payload of a TORCH_TRACE log; otherwise `text` alone.
/// `seeWhole` is first shown all that each process wrote.
std::vector<Passage> passagesOf(std::string text, const std::function<void(const Passage&)>& seeWhole);

/// Drops every second line, if all of those are blank.
void undoDoubleSpacing(Passage& passage);

/// "Forward graph 0 [rank 1]", and its inverse, which is empty for a title that names no process.
std::string titleInProcess(std::string_view title, std::string_view process);
std::string_view processOfTitle(std::string_view title);

} // namespace fuselens::formats
