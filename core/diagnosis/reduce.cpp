#include "core/diagnosis/reduce.h"

#include "core/diagnosis/slice.h"
#include "core/ir/traversal.h"
#include "core/sources/stages.h"
#include "core/trace/cursor.h"

#include <algorithm>

namespace fuselens::trace {

namespace {

using Fault = BadStep::Fault;

/// Keeps `roots` and all that they read, as far up as the values that `isBorder` accepts, which it returns.
std::vector<ValueId> keepCone(const Graph& graph, std::vector<NodeId> roots,
                              const std::function<bool(ValueId)>& isBorder, Slice& slice)
{
    std::vector<ValueId> borders;
    while (!roots.empty()) {
        const NodeId id = ancestorIn(graph, Graph::root, roots.back());
        roots.pop_back();
        if (!id || id == graph.output() || !slice.nodes.insert(id).second)
            continue;
        for (const ValueId value : readsOf(graph, id)) {
            const NodeId producer = graph.producer(value);
            if (producer && graph.node(producer).kind == NodeKind::Call && isBorder(value))
                borders.push_back(value);
            else if (producer)
                roots.push_back(producer);
        }
    }
    std::erase_if(borders, [&](ValueId value) { return slice.nodes.contains(graph.producer(value)); });
    return borders;
}

void addInputs(std::vector<ValueId> borders, const Activations& activations, Slice& slice, eval::Inputs& inputs)
{
    std::ranges::sort(borders);
    borders.erase(std::unique(borders.begin(), borders.end()), borders.end());
    for (const ValueId value : borders)
        slice.inputs.push_back(activations.inputFor(value, inputs));
}

std::vector<NodeId> callsOf(const Graph& graph)
{
    std::vector<NodeId> calls = graph.nodes().toVector();
    std::erase_if(calls, [&](NodeId id) { return graph.node(id).kind != NodeKind::Call; });
    return calls;
}

class Reducer {
public:
    Reducer(const std::shared_ptr<const Trace>& trace, const BadStep& bad, const Progress& progress)
        : trace_(trace), bad_(bad), progress_(progress)
    {
    }

    Reduction run() &&
    {
        const Pipeline& pipeline = trace_->pipeline();
        if (bad_.isInput()) {
            best_.original = trace_->input().graph;
            keepUnreduced(best_.original, {});
            shrinkInput({});
            return std::move(best_);
        }
        const StageRun& run = trace_->runs()[bad_.span.run];
        if (!run.stage.traits().repeatable) {
            before_ = Cursor(trace_, bad_.span.begin).after();
            after_ = Cursor(trace_, bad_.span.end).after();
            best_.original = before_.graph;
            if (!cutDumps(true) && !cutDumps(false))
                keepUnreduced(before_.graph, {dumpOf(after_.graph)});
            return std::move(best_);
        }
        best_.original = Cursor(trace_, run.begin).after().graph;
        // A pass that does not fail the second time leaves only the two graphs to show.
        if (attempt(best_.original, {run.stage}, pipeline.inputs))
            shrinkInput({run.stage});
        else
            keepUnreduced(best_.original, {dumpOf(Cursor(trace_, bad_.span.end).after().graph)});
        return std::move(best_);
    }

private:
    Stage dumpOf(const Graph& graph) const { return dumpStage(bad_.span.pass, std::make_shared<const Graph>(graph)); }

    std::shared_ptr<const Trace> runOn(const Graph& input, std::vector<Stage> stages, eval::Inputs inputs) const
    {
        const Pipeline& original = trace_->pipeline();
        return std::make_shared<const Trace>(Pipeline{.input = std::make_shared<const Graph>(input),
                                                      .stages = std::move(stages),
                                                      .passOptions = original.passOptions,
                                                      .lintOptions = original.lintOptions,
                                                      .inputs = std::move(inputs)},
                                             progress_);
    }

    void keepUnreduced(const Graph& input, std::vector<Stage> stages)
    {
        best_.trace = runOn(input, std::move(stages), trace_->pipeline().inputs);
        best_.bad = bisect(best_.trace, progress_).firstBad.value_or(bad_);
    }

