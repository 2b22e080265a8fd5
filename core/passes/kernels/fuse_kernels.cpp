/// Makes kernels as a modern compiler does, each one loop nest.
///
///     m = mean(x * x, -1); y = x * rsqrt(m + 1e-6)    =>    y = kernel(x)
///
/// The rule, in the order in which KernelPlan applies it:
///
/// 1. A producer that only one kernel reads goes into that kernel.
/// 2. A cheap producer that several read is computed again in each, if that moves fewer bytes than storing it.
/// 3. Two kernels that touch the same elements are joined: a writer with a reader, or two readers.
///
/// Each of these is done only if LoopNest finds one nest for the result, and no other node has to run in the middle of
/// it. Views go into every kernel that reads through them.

#include "core/analysis/cost.h"
#include "core/base/wording.h"
#include "core/ir/traversal.h"
#include "core/passes/kernels/kernel_plan.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"
#include "core/passes/table.h"
#include "core/passes/why_not.h"
#include "core/rewrite/outline.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::passes {

namespace {

/// The kernel's nodes with the views that they read through, and the assertions on what moves.
Outline outlineOf(const Context& context, const KernelPlan::Kernel& kernel)
{
    const Graph& graph = context.graph();
    const BlockId block = graph.blockOf(kernel.nodes.back());
    const auto isView = [&](NodeId node) {
        return node && graph.blockOf(node) == block && roleOf(graph, context.types(), node) == Role::View;
    };
    const auto sort = [&](std::vector<NodeId>& nodes) {
        std::ranges::sort(nodes, {}, [&](NodeId node) { return graph.rank(node); });
    };
    Outline plan{.op = Symbol("kernel"), .members = kernel.nodes};
    std::unordered_set<NodeId> members(kernel.nodes.begin(), kernel.nodes.end());
    for (std::size_t next = 0; next < plan.members.size(); ++next) {
        for (const ValueId operand : graph.node(plan.members[next]).operands) {
            if (const NodeId view = graph.producer(operand); isView(view) && members.insert(view).second)
                plan.members.push_back(view);
        }
    }
    sort(plan.members);

    std::unordered_set<NodeId> copyable(kernel.recomputed.begin(), kernel.recomputed.end());
    for (const NodeId member : plan.members) {
        const NodeId base = isView(member) ? graph.producer(graph.node(member).operands.front()) : member;
        if (!members.contains(base) || copyable.contains(base))
            copyable.insert(member);
    }
    std::vector<NodeId> passengers;
    for (auto member = plan.members.rbegin(); member != plan.members.rend(); ++member) {
        const ValueId result = graph.node(*member).result();
        const std::vector<NodeId> assertions = assertionsOn(context, result);
        const auto isLeftOutside = [&](Use use) {
            return plan.shared.contains(use.user)
                || (!members.contains(use.user) && std::ranges::count(assertions, use.user) == 0);
        };
        if (copyable.contains(*member) && std::ranges::any_of(graph.uses(result), isLeftOutside))
            plan.shared.insert(*member);
        else
            passengers.insert(passengers.end(), assertions.begin(), assertions.end());
    }
    plan.members.insert(plan.members.end(), passengers.begin(), passengers.end());
    sort(plan.members);
    return plan;
}

Step describe(const Context& context, const KernelPlan::Kernel& kernel)
{
    const Graph& graph = context.graph();
    std::vector<NodeId> calls = kernel.nodes;
    std::erase_if(calls, [&](NodeId node) { return context.meaningOf(node).is("getitem"); });
    Step step{.title = titleOf(graph, calls),
              .summary = fmt::format("Fused {} into one kernel.", operatorsOf(graph, calls)),
              .why = kernel.rows.empty() ? "One loop can compute them all."
                                         : "They work on the same rows, so one loop nest can finish each row in turn."};
    if (!kernel.recomputed.empty()) {
        step.why += fmt::format(" It computes {} again, which moves fewer bytes than storing {}.",
                                mention(graph, kernel.recomputed), kernel.recomputed.size() > 1 ? "them" : "it");
    }
    for (const NodeId node : kernel.recomputed)
        step.marks.push_back({node, "recomputed"});
    return step;
}

/// What no longer goes to memory and back, and what is read once in place of several times.
std::string savingOf(const Context& context, const KernelPlan::Kernel& kernel, const Outline& plan)
{
    const Graph& graph = context.graph();
    std::size_t launches = 0, kept = 0;
    double bytes = 0;
    bool isKnown = true;
    for (const NodeId node : kernel.nodes) {
        const ValueId result = graph.node(node).result();
        launches += context.meaningOf(node).is("getitem") || plan.shared.contains(node) ? 0 : 1;
        const bool staysInside = std::ranges::all_of(
            graph.uses(result), [&](Use use) { return std::ranges::count(plan.members, use.user) > 0; });
        if ((staysInside || plan.shared.contains(node)) && context.typeOf(result).kind != Type::Kind::Tuple) {
            const std::optional<double> size = analysis::bytesOf(context.typeOf(result));
            isKnown = isKnown && size;
            bytes += size.value_or(0);
            ++kept;
        }
    }
    const std::string tensors = kept == 0 ? "each tensor is read once"
        : isKnown ? fmt::format("{} of {} never loaded from memory", counted(kept, "tensor"), scaled(bytes, "B"))
                  : fmt::format("{} never loaded from memory", counted(kept, "tensor"));
    return launches > 1 ? fmt::format("{}; {}", counted(launches - 1, "kernel"), tensors) : tensors;
}

void run(Context& context)
{
    for (const BlockId block : context.blocks()) {
        const KernelPlan plan(context, block);
        for (Refusal& refusal : plan.refusals())
            context.remark(std::move(refusal));
        for (const KernelPlan::Kernel& kernel : plan.kernels()) {
            const Outline members = outlineOf(context, kernel);
            const Stragglers stragglers = stragglersOf(context.graph(), members);
            const auto pinned =
                std::ranges::find_if(stragglers.nodes, [&](NodeId node) { return plan.isPinned(node); });
            if (pinned != stragglers.nodes.end()) {
                context.remark({KernelPlan::mutationBetween, kernel.nodes, *pinned,
                                mention(context.graph(), *pinned) + " would have to move past another effect."});
            } else if (!stragglers.between.empty()) {
                context.remark({KernelPlan::wouldCycle, kernel.nodes, stragglers.between.front(),
                                mention(context.graph(), stragglers.between.front()) + " has to run between them."});
            } else {
                Step step = describe(context, kernel);
                step.details.push_back({"Saves", savingOf(context, kernel, members)});
                outline(context.rewriter(), members, stragglers, step);
                context.commit(std::move(step));
            }
        }
    }
}

std::string outsideRule(Context& context, const NodePair& pair)
{
    return pair.misfit([&](NodeId node) { return roleOf(pair.graph, context.types(), node) != Role::Outside; },
                       "is no loop over elements or rows, and stays outside kernels");
}

} // namespace

Pass fuseKernels()
{
    return {"fuse-kernels",
            "Makes each kernel one loop nest, with views, reductions and recomputation.",
            {{LoopNest::otherReduction, "They reduce over different dimensions."},
             {LoopNest::otherRows, "One reads a reduction's result in another row than the one that is at hand."},
             {LoopNest::otherSize, "Both results have to be stored, and they differ in size."},
             {LoopNest::scatters, "One writes at computed places."},
             {KernelPlan::wouldCycle, "Another node has to run between them."},
             {KernelPlan::tooLarge, "The kernel would have more than 128 operators."},
             {KernelPlan::mutationBetween, "Something writes in place what they read or make."},
             modeBetween},
            run,
            {outsideRule, "They touch no elements in common, so one kernel would save no traffic."}};
}

} // namespace fuselens::passes
