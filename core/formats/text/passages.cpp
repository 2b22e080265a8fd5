#include "core/formats/text/passages.h"

#include "core/formats/text/scanner.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace fuselens::formats {

namespace {

constexpr std::size_t longestTag = 120;

/// Calls `visit` with each line, less its end, and its number in the file.
template <typename Visit> void forEachLine(const Passage& passage, Visit visit)
{
    std::string_view rest = passage.text;
    for (std::size_t index = 0; !rest.empty(); ++index) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(rest.size(), line.size() + 1));
        visit(line, passage.lines.empty() ? static_cast<int>(index + 1) : passage.lines[index]);
    }
}

void appendLine(Passage& passage, std::string_view line, int number)
{
    passage.text.append(line).push_back('\n');
    passage.lines.push_back(number);
}

std::string_view leadingDigits(std::string_view text)
{
    return text.substr(0, text.find_first_not_of("0123456789"));
}

/// A way to say, at the start of a line, which process wrote it.
struct Tagging {
    std::string_view noun;
    std::string_view (*numberIn)(std::string_view line);
};

/// "[rank0]:", torchrun's "[default0]:" and mpirun's "[1,0]<stdout>:", perhaps after a timestamp.
std::string_view bracketedRank(std::string_view line)
{
    const std::string_view stamp = line.substr(0, line.find_first_not_of("0123456789-+:.,/TZ []>\t"));
    const std::size_t open = stamp.rfind('[');
    if (open == nowhere)
        return {};
    Scanner tag(line, open + 1);
    const bool isNamed = tag.eat("rank") || tag.eat("Rank") || tag.eat("default");
    if (!isNamed && (tag.name().empty() || !tag.eat(",")))
        return {};
    const std::string_view number = tag.name();
    return isDigits(number) && tag.eat(isNamed ? "]" : "]<std") ? number : "";
}

/// "3: ", from srun --label.
std::string_view labelledRank(std::string_view line)
{
    Scanner tag(line);
    if (!isDigit(tag.peek()))
        return {};
    const std::string_view number = tag.name();
    return isDigits(number) && (tag.rest() == ":" || tag.rest().starts_with(": ")) ? number : "";
}

/// Ray's "(Worker pid=4711)", and the "V1226 10:05:16.648000 4711 file.py:1]" of torch's logger.
std::string_view processId(std::string_view line)
{
    if (line.starts_with('('))
        return leadingDigits(after(before(line, ")"), "pid="));
    if (line.size() < 6 || !contains("VIWE", line.substr(0, 1)) || !isDigits(line.substr(1, 4)))
        return {};
    Scanner tag(line, 5);
    const bool hasTime = contains(tag.name(":."), ":");
    const std::string_view number = tag.name();
    return hasTime && isDigits(number) ? number : "";
}

constexpr Tagging taggings[] = {{"rank", bracketedRank}, {"rank", labelledRank}, {"pid", processId}};

bool tellsProcessesApart(const Passage& whole, const Tagging& tagging)
{
    // Line numbers and numbered lists look like srun's labels, which repeat, and are on every line.
    std::map<std::string_view, std::size_t> counts;
    std::size_t repeated = 0, filled = 0;
    forEachLine(whole, [&](std::string_view line, int) {
        filled += line.empty() ? 0 : 1;
        if (const std::string_view number = tagging.numberIn(line.substr(0, longestTag)); !number.empty()) {

            repeated += ++counts[number] > 1 ? 1 : 0;
        }
    });
    const bool couldCountLines = tagging.numberIn == labelledRank;
    return counts.size() > 1 && (!couldCountLines || 2 * repeated > filled);
}

