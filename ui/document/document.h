#pragma once

#include "core/eval/comparison.h"
#include "core/sources/request.h"
#include "core/trace/cursor.h"
#include "ui/document/jobs.h"

#include <QStringList>

#include <deque>
#include <optional>

class QUndoStack;

namespace fuselens::judge {
class Judge;
}

namespace fuselens::ui {

class ValueChecks;

/// A graph of a file that holds several, or a run of versions of one, and what to put in a Request to open it.
struct GraphChoice {
    QString title;
    std::optional<std::size_t> graph;
    std::string passes;
};

/// Where the open graph came from.
struct Source {
    QString title{};  ///< "resnet18.onnx"
    QString format{}; ///< "fx"
    /// With no paths and nothing pasted if the graph was made in the window or came from a workspace.
    trace::Request request{};
    std::vector<GraphChoice> choices{}; ///< Empty unless the file holds several graphs.
    std::size_t choice = 0;             ///< The one of those that is open.
    QStringList notices{};              ///< What the reader cut short or passed over.
    QString workspacePath{};            ///< Empty until it is saved as a workspace.
    std::shared_ptr<const formats::CompileLog> log{};
};

/// Picks the position to show once a changed pipeline has run. It is clamped to the Trace.
using Landing = std::function<std::size_t(const trace::Trace&)>;
Landing landAt(std::size_t position);

/// What one window has open: a Pipeline, its Trace, a place in that, and the history of changes. Panels read it and
/// listen to it, and never talk to each other.
///
/// All changes are made to the Pipeline, which then runs in the background. Until that ends, trace() is the previous
/// one, or covers only the leading stages.
class Document : public QObject {
    Q_OBJECT

public:
    explicit Document(QObject* parent = nullptr);
    ~Document() override;

    /// Reads in the background, shows the input, and then runs the passes: `default` for a lone graph if none are
    /// asked for. If reading fails, what was open stays open. Neither of these asks about unsaved work; see MainWindow.
    void open(trace::Request request, Landing landing = {});
    void open(Source source, trace::Pipeline pipeline, Landing landing = {});
    /// `read` runs on another thread, and may throw.
    void open(const QString& title, std::function<std::pair<Source, trace::Pipeline>(const Progress&)> read,
              Landing landing);
    void close();

    /// Nothing below but jobs(), undoStack() and selection() may be read unless this holds.
    bool isOpen() const { return cursor_.has_value(); }
    /// Whether no opening, edit or run of the pipeline is under way. Value checks may be.
    bool isSettled() const;

    const Source& source() const { return source_; }
    void setWorkspacePath(const QString& path);
    const trace::Pipeline& pipeline() const { return pipeline_; }
    const trace::Trace& trace() const { return cursor().trace(); }
    /// What a stage of pipeline() did, or null if it has yet to run.
    const trace::StageRun* runOf(std::size_t stage) const;
    /// Whether trace() is that of all of pipeline().
    bool isComplete() const;

    /// A copy is a snapshot for a Job.
    const trace::Cursor& cursor() const { return cursor_.value(); }
    std::size_t position() const { return cursor().position(); }
    /// The graph at the position, which is the one after the Step.
    const Graph& graph() const { return cursor().after().graph; }
    /// The state after the Step if its graph has the node, else the one before, else null.
    const trace::State* stateWith(NodeId node) const;
    void seek(std::size_t position);

    /// Each is in the graph before the Step or in the one after.
    const std::vector<NodeId>& selection() const { return selection_; }
    void select(std::vector<NodeId> nodes);
    /// Selects the nodes, and scrolls to the first.
    void reveal(std::vector<NodeId> nodes);
    /// The first selected node, else the one that the Step is chiefly about, else no id.
    NodeId currentNode() const;

    /// The judge of trace(), which any Job may ask.
    std::shared_ptr<judge::Judge> judge() const;
    /// Null until the Step has been checked.
    const eval::Comparison* valuesOfStep(std::size_t index) const;
    /// Whether every Step's values are checked in the background, as they are at first.
    bool checksValues() const;
    void setChecksValues(bool checks);

    /// Replaces the pipeline, as one entry on the undo stack. With no `landing` the view keeps its place.
    void change(const QString& description, trace::Pipeline pipeline, Landing landing = {});
    /// Makes the Action the user's own Step at the position, as one entry on the undo stack, and reruns what follows.
    /// If it throws, nothing changes and failed() says why. See core/trace/edits.h.
    void edit(const QString& description, std::shared_ptr<const trace::Action> action);
    /// Runs the stages that Cancel left unrun.
    void resume();

    QUndoStack& undoStack() const { return *undoStack_; }
    Jobs& jobs() const { return *jobs_; }

signals:
    /// Another file, or none, took the place of what was open. The four signals after this one follow it.
    void opened();
    /// pipeline() is another; its Trace is yet to come.
    void pipelineChanged();
    /// trace() is another. moved() follows.
    void traceChanged();
    /// cursor() is at another position, or in another Trace. The selection is already valid for it.
    void moved();
    void selectionChanged();

    void sourceChanged();
    void revealRequested(fuselens::NodeId node);
    /// More Steps have a verdict on their values.
    void valuesChanged();
    /// An edit was accepted, and the cursor is at its Step.
    void edited();
    /// isSettled() has become true.
    void settled();
    /// The user cancelled the passes, so some stages have not run.
    void interrupted();
    void openFailed(const QString& message);
    /// An edit was refused, or a Job threw.
    void failed(const QString& message);

private:
    class Change;
    struct PendingEdit {
        QString description;
        std::shared_ptr<const trace::Action> action;
    };
    using SharedTrace = std::shared_ptr<const trace::Trace>;

    void replaceWith(Source source, trace::Pipeline pipeline, const SharedTrace& start, Landing landing);
    void adopt(trace::Pipeline pipeline, Landing landing, SharedTrace start);
    void run(std::size_t stageCount);
    void show(SharedTrace trace, std::size_t position);
    void performNextEdit();
    void proceed();
    void stopShort(std::size_t attempted);
    Landing here() const;

    Jobs* jobs_;
    QUndoStack* undoStack_;
    ValueChecks* values_;
    Job opening_, running_, editing_;

    Source source_;
    trace::Pipeline pipeline_;
    std::optional<trace::Cursor> cursor_;
    std::vector<NodeId> selection_;
    bool stale_ = false;        ///< The Trace is that of an earlier pipeline.
    std::size_t stagesRun_ = 0; ///< The leading stages of pipeline_ that the Trace has.
    Landing landing_;           ///< For the run that is under way.
    std::deque<PendingEdit> edits_;
};

} // namespace fuselens::ui
