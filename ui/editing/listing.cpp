#include "ui/editing/listing.h"

#include "core/base/error.h"
#include "ui/widgets/passage.h"

#include <QRegularExpression>
#include <QSet>

#include <algorithm>

namespace fuselens::ui {

namespace {

constexpr std::size_t contextLines = 2;

std::vector<CodeEditor::Underline> underlinesOf(const lint::Findings& findings, const std::vector<NodeId>& lines)
{
    std::vector<CodeEditor::Underline> underlines;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        if (!lines[index])
            continue;
        for (const lint::Finding& finding : findings.at(lines[index]))
            underlines.push_back({static_cast<int>(index) + 1, 0, finding.isError(), oneLine(finding.message)});
    }
    std::stable_partition(underlines.begin(), underlines.end(), [](const auto& each) { return each.isError; });
    return underlines;
}

struct Line {
    QString text;
    NodeId node;
    bool touched = false; ///< The Step did something to its node, or to the node on the line before.
    QChar sign = ' ';
};

std::vector<Line> linesOf(const Graph& graph, const std::vector<NodeId>& touched, const Progress& progress)
{
    formats::FlgLinks links;
    QString text = QString::fromStdString(formats::writeFlg(graph, links, progress));
    // The numbers of held tensors shift whenever one comes or goes.
    text.remove(QRegularExpression(" = held \\d+"));
    std::vector<Line> lines;
    for (const QString& each : text.split('\n')) {
        const NodeId node = lines.size() < links.lines.size() ? links.lines[lines.size()] : NodeId();
        lines.push_back(
            {each, node, node ? std::ranges::binary_search(touched, node) : !lines.empty() && lines.back().touched});
    }
    return lines;
}

/// Both lists as one. The Step says which lines moved, so this needs no search.
std::vector<Line> merged(const std::vector<Line>& before, const std::vector<Line>& after)
{
    QSet<QString> inBefore, inAfter;
    for (const Line& line : before)
        inBefore << line.text;
    for (const Line& line : after)
        inAfter << line.text;

    std::vector<Line> lines;
    const auto take = [&](auto& line, QChar sign) {
        lines.push_back(*line++);
        lines.back().sign = sign;
    };
    for (auto old = before.begin(), now = after.begin(); old != before.end() || now != after.end();) {
        if (old == before.end()) {
            take(now, '+');
        } else if (now != after.end() && old->text == now->text) {
            take(now, ' ');
            ++old;
        } else if (now != after.end() && !old->touched && inAfter.contains(old->text)
                   && (now->touched || !inBefore.contains(now->text))) {
            take(now, '+');
        } else {
            take(old, u'−');
        }
    }
    return lines;
}

} // namespace

Listing listingOf(const trace::State& state, const Progress& progress)
{
    Listing listing;
    listing.text = QString::fromStdString(formats::writeFlg(state.graph, listing.links, progress));
    listing.underlines = underlinesOf(state.findings, listing.links.lines);
    return listing;
}

Listing diffOf(const trace::Cursor& cursor, const Progress& progress)
{
    if (cursor.step() == nullptr)
        return {QObject::tr("No Step comes before the input.")};
    const std::vector<NodeId> touched = footprintOf(cursor.step()->edits).nodes;
    const std::vector<Line> lines =
        merged(linesOf(cursor.before().graph, touched, progress), linesOf(cursor.after().graph, touched, progress));

    Listing listing;
    const auto add = [&](const QString& text, NodeId node) {
        listing.text += text + '\n';
        listing.links.lines.push_back(node);
    };
    std::size_t next = 0;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        if (lines[index].sign == ' ')
            continue;
        if (next > 0 && index > next + contextLines)
            add("  ⋯", {});
        next = std::max(next, index - std::min(index, contextLines));
        for (; next < std::min(index + contextLines + 1, lines.size()); ++next)
            add(lines[next].sign + (' ' + lines[next].text), lines[next].node);
    }
    return listing;
}

Draft readDraft(const QString& text, std::vector<Tensor> held, const lint::Options& options, const Progress& progress)
{
    formats::FlgLinks links{.held = std::move(held)};
    try {
        const auto graph = std::make_shared<const Graph>(formats::readFlg(text.toStdString(), links, progress));
        const trace::Trace linted({.input = graph, .lintOptions = options}, progress);
        return {graph, underlinesOf(linted.input().findings, links.lines)};
    } catch (const Error& error) {
        return {nullptr, {{error.location().line, error.location().column, true, oneLine(error.cause())}}};
    }
}

} // namespace fuselens::ui
