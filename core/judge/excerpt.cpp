#include "core/judge/excerpt.h"

#include "core/analysis/bodies.h"
#include "core/base/error.h"
#include "core/eval/execution.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/array/symbols.h"
#include "core/ops/cells.h"
#include "core/ops/insertion.h"
#include "core/ops/mlir/memory.h"
#include "core/ops/strides.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace fuselens::judge {

namespace {

using Origin = Excerpt::Input::Origin;

const Tensor* storedTensor(const Node& node)
{
    const Tensor* tensor = node.storedValue() != nullptr ? node.storedValue()->asTensor() : nullptr;
    return tensor != nullptr && tensor->hasData() ? tensor : nullptr;
}

bool isElided(const Graph& graph, const Node& node)
{
    if (node.kind != NodeKind::Constant || !node.result())
        return false;
    const std::optional<Attribute> literal = ops::literalOf(graph, node.result());
    return !literal || (literal->asTensor() != nullptr && !literal->asTensor()->hasData());
}

class Extractor {
public:
    explicit Extractor(const Region& region) : region_(region), change_(region.change()) {}

    Excerpt extract() &&
    {
        made_.isTopLevel = region_.block() == Graph::root;
        for (std::size_t index = 0; index < region_.probes().size(); ++index) {
            if (const Region::Probe& probe = region_.probes()[index]; canDiffer(probe)) {
                made_.probes.push_back(probe);
                made_.probeInRegion.push_back(index);
            }
        }
        for (const std::size_t side : sides)
            live_[side] = liveNodes(side);
        for (const std::size_t side : sides) {
            for (const NodeId id : live_[side]) {
                for (const ValueId read : readsOf(graph(side), id))
                    noteInput(side, read, id);
            }
            for (const Region::Probe& probe : made_.probes)
                noteInput(side, probe.values[side], {});
        }
        if (made_.assumesTypes && !change_.mayAssumeShapes && !isAllElementwise())
            throw Unevaluable(missingType_);
        for (const std::size_t side : sides)
            build(side);
        return std::move(made_);
    }

private:
    /// What tells one input from another: a path for an attribute, and otherwise a value of the earlier graph.
    using Key = std::pair<std::string, ValueId>;

    const Graph& graph(std::size_t side) const { return change_.graphs[side]; }
    bool isRun(std::size_t side, ValueId value) const
    {
        const NodeId producer = graph(side).producer(value);
        return region_.runs(side, producer) && !eval::isSource(graph(side), producer);
    }

    /// Whether the source brings its own content, which is then copied with it.
    bool isCopied(std::size_t side, ValueId value) const
    {
        const NodeId id = graph(side).producer(value);
        if (!id || !eval::isSource(graph(side), id))
            return false;
        const Node& node = graph(side).node(id);
        if (node.kind == NodeKind::Constant || !node.bodies.empty())
            return true;
        if (node.kind == NodeKind::Call)
            return graph(side).value(value).type.kind == Type::Kind::Other;
        if (node.kind == NodeKind::Input && !ops::isParameter(graph(side), value))
            return false;
        // State that may be written is an input, so that it can be looked at afterwards.
        if (change_.hasWrites && storedTensor(node) != nullptr && change_.isShared(id))
            return false;
        return storedTensor(node) != nullptr
            || (node.storedValue() != nullptr && node.storedValue()->asTensor() == nullptr);
    }

    Key keyOf(std::size_t side, ValueId value) const
    {
        const NodeId id = graph(side).producer(value);
        const NodeKind kind = graph(side).node(id).kind;
        if (kind != NodeKind::Input && eval::isSource(graph(side), id))
            return {ops::parameterPath(graph(side), value), {}};
        return {{}, side == after ? region_.twinOf(value) : value};
    }

    bool canDiffer(const Region::Probe& probe) const
    {
        const auto [old, now] = probe.values;
        if (!old || !now || probe.readers[before] || isRun(before, old) || isRun(after, now))
            return true;
        if (isCopied(before, old) || isCopied(after, now))
            return old != now || !change_.isShared(graph(before).producer(old));
        return keyOf(before, old) != keyOf(after, now) || (probe.output && change_.hasWrites);
    }

