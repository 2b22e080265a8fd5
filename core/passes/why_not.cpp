#include "core/passes/why_not.h"

#include "core/analysis/cost.h"
#include "core/base/wording.h"
#include "core/ir/traversal.h"
#include "core/passes/context.h"
#include "core/passes/sentences.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

namespace fuselens::passes {

namespace {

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
void weigh(const NodePair& pair, const analysis::Types& types, WhyNot& result)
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

std::string NodePair::described(NodeId node) const
{
    return fmt::format("{} ({})", mention(graph, node), ops::operatorName(graph, node));
}

bool NodePair::isOnPath(NodeId node) const
{
    return node == first || node == second || std::ranges::count(between, node) > 0;
}

std::string NodePair::misfit(const std::function<bool(NodeId)>& fits, std::string_view complaint) const
{
    for (const NodeId node : {first, second}) {
        if (!fits(node))
            return fmt::format("{} {}.", described(node), complaint);
    }
    const auto found = std::ranges::find_if_not(between, fits);
    return found == between.end() ? "" : fmt::format("{} lies between them and {}.", described(*found), complaint);
}

Question::Question(const Graph& graph, const analysis::Types& types, NodeId a, NodeId b, const Options& options,
                   const Progress& progress)
    : pair_{graph, comesFirst(graph, b, a) ? b : a, comesFirst(graph, b, a) ? a : b}, types_(types), options_(options),
      progress_(progress), obstacle_(generalReason(graph, pair_.first, pair_.second))
{
    if (!obstacle_.empty())
        return;
    const std::vector<ValueId> reads = readsOf(graph, pair_.second);
    std::ranges::copy_if(graph.node(pair_.first).results, std::back_inserter(pair_.passed),
                         [&](ValueId value) { return std::ranges::count(reads, value) > 0; });
    pair_.between = nodesBetween(graph, pair_.first, pair_.second);
}

WhyNot Question::stake() const
{
    WhyNot result{pair_.first, pair_.second};
    if (obstacle_.empty())
        weigh(pair_, types_, result);
    return result;
}

/// Runs the trial, following the two nodes into whatever replaces them.
Answer Question::observe(std::string_view name, const Trial& trial) const
{
    if (!obstacle_.empty())
        return {name, Answer::Verdict::NotItsWork, obstacle_};
    const NodePair& pair = pair_;
    analysis::Types types = types_;
    Graph graph = pair.graph;
    Answer answer{name};
    std::set<NodeId> successors[] = {{pair.first}, {pair.second}};
    const auto onStep = [&](Step&& step, const std::vector<NodeId>&) {
        int touched = 0;
        for (std::set<NodeId>& successor : successors) {
            if (std::ranges::none_of(step.consumed, [&](NodeId node) { return successor.contains(node); }))
                continue;
            successor.insert(step.produced.begin(), step.produced.end());
            ++touched;
        }
        if (touched == 2 && answer.verdict != Answer::Verdict::Fuses)
            answer = {name, Answer::Verdict::Fuses, "It would fuse them when run on this graph. " + step.why};
    };
    int bestFit = 0;
    const auto onRemark = [&](Remark&& remark) {
        // A call that the trial made stands for the one of the pair that it replaced.
        const auto original = [&](NodeId node) {
            return pair.graph.contains(node)   ? node
                : successors[1].contains(node) ? pair.second
                : successors[0].contains(node) ? pair.first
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
            answer = {name, Answer::Verdict::Refuses, remark.message, remark};
        }
    };
    trial(graph, types, {onStep, onRemark});
    return answer;
}

Answer Question::ask(std::string_view name, const Trial& trial) const
{
    Answer answer = observe(name, trial);
    if (answer.message.empty())
        answer.message = "It does not fuse them, and makes no remark on them.";
    return answer;
}

Answer Question::ask(const Pass& pass) const
{
    Answer answer = observe(pass.name, [&](Graph& graph, analysis::Types& types, const Listener& listener) {
        runPass(pass, graph, types, options_, progress_, listener);
    });
    if (answer.message.empty() && pass.explanation.outsideRule != nullptr) {
        Graph graph = pair_.graph;
        analysis::Types types = types_;
        const Listener silent;
        Context context(pass, graph, types, options_, progress_, silent);
        answer.message = pass.explanation.outsideRule(context, pair_);
    }
    if (answer.message.empty())
        answer.message = pair_.passed.empty() && pair_.between.empty() ? "Neither depends on the other."
                                                                       : pass.explanation.otherwise;
    return answer;
}

WhyNot whyNotFused(const Graph& graph, const analysis::Types& types, NodeId a, NodeId b, const Options& options,
                   const Progress& progress)
{
    const Question question(graph, types, a, b, options, progress);
    WhyNot result = question.stake();
    for (const Pass& pass : fusingPasses())
        result.answers.push_back(question.ask(pass));
    return result;
}

} // namespace fuselens::passes
