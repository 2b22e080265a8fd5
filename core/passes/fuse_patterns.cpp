/// Replaces chains from a table by one named node each, which keeps the chain as its body.
///
///     c = conv2d(x, w); b = batch_norm(c, ...); r = relu(b)    =>    r = conv_bn_relu(x, w, ...)

#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/ir/traversal.h"
#include "core/ops/side_effects.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"
#include "core/passes/table.h"
#include "core/rewrite/outline.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace fuselens::passes {

namespace {

constexpr std::string_view singleUse = "single-use";
constexpr std::string_view sideInput = "side-input";
constexpr std::string_view mutationBetween = "mutation-between";
constexpr std::string_view stage = "stage";
constexpr std::string_view unknownModule = "unknown-module";

struct Rule {
    const PatternRule* row;
    std::vector<const ops::Definition*> chain;
};

/// The longest first; ties stay in table order.
std::vector<Rule> resolve(const std::vector<PatternRule>& table)
{
    std::vector<Rule> rules;
    for (const PatternRule& row : table) {
        Rule rule{&row, {}};
        for (const std::string& name : row.chain) {
            rule.chain.push_back(ops::findDefinition(name));
            if (rule.chain.back() == nullptr)
                throw Error(fmt::format("the rule {} names the unknown operator '{}'", row.name, name));
        }
        if (rule.chain.size() > 1)
            rules.push_back(std::move(rule));
    }
    std::ranges::stable_sort(rules, std::greater{}, [](const Rule& rule) { return rule.chain.size(); });
    return rules;
}

class PatternFuser {
public:
    explicit PatternFuser(Context& context)
        : context_(context), graph_(context.graph()),
          rules_(resolve(context.options().rules ? *context.options().rules : builtInRules()))
    {
    }

    void visit(NodeId node)
    {
        for (const Rule& rule : rules_) {
            if (!means(node, *rule.chain.front()))
                continue;
            const std::vector<Link> chain = follow(node, rule);
            std::optional<Refusal> overruled;
            if (!chain.empty() && passesGuards(chain, rule, overruled)) {
                fuse(chain, rule, overruled);
                return;
            }
        }
    }

    /// Fusing moves writes, which can clear the way for a chain that one of them stopped earlier.
    bool takeReasonToRetry() { return std::exchange(fusedSinceConflict_, false); }

private:
    /// ATen and ONNX have one convolution for all ranks, so "Conv2d" has to be told by the rank of the result.
    bool means(NodeId id, const ops::Definition& wanted)
    {
        static const ops::Definition* const transposed = ops::findDefinition("conv_transpose");
        const ops::Meaning& meaning = context_.meaningOf(id);
        const ops::Definition* actual = meaning.definition;
        if (meaning.family != wanted.family || actual == nullptr || meaning.has(ops::Opaque | ops::Random))
            return false;
        if (meaning.is("convolution") && context_.call(id).flag("transposed").value_or(false))
            actual = transposed;
        if (!ops::covers(wanted, *actual)) {
            if (!ops::covers(*actual, wanted))
                return false;
            const std::optional<Shape>& shape = context_.typeOf(graph_.node(id).result()).shape;
            if (shape && !wanted.name.ends_with(fmt::format("{}d", shape->size() - 2)))
                return false;
        }
        return graph_.node(id).result() && context_.isSound(id);
    }

    /// The nodes that spell out the rule from `first`, whatever the guards say; empty if there are none.
    std::vector<Link> follow(NodeId first, const Rule& rule)
    {
        std::vector<Link> chain{linkAt(graph_, first)};
        while (chain.size() < rule.chain.size()) {
            NodeId next;
            for (const Use use : graph_.uses(chain.back().result)) {
                if (graph_.blockOf(use.user) == graph_.blockOf(first) && (!next || graph_.precedes(use.user, next))
                    && means(use.user, *rule.chain[chain.size()]))
                    next = use.user;
            }
            if (!next)
                return {};
            chain.push_back(linkAt(graph_, next));
        }
        return chain;
    }

