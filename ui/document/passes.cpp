#include "ui/document/passes.h"

#include <algorithm>
#include <numeric>

namespace fuselens::ui {

Passes& Passes::of(Document& document)
{
    auto* passes = document.findChild<Passes*>({}, Qt::FindDirectChildrenOnly);
    return passes != nullptr ? *passes : *new Passes(document);
}

Passes::Passes(Document& document) : QObject(&document), document_(document)
{
    connect(&document, &Document::moved, this, [this] {
        if (!selected())
            release();
    });
    connect(&document, &Document::opened, this, [this] {
        summaries_.clear();
        summarised_.reset();
    });
    connect(&document, &Document::openFailed, this, [this] { awaitsOpening_ = false; });
    connect(&document, &Document::settled, this, [this] {
        if (std::exchange(awaitsOpening_, false) && document_.isOpen() && document_.trace().runs().size() == 1
            && document_.trace().runs().front().stage.traits().comesFromFiles) {
            select(0);
            emit compared();
        }
    });
}

std::shared_ptr<const trace::PassSummary> Passes::summary(std::size_t stage)
{
    const std::shared_ptr<const trace::Trace>& trace = document_.cursor().sharedTrace();
    if (summarised_ != trace) {
        const std::size_t shared = summarised_ ? trace->sharedSteps(*summarised_).value_or(0) : 0;
        std::erase_if(summaries_, [&](const auto& entry) {
            const trace::StageRun& old = summarised_->runs()[entry.first];
            return entry.first >= trace->runs().size() || old.end > shared
                || old.begin != trace->runs()[entry.first].begin || old.end != trace->runs()[entry.first].end;
        });
        summarised_ = trace;
    }
    std::shared_ptr<const trace::PassSummary>& kept = summaries_[stage];
    if (!kept)
        kept = std::make_shared<const trace::PassSummary>(summarise(trace, stage));
    return kept;
}

std::optional<std::size_t> Passes::selected() const
{
    const bool holds = selected_ && document_.isOpen() && selectedIn_.lock() == document_.cursor().sharedTrace()
        && document_.position() == document_.trace().runs()[*selected_].end;
    return holds ? selected_ : std::nullopt;
}

void Passes::select(std::size_t stage)
{
    if (!document_.isOpen() || stage >= document_.trace().runs().size())
        return;
    selected_ = stage;
    selectedIn_ = document_.cursor().sharedTrace();
    document_.seek(document_.trace().runs()[stage].end);
    emit selectionChanged();
}

void Passes::showStep(std::size_t position)
{
    document_.seek(position);
    release();
}

void Passes::selectOnceOpen()
{
    awaitsOpening_ = !document_.isSettled();
}

void Passes::release()
{
    if (std::exchange(selected_, std::nullopt))
        emit selectionChanged();
}

std::size_t worstOf(const Document& document, const std::vector<std::size_t>& steps)
{
    return *std::ranges::max_element(steps, {}, [&](std::size_t step) { return standingOfStep(document, step); });
}

Span verdictOn(const Document& document, const std::vector<std::size_t>& steps)
{
    const std::size_t worst = worstOf(document, steps);
    const Standing standing = standingOfStep(document, worst);
    if (const Span lint = lintVerdictAt(document, judgedPosition(document, worst));
        standing == Standing::Broken && lint.ink == Ink::Error)
        return lint;
    if (standing == Standing::Sound)
        return {Document::tr("✓ same values"), Ink::Good};
    Span verdict = valueVerdictOf(document, worst);
    const auto alike =
        std::ranges::count_if(steps, [&](std::size_t step) { return standingOfStep(document, step) == standing; });
    if (const QString mark = markOf(standing).text + ' '; alike < std::ssize(steps) && verdict.text.startsWith(mark))
        verdict.text.insert(mark.size(), Document::tr("%1 of %2: ").arg(alike).arg(steps.size()));
    return verdict;
}

std::vector<std::size_t> stepsOf(const trace::StageRun& run)
{
    std::vector<std::size_t> steps(run.stepCount());
    std::iota(steps.begin(), steps.end(), run.begin);
    return steps;
}

} // namespace fuselens::ui
