#include "core/diagnosis/accuracy/trial.h"

#include "core/base/wording.h"
#include "core/ir/names.h"
#include "core/ops/array/layout.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::accuracy {

using ops::Array;

Trial::Trial(const Model& before, const Model& after, const eval::Inputs& inputs, Pace& pace)
    : before_(before), after_(after), inputs_(inputs), pace_(pace), feed_(inputs, before.graph(), nullptr, {})
{
}

void Trial::within(const std::function<void()>& job) const
{
    const ops::Context context(before_.graph().dialect(), inputs_.memoryLimit, pace_.progress());
    eval::refusing(job);
}

ops::Arrays Trial::run(const Model& model, const Step& step)
{
    const Graph& graph = model.graph();
    const ops::Context context(graph.dialect(), inputs_.memoryLimit, pace_.progress());
    ops::Arrays outputs;
    eval::refusing([&] {
        eval::Execution execution(graph, feed_);
        std::size_t done = 0;
        const ops::Data data = model.run(execution, [&](NodeId node) {
            pace_.report(done++, graph.nodeCount(Graph::root));
            step(execution, node);
        });
        for (const ops::Datum& datum : data)
            outputs.push_back(datum.isTensor() || datum.isNumber() ? datum.array() : Array::blank(DType::F32, {0}));
    });
    pace_.endRun();
    return outputs;
}

ops::Arrays Trial::runBefore(const Step& step)
{
    return run(before_, [&](eval::Execution& execution, NodeId node) {
        const ValueId value = before_.graph().node(node).result();
        if (before_.partOf(node) == Part::Input && before_.graph().useCount(value) > 0 && !fed_.contains(value)) {
            if (const ops::Datum datum = execution.get(value); datum.isTensor())
                fed_.emplace(value, ops::copyOf(datum.tensor()));
        }
        step(execution, node);
    });
}

ValueId Trial::counterpartOf(NodeId input) const
{
    const std::vector<NodeId>& earlier = before_.inputs();
    const std::vector<NodeId>& later = after_.inputs();
    auto found = std::ranges::find(earlier, nameOf(after_.graph(), input),
                                   [&](NodeId node) { return nameOf(before_.graph(), node); });
    if (found == earlier.end() && earlier.size() == later.size())
        found = earlier.begin() + (std::ranges::find(later, input) - later.begin());
    return found != earlier.end() ? before_.graph().node(*found).result() : ValueId();
}

ops::Arrays Trial::runAfter(const Step& step)
{
    feed_.turnTo(after_.graph());
    return run(after_, [&](eval::Execution& execution, NodeId node) {
        const auto fed = after_.partOf(node) == Part::Input ? fed_.find(counterpartOf(node)) : fed_.end();
        if (fed != fed_.end()) {
            // A model that was converted whole takes narrower floats.
            const ValueId value = after_.graph().node(node).result();
            const DType declared = after_.graph().value(value).type.dtype;
            const bool converts = isFloat(declared) && isFloat(fed->second.dtype());
            execution.set(value, ops::copyOf(converts ? ops::cast(fed->second, declared) : fed->second));
        }
        step(execution, node);
    });
}

Array Trial::computeBefore(const std::vector<NodeId>& nodes, const std::map<ValueId, Array>& given, ValueId result)
{
    const ops::Context context(before_.graph().dialect(), inputs_.memoryLimit, pace_.progress());
    eval::Execution execution(before_.graph(), feed_);
    for (const auto& [value, array] : given)
        execution.set(value, ops::copyOf(array));
    for (const NodeId node : nodes)
        execution.execute(node);
    return execution.get(result).array();
}

void accumulate(std::vector<Loss>& losses, const ops::Arrays& expected, const ops::Arrays& actual)
{
    if (expected.size() != actual.size())
        throw Error(
            fmt::format("the first graph has {} and the second {}", counted(expected.size(), "output"), actual.size()));
    losses.resize(expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i) {
        if (expected[i].dims() != actual[i].dims())
            throw Error(fmt::format("output {} has the shape {} in the first graph and {} in the second", i,
                                    toString(expected[i].dims()), toString(actual[i].dims())));
        accumulate(losses[i], expected[i], actual[i]);
    }
}

std::optional<Array> realsOf(const ops::Datum& datum, const std::optional<Grid>& grid)
{
    if (datum.isTensor() && isInteger(datum.tensor().dtype()) && grid)
        return grid->realsOf(datum.tensor());
    return datum.isTensor() && isFloat(datum.tensor().dtype()) ? std::optional(datum.tensor()) : std::nullopt;
}

Array storedLike(const Array& model, const Array& reals, const std::optional<Grid>& grid)
{
    const Array shaped = ops::reshape(reals, model.dims());
    return ops::cast(grid && isInteger(model.dtype()) ? grid->levelsOf(shaped) : shaped, model.dtype());
}

} // namespace fuselens::accuracy