    bool passesGuards(const std::vector<Link>& chain, const Rule& rule, std::optional<Refusal>& overruled)
    {
        for (std::size_t i = 1; i < chain.size(); ++i) {
            const std::vector<NodeId> pair{chain[i - 1].nodes.front(), chain[i].nodes.front()};
            for (const auto& refusal :
                 {otherUse(chain[i - 1], pair), otherTensor(chain[i - 1], pair, rule), otherStage(pair),
                  modeSwitched(context_, pair.front(), pair.back()), conflict(std::span(chain).first(i), pair)}) {
                if (refusal && !context_.overrules(*refusal)) {
                    if (remarked_.emplace(pair.front(), pair.back()).second)
                        context_.remark(*refusal);
                    sawConflict_ = sawConflict_ || refusal->guard == mutationBetween;
                    return false;
                }
                overruled = overruled ? overruled : refusal;
            }
        }
        return true;
    }

    std::optional<Refusal> otherUse(const Link& link, const std::vector<NodeId>& pair) const
    {
        if (link.otherReader) {
            return Refusal{singleUse, pair, link.otherReader,
                           fmt::format("{} has another result, which {} reads.", mention(graph_, pair.front()),
                                       mention(graph_, link.otherReader))};
        }
        if (readCount(context_, link.result) == 1)
            return std::nullopt;
        OtherUse other = otherUseOf(graph_, link.result, pair.back());
        return Refusal{singleUse, pair, other.node, std::move(other.sentence)};
    }

    /// A parameter or a constant, perhaps through a few views or casts.
    bool isFixed(ValueId value) const
    {
        for (int hops = 0; value && graph_.producer(value) && hops < 4; ++hops) {
            if (ops::isParameter(graph_, value) || isLiteral(graph_, graph_.producer(value)))
                return true;
            const ops::Call producer = context_.call(graph_.producer(value));
            value = producer.has(ops::MayAlias) && !producer.has(ops::InPlace) ? producer.operand("input") : ValueId();
        }
        return false;
    }

    std::optional<Refusal> otherTensor(const Link& link, const std::vector<NodeId>& pair, const Rule& rule) const
    {
        if (rule.row->sideInputs)
            return std::nullopt;
        const ops::Call call = context_.call(pair.back());
        std::set<std::optional<std::uint32_t>> weights;
        for (const std::string_view name : {"weight", "bias", "running_mean", "running_var"})
            weights.insert(call.slot(name));
        for (std::uint32_t slot = 0; slot < call.node().operands.size(); ++slot) {
            const ValueId operand = call.node().operands[slot];
            const Type& type = context_.typeOf(operand);
            if (operand == link.result || weights.contains(slot) || (type.isKnown() && !type.isTensor())
                || isFixed(operand))
                continue;
            return Refusal{sideInput, pair, graph_.producer(operand),
                           fmt::format("{} also reads the tensor {}, and the rule {} does not have side_inputs: true.",
                                       mention(graph_, pair.back()), mention(graph_, operand), rule.row->name)};
        }
        return std::nullopt;
    }

    std::optional<Refusal> otherStage(const std::vector<NodeId>& pair) const
    {
        if (graph_.node(pair.front()).stage == graph_.node(pair.back()).stage)
            return std::nullopt;
        return Refusal{stage, pair, pair.back(), stageSentence(graph_, pair.front(), pair.back())};
    }

    /// The fused node runs where its last member did, so the earlier ones move down across whatever lies between.
    std::optional<Refusal> conflict(std::span<const Link> moved, const std::vector<NodeId>& pair)
    {
        if (graph_.next(pair.front()) == pair.back())
            return std::nullopt;
        for (const Link& link : moved) {
            const NodeId member = link.nodes.front();
            for (const ValueId operand : graph_.node(member).operands) {
                if (const NodeId writer = context_.effects().writeBetween(operand, pair.front(), pair.back())) {
                    return Refusal{mutationBetween, pair, writer,
                                   writeBetweenSentence(graph_, writer, operand, member, pair.back())};
                }
            }
            for (const ValueId written : context_.effects().writesOf(member)) {
                const NodeId reader = readerBetween(written, pair.front(), pair.back());
                if (!reader)
                    continue;
                return Refusal{mutationBetween, pair, reader,
                               fmt::format("{}, and {} may read it before {} runs.",
                                           writeClause(graph_, member, written), mention(graph_, reader),
                                           mention(graph_, pair.back()))};
            }
        }
        return std::nullopt;
    }