    /// Makes this the best pipeline so far if it fails in the same way.
    bool attempt(const Graph& input, std::vector<Stage> stages, eval::Inputs inputs)
    {
        ++best_.trials;
        auto trace = runOn(input, std::move(stages), std::move(inputs));
        // A cut that breaks the graph proves nothing of the pass.
        if (!bad_.isInput() && trace->verdict(0).errors > trace_->verdict(bad_.span.begin).errors)
            return false;
        std::optional<BadStep> bad = bisect(trace, progress_).firstBad;
        if (!bad || !isSameFailure(*bad, bad_))
            return false;
        best_.trace = std::move(trace);
        best_.bad = std::move(*bad);
        return true;
    }

    /// Tries the best input so far with only these calls. The results that the others read become outputs.
    bool attemptWith(const std::vector<NodeId>& calls, const std::vector<Stage>& stages)
    {
        const State state = best_.trace->input();
        const Graph& graph = state.graph;
        if (!activations_)
            activations_.emplace(graph, state.types, best_.trace->pipeline().inputs, progress_);

        Slice slice;
        const auto isBorder = [&](ValueId value) { return canCutAt(graph, state.types, value); };
        eval::Inputs inputs = best_.trace->pipeline().inputs;
        addInputs(keepCone(graph, calls, isBorder, slice), *activations_, slice, inputs);
        std::size_t kept = 0;
        const std::vector<NodeId> all = callsOf(graph);
        for (const NodeId id : all) {
            if (!slice.nodes.contains(id))
                continue;
            ++kept;
            for (const ValueId result : graph.node(id).results) {
                const auto escapes = [&](Use use) {
                    return !slice.nodes.contains(ancestorIn(graph, Graph::root, use.user));
                };
                if (isBorder(result) && std::ranges::any_of(graph.uses(result).toVector(), escapes))
                    slice.outputs.push_back(result);
            }
        }
        if (kept == all.size() || slice.outputs.empty()
            || !attempt(cut(graph, state.types, slice), stages, std::move(inputs)))
            return false;
        activations_.reset();
        return true;
    }

    /// Delta debugging on the calls in program order, after a first guess at the neighbourhood of the fault.
    void shrinkInput(const std::vector<Stage>& stages)
    {
        const std::size_t total = callsOf(best_.trace->input().graph).size();
        attemptNearFault(stages);
        std::vector<NodeId> calls = callsOf(best_.trace->input().graph);
        for (std::size_t chunk = (calls.size() + 1) / 2; chunk > 0 && calls.size() > 1;) {
            bool shrank = false;
            for (std::size_t end = calls.size(); end > 0 && calls.size() > 1;) {
                progress_.report(total - calls.size(), total);
                const std::size_t begin = end - std::min(end, chunk);
                std::vector<NodeId> rest = calls;
                rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(begin),
                           rest.begin() + static_cast<std::ptrdiff_t>(end));
                if (attemptWith(rest, stages)) {
                    calls = callsOf(best_.trace->input().graph);
                    shrank = true;
                }
                end = std::min(begin, calls.size());
            }
            chunk = chunk == 1 && shrank ? 1 : std::min(chunk / 2, (calls.size() + 1) / 2);
        }
    }

    /// Most faults need only the nodes of the guilty Step and their neighbours, which spares many runs of a slow pass.
    void attemptNearFault(const std::vector<Stage>& stages)
    {
        const Graph graph = best_.trace->input().graph;
        std::vector<NodeId> guilty{best_.bad.node.node};
        if (const std::size_t position = best_.bad.node.position; position > 0) {
            const Step& step = best_.trace->step(position - 1);
            guilty.insert(guilty.end(), step.consumed.begin(), step.consumed.end());
            guilty.insert(guilty.end(), step.changed.begin(), step.changed.end());
        }
        std::vector<NodeId> near;
        for (const NodeId id : guilty) {
            if (!id || !graph.contains(id))
                continue;
            near.push_back(id);
            for (const ValueId value : graph.node(id).operands)
                near.push_back(graph.producer(value));
            const std::vector<NodeId> users = usersOf(graph, id);
            near.insert(near.end(), users.begin(), users.end());
        }
        std::erase(near, NodeId());
        attemptWith(near, stages);
    }

