#include "ui/scene/scene.h"

#include "core/ir/traversal.h"

namespace fuselens::ui {

bool RemarkIndex::covers(const trace::Trace& trace) const
{
    auto list = lists.begin();
    for (const trace::StageRun& run : trace.runs()) {
        if (!run.remarks.empty() && (list == lists.end() || list++->data() != run.remarks.data()))
            return false;
    }
    return list == lists.end();
}

RemarkIndex::RemarkIndex(const trace::Trace& trace)
{
    for (const trace::StageRun& run : trace.runs()) {
        if (!run.remarks.empty())
            lists.push_back(run.remarks);
        for (const trace::NotedRemark& noted : run.remarks) {
            all.push_back({&noted.remark, std::min(run.begin + 1, run.end)});
            for (const NodeId node : noted.remark.nodes)
                byNode.add(node, all.back());
        }
    }
}

const BoxState& Scene::stateOf(BoxKey key) const
{
    static const BoxState plain;
    const auto found = states.find(key);
    return found != states.end() ? found->second : plain;
}

bool Scene::holds(const RemarkIndex::Entry& entry) const
{
    const std::vector<NodeId>& nodes = entry.remark->nodes;
    const auto stays = [&](NodeId node) { return graph.contains(node) && graph.blockOf(node) == block; };
    return entry.since <= remarksAsOf && !nodes.empty() && std::ranges::all_of(nodes, stays);
}

std::vector<const Remark*> Scene::remarksOn(BoxKey key) const
{
    std::vector<const Remark*> found;
    if (!remarks)
        return found;
    remarks->byNode.visit(key.node(), [&](const RemarkIndex::Entry& entry) {
        if (holds(entry))
            found.push_back(entry.remark);
        return found.size() < 8;
    });
    return found;
}

const Type& Scene::typeOf(ValueId value) const
{
    const Type& inferred = types.of(value);
    return inferred.isKnown() || !graph.contains(value) ? inferred : graph.value(value).type;
}

QRectF Scene::rectOf(BoxKey key) const
{
    const std::optional<layout::Place> place = drawing.find(key);
    return place ? toQt(drawing.rect(*place)) : QRectF();
}

QRectF Scene::rectOf(const std::vector<BoxKey>& keys) const
{
    QRectF all;
    for (const BoxKey key : keys)
        all |= rectOf(key);
    return all;
}

QRectF Scene::bounds() const
{
    const double more = frames.empty() ? 0 : 24;
    return toQt(drawing.bounds()).adjusted(-44 - more, -36 - more, 44 + more, 36);
}

std::pair<int, int> Scene::rowsIn(const QRectF& area) const
{
    const layout::Grid& grid = drawing.grid();
    const auto rowAt = [&](double along) {
        return static_cast<int>(std::clamp(std::floor(along / grid.pitch()), -1.0, drawing.rowCount() + 0.0));
    };
    return grid.topDown() ? std::pair(rowAt(area.top()), rowAt(area.bottom()) + 1)
                          : std::pair(rowAt(area.left()), rowAt(area.right()) + 1);
}

std::vector<BoxKey> Scene::boxesIn(const QRectF& area) const
{
    std::vector<BoxKey> keys;
    const auto [first, last] = rowsIn(area);
    drawing.forBandsIn(first, last, [&](std::size_t band) {
        for (const layout::Box& box : drawing.band(band).boxes) {
            if (toQt(drawing.rect(band, box)).intersects(area))
                keys.push_back(box.key);
        }
    });
    return keys;
}

std::vector<BoxKey> Scene::boxesShowing(const std::vector<NodeId>& nodes) const
{
    std::vector<BoxKey> keys;
    std::unordered_set<BoxKey> seen;
    for (const NodeId node : nodes) {
        if (const BoxKey key = diagram().boxShowing(node); key && seen.insert(key).second)
            keys.push_back(key);
    }
    return keys;
}

std::vector<const layout::Edge*> Scene::edgesInto(BoxKey key, bool stubsOnly, std::size_t most) const
{
    std::vector<const layout::Edge*> edges;
    const std::optional<layout::Place> place = drawing.find(key);
    if (!place)
        return edges;
    for (const layout::Edge& edge : drawing.band(place->band).edges) {
        if (edge.to == key && (edge.stub || !stubsOnly))
            edges.push_back(&edge);
        if (edges.size() == most)
            break;
    }
    return edges;
}

std::vector<const layout::Edge*> Scene::edgesOutOf(BoxKey key, bool stubsOnly, std::size_t most) const
{
    std::vector<const layout::Edge*> edges;
    std::set<std::size_t> searched;
    const auto search = [&](std::size_t band) {
        if (!searched.insert(band).second)
            return;
        for (const layout::Edge& edge : drawing.band(band).edges) {
            if (edge.from == key && (edge.stub || !stubsOnly))
                edges.push_back(&edge);
            if (edges.size() == most)
                break;
        }
    };
    if (key.isGroup()) {
        for (std::size_t band = 0; band < drawing.bandCount() && edges.size() < most; ++band)
            search(band);
        return edges;
    }
    if (key.isOutput() || (key.node() && !graph.contains(key.node())))
        return edges;
    for (const ValueId value : key.node() ? graph.node(key.node()).results : std::vector{key.value()}) {
        for (auto use = graph.uses(value).begin(); use != graph.uses(value).end() && edges.size() < most; ++use) {
            if (const std::optional<layout::Place> place = drawing.find(diagram().boxReading(*use)))
                search(place->band);
        }
    }
    return edges;
}

} // namespace fuselens::ui
