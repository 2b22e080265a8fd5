#include "core/sources/phases.h"

#include "core/base/error.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/sources/lineages.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace fuselens::trace {

namespace {

/// Whether `text` holds `word`, whatever its case and whichever of "_- " stands for an underscore.
bool mentions(std::string_view text, std::string_view word)
{
    const auto plain = [](unsigned char c) { return c == '-' || c == ' ' ? '_' : std::tolower(c); };
    return !std::ranges::search(text, word, {}, plain).empty();
}

std::string fileNameOf(const std::string& path)
{
    return std::filesystem::path(path).filename().string();
}

} // namespace

std::string_view titleOf(Phase phase)
{
    static constexpr auto titles =
        std::to_array<std::string_view>({"graph", "pre-grad graph", "joint graph", "forward graph", "backward graph"});
    return titles.at(static_cast<std::size_t>(phase));
}

Phase phaseOf(const Graph& graph, std::string_view title)
{
    const std::vector<NodeId> inputs = inputsOf(graph);
    const auto count = [&](std::string_view prefix) {
        return static_cast<std::size_t>(
            std::ranges::count_if(inputs, [&](NodeId id) { return nameOf(graph, id).starts_with(prefix); }));
    };
    const std::size_t primals = count("primals_");
    if (const std::size_t tangents = count("tangents_"); tangents > 0) {
        if (mentions(title, "post_grad") || mentions(title, "backward"))
            return Phase::Backward;
        // A joint graph takes no saved activations, and returns the outputs as well as a gradient for each primal.
        const bool looksJoint = primals + tangents == inputs.size() && outputLeaves(graph).size() >= inputs.size();
        return looksJoint || mentions(title, "joint_graph") ? Phase::Joint : Phase::Backward;
    }
    const auto isFlatArgument = [&](NodeId id) {
        return nameOf(graph, id).starts_with("arg") && nameOf(graph, id).ends_with("_1");
    };
    if (primals > 0 || mentions(title, "post_grad") || mentions(title, "joint_graph"))
        return Phase::Forward;
    if (count("L_") + count("l_") > 0 || mentions(title, "pre_grad"))
        return Phase::PreGrad;
    return std::ranges::any_of(inputs, isFlatArgument) ? Phase::Forward : Phase::Unknown;
}

bool mayMixPhases(const std::vector<std::string>& paths)
{
    constexpr std::size_t longestSignature = 1 << 20;
    std::string head;
    return std::ranges::any_of(paths, [&](const std::string& path) {
        const std::string name = fileNameOf(path);
        if (mentions(name, "pre_grad") || mentions(name, "joint_graph") || mentions(name, "post_grad"))
            return true;
        head.resize(longestSignature);
        head.resize(static_cast<std::size_t>(
            std::ifstream(path, std::ios::binary).read(head.data(), longestSignature).gcount()));
        return head.find("tangents_") != std::string::npos;
    });
}

std::vector<Series> splitIntoPhases(Series series, const std::vector<std::string>& paths, const Progress& progress)
{
    std::vector<Series> parts;
    std::optional<Graph> last;
    Phase lastPhase = Phase::Unknown;
    for (std::size_t i = 0; i < series.dumps.size(); ++i) {
        progress.report(i, series.dumps.size());
        std::optional<Graph> graph;
        try {
            graph = series.dumps[i].read(progress);
        } catch (const Error&) {
            // Its stage reports that when it is run.
        }
        Phase phase = graph ? phaseOf(*graph, fileNameOf(paths[i])) : Phase::Unknown;
        phase = phase == Phase::Unknown ? lastPhase : phase;
        if (parts.empty() || (graph && last && (phase != lastPhase || areOtherPrograms(*last, *graph))))
            parts.push_back({fmt::format("{}, from {}", titleOf(phase), fileNameOf(paths[i])), {}, series.dataFolder});
        parts.back().dumps.push_back(std::move(series.dumps[i]));
        lastPhase = phase;
        if (graph)
            last = std::move(graph);
    }
    return parts;
}

} // namespace fuselens::trace
