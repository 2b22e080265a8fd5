/// Common subexpression elimination, by numbering values.
///
///     a = sin(x); b = sin(x); c = a * b    =>    a = sin(x); c = a * a

#include "core/base/wording.h"
#include "core/ir/traversal.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"
#include "core/passes/table.h"
#include "core/rewrite/outline.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::passes {

namespace {

constexpr std::string_view mutationBetween = "mutation-between";
constexpr std::string_view wouldAlias = "would-alias";

/// Calls that compute the same values.
struct Repeats {
    NodeId first;
    std::vector<NodeId> later{};
    std::optional<Refusal> overruled{};
};

class Numbering {
public:
    explicit Numbering(Context& context)
        : context_(context), graph_(context.graph()), numbers_(graph_.valueCapacity()), returned_(numbers_.size())
    {
    }

    std::vector<Repeats> findRepeats()
    {
        for (const BlockId block : context_.blocks()) {
            if (const NodeId output = graph_.output(block)) {
                for (const ValueId operand : graph_.node(output).operands)
                    returned_[operand.index] = true;
            }
        }
        earlier_.reserve(graph_.nodeCount());
        context_.forEachNode([&](NodeId node) { visit(node); });
        std::erase_if(classes_, [](const Repeats& repeats) { return repeats.later.empty(); });
        return std::move(classes_);
    }

private:
    ValueId numberOf(ValueId value) const { return numbers_[value.index] ? numbers_[value.index] : value; }

    /// Equal constants and attributes count as one operand, but merging them would only add noise to the trace.
    bool isGiven(NodeId id) const
    {
        const Node& node = graph_.node(id);
        return isLiteral(graph_, id) || (node.kind == NodeKind::Parameter && !node.op.empty());
    }

    bool isCandidate(NodeId id)
    {
        const Node& node = graph_.node(id);
        if (node.results.empty() || !node.bodies.empty() || !context_.isSound(id))
            return false;
        if (const Attribute* stored = node.storedValue();
            stored != nullptr && stored->asTensor() != nullptr && !stored->asTensor()->hasData())
            return false; // Tensors that the dump leaves out all look alike.
        return isGiven(id)
            || (node.kind == NodeKind::Call
                && !context_.call(id).has(ops::Opaque | ops::Random | ops::Effect | ops::InPlace | ops::ControlFlow));
    }

    std::size_t hashOf(const Node& node) const
    {
        std::size_t hash = node.op.hash();
        for (const ValueId operand : node.operands)
            hash = mixHash(hash, numberOf(operand).index);
        for (const Argument& argument : node.arguments)
            hash = mixHash(hash, argument.value.hash());
        if (node.operands.empty())
            hash = mixHash(hash, static_cast<std::size_t>(graph_.value(node.result()).type.dtype));
        return hash;
    }

    bool isSame(const Node& a, const Node& b) const
    {
        const auto number = [&](ValueId value) { return numberOf(value); };
        return a.kind == b.kind && a.form == b.form && a.op == b.op && a.results.size() == b.results.size()
            && std::ranges::equal(a.operands, b.operands, {}, number, number) && a.arguments == b.arguments
            && (!a.operands.empty() || graph_.value(a.result()).type == graph_.value(b.result()).type);
    }

    bool isVisible(NodeId first, NodeId from) const
    {
        const NodeId peer = ancestorIn(graph_, graph_.blockOf(first), from);
        return peer && graph_.precedes(first, peer)
            && namingScope(graph_, graph_.blockOf(first)) == namingScope(graph_, graph_.blockOf(from));
    }

    std::optional<Refusal> changedOperand(NodeId first, NodeId later)
    {
        for (const NodeId reader : {first, later}) {
            for (const ValueId operand : graph_.node(reader).operands) {
                if (const NodeId writer = context_.effects().writeBetween(operand, first, later)) {
                    return Refusal{mutationBetween,
                                   {first, later},
                                   writer,
                                   writeBetweenSentence(graph_, writer, operand, first, later)};
                }
            }
        }
        return std::nullopt;
    }

    std::optional<Refusal> writtenResult(NodeId first, NodeId later)
    {
        for (const NodeId producer : {first, later}) {
            for (const ValueId result : graph_.node(producer).results) {
                if (const NodeId writer = context_.effects().writeAfter(result, producer)) {
                    return Refusal{wouldAlias,
                                   {first, later},
                                   writer,
                                   writeClause(graph_, writer, result) + ", so the two must keep separate storage."};
                }
            }
        }
        return std::nullopt;
    }

