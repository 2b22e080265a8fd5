#include "ui/text/aligned_text.h"

#include "core/formats/listing.h"
#include "core/trace/pass_summary.h"

#include <algorithm>

namespace fuselens::ui {

namespace {

using formats::ListedLine;
using Tint = CodeEditor::Tint;
using Lines = std::vector<ListedLine>;
using RowPair = std::pair<std::size_t, std::size_t>;

constexpr std::size_t noRow = -1, longestLine = 2000;

/// What the Steps did to each node.
class Touches {
public:
    Touches(const trace::Trace& trace, std::size_t begin, std::size_t end)
    {
        for (std::size_t index = begin; index < end; ++index) {
            const Step& step = trace.step(index);
            if (end - begin > 1 && isQuiet(trace.runs()[trace.runOfStep(index)].stage, step))
                continue;
            replaced_.insert(step.consumed.begin(), step.consumed.end());
            replaced_.insert(step.produced.begin(), step.produced.end());
            changed_.insert(step.changed.begin(), step.changed.end());
        }
    }

    Tint tintOf(const Graph& graph, const Graph& other, NodeId node, Tint ifReplaced) const
    {
        if (!node)
            return Tint::None;
        for (NodeId holder = node; holder; holder = graph.parent(holder)) {
            if (replaced_.contains(holder) || !other.contains(holder))
                return ifReplaced;
        }
        return changed_.contains(node) ? Tint::Changed : Tint::None;
    }

private:
    std::unordered_set<NodeId> replaced_, changed_;
};

/// The longest run of pairs whose second rows rise as their first ones do.
std::vector<RowPair> longestRising(const std::vector<RowPair>& pairs)
{
    std::vector<std::size_t> ends, previous(pairs.size(), noRow);
    for (std::size_t index = 0; index < pairs.size(); ++index) {
        const auto place =
            std::ranges::lower_bound(ends, pairs[index].second, {}, [&](std::size_t end) { return pairs[end].second; });
        if (place != ends.begin())
            previous[index] = *std::prev(place);
        if (place == ends.end())
            ends.push_back(index);
        else
            *place = index;
    }
    std::vector<RowPair> run;
    for (std::size_t index = ends.empty() ? noRow : ends.back(); index != noRow; index = previous[index])
        run.push_back(pairs[index]);
    std::ranges::reverse(run);
    return run;
}

/// The first lines of the nodes that stayed in their blocks.
std::vector<RowPair> anchorsOf(const std::array<Graph, 2>& graphs, const std::array<Lines, 2>& lines)
{
    std::unordered_map<NodeId, std::size_t> later;
    for (std::size_t row = 0; row < lines[1].size(); ++row)
        later.try_emplace(lines[1][row].node, row);
    later.erase(NodeId());
    std::vector<RowPair> pairs;
    for (std::size_t row = 0; row < lines[0].size(); ++row) {
        const NodeId node = lines[0][row].node;
        if (const auto entry = later.extract(node); entry && graphs[0].blockOf(node) == graphs[1].blockOf(node))
            pairs.emplace_back(row, entry.mapped());
    }
    std::vector<RowPair> anchors = longestRising(pairs);
    anchors.emplace_back(lines[0].size(), lines[1].size());
    return anchors;
}

} // namespace

std::array<TextSide, 2> alignedText(const std::shared_ptr<const trace::Trace>& trace, std::size_t begin,
                                    std::size_t end, const Progress& progress)
{
    const std::array graphs{trace::Cursor(trace, begin).after().graph, trace::Cursor(trace, end).after().graph};
    const std::array lines{formats::listGraph(graphs[0], progress), formats::listGraph(graphs[1], progress)};
    const Touches touches(*trace, begin, end);
    std::array<TextSide, 2> sides;
    std::array<std::size_t, 2> next{};
    for (const auto& [earlier, later] : anchorsOf(graphs, lines)) {
        progress.check();
        const std::array stops{earlier, later};
        const std::size_t rows = std::max(earlier - next[0], later - next[1]);
        for (const std::size_t side : {0, 1}) {
            for (std::size_t row = 0; row < rows; ++row) {
                static const ListedLine blank;
                const bool isGap = next[side] == stops[side];
                const ListedLine& line = isGap ? blank : lines[side][next[side]++];
                sides[side].text += QString::fromStdString(line.text.substr(0, longestLine))
                    + (line.text.size() > longestLine ? "…\n" : "\n");
                sides[side].nodes.push_back(line.node);
                sides[side].tints.push_back(isGap ? Tint::Gap
                                                  : touches.tintOf(graphs[side], graphs[1 - side], line.node,
                                                                   side == 0 ? Tint::Removed : Tint::Added));
            }
        }
    }
    return sides;
}

} // namespace fuselens::ui
