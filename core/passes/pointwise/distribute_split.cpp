#include "core/passes/pointwise/distribute_split.h"

#include "core/base/wording.h"
#include "core/ir/traversal.h"
#include "core/ops/conventions.h"
#include "core/ops/insertion.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::passes {

namespace {

/// A split with the nodes that take its list apart: getitems in FX, an unpacking in TorchScript, none elsewhere.
struct Split {
    NodeId node;
    std::vector<NodeId> unpackers; ///< The split itself, if it has a result for each piece.
    std::vector<ValueId> pieces;
};

std::optional<Split> splitAt(Context& context, NodeId id)
{
    const Graph& graph = context.graph();
    const ops::Call call = context.call(id);
    if (!(call.is("split") || call.is("chunk")) || call.has(ops::Opaque) || !call.slot("input") || !context.isSound(id))
        return std::nullopt;
    Split split{id, call.node().results.size() > 1 ? std::vector{id} : usersOf(graph, id), {}};
    for (const NodeId unpacker : split.unpackers) {
        const ops::Call user = context.call(unpacker);
        const bool unpacks = ops::unpacksList(user.node()) || (user.is("getitem") && user.integer("index"));
        if (unpacker != id && (!unpacks || graph.blockOf(unpacker) != graph.blockOf(id) || !context.isSound(unpacker)))
            return std::nullopt;
        split.pieces.insert(split.pieces.end(), user.node().results.begin(), user.node().results.end());
    }
    return split.pieces.size() > 1 ? std::optional(std::move(split)) : std::nullopt;
}

bool feedsOneGroup(const Graph& graph, const GroupPlan& plan, const Split& split)
{
    std::optional<std::uint32_t> group;
    for (const ValueId piece : split.pieces) {
        if (graph.useCount(piece) == 0)
            return false;
        for (const Use use : graph.uses(piece)) {
            const std::optional<std::uint32_t> cluster = plan.fusibleClusterOf(use.user);
            if (!cluster || (group && group != cluster) || graph.node(use.user).stage != graph.node(split.node).stage)
                return false;
            group = cluster;
        }
    }
    return true;
}

/// An operand to split, and along which of its own dimensions if that differs from the result's.
struct Cut {
    ValueId operand;
    std::optional<std::int64_t> dim;
};

/// Leaves out the operands that are broadcast along the dimension. Nothing if the shapes do not settle that.
std::optional<std::vector<Cut>> cutsOf(Context& context, NodeId producer, std::int64_t dim)
{
    const Node& node = context.graph().node(producer);
    std::vector<Cut> cuts;
    for (const ValueId operand : node.operands) {
        const Type& type = context.typeOf(operand);
        if ((type.isTensor() || !type.isKnown()) && std::ranges::count(cuts, operand, &Cut::operand) == 0)
            cuts.push_back({operand, {}});
    }
    if (cuts.size() == 1)
        return cuts;

    const std::optional<Shape>& whole = context.typeOf(node.result()).shape;
    const std::int64_t fromEnd = !whole ? 0 : dim < 0 ? -dim : std::ssize(*whole) - dim;
    if (fromEnd < 1 || fromEnd > std::ssize(*whole))
        return std::nullopt;
    const Extent length = *(whole->end() - fromEnd);
    std::vector<Cut> needed;
    for (const Cut& cut : cuts) {
        const std::optional<Shape>& shape = context.typeOf(cut.operand).shape;
        if (!shape)
            return std::nullopt;
        if (std::ssize(*shape) < fromEnd)
            continue;
        const Extent extent = *(shape->end() - fromEnd);
        if (extent == length && !length.isUnknown()) {
            const bool shifts = dim >= 0 && shape->size() != whole->size();
            needed.push_back({cut.operand, shifts ? std::optional(std::ssize(*shape) - fromEnd) : std::nullopt});
        } else if (extent != Extent(1)) {
            return std::nullopt;
        }
    }
    return needed.empty() ? std::nullopt : std::optional(std::move(needed));
}

class Distribution {
public:
    Distribution(Context& context, Split split, NodeId producer)
        : context_(context), graph_(context.graph()), rewriter_(context.rewriter()), split_(std::move(split)),
          producer_(producer)
    {
    }

    /// Returns the new splits.
    std::vector<NodeId> apply(const std::vector<Cut>& cuts)
    {
        const std::string name = ops::operatorName(graph_, producer_);
        step_.title = fmt::format("{} past {}", mention(graph_, producer_), mention(graph_, split_.node));
        step_.summary = fmt::format("Split the operands of {} instead of its result, and repeated it for each of {}.",
                                    name, counted(split_.pieces.size(), "piece"));
        step_.why = fmt::format("Only the split read it and every piece feeds one group, which {} can now join.", name);

        std::vector<NodeId> splits;
        std::vector<Copies> copies;
        for (const Cut& cut : cuts) {
            copies.push_back(copySplit(cut));
            splits.push_back(graph_.producer(copies.back().at(graph_.node(split_.node).result())));
        }
        const Node operation = graph_.node(producer_);
        consume(context_, producer_, step_);
        if (split_.unpackers.front() != split_.node)
            consume(context_, split_.node, step_);
        for (const NodeId unpacker : split_.unpackers)
            repeat(operation, unpacker, cuts, copies);
        context_.commit(std::move(step_));
        return splits;
    }

private:
    using Copies = std::unordered_map<ValueId, ValueId>; ///< The results of one new split, by those of the old.

