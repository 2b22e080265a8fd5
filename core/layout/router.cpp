#include "core/layout/router.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace fuselens::layout {
namespace {

constexpr float boxClearance = 10, laneClearance = 12, sideStep = 18;
constexpr float bendCost = 30, shiftCost = 0.1F, crossingCost = 120, overlapCost = 500, ownLaneCost = -25;
constexpr std::size_t mostDetours = 6;

/// One line's way from the row before into this one.
struct Segment {
    BoxKey source;
    float from = 0, to = 0;
    bool passes = false; ///< False where it ends at a box.
};

struct Row {
    std::vector<float> boxes;
    std::vector<Segment> segments;
    std::vector<Hint> hints;
};

std::vector<Row> survey(const Drawing& drawing, int first, int last)
{
    std::vector<Row> rows(static_cast<std::size_t>(last - first + 1));
    drawing.forBandsIn(first, last, [&](std::size_t index) {
        const int top = drawing.firstRow(index);
        for (const Box& box : drawing.band(index).boxes) {
            if (top + box.row >= first && top + box.row <= last)
                rows[top + box.row - first].boxes.push_back(box.across);
        }
        std::set<std::pair<BoxKey, BoxKey>> joined; // Thousands of values can pass between two groups, all one way.
        for (const Edge& edge : drawing.band(index).edges) {
            const int start = top + edge.startRow(), end = top + edge.row;
            if (edge.stub || end < first || start >= last || !joined.insert({edge.from, edge.to}).second)
                continue;
            for (int row = std::max(first, start + 1); row <= std::min(last, end); ++row) {
                const int lane = row - start - 1;
                rows[row - first].segments.push_back({edge.from, lane == 0 ? edge.start : edge.lanes[lane - 1],
                                                      row == end ? edge.end : edge.lanes[lane], row != end});
            }
        }
    });
    return rows;
}

struct Waypoint {
    float across = 0;
    float cost = 0;           ///< Of the best way here.
    std::size_t previous = 0; ///< On that way, in the row before.
};

bool isTaken(const Row& row, float across, BoxKey source)
{
    return std::ranges::any_of(row.segments, [&](const Segment& other) {
        return other.passes && other.source != source && std::abs(other.to - across) < laneClearance;
    });
}

/// The places in a row that are worth trying, each with the cost of passing there.
std::vector<Waypoint> waypointsIn(const Row& row, BoxKey source, float from, float to, float breadth)
{
    std::vector<float> own, places;
    for (const Segment& segment : row.segments) {
        if (segment.passes && segment.source == source)
            own.push_back(segment.to);
    }
    for (const Hint& hint : row.hints)
        (hint.source == source ? own : places).push_back(hint.across);
    places.insert(places.end(), own.begin(), own.end());
    places.insert(places.end(), {from, to});
    for (std::size_t i = 0, direct = places.size(); i < direct; ++i) {
        if (isTaken(row, places[i], source))
            places.insert(places.end(), {places[i] - sideStep, places[i] + sideStep});
    }

    const auto blocked = [&](float across) {
        return std::ranges::any_of(row.boxes,
                                   [&](float box) { return std::abs(box - across) < breadth / 2 + boxClearance; });
    };
    std::vector<float> detours;
    for (const float box : row.boxes) {
        for (const float away : {Grid::spacing / 2, Grid::spacing * 1.5F})
            detours.insert(detours.end(), {box - breadth / 2 - away, box + breadth / 2 + away});
    }
    std::ranges::sort(detours, {}, [&](float across) { return std::pair(std::abs(2 * across - from - to), across); });
    std::erase_if(places, blocked);
    const std::size_t most = places.size() + mostDetours;
    for (auto detour = detours.begin(); detour != detours.end() && places.size() < most; ++detour) {
        if (!blocked(*detour))
            places.push_back(*detour);
    }

    std::ranges::sort(places);
    places.erase(std::unique(places.begin(), places.end()), places.end());
    std::vector<Waypoint> waypoints;
    for (const float across : places) {
        const float bonus = std::ranges::count(own, across) != 0 ? ownLaneCost : 0;
        waypoints.push_back({across, bonus + (isTaken(row, across, source) ? overlapCost : 0)});
    }
    return waypoints;
}

/// Adds to a waypoint's cost that of the best way to it from the row before.
void arrive(Waypoint& waypoint, const std::vector<Waypoint>& before, const Row& row, BoxKey source)
{
    float best = INFINITY;
    for (std::size_t i = 0; i < before.size(); ++i) {
        const float shift = std::abs(before[i].across - waypoint.across);
        float cost = before[i].cost + shift * shiftCost + (shift > 0 ? bendCost : 0);
        for (auto other = row.segments.begin(); other != row.segments.end() && cost < best; ++other) {
            const bool joins = !other->passes && std::abs(other->to - waypoint.across) < Grid::boxHeight / 2;
            if (other->source != source && !joins
                && (other->from - before[i].across) * (other->to - waypoint.across) < 0)
                cost += crossingCost;
        }
        if (cost < best) {
            best = cost;
            waypoint.previous = i;
        }
    }
    waypoint.cost += best;
}

} // namespace

std::vector<float> route(const Drawing& drawing, BoxKey source, const Place& from, const Place& to,
                         std::span<const Hint> hints)
{
    if (to.row == from.row + 1)
        return {};
    std::vector<Row> rows = survey(drawing, from.row + 1, to.row);
    for (const Hint& hint : hints) {
        const int row = drawing.firstRow(hint.band) + hint.row;
        if (row > from.row && row < to.row && (!hint.source || hint.source == source))
            rows[row - from.row - 1].hints.push_back(hint);
    }

    std::vector<std::vector<Waypoint>> ways{{{from.across}}};
    for (const Row& row : rows) {
        auto waypoints = &row == &rows.back()
            ? std::vector<Waypoint>{{to.across}}
            : waypointsIn(row, source, from.across, to.across, drawing.grid().breadth());
        for (Waypoint& waypoint : waypoints)
            arrive(waypoint, ways.back(), row, source);
        ways.push_back(std::move(waypoints));
    }

    std::vector<float> lanes(rows.size() - 1);
    for (std::size_t lane = lanes.size(), at = ways.back().front().previous; lane > 0; --lane) {
        lanes[lane - 1] = ways[lane][at].across;
        at = ways[lane][at].previous;
    }
    return lanes;
}

std::optional<float> freePlace(const Drawing& drawing, int row, float across, float reach)
{
    if (drawing.isLeadRow(row))
        return std::nullopt;
    const Row taken = survey(drawing, row, row).front();
    const float breadth = drawing.grid().breadth();
    const auto isFree = [&](float place) {
        return std::ranges::none_of(taken.boxes,
                                    [&](float box) { return std::abs(box - place) < breadth + Grid::spacing; })
            && std::ranges::none_of(taken.segments, [&](const Segment& line) {
                   return line.passes && std::abs(line.to - place) < breadth / 2 + boxClearance;
               });
    };
    for (int step = 0; static_cast<float>(step) * Grid::spacing <= reach; ++step) {
        const float offset = static_cast<float>(step) * Grid::spacing;
        for (const float place : {across + offset, across - offset}) {
            if (isFree(place))
                return place;
        }
    }
    return std::nullopt;
}

} // namespace fuselens::layout
