#include "core/formats/hlo/places.h"

#include "core/formats/hlo/syntax.h"
#include "core/formats/places.h"
#include "core/formats/properties.h"

#include <fmt/core.h>

namespace fuselens::formats::hlo {

namespace {

std::int64_t numberAfter(std::string_view text, std::string_view key)
{
    const std::string_view rest = after(text, key);
    return parseInteger(rest.substr(0, rest.find_first_not_of("0123456789"))).value_or(0);
}

std::string_view unquoted(std::string_view text)
{
    return before(after(text, "\""), "\"");
}

} // namespace

Symbol scopeOf(std::string_view path)
{
    std::vector<std::string_view> parts = split(before(path, ";"), '/');
    std::string scope;
    for (std::size_t index = path.starts_with("jit(") || path.starts_with("pjit(") ? 1 : 0; index + 1 < parts.size();
         ++index) {
        if (parts[index] != "jit(main)" && parts[index] != "jvp()" && parts[index] != "transpose(jvp())")
            appendItem(scope, parts[index], ".");
    }
    return Symbol(scope);
}

std::string_view Places::readTables(Scanner& scanner)
{
    skipGaps(scanner);
    const std::size_t start = scanner.offset();
    for (; isOneOf(scanner.line(), "FileNames FunctionNames FileLocations StackFrames"); skipGaps(scanner)) {
        const std::string_view table = scanner.line();
        for (scanner.nextLine(); isDigit(scanner.peek()); scanner.nextLine()) {
            const std::int64_t number = parseInteger(scanner.name()).value_or(0);
            entries_[{table, number}] = scanner.line();
        }
    }
    return scanner.since(start);
}

std::string_view Places::entry(std::string_view table, std::int64_t number) const
{
    const auto found = entries_.find({table, number});
    return found != entries_.end() ? found->second : "";
}

const Places::Stack& Places::stackOf(std::int64_t innermost)
{
    const auto [known, isNew] = stacks_.try_emplace(innermost);
    constexpr int deepest = 100;
    std::string trace;
    std::int64_t frame = innermost;
    for (int depth = 0; isNew && depth < deepest && !entry("StackFrames", frame).empty(); ++depth) {
        const std::string_view location =
            entry("FileLocations", numberAfter(entry("StackFrames", frame), "file_location_id="));
        trace.insert(0,
                     fmt::format("File \"{}\", line {}, in {}\n\n",
                                 unquoted(entry("FileNames", numberAfter(location, "file_name_id="))),
                                 numberAfter(location, " line="),
                                 unquoted(entry("FunctionNames", numberAfter(location, "function_name_id=")))));
        // A parent's number is printed one too high.
        frame = std::min(frame, numberAfter(entry("StackFrames", frame), "parent_frame_id=")) - 1;
    }
    if (isNew)
        known->second = {sourceOfStackTrace(trace), Attribute::text(trace)};
    return known->second;
}

void Places::place(std::string_view metadata, Node& node)
{
    node.scope = scopeOf(unquoted(after(metadata, "op_name=")));
    if (const std::int64_t frame = numberAfter(metadata, "stack_frame_id="); frame > 0 && !entries_.empty()) {
        node.source = stackOf(frame).innermost;
        node.declared.push_back({Symbol(stackTraceKey), stackOf(frame).trace});
    } else if (contains(metadata, "source_file=")) {
        node.source = Symbol(
            fmt::format("{}:{}", unquoted(after(metadata, "source_file=")), numberAfter(metadata, "source_line=")));
    }
}

} // namespace fuselens::formats::hlo
