#include "core/ops/mlir/nest.h"

#include "core/base/error.h"
#include "core/ir/traversal.h"
#include "core/ops/array/checked.h"
#include "core/ops/array/layout.h"
#include "core/ops/mlir/memory.h"
#include "core/ops/mlir/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace fuselens::ops::mlir {

namespace {

using Code = Instruction::Code;

template <typename Items> Items tail(const Items& items, std::size_t from)
{
    return Items(items.begin() + static_cast<std::ptrdiff_t>(std::min(from, items.size())), items.end());
}

/// Compiles nodes into a Program. What is not done on scalars goes to the operator's own rule, for which this is the
/// Machine.
class Nest final : public Machine {
public:
    Nest(const Graph& graph, Machine& outer) : graph_(graph), outer_(outer), frame_(outer) {}

    Data runCall(const Args& args)
    {
        Program program;
        compile(args.call(), program);
        frame_.run(program);
        Data results;
        std::ranges::transform(args.call().node().results, std::back_inserter(results),
                               [&](ValueId result) { return valueOf(result); });
        return results;
    }

    Data run(BlockId body, Data inputs, bool /*taken*/) override
    {
        const auto [entry, isNew] = bodies_.try_emplace(body);
        const Slots parameters = parametersOf(body);
        if (isNew)
            compile(body, entry->second);
        requireEqual(std::ssize(parameters), std::ssize(inputs), "the numbers of a region's arguments");
        for (std::size_t index = 0; index < inputs.size(); ++index)
            frame_.set(parameters[index], std::move(inputs[index]));
        frame_.run(entry->second);
        Data results;
        std::ranges::transform(yieldedBy(body), std::back_inserter(results),
                               [&](ValueId value) { return valueOf(value); });
        return results;
    }

    Datum valueOf(ValueId value) override
    {
        const Slot slot = slotOf(value);
        const Type& type = graph_.value(value).type;
        return isScalar(type) ? arrayOf(type.dtype, {}, {&frame_.scalar(slot), 1}) : frame_.datum(slot);
    }

    Array state(const std::string& path, const Array& type, Role role) override
    {
        return outer_.state(path, type, role);
    }
    double rounded(DType dtype, double exact) override { return outer_.rounded(dtype, exact); }

private:
    Slot define(ValueId value)
    {
        const auto [entry, isNew] = slots_.try_emplace(value);
        return isNew ? entry->second = frame_.add(bufferName(graph_.value(value))) : entry->second;
    }

    /// A value that the nest does not define is fetched now, since it stays the same for all of the run.
    Slot slotOf(ValueId value)
    {
        if (const auto known = slots_.find(value); known != slots_.end())
            return known->second;
        Datum captured = outer_.valueOf(value);
        const Slot slot = define(value);
        frame_.set(slot, std::move(captured));
        return slot;
    }

    Slots slotsOf(const std::vector<ValueId>& values)
    {
        Slots slots;
        std::ranges::transform(values, std::back_inserter(slots), [&](ValueId value) { return slotOf(value); });
        return slots;
    }

    Slot constant(std::int64_t number)
    {
        const Slot slot = frame_.add();
        frame_.scalar(slot).integer = number;
        return slot;
    }

    std::vector<ValueId> argumentsOf(BlockId block) const
    {
        std::vector<ValueId> values;
        for (const NodeId input : inputsOf(graph_, block))
            values.push_back(graph_.node(input).result());
        return values;
    }

    Slots parametersOf(BlockId block)
    {
        const std::vector<ValueId> values = argumentsOf(block);
        std::ranges::for_each(values, [&](ValueId value) { define(value); });
        return slotsOf(values);
    }

    const std::vector<ValueId>& yieldedBy(BlockId block) const
    {
        if (!graph_.output(block))
            throw Unevaluable("a region of it does not end in a yield");
        return graph_.node(graph_.output(block)).operands;
    }

