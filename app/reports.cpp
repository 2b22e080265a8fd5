#include "app/reports.h"

#include "app/terminal.h"
#include "core/base/wording.h"
#include "core/ir/names.h"
#include "core/ir/statistics.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"

#include <fmt/core.h>

namespace fuselens::app {

void printJson(const Json& report)
{
    // In ASCII, so that it holds no character that printLine would escape.
    printLine(report.dump(-1, ' ', true, Json::error_handler_t::replace));
}

Json statisticsOf(const Graph& graph)
{
    std::map<std::string, std::size_t> counts;
    for (const NodeId id : graph.nodes()) {
        if (graph.node(id).kind == NodeKind::Call)
            ++counts[ops::operatorName(graph, id)];
    }
    return {{"inputs", inputsOf(graph).size()},
            {"outputs", outputLeaves(graph).size()},
            {"ops", operatorCount(graph)},
            {"op_counts", counts}};
}

std::string statisticsLine(const Json& statistics)
{
    return fmt::format("{}, {}, {}", counted(statistics["inputs"], "input"), counted(statistics["outputs"], "output"),
                       counted(statistics["ops"], "operator"));
}

Json findingJson(const Graph& graph, const lint::Finding& finding)
{
    return {{"rule", finding.rule},
            {"severity", nameOf(finding.severity)},
            {"node", finding.node ? qualifiedName(graph, finding.node) : ""},
            {"related", qualifiedNames(graph, finding.related)},
            {"message", finding.message}};
}

std::string findingLine(const Json& finding)
{
    const auto text = [&](const char* field) { return finding[field].get<std::string>(); };
    return fmt::format("{}: {}{} [{}]", text("severity"), text("node").empty() ? "" : text("node") + ": ",
                       text("message"), text("rule"));
}

Json comparisonJson(const eval::Comparison& comparison)
{
    return {{"verdict", nameOf(comparison.verdict)},
            {"max_difference", comparison.checked() ? Json(comparison.maxDifference) : Json()},
            {"node", comparison.node},
            {"cell", comparison.cell},
            {"reason", comparison.reason},
            {"caveat", comparison.caveat.empty() ? Json() : Json(comparison.caveat)},
            {"tried", comparison.tried},
            {"sqnr", comparison.sqnr ? Json(*comparison.sqnr) : Json()}};
}

} // namespace fuselens::app
