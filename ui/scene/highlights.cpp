#include "ui/scene/highlights.h"

#include "ui/scene/captions.h"
#include "ui/scene/shapes.h"

namespace fuselens::ui {
namespace {

constexpr qsizetype mostNotes = 4;
constexpr std::size_t mostSampled = 600, mostLoops = 64;

/// The boxes of some nodes. A parameter that comes or goes only changes the box that it is inlined in.
std::vector<BoxKey> ownBoxes(const Scene& scene, std::vector<NodeId> nodes)
{
    std::erase_if(nodes, [&](NodeId node) { return !scene.diagram().boxOf(node); });
    return scene.boxesShowing(nodes);
}

void noteLoopsInto(Scene& scene, BoxKey key)
{
    if (scene.loops.size() >= mostLoops)
        return;
    for (const layout::Edge* edge : scene.edgesInto(key, true, mostLoops)) {
        const auto from = scene.drawing.find(edge->from), to = scene.drawing.find(key);
        if (from && to && from->row >= to->row && std::ranges::count(scene.loops, layout::Link(*edge)) == 0)
            scene.loops.push_back(*edge);
    }
}

} // namespace

void highlightConsumed(Scene& scene, const Step& step)
{
    scene.stepBoxes = ownBoxes(scene, step.consumed);
    for (const BoxKey key : scene.stepBoxes)
        scene.states[key].consumed = true;
    scene.hull = hullAround(scene, scene.stepBoxes);
    for (const Mark& mark : step.marks) {
        if (const BoxKey key = scene.diagram().boxOf(mark.node))
            scene.states[key].mark = displayed(mark.label);
    }
}

void highlightProduced(Scene& scene, const Step& step)
{
    scene.stepBoxes = ownBoxes(scene, step.produced);
    for (const BoxKey key : scene.stepBoxes)
        scene.states[key].produced = true;
    const std::vector<BoxKey> changed = scene.boxesShowing(step.changed);
    for (const BoxKey key : changed)
        scene.states[key].changed = !scene.states[key].produced;
    if (scene.stepBoxes.empty())
        scene.stepBoxes = changed;
}

void highlightErrors(Scene& scene, const std::vector<lint::Finding>& findings)
{
    const layout::Diagram diagram = scene.diagram();
    for (const lint::Finding& finding : findings) {
        const BoxKey key = finding.isError() ? diagram.boxShowing(finding.node) : BoxKey();
        if (!key)
            continue;
        BoxState& state = scene.states[key];
        if (++state.errors <= mostNotes)
            state.notes << "Error: " + displayed(finding.message);
        const std::vector<ValueId>& operands = scene.graph.node(finding.node).operands;
        if (finding.slot && *finding.slot < operands.size()) {
            scene.guiltyEdges.emplace(diagram.sourceOf(operands[*finding.slot]),
                                      diagram.boxReading({finding.node, *finding.slot}));
        } else {
            for (const NodeId related : finding.related)
                scene.guiltyEdges.emplace(diagram.boxOf(related), key);
        }
        for (const NodeId node : finding.related)
            noteLoopsInto(scene, diagram.boxOf(node));
        noteLoopsInto(scene, key);
    }
}

void sampleRemarks(Scene& scene)
{
    const std::vector<RemarkIndex::Entry>& all = scene.remarks->all;
    for (std::size_t i = 0; i < all.size(); i += all.size() / mostSampled + 1) {
        if (!scene.holds(all[i]))
            continue;
        if (const auto place = scene.drawing.find(BoxKey::of(all[i].remark->nodes.front())))
            scene.notFusedRows.push_back(place->row);
    }
}

} // namespace fuselens::ui
