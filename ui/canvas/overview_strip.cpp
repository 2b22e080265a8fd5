#include "ui/canvas/overview_strip.h"

#include "ui/canvas/viewpoint.h"

namespace fuselens::ui {
namespace {

constexpr int thickness = 22, markLength = 3;
constexpr double endMargin = 4, shortestWindow = 14;

} // namespace

OverviewStrip::OverviewStrip(Viewpoint& viewpoint, QWidget* parent) : QWidget(parent), viewpoint_(viewpoint)
{
    setAttribute(Qt::WA_OpaquePaintEvent);
    setAccessibleName("Overview");
    setToolTip("The whole graph. Blue: this Step. Red: errors. Grey: not fused. Yellow: found.");
    setFixedWidth(thickness);
    connect(&viewpoint, &Viewpoint::moved, this, qOverload<>(&QWidget::update));
}

void OverviewStrip::setScene(std::shared_ptr<const Scene> scene, const Scene* other, const Overlay& overlay)
{
    scene_ = std::move(scene);
    signs_.clear();
    update();
    if (!scene_)
        return;
    const bool topDown = scene_->drawing.grid().topDown();
    setMinimumSize(topDown ? QSize(thickness, 0) : QSize(0, thickness));
    setMaximumSize(topDown ? QSize(thickness, QWIDGETSIZE_MAX) : QSize(QWIDGETSIZE_MAX, thickness));

    const auto mark = [&](const Scene& in, BoxKey key, Sign sign) {
        if (const std::optional<layout::Place> place = sign != Sign::None ? in.drawing.find(key) : std::nullopt)
            signs_.emplace_back(place->row, sign);
    };
    for (const auto& [key, state] : scene_->states)
        mark(*scene_, key, state.errors > 0 ? Sign::Error : Sign::None);
    for (const int row : scene_->notFusedRows)
        signs_.emplace_back(row, Sign::NotFused);
    for (const Scene* side : {scene_.get(), other}) {
        if (side != nullptr)
            std::ranges::for_each(side->stepBoxes, [&](BoxKey key) { mark(*side, key, Sign::Step); });
    }
    if (overlay.matches)
        std::ranges::for_each(*overlay.matches, [&](BoxKey key) { mark(*scene_, key, Sign::Match); });
    std::ranges::for_each(overlay.selected, [&](BoxKey key) { mark(*scene_, key, Sign::Selected); });
}

double OverviewStrip::length() const
{
    return scene_->drawing.grid().topDown() ? height() : width();
}

double OverviewStrip::pixelsPerRow() const
{
    return std::max(1.0, length() - 2 * endMargin) / std::max(1, scene_->drawing.rowCount());
}

QRectF OverviewStrip::slice(double from, double to, double inset) const
{
    const layout::Grid& grid = scene_->drawing.grid();
    return {toQt(grid.point(inset, from)), toQt(grid.point(thickness - inset, to))};
}

void OverviewStrip::paintEvent(QPaintEvent*)
{
    const theme::Colours& colours = theme::colours();
    QPainter painter(this);
    painter.fillRect(rect(), scene_ ? colours.neutral.pale : colours.canvas);
    if (!scene_ || scene_->drawing.rowCount() == 0)
        return;
    const layout::Grid& grid = scene_->drawing.grid();
    const auto pixelOf = [&](double row) { return std::clamp(endMargin + row * pixelsPerRow(), 1.0, length() - 2); };

    const QRectF area = viewpoint_.area();
    const double from = pixelOf((grid.topDown() ? area.top() : area.left()) / grid.pitch());
    const double to = pixelOf((grid.topDown() ? area.bottom() : area.right()) / grid.pitch());
    const double lacking = std::max(0.0, shortestWindow - (to - from)) / 2;
    const double start = std::floor(std::max(0.0, from - lacking));
    painter.setPen(colours.accent.strong);
    painter.setBrush(theme::mix(colours.neutral.pale, colours.accent.strong, 0.16));
    if (!area.contains(toQt(scene_->drawing.bounds())))
        painter.drawRect(slice(start, start + std::floor(to - from + 2 * lacking), 0).adjusted(0, 0, -1, -1));

    std::vector<Sign> slices(static_cast<std::size_t>(length()) / markLength + 1);
    for (const auto& [row, sign] : signs_) {
        Sign& shown = slices[static_cast<std::size_t>(pixelOf(row + 0.3)) / markLength];
        shown = std::max(shown, sign);
    }
    const std::array tones{QColor(),
                           theme::mix(colours.neutral.pale, colours.neutral.strong, 0.6),
                           colours.match.strong,
                           colours.accent.strong,
                           colours.text,
                           colours.error.strong};
    for (double at = 0; const Sign sign : slices) {
        if (sign != Sign::None)
            painter.fillRect(slice(at, at + markLength, sign == Sign::NotFused ? 7 : 4),
                             tones[static_cast<std::size_t>(sign)]);
        at += markLength;
    }
}

void OverviewStrip::mousePressEvent(QMouseEvent* event)
{
    mouseMoveEvent(event);
}

void OverviewStrip::mouseMoveEvent(QMouseEvent* event)
{
    if (!scene_ || scene_->drawing.rowCount() == 0)
        return;
    const layout::Drawing& drawing = scene_->drawing;
    const double row =
        ((drawing.grid().topDown() ? event->position().y() : event->position().x()) - endMargin) / pixelsPerRow();
    const layout::Band& band = drawing.band(drawing.bandAt(static_cast<int>(row)));
    viewpoint_.moveTo({toQt(drawing.grid().point((band.low + band.high) / 2, row * drawing.grid().pitch())),
                       viewpoint_.camera().scale});
}

} // namespace fuselens::ui