    std::vector<NodeId> liveNodes(std::size_t side)
    {
        const Graph& own = graph(side);
        std::unordered_set<ValueId> needed;
        for (const Region::Probe& probe : made_.probes)
            needed.insert(probe.values[side]);
        const std::vector<NodeId> nodes = region_.nodes(side);
        std::vector<NodeId> live;
        for (auto id = nodes.rbegin(); id != nodes.rend(); ++id) {
            const bool isRead =
                std::ranges::any_of(own.node(*id).results, [&](ValueId result) { return needed.contains(result); });
            if (!isRead && !analysis::hasWithin(own, *id, ops::InPlace | ops::Effect))
                continue;
            made_.hasWrites = made_.hasWrites || (change_.hasWrites && writes(own, *id));
            live.push_back(*id);
            for (const ValueId read : readsOf(own, *id))
                needed.insert(read);
        }
        std::ranges::reverse(live);
        return live;
    }

    bool isAllElementwise() const
    {
        return std::ranges::all_of(sides, [&](std::size_t side) {
            return std::ranges::all_of(
                live_[side], [&](NodeId id) { return change_.types[side].meaningOf(id).has(ops::Elementwise); });
        });
    }

    void noteInput(std::size_t side, ValueId value, NodeId reader)
    {
        const Graph& own = graph(side);
        if (!value || isRun(side, value))
            return;
        const NodeId id = own.producer(value);
        if (isCopied(side, value)) {
            for (const ValueId operand : own.node(id).operands)
                noteInput(side, operand, {});
            return;
        }
        const bool isSource = eval::isSource(own, id);
        if ((!isSource && region_.isKnownConstant(value))
            || !places_.try_emplace(keyOf(side, value), made_.inputs.size()).second)
            return;
        const bool isArgument = own.node(id).kind == NodeKind::Input && !own.parent(id);
        const bool isWeight =
            isSource && (isArgument || own.node(id).kind != NodeKind::Input) && ops::isParameter(own, value);
        if (side == after && isArgument && !isWeight && !graph(before).producer(value))
            throw Unevaluable(
                fmt::format("there is no value for {}, which the earlier graph does not have", own.value(value).name));

        Excerpt::Input input{.name = isWeight ? ops::parameterPath(own, value) : own.value(value).name,
                             .origin = isWeight ? Origin::Weight
                                 : isArgument   ? Origin::Argument
                                                : Origin::StandIn,
                             .outlivesCall = isSource || own.blockOf(id) != region_.block(),
                             .strides = ops::declaredStridesOf(own.value(value).type)};
        // Bufferization may use the memory of an argument that was a tensor, since its caller sees nothing of that.
        if (const Graph& other = graph(1 - side); other.contains(value)
            && ops::mlir::isBuffer(own.value(value).type) != ops::mlir::isBuffer(other.value(value).type))
            input.outlivesCall = false;
        const Tensor* stored = isSource ? storedTensor(own.node(id)) : nullptr;
        const Tensor* given = (isWeight && stored == nullptr) || (isArgument && !isWeight)
            ? eval::findInput(change_.inputs, own, id)
            : nullptr;
        if (given != nullptr || stored != nullptr)
            input.given = given != nullptr ? *given : *stored;
        while (!names_.insert(input.name).second)
            input.name += '_';

        std::array<Type, 2> types;
        types[side] = inputType(side, value, reader, input);
        types[1 - side] = types[side];
        // A pass that converts a model changes the dtypes of the values between its rewrites.
        if (const DType other = change_.types[1 - side].of(value).dtype;
            graph(1 - side).producer(value) && other != DType::Unknown && types[side].isTensor())
            types[1 - side].dtype = other;
        input.recipe = recipeOf(side, value, types[side], input.name);
        types_.push_back(std::move(types));
        originals_.push_back(value);
        made_.inputs.push_back(std::move(input));
    }

