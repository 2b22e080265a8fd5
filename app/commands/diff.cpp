#include "app/commands/commands.h"
#include "app/kinds.h"
#include "app/reports.h"
#include "app/terminal.h"
#include "core/base/error.h"
#include "core/diff/headline.h"
#include "core/diff/rewrites.h"
#include "core/ir/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

namespace fuselens::app {

namespace {

std::vector<trace::RewriteKind> kindsOf(const trace::Difference& difference,
                                        const std::vector<trace::Rewrite>& rewrites)
{
    trace::KindSorter sorter;
    for (std::size_t index = 0; index < rewrites.size(); ++index) {
        const trace::Rewrite& rewrite = rewrites[index];
        trace::Headline headline = headlineOf(difference, rewrite);
        sorter.add(index, headline.title, trace::isQuietTitle(headline.title), std::move(headline.site),
                   std::max(rewrite.removed.size(), rewrite.added.size()) + rewrite.changed.size());
    }
    return std::move(sorter).kinds();
}

void printDifferenceJson(const trace::Difference& difference, const std::vector<trace::Rewrite>& rewrites,
                         const std::string& pass)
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
    Json kinds = Json::array();
    for (const trace::RewriteKind& kind : kindsOf(difference, rewrites))
        kinds.push_back(kindJson(pass, kind));
    Json renamed = Json::array();
    for (const auto& [was, is] : trace::renamedOutputs(difference.before, difference.after))
        renamed.push_back({{"output", is}, {"was", was}});
    printJson({{"kept", qualifiedNames(after, matching.kept())},
               {"changed", qualifiedNames(after, matching.changed())},
               {"added", qualifiedNames(after, matching.added())},
               {"removed", qualifiedNames(before, matching.removed())},
               {"changes", std::move(changes)},
               {"rewrites", std::move(steps)},
               {"kinds", std::move(kinds)},
               {"renamed_outputs", std::move(renamed)}});
}

/// Each kind, and under it its rewrites if `verbose` or if there are few in all.
void printDifferenceText(const trace::Difference& difference, const std::vector<trace::Rewrite>& rewrites, bool verbose)
{
    constexpr std::size_t few = 8;
    const bool listsAll = verbose || rewrites.size() <= few;
    for (const trace::RewriteKind& kind : kindsOf(difference, rewrites)) {
        printLine(kindLine(kind, kind.quiet ? "quiet" : whereabouts(kind)));
        for (std::size_t i = 0; listsAll && i < kind.steps.size(); ++i) {
            const Step step = describe(difference, rewrites[kind.steps[i]]);
            printLine("         " + step.summary);
            for (const Detail& detail : step.details)
                printLine(fmt::format("           {}: {}", detail.label, detail.text));
        }
    }
    for (const auto& [was, is] : trace::renamedOutputs(difference.before, difference.after))
        printLine(fmt::format("The output {} is now called {}.", was, is));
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
        printDifferenceJson(difference, rewrites, std::filesystem::path(call.operands().back()).stem().string());
    else
        printDifferenceText(difference, rewrites, call.has("verbose"));
    return matching.same() && trace::renamedOutputs(difference.before, difference.after).empty() ? Exit::Fine
                                                                                                 : Exit::Finding;
}

} // namespace

Command diffCommand()
{
    return {.name = "diff",
            .operands = "A B",
            .leastOperands = 2,
            .mostOperands = 2,
            .summary = "Match two graphs, whatever their nodes are called, and list what differs",
            .options = Options{{"verbose", "", "List every rewrite under its kind", 'v'}} + readingOptions(),
            .run = compareFiles};
}

} // namespace fuselens::app
