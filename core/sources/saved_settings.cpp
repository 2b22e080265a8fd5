#include "core/sources/saved_settings.h"

#include "core/trace/saved_fields.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>

namespace fuselens::trace {

namespace {

constexpr auto efforts = std::to_array<std::string_view>({"quick", "normal", "thorough"});
constexpr std::array limits{std::pair("rtol", &Tolerance::relative), std::pair("atol", &Tolerance::absolute),
                            std::pair("min_sqnr", &Tolerance::leastSqnr)};

Argument field(std::string_view name, Attribute value)
{
    return {Symbol(name), std::move(value)};
}

Attribute savedTolerance(const Tolerance& tolerance)
{
    Arguments fields;
    for (const auto& [name, member] : limits) {
        if (const std::optional<double>& limit = tolerance.*member)
            fields.push_back(field(name, Attribute::text(fmt::format("{}", *limit))));
    }
    return savedObject(std::move(fields));
}

Tolerance restoredTolerance(const Fields& fields)
{
    Tolerance tolerance;
    for (const auto& [name, member] : limits) {
        const std::string text = fields.text(name);
        double limit = 0;
        if (std::from_chars(text.data(), text.data() + text.size(), limit).ec == std::errc() && std::isfinite(limit))
            tolerance.*member = limit;
    }
    return tolerance;
}

/// A list of {name, value}.
template <typename Pairs, typename Save> Attribute savedPairs(const Pairs& pairs, Save save)
{
    std::vector<Attribute> items;
    items.reserve(pairs.size());
    for (const auto& [name, value] : pairs)
        items.push_back(savedObject({field("name", Attribute::text(name)), field("value", save(value))}));
    return Attribute::list(std::move(items));
}

template <typename Pairs, typename Restore> void restorePairs(const Arguments& items, Pairs& pairs, Restore restore)
{
    for (const Argument& item : items) {
        const Fields fields(item.value.items());
        pairs.emplace(fields.text("name"), restore(fields));
    }
}

} // namespace

Arguments savedSettings(const Pipeline& pipeline)
{
    const JudgingOptions& judging = pipeline.judging;
    const Declarations& declarations = pipeline.declarations;
    return {field("effort", Attribute::text(std::string(efforts.at(static_cast<std::size_t>(judging.effort))))),
            field("strict", Attribute::integer(judging.strict ? 1 : 0)),
            field("keep_going", Attribute::integer(judging.keepGoing ? 1 : 0)),
            field("tolerance", savedTolerance(judging.tolerance)),
            field("stage_tolerances", savedPairs(judging.toleranceByStage, savedTolerance)),
            field("accepted", savedPairs(judging.accepted, Attribute::text)),
            field("types", savedPairs(declarations.types, Attribute::text)),
            field("modules", savedPairs(declarations.modules, Attribute::text)),
            field("sizes", savedPairs(declarations.sizes, Attribute::integer)),
            field("definitions", Attribute::text(declarations.definitions))};
}

void restoreSettings(const Arguments& saved, Pipeline& pipeline)
{
    const Fields fields(saved);
    const auto text = [](const Fields& pair) { return pair.text("value"); };
    JudgingOptions& judging = pipeline.judging;
    if (const auto* effort = std::ranges::find(efforts, fields.text("effort")); effort != efforts.end())
        judging.effort = static_cast<Effort>(effort - efforts.begin());
    judging.strict = fields.count("strict") > 0;
    judging.keepGoing = fields.count("keep_going") > 0;
    judging.tolerance = restoredTolerance(fields.object("tolerance"));
    restorePairs(fields.list("stage_tolerances"), judging.toleranceByStage,
                 [](const Fields& pair) { return restoredTolerance(pair.object("value")); });
    restorePairs(fields.list("accepted"), judging.accepted, text);

    Declarations& declarations = pipeline.declarations;
    restorePairs(fields.list("types"), declarations.types, text);
    restorePairs(fields.list("modules"), declarations.modules, text);
    restorePairs(fields.list("sizes"), declarations.sizes,
                 [](const Fields& pair) { return static_cast<std::int64_t>(pair.count("value")); });
    declarations.definitions = fields.text("definitions");
}

} // namespace fuselens::trace
