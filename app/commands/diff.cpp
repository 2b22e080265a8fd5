#include "app/commands/commands.h"
#include "core/base/error.h"

namespace fuselens::app {

Command diffCommand()
{
    return {.name = "diff",
            .mostOperands = Command::many,
            .summary = "Not available yet",
            .run = [](const Invocation&) -> Exit { throw Error("diff is not available yet"); }};
}

} // namespace fuselens::app
