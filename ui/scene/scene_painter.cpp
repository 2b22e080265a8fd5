#include "ui/scene/scene_painter.h"

#include "ui/scene/box_painter.h"
#include "ui/scene/frames.h"
#include "ui/scene/shapes.h"

namespace fuselens::ui {
namespace {

using layout::Band;
using layout::Edge;

constexpr double smallestRowWithBoxes = 1.5; ///< In pixels. Below it, bands are drawn as blocks.
constexpr std::size_t mostSketched = 6000, mostTitled = 400, mostDetours = 24;

/// One call of ScenePainter::paint.
class Pass {
public:
    Pass(QPainter& painter, Lettering& lettering, const Scene& scene, const QRectF& area, const Overlay& overlay)
        : painter_(painter), lettering_(lettering), scene_(scene), drawing_(scene.drawing), grid_(drawing_.grid()),
          area_(area.adjusted(-24, -24, 24, 24)), overlay_(overlay), colours_(*overlay.colours),
          scale_(painter.transform().m11())
    {
        std::tie(firstRow_, lastRow_) = scene.rowsIn(area);
        drawing_.forBandsIn(firstRow_, lastRow_, [&](std::size_t band) {
            bands_.push_back(band);
            boxCount_ += drawing_.band(band).boxes.size();
        });
    }

    void paint()
    {
        const bool close = overlay_.fullDetail || scale_ >= ScenePainter::smallestScaleWithDetail;
        const bool titled = !close && scale_ >= ScenePainter::smallestScaleWithText && boxesInView() <= mostTitled;
        painter_.setRenderHint(QPainter::Antialiasing, close || titled);
        if (close || titled) {
            const FramePainter frames(painter_, scene_, area_, overlay_);
            frames.paintOutlines();
            paintHull();
            frames.paintTitles(lettering_, close);
            paintLines();
            paintDetours();
            if (overlay_.withBoxes) {
                close ? paintBoxes() : paintTitles();
                paintPills(close);
            }
        } else if (scale_ * grid_.pitch() >= smallestRowWithBoxes && boxCount_ <= mostSketched) {
            sketchLines();
            sketchBoxes();
            paintBeacons();
        } else {
            paintBlocks();
            paintBeacons();
        }
    }

private:
    bool shows(BoxKey key) const { return overlay_.only == nullptr || overlay_.only->contains(key); }

    template <typename Visit> void forBoxes(Visit visit) const
    {
        for (const std::size_t band : bands_) {
            for (const layout::Box& box : drawing_.band(band).boxes) {
                if (const QRectF rect = toQt(drawing_.rect(band, box)); rect.intersects(area_) && shows(box.key))
                    visit(drawing_.band(band), box, rect);
            }
        }
    }

    std::size_t boxesInView() const
    {
        std::size_t count = 0;
        forBoxes([&](const Band&, const layout::Box&, const QRectF&) { ++count; });
        return count;
    }

    template <typename Visit> void forLines(Visit visit) const
    {
        const double low = grid_.topDown() ? area_.left() : area_.top();
        const double high = grid_.topDown() ? area_.right() : area_.bottom();
        for (const std::size_t band : bands_) {
            const int top = drawing_.firstRow(band);
            for (const Edge& edge : drawing_.band(band).edges) {
                if (edge.stub || top + edge.row < firstRow_ || top + edge.startRow() > lastRow_)
                    continue;
                const bool aside = std::max(edge.start, edge.end) < low || std::min(edge.start, edge.end) > high;
                if (!(aside && edge.lanes.empty()) && shows(edge.from) && shows(edge.to))
                    visit(edge, top);
            }
        }
    }

    void paintHull()
    {
        QColor fill = colours_.consumed.strong;
        fill.setAlpha(22);
        QPen pen(theme::mix(colours_.canvas, colours_.consumed.strong, 0.8), 1.2);
        pen.setDashPattern({4, 3});
        painter_.setPen(pen);
        painter_.setBrush(fill);
        if (scene_.hull.controlPointRect().intersects(area_))
            painter_.drawPath(scene_.hull);
    }