    void insertCopy(NodeId original, Node node, ValueId operand, Copies& copies)
    {
        const bool sameType = context_.typeOf(operand) == context_.typeOf(graph_.node(producer_).result());
        node.name = node.name.empty() ? "" : rewriter_.freshName(node.name);
        eraseArgument(node.declared, "id");
        for (ValueId& result : node.results)
            result = copies[result] =
                addValueLike(rewriter_, operand, "_part", sameType ? graph_.value(result).type : Type{});
        step_.produced.push_back(rewriter_.insert(std::move(node), graph_.before(original)));
    }

    Copies copySplit(const Cut& cut)
    {
        const ops::Call call = context_.call(split_.node);
        Node node = call.node();
        node.operands[*call.slot("input")] = cut.operand;
        if (cut.dim && call.slot("dim")) {
            const ValueId dim = addValueLike(rewriter_, cut.operand, "_dim", graph_.value(call.operand("dim")).type);
            step_.produced.push_back(
                ops::insertConstant(rewriter_, Attribute::integer(*cut.dim), dim, graph_.before(split_.node)));
            node.operands[*call.slot("dim")] = dim;
        } else if (cut.dim) {
            setCallArgument(call, node, "dim", Attribute::integer(*cut.dim));
        }
        Copies copies;
        insertCopy(split_.node, std::move(node), cut.operand, copies);
        for (const NodeId unpacker : split_.unpackers) {
            if (unpacker == split_.node)
                continue;
            Node unpacking = graph_.node(unpacker);
            std::ranges::replace(unpacking.operands, call.node().result(), copies.at(call.node().result()));
            insertCopy(unpacker, std::move(unpacking), cut.operand, copies);
        }
        return copies;
    }

    /// The repeats take over the pieces, so the group's nodes stay as they are.
    void repeat(const Node& operation, NodeId unpacker, const std::vector<Cut>& cuts, const std::vector<Copies>& copies)
    {
        const std::vector<ValueId> pieces = graph_.node(unpacker).results;
        Position position = graph_.before(unpacker);
        consume(context_, unpacker, step_);
        for (const ValueId piece : pieces) {
            Node node = operation;
            node.name = node.name.empty() ? "" : rewriter_.freshName(node.name);
            node.results = {piece};
            for (std::size_t i = 0; i < cuts.size(); ++i)
                std::ranges::replace(node.operands, cuts[i].operand, copies[i].at(piece));
            position.after = rewriter_.insert(std::move(node), position);
            if (Value value = graph_.value(piece); !value.type.spelling.empty()) {
                value.type.spelling = {}; // It gave the strides of a view.
                rewriter_.update(piece, std::move(value));
            }
            step_.produced.push_back(position.after);
        }
    }

    Context& context_;
    const Graph& graph_;
    Rewriter& rewriter_;
    const Split split_;
    const NodeId producer_;
    Step step_;
};

/// Returns the new splits; none if this one stays.
std::vector<NodeId> distribute(Context& context, Split split)
{
    const Graph& graph = context.graph();
    const ops::Call call = context.call(split.node);
    const ValueId whole = call.operand("input");
    const NodeId producer = graph.producer(whole);
    const std::optional<std::int64_t> dim = call.integer("dim");
    if (!dim || graph.useCount(whole) != 1 || graph.blockOf(producer) != graph.blockOf(split.node)
        || graph.node(producer).stage != call.node().stage || !isPointwise(context, context.call(producer)))
        return {};
    const auto isInOtherMode = [&](NodeId unpacker) { return bool(context.modeSwitchBetween(producer, unpacker)); };
    if (std::ranges::any_of(split.unpackers, isInOtherMode))
        return {};
    // The pieces were views of one fresh tensor. They become fresh tensors made, later, from views of the operands.
    const auto isWritten = [&](ValueId value) { return bool(context.effects().anyWrite(value)); };
    if (isWritten(whole) || std::ranges::any_of(graph.node(producer).operands, isWritten)
        || std::ranges::any_of(split.pieces, isWritten))
        return {};
    const std::optional<std::vector<Cut>> cuts = cutsOf(context, producer, *dim);
    return cuts ? Distribution(context, std::move(split), producer).apply(*cuts) : std::vector<NodeId>();
}

} // namespace

bool distributeSplits(Context& context, const GroupPlan& plan)
{
    std::vector<NodeId> pending;
    for (const NodeId id : plan.splits()) {
        if (const std::optional<Split> split = splitAt(context, id);
            split && feedsOneGroup(context.graph(), plan, *split))
            pending.push_back(id);
    }
    bool changed = false;
    for (std::size_t i = 0; i < pending.size();
         ++i) { // The pieces of a new split feed the same group as the old one's.
        std::optional<Split> split = splitAt(context, pending[i]);
        for (const NodeId next : split ? distribute(context, std::move(*split)) : std::vector<NodeId>()) {
            pending.push_back(next);
            changed = true;
        }
    }
    return changed;
}

} // namespace fuselens::passes
