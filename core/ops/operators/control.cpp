// Branches, loops and the other operators that run nested graphs.
#include "core/base/error.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"
#include "core/ops/array/checked.h"
#include "core/ops/autocast.h"
#include "core/ops/operators/rules.h"

#include <set>

namespace fuselens::ops {

namespace {

/// Stops a loop whose condition never fails.
constexpr std::int64_t mostTurns = 1'000'000;

BlockId bodyNamed(const Args& args, std::string_view name, std::size_t position)
{
    const std::vector<BlockId>& bodies = args.call().node().bodies;
    const auto named =
        std::ranges::find_if(bodies, [&](BlockId body) { return args.call().graph().block(body).name == name; });
    if (named == bodies.end() && position >= bodies.size())
        conventionFault(fmt::format("it has no {}", name));
    return named != bodies.end() ? *named : bodies[position];
}

/// What a body returns, as one tuple if it is an FX module.
Datum resultOf(const Args& args, BlockId body, Data inputs, bool taken = true)
{
    Data outputs = args.machine().run(body, std::move(inputs), taken);
    if (traitsOf(context().dialect).resultsAreOneTuple && outputs.size() == 1)
        return outputs.front();
    return Datum::results(std::move(outputs));
}

std::optional<bool> knownTruth(const Datum& condition)
{
    try {
        return condition.truth();
    } catch (const Undecided&) {
        return std::nullopt;
    }
}

Datum branch(const Args& args, BlockId ifTrue, BlockId ifFalse, const Data& inputs)
{
    if (context().evaluating())
        return resultOf(args, args.flag("condition") ? ifTrue : ifFalse, inputs);
    const std::optional<bool> known = knownTruth(args["condition"]);
    const Datum first = resultOf(args, ifTrue, inputs, known != false);
    const Datum second = resultOf(args, ifFalse, inputs, known != true);
    return known ? (*known ? first : second) : either(first, second);
}

/// Infers a loop: widens the carried values until a turn keeps them as they are, and returns them.
Data settledCarry(Data carried, const std::function<Data(const Data&)>& turn)
{
    // What is known of the first turn alone would make branches within the body look decided.
    for (Datum& value : carried)
        value = Datum::of(value.type());
    constexpr int mostWidenings = 2;
    for (int round = 0; round <= mostWidenings; ++round) {
        Data next = turn(carried);
        next.resize(carried.size());
        for (std::size_t i = 0; i < next.size(); ++i)
            next[i] = round + 1 < mostWidenings || either(carried[i], next[i]) == carried[i]
                ? either(carried[i], next[i])
                : Datum();
        if (next == carried)
            break;
        carried = std::move(next);
    }
    return carried;
}

/// One result for each of a loop's per-turn outputs: those of all turns, stacked.
class ScanOutputs {
public:
    void add(const Data& outputs, std::size_t first)
    {
        columns_.resize(outputs.size() - std::min(first, outputs.size()));
        for (std::size_t i = 0; i < columns_.size(); ++i) {
            if (!context().evaluating())
                columns_[i].clear();
            columns_[i].push_back(outputs[first + i].array());
        }
    }