    /// The colour of a line that must stand out, else an invalid one.
    QColor emphasisOf(const Edge& edge) const
    {
        if (edge.from.value() && !scene_.graph.producer(edge.from.value()))
            return colours_.error.strong;
        if (scene_.guiltyEdges.contains({edge.from, edge.to}))
            return colours_.error.strong;
        return overlay_.selected.contains(edge.from) || overlay_.selected.contains(edge.to) ? colours_.text : QColor();
    }

    void stroke(const QPainterPath& path, QPointF tip, const QPen& pen)
    {
        painter_.strokePath(path, pen);
        if (!area_.contains(tip))
            return;
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(pen.color());
        painter_.drawConvexPolygon(arrowAt(grid_, tip));
    }

    void paintLine(const Edge& edge, int top, const QColor& colour, double width)
    {
        const Qt::PenStyle style = edge.use.slot == layout::Link::captured ? Qt::DashLine : Qt::SolidLine;
        stroke(linePath(drawing_, edge, top, firstRow_, lastRow_),
               toQt(grid_.point(edge.end, (top + edge.row) * double{grid_.pitch()} - 1)),
               QPen(colour, width, style, Qt::FlatCap));
    }

    void paintLines()
    {
        std::vector<std::pair<const Edge*, int>> emphasised;
        forLines([&](const Edge& edge, int top) {
            if (emphasisOf(edge).isValid())
                emphasised.emplace_back(&edge, top);
            else if (scene_.typeOf(edge.value).encrypted)
                paintLine(edge, top, colours_.encrypted.strong, 2);
            else
                paintLine(edge, top, colours_.line, 1.3);
        });
        for (const auto& [edge, top] : emphasised) {
            const QColor colour = emphasisOf(*edge);
            paintLine(*edge, top, colour, colour == colours_.error.strong ? 2.4 : 1.7);
        }
    }

    void paintDetour(const layout::Link& link, const QColor& colour, double width)
    {
        const auto from = drawing_.find(link.from), to = drawing_.find(link.to);
        if (!from || !to || std::max(from->row, to->row) < firstRow_ || std::min(from->row, to->row) > lastRow_)
            return;
        if (shows(link.from) && shows(link.to)) {
            stroke(detourPath(scene_, link, area_), toQt(grid_.point(to->across, to->row * double{grid_.pitch()} - 1)),
                   QPen(colour, width, Qt::SolidLine, Qt::FlatCap));
        }
    }

    bool isLoop(const layout::Link& link) const { return std::ranges::count(scene_.loops, link) != 0; }

    /// The stubs that close cycles, are guilty, or belong to the selection, in full.
    void paintDetours()
    {
        for (const layout::Link& loop : scene_.loops)
            paintDetour(loop, colours_.error.strong, 2.4);
        if (overlay_.selected.size() <= mostDetours) {
            for (const BoxKey key : overlay_.selected) {
                for (const auto& edges :
                     {scene_.edgesInto(key, true, mostDetours), scene_.edgesOutOf(key, true, mostDetours)})
                    std::ranges::for_each(edges, [&](const Edge* edge) {
                        if (!isLoop(*edge))
                            paintDetour(*edge, colours_.stub.strong, 1.5);
                    });
            }
        }
        forBoxes([&](const Band&, const layout::Box& box, const QRectF&) {
            if (scene_.stateOf(box.key).errors == 0)
                return;
            for (const Edge* edge : scene_.edgesInto(box.key, true, mostDetours)) {
                if (emphasisOf(*edge) == colours_.error.strong && !isLoop(*edge))
                    paintDetour(*edge, colours_.error.strong, 2.4);
            }
        });
    }

