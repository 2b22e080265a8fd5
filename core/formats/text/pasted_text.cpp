#include "core/formats/text/pasted_text.h"

#include "core/formats/text/scanner.h"

#include <QStringDecoder>

#include <algorithm>
#include <array>
#include <cstring>

namespace fuselens::formats {

namespace {

constexpr std::string_view noBreakSpace = "\xC2\xA0";
constexpr std::size_t longestPrefix = 500;

/// Of the control sequence "ESC [ parameters letter" at the start of `text`.
std::size_t escapeLength(std::string_view text)
{
    if (!text.substr(1).starts_with('['))
        return 1;
    const std::size_t letter = text.find_first_not_of("0123456789;:?", 2);
    return letter == nowhere ? text.size() : letter + (text[letter] == '\n' ? 0 : 1);
}

void dropTerminalMarks(std::string& text)
{
    std::size_t kept = 0;
    for (std::size_t at = 0; at < text.size();) {
        const std::string_view rest = std::string_view(text).substr(at);
        if (rest.front() == '\x1b') {
            at += escapeLength(rest);
        } else if (rest.front() == '\r') {
            at += rest.starts_with("\r\n") ? 2 : rest.starts_with("\r\r\n") ? 3 : 1;
            text[kept++] = '\n';
        } else if (rest.starts_with(noBreakSpace)) {
            at += noBreakSpace.size();
            text[kept++] = ' ';
        } else {
            text[kept++] = text[at++];
        }
    }
    text.resize(kept);
}

/// How much of `line` is `prefix` with other numbers and other runs of blanks; 0 if it does not begin so.
std::size_t matchPrefix(std::string_view line, std::string_view prefix)
{
    std::size_t at = 0;
    const auto skipWhile = [&](bool (*test)(char)) {
        const std::size_t start = at;
        while (at < line.size() && test(line[at]))
            ++at;
        return at > start;
    };
    skipWhile(isBlank);
    for (std::size_t i = 0; i < prefix.size(); ++i) {
        const bool continuesNumber = i > 0 && isDigit(prefix[i - 1]);
        if (isBlank(prefix[i]))
            skipWhile(isBlank);
        else if (isDigit(prefix[i]) ? !continuesNumber && !skipWhile(isDigit)
                                    : at == line.size() || line[at++] != prefix[i])
            return 0;
    }
    return at;
}

/// Returns where the run of prefixed lines ends.
std::size_t blankPrefixAround(std::string& text, std::size_t marker)
{
    const std::size_t reach = std::min(marker, longestPrefix);
    const std::string_view lead = std::string_view(text).substr(marker - reach, reach);
    const std::size_t lineEnd = lead.rfind('\n');
    const std::string prefix(trimmed(lead.substr(lineEnd + 1)));
    if (prefix.empty() || prefix.starts_with('%') || (isNameCharacter(lead.back()) && !isBlank(text[marker]))
        || (lineEnd == nowhere && reach < marker))
        return marker + 1;

    const auto blank = [&](const Scanner& line) {
        const std::size_t length = matchPrefix(line.rest(), prefix);
        std::fill_n(text.begin() + static_cast<std::ptrdiff_t>(line.offset()), length, ' ');
        return length > 0;
    };
    // A double-spaced log has an empty line after each of its own.
    const auto isEmpty = [](const Scanner& line) { return line.rest().starts_with('\n'); };
    const auto advance = [&](Scanner& line) {
        line.nextLine();
        if (isEmpty(line))
            line.nextLine();
    };
    Scanner down(text, marker - reach + (lineEnd + 1));
    Scanner up = down;
    advance(down);
    if (!blank(down))
        return down.offset();
    do
        advance(down);
    while (blank(down));
    while (blank(up) && up.previousLine() && (!isEmpty(up) || up.previousLine())) {
    }
    return down.offset();
}

} // namespace

std::string plainText(std::string bytes)
{
    if (const auto encoding = QStringConverter::encodingForData(bytes))
        bytes = QString(QStringDecoder(*encoding)(bytes)).toStdString();
    if (contains(bytes, "\r") || contains(bytes, "\x1b") || contains(bytes, noBreakSpace))
        dropTerminalMarks(bytes);
    return bytes;
}

void blankLinePrefixes(std::string& text)
{
    static constexpr auto openings =
        std::to_array<std::string_view>({"def forward(", "graph():", "graph(%", "opcode  ", "%0 = ", "flg 1 ",
                                         "HloModule ", "ir_version", "graph(\n", "  return %"});
    for (const std::string_view opening : openings) {
        std::size_t at = 0;
        while (const void* found = memmem(text.data() + at, text.size() - at, opening.data(), opening.size()))
            at = blankPrefixAround(text, static_cast<std::size_t>(static_cast<const char*>(found) - text.data()));
    }
}

} // namespace fuselens::formats
