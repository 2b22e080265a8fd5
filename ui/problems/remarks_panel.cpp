#include "ui/problems/remarks_panel.h"

#include "core/diff/phrases.h"
#include "ui/document/standing.h"

#include <algorithm>

namespace fuselens::ui {

namespace {

constexpr std::size_t mostNamed = 3, mostUngathered = 4;

/// By the graphs at the two ends of the stage, one of which has nearly every candidate.
QString operatorsOf(const Remark& remark, const Graph& first, const Graph& last)
{
    std::vector<std::string> words;
    for (const NodeId id : remark.nodes) {
        if (first.contains(id) || last.contains(id))
            words.push_back(trace::operatorWord(first.contains(id) ? first : last, id));
    }
    return oneLine(trace::distinctWords(words));
}

/// Lands on the Step that was forced: the one past this guard that takes in one of the candidates.
Landing landOnForced(const trace::NotedRemark& noted)
{
    return [remark = noted.remark, fallback = noted.position](const trace::Trace& trace) {
        std::optional<std::size_t> first;
        for (std::size_t index = 0; index < trace.stepCount(); ++index) {
            const Step& step = trace.step(index);
            if (step.ignoredGuard != remark.guard)
                continue;
            if (std::ranges::find_first_of(step.consumed, remark.nodes) != step.consumed.end())
                return index + 1;
            first = first.value_or(index + 1);
        }
        return first.value_or(fallback);
    };
}

} // namespace

RemarksPanel::RemarksPanel(Document& document, QWidget* parent) : NoteList(parent), document_(document)
{
    connect(&document, &Document::traceChanged, this, &RemarksPanel::refresh);
    connect(&document, &Document::selectionChanged, this, &RemarksPanel::markSelected);
    connect(this, &NoteList::chosen, this, &RemarksPanel::choose);
}

std::vector<RemarksPanel::Kind> RemarksPanel::kindsOf(const trace::StageRun& run) const
{
    const trace::Cursor first(trace_, run.begin), last(trace_, run.end);
    std::vector<Kind> kinds;
    std::map<std::pair<std::string_view, QString>, std::size_t> places;
    for (const trace::NotedRemark& noted : run.remarks) {
        const QString operators = operatorsOf(noted.remark, first.after().graph, last.after().graph);
        const auto [place, isNew] = places.try_emplace({noted.remark.guard.view(), operators}, kinds.size());
        if (isNew)
            kinds.push_back({operators});
        kinds[place->second].remarks.push_back(&noted);
    }
    return kinds;
}

void RemarksPanel::refresh()
{
    kinds_.clear();
    // The earlier Trace lives to the end, so that no other Remark has the address of one of its own.
    const auto earlier = std::exchange(trace_, document_.isOpen() ? document_.cursor().sharedTrace() : nullptr);
    auto known = std::exchange(kindsByRun_, {});
    std::size_t count = 0;
    for (std::size_t stage = 0; trace_ && stage < trace_->runs().size(); ++stage) {
        const trace::StageRun& run = trace_->runs()[stage];
        // The rest of a pass that an edit has split makes its Remarks again, if they still hold.
        if (run.stage.stepLimit || run.remarks.empty())
            continue;
        const trace::NotedRemark* key = &*run.remarks.begin();
        const auto found = known.find(key);
        const auto& kinds = kindsByRun_[key] = found != known.end() ? std::move(found->second) : kindsOf(run);
        kinds_.insert(kinds_.end(), kinds.begin(), kinds.end());
        count += run.remarks.size();
    }
    std::ranges::stable_sort(kinds_, std::greater(), [](const Kind& kind) { return kind.remarks.size(); });
    for (Kind& kind : kinds_)
        kind.open = count <= mostUngathered;
    listRows();
    emit titleChanged(tr("Not fused %1").arg(grouped(static_cast<double>(count))));
}

void RemarksPanel::listRows()
{
    rows_.clear();
    for (std::size_t index = 0; index < kinds_.size(); ++index) {
        const Kind& kind = kinds_[index];
        if (kind.remarks.size() > 1)
            rows_.push_back({index});
        for (std::size_t i = 0; (kind.open || kind.remarks.size() == 1) && i < kind.remarks.size(); ++i)
            rows_.push_back({index, kind.remarks[i]});
    }
    setNotes(
        rows_.size(), [this](std::size_t row) { return noteOf(rows_[row]); }, tr("No guard has stopped a rewrite."));
}

void RemarksPanel::toggle(std::size_t kind)
{
    kinds_[kind].open = !kinds_[kind].open;
    listRows();
    mark(static_cast<std::size_t>(std::ranges::find(rows_, kind, &Row::kind) - rows_.begin()));
}

void RemarksPanel::choose(std::size_t row)
{
    const Row& chosen = rows_[row];
    const trace::NotedRemark& noted = chosen.remark != nullptr ? *chosen.remark : *kinds_[chosen.kind].remarks.front();
    reveal(noted, noted.remark.nodes);
}

void RemarksPanel::markSelected()
{
    if (document_.selection().size() != 1)
        return;
    const auto names = [node = document_.selection().front()](const trace::NotedRemark* noted) {
        return std::ranges::count(noted->remark.nodes, node) > 0;
    };
    const auto concerns = [&](const Row& row) {
        return row.remark != nullptr ? names(row.remark) : std::ranges::any_of(kinds_[row.kind].remarks, names);
    };
    if (currentIndex().isValid() && concerns(rows_[static_cast<std::size_t>(currentIndex().row())]))
        return;
    const auto kind =
        std::ranges::find_if(kinds_, [&](const Kind& each) { return std::ranges::any_of(each.remarks, names); });
    if (kind == kinds_.end())
        return;
    if (!std::exchange(kind->open, true))
        listRows();
    const auto found =
        std::ranges::find_if(rows_, [&](const Row& row) { return row.remark != nullptr && concerns(row); });
    mark(static_cast<std::size_t>(found - rows_.begin()));
}

Note RemarksPanel::noteOf(const Row& row)
{
    const Kind& kind = kinds_[row.kind];
    if (row.remark != nullptr) {
        Note note = noteOf(*row.remark);
        if (kind.remarks.size() > 1)
            note.mark = {};
        return note;
    }
    const Remark& first = kind.remarks.front()->remark;
    const auto flip = [this, index = row.kind] { toggle(index); };
    return {
        {"?", Ink::Text, true},
        {{kind.operators + "  ×" + grouped(static_cast<double>(kind.remarks.size())), Ink::Text, true},
         {kind.open ? QString() : tr("   For one: %1").arg(oneLine(first.message)), Ink::Muted}},
        {{oneLine(first.guard.view()) + "   ", Ink::Muted}, Span::link(kind.open ? tr("Hide") : tr("Show all"), flip)}};
}

Note RemarksPanel::noteOf(const trace::NotedRemark& noted) const
{
    const auto linkTo = [&](const std::string& name, NodeId node) {
        return NamedLink{oneLine(name), [this, &noted, node] { reveal(noted, {node}); }};
    };
    Note note{{"?", Ink::Text, true}, {}, {{oneLine(noted.remark.guard.view()), Ink::Muted}}};
    std::vector<NamedLink> links;
    for (std::size_t index = 0; index < std::min(noted.nodeNames.size(), mostNamed); ++index) {
        links.push_back(linkTo(noted.nodeNames[index], noted.remark.nodes[index]));
        append(note.text, " + ", Span::link(links.back().name, links.back().follow));
    }
    if (noted.nodeNames.size() > mostNamed)
        append(note.text, " + ", {tr("%1 more").arg(noted.nodeNames.size() - mostNamed)});
    note.text.push_back({": "});

    if (noted.remark.blame)
        links.push_back(linkTo(noted.blameName, noted.remark.blame));
    std::ranges::move(linkNames(oneLine(noted.remark.message), links), std::back_inserter(note.text));
    if (passes::canForce(noted.remark))
        append(note.tail, "   ", Span::link(tr("Fuse anyway"), [this, &noted] { force(noted); }));
    return note;
}

void RemarksPanel::reveal(const trace::NotedRemark& noted, std::vector<NodeId> nodes) const
{
    document_.seek(noted.position);
    document_.reveal(std::move(nodes));
}

void RemarksPanel::force(const trace::NotedRemark& noted) const
{
    const passes::ForcedRemark forced{noted.remark.pass.str(), noted.remark.guard.str(), noted.nodeNames};
    trace::Pipeline pipeline = document_.pipeline();
    if (std::ranges::count(pipeline.passOptions.forcedRemarks, forced) > 0)
        return;
    pipeline.passOptions.forcedRemarks.push_back(forced);
    document_.select({});
    document_.change(tr("Fuse anyway"), std::move(pipeline), landOnForced(noted));
}

} // namespace fuselens::ui
