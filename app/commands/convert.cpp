#include "app/commands/commands.h"
#include "app/reports.h"

namespace fuselens::app {

namespace {

Exit convert(const Invocation& call)
{
    saveOutput(call, *call.openOneGraph().pipeline.input);
    if (call.json())
        printJson({{"output", call.value("output")}});
    return Exit::Fine;
}

} // namespace

Command convertCommand()
{
    const Options own{
        {"output", "FILE", "Write here, in the format that the extension names; - is standard output", 'o', true},
        formatOption};
    return {.name = "convert",
            .operands = "FILE",
            .summary = "Write a graph as .flg, as DOT or in its own dialect",
            .options = own + readingOptions(),
            .run = convert};
}

} // namespace fuselens::app
