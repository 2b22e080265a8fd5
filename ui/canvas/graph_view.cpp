#include "ui/canvas/graph_view.h"

#include "ui/canvas/view_controller.h"

namespace fuselens::ui {

GraphView::GraphView(QWidget* parent) : QWidget(parent), controller_(std::make_unique<Controller>(*this))
{
    setFocusPolicy(Qt::StrongFocus);
    setAccessibleName("Canvas");
}

GraphView::~GraphView() = default;

void GraphView::present(std::shared_ptr<const trace::Trace> trace, const trace::Cursor& cursor)
{
    if (trace == cursor.sharedTrace())
        controller_->present(cursor);
    else
        controller_->present(trace::Cursor(std::move(trace), cursor.position()));
}

void GraphView::presentStage(const trace::Cursor& cursor, std::size_t stage)
{
    controller_->present(cursor, stage);
}

void GraphView::clear()
{
    setValuePills({});
    const bool foldSizes = options().collapse.foldSizes;
    controller_->clear();
    controller_->options.collapse.foldSizes = foldSizes;
}

Sides GraphView::sides() const
{
    return controller_->sides;
}

void GraphView::setSides(Sides sides)
{
    if (std::exchange(controller_->sides, sides) == sides)
        return;
    controller_->arrangePanes();
    emit sidesChanged(sides);
}

void GraphView::flip()
{
    setSides(sides() == Sides::Before ? Sides::After : Sides::Before);
}

const std::vector<NodeId>& GraphView::selection() const
{
    return controller_->selection;
}

void GraphView::setSelection(std::vector<NodeId> nodes)
{
    if (nodes == selection())
        return;
    controller_->selection = nodes;
    controller_->select(std::move(nodes));
}

void GraphView::reveal(NodeId node)
{
    controller_->noteStop();
    controller_->ask({.reveal = node});
}

void GraphView::setColouring(Colouring colouring)
{
    controller_->colouring = std::move(colouring);
    controller_->refreshOverlays();
}

const Colouring& GraphView::colouring() const
{
    return controller_->colouring;
}

void GraphView::setMatches(std::vector<NodeId> nodes)
{
    controller_->matches = std::move(nodes);
    controller_->refreshOverlays();
}

void GraphView::setValuePills(ValuePills pills)
{
    controller_->before->setPills(std::move(pills.before));
    controller_->after->setPills(std::move(pills.after));
}

void GraphView::setConnectable(bool connectable)
{
    controller_->after->setConnectable(connectable);
}

void GraphView::setAnimated(bool animated)
{
    controller_->viewpoint.setAnimated(animated);
}

bool GraphView::isAnimated() const
{
    return controller_->viewpoint.isAnimated();
}

const ViewOptions& GraphView::options() const
{
    return controller_->options;
}

void GraphView::setOptions(ViewOptions options)
{
    const ViewOptions& old = controller_->options;
    if (options == old)
        return;
    const bool overview = options.collapse.mode == Collapse::Mode::Chosen && options.collapse.expanded.empty();
    const NodeId kept = options.direction != old.direction && !selection().empty() ? selection().front() : NodeId();
    const bool turned = options.direction != old.direction;
    controller_->noteStop();
    controller_->change(std::move(options),
                        {.followStep = turned, .rearrange = true, .open = overview, .reveal = kept});
}

void GraphView::openBody(NodeId node, std::size_t body)
{
    if (!controller_->cursor)
        return;
    const trace::Cursor& cursor = *controller_->cursor;
    const Graph& graph = cursor.after().graph.contains(node) ? cursor.after().graph : cursor.before().graph;
    if (!graph.contains(node) || body >= graph.node(node).bodies.size())
        return;
    ViewOptions wanted = options();
    wanted.block = graph.node(node).bodies[body];
    wanted.focus = nullptr;
    controller_->noteStop();
    controller_->change(std::move(wanted), {});
}

void GraphView::leaveBody()
{
    controller_->leave();
}

void GraphView::openSelected()
{
    if (const Pane& pane = controller_->activePane(); pane.scene() != nullptr)
        controller_->activate(pane, controller_->currentBox(*pane.scene()));
}

void GraphView::collapseSelected()
{
    const Scene* scene = controller_->activePane().scene();
    const BoxKey key = scene != nullptr ? controller_->currentBox(*scene) : BoxKey();
    const NodeId node = key.isGroup() ? scene->folding->groups[key.index].first : key.node();
    if (!node)
        return;
    controller_->noteStop();
    controller_->ask({.rearrange = true, .collapseAround = node, .around = node});
}

void GraphView::compact()
{
    if (!controller_->cursor || controller_->cursor->position() == 0)
        return;
    // The graph before the Step is the one laid out, so that the two sides still line up.
    ViewOptions wanted = options();
    wanted.compactedAt = controller_->cursor->position() - 1;
    controller_->change(std::move(wanted), {.rearrange = true});
}

void GraphView::fit()
{
    if (const Scene* scene = controller_->activePane().scene())
        controller_->viewpoint.fit(scene->bounds());
}

void GraphView::frameSelection()
{
    if (!scenes())
        return;
    const Scene& scene = *scenes()->main();
    QRectF area = selection().empty() ? scene.rectOf(controller_->currentBox(scene)) : controller_->areaOf(selection());
    if (area.isNull())
        area = scenes()->stepArea();
    controller_->viewpoint.fit(area.isNull() ? scene.bounds() : area + QMarginsF(60, 60, 60, 60));
}

void GraphView::zoomBy(double factor)
{
    controller_->viewpoint.zoomBy(factor);
}

double GraphView::zoom() const
{
    return controller_->viewpoint.camera().scale;
}

void GraphView::walk(bool toUser)
{
    controller_->walk(toUser);
}

void GraphView::goBack()
{
    controller_->retrace(controller_->backStops, controller_->forwardStops);
}

void GraphView::goForward()
{
    controller_->retrace(controller_->forwardStops, controller_->backStops);
}

bool GraphView::canGoBack() const
{
    return !controller_->backStops.empty();
}

bool GraphView::canGoForward() const
{
    return !controller_->forwardStops.empty();
}

bool GraphView::isDrawn() const
{
    return controller_->isDrawn();
}

std::shared_ptr<const Scenes> GraphView::scenes() const
{
    return controller_->scenes;
}

QRectF GraphView::visibleArea() const
{
    return controller_->viewpoint.area();
}

QWidget* GraphView::pane(Sides side) const
{
    return side == Sides::Before ? controller_->before : controller_->after;
}

QRectF GraphView::rectInPane(NodeId node, Sides side) const
{
    const Pane& shown = side == Sides::Before ? *controller_->before : *controller_->after;
    const QRectF rect =
        shown.scene() != nullptr ? shown.scene()->rectOf(shown.scene()->diagram().boxShowing(node)) : QRectF();
    return rect.isNull() ? rect : shown.transform().mapRect(rect);
}

QPointF GraphView::resultPort(NodeId node, std::size_t result) const
{
    return controller_->after->transform().map(controller_->after->resultPort(node, result));
}

QPointF GraphView::operandPort(Use use) const
{
    return controller_->after->transform().map(controller_->after->operandPort(use));
}

void GraphView::keyPressEvent(QKeyEvent* event)
{
    constexpr double zoomStep = 1.25;
    const bool plain = !event->modifiers().testAnyFlags(Qt::ControlModifier | Qt::AltModifier | Qt::MetaModifier);
    switch (plain ? event->key() : 0) {
    case Qt::Key_Up:
    case Qt::Key_Down:
        return walk(event->key() == Qt::Key_Down);
    case Qt::Key_Return:
    case Qt::Key_Enter:
        return openSelected();
    case Qt::Key_Backspace:
        return leaveBody();
    case Qt::Key_F:
        return frameSelection();
    case Qt::Key_Escape:
        return controller_->select({});
    case Qt::Key_Plus:
    case Qt::Key_Equal:
        return zoomBy(zoomStep);
    case Qt::Key_Minus:
        return zoomBy(1 / zoomStep);
    default:
        QWidget::keyPressEvent(event);
    }
}

void GraphView::mousePressEvent(QMouseEvent* event)
{
    if (event->button() == Qt::BackButton)
        goBack();
    else if (event->button() == Qt::ForwardButton)
        goForward();
}

} // namespace fuselens::ui
