#include "core/sources/inductor_files.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/formats/text/pasted_text.h"
#include "core/ir/names.h"
#include "core/sources/phases.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace fuselens::trace {

namespace {

using formats::ScheduleTexts;

/// fusion.txt is what the Python recorder adds to Inductor's own files.
constexpr std::pair<std::string_view, std::string ScheduleTexts::*> files[] = {
    {"ir_pre_fusion.txt", &ScheduleTexts::irBefore},
    {"ir_post_fusion.txt", &ScheduleTexts::irAfter},
    {"output_code.py", &ScheduleTexts::code},
    {"inductor_provenance_tracking_node_mappings.json", &ScheduleTexts::provenance},
    {"fusion.txt", &ScheduleTexts::fusionLog}};

bool hasOriginsOf(const Graph& graph, const ScheduleTexts& texts)
try {
    std::vector<std::string> origins;
    for (const formats::Schedule::Operation& operation : formats::Schedule(texts).operations)
        origins.insert(origins.end(), operation.origins.begin(), operation.origins.end());
    const Bearers bearers = bearersOf(graph, origins);
    return 4 * std::ranges::count_if(bearers, [](const auto& entry) { return entry.second.empty(); })
        <= std::ssize(bearers);
} catch (const Error&) {
    return false;
}

} // namespace

bool isScheduleFile(std::string_view name)
{
    return std::ranges::count(files, name, [](const auto& file) { return file.first; }) > 0;
}

std::function<ScheduleTexts()> scheduleInFolder(const std::string& folder)
{
    const auto has = [folder](const auto& file) {
        std::error_code ignored;
        return std::filesystem::is_regular_file(std::filesystem::path(folder) / file.first, ignored);
    };
    if (std::ranges::none_of(files, has))
        return nullptr;
    return [folder, has] {
        ScheduleTexts texts;
        for (const auto& file : files) {
            if (has(file))
                texts.*file.second =
                    formats::plainText(readFile((std::filesystem::path(folder) / file.first).string()));
        }
        return texts;
    };
}

std::vector<std::optional<std::size_t>> loweredGraphsOf(const formats::Dump& dump)
{
    std::vector<std::optional<std::size_t>> lowered;
    std::vector<bool> taken(dump.graphs.size());
    for (std::size_t index = 0; dump.log && index < dump.log->compilations.size(); ++index) {
        const formats::CompileLog::Compilation& compilation = dump.log->compilations[index];
        if (dump.graphs.front().title == formats::schedulerGraphTitle) {
            lowered.emplace_back(index);
            continue;
        }
        lowered.emplace_back();
        for (std::size_t graph = dump.graphs.size(); graph-- > 0 && !lowered.back();) {
            const formats::Entry& entry = dump.graphs[graph];
            const Phase phase = entry.line < compilation.line && !taken[graph]
                    && dump.log->frameAt(entry.line) == &dump.log->frames[compilation.frame]
                ? phaseOf(entry.graph, entry.title)
                : Phase::PreGrad;
            if (phase != Phase::PreGrad && phase != Phase::Joint && hasOriginsOf(entry.graph, compilation.texts)) {
                lowered.back() = graph;
                taken[graph] = true;
            }
        }
    }
    return lowered;
}

std::string frameTitleOf(const formats::Dump& dump, std::size_t graph)
{
    const formats::Entry& entry = dump.graphs[graph];
    const formats::Frame* frame = dump.log ? dump.log->frameAt(entry.line) : nullptr;
    if (frame == nullptr || frame->id.empty())
        return {};
    return fmt::format("{}: {}", frame->title(), titleOf(phaseOf(entry.graph, entry.title)));
}

} // namespace fuselens::trace
