#include "app/commands/commands.h"
#include "app/reports.h"
#include "app/terminal.h"
#include "core/base/error.h"
#include "core/diff/rewrites.h"
#include "core/ir/names.h"

#include <fmt/core.h>

#include <utility>

namespace fuselens::app {

namespace {

void printDifferenceJson(const trace::Difference& difference, const std::vector<trace::Rewrite>& rewrites)
{
    const auto& [before, after, matching] = difference;
    Json changes = Json::array();
    for (const NodeId id : matching.changed()) {
        changes.push_back({{"node", qualifiedName(after, id)},
                           {"was", qualifiedName(before, matching.beforeOf(id))},
                           {"what", matching.changesOf(id).names()},
                           {"message", describeChange(difference, id)}});
    }
    Json steps = Json::array();
    for (const trace::Rewrite& rewrite : rewrites) {
        steps.push_back({{"kind", nameOf(kindOf(difference, rewrite))},
                         {"removed", qualifiedNames(before, rewrite.removed)},
                         {"added", qualifiedNames(after, rewrite.added)},
                         {"changed", qualifiedNames(after, rewrite.changed)},
                         {"moved", qualifiedNames(after, rewrite.moved)},
                         {"summary", describe(difference, rewrite).summary}});
    }
    printJson({{"kept", qualifiedNames(after, matching.kept())},
               {"changed", qualifiedNames(after, matching.changed())},
               {"added", qualifiedNames(after, matching.added())},
               {"removed", qualifiedNames(before, matching.removed())},
               {"changes", std::move(changes)},
               {"rewrites", std::move(steps)}});
}

void printDifferenceText(const trace::Difference& difference, const std::vector<trace::Rewrite>& rewrites)
{
    for (const trace::Rewrite& rewrite : rewrites) {
        const Step step = describe(difference, rewrite);
        printLine(step.summary);
        for (const Detail& detail : step.details)
            printLine(fmt::format("  {}: {}", detail.label, detail.text));
    }
    const analysis::Matching& matching = difference.matching;
    printLine(fmt::format("{} kept, {} changed, {} added, {} removed", matching.kept().size(),
                          matching.changed().size(), matching.added().size(), matching.removed().size()));
}

Exit compareFiles(const Invocation& call)
{
    trace::Request request = call.request();
    request.paths.pop_back();
    const Graph before = *call.open(request).pipeline.input;
    request.paths = {call.operands().back()};
    const trace::Declarations declarations = std::exchange(request.declarations, {});
    const Graph after = declare(*call.open(request).pipeline.input, declarations);
    if (before.dialect() != after.dialect())
        throw Error(fmt::format("cannot compare {} with {}", nameOf(before.dialect()), nameOf(after.dialect())));

    const analysis::Matching matching(before, after, call.progress());
    const trace::Difference difference{before, after, matching};
    const std::vector<trace::Rewrite> rewrites = splitIntoRewrites(difference);
    if (call.json())
        printDifferenceJson(difference, rewrites);
    else
        printDifferenceText(difference, rewrites);
    return matching.same() ? Exit::Fine : Exit::Finding;
}

} // namespace

Command diffCommand()
{
    return {.name = "diff",
            .operands = "A B",
            .leastOperands = 2,
            .mostOperands = 2,
            .summary = "Match two graphs, whatever their nodes are called, and list what differs",
            .options = readingOptions(),
            .run = compareFiles};
}

} // namespace fuselens::app
