#include "app/commands/commands.h"
#include "ui/launch.h"

#include <filesystem>

namespace fuselens::app {

namespace {

Exit showWindow(const Invocation& call)
{
    if (!call.operands().empty()) {
        const std::string& first = call.operands().front();
        std::error_code ignored;
        if (first != "-" && first.find_first_of("./") == std::string::npos && !std::filesystem::exists(first, ignored))
            throwUnknownCommand(first);
    }
    std::string program = "fuselens";
    std::array<char*, 2> arguments{program.data(), nullptr};
    return static_cast<Exit>(
        ui::launch(1, arguments.data(), call.request(), call.count("step"), call.value("screenshot")));
}

} // namespace

Command windowCommand()
{
    const Options own{{"step", "N", "Start at the graph after N Steps"},
                      {"screenshot", "FILE", "Save the window as a PNG once it is drawn, and exit"}};
    return {.operands = "[PATH...]",
            .leastOperands = 0,
            .mostOperands = Command::many,
            .summary = "Open the window on a graph, a workspace, or a pipeline: a folder, several files or a log",
            .options = passOptions() + own + judgingOptions() + readingOptions(),
            .run = showWindow};
}

} // namespace fuselens::app
