#include "tests/support/dumps.h"

#include "core/base/error.h"
#include "core/eval/interpreter.h"
#include "core/formats/text/strings.h"
#include "core/ir/names.h"
#include "core/lint/linter.h"
#include "core/ops/cells.h"

namespace fuselens::testing {

Graph graphIn(const std::string& text)
{
    return formats::readBytes(text, "test").graphs.at(0).graph;
}

std::string failureIn(const std::string& text)
try {
    graphIn(text);
    return "no failure";
} catch (const Error& error) {
    return error.what();
}

std::vector<double> outputElements(const Graph& graph, const eval::Inputs& inputs, std::size_t output)
{
    return ops::cellsOf(*eval::evaluate(graph, inputs).at(output).asTensor());
}

std::string findingsOn(const Graph& graph)
{
    std::string text;
    for (const lint::Finding& finding : lint::lintGraph(graph))
        formats::appendItem(text, std::string(finding.rule) + " at " + nameOf(graph, finding.node));
    return text;
}

} // namespace fuselens::testing
