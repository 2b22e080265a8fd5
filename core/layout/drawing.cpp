#include "core/layout/drawing.h"

#include <algorithm>
#include <span>

namespace fuselens::layout {
namespace {

float approachOf(const Edge& edge)
{
    return edge.lanes.empty() ? edge.start : edge.lanes.back();
}

/// Gives each line into a box an end of its own, in the order in which they approach. One that comes from straight
/// above stays straight.
void spreadEnds(std::span<Edge> edges, float centre, float breadth, std::vector<Edge*>& lines)
{
    lines.clear();
    for (Edge& edge : edges) {
        edge.end = centre;
        if (!edge.stub)
            lines.push_back(&edge);
    }
    if (lines.size() < 2)
        return;
    std::ranges::sort(lines, {}, [](const Edge* edge) { return std::tuple(approachOf(*edge), edge->from, edge); });

    // However many values pass between a group and another box, they make one arrow.
    const auto startsArrow = [&](std::size_t i) {
        return i > 0 && !(lines[i]->from == lines[i - 1]->from && (lines[i]->from.isGroup() || lines[i]->to.isGroup()));
    };
    float last = 0, middle = -1;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        last += startsArrow(i) ? 1 : 0;
        if (middle < 0 && std::abs(approachOf(*lines[i]) - centre) < 1)
            middle = last;
    }
    if (last == 0)
        return;
    if (lines.size() < edges.size() && breadth == Grid::boxWidth)
        middle = 0; // The label of the stubs takes the left half.
    else if (middle < 0)
        middle = last / 2;
    const float step = std::min(breadth / 4.5F, breadth * 0.4F / std::max(middle, last - middle));
    float arrow = 0;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        arrow += startsArrow(i) ? 1 : 0;
        lines[i]->end = centre + (arrow - middle) * step;
    }
}

} // namespace

Rect Grid::span(double low, double high, int firstRow, int lastRow) const
{
    const Point corner = point(low, firstRow * double{pitch()});
    const Point size = point(high - low, (lastRow - firstRow) * double{pitch()} + depth());
    return {corner.x, corner.y, size.x, size.y};
}

const Box* Band::find(BoxKey key) const
{
    const auto found = std::ranges::find(boxes, key, &Box::key);
    return found != boxes.end() ? &*found : nullptr;
}

void Band::finish(const Grid& grid)
{
    low = high = boxes.empty() ? 0 : boxes.front().across;
    reach = 0;
    for (const Box& box : boxes) {
        low = std::min(low, box.across - grid.breadth() / 2);
        high = std::max(high, box.across + grid.breadth() / 2);
    }
    std::vector<Edge*> lines;
    for (auto first = edges.begin(); first != edges.end();) {
        const auto last = std::find_if(first, edges.end(), [&](const Edge& edge) { return edge.to != first->to; });
        const Box& box = *find(first->to);
        spreadEnds({first, last}, box.across, grid.breadth(), lines);
        for (; first != last; ++first)
            first->row = box.row;
    }
    for (const Edge& edge : edges) {
        if (!edge.stub)
            reach = std::max(reach, -edge.startRow());
        for (const float lane : edge.lanes) {
            low = std::min(low, lane);
            high = std::max(high, lane);
        }
    }
}

Drawing::Drawing(Grid grid, std::vector<std::shared_ptr<const Band>> bands) : grid_(grid), bands_(std::move(bands))
{
    for (std::size_t index = 0; index < bands_.size(); ++index)
        enter(index);
    numberRows();
}

std::size_t Drawing::boxCount() const
{
    std::size_t count = 0;
    for (const auto& each : bands_)
        count += each->boxes.size();
    return count;
}

Rect Drawing::bounds() const
{
    return rowCount() == 0 ? Rect{} : grid_.span(low_, high_, 0, rowCount() - 1);
}

std::size_t Drawing::bandAt(int row) const
{
    const auto later = std::upper_bound(firstRows_.begin() + 1, firstRows_.end() - 1, row);
    return static_cast<std::size_t>(later - firstRows_.begin()) - 1;
}

std::optional<Place> Drawing::find(BoxKey key) const
{
    const std::uint32_t home = homes_[static_cast<std::size_t>(key.kind)][key.index];
    const Box* box = home != 0 ? band(home - 1).find(key) : nullptr;
    if (box == nullptr)
        return std::nullopt;
    return Place{home - 1, firstRow(home - 1) + box->row, box->across};
}

Rect Drawing::rect(const Place& place) const
{
    return grid_.span(place.across - grid_.breadth() / 2, place.across + grid_.breadth() / 2, place.row, place.row);
}

void Drawing::replace(std::size_t index, std::shared_ptr<const Band> band)
{
    const bool resized = band->rows != firstRows_[index + 1] - firstRows_[index];
    bands_[index] = std::move(band);
    enter(index);
    if (resized)
        numberRows();
}

bool Drawing::operator==(const Drawing& other) const
{
    return grid_ == other.grid_
        && std::ranges::equal(bands_, other.bands_, [](const auto& a, const auto& b) { return a == b || *a == *b; });
}

void Drawing::enter(std::size_t index)
{
    const Band& entered = band(index);
    for (const Box& box : entered.boxes) {
        auto& homes = homes_[static_cast<std::size_t>(box.key.kind)];
        if (homes[box.key.index] != index + 1)
            homes.edit(box.key.index) = static_cast<std::uint32_t>(index + 1);
    }
    low_ = std::min(low_, entered.low);
    high_ = std::max(high_, entered.high);
}

void Drawing::numberRows()
{
    firstRows_.resize(bands_.size() + 1);
    for (std::size_t index = 0; index < bands_.size(); ++index)
        firstRows_[index + 1] = firstRows_[index] + band(index).rows;
}

} // namespace fuselens::layout