    /// Keeps what leads to the fault in both graphs; if `tightly`, only as far up as the values that they agree on.
    bool cutDumps(bool tightly)
    {
        const Graph& before = before_.graph;
        const Graph& after = after_.graph;
        std::unordered_set<NodeId> involved(bad_.related.begin(), bad_.related.end());
        for (const NodeAt& suspect : bad_.suspects)
            involved.insert(suspect.node);
        const auto isBorder = [&](ValueId value) {
            if (!tightly || !before.producer(value) || !after.producer(value)
                || !canCutAt(before, before_.types, value))
                return false;
            if (bad_.fault == Fault::Numeric)
                return bad_.divergence.isSame(value) && bad_.divergence.errors.at(value).counterpart == value;
            return !involved.contains(after.producer(value))
                && !contradicts(before_.types.of(value), after_.types.of(value));
        };

        Slice old;
        Slice now;
        chooseOutputs(old.outputs, now.outputs);
        const auto producers = [](const Graph& graph, const std::vector<ValueId>& values) {
            std::vector<NodeId> nodes;
            for (const ValueId value : values) {
                if (graph.producer(value))
                    nodes.push_back(graph.producer(value));
            }
            return nodes;
        };
        std::vector<NodeId> roots = producers(after, now.outputs);
        if (bad_.node.node)
            roots.push_back(bad_.node.node);
        std::vector<ValueId> borders = keepCone(after, roots, isBorder, now);
        const std::vector<ValueId> more = keepCone(before, producers(before, old.outputs), isBorder, old);
        borders.insert(borders.end(), more.begin(), more.end());

        // Both graphs take the same inputs, in the same order.
        for (const NodeId id : inputsOf(before)) {
            if (after.contains(id) && (old.nodes.contains(id) || now.nodes.contains(id))) {
                old.nodes.insert(id);
                now.nodes.insert(id);
            }
        }
        eval::Inputs inputs = trace_->pipeline().inputs;
        addInputs(std::move(borders), Activations(before, before_.types, inputs, progress_), old, inputs);
        now.inputs = old.inputs;
        return attempt(cut(before, before_.types, old), {dumpOf(cut(after, after_.types, now))}, std::move(inputs));
    }

    /// The first diverging value and its counterpart; else the nearest values below the fault that both graphs have.
    void chooseOutputs(std::vector<ValueId>& old, std::vector<ValueId>& now) const
    {
        const Graph& before = before_.graph;
        const Graph& after = after_.graph;
        std::vector<NodeId> below;
        if (bad_.node.node)
            below.push_back(ancestorIn(after, Graph::root, bad_.node.node));
        std::unordered_set<NodeId> seen(below.begin(), below.end());
        for (std::size_t i = 0; i < below.size(); ++i) {
            for (const ValueId result : after.node(below[i]).results) {
                const auto error = bad_.divergence.errors.find(result);
                const bool differs = error != bad_.divergence.errors.end() && error->second.comparison.different();
                const bool isShared = before.producer(result) && !before.parent(before.producer(result));
                if (bad_.fault == Fault::Numeric ? differs : isShared) {
                    old = {differs ? error->second.counterpart : result};
                    now = {result};
                    return;
                }
            }
            for (const NodeId user : usersOf(after, below[i])) {
                if (const NodeId outer = ancestorIn(after, Graph::root, user); seen.insert(outer).second)
                    below.push_back(outer);
            }
        }
        if (before.output() && after.output()) {
            old = before.node(before.output()).operands;
            now = after.node(after.output()).operands;
        }
    }

    std::shared_ptr<const Trace> trace_;
    const BadStep& bad_;
    const Progress& progress_;
    State before_, after_;
    Reduction best_;
    std::optional<Activations> activations_; ///< Of the best input so far.
};

} // namespace

bool isSameFailure(const BadStep& a, const BadStep& b)
{
    if (a.fault != b.fault || a.rule != b.rule || a.isInput() != b.isInput())
        return false;
    // Two crashes are alike if they end in the same way and name the same kind of exception, whatever its details.
    const auto gist = [](std::string_view message) {
        const std::string_view last = message.substr(message.rfind('\n') + 1);
        return std::pair(message.substr(0, message.find_first_of(":\n")),
                         last.substr(0, last.find_first_of(":/0123456789")));
    };
    return a.fault != Fault::Crash || gist(a.message) == gist(b.message);
}

Reduction reduce(const std::shared_ptr<const Trace>& trace, const BadStep& bad, const Progress& progress)
{
    return Reducer(trace, bad, progress).run();
}

} // namespace fuselens::trace
