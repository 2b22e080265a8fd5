#include "ui/canvas/pane.h"

#include "ui/canvas/viewpoint.h"
#include "ui/scene/captions.h"
#include "ui/scene/shapes.h"

#include <QToolTip>

namespace fuselens::ui {
namespace {

constexpr double portRadius = 4.5, portReach = 9;
constexpr std::size_t mostPorts = 64;

double distance(QPointF a, QPointF b)
{
    return QLineF(a, b).length();
}

} // namespace

Pane::Pane(Viewpoint& viewpoint, ScenePainter& painter, QWidget* parent)
    : QWidget(parent), viewpoint_(viewpoint), painter_(painter)
{
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMouseTracking(true);
    setMinimumSize(120, 120);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    connect(&viewpoint, &Viewpoint::moved, this, qOverload<>(&QWidget::update));
    connect(&transition_, &Transition::valueChanged, this, qOverload<>(&QWidget::update));
    connect(&transition_, &Transition::stateChanged, this, qOverload<>(&QWidget::update));
}

void Pane::setScene(std::shared_ptr<const Scene> scene, QPointF shift)
{
    transition_.stop();
    scene_ = std::move(scene);
    shift_ = shift;
    hovered_ = {};
    pressed_ = {};
    if (drag_ != Drag::Pan)
        drag_ = Drag::None;
    update();
}

void Pane::setHeading(const QString& heading)
{
    heading_ = heading;
    setAccessibleName(heading.isEmpty() ? "Graph" : "Graph " + heading.toLower());
    update();
}

void Pane::setOverlay(Overlay overlay)
{
    overlay_ = std::move(overlay);
    update();
}

void Pane::setPills(ValuePills::Side pills)
{
    pills_ = std::move(pills);
    update();
}

void Pane::setShowsLegend(bool shows)
{
    showsLegend_ = shows;
    update();
}

QTransform Pane::transform() const
{
    return Camera{viewpoint_.camera().centre - shift_, viewpoint_.camera().scale}.transformFor(size());
}

QPointF Pane::resultPort(NodeId node, std::size_t result) const
{
    return portAt(scene_->drawing.grid(), scene_->rectOf(BoxKey::of(node)), result,
                  scene_->graph.node(node).results.size(), true);
}

QPointF Pane::operandPort(Use use) const
{
    return portAt(scene_->drawing.grid(), scene_->rectOf(BoxKey::of(use.user)), use.slot,
                  scene_->graph.node(use.user).operands.size() + 1, false);
}

Pane::Hit Pane::hitAt(QPointF position) const
{
    if (!scene_)
        return {};
    const QPointF point = toScene(position);
    constexpr double smallestScaleWithPorts = 0.35;
    const bool close = viewpoint_.camera().scale >= ScenePainter::smallestScaleWithDetail;
    for (const BoxKey key : scene_->boxesIn(QRectF(point, point) + QMarginsF(15, 15, 15, 15))) {
        const QRectF rect = scene_->rectOf(key);
        const std::size_t results = viewpoint_.camera().scale >= smallestScaleWithPorts && connectable_ && key.node()
            ? scene_->graph.node(key.node()).results.size()
            : 0;
        for (std::size_t result = 0; result < std::min(results, mostPorts); ++result) {
            if (distance(point, resultPort(key.node(), result)) <= portReach)
                return {key, Hit::Part::Result, result};
        }
        if (close && stubRoom(rect, false).contains(point) && !scene_->edgesInto(key, true, 1).empty())
            return {key, Hit::Part::StubIn};
        if (close && stubRoom(rect, true).contains(point)
            && scene_->drawing.band(scene_->drawing.find(key)->band).find(key)->stubsOut > 0)
            return {key, Hit::Part::StubOut};
        if ((rect + QMarginsF(portReach, portReach, portReach, portReach)).contains(point))
            return {key};
    }
    return {};
}

std::optional<Use> Pane::dropAt(QPointF position) const
{
    // A port lies on the box's upper edge, and half of it outside.
    const NodeId under = hitAt(position).key.node();
    const NodeId user = under ? under : hitAt(position + QPointF(0, portReach)).key.node();
    if (!user || user == pressed_.key.node())
        return std::nullopt;
    const Node& node = scene_->graph.node(user);
    if (node.kind != NodeKind::Call && node.kind != NodeKind::Output)
        return std::nullopt;
    const auto away = [&](std::uint32_t slot) { return distance(toScene(position), operandPort({user, slot})); };
    const auto spare = static_cast<std::uint32_t>(node.operands.size());
    std::uint32_t nearest = away(spare) <= portReach ? spare : 0;
    for (std::uint32_t slot = 0; slot < spare; ++slot)
        nearest = away(slot) < away(nearest) ? slot : nearest;
    return Use{user, nearest};
}

bool Pane::event(QEvent* event)
{
    if (event->type() == QEvent::ToolTip) {
        showTooltip(*static_cast<QHelpEvent*>(event));
        return true;
    }
    if (event->type() == QEvent::NativeGesture) {
        const auto* gesture = static_cast<QNativeGestureEvent*>(event);
        if (gesture->gestureType() == Qt::ZoomNativeGesture) {
            viewpoint_.zoomBy(1 + gesture->value(), gesture->position() - QRectF(rect()).center());
            return true;
        }
    }
    return QWidget::event(event);
}

void Pane::showTooltip(const QHelpEvent& event)
{
    const Hit hit = hitAt(event.pos());
    QString text;
    if (hit.part == Hit::Part::StubIn || hit.part == Hit::Part::StubOut) {
        const bool leaving = hit.part == Hit::Part::StubOut;
        constexpr std::size_t mostNamed = 12;
        QStringList names;
        for (const auto* edge :
             leaving ? scene_->edgesOutOf(hit.key, true, mostNamed) : scene_->edgesInto(hit.key, true, mostNamed))
            names << displayed(scene_->diagram().nameOf(leaving ? edge->to : edge->from)).toHtmlEscaped();
        text = QString("<qt>%1 %2%3<br>Click to go there.</qt>")
                   .arg(leaving ? "To" : "From", names.join(", "), names.size() == mostNamed ? ", …" : "");
    } else if (hit.key) {
        text = tooltipOf(*scene_, hit.key);
    }
    QToolTip::showText(event.globalPos(), text, this);
}

void Pane::paintEvent(QPaintEvent*)
{
    const theme::Colours& colours = theme::colours();
    overlay_.colours = &colours;
    overlay_.pills = &pills_;
    QPainter painter(this);
    painter.fillRect(rect(), colours.canvas);
    if (scene_) {
        painter.setTransform(transform());
        const QRectF area = transform().inverted().mapRect(QRectF(rect()));
        transition_.paint(painter, painter_, *scene_, area, overlay_);
        paintGesture(painter);
        painter.resetTransform();
    }
    if (!heading_.isEmpty()) {
        const QRectF room(10, 6, painter_.lettering().widthOf(heading_, Lettering::Style::SmallTitle) + 1, 18);
        painter.fillRect(room + QMarginsF(4, 0, 4, 0), colours.canvas);
        painter_.lettering().draw(painter, room, heading_, Lettering::Style::SmallTitle, colours.mutedText);
    }
    if (showsLegend_ && overlay_.colouring != nullptr)
        painter_.paintLegend(painter, QPointF(10, height() - 10), *overlay_.colouring, colours);
}

void Pane::paintGesture(QPainter& painter)
{
    const theme::Tone& accent = theme::colours().accent;
    const auto port = [&](QPointF centre, bool lit, Qt::PenStyle style = Qt::SolidLine) {
        painter.setPen(QPen(accent.strong, 1.5, style));
        painter.setBrush(lit ? accent.strong : theme::colours().box);
        painter.drawEllipse(centre, portRadius, portRadius);
    };
    painter.setRenderHint(QPainter::Antialiasing);
    if (drag_ == Drag::Band) {
        QColor fill = accent.strong;
        fill.setAlpha(30);
        painter.setPen(QPen(accent.strong, 0));
        painter.setBrush(fill);
        painter.drawRect(QRectF(toScene(pressPosition_), toScene(pointer_)).normalized());
    } else if (drag_ == Drag::Wire) {
        const std::optional<Use> drop = dropAt(pointer_);
        const QPointF from = resultPort(pressed_.key.node(), pressed_.result);
        painter.setPen(QPen(accent.strong, 2));
        painter.drawLine(from, drop ? operandPort(*drop) : toScene(pointer_));
        port(from, true);
        const std::size_t operands = drop ? scene_->graph.node(drop->user).operands.size() : 0;
        for (std::uint32_t slot = 0; drop && slot <= std::min(operands, mostPorts); ++slot)
            port(operandPort({drop->user, slot}), slot == drop->slot, slot < operands ? Qt::SolidLine : Qt::DotLine);
    } else if (const NodeId node = hovered_.node(); node && drag_ == Drag::None) {
        for (std::size_t result = 0; result < std::min(scene_->graph.node(node).results.size(), mostPorts); ++result)
            port(resultPort(node, result), false);
    }
}

void Pane::resizeEvent(QResizeEvent*)
{
    if (!isHidden())
        viewpoint_.setPaneSize(size());
}

void Pane::showEvent(QShowEvent*)
{
    viewpoint_.setPaneSize(size());
}

void Pane::mousePressEvent(QMouseEvent* event)
{
    if (event->button() == Qt::RightButton)
        return;
    if (event->button() != Qt::LeftButton && event->button() != Qt::MiddleButton) {
        event->ignore();
        return;
    }
    pressPosition_ = pointer_ = event->position();
    pressed_ = hitAt(pointer_);
    drag_ = event->button() == Qt::MiddleButton ? Drag::Pan : Drag::Undecided;
}

void Pane::mouseMoveEvent(QMouseEvent* event)
{
    const QPointF position = event->position();
    if (drag_ == Drag::None) {
        const Hit hit = hitAt(position);
        setCursor(hit.part == Hit::Part::Box          ? Qt::ArrowCursor
                      : hit.part == Hit::Part::Result ? Qt::CrossCursor
                                                      : Qt::PointingHandCursor);
        if (const BoxKey hovered = connectable_ ? hit.key : BoxKey(); std::exchange(hovered_, hovered) != hovered)
            update();
        return;
    }
    if (drag_ == Drag::Undecided) {
        if (distance(position, pressPosition_) < 4)
            return;
        const bool banding = event->modifiers().testFlag(Qt::ShiftModifier);
        drag_ = pressed_.part == Hit::Part::Result ? Drag::Wire : banding && scene_ ? Drag::Band : Drag::Pan;
    }
    if (drag_ == Drag::Pan) {
        setCursor(Qt::ClosedHandCursor);
        viewpoint_.pan(position - pointer_);
    }
    pointer_ = position;
    update();
}

void Pane::mouseReleaseEvent(QMouseEvent* event)
{
    const Drag drag = std::exchange(drag_, Drag::None);
    const Hit pressed = pressed_;
    unsetCursor();
    update();
    if (drag == Drag::Band) {
        emit bandDrawn(scene_->boxesIn(QRectF(toScene(pressPosition_), toScene(event->position())).normalized()));
    } else if (drag == Drag::Wire) {
        if (const std::optional<Use> drop = dropAt(event->position()))
            emit connectRequested(scene_->graph.node(pressed.key.node()).results[pressed.result], *drop);
    } else if (drag == Drag::Undecided) {
        if (pressed.part == Hit::Part::StubIn || pressed.part == Hit::Part::StubOut)
            emit stubClicked(pressed.key, pressed.part == Hit::Part::StubOut, event->globalPosition().toPoint());
        else
            emit clicked(pressed.key, event->modifiers().testAnyFlags(Qt::ShiftModifier | Qt::ControlModifier));
    }
}

void Pane::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (const BoxKey key = hitAt(event->position()).key; key && event->button() == Qt::LeftButton)
        emit doubleClicked(key);
    else
        mousePressEvent(event);
}

void Pane::wheelEvent(QWheelEvent* event)
{
    const bool fingers = event->device()->type() == QInputDevice::DeviceType::TouchPad && !event->pixelDelta().isNull();
    const double turn = event->angleDelta().y();
    if (fingers && !event->modifiers().testFlag(Qt::ControlModifier))
        viewpoint_.pan(event->pixelDelta());
    else if (event->modifiers().testFlag(Qt::ShiftModifier) && scene_)
        viewpoint_.pan(toQt(scene_->drawing.grid().point(0, turn)));
    else if (turn == 0)
        viewpoint_.pan(event->angleDelta());
    else
        viewpoint_.zoomBy(std::pow(1.2, turn / 120), event->position() - QRectF(rect()).center());
}

void Pane::contextMenuEvent(QContextMenuEvent* event)
{
    emit menuRequested(hitAt(event->pos()).key, event->globalPos());
}

} // namespace fuselens::ui