    /// All at once, since a loop may swap what it carries.
    void move(const std::vector<ValueId>& to, const std::vector<ValueId>& from, Program& program)
    {
        requireEqual(std::ssize(to), std::ssize(from), "the numbers of values taken and given");
        const auto copy = [&](ValueId like, Slot target, Slot source) {
            if (isScalar(graph_.value(like).type))
                program.push_back({Code::Move, target, source});
            else
                program.push_back(
                    {.code = Code::Do, .action = [this, target, source] { frame_.set(target, frame_.datum(source)); }});
        };
        Slots sources = slotsOf(from);
        for (std::size_t index = 0; to.size() > 1 && index < to.size(); ++index) {
            const Slot spare = frame_.add();
            copy(to[index], spare, std::exchange(sources[index], spare));
        }
        for (std::size_t index = 0; index < to.size(); ++index)
            copy(to[index], define(to[index]), sources[index]);
    }

    Slot compute(std::string_view spelling, Slot a, Slot b, Program& program, Slot c = 0)
    {
        program.push_back({.code = Code::Compute,
                           .result = frame_.add(),
                           .a = a,
                           .b = b,
                           .c = c,
                           .function = findScalarOperation(spelling)->function});
        return program.back().result;
    }

    Slot compile(const AffineExpression& expression, const Slots& inputs, Program& program)
    {
        using Kind = AffineExpression::Kind;
        if (expression.sides.empty())
            return expression.kind == Kind::Input ? inputs[expression.number] : constant(expression.number);
        const Slot a = compile(expression.sides[0], inputs, program), b = compile(expression.sides[1], inputs, program);
        if (expression.kind == Kind::Modulo)
            return compute("arith.subi", a,
                           compute("arith.muli", compute("arith.floordivsi", a, b, program), b, program), program);
        return compute(expression.kind == Kind::Add               ? "arith.addi"
                           : expression.kind == Kind::Subtract    ? "arith.subi"
                           : expression.kind == Kind::Multiply    ? "arith.muli"
                           : expression.kind == Kind::FloorDivide ? "arith.floordivsi"
                                                                  : "arith.ceildivsi",
                       a, b, program);
    }

    Slots compile(const AffineMap& map, const Slots& inputs, Program& program)
    {
        requireEqual(static_cast<std::int64_t>(map.inputs), std::ssize(inputs),
                     "the numbers of a map's inputs and operands");
        Slots results;
        for (const AffineExpression& result : map.results)
            results.push_back(compile(result, inputs, program));
        return results;
    }

    /// The least or the greatest result of a map.
    Slot extreme(const AffineMap& map, const Slots& inputs, bool least, Program& program)
    {
        const Slots results = compile(map, inputs, program);
        Slot found = itemAt(results, 0, "result of its map");
        for (const Slot other : tail(results, 1))
            found = compute(least ? "arith.minsi" : "arith.maxsi", found, other, program);
        return found;
    }

    /// Whether anything is done with a value but to store it again.
    bool isComputedWith(ValueId value) const
    {
        return std::ranges::any_of(graph_.uses(value), [&](Use use) {
            return graph_.node(use.user).kind == NodeKind::Call && !bind(graph_, use.user).is("store");
        });
    }

    void compile(BlockId block, Program& program)
    {
        for (const NodeId id : graph_.nodes(block)) {
            const Node& node = graph_.node(id);
            if (node.kind == NodeKind::Call) {
                compile(bind(graph_, id), program);
            } else if (node.kind == NodeKind::Constant) {
                const Datum stored = storedDatum(graph_, node).value_or(Datum());
                if (!stored.isTensor() || !stored.tensor().hasNumbers())
                    throw Unevaluable("the dump leaves out a constant that it needs");
                frame_.set(define(node.result()), stored);
            }
        }
        slotsOf(yieldedBy(block));
    }

