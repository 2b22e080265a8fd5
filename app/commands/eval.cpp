#include "app/commands/commands.h"
#include "core/base/error.h"

namespace fuselens::app {

Command evalCommand()
{
    return {.name = "eval",
            .mostOperands = Command::many,
            .summary = "Not available yet",
            .run = [](const Invocation&) -> Exit { throw Error("eval is not available yet"); }};
}

} // namespace fuselens::app