    /// The caller may write what it gets, and ONNX knows its outputs by name.
    std::optional<Refusal> returnedResult(NodeId first, NodeId later) const
    {
        for (std::size_t i = 0; i < graph_.node(later).results.size(); ++i) {
            const ValueId result = graph_.node(later).results[i];
            const bool both = returned_[graph_.node(first).results[i].index];
            const bool isNumber = context_.typeOf(result).kind == Type::Kind::Scalar;
            if (returned_[result.index] && !isNumber && (both || graph_.dialect() == Dialect::Onnx)) {
                return Refusal{wouldAlias,
                               {first, later},
                               graph_.output(graph_.blockOf(later)),
                               fmt::format("{} is returned as an output of its own.", mention(graph_, later))};
            }
        }
        return std::nullopt;
    }

    /// Whether `later` joins the class.
    bool join(Repeats& repeats, NodeId later)
    {
        if (isGiven(later))
            return !writtenResult(repeats.first, later);
        for (const auto& refusal : {changedOperand(repeats.first, later), writtenResult(repeats.first, later),
                                    returnedResult(repeats.first, later)}) {
            if (refusal && !context_.overrules(*refusal)) {
                context_.remark(*refusal);
                return false;
            }
            repeats.overruled = refusal ? refusal : repeats.overruled;
        }
        repeats.later.push_back(later);
        return true;
    }

    void visit(NodeId id)
    {
        if (!isCandidate(id))
            return;
        const Node& node = graph_.node(id);
        const auto [entry, isNew] = earlier_.try_emplace(hashOf(node), classes_.size());
        if (!isNew) {
            Repeats& repeats = classes_[entry->second];
            const Node& first = graph_.node(repeats.first);
            if (isSame(first, node) && isVisible(repeats.first, id) && join(repeats, id)) {
                for (std::size_t i = 0; i < node.results.size(); ++i) {
                    numbers_[node.results[i].index] = first.results[i];
                    if (returned_[node.results[i].index])
                        returned_[first.results[i].index] = true;
                }
                return;
            }
            entry->second = classes_.size();
        }
        classes_.push_back({id});
    }

    Context& context_;
    const Graph& graph_;
    std::vector<ValueId> numbers_; ///< The earlier value that each is equal to, if any.
    std::vector<bool> returned_;
    std::vector<Repeats> classes_;
    std::unordered_map<std::size_t, std::size_t> earlier_; ///< The latest class with each hash.
};

void merge(Context& context, const Repeats& repeats)
{
    const Graph& graph = context.graph();
    const std::string first = mention(graph, repeats.first);
    Step step{
        .title = repeats.later.size() == 1 ? fmt::format("{} = {}", mention(graph, repeats.later.front()), first)
                                           : fmt::format("{} of {}", counted(repeats.later.size(), "repeat"), first),
        .summary = fmt::format("Replaced {} by {}.", mention(graph, repeats.later), first),
        .why = fmt::format("They apply {} to the same operands, and nothing writes those or the results.",
                           ops::operatorName(graph, repeats.first)),
        .marks = {{repeats.first, "kept"}},
    };
    std::unordered_map<ValueId, ValueId> replacements;
    std::vector<ValueId> operands;
    for (const NodeId later : repeats.later) {
        const Node& node = graph.node(later);
        for (std::size_t i = 0; i < node.results.size(); ++i)
            replacements[node.results[i]] = graph.node(repeats.first).results[i];
        operands.insert(operands.end(), node.operands.begin(), node.operands.end());
    }
    replaceUses(context.rewriter(), replacements);
    for (const NodeId later : repeats.later)
        consume(context, later, step);
    consumeDead(context, std::move(operands), step);
    context.commit(std::move(step), repeats.overruled);
}

void run(Context& context)
{
    for (const Repeats& repeats : Numbering(context).findRepeats())
        merge(context, repeats);
}

} // namespace

Pass cse()
{
    return {"cse",
            "Computes a repeated expression once.",
            {{mutationBetween, "An operand is written in place between the two calls.", true},
             {wouldAlias, "One of the results is written in place, or both are returned.", true}},
            run};
}

} // namespace fuselens::passes
