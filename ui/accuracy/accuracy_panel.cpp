#include "ui/accuracy/accuracy_panel.h"

#include "core/base/wording.h"
#include "core/eval/input_sets.h"
#include "core/ir/names.h"
#include "ui/accuracy/pictures.h"
#include "ui/accuracy/report_view.h"
#include "ui/accuracy/tolerance_dialog.h"
#include "ui/canvas/graph_view.h"
#include "ui/document/document.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QFileDialog>
#include <QGuiApplication>

namespace fuselens::ui {

namespace {

constexpr int wholePipeline = -1;

QString decibelsOf(const std::vector<accuracy::Loss>& outputs)
{
    return QString::fromStdString(accuracy::decibelText(accuracy::decibelsOf(accuracy::noiseOf(outputs))));
}

Passage describeOutputs(const std::vector<accuracy::Loss>& outputs)
{
    if (accuracy::noiseOf(outputs) == 0)
        return {{AccuracyPanel::tr("The outputs are exact on these inputs."), Ink::Text, true}};
    const auto worst = std::ranges::max_element(outputs, {}, &accuracy::Loss::ratio);
    const QString name = outputs.size() == 1
        ? AccuracyPanel::tr("Output")
        : AccuracyPanel::tr("Output %1, the worst of %2").arg(worst - outputs.begin()).arg(outputs.size());
    if (worst->overflows > 0)
        return {{AccuracyPanel::tr("%1: %2 infinite or NaN.").arg(name, oneLine(counted(worst->overflows, "element"))),
                 Ink::Error, true}};
    return {{QString("%1: %2").arg(name, decibelsOf({*worst})), Ink::Text, true},
            {AccuracyPanel::tr(", cosine %1, largest error %2.")
                 .arg(worst->cosine(), 0, 'f', 5)
                 .arg(worst->maxError(), 0, 'g', 3)}};
}

} // namespace

bool AccuracyPanel::Question::isSame(const Question& other) const
{
    const eval::Inputs& ours = trace->pipeline().inputs;
    const eval::Inputs& theirs = other.trace->pipeline().inputs;
    return begin == other.begin && end == other.end && moreInputs == other.moreInputs && effort == other.effort
        && (trace == other.trace
            || (trace->sharedSteps(*other.trace) >= end && ours.seed == theirs.seed && ours.tensors == theirs.tensors));
}

AccuracyPanel::AccuracyPanel(Document& document, GraphView& canvas, QWidget* parent)
    : QWidget(parent), document_(document), canvas_(canvas), studying_(document.jobs()), keeping_(document.jobs()),
      loading_(document.jobs()), stages_(new QComboBox), colours_(new QCheckBox(tr("Colour nodes"))),
      summary_(new PassageLabel(3)), outcome_(new PassageLabel(2)), view_(new ReportView)
{
    stages_->setAccessibleName(tr("Pass"));
    stages_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    stages_->setMinimumContentsLength(10);
    colours_->setChecked(true);
    auto* heading = new QHBoxLayout;
    heading->setContentsMargins(10, 6, 10, 0);
    heading->setSpacing(10);
    heading->addWidget(stages_);
    heading->addWidget(summary_, 1);
    heading->addWidget(colours_);
    auto* footing = new QHBoxLayout;
    footing->setContentsMargins(10, 0, 10, 4);
    footing->addWidget(outcome_);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    layout->addLayout(heading);
    layout->addWidget(view_, 1);
    layout->addLayout(footing);
    layout->addStretch();

    studying_.onFailed = [this](const QString& reason) {
        Passage why{{tr("Not measured: "), Ink::Warning, true}, {oneLine(reason.toStdString()) + "."}};
        std::ranges::move(links(), std::back_inserter(why));
        forget(std::move(why));
    };
    studying_.onCancelled = [this] {
        forget({{tr("Cancelled.  "), Ink::Muted}, Span::link(tr("Measure"), [this] { measure(); })});
    };
    keeping_.onFailed = [this](const QString& reason) {
        outcome_->setPassage({{tr("Not measured: "), Ink::Warning, true}, {oneLine(reason.toStdString())}});
    };
    keeping_.onCancelled = [this] {
        outcome_->setPassage({{tr("Cancelled.  "), Ink::Muted}, Span::link(tr("Measure"), [this] { measureKept(); })});
    };
    connect(stages_, &QComboBox::activated, this, [this] {
        const trace::StageRun* run = chosenRun();
        comparesAll_ = run == nullptr;
        document_.seek(run != nullptr ? run->end : document_.trace().stepCount());
        refresh();
    });
    connect(colours_, &QCheckBox::toggled, this, &AccuracyPanel::colourNodes);
    connect(view_, &ReportView::layerChosen, this, &AccuracyPanel::reveal);
    connect(view_, &ReportView::keptChanged, this, &AccuracyPanel::measureKept);
    connect(&document, &Document::opened, this, [this] {
        inputSets_.clear();
        comparesAll_ = measuresAll_ = false;
        question_.reset();
        forget({});
    });
    for (const auto change : {&Document::moved, &Document::settled})
        connect(&document, change, this, &AccuracyPanel::refresh);
    connect(&document, &Document::selectionChanged, this, [this] {
        if (!document_.selection().empty())
            view_->showLayerOf(document_.selection().front());
    });
    forget({});
}

void AccuracyPanel::showEvent(QShowEvent* /*event*/)
{
    constexpr int lines = 20;
    setMinimumHeight(std::min(lines * fontMetrics().height(), window()->height() * 2 / 5));
    refresh();
    colourNodes();
}

void AccuracyPanel::hideEvent(QHideEvent* /*event*/)
{
    setMinimumHeight(0);
    if (studying_.isRunning())
        question_.reset();
    studying_.cancel();
    colourNodes();
}

void AccuracyPanel::listStages()
{
    const trace::Trace& trace = document_.trace();
    stages_->clear();
    for (std::size_t index = 0; index < trace.runs().size(); ++index) {
        if (trace.runs()[index].stepCount() > 0)
            stages_->addItem(oneLine(trace.runs()[index].stage.name), static_cast<int>(index));
    }
    if (stages_->count() > 1)
        stages_->addItem(tr("All passes"), wholePipeline);
    if (trace.stepCount() > 0) {
        const auto current = static_cast<int>(trace.runOfStep(std::max<std::size_t>(document_.position(), 1) - 1));
        stages_->setCurrentIndex(comparesAll_ ? stages_->count() - 1 : stages_->findData(current));
    }
    stages_->setVisible(stages_->count() > 0);
}

const trace::StageRun* AccuracyPanel::chosenRun() const
{
    const int index = stages_->count() > 0 ? stages_->currentData().toInt() : wholePipeline;
    const std::vector<trace::StageRun>& runs = document_.trace().runs();
    return index >= 0 && index < std::ssize(runs) ? &runs[index] : nullptr;
}

void AccuracyPanel::refresh()
{
    if (!isVisible() || !document_.isOpen() || !document_.isSettled())
        return;
    listStages();
    const trace::StageRun* run = chosenRun();
    Question question{document_.cursor().sharedTrace(),
                      run != nullptr ? run->begin : 0,
                      run != nullptr ? run->end : document_.trace().stepCount(),
                      {},
                      measuresAll_ ? trace::Effort::Thorough : trace::Effort::Normal};
    if (!inputSets_.empty() && inputSets_.front() == document_.pipeline().inputsFolder)
        question.moreInputs.assign(inputSets_.begin() + 1, inputSets_.end());
    const bool isNew = !question_ || !question_->isSame(question);
    question_ = std::move(question);
    if (isNew)
        measure();
    else if (answer_)
        summarise();
}

void AccuracyPanel::forget(Passage why)
{
    studying_.cancel();
    keeping_.cancel();
    answer_ = nullptr;
    view_->setReport(nullptr);
    view_->hide();
    outcome_->hide();
    colours_->hide();
    summary_->setPassage(std::move(why));
    colourNodes();
}

void AccuracyPanel::measure()
{
    if (!question_ || question_->begin == question_->end) {
        forget({{tr("Open a model together with its quantised or half-precision version (Debug ▸ Compare two files) to "
                    "see where the accuracy went."),
                 Ink::Muted}});
        return;
    }
    forget({{tr("Measuring…"), Ink::Muted}});
    const auto work = [question = *question_](const Progress& progress) {
        Answer answer{{trace::Cursor(question.trace, question.begin).after().graph,
                       trace::Cursor(question.trace, question.end).after().graph,
                       {question.trace->pipeline().inputs}},
                      {}};
        for (const std::string& folder : question.moreInputs)
            answer.subject.addInputs(folder);
        answer.report = accuracy::study(answer.subject, question.effort, {}, progress);
        return std::make_shared<const Answer>(std::move(answer));
    };
    studying_.start(tr("Measuring accuracy"), work, [this](std::shared_ptr<const Answer> answer) {
        answer_ = std::move(answer);
        view_->setReport({answer_, &answer_->report});
        const bool isLossy = !answer_->report.layers.empty() && answer_->report.layers.front().own.ratio() > 0;
        for (QWidget* part : std::initializer_list<QWidget*>{view_, outcome_, colours_})
            part->setVisible(isLossy);
        summarise();
        measureKept();
        colourNodes();
    });
}

Passage AccuracyPanel::links()
{
    const trace::StageRun* run = chosenRun();
    const std::string stage = run != nullptr ? run->stage.id : "";
    const QString tolerance = describe(document_.pipeline().judging.toleranceOf(stage));
    return {{"  "},
            Span::link(tr("Load inputs…"),
                       [this] { loadInputs(QFileDialog::getExistingDirectory(this, tr("Load inputs"))); }),
            {"   "},
            Span::link(tolerance.isEmpty() ? tr("Set a tolerance…") : tr("Tolerance: %1").arg(tolerance),
                       [this, stage] { emit toleranceRequested(stage); })};
}

void AccuracyPanel::summarise()
{
    const accuracy::Report& report = answer_->report;
    Passage passage = describeOutputs(report.outputs);
    if (answer_->subject.inputs.size() > 1)
        append(passage, " ", {tr("Over %1 sets of inputs.").arg(answer_->subject.inputs.size())});
    for (const std::string& warning : report.warnings)
        append(passage, " ", {oneLine(warning), Ink::Warning});
    std::ranges::move(links(), std::back_inserter(passage));
    if (!measuresAll_ && !std::ranges::all_of(report.layers, &accuracy::Layer::isMeasured))
        append(passage, "   ", Span::link(tr("Measure every layer"), [this] {
                   measuresAll_ = true;
                   refresh();
               }));
    summary_->setPassage(std::move(passage));
}

void AccuracyPanel::loadInputs(const QString& folder)
{
    if (folder.isEmpty() || !document_.isOpen())
        return;
    const std::vector<std::string> sets = eval::inputSetsIn(folder.toStdString());
    loading_.start(
        tr("Loading the inputs"),
        [pipeline = document_.pipeline(), first = sets.front()](const Progress&) {
            return trace::redeclared(pipeline, {}, first);
        },
        [this, sets](trace::Pipeline pipeline) {
            inputSets_ = sets;
            document_.change(tr("Set the inputs"), std::move(pipeline));
        });
}

void AccuracyPanel::measureKept()
{
    keeping_.cancel();
    const std::vector<std::size_t> kept = view_->kept();
    if (kept.empty()) {
        outcome_->setPassage(
            {{tr("Tick “Keep in f32” to see what leaving a layer as it was would win back."), Ink::Muted}});
        return;
    }
    std::vector<std::string> names;
    bool hasReaders = false;
    for (const std::size_t place : kept) {
        const accuracy::Layer& layer = answer_->report.layers[place];
        names.push_back(layer.name);
        hasReaders = hasReaders || !layer.readers.empty();
    }
    const Span lead{tr("With %1 in f32: ").arg(oneLine(listed(names, 3)))};
    outcome_->setPassage({lead, {tr("measuring…"), Ink::Muted}});
    keeping_.start(
        tr("Measuring with layers in f32"),
        [answer = answer_, kept](const Progress& progress) {
            return accuracy::lossKeeping(answer->subject, answer->report, kept, progress);
        },
        [this, lead, hasReaders](const std::vector<accuracy::Loss>& outputs) {
            const std::vector<accuracy::Loss>& now = answer_->report.outputs;
            const bool gains = accuracy::noiseOf(outputs) < accuracy::noiseOf(now);
            outcome_->setPassage(
                {lead,
                 {QString("%1 → %2.").arg(decibelsOf(now), decibelsOf(outputs)), gains ? Ink::Good : Ink::Warning,
                  true},
                 {hasReaders ? tr(" What reads a result that overflows must stay in f32 too.  ") : "  ", Ink::Muted},
                 Span::link(tr("Copy the list"), [this] { copyKept(); })});
        });
}

/// A layer's relu or bias is on the list too, or a converter would cast ahead of it.
void AccuracyPanel::copyKept()
{
    const Graph& graph = answer_->subject.before;
    std::set<std::pair<std::uint64_t, NodeId>> nodes;
    for (const std::size_t place : view_->kept()) {
        for (const NodeId node : answer_->report.layers[place].before)
            nodes.emplace(graph.rank(node), node);
    }
    QStringList names;
    for (const auto& [rank, node] : nodes)
        names << '"' + QString::fromStdString(nameOf(graph, node)).replace('\\', "\\\\").replace('"', "\\\"") + '"';
    QGuiApplication::clipboard()->setText('[' + names.join(", ") + ']');
    emit said(tr("Copied the names of %1.").arg(oneLine(counted(nodes.size(), "node"))));
}

void AccuracyPanel::colourNodes()
{
    if (isVisible() && answer_ && !colours_->isHidden() && colours_->isChecked()) {
        if (!displaced_)
            displaced_ = canvas_.colouring();
        canvas_.setColouring(colouringByLoss(answer_->report));
    } else if (std::optional<Colouring> earlier = std::exchange(displaced_, {})) {
        // The user may have chosen another since.
        if (canvas_.colouring().title == colouringByLoss({}).title)
            canvas_.setColouring(std::move(*earlier));
    }
}

void AccuracyPanel::reveal(const accuracy::Layer& layer)
{
    std::vector<NodeId> nodes{layer.node};
    std::ranges::copy_if(layer.after, std::back_inserter(nodes), [&](NodeId node) { return node != layer.node; });
    // The Step that rewrote the layer shows it in both forms.
    const trace::Trace& trace = document_.trace();
    for (std::size_t index = question_->begin; index < std::min(question_->end, trace.stepCount()); ++index) {
        const Step& step = trace.step(index);
        if (std::ranges::count(step.consumed, layer.node) + std::ranges::count(step.changed, layer.node) > 0) {
            document_.seek(index + 1);
            break;
        }
    }
    std::erase_if(nodes, [this](NodeId node) { return document_.stateWith(node) == nullptr; });
    if (!nodes.empty())
        document_.reveal(std::move(nodes));
}

} // namespace fuselens::ui
