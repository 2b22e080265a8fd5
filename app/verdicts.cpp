#include "app/verdicts.h"

#include "app/terminal.h"
#include "core/base/wording.h"
#include "core/diagnosis/witness_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace fuselens::app {

namespace {

Investigation search(const trace::Request& request, trace::Opened opened, const Progress& progress)
{
    auto trace = std::make_shared<const trace::Trace>(std::move(opened.pipeline), progress);
    return {request, opened.lineages.empty() ? "" : opened.lineages[opened.lineage].title, trace,
            trace::bisect(trace, progress)};
}

Json spanJson(const Investigation& investigation, const trace::Span& span)
{
    Json json{{"step", span.step}, {"pass", span.pass}};
    if (!investigation.lineage.empty())
        json["lineage"] = investigation.lineage;
    return json;
}

std::vector<std::string> namesOf(const std::vector<trace::NodeAt>& nodes)
{
    std::vector<std::string> names;
    for (const trace::NodeAt& node : nodes)
        names.push_back(node.name);
    return names;
}

const Step* guiltyStep(const Investigation& investigation, const trace::BadStep& bad)
{
    return bad.node.position > bad.span.begin ? &investigation.trace->step(bad.node.position - 1) : nullptr;
}

Json badStepJson(const Investigation& investigation, const trace::BadStep& bad)
{
    Json json = spanJson(investigation, bad.span);
    json["fault"] = nameOf(bad.fault);
    json["node"] = bad.node.node ? Json(bad.node.name) : Json();
    json["suspects"] = namesOf(bad.suspects);
    json["rule"] = bad.rule.empty() ? Json() : Json(bad.rule);
    json["message"] = bad.message;
    json["position"] = bad.node.position;
    json["like_places"] = bad.likePlaces;
    json["values"] = bad.fault == trace::BadStep::Fault::Numeric ? comparisonJson(bad.values) : Json();
    const Step* step = guiltyStep(investigation, bad);
    json["rewrite"] = step != nullptr ? Json{{"summary", step->summary}, {"why", step->why}} : Json();
    return json;
}

void printBadStep(const Investigation& investigation, const trace::BadStep& bad)
{
    std::istringstream lines(bad.rule.empty() ? bad.message : fmt::format("{} [{}]", bad.message, bad.rule));
    for (std::string line; std::getline(lines, line);)
        printLine("  " + line);
    if (const Step* step = guiltyStep(investigation, bad))
        printLine(fmt::format("  Rewrite: {} {}", step->summary, step->why));
    if (bad.likePlaces > 0)
        printLine(fmt::format("  The same rewrite is wrong in {}.", counted(bad.likePlaces, "more place")));
    if (!bad.suspects.empty())
        printLine("  Suspects: " + listed(namesOf(bad.suspects), 12));
    if (!bad.isInput())
        printLine(fmt::format("  To see it in the window, add --step {}.", bad.node.position));
}

} // namespace

std::vector<Investigation> investigate(const Invocation& call)
{
    trace::Request request = call.request();
    trace::Opened opened = call.openToRun(request);
    if (opened.pipeline.stages.empty() && opened.lineages.empty()) {
        request.passes = request.externalPasses.empty() ? "default" : "";
        for (const std::string& definition : request.externalPasses)
            request.passes += (request.passes.empty() ? "" : ",") + definition.substr(0, definition.find('='));
        printMessage(fmt::format("one graph and no --passes: running {}", request.passes));
        opened.pipeline.stages = trace::passStagesOf(request);
    }
    const std::vector<trace::Lineage> others = request.graph ? std::vector<trace::Lineage>() : opened.lineages;
    const std::size_t usual = opened.lineage;
    std::vector<Investigation> all{search(request, std::move(opened), call.progress())};
    for (std::size_t index = 0; index < others.size() && !all.back().bisection.firstBad; ++index) {
        if (index == usual || others[index].length < 2)
            continue;
        request.graph = others[index].graph;
        Investigation next = search(request, trace::open(request, call.progress()), call.progress());
        const auto place = next.bisection.firstBad ? all.end() : std::prev(all.end());
        all.insert(place, std::move(next));
    }
    const trace::Bisection& found = all.back().bisection;
    saveWitnessIfAsked(call,
                       found.firstBad              ? &found.firstBad->values
                           : found.caveats.empty() ? nullptr
                                                   : &found.caveats.front().values);
    return all;
}

void saveWitnessIfAsked(const Invocation& call, const eval::Comparison* finding)
{
    if (!call.has("witness"))
        return;
    if (finding != nullptr && finding->witness)
        printMessage(trace::saveWitness(*finding->witness, call.value("witness")));
    else
        printMessage(finding != nullptr ? "no witness was saved, since the finding does not depend on the inputs"
                                        : "no witness was saved, since nothing was found");
}

Json verdictJson(const std::vector<Investigation>& investigations)
{
    Json unchecked = Json::array();
    Json checked = Json::array();
    Json caveats = Json::array();
    Json later = Json::array();
    for (const Investigation& each : investigations) {
        for (const auto& [span, values] : each.bisection.caveats) {
            caveats.push_back(spanJson(each, span));
            caveats.back().update(
                {{"node", values.node}, {"kind", values.caveat}, {"message", values.reason}, {"position", span.end}});
        }
        for (const trace::BadStep& bad : each.bisection.laterBad)
            later.push_back(badStepJson(each, bad));
        for (const auto& [span, reason] : each.bisection.unchecked) {
            unchecked.push_back(spanJson(each, span));
            unchecked.back()["reason"] = reason;
        }
        for (const auto& [span, values] : each.bisection.checked) {
            checked.push_back(spanJson(each, span));
            checked.back()["values"] = comparisonJson(values);
            checked.back()["tried"] = values.tried;
        }
    }
    const Investigation& last = investigations.back();
    return {{"first_bad", last.bisection.firstBad ? badStepJson(last, *last.bisection.firstBad) : Json()},
            {"later_bad", std::move(later)},
            {"caveats", std::move(caveats)},
            {"unchecked", std::move(unchecked)},
            {"checked", std::move(checked)}};
}

void printVerdict(const std::vector<Investigation>& investigations)
{
    for (const Investigation& each : investigations) {
        printLine((each.lineage.empty() ? "" : each.lineage + ": ") + headline(each.bisection));
        if (each.bisection.firstBad)
            printBadStep(each, *each.bisection.firstBad);
        for (const trace::BadStep& bad : each.bisection.laterBad) {
            printLine(trace::headline({.firstBad = bad}));
            printBadStep(each, bad);
        }
        for (const trace::Caveat& caveat : caveatsOf(each.bisection))
            printLine("  " + caveat.text);
        if (!each.bisection.firstBad && !each.bisection.checked.empty())
            printLine("  " + whatWasTried(each.bisection));
    }
}

Exit exitOf(const std::vector<Investigation>& investigations)
{
    if (investigations.back().bisection.firstBad)
        return Exit::Finding;
    for (const Investigation& each : investigations) {
        if (each.bisection.unchecked.empty())
            continue;
        const auto& [span, reason] = each.bisection.unchecked.front();
        printMessage(fmt::format("{}, {}, was not checked: {}", span.label(), span.pass, reason));
        return Exit::Unevaluated;
    }
    return Exit::Fine;
}

} // namespace fuselens::app
