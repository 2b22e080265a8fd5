#include "core/formats/inductor/compile_log.h"

#include "core/formats/text/strings.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::formats {

struct CompileLog::Record {
    std::string artifact{}, frame{}, text{};
    int line = 0;
};

namespace {

constexpr std::size_t longestPrefix = 400;

/// The parts of a schedule, in the order in which Inductor writes them, under their names in either kind of log.
constexpr std::pair<std::string_view, std::string ScheduleTexts::*> parts[] = {
    {"ir_pre_fusion", &ScheduleTexts::irBefore},
    {"fusion", &ScheduleTexts::fusionLog},
    {"ir_post_fusion", &ScheduleTexts::irAfter},
    {"output_code inductor_output_code", &ScheduleTexts::code},
    {"inductor_provenance_tracking_node_mappings", &ScheduleTexts::provenance}};

/// "[1/0_1] " has an attempt after the underscore, and "[!0/1/0] " an id of compiled autograd's in front.
std::string frameBefore(std::string_view prefix)
{
    const std::string_view tag = before(prefix.substr(prefix.rfind('[') + 1), "]");
    return contains(tag, "/") && tag.find_first_not_of("0123456789/_!-") == nowhere ? std::string(before(tag, "_"))
                                                                                    : "";
}

bool beginsMessage(std::string_view text)
{
    return text.starts_with("Graph break") || text.starts_with("Recompiling function")
        || text.starts_with("===== attempting fusion (1/") || text.starts_with("Output code: ")
        || text == "BEFORE FUSION" || text == "AFTER FUSION";
}

Frame::Event graphBreakOf(std::string_view text)
{
    Frame::Event event{.source = std::string(before(after(text, "in user code at "), "\n"))};
    const std::vector<std::string_view> lines = split(text, '\n');
    event.reason = before(after(text, "Reason: "), "\n");
    for (std::size_t index = 1; index < lines.size(); ++index) {
        // The line above the explanation names the cause, where the first may name only a bytecode.
        if (trimmed(lines[index]).starts_with("Explanation: ") && event.explanation.empty()) {
            event.explanation = after(lines[index], ": ");
            event.reason =
                contains(lines[index - 1], "Reason: ") ? event.reason : std::string(trimmed(lines[index - 1]));
        }
        if (trimmed(lines[index - 1]).starts_with("File \"") && lines[index].starts_with("    "))
            event.code = trimmed(lines[index]);
    }
    return event;
}

void addEvent(Frame& frame, Frame::Event event)
{
    if (std::ranges::none_of(frame.events, [&](const Frame::Event& known) {
            return known.source == event.source && known.reason == event.reason;
        }))
        frame.events.push_back(std::move(event));
}

void addRecompilation(Frame& frame, std::string_view text)
{
    const std::string_view heading = text.starts_with("Recompiling") ? before(text, "\n") : "";
    if (!heading.empty())
        frame.function = before(after(heading, "function "), " in ");
    for (std::string_view line : split(text, '\n')) {
        line = trimmed(line);
        if (line.starts_with("- ") || line.starts_with('"')) {
            line = line.starts_with('"') ? line.substr(1, line.rfind('"') - 1) : line.substr(2);
            addEvent(frame,
                     {Frame::Event::Kind::Recompilation, std::string(after(line, ": ")),
                      fmt::format("A guard of compilation {} failed.", before(line, ":")),
                      std::string(after(heading, " in "))});
        }
    }
}

} // namespace

std::string Frame::Event::headline() const
{
    return fmt::format("{}{}{}: {}", kind == Kind::GraphBreak ? "Graph break" : "Compiled again",
                       source.empty() ? "" : " at ", source, reason);
}

std::string Frame::title() const
{
    // Dynamo compiles what follows a graph break as a function of its own.
    const std::string_view resumed = after(function, "torch_dynamo_resume_in_");
    const std::size_t at = resumed.rfind("_at_");
    const std::string name =
        at == nowhere ? function : fmt::format("{} from line {}", resumed.substr(0, at), resumed.substr(at + 4));
    return fmt::format("Frame {}{}{}", id, name.empty() ? "" : " (" + name + ")",
                       process.empty() ? "" : " of " + process);
}

