#include "core/passes/why_not.h"

#include "core/analysis/cost.h"
#include "core/base/wording.h"
#include "core/ir/traversal.h"
#include "core/passes/group_plan.h"
#include "core/passes/linear_node.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

namespace fuselens::passes {

namespace {

/// The two nodes, and what lies on the paths from the first to the second.
struct Pair {
    const Graph& graph;
    NodeId first, second;
    std::vector<ValueId> passed; ///< Results of the first that the second reads.
    std::vector<NodeId> between; ///< In program order.

    std::string name(NodeId node) const { return mention(graph, node); }
    std::string described(NodeId node) const
    {
        return fmt::format("{} ({})", name(node), ops::operatorName(graph, node));
    }
    bool isOnPath(NodeId node) const
    {
        return node == first || node == second || std::ranges::count(between, node) > 0;
    }
};

std::vector<NodeId> nodesBetween(const Graph& graph, NodeId first, NodeId second)
{
    std::unordered_set<NodeId> downstream{first};
    const auto isDownstream = [&](ValueId value) { return downstream.contains(graph.producer(value)); };
    for (NodeId node = graph.next(first); node != second; node = graph.next(node)) {
        if (std::ranges::any_of(readsOf(graph, node), isDownstream))
            downstream.insert(node);
    }
    downstream.erase(first);
    std::vector<NodeId> found{second};
    for (std::size_t i = 0; i < found.size(); ++i) {
        for (const ValueId read : readsOf(graph, found[i])) {
            if (downstream.erase(graph.producer(read)) > 0)
                found.push_back(graph.producer(read));
        }
    }
    found.erase(found.begin());
    std::ranges::sort(found, {}, [&](NodeId node) { return graph.rank(node); });
    return found;
}

/// Each value passed would no longer be read back, nor written unless someone else needs it.
void weigh(const Pair& pair, const analysis::Types& types, WhyNot& result)
{
    std::vector<ValueId> values = pair.passed;
    for (const NodeId node : values.empty() ? pair.between : std::vector<NodeId>())
        values.insert(values.end(), pair.graph.node(node).results.begin(), pair.graph.node(node).results.end());
    if (pair.passed.empty() && !pair.between.empty())
        values.push_back(pair.graph.node(pair.first).result());
    const std::unordered_set<NodeId> between(pair.between.begin(), pair.between.end());
    const auto staysInside = [&](Use use) {
        return use.user == pair.second || (pair.passed.empty() && between.contains(use.user));
    };

    result.traffic = 0;
    for (const ValueId value : values) {
        const NodeId producer = pair.graph.producer(value);
        if (producer != pair.first && ops::bind(pair.graph, producer).has(ops::View | ops::Bookkeeping))
            continue;
        const std::optional<double> bytes = analysis::bytesOf(types.of(value));
        if (!bytes) {
            result.traffic.reset();
            result.stake =
                fmt::format("The traffic at stake is unknown without the type of {}.", mention(pair.graph, value));
            return;
        }
        *result.traffic += *bytes * (std::ranges::all_of(pair.graph.uses(value), staysInside) ? 2 : 1);
    }
    result.stake = values.empty()
        ? "Neither reads the other, so no memory traffic is at stake."
        : fmt::format("Fusing them{} would save {} of memory traffic.",
                      pair.passed.empty() ? " with the " + counted(pair.between.size(), "node") + " between" : "",
                      scaled(*result.traffic, "B"));
}

/// The first of the pair, or of the nodes between, that is not as `fits` wants.
template <typename Fits> std::string misfit(const Pair& pair, Fits fits, std::string_view complaint)
{
    for (const NodeId node : {pair.first, pair.second}) {
        if (!fits(node))
            return fmt::format("{} {}.", pair.described(node), complaint);
    }
    const auto found = std::ranges::find_if_not(pair.between, fits);
    return found == pair.between.end() ? ""
                                       : fmt::format("{} lies between them and {}.", pair.described(*found), complaint);
}

/// Why a pass's rule does not even match, or empty if the kinds of the nodes are no reason.
std::string outsideRule(std::string_view pass, Context& context, const Pair& pair)
{
    if (pass == "fuse-pointwise") {
        const auto fits = [&](NodeId node) {
            return isPointwise(context, context.call(node)) || pair.graph.node(node).form == Form::Group
                || (node == pair.second && context.call(node).is("cat"));
        };
        return misfit(pair, fits, "is not an elementwise operator on tensors");
    }
    if (pass == "fuse-einsums")
        return misfit(
            pair, [&](NodeId node) { return context.call(node).is("einsum") || isListConstruction(pair.graph, node); },
            "is not an einsum");
    if (pass == "fuse-scalars")
        return misfit(
            pair, [&](NodeId node) { return linearNodeAt(context, node).has_value(); }, "lets no factor through");
    if (pass == "fuse-lookups")
        return misfit(
            pair,
            [&](NodeId node) {
                return node != pair.second || pair.graph.value(pair.graph.node(node).result()).type.encrypted;
            },
            "is not encrypted");
    if (pass == "fold-batchnorm" && !context.call(pair.second).is("batch_norm"))
        return pair.described(pair.second) + " is not a batch norm.";
    const ops::Family family = context.call(pair.first).family();
    if (pass == "fold-batchnorm"
        && (pair.passed.empty() || (family != ops::Family::Convolution && family != ops::Family::Matrix)))
        return "The batch norm does not read a convolution or a linear layer directly.";
    return {};
}

struct Question {
    std::string_view pass;
    std::string_view otherwise; ///< The answer when the nodes are of the right kinds and no guard speaks.
};

constexpr std::array<Question, 6> questions{{
    {"fuse-pointwise", "They end up in different groups."},
    {"fuse-patterns", "No rule has them in one chain, or another match claims one of them first."},
    {"fold-batchnorm", "The layer has no weights whose values are known."},
    {"fuse-einsums", "One of them does not fit its equation."},
    {"fuse-scalars", "They have no factors to collect, and none can move to a smaller tensor."},
    {"fuse-lookups", "No table covers both: they do not lie between one start and one terminal."},
}};

/// Runs the pass, following the two nodes into whatever replaces them.
Answer trial(const Pass& pass, const Pair& pair, analysis::Types types, const Options& options,
             const Progress& progress)
{
    Graph graph = pair.graph;
    Answer answer{pass.name};
    std::set<NodeId> heirs[] = {{pair.first}, {pair.second}};
    const auto onStep = [&](Step&& step, const std::vector<NodeId>&) {
        int touched = 0;
        for (std::set<NodeId>& line : heirs) {
            if (std::ranges::none_of(step.consumed, [&](NodeId node) { return line.contains(node); }))
                continue;
            line.insert(step.produced.begin(), step.produced.end());
            ++touched;
        }
        if (touched == 2 && answer.verdict != Answer::Verdict::Fuses)
            answer = {pass.name, Answer::Verdict::Fuses, "It would fuse them when run on this graph. " + step.why};
    };
    int bestFit = 0;
    const auto onRemark = [&](Remark&& remark) {
        // A call that the trial made stands for the one of the pair that it replaced.
        const auto original = [&](NodeId node) {
            return pair.graph.contains(node) ? node
                : heirs[1].contains(node)    ? pair.second
                : heirs[0].contains(node)    ? pair.first
                                             : NodeId();
        };
        std::ranges::transform(remark.nodes, remark.nodes.begin(), original);
        remark.blame = original(remark.blame);
        const auto named = [&](NodeId node) { return std::ranges::count(remark.nodes, node) > 0 ? 1 : 0; };
        const bool onPath = std::ranges::all_of(remark.nodes, [&](NodeId node) { return pair.isOnPath(node); });
        const int fit = named(pair.first) + named(pair.second) == 2 ? 2 : onPath ? 1 : 0;
        if (fit > bestFit && answer.verdict != Answer::Verdict::Fuses) {
            bestFit = fit;
            std::erase(remark.nodes, NodeId());
            answer = {pass.name, Answer::Verdict::Refuses, remark.message, remark};
        }
    };
    runPass(pass, graph, types, options, progress, {onStep, onRemark});
    return answer;
}

std::string generalReason(const Graph& graph, NodeId first, NodeId second)
{
    for (const NodeId node : {first, second}) {
        if (graph.node(node).kind != NodeKind::Call || !graph.node(node).result())
            return fmt::format("{} is not an operator with a result.", mention(graph, node));
    }
    if (first == second)
        return "They are the same node.";
    if (graph.blockOf(first) != graph.blockOf(second))
        return "They are in different graphs, and nothing fuses across the edge of a body.";
    if (const NodeId owner = graph.parent(first); owner && isFused(graph.node(owner)))
        return fmt::format("They are fused already, in {}.", mention(graph, owner));
    return {};
}

} // namespace

WhyNot whyNotFused(const Graph& graph, const analysis::Types& types, NodeId a, NodeId b, const Options& options,
                   const Progress& progress)
{
    WhyNot result{comesFirst(graph, b, a) ? b : a, comesFirst(graph, b, a) ? a : b};
    Pair pair{graph, result.first, result.second, {}, {}};
    std::string reason = generalReason(graph, pair.first, pair.second);
    if (reason.empty()) {
        const std::vector<ValueId> reads = readsOf(graph, pair.second);
        std::ranges::copy_if(graph.node(pair.first).results, std::back_inserter(pair.passed),
                             [&](ValueId value) { return std::ranges::count(reads, value) > 0; });
        pair.between = nodesBetween(graph, pair.first, pair.second);
        weigh(pair, types, result);
    }

    Graph scratch = graph;
    analysis::Types scratchTypes = types;
    const Listener deaf;
    for (const Question& question : questions) {
        const Pass& pass = passNamed(question.pass);
        Answer answer = reason.empty() ? trial(pass, pair, types, options, progress)
                                       : Answer{pass.name, Answer::Verdict::NotItsWork, reason};
        Context context(pass, scratch, scratchTypes, options, progress, deaf);
        if (answer.message.empty())
            answer.message = outsideRule(pass.name, context, pair);
        if (answer.message.empty())
            answer.message =
                pair.passed.empty() && pair.between.empty() ? "Neither depends on the other." : question.otherwise;
        result.answers.push_back(std::move(answer));
    }
    return result;
}

} // namespace fuselens::passes
