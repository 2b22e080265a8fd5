/// Inlines an einsum into the einsum that reads it.
///
///     t = einsum('ij,jk->ik', a, b); r = einsum('ij,j->i', t, v)    =>    r = einsum('ia,aj,j->i', a, b, v)

#include "core/base/wording.h"
#include "core/passes/einsums/einsum_call.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"
#include "core/passes/table.h"
#include "core/passes/why_not.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace fuselens::passes {

namespace {

constexpr std::string_view singleUse = "single-use";
constexpr std::string_view mutationBetween = "mutation-between";
constexpr std::string_view unknownRank = "unknown-rank";
constexpr std::string_view outOfLabels = "out-of-labels";
constexpr std::string_view broadcastLabel = "broadcast-label";
constexpr std::string_view tooManyOperands = "too-many-operands";

/// Each Step writes the whole call again, so without a bound a long chain would cost its length squared.
constexpr std::size_t mostOperands = 100;

/// The inlining of the einsum that makes operand number `index` of another.
class Inlining {
public:
    Inlining(Context& context, EinsumCall producer, EinsumCall consumer, std::size_t index)
        : context_(context), graph_(context.graph()), producer_(std::move(producer)), consumer_(std::move(consumer)),
          index_(index)
    {
    }

    /// Returns the fused call, or no id if a guard refuses.
    NodeId attempt()
    {
        std::optional<Refusal> overruled;
        for (const auto guard : {&Inlining::checkUses, &Inlining::checkMarkers, &Inlining::checkWrites,
                                 &Inlining::expandEllipses, &Inlining::chooseLabels, &Inlining::checkBroadcast}) {
            std::optional<Refusal> refusal = (this->*guard)();
            if (refusal && !context_.overrules(*refusal)) {
                context_.remark(std::move(*refusal));
                return {};
            }
            overruled = overruled ? overruled : refusal;
        }
        return apply(overruled);
    }

private:
    Refusal refuse(std::string_view guard, NodeId blame, std::string message) const
    {
        return {guard, {producer_.node, consumer_.node}, blame, std::move(message)};
    }

    std::optional<Refusal> checkUses()
    {
        NodeId reader = consumer_.node;
        ValueId shared = consumer_.operands[index_];
        const ValueId list = context_.call(reader).operand("tensors");
        if (list && isListConstruction(graph_, graph_.producer(list))) {
            if (graph_.useCount(list) > 1)
                shared = list;
            else
                reader = graph_.producer(list);
        }
        // The value between them goes, and with it any assertion that its type has already settled.
        std::ranges::copy_if(assertionsOn(context_, shared), std::back_inserter(settled_), [&](NodeId assertion) {
            const ops::Call call = context_.call(assertion);
            return !call.given("size") && !call.given("stride")
                && (!call.given("dtype") || call.dtype("dtype") == context_.typeOf(shared).dtype);
        });
        if (graph_.useCount(shared) == 1 + settled_.size())
            return std::nullopt;
        OtherUse other = otherUseOf(graph_, shared, reader);
        return refuse(singleUse, other.node, std::move(other.sentence));
    }

    std::optional<Refusal> checkMarkers() { return modeSwitched(context_, producer_.node, consumer_.node); }

    std::optional<Refusal> checkWrites()
    {
        for (const ValueId operand : producer_.operands) {
            if (const NodeId writer = context_.effects().writeBetween(operand, producer_.node, consumer_.node)) {
                return refuse(mutationBetween, writer,
                              writeBetweenSentence(graph_, writer, operand, producer_.node, consumer_.node));
            }
        }
        return std::nullopt;
    }

    std::optional<Refusal> expandEllipses()
    {
        for (EinsumCall* call : {&producer_, &consumer_}) {
            if (const ValueId operand = expandEllipsis(context_, *call)) {
                return refuse(unknownRank, graph_.producer(operand),
                              fmt::format("{} has an ellipsis, and the rank of {} is unknown. Declare it with --type.",
                                          mention(graph_, call->node), mention(graph_, operand)));
            }
        }
        if (producer_.equation.result.size() == consumer_.equation.operands[index_].size())
            return std::nullopt;
        return refuse(unknownRank, consumer_.node,
                      "The two equations disagree on the rank of the tensor between them.");
    }