    Type inputType(std::size_t side, ValueId value, NodeId reader, const Excerpt::Input& input)
    {
        const Type& declared = graph(side).value(value).type;
        Type type = change_.types[side].of(value);
        if (declared.kind == Type::Kind::Scalar || declared.kind == Type::Kind::Other)
            return declared;
        type.spelling = {};
        if (input.given && (!type.isKnown() || (type.isTensor() && (!type.shape || type.dtype == DType::Unknown))))
            type = input.given->type();
        if (!type.isKnown() || (type.isTensor() && (!type.shape || type.dtype == DType::Unknown))) {
            if (missingType_.empty())
                missingType_ = fmt::format("there is no value for {}, and no {} from which to make one; declare it "
                                           "with --type, or give --inputs",
                                           input.name, type.dtype == DType::Unknown ? "type" : "shape");
            made_.assumesTypes = true;
            ops::Array known = ops::Datum::of(type).tensor();
            // Beside an operand whose shape is known or has been assumed, an elementwise call takes the same.
            for (const ValueId sibling :
                 reader && !known.isRanked() && change_.types[side].meaningOf(reader).has(ops::Elementwise)
                     ? graph(side).node(reader).operands
                     : std::vector<ValueId>()) {
                const auto place =
                    sibling != value && !isRun(side, sibling) ? places_.find(keyOf(side, sibling)) : places_.end();
                const Type& other = place != places_.end() && place->second < types_.size()
                    ? types_[place->second][side]
                    : change_.types[side].of(sibling);
                if (other.isTensor() && other.shape && !other.shape->empty())
                    known = ops::Datum::of(Type::tensor(known.dtype(), other.shape)).tensor();
            }
            type = eval::assumedType(graph(side), change_.types[side], value, known).type();
        }
        for (std::size_t axis = 0; type.shape && axis < type.shape->size(); ++axis) {
            if ((*type.shape)[axis].isUnknown())
                (*type.shape)[axis] = Extent(Symbol(fmt::format("open{}_{}", made_.inputs.size(), axis)));
        }
        return type;
    }

    eval::Recipe recipeOf(std::size_t side, ValueId value, const Type& type, const std::string& name) const
    {
        ops::Dims dims;
        for (const Extent& extent : type.shape.value_or(Shape()))
            dims.emplace_back(ops::substitute(ops::Dim(extent), {}, 4));
        eval::Recipe recipe =
            eval::recipeFor(name, ops::Array::typed(type.dtype, dims), graph(side), change_.types[side], value);
        const ops::Call maker = ops::bind(graph(side), graph(side).producer(value));
        if (maker.is("rand") || maker.is("bernoulli")) {
            recipe.purpose = eval::Recipe::Purpose::Probability;
        } else if (maker.is("randint")) {
            recipe.purpose = eval::Recipe::Purpose::Bounded;
            recipe.lowest = maker.integer("low").value_or(0);
            recipe.highest = std::max(maker.integer("high").value_or(2) - 1, recipe.lowest);
        }
        return recipe;
    }

    void build(std::size_t side)
    {
        side_ = side;
        values_.clear();
        made_.graphs[side] = Graph({.dialect = graph(side).dialect(), .opsets = graph(side).info().opsets});
        rewriter_.emplace(made_.graphs[side]);
        for (std::size_t index = 0; index < made_.inputs.size(); ++index) {
            const ValueId value = addValue({made_.inputs[index].name, types_[index][side]}, originals_[index]);
            append({.kind = NodeKind::Input, .results = {value}}, graph(side).producer(originals_[index]));
        }
        // The calls, and the probes that have to be read between them.
        std::vector<std::pair<NodeId, std::optional<std::size_t>>> turns;
        for (const NodeId id : live_[side])
            turns.emplace_back(id, std::nullopt);
        for (std::size_t index = 0; index < made_.probes.size(); ++index) {
            const Type& type = change_.types[side].of(made_.probes[index].values[side]);
            if (made_.probes[index].readers[side] && (type.isTensor() || !type.isKnown()))
                turns.emplace_back(made_.probes[index].readers[side], index);
        }
        std::ranges::stable_sort(turns, {}, [&](const auto& turn) { return graph(side).rank(turn.first); });
        std::vector<ValueId> snapshots(made_.probes.size());
        for (const auto& [id, probe] : turns) {
            if (probe)
                snapshots[*probe] = snapshotOf(made_.probes[*probe].values[side]);
            else
                copyNode(id, Graph::root);
        }
        Node output{.kind = NodeKind::Output};
        for (std::size_t index = 0; index < made_.probes.size(); ++index) {
            if (const ValueId value = made_.probes[index].values[side])
                output.addPositional(snapshots[index] ? snapshots[index] : valueFor(value));
            else
                output.arguments.push_back({{}, made_.probes[index].literals[side]});
        }
        append(std::move(output), graph(side).output(region_.block()));
        made_.originalNodes[side].resize(made_.graphs[side].nodeCapacity());
        made_.originalValues[side].resize(made_.graphs[side].valueCapacity());
    }

    ValueId addValue(Value value, ValueId original)
    {
        const ValueId id = rewriter_->addValue(std::move(value));
        made_.originalValues[side_].resize(id.index + 1);
        made_.originalValues[side_][id.index] = original;
        return id;
    }

