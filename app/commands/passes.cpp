#include "app/commands/commands.h"
#include "app/reports.h"
#include "app/terminal.h"
#include "core/base/wording.h"

#include <fmt/core.h>

namespace fuselens::app {

namespace {

Json passJson(const passes::Pass& pass)
{
    Json guards = Json::array();
    for (const passes::Guard& guard : pass.guards)
        guards.push_back({{"name", guard.name}, {"summary", guard.summary}, {"forcible", guard.forcible}});
    return {{"name", pass.name}, {"summary", pass.summary}, {"guards", std::move(guards)}};
}

Exit listPasses(const Invocation& call)
{
    const std::vector<std::string> usual = passes::expandPassList("default");
    if (call.json()) {
        Json list = Json::array();
        for (const passes::Pass& pass : passes::allPasses())
            list.push_back(passJson(pass));
        printJson({{"passes", std::move(list)}, {"default", usual}, {"kernels", passes::expandPassList("kernels")}});
        return Exit::Fine;
    }
    for (const passes::Pass& pass : passes::allPasses()) {
        printLine(fmt::format("{:<22} {}", pass.name, pass.summary));
        for (const passes::Guard& guard : pass.guards)
            printLine(fmt::format("  {} {:<18} {}", guard.forcible ? '*' : ' ', guard.name, guard.summary));
    }
    printLine(fmt::format("\n'default' runs {}.\n* --ignore-guard PASS:GUARD switches this guard off.",
                          listed(usual, usual.size())));
    return Exit::Fine;
}

} // namespace

Command passesCommand()
{
    return {.name = "passes",
            .leastOperands = 0,
            .mostOperands = 0,
            .summary = "List the passes and their guards",
            .run = listPasses};
}

} // namespace fuselens::app