    std::optional<Refusal> chooseLabels()
    {
        if (const std::size_t count = producer_.operands.size() + consumer_.operands.size() - 1; count > mostOperands) {
            return refuse(
                tooManyOperands, producer_.node,
                fmt::format("The fused call would have {} operands, and the limit is {}.", count, mostOperands));
        }
        const std::string& result = producer_.equation.result;
        for (std::size_t dim = 0; dim < result.size(); ++dim)
            renaming_[result[dim]] = consumer_.equation.operands[index_][dim];
        const std::string free = consumer_.equation.freeLetters();
        std::size_t taken = 0;
        for (const std::string& term : producer_.equation.operands) {
            for (const char label : term) {
                if (!renaming_.contains(label))
                    renaming_[label] = taken++ < free.size() ? free[taken - 1] : label;
            }
        }
        if (taken <= free.size() && producer_.equation.isPrintable() && consumer_.equation.isPrintable())
            return std::nullopt;
        return refuse(outOfLabels, producer_.node, "The fused equation would need more labels than the 52 letters.");
    }

    /// Two labels of one operand that become the same take its diagonal, which does not broadcast.
    std::optional<Refusal> checkBroadcast()
    {
        const std::vector<std::string>& terms = producer_.equation.operands;
        const auto isShared = [&](char label) {
            return std::ranges::count_if(terms, [&](auto& term) { return term.find(label) != std::string::npos; }) > 1;
        };
        for (std::size_t i = 0; i < terms.size(); ++i) {
            const std::string& term = terms[i];
            Shape shape = context_.typeOf(producer_.operands[i]).shape.value_or(Shape());
            shape.resize(term.size());
            for (std::size_t a = 0; a < term.size(); ++a) {
                for (std::size_t b = 0; b < a; ++b) {
                    if (term[a] == term[b] || renaming_[term[a]] != renaming_[term[b]]
                        || (shape[a] == shape[b] && !shape[a].isUnknown()) || !(isShared(term[a]) || isShared(term[b])))
                        continue;
                    return refuse(broadcastLabel, producer_.node,
                                  fmt::format("{} would get the label {} on two dimensions, of extents {} and {}.",
                                              mention(graph_, producer_.operands[i]), renaming_[term[a]],
                                              toString(shape[b]), toString(shape[a])));
                }
            }
        }
        return std::nullopt;
    }

    EinsumCall fused() const
    {
        std::vector<std::string> terms = producer_.equation.operands;
        for (std::string& term : terms)
            std::ranges::transform(term, term.begin(), [&](char label) { return renaming_.at(label); });
        EinsumCall call = consumer_;
        const auto splice = [&](auto& items, const auto& inner) {
            items.insert(items.erase(items.begin() + static_cast<std::ptrdiff_t>(index_)), inner.begin(), inner.end());
        };
        splice(call.equation.operands, terms);
        splice(call.operands, producer_.operands);
        return call;
    }

    std::string renamingText() const
    {
        std::string text;
        for (const auto& [from, to] : renaming_) {
            const bool summed = producer_.equation.result.find(from) == std::string::npos;
            text += fmt::format("{}{}→{}{}", text.empty() ? "" : ", ", from, to, summed ? " (summed)" : "");
        }
        return text.empty() ? "none" : text;
    }

