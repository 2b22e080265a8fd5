#include "app/commands/commands.h"
#include "core/base/error.h"

namespace fuselens::app {

Command reportCommand()
{
    return {.name = "report",
            .mostOperands = Command::many,
            .summary = "Not available yet",
            .run = [](const Invocation&) -> Exit { throw Error("report is not available yet"); }};
}

} // namespace fuselens::app