    /// `turns` is for inference, which has seen one turn only.
    Arrays stacked(Dim turns) const
    {
        Arrays results;
        for (const Arrays& column : columns_) {
            const Array one = unsqueeze(column.front(), 0).withoutCells();
            if (context().evaluating())
                results.push_back(stack(column, 0));
            else
                results.push_back(one.isRanked() ? stepped(one, 0, 0, turns, 1) : one);
        }
        return results;
    }

private:
    std::vector<Arrays> columns_;
};

/// ONNX's Loop and TorchScript's, whose body is not handed the condition.
Datum countedLoop(const Args& args)
{
    const BlockId body = bodyNamed(args, "body", 0);
    Data carried = args["carried"].items();
    const std::size_t count = carried.size();
    bool continues = !context().evaluating() || !args.given("condition") || args.flag("condition");
    ScanOutputs scans;
    const auto turn = [&](Dim index, Data inputs) {
        const Array condition = context().evaluating() ? full({}, 1, DType::Bool) : Array::typed(DType::Bool, {});
        const Data leading = args.isOnnx() ? Data{Array::ofSizes({}, {index}), condition} : Data{index};
        inputs.insert(inputs.begin(), leading.begin(), leading.end());
        const Data outputs = args.machine().run(body, std::move(inputs));
        if (outputs.size() <= count)
            throw Undecided{}; // Lint reports the body's signature.
        continues = !context().evaluating() || !args.given("condition") || outputs.front().truth();
        scans.add(outputs, count + 1);
        return Data(outputs.begin() + 1, outputs.begin() + 1 + static_cast<std::ptrdiff_t>(count));
    };
    if (!context().evaluating())
        carried = settledCarry(carried, [&](const Data& inputs) { return turn({}, inputs); });
    const std::int64_t limit =
        context().evaluating() ? (args.given("trips") ? args.integer("trips") : mostTurns + 1) : 0;
    for (std::int64_t i = 0; i < limit && continues; ++i) {
        if (i == mostTurns)
            unsupported("a loop of more than a million turns");
        carried = turn(i, std::move(carried));
    }
    std::ranges::copy(scans.stacked({}), std::back_inserter(carried));
    return Datum::results(std::move(carried));
}

Datum scanLoop(const Args& args)
{
    const BlockId body = bodyNamed(args, "body", 0);
    const Data& operands = args["operands"].items();
    const std::int64_t scanned = args.integer("num_scan_inputs");
    if (scanned < 1 || scanned > std::ssize(operands))
        conventionFault(fmt::format("it cannot scan {} of {} inputs", scanned, operands.size()));
    Data carried(operands.begin(), operands.end() - scanned);
    const std::size_t count = carried.size();
    const Ints axes = args.perAxis("scan_input_axes", static_cast<int>(scanned), 0);
    const Ints directions = args.perAxis("scan_input_directions", static_cast<int>(scanned), 0);
    const Dim turns = operands[count].array().dim(axes.front());
    ScanOutputs scans;
    const auto turn = [&](Dim index, Data inputs) {
        for (std::size_t i = 0; i < axes.size(); ++i)
            inputs.emplace_back(
                select(operands[count + i].array(), axes[i], directions[i] != 0 ? turns - 1 - index : index));
        Data outputs = args.machine().run(body, std::move(inputs));
        scans.add(outputs, count);
        outputs.resize(count);
        return outputs;
    };
    if (!context().evaluating())
        carried = settledCarry(carried, [&](const Data& inputs) { return turn({}, inputs); });
    for (std::int64_t i = 0; context().evaluating() && i < turns.number(); ++i)
        carried = turn(i, std::move(carried));
    const Arrays stacked = scans.stacked(turns);
    const Ints resultAxes = args.perAxis("scan_output_axes", static_cast<int>(stacked.size()), 0);
    const Ints resultDirections = args.perAxis("scan_output_directions", static_cast<int>(stacked.size()), 0);
    for (std::size_t i = 0; i < stacked.size(); ++i)
        carried.emplace_back(moveAxis(resultDirections[i] != 0 ? flip(stacked[i], 0) : stacked[i], 0, resultAxes[i]));
    return Datum::results(std::move(carried));
}

Datum whileLoop(const Args& args)
{
    const auto call = [&](const char* function, Data inputs) {
        std::ranges::copy(args["additional_inputs"].items(), std::back_inserter(inputs));
        return flattened({resultOf(args, args[function].block(), std::move(inputs))});
    };
    Data carried = args["carried_inputs"].items();
    if (!context().evaluating()) {
        carried = settledCarry(carried, [&](const Data& inputs) { return call("body_fn", inputs); });
        call("cond_fn", carried);
    }
    for (std::int64_t i = 0; context().evaluating() && itemAt(call("cond_fn", carried), 0, "result").truth(); ++i) {
        if (i == mostTurns)
            unsupported("a loop of more than a million turns");
        carried = call("body_fn", std::move(carried));
    }
    return Datum::results(std::move(carried));
}

/// XLA's, whose first body is the condition.
Datum carryingLoop(const Args& args)
{
    const BlockId condition = itemAt(args.call().node().bodies, 0, "condition"),
                  body = itemAt(args.call().node().bodies, 1, "body");
    Data carried = args["operands"].items();
    if (!context().evaluating()) {
        for (Datum& value : carried)
            value = Datum::of(value.type());
        args.machine().run(condition, carried);
        const Data next = args.machine().run(body, carried);
        for (std::size_t i = 0; i < carried.size(); ++i) {
            if (next.size() != carried.size() || contradicts(next[i].type(), carried[i].type()))
                shapeFault("its body does not give values of the types that it takes");
        }
        return Datum::results(std::move(carried));
    }
    // A loop on made-up inputs may never end, so the limit is on the work and not on the turns.
    constexpr std::size_t mostCalls = 400'000;
    const std::size_t most = mostCalls / allNodes(args.call().graph(), body).size();
    for (std::size_t turn = 0; itemAt(args.machine().run(condition, carried), 0, "result").truth(); ++turn) {
        if (turn > std::max<std::size_t>(most, args.given("known_trip_count") ? args.integer("known_trip_count") : 0))
            throw Unevaluable(
                fmt::format("the loop was stopped after {} turns; it may never end on these inputs", turn));
        carried = args.machine().run(body, std::move(carried));
    }
    return Datum::results(std::move(carried));
}

/// XLA's. A boolean chooses the first branch if it is true, and a number out of range the last.
Datum switchBranch(const Args& args)
{
    const std::vector<BlockId>& bodies = args.call().node().bodies;
    const Data& operands = args["operands"].items();
    if (bodies.empty() || (!operands.empty() && operands.size() != bodies.size()))
        conventionFault(fmt::format("it has {} branches and {} operands for them", bodies.size(), operands.size()));
    const auto run = [&](std::size_t index) {
        return Datum::results(args.machine().run(bodies[index], operands.empty() ? Data() : Data{operands[index]}));
    };
    if (context().evaluating()) {
        const Array choice = args.tensor("condition");
        const std::int64_t number = itemAt(choice.integers(), 0, "element");
        return run(
            std::min(static_cast<std::size_t>(choice.dtype() == DType::Bool ? 1 - number : number), bodies.size() - 1));
    }
    Datum result = run(0);
    for (std::size_t index = 1; index < bodies.size(); ++index) {
        const Datum other = run(index);
        if (contradicts(result.type(), other.type()))
            shapeFault("its branches give values of different types");
        result = either(result, other);
    }
    return result;
}

Datum mapLoop(const Args& args)
{
    const Arrays mapped = args.tensors("xs");
    const Dim turns = itemAt(mapped, 0, "operand").dim(0);
    ScanOutputs scans;
    for (std::int64_t i = 0; i < (context().evaluating() ? turns.number() : 1); ++i) {
        Data inputs;
        for (const Array& whole : mapped)
            inputs.emplace_back(select(whole, 0, context().evaluating() ? Dim(i) : Dim()));
        std::ranges::copy(args["operands"].items(), std::back_inserter(inputs));
        scans.add(flattened({resultOf(args, args["function"].block(), std::move(inputs))}), 0);
    }
    return Datum::listOf(scans.stacked(turns));
}

/// What the function of one of PyTorch's scans gives for `leading` and one slice of each of "xs".
Data combined(const Args& args, Data leading, Dim index)
{
    for (const Array& whole : args.tensors("xs"))
        leading.emplace_back(select(whole, 0, index));
    std::ranges::copy(args["additional_inputs"].items(), std::back_inserter(leading));
    return flattened({resultOf(args, args["combine_fn"].block(), std::move(leading))});
}

Dim slicesOf(const Args& args)
{
    const Dim count = itemAt(args.tensors("xs"), 0, "operand").dim(0);
    if (count.is(0))
        shapeFault("there is nothing to scan");
    return count;
}

/// The carried values keep their types, so inference needs one turn.
Datum torchScan(const Args& args)
{
    const Dim turns = slicesOf(args);
    Data carried = args["init"].items();
    const std::size_t count = carried.size();
    ScanOutputs scans;
    for (std::int64_t i = 0; i < (context().evaluating() ? turns.number() : 1); ++i) {
        carried = combined(args, std::move(carried), context().evaluating() ? Dim(i) : Dim());
        scans.add(carried, count);
        carried.resize(count);
    }
    std::ranges::copy(scans.stacked(turns), std::back_inserter(carried));
    return Datum::results(std::move(carried));
}

Datum associativeScan(const Args& args)
{
    const Dim turns = slicesOf(args);
    Data total;
    for (const Array& whole : args.tensors("xs"))
        total.emplace_back(select(whole, 0, 0));
    ScanOutputs scans;
    scans.add(total, 0);
    for (std::int64_t i = 1; i < (context().evaluating() ? turns.number() : 2); ++i) {
        total = combined(args, std::move(total), context().evaluating() ? Dim(i) : Dim());
        scans.add(total, 0);
    }
    return Datum::listOf(scans.stacked(turns));
}

/// Calls a custom operator on copies of what it would write, and gives its results and then those copies.
Datum functionalized(const Args& args)
{
    if (context().evaluating())
        unsupported(fmt::format("the custom operator {}", args.text("operator")));
    countFlops({});
    // How many results come first is in the operator's schema alone. Most have only None, which nothing reads.
    const Graph& graph = args.call().graph();
    const Data& bases = args["_all_bases"].isSequence() ? args["_all_bases"].items() : Data();
    std::set<std::int64_t> read;
    for (const NodeId user : usersOf(graph, args.call().id()))
        read.insert(bind(graph, user).integer("index").value_or(0));
    if (read.empty() || *read.begin() != 1 || *read.rbegin() != std::ssize(bases))
        return {};
    Data results{Datum::none()};
    for (const Datum& base : bases)
        results.push_back(Datum::of(base.type()));
    return Datum::results(std::move(results));
}

Datum wrapped(const Args& args)
{
    // The reader marks the nodes inside, but an older .flg file has no such marks.
    const Graph& graph = args.call().graph();
    const auto isMarked = [&](NodeId id) { return findArgument(graph.node(id).declared, autocastKey) != nullptr; };
    if (args.flag("autocasts") && std::ranges::none_of(graph.nodes(args["function"].block()), isMarked))
        unsupported("a region under autocast");
    return resultOf(args, args["function"].block(), args["operands"].items());
}

} // namespace

void enterControl(Table& table)
{
    const auto add = [&](const char* name, Trait traits, const char* signatures, Rule rule) {
        return table.add(name, Family::Control, ControlFlow | traits, signatures, rule);
    };
    add("cond", Container, "cond(pred>condition, true_fn, false_fn, operands=[])",
        [](const Args& args) {
            return branch(args, args["true_fn"].block(), args["false_fn"].block(), args["operands"].items());
        })
        .also("prim:If|onnx:If(condition)",
              [](const Args& args) {
                  return branch(args, bodyNamed(args, "then_branch", 0), bodyNamed(args, "else_branch", 1), {});
              })
        .also("hlo:conditional(condition, **operands)", switchBranch);
    add("loop", Plain, "prim:Loop(trips, condition, **carried); onnx:Loop(trips=None, condition=None, **carried)",
        countedLoop);
    add("scan", Plain,
        "onnx9:Scan(**operands / num_scan_inputs, scan_input_axes=None, scan_input_directions=None, "
        "scan_output_axes=None, scan_output_directions=None)",
        scanLoop)
        .also("scan(combine_fn, init, xs, additional_inputs=[])", torchScan);
    add("associative_scan", Plain, "associative_scan(combine_fn, xs, additional_inputs=[])", associativeScan);
    add("while_loop", Container, "while_loop(cond_fn, body_fn, carried_inputs, additional_inputs=[])", whileLoop)
        .also("hlo:while(**operands / known_trip_count=None)", carryingLoop);
    add("map", Plain, "map_impl(function, xs, operands)", mapLoop);
    add("wrap", Container,
        "wrap(function, **operands); wrap_with_set_grad_enabled(enabled, function, **operands);"
        "wrap_with_autocast(device_type, dtype, enabled>autocasts, cache_enabled, function, **operands);"
        "invoke_subgraph(function, identifier, **operands);"
        "tag_activation_checkpoint|wrap_activation_checkpoint(function, **operands, use_reentrant=None,"
        "    preserve_rng_state=None, context_fn=None, determinism_check=None, debug=None, early_stop=None);"
        "hints_wrapper(function, operands, kwargs, hints=None); strict_mode(function, operands);"
        "invoke_quant(function, **operands, scheme=None, quant_options=None)",
        wrapped);
    table.add("auto_functionalized", Family::Control, Plain,
              "auto_functionalized|auto_functionalized_v2(_mutable_op>operator, _all_bases=None, !any_keywords=True)",
              functionalized);
}

} // namespace fuselens::ops