    void compile(const Call& call, Program& program)
    {
        const Node& node = call.node();
        if (call.has(Opaque))
            throw Unevaluable(fmt::format("{} is not known, or not with these arguments", node.op.view()));
        slotsOf(node.operands);
        const std::vector<ValueId> operands = call.operands("operands"), written = call.operands("writes");
        const std::vector<ValueId> results(
            node.results.begin(), node.results.end() - std::min(std::ssize(written), std::ssize(node.results)));
        const ScalarOperation* scalar = findScalarOperation(node.op.view());
        const bool isOwn = call.signature() != nullptr && call.signature()->space == "mlir" && call.has(ControlFlow);
        if (scalar != nullptr && results.size() == 1 && isScalar(graph_.value(results[0]).type))
            compileScalar(call, *scalar, program);
        else if (!isOwn)
            compileByRule(call, program);
        else if (call.is("load") || call.is("store"))
            compileAccess(call, operands, program);
        else if (call.is("index_arithmetic"))
            compileIndex(call, operands, program);
        else if (call.is("for_loop"))
            compileLoop(call, operands, results, program);
        else if (call.is("parallel_loop"))
            compileParallel(call, operands, program);
        else if (call.is("repeat_while"))
            compileWhile(node, operands, results, program);
        else if (call.is("if_else"))
            compileBranch(call, operands, results, program);
        else
            compileLinalg(call, operands, results, program);
        if (isOwn)
            move(tail(node.results, results.size()), written, program);
    }

    void compileByRule(const Call& call, Program& program)
    {
        std::ranges::for_each(call.node().results, [&](ValueId result) { define(result); });
        program.push_back({.code = Code::Do, .action = [this, id = call.id()] {
                               Data results =
                                   apply(bind(graph_, id), [this](ValueId value) { return valueOf(value); }, *this);
                               for (std::size_t index = 0; index < results.size(); ++index)
                                   frame_.set(slotOf(graph_.node(id).results[index]), std::move(results[index]));
                           }});
    }

    void compileScalar(const Call& call, const ScalarOperation& operation, Program& program)
    {
        const Node& node = call.node();
        Slots operands = slotsOf(node.operands);
        operands.resize(3, constant(call.integer("predicate").value_or(0)));
        const DType from = graph_.value(node.operands.front()).type.dtype, to = graph_.value(node.result()).type.dtype;
        if (!hasKernels(from) || !hasKernels(to))
            unsupported("numbers of this type");
        program.push_back({.code = Code::Compute,
                           .result = define(node.result()),
                           .a = operands[0],
                           .b = operands[1],
                           .c = operands[2],
                           .dtype = to,
                           .bits = from == DType::Bool ? 1 : infoOf(from).bits,
                           .function = operation.function});
    }

    void compileAccess(const Call& call, const std::vector<ValueId>& operands, Program& program)
    {
        const std::size_t place = call.is("store") ? 1 : 0;
        const Slot array = slotOf(itemAt(operands, static_cast<std::int64_t>(place), "operand"));
        Slots indices = slotsOf(tail(operands, place + 1));
        if (const std::optional<std::string> map = call.text("map"))
            indices = compile(AffineMap(*map), indices, program);
        if (call.is("store")) {
            program.push_back({.code = Code::Store, .a = array, .b = slotOf(operands[0]), .indices = indices});
        } else {
            const ValueId result = itemAt(call.node().results, 0, "result");
            program.push_back({.code = Code::Load,
                               .result = define(result),
                               .a = array,
                               .needsContent = isComputedWith(result),
                               .indices = indices});
        }
    }

    void compileIndex(const Call& call, const std::vector<ValueId>& operands, Program& program)
    {
        const std::optional<std::int64_t> dimension = call.integer("dim");
        if (dimension && loopIndices_.empty())
            throw Unevaluable("it has a value only while its linalg operation runs");
        const Slot found = dimension ? itemAt(loopIndices_, *dimension, "loop")
                                     : extreme(AffineMap(call.text("map").value_or("")), slotsOf(operands),
                                               call.node().op != "affine.max", program);
        program.push_back({Code::Move, define(itemAt(call.node().results, 0, "result")), found});
    }