bool hasEvents(const CompileLog& log)
{
    return std::ranges::any_of(log.frames, [](const Frame& frame) { return !frame.events.empty(); });
}

void CompileLog::read(const Passage& passage)
{
    Record record;
    const auto begin = [&](std::string_view artifact, std::string frame, int line) {
        take(std::exchange(record, {std::string(artifact), std::move(frame), {}, line}), passage.process);
    };
    std::size_t index = 0;
    for (const std::string_view line : split(passage.text, '\n')) {
        const int number = index < passage.lines.size() ? passage.lines[index] : static_cast<int>(index + 1);
        ++index;
        const std::string_view head = line.substr(0, longestPrefix);
        if (line.starts_with('\t')) {
            record.text.append(line.substr(1)).push_back('\n');
        } else if (const std::size_t tag = head.find(" [__"); tag != nowhere) {
            const std::string_view artifact = before(line.substr(tag + 4), "]"), text = after(line.substr(tag), "] ");
            const std::string frame = frameBefore(line.substr(0, tag));
            if (artifact != record.artifact || frame != record.frame || beginsMessage(text))
                begin(artifact, frame, number);
            const bool listsGroup = contains(before(text, "("), "Foreach");
            record.text.append(artifact == "fusion" && !listsGroup ? before(text, "stack_traces") : text)
                .push_back('\n');
        } else if (const std::size_t brace = head.find("] {\""); brace != nowhere) {
            const std::string_view fields = line.substr(brace + 4), kind = before(fields, "\"");
            const std::string_view frame = before(after(fields, "\"frame_id\": "), ",");
            begin(kind == "artifact" ? before(after(fields, "\"name\": \""), "\"") : kind,
                  frame.empty() ? ""
                                : fmt::format("{}/{}", frame, before(after(fields, "\"frame_compile_id\": "), ",")),
                  number);
            if (kind == "dynamo_start" && contains(fields, "\"name\": \""))
                record.text = before(after(fields.substr(fields.rfind("\"name\": \"")), ": \""), "\"");
        }
    }
    begin({}, {}, 0);
}

void CompileLog::take(const Record& record, const std::string& process)
{
    if (record.artifact.empty() || record.artifact == "chromium_event")
        return;
    auto frame = std::find_if(frames.rbegin(), frames.rend(),
                              [&](const Frame& each) { return each.id == record.frame && each.process == process; });
    if (frame == frames.rend()) {
        frames.push_back({record.frame, process});
        frame = frames.rbegin();
    }
    const auto place = static_cast<std::size_t>(frames.rend() - frame) - 1;
    starts_[record.line] = place;
    if (isOneOf(record.artifact, "graph_breaks dynamo_graph_break_reason"))
        addEvent(*frame, graphBreakOf(record.text));
    if (isOneOf(record.artifact, "recompiles recompiles_verbose recompile_reasons"))
        addRecompilation(*frame, record.text);
    if (record.artifact == "dynamo_start")
        frame->function = record.text;
    for (Frame& earlier : frames) {
        if (earlier.function.empty() && earlier.process == process && before(earlier.id, "/") == before(frame->id, "/"))
            earlier.function = frame->function;
    }

    const auto* const part =
        std::ranges::find_if(parts, [&](const auto& each) { return isOneOf(record.artifact, each.first); });
    if (part == std::end(parts) || record.text.starts_with("Output code written"))
        return;
    const auto isFilled = [&](const auto& each) { return !(compilations.back().texts.*each.second).empty(); };
    const bool goesOn = record.artifact == "fusion" && !record.text.starts_with("===== attempting fusion (1/");
    if (compilations.empty() || compilations.back().frame != place
        || std::any_of(part + (goesOn ? 1 : 0), std::end(parts), isFilled))
        compilations.push_back({place, record.line});
    compilations.back().texts.*part->second += record.text;
}

const Frame* CompileLog::frameAt(int line) const
{
    const auto later = starts_.upper_bound(line);
    return later == starts_.begin() ? nullptr : &frames[std::prev(later)->second];
}

bool looksLikeSchedulerIr(std::string_view text)
{
    const std::string_view first = before(trimmed(text.substr(0, longestPrefix)), "\n");
    return isIdentifier(before(first, ": ")) && contains(first, "SchedulerNode(");
}

} // namespace fuselens::formats
