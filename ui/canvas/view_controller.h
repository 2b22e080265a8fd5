#pragma once

#include "ui/canvas/alignment.h"
#include "ui/canvas/graph_view.h"
#include "ui/canvas/pane.h"
#include "ui/canvas/scene_thread.h"
#include "ui/canvas/viewpoint.h"

#include <QTimer>

class QBoxLayout;

namespace fuselens::ui {

class Breadcrumb;
class OverviewStrip;
class StatusCard;

/// The workings of a GraphView. view_controller.cpp gets scenes made and puts them on screen; view_navigation.cpp
/// selects and moves about in them.
class GraphView::Controller : public QObject {
public:
    /// Where to point the camera once the scenes that were asked for have come.
    struct Framing {
        bool followStep = false, rearrange = false, open = false;
        NodeId reveal{}, collapseAround{};
        NodeId around{}; ///< Its box, whichever that becomes, stays put on screen.
        std::optional<Camera> camera{};
    };
    struct Stop {
        ViewOptions options;
        Camera camera;
        std::vector<NodeId> selection;
        std::size_t position = 0;
    };

    explicit Controller(GraphView& owner);
    ~Controller() override;

    void present(const trace::Cursor& at, std::optional<std::size_t> whole = std::nullopt);
    void clear();
    void ask(Framing framing);
    void change(ViewOptions wanted, Framing framing);
    void arrangePanes();
    void refreshOverlays();
    bool isDrawn() const;
    /// That of the graph after, unless only the graph before is on show.
    Pane& activePane() const;

    void select(std::vector<NodeId> nodes, BoxKey aside = {});
    /// The box that keys act on.
    BoxKey currentBox(const Scene& scene) const;
    /// Where the camera sees an area of the graph before from.
    QRectF fromBefore(const QRectF& area) const;
    QRectF areaOf(const std::vector<NodeId>& nodes) const;
    void activate(const Pane& pane, BoxKey key);
    void walk(bool toUser);
    void leave();
    void noteStop();
    void retrace(std::vector<Stop>& from, std::vector<Stop>& to);

    GraphView& view;
    ScenePainter painter;
    Viewpoint viewpoint;
    Pane *before, *after;
    std::optional<trace::Cursor> cursor;
    ViewOptions options{.collapse = {Collapse::Mode::Automatic}};
    std::shared_ptr<const Scenes> scenes;
    Sides sides = Sides::Both;
    std::vector<NodeId> selection, matches;
    Colouring colouring;
    std::vector<Stop> backStops, forwardStops;

private:
    void send();
    void receive(std::shared_ptr<const Scenes> made);
    void showPreview();
    void show(std::shared_ptr<const Scenes> made, const Framing& framing);
    NodeId nodeInView() const;
    void moveCamera(const Scenes* earlier, const Framing& framing);
    void align();
    void announceIfDrawn();
    void watch(Pane& pane);
    void click(BoxKey key, bool extending);
    void followStub(const Pane& pane, BoxKey key, bool leaving, QPoint globalPosition);
    void goTo(const Pane& pane, BoxKey key);

    BoxKey aside_; ///< A selected box that is no node.
    QFrame* divider_;
    QBoxLayout* frame_;
    OverviewStrip* strip_;
    Breadcrumb* breadcrumb_;
    StatusCard* status_;
    std::optional<Framing> waiting_;
    Framing sent_;
    ViewOptions sentOptions_;
    std::optional<std::size_t> stage_, sentStage_; ///< The stage that is shown whole, in place of a Step.
    std::optional<Alignment> alignment_;
    bool announced_ = false;
    std::shared_ptr<const Scenes> preview_; ///< Held back a moment, in case the whole picture is quick to come.
    QTimer previewDelay_;
    bool showsPreview_ = false;
    SceneThread thread_;
};

} // namespace fuselens::ui
