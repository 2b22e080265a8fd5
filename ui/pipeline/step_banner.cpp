#include "ui/pipeline/step_banner.h"

#include "core/base/wording.h"
#include "ui/document/passes.h"
#include "ui/theme/theme.h"

#include <QPainter>

#include <cmath>

namespace fuselens::ui {

namespace {

constexpr int lines = 3;
constexpr QMargins margins(14, 6, 14, 6);
const QString dot = QStringLiteral("  ·  ");

QString signedAmount(double amount, std::string_view unit)
{
    return (amount < 0 ? "−" : "+") + oneLine(scaled(std::abs(amount), unit));
}

Passage inputSentence(const Document& document)
{
    const trace::Trace& trace = document.trace();
    Passage passage{{StepBanner::tr("The input, with %1. ").arg(oneLine(counted(trace.verdict(0).ops, "operator"))),
                     Ink::Text, true}};
    if (trace.stepCount() > 0)
        passage.push_back({StepBanner::tr("Press the right arrow key to go through %1.")
                               .arg(oneLine(counted(trace.stepCount(), "Step")))});
    else if (trace.verdict(0).ops == 0)
        passage.push_back({StepBanner::tr("Press I to add an input or an operator.")});
    else if (document.pipeline().stages.empty())
        passage.push_back({StepBanner::tr("Add a pass to see what it does.")});
    else if (document.isComplete())
        passage.push_back({StepBanner::tr("No pass finds anything to change.")});
    return passage;
}

Passage inputVerdicts(const Document& document)
{
    const analysis::Cost& cost = document.trace().verdict(0).cost;
    const QString bound = cost.complete() ? QString() : StepBanner::tr("at least ");
    Passage passage{{oneLine(counted(static_cast<std::size_t>(cost.kernels), "kernel")), Ink::Muted}};
    if (cost.flops > 0)
        append(passage, dot, {bound + oneLine(scaled(cost.flops, "FLOP")), Ink::Muted});
    if (cost.traffic > 0)
        append(passage, dot,
               {StepBanner::tr("memory traffic %1").arg(bound + oneLine(scaled(cost.traffic, "B"))), Ink::Muted});
    append(passage, dot, lintVerdictAt(document, 0));
    return passage;
}

Passage stepSentence(const Step& step)
{
    Passage passage{{oneLine(step.summary.empty() ? step.title : step.summary) + ' ', Ink::Text, true}};
    passage.push_back({oneLine(step.why), step.ignoredGuard.empty() ? Ink::Text : Ink::Warning});
    return passage;
}

Passage costChange(const analysis::Cost& before, const analysis::Cost& after)
{
    const analysis::Cost change = after - before;
    const QString kernels = grouped(static_cast<double>(after.kernels));
    Passage passage{{change.kernels == 0
                         ? StepBanner::tr("Kernels %1").arg(kernels)
                         : StepBanner::tr("Kernels %1 → %2").arg(grouped(static_cast<double>(before.kernels)), kernels),
                     Ink::Muted}};
    // Where the Step touched nodes of unknown size, the difference of two lower bounds says nothing.
    if (change.uncounted != 0)
        return passage;
    if (change.traffic != 0)
        append(passage, dot, {StepBanner::tr("memory traffic %1").arg(signedAmount(change.traffic, "B")), Ink::Muted});
    if (change.flops != 0)
        append(passage, dot, {signedAmount(change.flops, "FLOP"), Ink::Muted});
    if (change.lookups != 0)
        append(passage, dot, {StepBanner::tr("lookups %1").arg(signedCount(change.lookups)), Ink::Muted});
    return passage;
}

Passage stepVerdicts(const Document& document)
{
    const std::size_t index = document.position() - 1;
    const trace::StageRun& run = runOfStep(document, index);
    const bool whole = run.stage.judgedAsWhole();
    const std::size_t judged = judgedPosition(document, index);
    Passage cost =
        costChange(document.trace().verdict(whole ? run.begin : index).cost, document.trace().verdict(judged).cost);
    if (whole && run.stepCount() > 1)
        cost.front().text = StepBanner::tr("All of %1: ").arg(oneLine(run.stage.name)) + cost.front().text;
    std::array parts{cost, Passage{lintVerdictAt(document, judged)}, Passage{valueVerdictOf(document, index)}};
    // A narrow window cuts the line short, and must not cut off the bad news.
    std::ranges::stable_partition(
        parts, [](const Passage& part) { return part.front().ink == Ink::Error || part.front().text.startsWith("△"); });
    Passage passage;
    for (const Passage& part : parts) {
        append(passage, dot, part.front());
        passage.insert(passage.end(), part.begin() + 1, part.end());
    }
    if (const eval::Comparison* values = document.valuesOfStep(index); values != nullptr && values->same())
        append(passage, dot, {StepBanner::tr("tried: %1").arg(oneLine(values->tried)), Ink::Faint});
    return passage;
}

Passage passVerdicts(const Document& document, const trace::StageRun& run)
{
    Passage passage;
    for (const std::string& figure : figuresOf(document.trace(), run))
        append(passage, dot, {oneLine(figure), Ink::Muted});
    if (run.stepCount() == 0)
        return passage;
    const Span verdict = verdictOn(document, stepsOf(run));
    if (verdict.ink == Ink::Error)
        passage.insert(passage.begin(), {verdict, {dot, Ink::Muted}});
    else
        append(passage, dot, verdict);
    return passage;
}

} // namespace

StepBanner::StepBanner(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), sentence_(new PassageLabel(lines - 1, this)),
      verdicts_(new PassageLabel(1, this))
{
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    connect(&document, &Document::moved, this, &StepBanner::refresh);
    connect(&Passes::of(document), &Passes::selectionChanged, this, &StepBanner::refresh);
    connect(&document, &Document::valuesChanged, this, &StepBanner::refresh);
}

QString StepBanner::sentence() const
{
    return sentence_->text();
}

QString StepBanner::verdicts() const
{
    return verdicts_->text();
}

QSize StepBanner::sizeHint() const
{
    return QSize(300, lines * PassageLayout::lineHeight(font())).grownBy(margins);
}

void StepBanner::refresh()
{
    if (!document_.isOpen())
        return;
    if (const std::optional<std::size_t> stage = Passes::of(document_).selected()) {
        const trace::StageRun& run = document_.trace().runs()[*stage];
        sentence_->setPassage({{oneLine(headlineOf(run, *Passes::of(document_).summary(*stage))), Ink::Text, true}});
        verdicts_->setPassage(passVerdicts(document_, run));
        shareLines();
        return;
    }
    const Step* step = document_.cursor().step();
    sentence_->setPassage(step != nullptr ? stepSentence(*step) : inputSentence(document_));
    verdicts_->setPassage(step != nullptr ? stepVerdicts(document_) : inputVerdicts(document_));
    shareLines();
}

void StepBanner::shareLines()
{
    const QRect room = rect().marginsRemoved(margins);
    const int sentenceHeight = sentence_->heightForWidth(room.width());
    verdicts_->setMostLines(lines - sentenceHeight / PassageLayout::lineHeight(font()));
    const int verdictsHeight = verdicts_->heightForWidth(room.width());
    const int top = room.top() + (room.height() - sentenceHeight - verdictsHeight) / 2;
    sentence_->setGeometry(room.left(), top, room.width(), sentenceHeight);
    verdicts_->setGeometry(room.left(), top + sentenceHeight, room.width(), verdictsHeight);
}

void StepBanner::resizeEvent(QResizeEvent*)
{
    shareLines();
}

void StepBanner::paintEvent(QPaintEvent*)
{
    QPainter painter(this);
    painter.fillRect(rect(), theme::colours().panel);
    painter.fillRect(0, height() - 1, width(), 1, theme::colours().border);
}

} // namespace fuselens::ui
