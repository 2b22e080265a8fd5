#include "core/diagnosis/accuracy/observations.h"

#include "core/ops/array/cellwise.h"
#include "core/ops/array/layout.h"
#include "core/ops/array/reduce.h"

#include <algorithm>
#include <cmath>

namespace fuselens::accuracy {

using ops::Array;
using ops::Datum;

namespace {

void noteWeight(const Model& model, eval::Execution& execution, NodeId node,
                std::unordered_map<NodeId, std::pair<ValueId, Sketch>>& weights)
{
    constexpr std::int64_t fewestElements = 16;
    std::pair<ValueId, Array> largest;
    for (const ValueId operand : model.graph().node(node).operands) {
        const Datum datum = model.isActivation(operand) ? Datum() : execution.get(operand);
        if (datum.isTensor() && datum.tensor().hasNumbers()
            && datum.tensor().count().number()
                >= (largest.first ? largest.second.count().number() + 1 : fewestElements))
            largest = {operand, datum.tensor()};
    }
    if (largest.first)
        weights.emplace(node, std::pair(largest.first, Sketch(largest.second)));
}

/// An argument that is one number, as a literal or as a tensor.
std::optional<double> scalarOf(eval::Execution& execution, const ops::Call& call, std::string_view name)
{
    if (!call.operand(name))
        return call.number(name);
    const Datum datum = execution.get(call.operand(name));
    const bool isOne = datum.isNumber() || (datum.isTensor() && datum.tensor().count().is(1));
    return isOne ? std::optional(datum.array().reals().front()) : std::nullopt;
}

} // namespace

Observer::Observer(const Model& before, const Model& after, Trial& trial, Observations& seen, TensorStore& errors,
                   std::size_t memoryLimit, bool isFirst)
    : before_(before), after_(after), trial_(trial), seen_(seen), errors_(errors), activations_(memoryLimit),
      isFirst_(isFirst)
{
}

ops::Arrays Observer::runReference()
{
    return trial_.runBefore([&](eval::Execution& execution, NodeId node) {
        execution.execute(node);
        if (isFirst_ && before_.computes(node))
            noteWeight(before_, execution, node, seen_.weightsBefore);
        for (const ValueId value : before_.graph().node(node).results) {
            if (!before_.isActivation(value) || !execution.holds(value))
                continue;
            if (const std::optional<Array> reals = realsOf(execution.get(value), {})) {
                seen_.expected[value].widen(Sketch(*reals));
                activations_.put(value.index, *reals);
            }
        }
    });
}

std::optional<std::pair<Array, Array>> Observer::numbersOf(eval::Execution& execution, ValueId value) const
{
    const auto found = seen_.pairing.byAfter.find(value);
    if (found == seen_.pairing.byAfter.end() || !execution.holds(value))
        return std::nullopt;
    const Pair& pair = seen_.pairing.pairs[found->second];
    const std::optional<Array> actual = realsOf(execution.get(value), pair.grid);
    if (!actual || !activations_.holds(pair.before.index))
        return std::nullopt;
    const Array expected = activations_.get(pair.before.index);
    return expected.count() == actual->count() ? std::optional(std::pair(expected, *actual)) : std::nullopt;
}

void Observer::executeOnExactOperands(eval::Execution& execution, NodeId node)
{
    std::map<ValueId, Datum> own;
    std::map<ValueId, Array> exact;
    DType overflowed = DType::Unknown;
    for (const ValueId operand : after_.activationsOf(node)) {
        const auto numbers = overwritten_.contains(operand) ? std::nullopt : numbersOf(execution, operand);
        if (!numbers)
            continue;
        const Pair& pair = seen_.pairing.pairs[seen_.pairing.byAfter.at(operand)];
        const Array model = own.emplace(operand, execution.get(operand)).first->second.tensor();
        exact[operand] = ops::reshape(withMasksOf(numbers->first, numbers->second), model.dims());
        execution.set(operand, storedLike(model, exact[operand], pair.grid));
        if (pair.own.overflows > 0 && isNarrowFloat(model.dtype()))
            overflowed = model.dtype();
    }
    // An operand that does not fit is the fault of the layer that made it, so this one computes in f32.
    for (const ValueId operand :
         overflowed != DType::Unknown ? after_.graph().node(node).operands : std::vector<ValueId>()) {
        const Datum datum = execution.get(operand);
        if (datum.isTensor() && datum.tensor().dtype() == overflowed) {
            own.emplace(operand, datum);
            execution.set(operand, ops::cast(exact.contains(operand) ? exact[operand] : datum.tensor(), DType::F32));
        }
    }
    execution.execute(node);
    for (const ValueId result : after_.graph().node(node).results) {
        const Datum datum = execution.get(result);
        if (overflowed != DType::Unknown && datum.isTensor() && datum.tensor().dtype() == DType::F32
            && after_.graph().value(result).type.dtype != DType::F32)
            execution.set(result, ops::cast(datum.tensor(), overflowed));
    }
    for (auto& [operand, datum] : own) {
        if (operand != ops::bind(after_.graph(), node).written())
            execution.set(operand, std::move(datum));
    }
}

std::optional<Grid> Observer::gridOf(eval::Execution& execution, NodeId node, DType dtype) const
{
    const ops::Call call = ops::bind(after_.graph(), node);
    const bool requantises = call.given("result_scale");
    if (!requantises && !call.is("quantize") && !call.is("fake_quantize")) {
        const bool keeps = after_.partOf(node) == Part::Passes && !call.is("add");
        const auto inherited = keeps ? grids_.find(after_.activationsOf(node).front()) : grids_.end();
        return inherited != grids_.end() ? std::optional(inherited->second) : std::nullopt;
    }
    const std::optional<double> scale = scalarOf(execution, call, requantises ? "result_scale" : "scale");
    const std::optional<double> least = call.number("quant_min");
    const std::optional<double> greatest = call.number("quant_max");
    if (!scale || !(*scale > 0) || !(isInteger(dtype) || (least && greatest)))
        return std::nullopt;
    return Grid{*scale, scalarOf(execution, call, requantises ? "result_zero" : "zero_point").value_or(0),
                least && greatest ? Range{*least, *greatest} : levelsOf(dtype)};
}

void Observer::pairResults(eval::Execution& execution, NodeId node, Pairer& pairer)
{
    if (after_.computes(node))
        noteWeight(after_, execution, node, seen_.weightsAfter);
    for (const ValueId value : after_.graph().node(node).results) {
        if (after_.partOf(node) == Part::Input) {
            if (const ValueId counterpart = trial_.counterpartOf(node))
                pairer.addInput(counterpart, value);
            continue;
        }
        const Datum datum = execution.get(value);
        const std::optional<Grid> grid =
            datum.isTensor() ? gridOf(execution, node, datum.tensor().dtype()) : std::nullopt;
        if (grid)
            grids_.emplace(value, *grid);
        const std::optional<Array> reals = realsOf(datum, grid);
        const Sketch sketch = reals ? Sketch(*reals) : Sketch();
        pairer.add(value, reals ? &sketch : nullptr, grid);
    }
}

void Observer::measureOwn(std::size_t index, const Array& expected, const Array& actual)
{
    Pair& pair = seen_.pairing.pairs[index];
    const double noise = pair.own.noise;
    accumulate(pair.own, expected, actual);
    pair.actual.widen(Sketch(actual));
    if (pair.endsLayer && (pair.own.noise > noise || pair.own.overflows > 0))
        errors_.put(index, errorOf(expected, actual));
    if (!pair.grid || !pair.endsLayer)
        return;
    const auto [least, greatest] = pair.grid->range();
    for (const double element : expected.reals()) {
        if (const double kept = std::clamp(element, least, greatest); std::abs(kept - element) > pair.grid->scale / 2)
            pair.clipped.add(element, kept);
    }
}

void Observer::runLayerByLayer()
{
    Pairer pairer(before_, after_, seen_.expected, seen_.pairing);
    trial_.runAfter([&](eval::Execution& execution, NodeId node) {
        if (after_.computes(node))
            executeOnExactOperands(execution, node);
        else
            execution.execute(node);
        // What was kept of it is its content before this write.
        if (const ValueId written = ops::bind(after_.graph(), node).written())
            overwritten_.insert(written);
        if (isFirst_ && after_.partOf(node) != Part::None)
            pairResults(execution, node, pairer);
        for (const ValueId value : after_.graph().node(node).results) {
            if (const auto numbers = numbersOf(execution, value))
                measureOwn(seen_.pairing.byAfter.at(value), numbers->first, numbers->second);
        }
    });
}

ops::Arrays Observer::runWhole()
{
    return trial_.runAfter([&](eval::Execution& execution, NodeId node) {
        execution.execute(node);
        for (const ValueId value : after_.graph().node(node).results) {
            if (const auto numbers = numbersOf(execution, value))
                accumulate(seen_.pairing.pairs[seen_.pairing.byAfter.at(value)].total, numbers->first, numbers->second);
        }
    });
}

} // namespace fuselens::accuracy