    std::string costText(const EinsumCall& call) const
    {
        const Extents extents = extentsOf(context_, call);
        if (extents.unknown)
            return fmt::format("not known without the shape of {}", mention(graph_, extents.unknown));
        const auto cost = [&](const EinsumCall& part) {
            return ops::contractionOrder(part.equation, extentsOf(context_, part).ofLabel).multiplyAdds;
        };
        return fmt::format("{} before, {} after in a good order ({} from left to right){}",
                           multiplyAdds(cost(producer_) + cost(consumer_)), multiplyAdds(cost(call)),
                           multiplyAdds(ops::leftToRightOrder(call.equation, extents.ofLabel).multiplyAdds),
                           extents.assumed ? fmt::format(", taking unknown extents as {}", Extents::assumedExtent)
                                           : "");
    }

    NodeId apply(const std::optional<Refusal>& overruled)
    {
        const EinsumCall call = fused();
        const std::string inner = mention(graph_, producer_.node);
        const std::string outer = mention(graph_, consumer_.node);
        Step step{
            .title = fmt::format("{} into {}", inner, outer),
            .summary = fmt::format("Inlined {} into {}.", inner, outer),
            .why =
                "Its result filled exactly one slot, and its summed labels got letters that the reader does not use.",
            .details = {{"Equation",
                         fmt::format("{} into {} gives {}", toString(producer_.equation), toString(consumer_.equation),
                                     toString(call.equation))},
                        {"Renaming", renamingText()},
                        {"Cost", costText(call)}},
        };
        if (!settled_.empty())
            step.details.push_back(
                {"Assertions", mention(graph_, settled_) + " went too: the inferred dtype meets it."});
        for (const NodeId assertion : settled_)
            consume(context_, assertion, step);
        const Node model = graph_.node(consumer_.node);
        consumeEinsum(context_, producer_.node, step);
        const Position position = consumeEinsum(context_, consumer_.node, step);
        const NodeId result = insertEinsum(context_, model, call.equation, call.operands, position, step);
        context_.commit(std::move(step), overruled);
        return result;
    }

    Context& context_;
    const Graph& graph_;
    EinsumCall producer_, consumer_;
    const std::size_t index_;
    std::vector<NodeId> settled_;   ///< Assertions on the producer's result that are known to hold.
    std::map<char, char> renaming_; ///< The producer's labels, and what they become.
};

void inlineProducers(Context& context, NodeId node)
{
    const Graph& graph = context.graph();
    std::optional<EinsumCall> consumer = einsumAt(context, node);
    std::set<ValueId> tried;
    for (std::size_t index = 0; consumer && index < consumer->operands.size();) {
        const ValueId operand = consumer->operands[index];
        const NodeId source = graph.producer(operand);
        const bool isPeer = graph.blockOf(source) == graph.blockOf(consumer->node) && tried.insert(operand).second;
        std::optional<EinsumCall> producer = isPeer ? einsumAt(context, source) : std::nullopt;
        if (const NodeId fused =
                producer ? Inlining(context, std::move(*producer), *consumer, index).attempt() : NodeId())
            consumer = einsumAt(context, fused);
        else
            ++index;
    }
}

void run(Context& context)
{
    if (!canSpellCalls(context.graph()))
        return;
    context.untilSettled(
        [&] { context.forEachCall({"einsum"}, [&](NodeId node) { inlineProducers(context, node); }); });
}

std::string outsideRule(Context& context, const NodePair& pair)
{
    return pair.misfit(
        [&](NodeId node) { return context.call(node).is("einsum") || isListConstruction(pair.graph, node); },
        "is not an einsum");
}

} // namespace

Pass fuseEinsums()
{
    return {"fuse-einsums",
            "Inlines an einsum into the einsum that reads it.",
            {{singleUse, "The inner result fills more than one slot.", true},
             {mutationBetween, "An operand of the inner einsum is written in place before the outer one runs.", true},
             {unknownRank, "An ellipsis stands for an unknown number of dimensions."},
             {outOfLabels, "The fused equation needs more than 52 labels."},
             {broadcastLabel, "One operand would get one label on dimensions of different extents.", true},
             {tooManyOperands, "The fused call would have more than 100 operands."},
             modeBetween},
            run,
            {outsideRule, "One of them does not fit its equation."}};
}

} // namespace fuselens::passes
