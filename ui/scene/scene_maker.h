#pragma once

#include "core/trace/cursor.h"
#include "ui/scene/scene.h"
#include "ui/scene/view_options.h"

#include <functional>

namespace fuselens::layout {
class History;
struct Job;
} // namespace fuselens::layout

namespace fuselens::ui {

class Folder;

/// The two sides of a Step.
struct Scenes {
    /// Null at position 0, and for a body that the Step made.
    std::shared_ptr<const Scene> before;
    /// Null only for a body that the Step removed.
    std::shared_ptr<const Scene> after;
    /// What lines `before` up with `after` near the Step. It is zero unless the Step made the drawing move.
    QPointF beforeShift;

    std::shared_ptr<const trace::Trace> trace;
    std::size_t position = 0;
    ViewOptions options;                  ///< As asked for, but for what had to open.
    std::shared_ptr<const Folder> folder; ///< Null until something has been collapsed.
    QString notice;                       ///< Why the layout is plainer than it should be.

    const std::shared_ptr<const Scene>& main() const { return after ? after : before; }
    /// Round what the Step touched on both sides, in the coordinates of main(); null if none of that is drawn.
    QRectF stepArea() const;
};

struct SceneRequest {
    trace::Cursor cursor;
    ViewOptions options{};
    bool followStep = false; ///< Opens the body or the collapsed parts that the Step lies in.
    NodeId reveal{};         ///< Likewise for this node.
    NodeId collapseAround{}; ///< Collapses the innermost expanded part that holds this node.
    bool afterOnly = false;  ///< Leaves out the graph before, so the one after can itself be the compacted one.
    NodeId near{};           ///< Where the user is looking, if neither of those says.
    /// Ahead of a large layout, gets scenes of only the nodes round the place that is wanted.
    std::function<void(Scenes)> preview{};
};

/// Lays out and highlights. It keeps its drawings, so the next Step in the same view costs only that Step.
/// It needs no widget, and is for one thread at a time.
class SceneMaker {
public:
    SceneMaker();
    ~SceneMaker();

    /// Throws only Cancelled.
    Scenes make(const SceneRequest& request, const Progress& progress = {});
    /// If the Step after the cursor opens a folded part, lays that out, so that it is ready when the user gets there.
    /// Throws only Cancelled.
    void prepareNext(trace::Cursor cursor, const ViewOptions& options, const Progress& progress);

private:
    struct Kept;

    const Folder& folderFor(const trace::Cursor& cursor, const Progress& progress);
    ViewOptions resolve(const SceneRequest& request, const Progress& progress);
    void resolveCollapse(const SceneRequest& request, const std::vector<NodeId>& needed, ViewOptions& options,
                         const Progress& progress);
    static void preview(const SceneRequest& request, const ViewOptions& options, const Progress& progress);
    std::unique_ptr<Kept> takeKept(const SceneRequest& request, ViewOptions options, layout::Job& job);

    std::shared_ptr<const Folder> folder_;
    std::shared_ptr<const RemarkIndex> remarks_;
    std::vector<std::unique_ptr<Kept>> kept_; ///< The most recently used comes last.
};

} // namespace fuselens::ui
