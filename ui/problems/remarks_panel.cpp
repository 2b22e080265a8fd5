#include "ui/problems/remarks_panel.h"

#include "ui/document/standing.h"

#include <algorithm>

namespace fuselens::ui {

namespace {

constexpr std::size_t mostNamed = 3;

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
    connect(this, &NoteList::chosen, this,
            [this](std::size_t row) { reveal(*remarks_[row], remarks_[row]->remark.nodes); });
}

void RemarksPanel::refresh()
{
    remarks_.clear();
    trace_ = document_.isOpen() ? document_.cursor().sharedTrace() : nullptr;
    for (std::size_t stage = 0; trace_ && stage < trace_->runs().size(); ++stage) {
        // The rest of a pass that an edit has split makes its Remarks again, if they still hold.
        if (trace_->runs()[stage].stage.stepLimit)
            continue;
        for (const trace::NotedRemark& noted : trace_->runs()[stage].remarks)
            remarks_.push_back(&noted);
    }
    setNotes(
        remarks_.size(), [this](std::size_t row) { return noteOf(*remarks_[row]); },
        tr("No guard has stopped a rewrite."));
    emit titleChanged(tr("Not fused %1").arg(grouped(static_cast<double>(remarks_.size()))));
}

void RemarksPanel::markSelected()
{
    if (document_.selection().size() != 1)
        return;
    const auto concerns = [node = document_.selection().front()](const trace::NotedRemark* noted) {
        return std::ranges::count(noted->remark.nodes, node) > 0;
    };
    if (currentIndex().isValid() && concerns(remarks_[static_cast<std::size_t>(currentIndex().row())]))
        return;
    if (const auto found = std::ranges::find_if(remarks_, concerns); found != remarks_.end())
        mark(static_cast<std::size_t>(found - remarks_.begin()));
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
