#include "app/commands/commands.h"
#include "core/base/error.h"

namespace fuselens::app {

Command renderCommand()
{
    return {.name = "render",
            .mostOperands = Command::many,
            .summary = "Not available yet",
            .run = [](const Invocation&) -> Exit { throw Error("render is not available yet"); }};
}

} // namespace fuselens::app
