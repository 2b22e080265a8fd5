#include "tests/support/pass_runs.h"

#include "core/ir/names.h"
#include "core/judge/check.h"
#include "core/lint/linter.h"

#include <algorithm>

namespace fuselens::testing {

namespace {

void append(std::string& text, std::string_view separator, const std::string& item)
{
    text += (text.empty() ? "" : std::string(separator)) + item;
}

std::vector<lint::Finding> errorsIn(const Graph& graph)
{
    std::vector<lint::Finding> findings = lint::lintGraph(graph);
    std::erase_if(findings, [](const lint::Finding& finding) { return !finding.isError(); });
    return findings;
}

void judge(const Graph& before, PassRun& run)
{
    const std::vector<lint::Finding> errors = errorsIn(run.graph);
    if (errors.size() > errorsIn(before).size()) {
        run.damage = errors.front().message;
        return;
    }
    const eval::Comparison comparison = eval::compareGraphs(before, run.graph, {});
    if (comparison.different())
        run.damage = toString(comparison);
    else if (!comparison.checked())
        run.unchecked = comparison.reason;
}

} // namespace

PassRun runPasses(const Graph& graph, std::string_view list, const passes::Options& options)
{
    PassRun run{graph};
    Graph before = graph;
    analysis::Types types(run.graph);
    const auto onStep = [&](Step&& step, const std::vector<NodeId>&) {
        std::string names;
        for (const NodeId node : step.consumed) {
            if (before.node(node).kind == NodeKind::Call)
                append(names, " ", nameOf(before, node));
        }
        append(run.consumed, "; ", names);
        if (run.damage.empty())
            judge(before, run);
        run.steps.push_back(std::move(step));
        before = run.graph;
    };
    const auto onRemark = [&](Remark&& remark) {
        std::string line = remark.guard.str();
        for (const NodeId node : remark.nodes)
            append(line, " ", nameOf(run.graph, node));
        append(run.remarked, "; ", line + " !" + nameOf(run.graph, remark.blame));
        run.forcings.push_back(passes::forcing(run.graph, remark));
        run.remarks.push_back(std::move(remark));
    };
    for (const std::string& name : passes::expandPassList(list))
        passes::runPass(passes::passNamed(name), run.graph, types, options, {}, {onStep, onRemark});
    return run;
}

} // namespace fuselens::testing