    void paintBoxes()
    {
        std::unordered_map<BoxKey, std::size_t> stubsIn;
        for (const std::size_t band : bands_) {
            for (const Edge& edge : drawing_.band(band).edges) {
                if (edge.stub && !isLoop(edge))
                    ++stubsIn[edge.to];
            }
        }
        forBoxes([&](const Band&, const layout::Box& box, const QRectF& rect) {
            BoxPainter boxPainter(painter_, lettering_, scene_, overlay_, box.key, rect);
            boxPainter.paint();
            const auto loops = static_cast<std::size_t>(std::ranges::count(scene_.loops, box.key, &layout::Link::from));
            boxPainter.paintStubs(stubsIn[box.key], box.stubsOut - loops);
        });
    }

    /// How far it is from the centre of a box to that of the nearest on its left or right; `side` says which, or is 0.
    double clearanceOf(const Band& band, const layout::Box& box, int side) const
    {
        if (!grid_.topDown())
            return grid_.pitch();
        double nearest = INFINITY;
        for (const layout::Box& other : band.boxes) {
            const double offset = other.across - box.across;
            if (other.row == box.row && &other != &box && offset * side >= 0)
                nearest = std::min(nearest, std::abs(offset));
        }
        return nearest;
    }

    void paintTitles()
    {
        forBoxes([&](const Band& band, const layout::Box& box, const QRectF& rect) {
            BoxPainter(painter_, lettering_, scene_, overlay_, box.key, rect).paintFromAfar(clearanceOf(band, box, 0));
        });
    }

    void paintPills(bool close)
    {
        if (overlay_.pills == nullptr || overlay_.pills->empty())
            return;
        forBoxes([&](const Band& band, const layout::Box& box, const QRectF& rect) {
            if (overlay_.pills->contains(box.key.node()))
                BoxPainter(painter_, lettering_, scene_, overlay_, box.key, rect)
                    .paintPill(clearanceOf(band, box, 1), close);
        });
    }

    void sketchLines()
    {
        QList<QLineF> lines;
        forLines([&](const Edge& edge, int top) {
            int row = top + edge.startRow();
            const double pitch = grid_.pitch();
            QPointF from = toQt(grid_.point(edge.start, row * pitch + grid_.depth()));
            const auto lineTo = [&](double across, double along) {
                lines.emplace_back(from, toQt(grid_.point(across, along)));
                from = lines.back().p2();
            };
            for (std::size_t i = 0; i < edge.lanes.size(); ++i) {
                ++row;
                if (i == 0 || edge.lanes[i] != edge.lanes[i - 1])
                    lineTo(edge.lanes[i], row * pitch);
                if (i + 1 == edge.lanes.size() || edge.lanes[i] != edge.lanes[i + 1])
                    lineTo(edge.lanes[i], row * pitch + grid_.depth());
            }
            lineTo(edge.end, (row + 1) * pitch);
        });
        painter_.setPen(QPen(theme::mix(colours_.canvas, colours_.line, 0.7), 0));
        painter_.drawLines(lines);
    }

    void sketchBoxes()
    {
        forBoxes([&](const Band&, const layout::Box& box, const QRectF& rect) {
            QColor colour = tintOf(scene_, box.key, overlay_);
            if (!colour.isValid()) {
                const bool byKind = (overlay_.colouring == nullptr || !overlay_.colouring->classOf) && box.key.node();
                const int kind = byKind ? kinds_.classOf(scene_, box.key.node()) : Colouring::none;
                colour = theme::mix(colours_.canvas,
                                    kind == Colouring::none ? colours_.line : kinds_.colourOf(kind, colours_), 0.55);
            }
            painter_.fillRect(rect, colour);
        });
    }

