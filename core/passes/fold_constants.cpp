/// Runs each call whose operands are all known, and puts its result in its place.
///
///     w = parameter; t = transpose(w); y = x @ t    =>    t = constant; y = x @ t

#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/eval/interpreter.h"
#include "core/ir/dialect.h"
#include "core/ops/insertion.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"
#include "core/passes/table.h"
#include "core/rewrite/outline.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::passes {

namespace {

constexpr std::string_view wouldAlias = "would-alias";
constexpr std::string_view tooLarge = "too-large";
constexpr std::string_view underAutocast = "under-autocast";

/// A result may be this much larger than the operands that it replaces.
constexpr double spareCells = 65536;

class Folder {
public:
    explicit Folder(Context& context) : context_(context), graph_(context.graph()), returned_(returnedStorages(context))
    {
    }

    void visit(NodeId id)
    {
        const Node& node = graph_.node(id);
        const ops::Call call = context_.call(id);
        if (call.definition() == nullptr || node.results.empty() || !node.bodies.empty() || node.form == Form::Module
            || call.has(ops::Opaque | ops::Random | ops::Effect | ops::InPlace | ops::ParameterAccess
                        | ops::ControlFlow)
            || isLiteral(graph_, id) || !context_.isSound(id))
            return;
        std::unordered_map<ValueId, Attribute> operands;
        for (const ValueId operand : node.operands) {
            const auto list = lists_.find(operand);
            const std::optional<Attribute> content =
                list != lists_.end() ? list->second : knownContent(context_, operand);
            if (!content)
                return;
            operands[operand] = *content;
        }
        if (const std::optional<Refusal> refusal = objection(id)) {
            context_.remark(*refusal);
            return;
        }
        std::vector<Attribute> results;
        try {
            results =
                eval::evaluateNode(graph_, id, [&](ValueId value) { return operands.at(value); }, context_.progress());
        } catch (const Unevaluable&) { // It stays, and fails when the graph is run.
            return;
        }
        if (results.size() != node.results.size())
            return;
        if (std::ranges::all_of(results,
                                [](const Attribute& result) { return result.asTensor() || result.asNumber(); }))
            fold(id, results);
        else if (results.size() == 1)
            lists_[node.result()] = results.front();
    }

private:
    double cellsIn(const std::vector<ValueId>& values) const
    {
        double cells = 0;
        for (const ValueId value : values)
            cells += context_.typeOf(value).cellCount().value_or(0);
        return cells;
    }

    std::optional<Refusal> objection(NodeId id)
    {
        const Node& node = graph_.node(id);
        if (const double cells = cellsIn(node.results); cells > cellsIn(node.operands) + spareCells) {
            return Refusal{tooLarge,
                           {id},
                           id,
                           fmt::format("{} is {}, far more than it is made from.", mention(graph_, id),
                                       toString(context_.typeOf(node.result())))};
        }
        const ops::Meaning& meaning = context_.meaningOf(id);
        const bool keepsDType = meaning.family == ops::Family::Layout || meaning.has(ops::Bookkeeping);
        if (const NodeId autocast = keepsDType ? NodeId() : context_.autocastAround(id)) {
            return Refusal{underAutocast,
                           {id},
                           autocast,
                           fmt::format("{} runs under {}, which chooses its dtype.", mention(graph_, id),
                                       mention(graph_, autocast))};
        }
        for (const ValueId result : node.results) {
            if (const NodeId writer = context_.effects().anyWrite(result)) {
                return Refusal{wouldAlias,
                               {id},
                               writer,
                               writeClause(graph_, writer, result)
                                   + ", which would change the constant for later runs."};
            }
            if (traitsOf(graph_).writesInPlace && returned_[result.index] && !context_.isNumber(result)
                && !meaning.has(ops::Container)) {
                return Refusal{
                    wouldAlias,
                    {id},
                    graph_.output(graph_.blockOf(id)),
                    fmt::format("{} is returned, and a caller that wrote it would change the constant for later runs.",
                                mention(graph_, id))};
            }
        }
        return std::nullopt;
    }

    void fold(NodeId id, const std::vector<Attribute>& results)
    {
        const Node node = graph_.node(id);
        Step step{.title = mention(graph_, id),
                  .summary = fmt::format("Computed {} ({}) ahead of time.", mention(graph_, id),
                                         ops::operatorName(graph_, id)),
                  .why = node.operands.empty() ? "It has no operands, and gives the same result every time."
                                               : "Its operands are constants or parameters, and nothing writes them."};
        Position position = graph_.before(id);
        consume(context_, id, step);
        for (std::size_t i = 0; i < results.size(); ++i) {
            position.after = ops::insertConstant(context_.rewriter(), results[i], node.results[i], position);
            step.produced.push_back(position.after);
        }
        consumeDead(context_, node.operands, step);
        context_.commit(std::move(step));
    }

    Context& context_;
    const Graph& graph_;
    const std::vector<bool> returned_;
    /// Known results that no constant can hold. Their nodes go once all their readers are folded.
    std::unordered_map<ValueId, Attribute> lists_;
};

void run(Context& context)
{
    if (!canSpellCalls(context.graph()))
        return;
    Folder folder(context);
    context.forEachNode([&](NodeId node) { folder.visit(node); });
}

} // namespace

Pass foldConstants()
{
    return {"fold-constants",
            "Computes ahead of time what depends only on constants and on parameters whose values are known.",
            {{wouldAlias, "The result is written in place, or returned to a caller that may write it."},
             {underAutocast, "Autocast decides the dtype of the result."},
             {tooLarge, "The result has over 65,536 more elements than its operands."}},
            run};
}

} // namespace fuselens::passes
