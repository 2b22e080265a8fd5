#include "core/eval/input_sets.h"

#include <algorithm>
#include <filesystem>

namespace fuselens::eval {

namespace {

namespace fs = std::filesystem;

/// None for what cannot be listed.
std::vector<fs::path> entriesOf(const fs::path& folder)
{
    std::error_code failure;
    std::vector<fs::path> entries(fs::directory_iterator(folder, failure), {});
    std::ranges::sort(entries);
    return entries;
}

bool holdsTensors(const fs::path& folder)
{
    return std::ranges::any_of(entriesOf(folder), [](const fs::path& entry) {
        return entry.extension() == ".npy"
            || (entry.extension() == ".pb" && entry.stem().string().starts_with("input_"));
    });
}

} // namespace

std::vector<std::string> inputSetsIn(const std::string& folder)
{
    std::vector<std::string> sets;
    for (const fs::path& entry : holdsTensors(folder) ? std::vector<fs::path>() : entriesOf(folder)) {
        if (holdsTensors(entry))
            sets.push_back(entry.string());
    }
    return sets.empty() ? std::vector{folder} : sets;
}

} // namespace fuselens::eval
