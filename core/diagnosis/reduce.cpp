#include "core/diagnosis/reduce.h"

#include "core/diagnosis/dump_cutter.h"
#include "core/diagnosis/slice.h"
#include "core/ir/traversal.h"
#include "core/judge/witness.h"
#include "core/sources/stages.h"
#include "core/trace/cursor.h"

#include <algorithm>

namespace fuselens::trace {

namespace {

using Fault = BadStep::Fault;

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
            if (!cutDumps())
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
        JudgingOptions judging{.effort = original.judging.effort, .strict = original.judging.strict};
        if (!bad_.isInput()) {
            const std::string& id = trace_->runs()[bad_.span.run].stage.id;
            judging.tolerance = original.judging.toleranceOf(id);
            identify(stages);
            for (const auto& [stage, finding] : original.judging.accepted) {
                if (stage == id && !stages.empty())
                    judging.accepted.emplace(stages.front().id, finding);
            }
        }
        return std::make_shared<const Trace>(
            Pipeline{.input = std::make_shared<const Graph>(input),
                     .stages = std::move(stages),
                     .passOptions = original.passOptions,
                     .lintOptions = original.lintOptions,
                     .inputs = std::move(inputs),
                     .declarations = {.definitions = original.declarations.definitions},
                     .judging = std::move(judging)},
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
        eval::Inputs inputs = inputsShowing(best_.bad, best_.trace->pipeline().inputs);
        if (!activations_)
            activations_.emplace(graph, state.types, inputs, progress_);

        Slice slice;
        const auto isBorder = [&](ValueId value) { return canCutAt(graph, state.types, value); };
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

    bool cutDumps()
    {
        const eval::Inputs shown = inputsShowing(bad_, trace_->pipeline().inputs);
        std::optional<Activations> activations;
        for (DumpCutter::Cut& part : DumpCutter(before_, after_, bad_).cuts()) {
            auto& [old, now] = part.slices;
            eval::Inputs inputs = shown;
            if (!activations && !part.borders.empty())
                activations.emplace(before_.graph, before_.types, shown, progress_);
            if (activations)
                addInputs(std::move(part.borders), *activations, old, inputs);
            now.inputs = old.inputs;
            if (attempt(cut(before_.graph, before_.types, old), {dumpOf(cut(after_.graph, after_.types, now))},
                        std::move(inputs)))
                return true;
        }
        return false;
    }

    std::shared_ptr<const Trace> trace_;
    const BadStep& bad_;
    const Progress& progress_;
    State before_, after_;
    Reduction best_;
    std::optional<Activations> activations_; ///< Of the best input so far.
};

} // namespace

eval::Inputs inputsShowing(const BadStep& bad, eval::Inputs given)
{
    if (const auto& witness = bad.values.witness; witness && witness->isForWholeGraph) {
        for (const auto& [name, tensor] : witness->inputs.tensors)
            given.tensors.insert_or_assign(name, tensor);
    }
    return given;
}

bool isSameFailure(const BadStep& a, const BadStep& b)
{
    if (a.fault != b.fault || a.rule != b.rule || a.isInput() != b.isInput())
        return false;
    // Wrong numbers are not the same failure as a graph that raises or gives another type, nor as a caveat.
    const auto showsNumbers = [](const BadStep& bad) {
        return !bad.values.witness || !bad.values.witness->rows.empty();
    };
    if (a.values.caveat != b.values.caveat || showsNumbers(a) != showsNumbers(b))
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
