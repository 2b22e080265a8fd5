#include "app/commands/commands.h"
#include "app/frames.h"
#include "app/reports.h"
#include "app/terminal.h"
#include "core/formats/mlir/pass_log.h"
#include "core/formats/properties.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::app {

namespace {

std::string commonestOperators(const Json& counts)
{
    constexpr std::size_t mostShown = 12;
    std::vector<std::pair<std::string, std::size_t>> sorted;
    for (const auto& entry : counts.items())
        sorted.emplace_back(entry.key(), entry.value());
    std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
    std::string text;
    for (std::size_t i = 0; i < sorted.size() && i < mostShown; ++i)
        text += fmt::format("{}{} {}", i == 0 ? "" : ", ", sorted[i].first, sorted[i].second);
    return sorted.size() > mostShown ? fmt::format("{}, and {} more", text, sorted.size() - mostShown) : text;
}

Exit info(const Invocation& call)
{
    const trace::Request request = call.request();
    const trace::Opened opened = call.open(request);
    const auto& entries = opened.dump.graphs;

    Json graphs = Json::array();
    for (std::size_t index = 0; index < entries.size(); ++index) {
        if (request.graph && index != opened.graph)
            continue;
        formats::Entry entry = entries[index];
        if (opened.dump.passLog)
            entry.graph = opened.dump.passLog->graphAt(index, {});
        Json statistics = statisticsOf(trace::declare(entry.graph, request.declarations));
        statistics.update({{"index", index},
                           {"title", entry.title},
                           {"line", entry.line},
                           {"dialect", nameOf(entry.graph.dialect())}});
        if (const auto spellings = formats::spellingCounts(entry.graph))
            statistics["spellings"] = *spellings;
        if (!call.json()) {
            const std::string label =
                entries.size() > 1 ? fmt::format("Graph {}, line {}", index, entry.line) : opened.dump.format;
            printLine(fmt::format("{}{}: {}", label, entry.title.empty() ? "" : " (" + entry.title + ")",
                                  statisticsLine(statistics)));
            if (!statistics["op_counts"].empty())
                printLine("  " + commonestOperators(statistics["op_counts"]));
        }
        graphs.push_back(std::move(statistics));
    }
    if (call.json())
        printJson({{"format", opened.dump.format},
                   {"graphs", std::move(graphs)},
                   {"frames", framesJson(opened.dump.log.get())}});
    else
        printFrames(opened.dump.log.get());
    return Exit::Fine;
}

} // namespace

Command infoCommand()
{
    return {.name = "info",
            .operands = "FILE",
            .summary = "Describe each graph in a file",
            .options = readingOptions(),
            .run = info};
}

} // namespace fuselens::app