    void compileLoop(const Call& call, const std::vector<ValueId>& operands, const std::vector<ValueId>& results,
                     Program& program)
    {
        const BlockId body = itemAt(call.node().bodies, 0, "region");
        Instruction loop{Code::For, itemAt(parametersOf(body), 0, "argument")};
        const Slots slots = slotsOf(operands);
        std::size_t taken = 3;
        if (call.given("lower")) {
            const AffineMap lower(call.text("lower").value_or("")), upper(call.text("upper").value_or(""));
            taken = lower.inputs + upper.inputs;
            requireEqual(std::ssize(slots), static_cast<std::int64_t>(taken + results.size()),
                         "the numbers of operands needed and given");
            loop.a = extreme(lower, {slots.begin(), slots.begin() + static_cast<std::ptrdiff_t>(lower.inputs)}, false,
                             program);
            loop.b = extreme(upper,
                             {slots.begin() + static_cast<std::ptrdiff_t>(lower.inputs),
                              slots.begin() + static_cast<std::ptrdiff_t>(taken)},
                             true, program);
            loop.c = constant(call.integer("step").value_or(1));
        } else {
            loop.c = itemAt(slots, 2, "operand");
            loop.a = slots[0];
            loop.b = slots[1];
        }
        const std::vector<ValueId> carried = tail(argumentsOf(body), 1);
        move(carried, tail(operands, taken), program);
        compile(body, loop.body);
        move(carried, yieldedBy(body), loop.body);
        program.push_back(std::move(loop));
        move(results, carried, program);
    }

    /// Its turns are taken in order.
    void compileParallel(const Call& call, const std::vector<ValueId>& operands, Program& program)
    {
        const BlockId body = itemAt(call.node().bodies, 0, "region");
        const Slots indices = parametersOf(body), bounds = slotsOf(operands);
        if (bounds.size() != 3 * indices.size())
            unsupported("a parallel loop with a reduction");
        Program inner;
        compile(body, inner);
        for (std::size_t axis = indices.size(); axis-- > 0;)
            inner = loopAround(std::move(inner), indices[axis], bounds[axis], bounds[indices.size() + axis],
                               bounds[2 * indices.size() + axis]);
        std::ranges::move(inner, std::back_inserter(program));
    }

    static Program loopAround(Program body, Slot index, Slot first, Slot end, Slot step)
    {
        Program loop;
        loop.push_back({.code = Code::For, .result = index, .a = first, .b = end, .c = step, .body = std::move(body)});
        return loop;
    }

    void compileWhile(const Node& node, const std::vector<ValueId>& operands, const std::vector<ValueId>& results,
                      Program& program)
    {
        const BlockId test = itemAt(node.bodies, 0, "region"), body = itemAt(node.bodies, 1, "region");
        move(argumentsOf(test), operands, program);
        Program before, after;
        compile(test, before);
        const Slot goesOn = slotOf(itemAt(yieldedBy(test), 0, "condition"));
        move(argumentsOf(body), tail(yieldedBy(test), 1), after);
        compile(body, after);
        move(argumentsOf(test), yieldedBy(body), after);
        program.push_back(
            {.code = Code::Do, .action = [this, goesOn, before = std::move(before), after = std::move(after)] {
                 constexpr int mostTurns = 1'000'000;
                 for (int turn = 0; frame_.run(before), frame_.scalar(goesOn).integer != 0; frame_.run(after)) {
                     context().progress.check();
                     if (++turn > mostTurns)
                         throw Unevaluable(fmt::format(
                             "the loop was stopped after {} turns; it may never end on these inputs", mostTurns));
                 }
             }});
        move(results, tail(yieldedBy(test), 1), program);
    }

    void compileBranch(const Call& call, const std::vector<ValueId>& operands, const std::vector<ValueId>& results,
                       Program& program)
    {
        Instruction branch{Code::If};
        if (const std::optional<std::string> text = call.text("condition")) {
            constexpr std::int64_t equal = 0, atLeast = 5;
            const AffineMap set(*text);
            const Slots sides = compile(set, slotsOf(operands), program);
            branch.a = constant(1);
            for (std::size_t index = 0; index < set.isEquality.size(); ++index) {
                const Slot holds = compute("arith.cmpi", sides[index], constant(0), program,
                                           constant(set.isEquality[index] ? equal : atLeast));
                branch.a = compute("arith.andi", branch.a, holds, program);
            }
        } else {
            branch.a = call.node().op == "scf.if" ? slotOf(itemAt(operands, 0, "condition")) : constant(1);
        }
        for (std::size_t index = 0; index < std::min<std::size_t>(call.node().bodies.size(), 2); ++index) {
            const BlockId body = call.node().bodies[index];
            Program& arm = index == 0 ? branch.body : branch.other;
            compile(body, arm);
            move(results, yieldedBy(body), arm);
        }
        program.push_back(std::move(branch));
    }

