#include "app/commands/commands.h"
#include "app/reports.h"
#include "app/terminal.h"
#include "core/base/wording.h"
#include "core/lint/linter.h"

#include <algorithm>

namespace fuselens::app {

namespace {

Exit lintFile(const Invocation& call)
{
    const trace::Pipeline pipeline = call.openOneGraph().pipeline;
    const auto findings = lint::lintGraph(*pipeline.input, pipeline.lintOptions, call.progress());
    const auto errors = static_cast<std::size_t>(std::ranges::count_if(findings, &lint::Finding::isError));

    Json diagnostics = Json::array();
    for (const lint::Finding& finding : findings)
        diagnostics.push_back(findingJson(*pipeline.input, finding));
    if (call.json()) {
        printJson({{"diagnostics", std::move(diagnostics)}});
    } else {
        for (const Json& finding : diagnostics)
            printLine(findingLine(finding));
        printLine(counted(errors, "error") + ", " + counted(findings.size() - errors, "warning"));
    }
    return errors > 0 ? Exit::Finding : Exit::Fine;
}

} // namespace

Command lintCommand()
{
    return {.name = "lint",
            .operands = "FILE",
            .summary = "Report what is wrong with a graph",
            .options = readingOptions(),
            .run = lintFile};
}

} // namespace fuselens::app
