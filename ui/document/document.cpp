#include "ui/document/document.h"

#include "core/editing/edit_stages.h"
#include "core/editing/edits.h"
#include "core/ir/names.h"
#include "ui/document/opening.h"
#include "ui/document/value_checks.h"

#include <QUndoStack>

#include <algorithm>

namespace fuselens::ui {

namespace {

trace::Pipeline leadingStages(trace::Pipeline pipeline, std::size_t count)
{
    pipeline.stages.resize(count);
    return pipeline;
}

/// How many leading stages the two pipelines run alike.
std::size_t commonStages(const trace::Pipeline& a, const trace::Pipeline& b)
{
    if (a.input != b.input || a.lintOptions != b.lintOptions)
        return 0;
    const bool sameOptions = a.passOptions == b.passOptions;
    const auto alike = [&](const trace::Stage& x, const trace::Stage& y) {
        return x == y && (sameOptions || !x.traits().runsInProcess);
    };
    return static_cast<std::size_t>(std::ranges::mismatch(a.stages, b.stages, alike).in1 - a.stages.begin());
}

/// The position in `next` that best answers to the cursor's: the same Step, or as far into the same stage.
std::size_t counterpart(const trace::Cursor& cursor, const trace::Trace& next)
{
    const std::size_t shared = next.sharedSteps(cursor.trace()).value_or(0);
    if (cursor.position() <= shared)
        return cursor.position();
    const trace::StageRun& was = cursor.trace().runs()[cursor.trace().runOfStep(cursor.position() - 1)];
    std::optional<std::size_t> sameDepth;
    for (const trace::StageRun& run : next.runs()) {
        if (run.stage.id != was.stage.id || run.end < shared)
            continue;
        for (std::size_t index = run.begin; index < run.end; ++index) {
            if (next.step(index).title == cursor.step()->title)
                return index + 1;
        }
        if (!sameDepth)
            sameDepth = std::min(run.begin + cursor.position() - was.begin, run.end);
    }
    return sameDepth.value_or(shared);
}

} // namespace

Landing landAt(std::size_t position)
{
    return [position](const trace::Trace&) { return position; };
}

class Document::Change : public QUndoCommand {
public:
    /// `start`, if given, has already run the leading stages of `next`.
    Change(Document& document, const QString& description, trace::Pipeline next, Landing landing, SharedTrace start)
        : QUndoCommand(QString(description).replace('\n', ' ')), document_(document), before_(document.pipeline_),
          after_(std::move(next)), landingBefore_(document.here()), landingAfter_(std::move(landing)),
          start_(std::move(start))
    {
    }

