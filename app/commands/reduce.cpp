#include "core/diagnosis/reduce.h"

#include "app/commands/commands.h"
#include "app/terminal.h"
#include "app/verdicts.h"
#include "core/base/wording.h"
#include "core/diagnosis/script.h"
#include "core/ir/statistics.h"

#include <fmt/core.h>

#include <filesystem>

namespace fuselens::app {

namespace {

Exit reduceFailure(const Invocation& call)
{
    const std::vector<Investigation> investigations = investigate(call);
    const Investigation& found = investigations.back();
    if (!found.bisection.firstBad) {
        const Json whole = statisticsOf(found.trace->input().graph);
        if (call.json())
            printJson({{"before", whole}, {"after", whole}, {"first_bad", nullptr}});
        else
            printVerdict(investigations);
        printMessage("there is no failure to reduce, so nothing was written");
        return exitOf(investigations);
    }
    const trace::Reduction reduction = reduce(found.trace, *found.bisection.firstBad, call.progress());
    const std::string command = writeReproducer(reduction, found.request, call.value("output"), call.progress());
    const Graph& reduced = reduction.trace->input().graph;
    const std::string_view runtime = scriptRuntimeOf(reduced, reduction.bad);
    const std::string script = (std::filesystem::path(call.value("output")) / "reproduce.py").string();
    if (call.json()) {
        printJson({{"before", statisticsOf(reduction.original)},
                   {"after", statisticsOf(reduced)},
                   {"first_bad", verdictJson(investigations)["first_bad"]},
                   {"trials", reduction.trials},
                   {"command", command},
                   {"script", runtime.empty() ? Json() : Json(script)}});
    } else {
        printLine(headline(found.bisection));
        printLine(fmt::format("Reduced its input from {} to {} in {}. To reproduce it:",
                              counted(operatorCount(reduction.original), "operator"), operatorCount(reduced),
                              counted(reduction.trials, "trial")));
        printLine("  " + command);
        if (!runtime.empty())
            printLine(fmt::format("{} shows it with {} alone.", script, runtime));
    }
    return Exit::Finding;
}

} // namespace

Command reduceCommand()
{
    const Options own{
        {"output", "DIR", "Write the graphs, their inputs and scripts that reproduce it here", 'o', true}};
    return {.name = "reduce",
            .operands = "PATH...",
            .mostOperands = Command::many,
            .summary = "Shrink the first bad step to a small reproducer",
            .options = own + passOptions() + judgingOptions() + readingOptions(),
            .run = reduceFailure};
}

} // namespace fuselens::app