    void compileLinalg(const Call& call, const std::vector<ValueId>& operands, const std::vector<ValueId>& results,
                       Program& program)
    {
        const BlockId body = itemAt(call.node().bodies, 0, "region");
        const std::vector<AffineMap> maps = indexingMapsOf(call);
        const std::vector<ValueId>&yielded = yieldedBy(body), arguments = argumentsOf(body);
        if (maps.empty() || maps.size() != operands.size()
            || std::max(yielded.size(), arguments.size()) > operands.size()
            || (!results.empty() && results.size() != yielded.size()))
            conventionFault("its maps, operands and region do not fit each other");
        Slots arrays = slotsOf(operands);
        const std::size_t firstOutput = operands.size() - yielded.size();
        for (std::size_t index = 0; index < results.size(); ++index) {
            const Slot result = define(results[index]), initial = std::exchange(arrays[firstOutput + index], result);
            program.push_back({.code = Code::Do, .action = [this, result, initial] {
                                   frame_.set(result, copyOf(frame_.datum(initial).array()));
                               }});
        }

        Slots indices(maps.front().inputs);
        std::ranges::generate(indices, [&] { return frame_.add(); });
        const Slots outerIndices = std::exchange(loopIndices_, indices);
        Program inner;
        for (std::size_t index = 0; index < arguments.size(); ++index) {
            const Slot argument = define(arguments[index]);
            if (graph_.useCount(arguments[index]) == 0)
                continue;
            if (isScalar(graph_.value(operands[index]).type)) {
                inner.push_back({Code::Move, argument, arrays[index]});
                continue;
            }
            const Slots places = compile(maps[index], indices, inner);
            inner.push_back({.code = Code::Load,
                             .result = argument,
                             .a = arrays[index],
                             .needsContent = isComputedWith(arguments[index]),
                             .indices = places});
        }
        compile(body, inner);
        for (std::size_t index = 0; index < yielded.size(); ++index) {
            const Slots places = compile(maps[firstOutput + index], indices, inner);
            inner.push_back({.code = Code::Store,
                             .a = arrays[firstOutput + index],
                             .b = slotOf(yielded[index]),
                             .indices = places});
        }
        loopIndices_ = outerIndices;

        for (std::size_t dimension = indices.size(); dimension-- > 0;) {
            const auto place = placeOfDimension(maps, dimension);
            if (!place)
                conventionFault(fmt::format("no operand gives the extent of its loop {}", dimension));
            const Slot extent = frame_.add();
            program.push_back(
                {.code = Code::Do, .action = [this, extent, array = arrays[place->first], axis = place->second] {
                     frame_.scalar(extent).integer =
                         frame_.datum(array).array().dim(static_cast<std::int64_t>(axis)).number();
                 }});
            inner = loopAround(std::move(inner), indices[dimension], constant(0), extent, constant(1));
        }
        std::ranges::move(inner, std::back_inserter(program));
    }

    const Graph& graph_;
    Machine& outer_;
    Frame frame_;
    std::unordered_map<ValueId, Slot> slots_;
    std::map<BlockId, Program> bodies_;
    Slots loopIndices_; ///< Of the innermost linalg operation that is being compiled.
};

} // namespace

Data runNest(const Args& args)
{
    return Nest(args.call().graph(), args.machine()).runCall(args);
}

std::vector<AffineMap> indexingMapsOf(const Call& call)
{
    std::vector<AffineMap> maps;
    for (const Argument& map : call.argument("indexing_maps")->items())
        maps.emplace_back(map.value.asText().value_or(""));
    return maps;
}

} // namespace fuselens::ops::mlir
