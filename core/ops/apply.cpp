#include "core/base/error.h"
#include "core/base/internal_error.h"
#include "core/ir/dialect.h"
#include "core/ops/args.h"
#include "core/ops/array/cellwise.h"
#include "core/ops/array/layout.h"
#include "core/ops/autocast.h"
#include "core/ops/operators/complex_numbers.h"
#include "core/ops/refusals.h"
#include "core/ops/result_layout.h"
#include "core/ops/spelling.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::ops {

namespace {

Data argumentsOf(const Call& call, const std::function<Datum(ValueId)>& datumOf)
{
    const std::function<Datum(std::uint32_t)> operand = [&](std::uint32_t slot) {
        return datumOf(call.node().operands.at(slot));
    };
    Data arguments;
    arguments.reserve(call.argumentCount());
    for (std::size_t i = 0; i < call.argumentCount(); ++i) {
        const Attribute* argument = call.argumentAt(i);
        if (argument == nullptr && context().evaluating())
            throw Unevaluable(fmt::format("the dump does not show the module's {}", call.schemaName(i)));
        arguments.push_back(argument != nullptr ? Datum::of(*argument, operand) : Datum());
    }
    applyAutocast(call, arguments);
    return arguments;
}

void requireSharedDType(const Args& args)
{
    const Array* first = nullptr;
    const auto check = [&](const Datum& datum) {
        if (!datum.isTensor() || datum.tensor().dtype() == DType::Unknown)
            return;
        if (first == nullptr)
            first = &datum.tensor();
        requireSameDType(*first, datum.tensor());
    };
    const std::vector<Parameter>& parameters = args.call().signature()->parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (!parameters[i].sharesDType)
            continue;
        check(args.all()[i]);
        if (args.all()[i].isSequence())
            std::ranges::for_each(args.all()[i].items(), check);
    }
}

/// What can be said of the result without running the rule.
Datum vagueResult(const Args& args)
{
    const Call& call = args.call();
    if (const std::optional<DType> dtype = call.signature()->resultDType)
        return *dtype == DType::Unknown ? Datum() : Array::unranked(*dtype);
    const Family family = call.family();
    const Datum& input = args["input"];
    if (!input.isTensor() || args.given("dtype") || family == Family::Structure || family == Family::Control
        || family == Family::Creation || family == Family::Elementwise)
        return {};
    const bool onlyMoves = family == Family::Layout || family == Family::Indexing;
    const DType dtype = input.tensor().dtype();
    return Array::unranked(onlyMoves || isFloat(dtype) ? dtype : DType::Unknown);
}

/// Whether the rule would only throw Undecided, which is slow when a whole graph has no types.
bool isHopeless(const Args& args)
{
    const Family family = args.call().family();
    const auto saysNothing = [](const Datum& datum) {
        return !datum.isTensor() || (!datum.tensor().isRanked() && datum.tensor().dtype() == DType::Unknown);
    };
    const Datum& input = args["input"];
    return (input.isUnknown() || input.isTensor()) && !args.call().has(Elementwise) && family != Family::Structure
        && family != Family::Control && family != Family::Creation && std::ranges::all_of(args.all(), saysNothing);
}

Datum writeInPlace(const Args& args, const Datum& target, const Datum& computed)
{
    if (!target.isTensor() || !computed.isTensor())
        return target.isUnknown() ? target : computed;
    const Array& to = target.tensor();
    const Array& from = computed.tensor();
    if ((isFloat(from.dtype()) && floating(to.dtype()) != to.dtype())
        || (isInteger(from.dtype()) && to.dtype() == DType::Bool)) {
        dtypeFault(fmt::format("its {} result cannot be written in place into {}", infoOf(from.dtype()).name,
                               infoOf(to.dtype()).name));
    }
    if (contradicts(cast(to.withoutCells(), from.dtype()).type(), from.type())) {
        if (args.call().written() == args.call().operand("input"))
            shapeFault(fmt::format("its {} result cannot be written in place", toString(from.dims())));
        if (context().evaluating())
            unsupported("an `out` tensor that has to be resized");
        return cast(from, to.dtype());
    }
    if (!context().evaluating())
        return from.hasCells() ? cast(from, to.dtype()) : to.withoutCells();
    requireWritable(to, args);
    assign(to, from);
    return target;
}

/// A rule may hand back an operand, or a view of one, where the operator promises new cells.
void unshare(Datum& result, const Args& args)
{
    if (result.isSequence()) {
        result = Datum::nest(result.kind(), result.items());
        for (Datum& item : result.items())
            unshare(item, args);
    }
    const auto shares = [&](const Datum& argument) { return argument.sharesStorage(result.tensor()); };
    if (result.isTensor() && std::ranges::any_of(args.all(), shares))
        result = copyOf(result.tensor());
}

Datum runRule(const Args& args, const std::function<Datum(ValueId)>& datumOf)
{
    const Call& call = args.call();
    requireSharedDType(args);
    requireAcceptedDTypes(args);
    Datum result = hasComplexArgument(args) ? applyToComplex(args) : call.signature()->rule(args);
    if (call.has(InPlace) && !call.has(View) && call.family() != Family::Structure)
        return writeInPlace(args, datumOf(call.written()), result);
    if (context().evaluating() && !call.has(MayAlias | Container | ControlFlow | Bookkeeping))
        unshare(result, args);
    if (context().evaluating() && traitsOf(context().dialect).writesInPlace)
        layOutResult(result, args);
    return result;
}

