#include "ui/fusion/why_not_panel.h"

#include "core/passes/sentences.h"
#include "ui/document/document.h"
#include "ui/widgets/note_list.h"

#include <QLabel>
#include <QVBoxLayout>

#include <algorithm>

namespace fuselens::ui {

namespace {

Span markOf(passes::Answer::Verdict verdict)
{
    if (verdict == passes::Answer::Verdict::Fuses)
        return {"✓", Ink::Good, true};
    return verdict == passes::Answer::Verdict::Refuses ? Span{"?", Ink::Text, true} : Span{"–", Ink::Faint};
}

/// The state, before or after the Step, that holds both.
const trace::State* stateWithBoth(const Document& document, const std::vector<NodeId>& nodes)
{
    for (const trace::State* state : {&document.cursor().after(), &document.cursor().before()}) {
        if (std::ranges::all_of(nodes, [&](NodeId node) { return state->graph.contains(node); }))
            return state;
    }
    return nullptr;
}

} // namespace

WhyNotPanel::WhyNotPanel(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), job_(document.jobs()), heading_(new QLabel), list_(new NoteList)
{
    heading_->setObjectName("whyNotHeading");
    heading_->setTextFormat(Qt::PlainText);
    heading_->setWordWrap(true);
    heading_->setContentsMargins(12, 6, 12, 0);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    layout->addWidget(heading_);
    layout->addWidget(list_, 1);

    job_.onCancelled = [this] { forget(); };
    connect(list_, &NoteList::chosen, this, [this](std::size_t row) {
        if (const std::optional<Remark>& remark = answers_.at(row).remark; remark && remark->blame)
            document_.reveal({remark->blame});
    });
    connect(&document, &Document::selectionChanged, this, &WhyNotPanel::ask);
    for (const auto signal : {&Document::opened, &Document::moved}) {
        connect(&document, signal, this, [this] {
            forget();
            ask();
        });
    }
    forget();
}

void WhyNotPanel::showEvent(QShowEvent* event)
{
    QWidget::showEvent(event);
    ask();
}

void WhyNotPanel::forget()
{
    job_.cancel();
    list_->setNotes(0, {}, {});
    answers_.clear();
    heading_->setText(tr("Select two nodes, the second with Shift, to ask each pass why they are not fused."));
}

/// With another number of nodes selected the last answers stay, so that the node to blame can be looked at.
void WhyNotPanel::ask()
{
    const std::vector<NodeId> nodes = document_.selection();
    const trace::State* state =
        isVisible() && nodes.size() == 2 && document_.isOpen() ? stateWithBoth(document_, nodes) : nullptr;
    if (state == nullptr)
        return;
    forget();
    graph_ = state->graph;
    heading_->setText(tr("Asking the passes…"));
    job_.start(
        tr("Asking the passes"),
        [state = *state, nodes, pipeline = document_.pipeline()](const Progress& progress) {
            return trace::whyNotFused(pipeline, state.graph, state.types, nodes[0], nodes[1], progress);
        },
        [this](passes::WhyNot answers) { showAnswers(std::move(answers)); });
}

void WhyNotPanel::showAnswers(passes::WhyNot answers)
{
    heading_->setText(QString::fromStdString(passes::mention(*graph_, std::vector{answers.first, answers.second}) + ". "
                                             + answers.stake));
    answers_ = std::move(answers.answers);
    std::ranges::stable_sort(answers_, {},
                             [](const passes::Answer& each) { return std::pair(!each.isRecorded, each.verdict); });
    list_->setNotes(answers_.size(), [this](std::size_t row) { return noteAt(row); }, {});
}

Note WhyNotPanel::noteAt(std::size_t row)
{
    const passes::Answer& answer = answers_.at(row);
    const Ink ink = answer.verdict == passes::Answer::Verdict::NotItsWork ? Ink::Muted : Ink::Text;
    Note note{
        markOf(answer.verdict),
        {{(passes::findPass(answer.pass) != nullptr ? tr("Fuselens' ") : "") + oneLine(answer.pass) + ": ", ink, true},
         {oneLine(answer.message), ink}}};
    if (answer.remark)
        note.tail = {{oneLine(answer.remark->guard.view()), Ink::Muted}};
    if (answer.remark && passes::canForce(*answer.remark))
        append(note.tail, "   ", Span::link(tr("Fuse anyway"), [this, remark = *answer.remark] { force(remark); }));
    return note;
}

/// The pass has to run on the graph that was asked about, so it is added unless the pipeline has it still to come.
void WhyNotPanel::force(const Remark& remark)
{
    trace::Pipeline pipeline = document_.pipeline();
    const passes::ForcedRemark forced = passes::forcing(*graph_, remark);
    pipeline.passOptions.forcedRemarks.push_back(forced);
    const auto willMeetIt = [&](const trace::StageRun& run) {
        const auto isSame = [&](const trace::NotedRemark& noted) { return noted.nodeNames == forced.nodes; };
        return run.stage.enabled && run.stage.name == forced.pass
            && (run.end > document_.position() || std::ranges::any_of(run.remarks, isSame));
    };
    if (std::ranges::none_of(document_.trace().runs(), willMeetIt))
        pipeline.stages.push_back({.name = forced.pass});

    document_.change(
        tr("Fuse anyway"), std::move(pipeline), [remark, here = document_.position()](const trace::Trace& trace) {
            for (std::size_t index = trace.stepCount(); index-- > 0;) {
                if (trace.step(index).pass == remark.pass && trace.step(index).ignoredGuard == remark.guard)
                    return index + 1;
            }
            return here;
        });
}

} // namespace fuselens::ui
