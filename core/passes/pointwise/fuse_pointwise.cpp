/// Collects elementwise operators into fusion groups.
///
///     a = x + y; b = tanh(a); c = a * b    =>    c = fusion_group(x, y)
///
/// The rule: two nodes join one group if one reads the other, and each is a known elementwise operator on tensors with
/// no effect, a group of those, or a cat, which can only end a group. They stay apart if they are in different stages,
/// or if the group would have no one place to run: after all that it reads and before all that reads it, with no read
/// and in-place write of one storage changing places.
///
/// GroupPlan applies that to all of a block at once, so that makeGroups can make each group in one Step.

#include "core/ops/side_effects.h"
#include "core/passes/pointwise/distribute_split.h"
#include "core/passes/pointwise/group_maker.h"
#include "core/passes/rewriting.h"
#include "core/passes/table.h"
#include "core/passes/why_not.h"

#include <algorithm>

namespace fuselens::passes {

namespace {

bool isPointwise(Context& context, NodeId id)
{
    const ops::Meaning& meaning = context.meaningOf(id);
    if (!meaning.has(ops::Elementwise) || meaning.has(ops::Random | ops::Opaque | ops::Effect | ops::Bookkeeping))
        return false;
    const Node& node = context.graph().node(id);
    const Type& type = context.typeOf(node.result());
    return node.results.size() == 1 && (type.isTensor() || (!type.isKnown() && !context.isNumber(node.result())))
        && context.isSound(id);
}

/// Whether it is a group that this pass could have made.
bool isPointwiseGroup(Context& context, NodeId id)
{
    const Graph& graph = context.graph();
    const auto fits = [&](NodeId inner) {
        return graph.node(inner).kind != NodeKind::Call || isPointwise(context, inner) || isCat(context, inner)
            || isListConstruction(graph, inner) || ops::assertsMetadata(graph.node(inner));
    };
    return graph.node(id).form == Form::Group && Inliner::canInline(graph, id) && context.isSound(id)
        && std::ranges::all_of(graph.nodes(graph.node(id).bodies.front()), fits);
}

void run(Context& context)
{
    Inliner inliner(context.rewriter());
    for (const BlockId block : context.blocks()) {
        std::optional<GroupPlan> plan;
        do
            plan.emplace(context, block);
        while (distributeSplits(context, *plan));
        makeGroups(context, inliner, *plan);
    }
}

std::string outsideRule(Context& context, const NodePair& pair)
{
    const auto fits = [&](NodeId node) {
        return isPointwise(context, node) || pair.graph.node(node).form == Form::Group
            || (node == pair.second && context.call(node).is("cat"));
    };
    return pair.misfit(fits, "is not an elementwise operator on tensors");
}

} // namespace

bool isCat(Context& context, NodeId id)
{
    const ops::Meaning& meaning = context.meaningOf(id);
    return meaning.is("cat") && !meaning.has(ops::Opaque | ops::InPlace) && context.isSound(id);
}

bool isPointwise(Context& context, const ops::Call& call)
{
    return isPointwise(context, call.id());
}

bool mayJoinGroup(Context& context, NodeId id)
{
    return isCat(context, id) || isPointwise(context, id) || isPointwiseGroup(context, id);
}

Pass fusePointwise()
{
    return {"fuse-pointwise",
            "Collects elementwise operators into fusion groups.",
            {{GroupPlan::wouldCycle, "No place for the group is both after its operands and ahead of its users.", true},
             {GroupPlan::stage, "The nodes are in different stages."},
             {GroupPlan::mutationBetween, "A read and an in-place write of one storage would change places.", true},
             {GroupPlan::notElementwise, "An operator between them does not work element by element."},
             modeBetween},
            run,
            {outsideRule, "They end up in different groups."}};
}

} // namespace fuselens::passes
