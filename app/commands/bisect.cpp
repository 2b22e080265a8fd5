#include "app/commands/commands.h"
#include "app/verdicts.h"

namespace fuselens::app {

namespace {

Exit findFirstBadStep(const Invocation& call)
{
    const std::vector<Investigation> investigations = investigate(call);
    if (call.json())
        printJson(verdictJson(investigations));
    else
        printVerdict(investigations);
    return exitOf(investigations);
}

} // namespace

Command bisectCommand()
{
    return {.name = "bisect",
            .operands = "PATH...",
            .mostOperands = Command::many,
            .summary = "Find the first bad step of a folder of dumps, a log, several files or a pass list",
            .options = passOptions() + judgingOptions() + readingOptions(),
            .run = findFirstBadStep};
}

} // namespace fuselens::app
