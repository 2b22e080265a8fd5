#include "ui/canvas/alignment.h"

#include "core/trace/pass_summary.h"
#include "ui/scene/highlights.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens::ui {

namespace {

/// What the smallest pane shows at a readable scale.
constexpr QSizeF surelySeen(560, 520);

/// A stage's Steps as one, without Edits.
Step asOneStep(const trace::Trace& trace, const trace::StageRun& run, const Graph& before, const Graph& after)
{
    Step whole;
    std::unordered_set<NodeId> seen;
    for (std::size_t index = run.begin; index < run.end; ++index) {
        const Step& step = trace.step(index);
        if (isQuiet(run.stage, step))
            continue;
        for (const std::vector<NodeId>* nodes : {&step.consumed, &step.produced, &step.changed}) {
            for (const NodeId id : *nodes) {
                if (!seen.insert(id).second)
                    continue;
                const bool stays = before.contains(id) && after.contains(id) && before.blockOf(id) == after.blockOf(id);
                if (stays)
                    whole.changed.push_back(id);
                if (!stays && before.contains(id))
                    whole.consumed.push_back(id);
                if (!stays && after.contains(id))
                    whole.produced.push_back(id);
            }
        }
    }
    return whole;
}

/// Without the marks of the one Step that led to it.
std::shared_ptr<Scene> unmarked(const Scene& scene)
{
    auto copy = std::make_shared<Scene>(scene);
    copy->stepBoxes.clear();
    for (auto& [key, state] : copy->states)
        state.produced = state.changed = false;
    return copy;
}

} // namespace

Scenes scenesOfStage(SceneMaker& maker, SceneRequest request, std::size_t stage, const Progress& progress)
{
    const trace::StageRun& run = request.cursor.trace().runs()[stage];
    const std::size_t compactedAt = request.options.compactedAt;
    request.afterOnly = true;
    request.followStep = false;
    request.options.compactedAt = run.end;
    Scenes scenes = maker.make(request, progress);

    request.cursor.seek(run.begin);
    request.options = scenes.options;
    request.options.compactedAt = run.begin;
    request.reveal = request.collapseAround = {};
    const Scenes earlier = maker.make(request, progress);
    scenes.options.compactedAt = compactedAt;
    if (!scenes.after || !earlier.after || earlier.options.block != scenes.options.block)
        return scenes;

    const std::shared_ptr<Scene> before = unmarked(*earlier.after), after = unmarked(*scenes.after);
    const Step whole = asOneStep(*scenes.trace, run, before->graph, after->graph);
    highlightConsumed(*before, whole);
    highlightProduced(*after, whole);
    // One hull round all of a pass would say nothing.
    before->hull = {};
    scenes.before = before;
    scenes.after = after;
    return scenes;
}

void bringTogether(Scenes& scenes)
{
    if (!scenes.before || !scenes.after)
        return;
    const Scene &before = *scenes.before, &after = *scenes.after;
    const Step& step = scenes.trace->step(scenes.position - 1);
    const auto lastOf = [](const Scene& scene, const std::vector<BoxKey>& keys) {
        return keys.empty() ? QRectF() : scene.rectOf(keys.back());
    };
    const auto operandsIn = [](const Scene& scene, const Graph& graph, const std::vector<NodeId>& nodes) {
        std::vector<NodeId> producers;
        for (const NodeId id : nodes) {
            for (const ValueId operand : graph.node(id).operands) {
                if (const NodeId producer = graph.producer(operand); producer && scene.graph.contains(producer))
                    producers.push_back(producer);
            }
        }
        return scene.boxesShowing(producers);
    };
    QRectF was = lastOf(before, before.stepBoxes), is = lastOf(after, after.stepBoxes);
    if (was.isNull())
        was = lastOf(before,
                     step.changed.empty() ? operandsIn(before, after.graph, step.produced)
                                          : before.boxesShowing(step.changed));
    if (is.isNull())
        is = lastOf(after, operandsIn(after, before.graph, step.consumed));
    if (was.isNull() || is.isNull())
        return;
    const QPointF apart = is.center() - was.center() - scenes.beforeShift;
    const QRectF all = scenes.stepArea() | is | was.translated(scenes.beforeShift);
    const bool fits = all.width() <= surelySeen.width() && all.height() <= surelySeen.height();
    if (!fits && (std::abs(apart.x()) > surelySeen.width() / 4 || std::abs(apart.y()) > surelySeen.height() / 3))
        scenes.beforeShift += apart;
}

Alignment::Alignment(const Scene& before, const Scene& after) : topDown_(after.drawing.grid().topDown())
{
    std::vector<Tie> all;
    for (const BoxKey key : after.boxesIn(after.bounds())) {
        QRectF was = key.isGroup() && before.folding != after.folding ? QRectF() : before.rectOf(key);
        // A fused node stands where the last of its members did.
        if (was.isNull() && key.node())
            was = before.rectOf(
                before.diagram().boxShowing(before.graph.producer(after.graph.node(key.node()).result())));
        if (!was.isNull())
            all.push_back({was.center(), after.rectOf(key).center()});
    }
    std::ranges::sort(all, {}, [&](const Tie& tie) { return along(tie.after); });
    // From the end, where a node that has moved far is the rarer.
    for (auto tie = all.rbegin(); tie != all.rend(); ++tie) {
        if (ties_.empty()
            || (along(tie->after) < along(ties_.back().after) && along(tie->before) < along(ties_.back().before)))
            ties_.push_back(*tie);
    }
    std::ranges::reverse(ties_);
}

QPointF Alignment::shiftBy(QPointF Tie::* side, QPointF point) const
{
    if (ties_.empty())
        return {};
    const auto next =
        std::ranges::lower_bound(ties_, along(point), {}, [&](const Tie& tie) { return along(tie.*side); });
    const Tie& to = next == ties_.end() ? ties_.back() : *next;
    const Tie& from = next == ties_.begin() ? to : *std::prev(next);
    const double way = along(to.*side) - along(from.*side);
    const double share = way > 0 ? (along(point) - along(from.*side)) / way : 0;
    return (from.after - from.before) * (1 - share) + (to.after - to.before) * share;
}

QPointF Alignment::shiftAt(QPointF after) const
{
    return shiftBy(&Tie::after, after);
}

QPointF Alignment::shiftOf(QPointF before) const
{
    return shiftBy(&Tie::before, before);
}

} // namespace fuselens::ui