    void append(Node node, NodeId original, BlockId block = Graph::root)
    {
        const NodeId id = rewriter_->insert(std::move(node), made_.graphs[side_].end(block));
        made_.originalNodes[side_].resize(id.index + 1);
        made_.originalNodes[side_][id.index] = original;
    }

    ValueId snapshotOf(ValueId value)
    {
        const ValueId original = valueFor(value);
        Node clone{.results = {addValue({graph(side_).value(value).name + "_as_read"}, value)}};
        const ValueId result = clone.result();
        setArgument(clone.arguments, "input", clone.addOperand(original));
        ops::insertCall(*rewriter_, "clone", std::move(clone), made_.graphs[side_].end());
        return result;
    }

    ValueId valueFor(ValueId value)
    {
        if (const auto found = values_.find(value); found != values_.end())
            return found->second;
        const Graph& own = graph(side_);
        if (!own.producer(value) || isRun(side_, value)
            || (own.blockOf(own.producer(value)) != region_.block() && isRunWithin(value)))
            throw Unevaluable(fmt::format("{} is not defined ahead of its use", own.value(value).name));
        if (isCopied(side_, value)) {
            copyNode(own.producer(value), Graph::root);
            return values_.at(value);
        }
        if (const auto place = places_.find(keyOf(side_, value)); place != places_.end())
            return ValueId(place->second);
        const ValueId constant = values_[value] =
            addValue({own.value(value).name, change_.types[side_].of(value)}, value);
        const ops::Context evaluation = ops::plainEvaluation();
        ops::insertConstant(*rewriter_, change_.types[side_].datumOf(value).toAttribute(), constant,
                            made_.graphs[side_].end());
        return constant;
    }

    bool isRunWithin(ValueId value) const
    {
        return region_.runs(side_, ancestorIn(graph(side_), region_.block(), graph(side_).producer(value)));
    }

    void copyNode(NodeId id, BlockId block)
    {
        const Graph& own = graph(side_);
        Node node = own.node(id);
        for (const ValueId read : readsOf(own, id))
            valueFor(read);
        for (ValueId& operand : node.operands)
            operand = valueFor(operand);
        for (BlockId& body : node.bodies) {
            const BlockId copy = rewriter_->addBlock(own.block(body));
            for (const NodeId inner : own.nodes(body))
                copyNode(inner, copy);
            body = copy;
        }
        const bool elided = isElided(own, node);
        if (elided && !change_.mayAssumeShapes && !change_.isShared(id))
            throw Unevaluable(fmt::format("the file leaves out the content of the constant {}", nameOf(own, id)));
        made_.hasElidedConstants = made_.hasElidedConstants || elided;
        for (ValueId& result : node.results) {
            // An elided constant is made up from its name, which must not differ between the graphs.
            const Value& value = (elided && graph(before).producer(result) ? graph(before) : own).value(result);
            const ValueId copy = addValue({value.name, value.type}, result);
            values_[std::exchange(result, copy)] = copy;
        }
        if (node.kind == NodeKind::Input && block == Graph::root) {
            node.kind = NodeKind::Parameter;
            node.op = Symbol(nameOf(own, id));
        }
        append(std::move(node), id, block);
    }

    const Region& region_;
    const Change& change_;
    Excerpt made_;
    std::array<std::vector<NodeId>, 2> live_;
    std::map<Key, std::size_t> places_;
    std::unordered_set<std::string> names_;
    std::vector<std::array<Type, 2>> types_; ///< Of each input.
    std::vector<ValueId> originals_;
    std::string missingType_;

    // Of the graph that is being built.
    std::size_t side_ = before;
    std::optional<Rewriter> rewriter_;
    std::unordered_map<ValueId, ValueId> values_;
};

} // namespace

bool Excerpt::needsNoStandIns() const
{
    return isTopLevel && std::ranges::count(inputs, Origin::StandIn, &Input::origin) == 0;
}

bool Excerpt::isElementwise() const
{
    return std::ranges::all_of(graphs, [](const Graph& graph) {
        return std::ranges::none_of(graph.nodes().toVector(), [&](NodeId id) {
            return analysis::anyCallWithin(graph, id, [](const ops::Call& call) {
                return call.definition() != nullptr && !call.has(ops::Elementwise);
            });
        });
    });
}

Excerpt excerptOf(const Region& region)
{
    const ops::Context inference(region.change().graphs[before].dialect());
    Excerpt excerpt;
    eval::refusing([&] { excerpt = Extractor(region).extract(); });
    return excerpt;
}

} // namespace fuselens::judge
