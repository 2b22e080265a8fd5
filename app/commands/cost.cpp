#include "core/analysis/cost.h"

#include "app/commands/commands.h"
#include "app/reports.h"
#include "app/terminal.h"
#include "core/base/wording.h"
#include "core/ir/names.h"
#include "core/ops/call.h"
#include "core/sources/assumed_sizes.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::app {

namespace {

Json costJson(const analysis::Cost& cost)
{
    return {{"kernels", cost.kernels}, {"flops", cost.flops},     {"matrix_flops", cost.matrixFlops},
            {"traffic", cost.traffic}, {"lookups", cost.lookups}, {"complete", cost.complete()}};
}

std::string costLine(const analysis::Cost& cost)
{
    return fmt::format("{}{}, {}, {} of traffic{}", cost.complete() ? "" : "at least ",
                       counted(static_cast<std::size_t>(cost.kernels), "kernel"), scaled(cost.flops, "FLOP"),
                       scaled(cost.traffic, "B"),
                       cost.lookups > 0 ? fmt::format(", {:.0f} lookups", cost.lookups) : "");
}

void printSizes(const trace::SizedGraph& sized)
{
    const auto print = [](const trace::Sizes& sizes, std::string_view opening, std::string_view closing) {
        std::vector<std::string> items;
        for (const auto& [name, size] : sizes)
            items.push_back(fmt::format("{} = {}", name, size));
        if (!items.empty())
            printLine(fmt::format("{} {}{}", opening, listed(items, items.size()), closing));
    };
    print(sized.declared, "With", ".");
    print(sized.fromInputs, "With", ", from the given inputs.");
    print(sized.assumed, "Assuming",
          sized.fits ? "; set others with --dim NAME=N."
                     : ", which some operators refuse; set others with --dim NAME=N.");
}

Exit reportCost(const Invocation& call)
{
    const trace::Pipeline pipeline = call.openOneGraph().pipeline;
    const trace::SizedGraph sized = trace::withAllSizes(*pipeline.input, pipeline.inputs, call.progress());
    const Graph& graph = sized.graph;
    const analysis::Types types(graph, call.progress());
    std::vector<std::pair<NodeId, analysis::Cost>> costs;
    analysis::Cost total;
    for (const NodeId id : graph.nodes()) {
        if (graph.node(id).kind == NodeKind::Call)
            total += costs.emplace_back(id, analysis::costOf(graph, types, id)).second;
    }
    const double peak = analysis::liveMemory(graph, types).peak;
    const auto typeOf = [&](NodeId id) { return toString(types.of(graph.node(id).result())); };
    if (call.json()) {
        Json report = costJson(total);
        report["peak_memory"] = peak;
        report["sizes"] = {{"declared", sized.declared}, {"from_inputs", sized.fromInputs}, {"assumed", sized.assumed}};
        Json& nodes = report["nodes"] = Json::array();
        for (const auto& [id, cost] : costs)
            nodes
                .emplace_back(
                    Json{{"name", nameOf(graph, id)}, {"op", ops::operatorName(graph, id)}, {"type", typeOf(id)}})
                .update(costJson(cost));
        printJson(report);
        return Exit::Fine;
    }
    printLine(fmt::format("{}; peak memory {}", costLine(total), scaled(peak, "B")));
    printSizes(sized);
    constexpr std::size_t mostListed = 10;
    std::ranges::stable_sort(costs, std::greater(),
                             [](const auto& entry) { return std::pair(entry.second.flops, entry.second.traffic); });
    costs.resize(std::min(costs.size(), mostListed));
    for (const auto& [id, cost] : costs) {
        if (cost.traffic > 0)
            printLine(fmt::format("{:>12} {:>10}  {} = {} {}", scaled(cost.flops, "FLOP"), scaled(cost.traffic, "B"),
                                  nameOf(graph, id), ops::operatorName(graph, id), typeOf(id)));
    }
    return Exit::Fine;
}

} // namespace

Command costCommand()
{
    return {.name = "cost",
            .operands = "FILE",
            .summary = "Count a graph's kernels, FLOPs, traffic and peak memory",
            .options = readingOptions(),
            .run = reportCost};
}

} // namespace fuselens::app
