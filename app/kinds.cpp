#include "app/kinds.h"

#include "app/terminal.h"

#include <fmt/format.h>

namespace fuselens::app {

namespace {

std::string verdictOf(const trace::RewriteKind& kind, const std::vector<eval::Comparison>& checks)
{
    std::size_t different = 0, unchecked = 0, caveats = 0;
    for (const std::size_t step : kind.steps) {
        different += checks[step].different() ? 1 : 0;
        unchecked += checks[step].checked() ? 0 : 1;
        caveats += checks[step].caveat.empty() ? 0 : 1;
    }
    if (different > 0)
        return fmt::format("values differ in {}", different);
    if (unchecked > 0)
        return fmt::format("{} not checked", unchecked);
    return caveats > 0 ? "same values, with a caveat" : "same values";
}

} // namespace

Json kindJson(const std::string& pass, const trace::RewriteKind& kind)
{
    Json steps = Json::array();
    for (const std::size_t step : kind.steps)
        steps.push_back(step + 1);
    return {{"pass", pass},        {"title", kind.title},       {"count", kind.steps.size()},
            {"quiet", kind.quiet}, {"steps", std::move(steps)}, {"places", instanceNames(kind)}};
}

std::string kindLine(const trace::RewriteKind& kind, const std::string& remark)
{
    return fmt::format("{:>7}  {}{}", fmt::format("×{}", kind.steps.size()), kind.title,
                       remark.empty() ? "" : "  (" + remark + ")");
}

Json kindsJson(const std::shared_ptr<const trace::Trace>& trace)
{
    Json kinds = Json::array();
    for (std::size_t stage = 0; stage < trace->runs().size(); ++stage) {
        for (const trace::PassSummary::Kind& kind : summarise(trace, stage).kinds) {
            kinds.push_back(kindJson(trace->runs()[stage].stage.name, kind));
            kinds.back()["kernels"] = kind.change.kernels;
            kinds.back()["traffic"] = kind.change.complete() ? Json(kind.change.traffic) : Json();
        }
    }
    return kinds;
}

void printKinds(const std::shared_ptr<const trace::Trace>& trace, std::size_t stage,
                const std::vector<eval::Comparison>& checks)
{
    for (const trace::PassSummary::Kind& kind : summarise(trace, stage).kinds) {
        std::vector<std::string> parts = kind.quiet ? std::vector<std::string>{"quiet"} : figuresOf(kind);
        if (!checks.empty())
            parts.push_back(verdictOf(kind, checks));
        printLine(kindLine(kind, fmt::format("{}", fmt::join(parts, "; "))));
    }
}

} // namespace fuselens::app
