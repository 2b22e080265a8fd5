#include "app/commands/commands.h"
#include "app/terminal.h"
#include "app/verdicts.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "ui/report/report_page.h"
#include "ui/scene/picture.h"

namespace fuselens::app {

namespace {

Exit writeReport(const Invocation& call)
{
    const std::string path = call.value("output");
    if (path == "-" && call.json())
        throw Error("the page and the JSON report cannot both go to standard output");
    const ui::HeadlessGui gui;
    const std::vector<Investigation> investigations = investigate(call);
    const Investigation& found = investigations.back();
    const std::string title = titleOf(found.request) + (found.lineage.empty() ? "" : ", " + found.lineage);
    writeFile(path, ui::reportPage(title, found.trace, found.bisection, call.progress()));
    if (call.json())
        printJson(verdictJson(investigations));
    else if (path != "-")
        printVerdict(investigations);
    return exitOf(investigations);
}

} // namespace

Command reportCommand()
{
    const Options own{{"output", "FILE", "Write the page here; - is standard output", 'o', true}};
    return {.name = "report",
            .operands = "PATH...",
            .mostOperands = Command::many,
            .summary = "Write one HTML page with the verdict of bisect, the Steps and their pictures",
            .options = own + passOptions() + judgingOptions() + readingOptions(),
            .run = writeReport};
}

} // namespace fuselens::app