    void redo() override { document_.adopt(after_, landingAfter_, std::exchange(start_, nullptr)); }
    void undo() override { document_.adopt(before_, landingBefore_, nullptr); }

private:
    Document& document_;
    trace::Pipeline before_, after_;
    Landing landingBefore_, landingAfter_;
    SharedTrace start_;
};

Document::Document(QObject* parent)
    : QObject(parent), jobs_(new Jobs(this)), undoStack_(new QUndoStack(this)), values_(new ValueChecks(*jobs_, this)),
      opening_(*jobs_), running_(*jobs_), editing_(*jobs_)
{
    connect(values_, &ValueChecks::changed, this, &Document::valuesChanged);
    connect(jobs_, &Jobs::failed, this, &Document::failed);
    opening_.onFailed = [this](const QString& message) {
        emit openFailed(message);
        proceed();
    };
    opening_.onCancelled = [this] { proceed(); };
    editing_.onFailed = [this](const QString& message) {
        emit failed(message);
        proceed();
    };
    editing_.onCancelled = [this] {
        edits_.clear();
        proceed();
    };
}

Document::~Document()
{
    jobs_->blockSignals(true);
    undoStack_->blockSignals(true);
}

void Document::open(trace::Request request, Landing landing)
{
    const QString title = QString::fromStdString(titleOf(request));
    open(
        title, [request = std::move(request)](const Progress& progress) { return readRequest(request, progress); },
        std::move(landing));
}

void Document::open(Source source, trace::Pipeline pipeline, Landing landing)
{
    const QString title = source.title;
    open(
        title, [read = std::pair(std::move(source), std::move(pipeline))](const Progress&) { return read; },
        std::move(landing));
}

void Document::open(const QString& title, std::function<std::pair<Source, trace::Pipeline>(const Progress&)> read,
                    Landing landing)
{
    struct Loaded {
        Source source;
        trace::Pipeline pipeline;
        SharedTrace start;
    };
    opening_.start(
        tr("Opening %1").arg(title),
        [read = std::move(read)](const Progress& progress) {
            auto [source, pipeline] = read(progress);
            auto start = std::make_shared<const trace::Trace>(leadingStages(pipeline, 0), progress);
            return Loaded{std::move(source), std::move(pipeline), std::move(start)};
        },
        [this, landing = std::move(landing)](Loaded loaded) {
            replaceWith(std::move(loaded.source), std::move(loaded.pipeline), loaded.start, landing);
        });
}

void Document::close()
{
    replaceWith({}, {}, nullptr, {});
}

void Document::replaceWith(Source source, trace::Pipeline pipeline, const SharedTrace& start, Landing landing)
{
    jobs_->abandon();
    edits_.clear();
    selection_.clear();
    source_ = std::move(source);
    pipeline_ = std::move(pipeline);
    identify(pipeline_.stages);
    landing_ = std::move(landing);
    stale_ = false;
    stagesRun_ = 0;
    cursor_ = start ? std::optional(trace::Cursor(start)) : std::nullopt;
    values_->setTrace(start);
    if (start && !isComplete())
        run(pipeline_.stages.size());
    undoStack_->clear();

    emit opened();
    emit pipelineChanged();
    emit traceChanged();
    emit moved();
    emit selectionChanged();
    proceed();
}

bool Document::isSettled() const
{
    return !opening_.isRunning() && !running_.isRunning() && !editing_.isRunning();
}

bool Document::isComplete() const
{
    return !stale_ && stagesRun_ == pipeline_.stages.size();
}

void Document::setWorkspacePath(const QString& path)
{
    source_.workspacePath = path;
    emit sourceChanged();
}

const trace::StageRun* Document::runOf(std::size_t stage) const
{
    return stage < stagesRun_ ? &trace().runs()[stage] : nullptr;
}

const trace::State* Document::stateWith(NodeId node) const
{
    if (!node || !cursor_)
        return nullptr;
    if (cursor_->after().graph.contains(node))
        return &cursor_->after();
    return cursor_->before().graph.contains(node) ? &cursor_->before() : nullptr;
}

void Document::seek(std::size_t position)
{
    if (!cursor_ || std::min(position, trace().stepCount()) == cursor_->position())
        return;
    landing_ = {};
    cursor_->seek(position);
    values_->prefer(cursor_->position());
    const bool lost = std::erase_if(selection_, [&](NodeId node) { return stateWith(node) == nullptr; }) > 0;
    emit moved();
    if (lost)
        emit selectionChanged();
}

void Document::select(std::vector<NodeId> nodes)
{
    std::erase_if(nodes, [&](NodeId node) { return stateWith(node) == nullptr; });
    if (nodes == selection_)
        return;
    selection_ = std::move(nodes);
    emit selectionChanged();
}

void Document::reveal(std::vector<NodeId> nodes)
{
    select(std::move(nodes));
    if (!selection_.empty())
        emit revealRequested(selection_.front());
}

NodeId Document::currentNode() const
{
    if (!selection_.empty())
        return selection_.front();
    const Step* step = cursor_ ? cursor_->step() : nullptr;
    if (step == nullptr)
        return {};
    for (const std::vector<NodeId>* nodes : {&step->produced, &step->consumed, &step->changed}) {
        if (!nodes->empty() && stateWith(nodes->back()) != nullptr)
            return nodes->back();
    }
    return {};
}

std::shared_ptr<judge::Judge> Document::judge() const
{
    return values_->judge();
}

const eval::Comparison* Document::valuesOfStep(std::size_t index) const
{
    return values_->verdictOn(index);
}

bool Document::checksValues() const
{
    return values_->isEnabled();
}

void Document::setChecksValues(bool checks)
{
    values_->setEnabled(checks);
}

void Document::change(const QString& description, trace::Pipeline pipeline, Landing landing)
{
    undoStack_->push(new Change(*this, description, std::move(pipeline), std::move(landing), nullptr));
}

void Document::edit(const QString& description, std::shared_ptr<const trace::Action> action)
{
    edits_.push_back({description, std::move(action)});
    proceed();
}

void Document::resume()
{
    if (!isOpen() || isComplete())
        return;
    run(pipeline_.stages.size());
    emit pipelineChanged();
}

/// Runs only as far as the edit, so that it shows, or is refused, without waiting for the passes after it.
void Document::performNextEdit()
{
    const PendingEdit edit = std::move(edits_.front());
    edits_.pop_front();
    trace::Pipeline next = pipeline_;
    const std::size_t index = trace::insertStageAt(next.stages, trace(), position(),
                                                   trace::editStage(edit.description.toStdString(), edit.action));
    editing_.start(
        edit.description,
        [leading = leadingStages(next, index + 1), earlier = cursor().sharedTrace()](const Progress& progress) {
            return std::make_shared<const trace::Trace>(leading, progress, earlier.get());
        },
        [this, next, description = edit.description](const SharedTrace& start) {
            const trace::StageRun& run = start->runs().back();
            if (!run.failure.empty()) {
                emit failed(QString::fromStdString(run.failure));
            } else if (run.stepCount() > 0) {
                undoStack_->push(new Change(*this, description, next, landAt(run.end), start));
                if (!cursor().step()->produced.empty())
                    select(cursor().step()->produced);
                emit edited();
            }
            proceed();
        });
}

void Document::adopt(trace::Pipeline pipeline, Landing landing, SharedTrace start)
{
    pipeline_ = std::move(pipeline);
    identify(pipeline_.stages);
    stagesRun_ = commonStages(trace().pipeline(), pipeline_);
    stale_ = true;
    if (!start) {
        editing_.cancel();
        edits_.clear();
        landing_ = std::move(landing);
        run(pipeline_.stages.size());
        emit pipelineChanged();
        return;
    }
    landing_ = {};
    running_.cancel();
    emit pipelineChanged();
    const std::size_t position = start->stepCount();
    show(std::move(start), position);
    if (!isComplete())
        run(pipeline_.stages.size());
}

void Document::run(std::size_t stageCount)
{
    running_.onCancelled = [this, stageCount] { stopShort(stageCount); };
    running_.onFailed = [this, stageCount](const QString& message) {
        emit failed(message);
        stopShort(stageCount);
    };
    running_.start(
        tr("Running passes"),
        [pipeline = leadingStages(pipeline_, stageCount), earlier = cursor().sharedTrace()](const Progress& progress) {
            return std::make_shared<const trace::Trace>(pipeline, progress, earlier.get());
        },
        [this](const SharedTrace& next) {
            const Landing landing = std::exchange(landing_, {});
            show(next, landing ? landing(*next) : counterpart(cursor(), *next));
            proceed();
        });
}

/// Falls back on the stages that have run, so that what is shown is true of the pipeline.
void Document::stopShort(std::size_t attempted)
{
    edits_.clear();
    if (stale_ && attempted > stagesRun_)
        run(stagesRun_);
    emit interrupted();
    proceed();
}

void Document::show(SharedTrace trace, std::size_t position)
{
    // A node that a Step made may have another id in the new Trace, and its old id may now be another node's.
    std::vector<std::pair<NodeId, std::string>> named;
    for (const NodeId node : selection_)
        named.emplace_back(node, nameOf(stateWith(node)->graph, node));
    const bool sameNodes = trace->sharedSteps(this->trace()).value_or(0) >= this->position();

    stale_ = false;
    stagesRun_ = trace->runs().size();
    position = std::min(position, trace->stepCount());
    values_->prefer(position);
    values_->setTrace(trace);
    cursor_.emplace(std::move(trace), position);

    selection_.clear();
    for (const auto& [node, name] : named) {
        const trace::State* state = stateWith(node);
        if (state != nullptr && (sameNodes || nameOf(state->graph, node) == name))
            selection_.push_back(node);
    }
    const bool lost = selection_.size() != named.size();
    emit traceChanged();
    emit moved();
    if (lost)
        emit selectionChanged();
}

void Document::proceed()
{
    if (!edits_.empty() && !stale_ && !editing_.isRunning())
        performNextEdit();
    if (isSettled())
        emit settled();
}

Landing Document::here() const
{
    return landing_ ? landing_ : landAt(position());
}

} // namespace fuselens::ui
