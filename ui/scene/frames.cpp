#include "ui/scene/frames.h"

#include "ui/scene/captions.h"

namespace fuselens::ui {
namespace {

using layout::Folding;
using Style = Lettering::Style;

constexpr QMarginsF leafMargins(7, 15, 7, 14), sectionMargins(12, 23, 12, 7);
constexpr double titleInset = 8, leafTitleHeight = 15, titleHeight = 22;

bool liesIn(const Folding& folding, BoxKey key, std::uint32_t frame)
{
    std::uint32_t around = folding.frameOf(key);
    while (around != Folding::open && around != frame)
        around = folding.frames[around].parent;
    return around == frame;
}

/// The layout does not keep the boxes of a leaf together, and a frame round others too would mislead.
bool holdsOnlyItsOwn(const Scene& scene, const ScopeFrame& frame)
{
    constexpr double longestLeaf = 2400;
    return frame.boxes.width() + frame.boxes.height() <= longestLeaf
        && std::ranges::all_of(scene.boxesIn(frame.boxes),
                               [&](BoxKey key) { return liesIn(*scene.folding, key, frame.index); });
}

} // namespace

std::vector<ScopeFrame> framesOf(const Scene& scene)
{
    if (!scene.folding || scene.folding->frames.empty())
        return {};
    const Folding& folding = *scene.folding;
    std::vector<ScopeFrame> frames(folding.frames.size());
    for (std::size_t band = 0; band < scene.drawing.bandCount(); ++band) {
        for (const layout::Box& box : scene.drawing.band(band).boxes) {
            if (const std::uint32_t frame = folding.frameOf(box.key); frame != Folding::open)
                frames[frame].boxes |= toQt(scene.drawing.rect(band, box));
        }
    }
    for (auto index = static_cast<std::uint32_t>(frames.size()); index-- > 0;) {
        ScopeFrame& frame = frames[index];
        if (frame.boxes.isNull())
            continue;
        frame.index = index;
        frame.rect = (frame.rect | frame.boxes) + (folding.frames[index].ownsRows ? sectionMargins : leafMargins);
        if (const std::uint32_t parent = folding.frames[index].parent; parent != Folding::open) {
            frames[parent].boxes |= frame.boxes;
            frames[parent].rect |= frame.rect;
        }
    }
    std::erase_if(frames, [](const ScopeFrame& frame) { return frame.boxes.isNull(); });
    return frames;
}

FramePainter::FramePainter(QPainter& painter, const Scene& scene, const QRectF& area, const Overlay& overlay)
    : painter_(painter), scene_(scene), area_(area), colours_(*overlay.colours)
{
    if (overlay.only != nullptr)
        return;
    for (const ScopeFrame& frame : scene.frames) {
        if (frame.rect.intersects(area)
            && (scene.folding->frames[frame.index].ownsRows || holdsOnlyItsOwn(scene, frame)))
            shown_.push_back(&frame);
    }
}

void FramePainter::paintOutlines() const
{
    const QColor line = theme::mix(colours_.border, colours_.boxBorder, 0.5);
    for (const ScopeFrame* frame : shown_) {
        const Folding::Frame& scope = scene_.folding->frames[frame->index];
        // What lies far outside the area is left out, since filling costs by the pixel.
        const QRectF rect = frame->rect & (area_ + QMarginsF(40, 40, 40, 40));
        painter_.setPen(QPen(scope.ownsRows ? line : colours_.border, 1));
        painter_.setBrush(!scope.ownsRows                     ? colours_.canvas
                              : scope.parent == Folding::open ? QBrush(colours_.panel)
                                                              : QBrush());
        painter_.drawRoundedRect(rect, 10, 10);
    }
}

void FramePainter::paintTitles(Lettering& lettering, bool close) const
{
    const QTransform transform = painter_.transform();
    const QTransform toRoom = close ? QTransform() : transform;
    const QRectF area = toRoom.mapRect(area_);
    if (!close)
        painter_.resetTransform();
    QRectF previous;
    for (const ScopeFrame* frame : shown_) {
        const Folding::Frame& scope = scene_.folding->frames[frame->index];
        const QRectF rect = toRoom.mapRect(frame->rect);
        if (!close && (!scope.ownsRows || rect.height() < 2 * titleHeight))
            continue;
        const QString title = displayed(scope.title);
        const Style style = scope.ownsRows ? Style::SmallTitle : Style::Tag;
        const double height = scope.ownsRows && close ? titleHeight : leafTitleHeight;
        QRectF room(rect.left() + titleInset, rect.top() + 1, rect.width() - 2 * titleInset, height);
        if (scope.count > 1 && close) {
            const QString number = QString("%1 of %2").arg(scope.number).arg(scope.count);
            const double spare = room.width() - lettering.widthOf(title, style) - titleInset;
            if (lettering.widthOf(number, Style::Tag) <= spare)
                lettering.draw(painter_, room, number, Style::Tag, colours_.mutedText, Qt::AlignRight);
        }
        room.setWidth(std::min(room.width(), lettering.widthOf(title, style) + 1));
        if (!close) {
            // The margin has shrunk to nothing, so the title stands beside the frame.
            room.setWidth(lettering.widthOf(title, style) + 1);
            room.moveTopRight({rect.left() - titleInset / 2, rect.top()});
            if (room.intersects(previous))
                room.moveTop(previous.bottom());
        }
        previous = room;
        if (room.intersects(area))
            lettering.draw(painter_, room, title, style, colours_.mutedText);
    }
    painter_.setTransform(transform);
}

} // namespace fuselens::ui
