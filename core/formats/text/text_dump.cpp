#include "core/formats/text/text_dump.h"

#include "core/base/limits.h"
#include "core/base/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

namespace fuselens::formats {

namespace {

constexpr std::size_t mostGraphs = 50'000;
constexpr std::size_t longestTitle = 160;

bool bracketsClose(std::string_view line)
{
    const auto count = [&](std::string_view brackets) {
        return std::ranges::count_if(line, [&](char c) { return brackets.find(c) != nowhere; });
    };
    return count("([{") <= count(")]}");
}

/// Logs and prose quote the first line of the user's own `forward`, which looks like a graph that is cut short.
bool isBareHeading(const Entry& entry)
{
    return std::ranges::all_of(entry.graph.nodes(),
                               [&](NodeId id) { return entry.graph.node(id).kind == NodeKind::Input; });
}

} // namespace

void TextDump::turnTo(const Passage& passage)
{
    passage_ = &passage;
    text_ = passage.text;
    isEmpty_ = isEmpty_ && trimmed(text_).empty();
    countedOffset_ = 0;
    countedLine_ = 1;
}

void TextDump::readEach(std::string_view marker, Opening opening, const std::function<Graph(Scanner&)>& read)
{
    const std::size_t foundBefore = readings_.size();
    for (const bool anywhere : {false, true}) {
        std::size_t at = 0;
        while (const void* found = memmem(text_.data() + at, text_.size() - at, marker.data(), marker.size())) {
            const auto start = static_cast<std::size_t>(static_cast<const char*>(found) - text_.data());
            Scanner line = scanner(start);
            const std::size_t last = text_.substr(0, start).find_last_not_of(" \t");
            const bool placed =
                anywhere ? start > 0 && !isNameCharacter(text_[start - 1]) : last == nowhere || text_[last] == '\n';
            if (placed && opening(line))
                readOne(start, [&] { return read(line); });
            if (line.offset() == start)
                line.nextLine();
            at = line.offset();
        }
        if (at == 0 || readings_.size() > foundBefore)
            return;
    }
}

void TextDump::readOne(std::size_t offset, const std::function<Graph()>& read, bool mayBeSource)
{
    if (readings_.size() == mostGraphs)
        throw Error("the file is past the limit of " + counted(mostGraphs, "graph"));
    Reading reading{{{}, locate(offset).line, Graph(GraphInfo())},
                    {},
                    {},
                    passage_ != nullptr ? passage_->process : "",
                    mayBeSource};
    notices_.clear();
    try {
        Entry& entry = reading.entry;
        entry.graph = read();
        nodeCount_ += entry.graph.nodeCount();
        if (nodeCount_ > limits::nodes)
            throw Error("the file is past the limit of " + counted(limits::nodes, "node"));
        entry.title = passage_ != nullptr && !passage_->title.empty() ? passage_->title : titleAbove(offset);
        if (entry.title.empty())
            entry.title = entry.graph.info().name;
        reading.notices = std::exchange(notices_, {});
    } catch (const SyntaxError& error) {
        reading.failure.emplace(locate(error.offset), error.what());
    }
    readings_.push_back(std::move(reading));
}

void TextDump::addNotice(std::string sentence)
{
    notices_.push_back(std::move(sentence));
}

void TextDump::acceptAsCutShort(const SyntaxError& error, Opening opening, GraphBuilder& builder)
{
    Scanner line = scanner(error.offset);
    line.seek(error.offset - line.column());
    if (Scanner word = line; word.eatWord("return") && !word.line().empty() && bracketsClose(line.line())
        && !scanner(error.offset).line().empty())
        throw error;
    line.skipBlanks();
    const bool metNextGraph = error.offset <= line.offset() && opening(line);
    if (!metNextGraph) {
        for (line.nextLine(); line.skipBlanks(), !line.atEnd() && !opening(line); line.nextLine()) {
            if (line.eatWord("return"))
                throw error;
        }
    }
    const std::size_t last = text_.substr(0, error.offset).find_last_not_of(" \t\n");
    GraphInfo info = builder.graph().info();
    setArgument(info.declared, cutShortKey,
                Attribute::text(fmt::format("The dump is cut short: it stops at line {}, before the graph returns.",
                                            locate(last == nowhere ? 0 : last).line)));
    builder.setInfo(std::move(info));
}

/// People paste the model's own `forward` beside its dump, and a simple one reads as a graph.
void TextDump::passOverSource(std::vector<std::string>& notices)
{
    const auto hasContent = [](const Reading& reading) { return reading.failure || !isBareHeading(reading.entry); };
    if (std::ranges::none_of(readings_, [&](const Reading& each) { return !each.mayBeSource && hasContent(each); }))
        return;
    for (const Reading& reading : readings_) {
        if (reading.mayBeSource && hasContent(reading))
            notices.push_back(fmt::format("The code at line {} was passed over as a model's source, not a dump.",
                                          reading.entry.line));
    }
    std::erase_if(readings_, [&](const Reading& each) { return each.mayBeSource && hasContent(each); });
}

Dump TextDump::finish() &&
{
    Dump dump;
    std::ranges::stable_sort(readings_, {}, [](const Reading& reading) { return reading.entry.line; });
    passOverSource(dump.notices);
    const bool hasProcesses = std::ranges::any_of(
        readings_, [&](const Reading& reading) { return reading.process != readings_.front().process; });
    std::optional<Error> failure;
    std::set<std::string> said;
    for (Reading& reading : readings_) {
        if (reading.failure) {
            failure = failure.value_or(*reading.failure);
            dump.notices.push_back(fmt::format("A graph was passed over, at {}.", reading.failure->what()));
            continue;
        }
        if (hasProcesses && !reading.process.empty())
            reading.entry.title = titleInProcess(reading.entry.title, reading.process);
        dump.graphs.push_back(std::move(reading.entry));
        std::ranges::copy_if(reading.notices, std::back_inserter(dump.notices),
                             [&](const std::string& notice) { return said.insert(notice).second; });
    }
    const bool allBare = std::ranges::all_of(dump.graphs, isBareHeading);
    if (failure && allBare)
        throw Error(*failure);
    if (dump.graphs.empty())
        throw Error(isEmpty_ ? "the file is empty"
                             : "no graph found: expected a dump of torch.fx, TorchScript, Concrete, HLO or MLIR, "
                               "an ONNX model, a .pt2 archive or a .flg file");
    if (!allBare)
        std::erase_if(dump.graphs, [last = dump.graphs.back().line](const Entry& entry) {
            return entry.line < last && isBareHeading(entry);
        });
    dump.format = nameOf(dump.graphs.front().graph.dialect());
    return dump;
}

Location TextDump::locate(std::size_t offset)
{
    const auto [from, to] = std::minmax(offset, countedOffset_);
    const auto lines = static_cast<int>(std::ranges::count(text_.substr(from, to - from), '\n'));
    countedLine_ += offset < countedOffset_ ? -lines : lines;
    countedOffset_ = offset;
    int line = countedLine_;
    if (passage_ != nullptr && !passage_->lines.empty())
        line = passage_->lines[std::min(static_cast<std::size_t>(line), passage_->lines.size()) - 1];
    return {{}, line, static_cast<int>(scanner(offset).column()) + 1};
}

/// TORCH_LOGS puts "===== title =====" above a graph, and the JIT's log "After SomePass:".
std::string TextDump::titleAbove(std::size_t offset) const
{
    Scanner above = scanner(offset);
    for (int distance = 0; distance < 3 && above.previousLine(); ++distance) {
        std::string_view line = above.line();
        if (line.starts_with("===") && line.ends_with("===") && line.find_first_not_of('=') != nowhere)
            return oneLine(trimmed(before(line.substr(line.find_first_not_of('=')), "===")));
        const bool announces = line.ends_with(':') || line.starts_with("After ") || line.starts_with("Before ");
        if (distance == 0 && announces && line.size() <= longestTitle && !contains(line, "class "))
            return oneLine(line.substr(0, line.size() - line.ends_with(':')));
    }
    return {};
}

} // namespace fuselens::formats