    /// One block for each band, or for as many as share a few pixels.
    void paintBlocks()
    {
        const QColor fill = theme::mix(colours_.canvas, colours_.line, 0.5);
        QRectF block;
        for (const std::size_t index : bands_) {
            const Band& band = drawing_.band(index);
            const double least = 3 / scale_;
            block |= toQt(grid_.span(std::min<double>(band.low, -least), std::max<double>(band.high, least),
                                     drawing_.firstRow(index), drawing_.firstRow(index + 1)));
            if (std::min(block.width(), block.height()) >= least || index == bands_.back())
                painter_.fillRect(std::exchange(block, {}), fill);
        }
    }

    /// From afar, whatever matters is painted large enough to be seen.
    void paintBeacons()
    {
        const auto beacon = [&](BoxKey key, const QColor& colour) {
            const QRectF rect = scene_.rectOf(key);
            const double wider = std::max(0.0, 10 / scale_ - rect.width()) / 2;
            const double taller = std::max(0.0, 4 / scale_ - rect.height()) / 2;
            if (rect.intersects(area_) && shows(key))
                painter_.fillRect(rect.adjusted(-wider, -taller, wider, taller), colour);
        };
        const auto beacons = [&](const std::unordered_set<BoxKey>& keys, const QColor& colour) {
            std::for_each_n(keys.begin(), std::min(keys.size(), mostSketched),
                            [&](BoxKey key) { beacon(key, colour); });
        };
        if (overlay_.matches != nullptr)
            beacons(*overlay_.matches, colours_.match.strong);
        for (const auto& [key, state] : scene_.states) {
            if (const theme::Tone* tone = toneOf(state, colours_))
                beacon(key, tone->strong);
        }
        beacons(overlay_.selected, colours_.text);
    }

    QPainter& painter_;
    Lettering& lettering_;
    const Scene& scene_;
    const layout::Drawing& drawing_;
    const layout::Grid& grid_;
    QRectF area_;
    const Overlay& overlay_;
    const theme::Colours& colours_;
    const Colouring kinds_ = Colouring::byKind();
    double scale_;
    int firstRow_ = 0, lastRow_ = 0;
    std::vector<std::size_t> bands_;
    std::size_t boxCount_ = 0;
};

} // namespace

void ScenePainter::paint(QPainter& painter, const Scene& scene, const QRectF& area, const Overlay& overlay)
{
    painter.save();
    Pass(painter, lettering_, scene, area, overlay).paint();
    painter.restore();
}

void ScenePainter::paintBox(QPainter& painter, const Scene& scene, BoxKey key, const QRectF& rect,
                            const Overlay& overlay)
{
    painter.setRenderHint(QPainter::Antialiasing);
    BoxPainter(painter, lettering_, scene, overlay, key, rect).paint();
}

void ScenePainter::paintLegend(QPainter& painter, QPointF corner, const Colouring& colouring,
                               const theme::Colours& colours)
{
    if (colouring.classes.empty())
        return;
    constexpr double lineHeight = 17, padding = 8, swatch = 18;
    double width = lettering_.widthOf(colouring.title, Lettering::Style::SmallTitle);
    for (const QString& name : colouring.classes)
        width = std::max(width, swatch + lettering_.widthOf(name, Lettering::Style::Tag));
    const double height = static_cast<double>(colouring.classes.size() + 1) * lineHeight + padding;
    const QRectF card(corner.x() + 0.5, corner.y() - height + 0.5, std::ceil(width) + 2 * padding, height);

    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(colours.border);
    painter.setBrush(colours.panel);
    painter.drawRoundedRect(card, 6, 6);
    QRectF line(card.left() + padding, card.top() + padding / 2, width + 1, lineHeight);
    lettering_.draw(painter, line, colouring.title, Lettering::Style::SmallTitle, colours.mutedText);
    for (int index = 0; const QString& name : colouring.classes) {
        line.translate(0, lineHeight);
        painter.fillRect(QRectF(line.left(), line.center().y() - 5, 12, 10), colouring.colourOf(index++, colours));
        lettering_.draw(painter, line.adjusted(swatch, 0, 0, 0), name, Lettering::Style::Tag, colours.text);
    }
}

} // namespace fuselens::ui
