#include "app/commands/commands.h"
#include "core/base/error.h"

namespace fuselens::app {

Command bisectCommand()
{
    return {.name = "bisect",
            .mostOperands = Command::many,
            .summary = "Not available yet",
            .run = [](const Invocation&) -> Exit { throw Error("bisect is not available yet"); }};
}

} // namespace fuselens::app
