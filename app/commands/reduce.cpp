#include "app/commands/commands.h"
#include "core/base/error.h"

namespace fuselens::app {

Command reduceCommand()
{
    return {.name = "reduce",
            .mostOperands = Command::many,
            .summary = "Not available yet",
            .run = [](const Invocation&) -> Exit { throw Error("reduce is not available yet"); }};
}

} // namespace fuselens::app