std::string describe(const Args& args)
{
    const Call& call = args.call();
    std::string shown;
    for (std::size_t i = 0; i < args.all().size(); ++i) {
        const Parameter& parameter = call.signature()->parameters[i];
        const bool isDefault = parameter.fallback && call.argumentAt(i) == &*parameter.fallback;
        const Datum& datum = args.all()[i];
        if (datum.isTensor() || (!isDefault && !parameter.fallback && !datum.isUnknown()))
            shown += (shown.empty() ? "" : ", ") + toString(datum);
    }
    return fmt::format("{}({})", call.name(), shown);
}

Datum infer(const Args& args, const std::function<Datum(ValueId)>& datumOf)
{
    try {
        if (!isHopeless(args))
            return runRule(args, datumOf);
    } catch (const Fault& fault) {
        if (fault.rule != "calling-convention" || !isScriptBuiltin(args.call().graph(), args.call().node()))
            throw;
    } catch (const Undecided&) {   // The rule needs something that inference does not know.
    } catch (const Unevaluable&) { // It is legal, but has no kernel here.
    }
    context().counted = context().counted && args.call().has(View | Bookkeeping);
    return vagueResult(args);
}

Datum applyOperator(const Call& call, const std::function<Datum(ValueId)>& datumOf, Machine& machine)
{
    if (const std::string misfit = call.misfit(); !misfit.empty())
        conventionFault(fmt::format("{}: {}.", call.name(), misfit));
    if (call.has(Opaque)) {
        if (context().evaluating())
            throw Unevaluable(call.node().form == Form::Module && !call.node().module
                                  ? "the module's class is not known"
                                  : "the operator is not known, or not with these arguments");
        context().counted = false;
        return {};
    }
    const Args args(call, argumentsOf(call, datumOf), machine);
    try {
        if (!context().evaluating())
            return infer(args, datumOf);
        if (call.has(Random) && !call.is("dropout"))
            throw Unevaluable("it is random");
        return runRule(args, datumOf);
    } catch (const Fault& fault) {
        if (call.has(ControlFlow) && context().evaluating())
            throw;
        throw Fault{fault.rule, fmt::format("{}: {}.", describe(args), fault.cause)};
    } catch (const std::logic_error& bug) {
        throw InternalError(fmt::format("the rule for {} failed: {}", describe(args), bug.what()));
    }
}

Data applyBody(const Node& node, const std::function<Datum(ValueId)>& datumOf, Machine& machine)
{
    if (node.bodies.empty() && context().evaluating())
        throw Unevaluable("the dump leaves out its body");
    if (node.bodies.empty())
        return {};
    Data inputs;
    for (const ValueId operand : node.operands)
        inputs.push_back(datumOf(operand));
    Data outputs = machine.run(node.bodies.front(), std::move(inputs));
    if (outputs.size() == node.results.size())
        return outputs;
    if (node.results.size() == 1)
        return {Datum::list(std::move(outputs))};
    return outputs.size() == 1 && outputs.front().isSequence() ? outputs.front().items() : outputs;
}

} // namespace

Data apply(const Call& call, const std::function<Datum(ValueId)>& datumOf, Machine& machine)
{
    const std::size_t count = call.node().results.size();
    Data results;
    if (call.node().callsBody()) {
        results = applyBody(call.node(), datumOf, machine);
    } else {
        Datum result = applyOperator(call, datumOf, machine);
        const bool spreads =
            count > 1 || (result.kind() == Datum::Kind::Results && !traitsOf(context().dialect).resultsAreOneTuple);
        if (spreads && result.isSequence())
            results = result.items();
        else
            results.push_back(std::move(result));
    }
    results.resize(count);
    return results;
}

std::optional<Datum> storedDatum(const Graph& graph, const Node& node)
{
    if (node.kind == NodeKind::Parameter && !node.bodies.empty())
        return Datum::graph(node.bodies.front());
    std::optional<Attribute> stored;
    if (node.kind == NodeKind::Constant && node.result())
        stored = literalOf(graph, node.result());
    else if (node.storedValue() != nullptr)
        stored = *node.storedValue();
    if (!stored || !node.result())
        return std::nullopt;
    Datum datum = Datum::of(*stored);
    const Type& declared = graph.value(node.result()).type;
    if (datum.isNumber() && declared.isTensor() && declared.dtype != DType::Unknown)
        return cast(datum.array(), declared.dtype);
    return datum;
}

Data flattened(const Data& data)
{
    Data leaves;
    for (const Datum& datum : data) {
        if (datum.isSequence()) {
            std::ranges::move(flattened(datum.items()), std::back_inserter(leaves));
        } else if (datum.kind() == Datum::Kind::Dict) {
            for (std::size_t i = 1; i < datum.items().size(); i += 2)
                std::ranges::move(flattened({datum.items()[i]}), std::back_inserter(leaves));
        } else {
            leaves.push_back(datum);
        }
    }
    return leaves;
}

} // namespace fuselens::ops
