#include "core/formats/hlo/fusion_log.h"

#include "core/formats/text/strings.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace fuselens::formats::hlo {

namespace {

constexpr std::string_view marker = "instruction_fusion.cc:";

std::string nameAfter(std::string_view line, std::string_view opening)
{
    const std::string_view rest = after(line, opening);
    return std::string(rest.substr(0, rest.find_first_of(" '")));
}

std::pair<std::string_view, std::string_view> explained(std::string_view reason)
{
    if (contains(reason, "expensive"))
        return {"costly-recompute",
                "It has other readers, so it would have to be computed again, and it is not cheap."};
    if (contains(reason, "not profitable"))
        return {"not-profitable",
                "The consumer would compute it more often than once for each element, or the backend keeps such a pair "
                "apart."};
    if (contains(reason, "large") || contains(reason, "too many"))
        return {"too-large", "The fusion would grow past one of the backend's limits."};
    return {"other", ""};
}

} // namespace

FusionLog::FusionLog(std::string_view text)
{
    std::map<std::string, std::string> roots;
    const auto rootOf = [&](const std::string& name) { return roots.contains(name) ? roots[name] : name; };
    std::set<std::pair<std::string, std::string>> said;
    std::string consumer;
    for (const std::string_view whole : split(text, '\n')) {
        const std::string_view line = trimmed(after(after(whole, marker), "] "));
        if (line.starts_with("Fusing %")) {
            consumer = rootOf(nameAfter(line, " into %"));
            merges[consumer].push_back(nameAfter(line, "%"));
        } else if (line.starts_with("created new fusion: ")) {
            roots[nameAfter(line, "%")] = consumer;
        } else if (const bool rejects = line.starts_with("Fusion rejected: ");
                   rejects || line.starts_with("Not fusing %")) {
            Refusal refusal{nameAfter(line, rejects ? "producer '" : "%"),
                            rootOf(nameAfter(line, rejects ? "into '" : "into |%")),
                            {},
                            {}};
            const std::string_view reason =
                rejects ? before(after(line, "' is "), " into '") : trimmed(before(after(line, "| as "), ";"));
            const auto [guard, meaning] = explained(reason);
            refusal.guard = guard;
            refusal.sentence = fmt::format("XLA did not fuse {} into {}: “{}”. {}", refusal.producer, refusal.consumer,
                                           reason.substr(0, reason.find_last_not_of('.') + 1), meaning);
            if (said.emplace(refusal.producer, refusal.consumer).second)
                refusals.push_back(std::move(refusal));
        }
    }
    // A pair that was refused at first may be fused once the producer has lost its other readers.
    std::erase_if(refusals, [&](const Refusal& each) {
        return merges.contains(each.consumer) && std::ranges::count(merges[each.consumer], each.producer) > 0;
    });
}

bool looksLikeFusionLog(std::string_view text)
{
    return contains(text, marker);
}

} // namespace fuselens::formats::hlo
