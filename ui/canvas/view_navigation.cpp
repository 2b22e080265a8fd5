#include "ui/canvas/view_controller.h"
#include "ui/scene/captions.h"
#include "ui/scene/inlined_text.h"

namespace fuselens::ui {
namespace {

constexpr std::size_t mostStops = 100, mostInMenu = 30, mostWeighed = 64;

std::vector<NodeId> nodesAmong(const std::vector<BoxKey>& keys)
{
    std::vector<NodeId> nodes;
    for (const BoxKey key : keys) {
        if (key.node())
            nodes.push_back(key.node());
    }
    return nodes;
}

} // namespace

void GraphView::Controller::watch(Pane& pane)
{
    connect(&pane.transition(), &Transition::finished, this, &Controller::announceIfDrawn);
    connect(&pane, &Pane::clicked, this, &Controller::click);
    connect(&pane, &Pane::doubleClicked, this, [this, &pane](BoxKey key) { activate(pane, key); });
    connect(&pane, &Pane::connectRequested, &view, &GraphView::connectRequested);
    connect(&pane, &Pane::stubClicked, this,
            [this, &pane](BoxKey key, bool leaving, QPoint at) { followStub(pane, key, leaving, at); });
    connect(&pane, &Pane::bandDrawn, this, [this](const std::vector<BoxKey>& keys) {
        std::vector<NodeId> nodes = selection;
        const std::unordered_set<NodeId> had(nodes.begin(), nodes.end());
        std::ranges::copy_if(nodesAmong(keys), std::back_inserter(nodes),
                             [&](NodeId node) { return !had.contains(node); });
        select(std::move(nodes));
    });
    connect(&pane, &Pane::menuRequested, this, [this](BoxKey key, QPoint at) {
        if (key && std::ranges::count(selection, key.node()) == 0)
            click(key, false);
        emit view.contextMenuRequested(key.node(), at);
    });
}

void GraphView::Controller::select(std::vector<NodeId> nodes, BoxKey aside)
{
    const bool changed = nodes != selection;
    selection = std::move(nodes);
    aside_ = aside;
    refreshOverlays();
    if (changed)
        emit view.selectionChanged(std::vector(selection));
}

void GraphView::Controller::click(BoxKey key, bool extending)
{
    if (key.isOutput() && cursor && !extending) {
        select({cursor->after().graph.output()}, key);
    } else if (!extending) {
        select(nodesAmong({key}), key.node() ? BoxKey() : key);
    } else if (key.node()) {
        std::vector<NodeId> nodes = selection;
        if (std::erase(nodes, key.node()) == 0)
            nodes.push_back(key.node());
        select(std::move(nodes));
    }
}

BoxKey GraphView::Controller::currentBox(const Scene& scene) const
{
    if (selection.empty() || aside_.isOutput())
        return scene.drawing.find(aside_) ? aside_ : BoxKey();
    return scene.diagram().boxShowing(selection.back());
}

QRectF GraphView::Controller::areaOf(const std::vector<NodeId>& nodes) const
{
    QRectF area;
    for (const Pane* pane : {after, before}) {
        if (pane->isHidden() || pane->scene() == nullptr)
            continue;
        if (const QRectF part = pane->scene()->rectOf(pane->scene()->boxesShowing(nodes)); !part.isNull())
            area |= pane == before ? fromBefore(part) : part;
    }
    return area;
}

void GraphView::Controller::goTo(const Pane& pane, BoxKey key)
{
    if (pane.scene() == nullptr || !pane.scene()->drawing.find(key))
        return;
    const QRectF area = &pane == before ? fromBefore(pane.scene()->rectOf(key)) : pane.scene()->rectOf(key);
    viewpoint.bringIntoView(area, area, true);
    click(key, false);
}

void GraphView::Controller::followStub(const Pane& pane, BoxKey key, bool leaving, QPoint globalPosition)
{
    const Scene& scene = *pane.scene();
    std::vector<BoxKey> ends;
    for (const layout::Edge* edge :
         leaving ? scene.edgesOutOf(key, true, mostInMenu) : scene.edgesInto(key, true, mostInMenu))
        ends.push_back(leaving ? edge->to : edge->from);
    std::ranges::sort(ends);
    ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
    const auto jump = [this, &pane](BoxKey end) {
        noteStop();
        goTo(pane, end);
    };
    if (ends.size() == 1) {
        jump(ends.front());
        return;
    }
    auto* menu = new QMenu(&view);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (const BoxKey end : ends)
        menu->addAction(displayed(scene.diagram().nameOf(end)).left(80).replace('&', "&&"), this,
                        [jump, end] { jump(end); });
    menu->popup(globalPosition);
}

void GraphView::Controller::activate(const Pane& pane, BoxKey key)
{
    const Scene& scene = *pane.scene();
    ViewOptions wanted = options;
    if (key.isGroup()) {
        wanted.collapse.expanded.insert(scene.folding->groups[key.index].part);
        noteStop();
        change(wanted, {.rearrange = true, .around = scene.folding->groups[key.index].first});
    } else if (const NodeId producer = scene.graph.producer(key.value())) {
        select({producer});
        view.reveal(producer);
    } else if (const NodeId sizes = key.node() ? foldedSizesIn(scene, key.node()) : NodeId();
               sizes && scene.graph.node(key.node()).bodies.empty()) {
        view.reveal(sizes);
    } else if (key.node()) {
        view.openBody(key.node());
    }
}

void GraphView::Controller::walk(bool toUser)
{
    const Pane* pane = &activePane();
    if (pane->scene() == nullptr)
        return;
    if (!currentBox(*pane->scene()) && !before->isHidden() && currentBox(*before->scene()))
        pane = before;
    const Scene& scene = *pane->scene();
    const BoxKey key = currentBox(scene);
    std::vector<BoxKey> choices;
    if (key) {
        for (const layout::Edge* edge :
             toUser ? scene.edgesOutOf(key, false, mostWeighed) : scene.edgesInto(key, false, mostWeighed))
            choices.push_back(toUser ? edge->to : edge->from);
    } else {
        choices = scene.boxesIn(viewpoint.area());
    }
    const QPointF from = key ? scene.rectOf(key).center() : viewpoint.area().center();
    const auto away = [&](BoxKey choice) {
        // A dead end is taken last, so that holding the key down follows the main line.
        const bool deadEnd = (toUser ? scene.edgesOutOf(choice, false, 1) : scene.edgesInto(choice, false, 1)).empty();
        return std::pair(key && deadEnd, (scene.rectOf(choice).center() - from).manhattanLength());
    };
    if (!choices.empty())
        goTo(*pane, std::ranges::min(choices, {}, away));
}

void GraphView::Controller::leave()
{
    if (!scenes)
        return;
    const Scene& scene = *scenes->main();
    ViewOptions wanted = options;
    if (options.focus) {
        wanted.focus = nullptr;
    } else if (const NodeId owner = scene.graph.owner(options.block)) {
        wanted.block = scene.graph.blockOf(owner);
        select({owner});
    } else {
        return;
    }
    // Coming straight back, the user finds the picture as it was left.
    const bool retracing =
        !backStops.empty() && backStops.back().options == wanted && backStops.back().position == scenes->position;
    Framing framing{.reveal = selection.empty() ? NodeId() : selection.front()};
    if (retracing)
        framing = {.camera = backStops.back().camera};
    noteStop();
    change(wanted, framing);
}

void GraphView::Controller::noteStop()
{
    if (!scenes)
        return;
    if (backStops.size() == mostStops)
        backStops.erase(backStops.begin());
    backStops.push_back({options, viewpoint.destination(), selection, scenes->position});
    forwardStops.clear();
}

void GraphView::Controller::retrace(std::vector<Stop>& from, std::vector<Stop>& to)
{
    if (from.empty() || !scenes)
        return;
    Stop stop = std::move(from.back());
    from.pop_back();
    to.push_back({options, viewpoint.destination(), selection, scenes->position});
    std::erase_if(stop.selection, [&](NodeId node) {
        return !cursor->before().graph.contains(node) && !cursor->after().graph.contains(node);
    });
    change(std::move(stop.options), {.camera = stop.camera});
    select(std::move(stop.selection));
}

} // namespace fuselens::ui
