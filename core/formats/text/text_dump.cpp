#include "core/formats/text/text_dump.h"

#include "core/base/limits.h"
#include "core/base/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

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

void TextDump::readEach(std::string_view marker, Opening opening, const std::function<Graph(Scanner&)>& read)
{
    const std::size_t foundBefore = graphs_.size() + failures_.size();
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
        if (at == 0 || graphs_.size() + failures_.size() > foundBefore)
            return;
    }
}

void TextDump::readOne(std::size_t offset, const std::function<Graph()>& read)
{
    if (graphs_.size() + failures_.size() == mostGraphs)
        throw Error("the file is past the limit of " + counted(mostGraphs, "graph"));
    const int line = locate(offset).line;
    try {
        Graph graph = read();
        nodeCount_ += graph.nodeCount();
        if (nodeCount_ > limits::nodes)
            throw Error("the file is past the limit of " + counted(limits::nodes, "node"));
        const std::string title = titleAbove(offset);
        graphs_.push_back({title.empty() ? graph.info().name : title, line, std::move(graph)});
    } catch (const SyntaxError& error) {
        failures_.emplace_back(locate(error.offset), error.what());
    }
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

Dump TextDump::finish() &&
{
    if (!failures_.empty() && std::ranges::all_of(graphs_, isBareHeading))
        throw Error(failures_.front());
    if (graphs_.empty())
        throw Error(trimmed(text_).empty() ? "the file is empty"
                                           : "no graph found: expected a dump of torch.fx, TorchScript or Concrete, "
                                             "an ONNX model, a .pt2 archive or a .flg file");
    std::ranges::sort(graphs_, {}, &Entry::line);
    if (!std::ranges::all_of(graphs_, isBareHeading))
        std::erase_if(graphs_, [&, last = graphs_.back().line](const Entry& entry) {
            return entry.line < last && isBareHeading(entry);
        });
    Dump dump{std::string(nameOf(graphs_.front().graph.dialect())), std::move(graphs_), {}};
    for (const Error& failure : failures_)
        dump.notices.push_back(fmt::format("A graph was passed over, at {}.", failure.what()));
    return dump;
}

Location TextDump::locate(std::size_t offset)
{
    const auto [from, to] = std::minmax(offset, countedOffset_);
    const auto lines = static_cast<int>(std::ranges::count(text_.substr(from, to - from), '\n'));
    countedLine_ += offset < countedOffset_ ? -lines : lines;
    countedOffset_ = offset;
    return {{}, countedLine_, static_cast<int>(scanner(offset).column()) + 1};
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
