/// Common subexpression elimination, by numbering values.
///
///     a = sin(x); b = sin(x); c = a * b    =>    a = sin(x); c = a * a

#include "core/base/wording.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"
#include "core/ops/side_effects.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"
#include "core/passes/table.h"
#include "core/rewrite/outline.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace fuselens::passes {

namespace {

constexpr std::string_view mutationBetween = "mutation-between";
constexpr std::string_view wouldAlias = "would-alias";
constexpr std::string_view roundedConstant = "rounded-constant";

/// Calls that compute the same values.
struct Repeats {
    NodeId first;
    std::vector<NodeId> later{};
    std::optional<Refusal> overruled{};
};

class Numbering {
public:
    explicit Numbering(Context& context)
        : context_(context), graph_(context.graph()), numbers_(graph_.valueCapacity()), returned_(numbers_.size()),
          escapes_(returnedStorages(context)), table_(std::bit_ceil(2 * graph_.nodeCount() + 1))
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
        context_.forEachNode([&](NodeId node) { visit(node); });
        std::erase_if(classes_, [](const Repeats& repeats) { return repeats.later.empty(); });
        std::ranges::sort(classes_, [&](auto& a, auto& b) { return comesFirst(graph_, a.first, b.first); });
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
        if (!context_.isSound(id))
            return false;
        if (const Attribute* stored = node.storedValue();
            stored != nullptr && stored->asTensor() != nullptr && !stored->asTensor()->hasData())
            return false; // Tensors that the dump leaves out all look alike.
        return isGiven(id)
            || (node.kind == NodeKind::Call
                && !context_.meaningOf(id).has(ops::Opaque | ops::Random | ops::Effect | ops::InPlace
                                               | ops::ControlFlow)
                && context_.effects().writesOf(id).empty());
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
            const ValueId kept = graph_.node(first).results[i];
            // Two views of one tensor share their storage already.
            const std::vector<bool>& given = context_.meaningOf(later).has(ops::View) ? returned_ : escapes_;
            if (given[result.index] && !context_.isNumber(result)
                && (given[kept.index] || traitsOf(graph_).namesOutputs)) {
                return Refusal{wouldAlias,
                               {first, later},
                               graph_.output(graph_.blockOf(later)),
                               fmt::format("{} is returned as an output of its own.", mention(graph_, later))};
            }
        }
        return std::nullopt;
    }

    /// A traced model repeats such constants in every layer, which is one fact and not a near miss at each.
    void remarkOnRounding(NodeId first, NodeId later)
    {
        if (std::exchange(remarkedOnRounding_, true))
            return;
        context_.remark({roundedConstant,
                         {first, later},
                         later,
                         fmt::format("{} and {} print alike, but the dump rounds tensors, so they may differ.",
                                     mention(graph_, first), mention(graph_, later))});
    }

    /// Whether `later` joins the class.
    bool join(Repeats& repeats, NodeId later)
    {
        if (ops::isRoundedInPrint(graph_, graph_.node(later))) {
            remarkOnRounding(repeats.first, later);
            return false;
        }
        if (isGiven(later))
            return !writtenResult(repeats.first, later);
        for (const auto& refusal : {modeSwitched(context_, repeats.first, later), changedOperand(repeats.first, later),
                                    writtenResult(repeats.first, later), returnedResult(repeats.first, later)}) {
            if (refusal && !context_.overrules(*refusal)) {
                context_.remark(*refusal);
                return false;
            }
            repeats.overruled = refusal ? refusal : repeats.overruled;
        }
        repeats.later.push_back(later);
        return true;
    }

    Repeats& repeatsOf(NodeId first)
    {
        const auto [entry, isNew] = classOf_.try_emplace(first, classes_.size());
        return isNew ? classes_.emplace_back(Repeats{first}) : classes_[entry->second];
    }

    /// Most nodes repeat nothing, so they are only hashed.
    void visit(NodeId id)
    {
        const Node& node = graph_.node(id);
        if (node.results.empty() || !node.bodies.empty() || node.kind == NodeKind::Input
            || (node.kind == NodeKind::Parameter && node.op.empty()))
            return;
        const std::size_t hash = mixHash(hashOf(node), 0);
        std::size_t slot = hash & (table_.size() - 1);
        while (table_[slot].second && table_[slot].first != hash)
            slot = (slot + 1) & (table_.size() - 1);
        const NodeId first = table_[slot].second;
        if (!first || !isSame(graph_.node(first), node) || !isVisible(first, id) || !isCandidate(first)
            || !isCandidate(id) || !join(repeatsOf(first), id)) {
            table_[slot] = {hash, id};
            return;
        }
        for (std::size_t i = 0; i < node.results.size(); ++i) {
            const ValueId equal = graph_.node(first).results[i];
            numbers_[node.results[i].index] = equal;
            returned_[equal.index] = returned_[equal.index] || returned_[node.results[i].index];
            escapes_[equal.index] = escapes_[equal.index] || escapes_[node.results[i].index];
        }
    }

    Context& context_;
    const Graph& graph_;
    std::vector<ValueId> numbers_; ///< The earlier value that each is equal to, if any.
    std::vector<bool> returned_;
    std::vector<bool> escapes_; ///< Returned, or behind a view that is.
    bool remarkedOnRounding_ = false;
    std::vector<std::pair<std::size_t, NodeId>> table_; ///< The latest node to stay, by hash; open addressing.
    std::vector<Repeats> classes_;
    std::unordered_map<NodeId, std::size_t> classOf_;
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
             {wouldAlias, "One of the results is written in place, or both are returned.", true},
             modeBetween,
             {roundedConstant, "Two constants print alike, but the dump rounds them."}},
            run};
}

} // namespace fuselens::passes