    /// To stay linear this gives up on a long stretch, and blames the node that it got to.
    NodeId readerBetween(ValueId written, NodeId from, NodeId to)
    {
        int budget = 1000;
        for (NodeId node = graph_.next(from); node != to; node = graph_.next(node)) {
            const auto aliases = [&](ValueId read) { return context_.effects().mayAlias(read, written); };
            if (--budget == 0
                || (!ops::assertsMetadata(graph_.node(node)) && std::ranges::any_of(readsOf(graph_, node), aliases)))
                return node;
        }
        return {};
    }

    void fuse(const std::vector<Link>& chain, const Rule& rule, const std::optional<Refusal>& overruled)
    {
        Outline plan{.form = Form::Pattern, .op = Symbol(rule.row->name)};
        std::vector<NodeId> calls;
        for (const Link& link : chain) {
            calls.push_back(link.nodes.front());
            plan.members.insert(plan.members.end(), link.nodes.begin(), link.nodes.end());
            if (&link != &chain.back())
                std::ranges::copy(assertionsOn(context_, link.result), std::back_inserter(plan.members));
        }
        std::ranges::sort(plan.members, {}, [&](NodeId member) { return graph_.rank(member); });
        plan.position = graph_.after(calls.back());
        if (overruled)
            plan.results = {chain.back().result};

        Step step{
            .title = titleOf(graph_, calls),
            .summary = fmt::format("Fused {}.", operatorsOf(graph_, calls)),
            .why = calls.size() == 2 ? "The result between them had exactly one use, so nothing else can miss it."
                                     : "Each result inside the chain had exactly one use, so nothing else can miss it.",
            .details = {{"Rule", fmt::format("{} ({})", rule.row->name, listed(rule.row->chain))}},
        };
        outline(context_.rewriter(), plan, step);
        context_.commit(std::move(step), overruled);
        fusedSinceConflict_ = sawConflict_;
    }

    Context& context_;
    const Graph& graph_;
    const std::vector<Rule> rules_;
    std::set<std::pair<NodeId, NodeId>> remarked_;
    bool sawConflict_ = false;
    bool fusedSinceConflict_ = false;
};

void run(Context& context)
{
    const Graph& graph = context.graph();
    PatternFuser fuser(context);
    std::vector<NodeId> classless;
    context.forEachNode([&](NodeId id) {
        if (context.meaningOf(id).has(ops::Opaque) && graph.node(id).form == Form::Module && !graph.node(id).module)
            classless.push_back(id);
        else
            fuser.visit(id);
    });
    while (fuser.takeReasonToRetry())
        context.forEachNode([&](NodeId id) { fuser.visit(id); });
    if (classless.empty())
        return;
    const NodeId first = classless.front();
    context.remark({unknownModule,
                    {first},
                    first,
                    fmt::format("The dump does not give the class behind {}. Open print(gm) instead, or declare each "
                                "as in --module {}=Conv2d.",
                                counted(classless.size(), "module call"), graph.node(first).op.view())});
}

} // namespace

Pass fusePatterns()
{
    return {"fuse-patterns",
            "Replaces chains from a table, such as convolution, batch norm and relu, by one named node.",
            {{singleUse, "A result inside the chain has a second use, and the fused node does not keep it.", true},
             {sideInput, "A node after the first reads another tensor, and the rule does not allow that."},
             {mutationBetween, "The chain would move across an in-place write, or a write across a read.", true},
             {stage, "The nodes are in different stages."},
             modeBetween,
             {unknownModule, "The dump does not say what class a module is."}},
            run,
            {nullptr, "No rule has them in one chain, or another match claims one of them first."},
            true};
}

} // namespace fuselens::passes
