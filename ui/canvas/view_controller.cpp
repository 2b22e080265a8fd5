#include "ui/canvas/view_controller.h"

#include "ui/canvas/overview_strip.h"
#include "ui/canvas/view_bars.h"

namespace fuselens::ui {
namespace {

constexpr std::size_t mostBlamed = 16;
constexpr int previewDelay = 100; ///< In milliseconds.

NodeId nodeIn(const Scene& scene, BoxKey key)
{
    return key.isGroup() ? scene.folding->groups[key.index].first : key.node();
}

/// The boxes in the middle of an area, from its centre outward, but for that of `preferred`.
std::vector<BoxKey> nearestFirst(const Scene& scene, const QRectF& area, NodeId preferred)
{
    std::vector<BoxKey> keys =
        scene.boxesIn(area & scene.bounds() & QRectF(area.center() - QPointF(1500, 1500), QSizeF(3000, 3000)));
    const BoxKey chosen = scene.diagram().boxOf(preferred);
    std::vector<std::pair<double, BoxKey>> nearest;
    for (const BoxKey key : keys)
        nearest.emplace_back(key == chosen ? 0 : (scene.rectOf(key).center() - area.center()).manhattanLength(), key);
    std::ranges::sort(nearest);
    std::ranges::transform(nearest, keys.begin(), &std::pair<double, BoxKey>::second);
    return keys;
}

/// How far the picture has moved between two drawings of one block, judged near a point of the earlier one.
QPointF driftBetween(const Scene& earlier, const Scene& later, const QRectF& area, NodeId preferred)
{
    const bool sameGroups = earlier.folding == later.folding;
    for (const BoxKey key : nearestFirst(earlier, area, preferred)) {
        if (const QRectF now = later.rectOf(sameGroups ? key : later.diagram().boxOf(nodeIn(earlier, key)));
            !now.isNull())
            return now.topLeft() - earlier.rectOf(key).topLeft();
    }
    return {};
}

/// What is worth seeing along with a revealed node: the rest of the selection, and what is to blame for it.
std::vector<NodeId> companyOf(const Scene& scene, NodeId node, const std::vector<NodeId>& selection)
{
    std::vector<NodeId> company;
    if (selection.size() <= mostBlamed && std::ranges::count(selection, node) != 0)
        company = selection;
    for (const Remark* remark : scene.remarksOn(BoxKey::of(node)))
        company.push_back(remark->blame);
    return company;
}

/// Null if there is none.
QRectF firstErrorIn(const Scene& scene)
{
    std::optional<layout::Place> first;
    for (const auto& [key, state] : scene.states) {
        const std::optional<layout::Place> place = state.errors > 0 ? scene.drawing.find(key) : std::nullopt;
        if (place && (!first || std::pair(place->row, place->across) < std::pair(first->row, first->across)))
            first = place;
    }
    return first ? toQt(scene.drawing.rect(*first)) : QRectF();
}

Overlay overlayFor(const Scene& scene, const std::vector<NodeId>& selection, const std::vector<NodeId>& matches)
{
    Overlay overlay;
    for (const BoxKey key : scene.boxesShowing(selection))
        overlay.selected.insert(key);
    for (std::size_t i = 0; i < std::min(selection.size(), mostBlamed); ++i) {
        for (const Remark* remark : scene.remarksOn(BoxKey::of(selection[i])))
            overlay.blamed.insert(scene.diagram().boxShowing(remark->blame));
    }
    if (const std::vector<BoxKey> keys = scene.boxesShowing(matches); !keys.empty())
        overlay.matches = std::make_shared<const std::unordered_set<BoxKey>>(keys.begin(), keys.end());
    return overlay;
}

} // namespace

GraphView::Controller::Controller(GraphView& owner)
    : view(owner), before(new Pane(viewpoint, painter, &owner)), after(new Pane(viewpoint, painter, &owner)),
      divider_(new QFrame(&owner)), frame_(new QBoxLayout(QBoxLayout::LeftToRight)),
      strip_(new OverviewStrip(viewpoint, &owner)), breadcrumb_(new Breadcrumb(&owner)), status_(new StatusCard(&owner))
{
    divider_->setAutoFillBackground(true);
    divider_->setBackgroundRole(QPalette::Mid);
    for (QWidget* widget : std::initializer_list<QWidget*>{before, divider_, after, strip_})
        frame_->addWidget(widget, widget == before || widget == after ? 1 : 0);
    auto* column = new QVBoxLayout(&owner);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(0);
    column->addWidget(breadcrumb_);
    column->addLayout(frame_, 1);
    watch(*before);
    watch(*after);
    arrangePanes();

    connect(&thread_, &SceneThread::made, this, &Controller::receive);
    previewDelay_.setSingleShot(true);
    connect(&previewDelay_, &QTimer::timeout, this, &Controller::showPreview);
    connect(&thread_, &SceneThread::previewed, this, [this](std::shared_ptr<const Scenes> part) {
        preview_ = std::move(part);
        previewDelay_.start(showsPreview_ ? 0 : previewDelay);
    });
    const auto giveUp = [this](const QString& notice) {
        thread_.cancel();
        waiting_.reset();
        status_->endWork(notice, true);
    };
    connect(&thread_, &SceneThread::failed, this,
            [giveUp](const QString& cause) { giveUp("The layout failed: " + cause); });
    connect(status_, &StatusCard::cancelRequested, this,
            [giveUp] { giveUp("The layout was cancelled, so the picture is out of date."); });
    connect(status_, &StatusCard::retryRequested, this, [this] { ask(sent_); });
    connect(&viewpoint, &Viewpoint::moved, this, &Controller::align);
    connect(&viewpoint, &Viewpoint::settled, this, &Controller::announceIfDrawn);
    connect(breadcrumb_, &Breadcrumb::blockChosen, this, [this](BlockId block) {
        noteStop();
        ViewOptions wanted = options;
        wanted.block = block;
        wanted.focus = nullptr;
        change(wanted, {});
    });
}

GraphView::Controller::~Controller()
{
    // They refer to the viewpoint, which goes before the view's children do.
    delete before;
    delete after;
    delete strip_;
}

void GraphView::Controller::present(const trace::Cursor& at, std::optional<std::size_t> whole)
{
    const bool otherStage = std::exchange(stage_, whole) != whole;
    if (!otherStage && cursor && cursor->sharedTrace() == at.sharedTrace() && cursor->position() == at.position())
        return;
    const bool moved = otherStage || !cursor || cursor->position() != at.position();
    cursor = at;
    ask({.followStep = moved, .open = otherStage});
}

void GraphView::Controller::align()
{
    if (alignment_)
        before->setScene(scenes->before, alignment_->shiftAt(viewpoint.camera().centre));
}

QRectF GraphView::Controller::fromBefore(const QRectF& area) const
{
    return area.translated(alignment_ ? alignment_->shiftOf(area.center()) : scenes->beforeShift);
}

void GraphView::Controller::clear()
{
    thread_.forget();
    waiting_.reset();
    preview_.reset();
    showsPreview_ = false;
    cursor.reset();
    stage_.reset();
    alignment_.reset();
    options = {.direction = options.direction,
               .collapse = {Collapse::Mode::Automatic, {}, options.collapse.foldRepeats}};
    selection.clear();
    matches.clear();
    backStops.clear();
    forwardStops.clear();
    aside_ = {};
    before->setScene(nullptr);
    after->setScene(nullptr);
    strip_->setScene(nullptr, nullptr, {});
    thread_.dispose(std::exchange(scenes, nullptr));
    breadcrumb_->describe(nullptr);
    status_->endWork({});
    arrangePanes();
}

void GraphView::Controller::change(ViewOptions wanted, Framing framing)
{
    options = std::move(wanted);
    ask(framing);
}

void GraphView::Controller::ask(Framing framing)
{
    if (!cursor)
        return;
    if (waiting_ && !framing.followStep && !framing.reveal && !framing.camera) {
        framing.followStep = waiting_->followStep;
        framing.reveal = waiting_->reveal;
    }
    framing.open |= waiting_ && waiting_->open;
    waiting_ = framing;
    announced_ = false;
    if (showsPreview_ && thread_.isBusy())
        thread_.cancel();
    if (!thread_.isBusy())
        send();
}

void GraphView::Controller::send()
{
    sent_ = *std::exchange(waiting_, std::nullopt);
    sentOptions_ = options;
    preview_.reset();
    thread_.start({.cursor = *cursor,
                   .options = options,
                   .followStep = sent_.followStep,
                   .reveal = sent_.reveal,
                   .collapseAround = sent_.collapseAround,
                   .near = sent_.around ? sent_.around : nodeInView()},
                  sentStage_ = stage_);
    status_->beginWork([this] { return thread_.fraction(); });
}

NodeId GraphView::Controller::nodeInView() const
{
    if (!scenes)
        return {};
    const std::vector<BoxKey> keys =
        nearestFirst(*scenes->main(), viewpoint.area(), selection.empty() ? NodeId() : selection.front());
    return keys.empty() ? NodeId() : nodeIn(*scenes->main(), keys.front());
}

void GraphView::Controller::showPreview()
{
    if (!preview_ || !thread_.isBusy())
        return;
    showsPreview_ = true;
    show(std::exchange(preview_, nullptr), sent_);
    if (waiting_) {
        thread_.cancel();
        send();
    } else {
        // The user may look about before the whole comes, and the camera then stays where they put it.
        sent_ = {.rearrange = true};
        emit view.previewed();
    }
}

void GraphView::Controller::receive(std::shared_ptr<const Scenes> made)
{
    preview_.reset();
    showsPreview_ = false;
    status_->endWork(made->notice);
    show(std::move(made), sent_);
    if (waiting_)
        send();
    announceIfDrawn();
}

void GraphView::Controller::show(std::shared_ptr<const Scenes> made, const Framing& framing)
{
    std::shared_ptr<const Scenes> earlier = std::exchange(scenes, std::move(made));
    if (options == sentOptions_)
        options = scenes->options;
    if (!earlier || earlier->main()->folding != scenes->main()->folding)
        aside_ = {};
    alignment_.reset();
    if (sentStage_ && scenes->before && scenes->after)
        alignment_.emplace(*scenes->before, *scenes->after);
    before->setScene(scenes->before, scenes->beforeShift);
    after->setScene(scenes->after);
    breadcrumb_->describe(scenes.get());
    arrangePanes();
    moveCamera(earlier.get(), framing);
    align();
    if (earlier && earlier->trace != scenes->trace)
        thread_.dispose(std::move(earlier));
}

void GraphView::Controller::moveCamera(const Scenes* earlier, const Framing& framing)
{
    const Scene& scene = *scenes->main();
    viewpoint.setBounds(scene.bounds()
                        | (scenes->before ? scenes->before->bounds().translated(scenes->beforeShift) : QRectF()));
    const bool samePicture = earlier != nullptr && !framing.open && earlier->main()->drawing.rowCount() > 0
        && earlier->options.block == scenes->options.block && earlier->options.direction == scenes->options.direction
        && earlier->options.focus == scenes->options.focus;
    if (framing.camera) {
        viewpoint.moveTo(*framing.camera);
        return;
    }
    if (samePicture) {
        const NodeId anchor = framing.around || selection.empty() ? framing.around : selection.front();
        const QPointF drift = driftBetween(*earlier->main(), scene, viewpoint.area(), anchor);
        viewpoint.shift(drift);
        if (viewpoint.isAnimated() && framing.rearrange)
            activePane().transition().rearrange(earlier->main(), drift);
        else if (viewpoint.isAnimated() && !alignment_ && scenes->before && scenes->after
                 && scenes->position == earlier->position + 1)
            after->transition().merge(scenes->before, scenes->beforeShift);
    } else {
        viewpoint.open(scene);
        if (const QRectF error = firstErrorIn(scene); !error.isNull())
            viewpoint.bringIntoView(error, error, false);
    }

    if (alignment_ && !framing.reveal) {
        QRectF first;
        for (const BoxKey key : scene.stepBoxes) {
            if (const QRectF rect = scene.rectOf(key);
                first.isNull() || rect.top() + rect.left() / 8 < first.top() + first.left() / 8)
                first = rect;
        }
        if (framing.followStep && !first.isNull())
            viewpoint.bringIntoView(first, first, false);
        return;
    }
    const QRectF area = framing.reveal ? areaOf({framing.reveal}) : framing.followStep ? scenes->stepArea() : QRectF();
    if (area.isNull())
        return;
    const Scene& subject = scenes->before && !scenes->before->stepBoxes.empty() ? *scenes->before : scene;
    const QRectF core = framing.reveal || subject.stepBoxes.empty()
        ? area
        : subject.rectOf(subject.stepBoxes.back()).translated(&subject == &scene ? QPointF() : scenes->beforeShift);
    const QRectF company = framing.reveal ? areaOf(companyOf(scene, framing.reveal, selection)) : QRectF();
    viewpoint.bringIntoView(area | company, core, samePicture);
}

void GraphView::Controller::arrangePanes()
{
    const bool hasBefore = before->scene() != nullptr, hasAfter = after->scene() != nullptr || !hasBefore;
    const bool showsBefore = hasBefore && (sides != Sides::After || !hasAfter);
    const bool showsAfter = hasAfter && (sides != Sides::Before || !hasBefore);
    // A ribbon that runs left to right is compared with one above it.
    const bool topDown = (scenes ? scenes->options : options).direction == layout::Direction::TopDown;
    frame_->setDirection(topDown ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
    divider_->setMinimumSize(1, 1);
    divider_->setMaximumSize(topDown ? 1 : QWIDGETSIZE_MAX, topDown ? QWIDGETSIZE_MAX : 1);
    const QString whole = alignment_ ? " THE PASS" : "";
    before->setHeading("BEFORE" + whole);
    after->setHeading(scenes && scenes->position > 0 ? "AFTER" + whole : "");
    before->setShowsLegend(!showsAfter);
    after->setShowsLegend(true);
    before->setVisible(showsBefore);
    after->setVisible(showsAfter);
    divider_->setVisible(showsBefore && showsAfter);
    refreshOverlays();
    view.layout()->activate();
    viewpoint.setPaneSize(activePane().size());
}

void GraphView::Controller::refreshOverlays()
{
    for (Pane* pane : {before, after}) {
        if (pane->scene() == nullptr)
            continue;
        Overlay overlay = overlayFor(*pane->scene(), selection, matches);
        overlay.colouring = &colouring;
        if (aside_)
            overlay.selected.insert(aside_);
        if (pane->scene() == scenes->main().get())
            strip_->setScene(scenes->main(), scenes->before.get(), overlay);
        pane->setOverlay(std::move(overlay));
    }
}

Pane& GraphView::Controller::activePane() const
{
    return after->isHidden() && !before->isHidden() ? *before : *after;
}

bool GraphView::Controller::isDrawn() const
{
    return scenes && scenes->trace == cursor->sharedTrace() && scenes->position == cursor->position()
        && !thread_.isBusy() && !viewpoint.isGliding() && !before->transition().isRunning()
        && !after->transition().isRunning();
}

void GraphView::Controller::announceIfDrawn()
{
    if (isDrawn() && !std::exchange(announced_, true))
        emit view.drawn();
}

} // namespace fuselens::ui
