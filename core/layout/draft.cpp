#include "core/layout/draft.h"

#include "core/layout/engine.h"

#include <algorithm>
#include <numeric>

namespace fuselens::layout {
namespace {

/// In rows. A link that was a line stays one over a longer way than a new link is given.
constexpr int longestNewLine = 48, longestKeptLine = 400;

/// The members of a band that is laid out afresh, and the problem that they pose.
struct Posed {
    std::vector<BoxKey> members;
    BandProblem problem;
};

std::vector<BoxKey> inFlowOrder(const std::vector<BoxKey>& boxes, const std::vector<Draft::Waiting>& waiting)
{
    std::unordered_map<BoxKey, std::uint32_t> numbers;
    for (const BoxKey key : boxes)
        numbers.emplace(key, numbers.size());
    std::vector<Arc> arcs;
    for (const auto& [link, was] : waiting) {
        if (numbers.contains(link.from) && numbers.contains(link.to))
            arcs.push_back({numbers[link.from], numbers[link.to]});
    }
    std::vector<BoxKey> ordered;
    for (const std::uint32_t number : flowOrder(boxes.size(), arcs))
        ordered.push_back(boxes[number]);
    return ordered;
}

Posed pose(const Drawing& drawing, std::size_t band, const std::vector<BoxKey>& boxes,
           const std::vector<Draft::Waiting>& waiting)
{
    const std::unordered_set<BoxKey> own(boxes.begin(), boxes.end());
    const auto side = [&](BoxKey key) {
        const std::optional<Place> place = own.contains(key) ? std::nullopt : drawing.find(key);
        return place ? place->band <=> band : std::strong_ordering::equal;
    };
    const auto known = [&](BoxKey key) { return own.contains(key) || side(key) != 0; };
    std::vector<Link> lines;
    std::set<std::pair<float, BoxKey>> entries;
    for (const auto& [link, was] : waiting) {
        if (was == Draft::Was::Stub || !known(link.from) || !known(link.to) || side(link.from) > 0 || side(link.to) < 0)
            continue;
        lines.push_back(link);
        if (side(link.from) < 0)
            entries.emplace(drawing.find(link.from)->across, link.from);
    }

    Posed posed{{},
                {static_cast<std::uint32_t>(drawing.grid().breadth()), static_cast<std::uint32_t>(entries.size()),
                 static_cast<std::uint32_t>(boxes.size())}};
    for (const auto& entry : entries) {
        posed.problem.entryOrder.push_back(static_cast<std::uint32_t>(posed.members.size()));
        posed.members.push_back(entry.second);
    }
    std::ranges::copy(inFlowOrder(boxes, waiting), std::back_inserter(posed.members));
    std::unordered_map<BoxKey, std::uint32_t> numbers;
    for (const BoxKey key : posed.members)
        numbers.emplace(key, numbers.size());
    for (const Link& link : lines) {
        if (side(link.to) > 0)
            posed.problem.exits.push_back(numbers[link.from]);
        else if (numbers[link.from] < numbers[link.to])
            posed.problem.arcs.push_back({numbers[link.from], numbers[link.to]});
    }
    posed.problem.tidy();
    return posed;
}

/// The sideways shift that leaves most boxes of a band where they were.
float steadiestShift(const Band& old, const Posed& posed, const BandSolution& solution)
{
    std::vector<float> shifts;
    for (std::size_t member = 0; member < posed.members.size(); ++member) {
        if (const Box* box = old.find(posed.members[member]))
            shifts.push_back(box->across - solution.members[member].across);
    }
    std::ranges::sort(shifts);
    return shifts.empty() ? -solution.members.back().across : shifts[shifts.size() / 2];
}

} // namespace

Band& Draft::edit(std::size_t band)
{
    const auto [copy, fresh] = copies_.try_emplace(band);
    if (fresh) {
        copy->second = {drawing_.sharedBand(band), std::make_shared<Band>(drawing_.band(band))};
        announce(band);
    }
    return *copy->second.band;
}

std::vector<Edge> Draft::takeEdges(std::size_t band, const std::function<bool(const Edge&)>& chosen)
{
    std::vector<Edge> taken;
    std::ranges::copy_if(drawing_.band(band).edges, std::back_inserter(taken), chosen);
    if (!taken.empty())
        std::erase_if(edit(band).edges, chosen);
    std::set<std::pair<BoxKey, BoxKey>> hinted;
    for (const Edge& edge : taken) {
        if (edge.stub)
            --stubsGained_[edge.from];
        if (edge.stub || !hinted.insert({edge.from, edge.to}).second)
            continue;
        for (int row = drawing_.firstRow(band) + edge.startRow(); const float lane : edge.lanes) {
            const std::size_t passed = drawing_.bandAt(++row);
            hints_.push_back({passed, row - drawing_.firstRow(passed), lane, edge.from});
        }
    }
    return taken;
}

void Draft::restore(std::size_t band, Edge edge)
{
    if (edge.stub)
        ++stubsGained_[edge.from];
    Band& edited = edit(band);
    if (!edge.stub)
        edited.reach = std::max(edited.reach, -edge.startRow());
    edited.edges.push_back(std::move(edge));
}

void Draft::removeBox(BoxKey key)
{
    const Place place = *drawing_.find(key);
    std::erase_if(edit(place.band).boxes, [&](const Box& box) { return box.key == key; });
    hints_.push_back({place.band, place.row - drawing_.firstRow(place.band), place.across});
}

void Draft::addBox(BoxKey key, int row, float across)
{
    const std::size_t band = drawing_.bandAt(row);
    edit(band).boxes.push_back({key, row - drawing_.firstRow(band), across});
    announce(band);
}

void Draft::takeUpLinesAt(std::size_t band)
{
    const int last = drawing_.firstRow(band + 1) - 1;
    const auto touches = [&](std::size_t index, const Edge& edge) {
        if (!edge.stub)
            return drawing_.firstRow(index) + edge.startRow() <= last;
        const Box* source = index == band ? drawing_.band(band).find(edge.from) : nullptr;
        return source != nullptr && source->row >= edge.row; // It ran backward, and now may not have to.
    };
    drawing_.forBandsIn(drawing_.firstRow(band), last, [&](std::size_t index) {
        for (const Edge& edge : takeEdges(index, [&](const Edge& each) { return touches(index, each); }))
            waiting_.push_back({edge, Was::Line});
    });
}

void Draft::redoBand(std::size_t band, const std::vector<BoxKey>& newcomers, Job& job)
{
    takeUpLinesAt(band);
    const Band old = drawing_.band(band);
    std::vector<BoxKey> boxes;
    std::ranges::transform(old.boxes, std::back_inserter(boxes), &Box::key);
    boxes.insert(boxes.end(), newcomers.begin(), newcomers.end());
    const Posed posed = pose(drawing_, band, boxes, waiting_);
    const auto solution = job.solver().solve({&posed.problem, 1}, job.progress, job.notice).front();
    const float shift = steadiestShift(old, posed, *solution);

    std::erase_if(hints_, [&](const Hint& hint) { return hint.band == band; });
    Band& edited = edit(band);
    edited.rows = solution->rows;
    edited.lead = 0;
    edited.boxes.clear();
    for (std::size_t member = 0; member < posed.members.size(); ++member) {
        const BoxKey key = posed.members[member];
        const BandSolution::Member& solved = solution->members[member];
        for (int row = solved.row; const float lane : solved.trunk)
            hints_.push_back({band, ++row, lane + shift, key});
        if (const Box* was = old.find(key); member >= posed.problem.entries)
            edited.boxes.push_back({key, solved.row, solved.across + shift, was != nullptr ? was->stubsOut : 0});
    }
    announce(band);
}

void Draft::draw(const Waiting& waiting)
{
    const Place from = *drawing_.find(waiting.link.from), to = *drawing_.find(waiting.link.to);
    const int longest = waiting.was == Was::Line ? longestKeptLine : waiting.was == Was::Absent ? longestNewLine : 1;
    Edge edge{waiting.link, to.row <= from.row || to.row - from.row > longest, to.row - drawing_.firstRow(to.band)};
    if (!edge.stub) {
        edge.start = from.across;
        edge.end = to.across;
        const std::vector<Edge>& drawn = drawing_.band(to.band).edges;
        const auto twin = std::find_if(drawn.rbegin(), drawn.rend(), [&](const Edge& other) {
            return !other.stub && other.from == edge.from && other.to == edge.to;
        });
        edge.lanes = twin != drawn.rend() ? twin->lanes : route(drawing_, edge.from, from, to, hints_);
    }
    restore(to.band, std::move(edge));
}

Patch Draft::finish(const Progress& progress) &&
{
    // Short lines have the least choice, so they go first.
    std::vector<std::pair<int, std::size_t>> order;
    for (const auto& [link, was] : waiting_)
        order.emplace_back(drawing_.find(link.to)->row - drawing_.find(link.from)->row, order.size());
    std::ranges::sort(order);
    for (const auto& [length, index] : order) {
        progress.check();
        draw(waiting_[index]);
    }
    for (const auto& [key, gained] : stubsGained_) {
        if (const std::optional<Place> place = gained != 0 ? drawing_.find(key) : std::nullopt)
            std::ranges::find(edit(place->band).boxes, key, &Box::key)->stubsOut += gained;
    }

    Patch patch;
    for (auto& [index, copy] : copies_) {
        std::ranges::sort(copy.band->edges, {},
                          [](const Edge& edge) { return std::tuple(edge.to, edge.use, edge.value); });
        copy.band->edges.shrink_to_fit();
        copy.band->finish(drawing_.grid());
        announce(index);
        patch.bands.push_back({index, std::move(copy.original), std::move(copy.band)});
    }
    return patch;
}

} // namespace fuselens::layout
