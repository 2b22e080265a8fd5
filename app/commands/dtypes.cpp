#include "app/commands/commands.h"
#include "core/base/error.h"

namespace fuselens::app {

Command dtypesCommand()
{
    return {.name = "dtypes",
            .mostOperands = Command::many,
            .summary = "Not available yet",
            .run = [](const Invocation&) -> Exit { throw Error("dtypes is not available yet"); }};
}

} // namespace fuselens::app