/// A line with no tag goes on with the message above it.
std::vector<Passage> byProcess(Passage whole)
{
    std::vector<Passage> passages;
    const auto* const tagging =
        std::ranges::find_if(taggings, [&](const Tagging& each) { return tellsProcessesApart(whole, each); });
    if (tagging == std::end(taggings)) {
        passages.push_back(std::move(whole));
        return passages;
    }
    passages.emplace_back();
    std::map<std::string_view, std::size_t> places;
    std::size_t current = 0;
    forEachLine(whole, [&](std::string_view line, int lineNumber) {
        if (const std::string_view number = tagging->numberIn(line.substr(0, longestTag)); !number.empty()) {
            current = places.try_emplace(number, passages.size()).first->second;
            if (current == passages.size())
                passages.push_back({.text = {}, .process = fmt::format("{} {}", tagging->noun, number)});
        }
        appendLine(passages[current], line, lineNumber);
    });
    return passages;
}

/// From {"aot_joint_graph": {}, "frame_id": 0, ...} or {"artifact": {"name": "fx_graph_runnable", ...}, ...}.
std::string titleOfRecord(std::string_view record)
{
    const std::string_view kind = before(record, "\"");
    const std::string_view name = before(after(record.substr(0, kind.size() + longestTag), R"(": {"name": ")"), "\"");
    const std::string title = oneLine((name.empty() ? kind : name).substr(0, longestTag));
    const std::string_view frame = leadingDigits(after(record, R"("frame_id": )"));
    const std::string_view compilation = leadingDigits(after(record, R"("frame_compile_id": )"));
    return frame.empty() ? title : fmt::format("{} [{}/{}]", title, frame, compilation);
}

/// TORCH_TRACE writes a line of JSON for each record, and below it the payload, indented.
void appendPayloads(const Passage& log, std::vector<Passage>& passages)
{
    passages.push_back({.text = {}, .process = log.process});
    bool isWanted = true;
    forEachLine(log, [&](std::string_view line, int number) {
        const std::size_t start = line.substr(0, 4 * longestTag).find("] {\"");
        if (start == nowhere || line.starts_with('\t')) {
            if (isWanted)
                appendLine(passages.back(), line, number);
            return;
        }
        // A payload in JSON quotes graphs that have records of their own.
        const std::string_view record = line.substr(start + 4);
        isWanted = !record.starts_with("chromium_event") && !contains(record, R"("encoding": "json")");
        if (!passages.back().text.empty())
            passages.push_back({.text = {}, .process = log.process});
        passages.back().title = titleOfRecord(record);
    });
}

} // namespace

std::vector<Passage> passagesOf(std::string text, const std::function<void(const Passage&)>& seeWhole)
{
    std::vector<Passage> passages;
    for (Passage& written : byProcess({std::move(text)})) {
        seeWhole(written);
        if (contains(written.text, R"("has_payload": ")"))
            appendPayloads(written, passages);
        else
            passages.push_back(std::move(written));
    }
    return passages;
}

void undoDoubleSpacing(Passage& passage)
{
    constexpr std::size_t sampled = 1 << 20;
    std::size_t filled = 0, adjacent = 0;
    bool followsText = false;
    for (Scanner line(std::string_view(passage.text).substr(0, sampled)); !line.atEnd(); line.nextLine()) {
        const bool hasText = line.peek() != '\n';
        filled += hasText ? 1 : 0;
        adjacent += hasText && followsText ? 1 : 0;
        followsText = hasText;
    }
    // The few lines that adjoin may be prose around the log.
    if (filled < 3 || 4 * adjacent > filled)
        return;
    Passage single{.text = {}, .title = passage.title, .process = passage.process};
    bool followsKept = false;
    forEachLine(passage, [&](std::string_view line, int number) {
        followsKept = !followsKept || !trimmed(line).empty();
        if (followsKept)
            appendLine(single, line, number);
    });
    passage = std::move(single);
}

std::string titleInProcess(std::string_view title, std::string_view process)
{
    return fmt::format("{}{}[{}]", title, title.empty() ? "" : " ", process);
}

std::string_view processOfTitle(std::string_view title)
{
    if (!title.ends_with(']') || !contains(title, "["))
        return {};
    const std::string_view tag = before(title.substr(title.rfind('[') + 1), "]");
    return isOneOf(before(tag, " "), "rank pid") && isDigits(after(tag, " ")) ? tag : "";
}

} // namespace fuselens::formats
