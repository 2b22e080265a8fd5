#include "core/trace/reduce.h"

#include "app/commands/commands.h"
#include "app/terminal.h"
#include "app/verdicts.h"
#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/ir/statistics.h"

#include <fmt/core.h>

namespace fuselens::app {

namespace {

Exit reduceFailure(const Invocation& call)
{
    const std::vector<Investigation> investigations = investigate(call);
    const Investigation& found = investigations.back();
    if (!found.bisection.firstBad) {
        const bool isSure = exitOf(investigations) == Exit::Fine;
        const std::string message = "there is no failure to reduce. " + headline(found.bisection);
        if (isSure)
            throw Error(message);
        throw Unevaluable(message);
    }
    const trace::Reduction reduction = reduce(found.trace, *found.bisection.firstBad, call.progress());
    const std::string command = writeReproducer(reduction, found.request, call.value("output"), call.progress());
    const Graph& reduced = reduction.trace->input().graph;
    if (call.json()) {
        printJson({{"before", statisticsOf(reduction.original)},
                   {"after", statisticsOf(reduced)},
                   {"first_bad", verdictJson(investigations)["first_bad"]},
                   {"trials", reduction.trials},
                   {"command", command}});
    } else {
        printLine(headline(found.bisection));
        printLine(fmt::format("Reduced its input from {} to {} in {}. To reproduce it:",
                              counted(operatorCount(reduction.original), "operator"), operatorCount(reduced),
                              counted(reduction.trials, "trial")));
        printLine("  " + command);
    }
    return Exit::Fine;
}

} // namespace

Command reduceCommand()
{
    const Options own{{"output", "DIR", "Write the graphs, their inputs and reproduce.sh here", 'o', true}};
    return {.name = "reduce",
            .operands = "PATH...",
            .mostOperands = Command::many,
            .summary = "Shrink the first bad step to a small reproducer",
            .options = own + passOptions() + readingOptions(),
            .run = reduceFailure};
}

} // namespace fuselens::app
