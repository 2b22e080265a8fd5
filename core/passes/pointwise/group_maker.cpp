#include "core/passes/pointwise/group_maker.h"

#include "core/base/wording.h"
#include "core/ir/traversal.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace fuselens::passes {

namespace {

class GroupMaker {
public:
    GroupMaker(Context& context, Inliner& inliner, GroupPlan& plan)
        : context_(context), graph_(context.graph()), inliner_(inliner), clusters_(plan.settle())
    {
        for (const GroupPlan::Cluster& cluster : clusters_) {
            for (const NodeId member : cluster.isGroup ? cluster.nodes : std::vector<NodeId>())
                waiting_[member];
        }
        const Dependences& dependences = plan.dependences();
        for (const Dependence& edge : dependences.edges) {
            const auto from = waiting_.find(dependences.nodes[edge.from]);
            if (from != waiting_.end() && waiting_.contains(dependences.nodes[edge.to]))
                from->second.push_back(dependences.nodes[edge.to]);
        }
    }

    void run()
    {
        NodeId previous;
        for (std::size_t i = 0, nextFixed = 0; i < clusters_.size(); ++i) {
            context_.progress().report(i, clusters_.size());
            while (nextFixed < clusters_.size() && (nextFixed < i || clusters_[nextFixed].isGroup))
                ++nextFixed;
            const NodeId limit = nextFixed < clusters_.size() ? clusters_[nextFixed].nodes.front() : NodeId();
            previous = clusters_[i].isGroup ? makeGroup(clusters_[i], previous, limit) : clusters_[i].nodes.back();
        }
    }

private:
    void sort(std::vector<NodeId>& nodes) const
    {
        std::ranges::sort(nodes, {}, [&](NodeId node) { return graph_.rank(node); });
    }

    /// The group must follow `previous` and precede `limit`. It takes a member's place if one lies between them.
    NodeId placeFor(const std::vector<NodeId>& members, NodeId previous, NodeId limit) const
    {
        NodeId place = previous;
        for (const NodeId member : members) {
            if ((!previous || graph_.precedes(previous, member)) && (!limit || graph_.precedes(member, limit)))
                place = member;
        }
        return place;
    }

    /// Members of later groups that depend on this one, and would be left ahead of it.
    std::vector<NodeId> takeLateDependents(const std::vector<NodeId>& members, NodeId place)
    {
        std::vector<NodeId> pending;
        for (const NodeId member : members)
            std::ranges::copy(waiting_.extract(member).mapped(), std::back_inserter(pending));
        std::vector<NodeId> dependents;
        std::unordered_set<NodeId> seen;
        while (place && !pending.empty()) {
            const NodeId node = pending.back();
            pending.pop_back();
            const auto found = waiting_.find(node);
            if (found == waiting_.end() || !graph_.precedes(node, place) || !seen.insert(node).second)
                continue;
            dependents.push_back(node);
            pending.insert(pending.end(), found->second.begin(), found->second.end());
        }
        sort(dependents);
        return dependents;
    }

    /// Replaces each existing group among the members by its body.
    void dissolveGroups(Outline& plan, Step& step)
    {
        for (const NodeId member : std::exchange(plan.members, {})) {
            if (!graph_.node(member).callsBody()) {
                plan.members.push_back(member);
                continue;
            }
            const NodeId next = graph_.next(member);
            const BlockId block = graph_.blockOf(member);
            std::ranges::copy(inliner_.inlineBody(member), std::back_inserter(plan.members));
            if (plan.position.after == member)
                plan.position = next ? graph_.before(next) : graph_.end(block);
            step.details.push_back({"Merged", "An earlier group was dissolved into this one."});
        }
    }

    NodeId makeGroup(const GroupPlan::Cluster& cluster, NodeId previous, NodeId limit)
    {
        Rewriter& rewriter = context_.rewriter();
        std::vector<NodeId> members = cluster.nodes;
        sort(members);
        const NodeId place = placeFor(members, previous, limit);
        const std::vector<NodeId> dependents = takeLateDependents(members, place);

        Step step = describe(members);
        Outline plan{.op = Symbol("fusion_group"), .members = members, .position = {graph_.blockOf(members[0]), place}};
        dissolveGroups(plan, step);
        const std::size_t inlined = plan.members.size();
        const NodeId group = outline(rewriter, plan, step);
        step.consumed.resize(step.consumed.size() - inlined); // What came out of a dissolved group was never in view.
        step.consumed.insert(step.consumed.end(), members.begin(), members.end());

        for (const ValueId operand : std::vector(graph_.node(group).operands)) {
            const NodeId producer = graph_.producer(operand);
            if (graph_.blockOf(producer) == graph_.blockOf(group) && floats(graph_, producer)
                && graph_.precedes(group, producer))
                rewriter.move(producer, graph_.before(group));
        }
        for (auto dependent = dependents.rbegin(); dependent != dependents.rend(); ++dependent)
            rewriter.move(*dependent, graph_.after(group));
        explainResults(group, step);
        context_.commit(std::move(step), cluster.overruled);
        return group;
    }

    Step describe(std::vector<NodeId> members) const
    {
        std::erase_if(members, [&](NodeId member) {
            return isListConstruction(graph_, member) || context_.meaningOf(member).is("assert");
        });
        const bool hasCat =
            std::ranges::any_of(members, [&](NodeId member) { return context_.meaningOf(member).is("cat"); });
        return {.title = titleOf(graph_, members),
                .summary = fmt::format("Fused {} into one kernel.", operatorsOf(graph_, members)),
                .why = hasCat ? "They work element by element, and can write straight into the cat's result."
                              : "They work element by element, so one loop can compute them all."};
    }

    void explainResults(NodeId group, Step& step) const
    {
        std::vector<std::string> names;
        for (const ValueId result : graph_.node(group).results)
            names.push_back(mention(graph_, result));
        if (names.size() > 1)
            step.details.push_back(
                {"Results", listed(names) + " are read outside, and the group runs ahead of every reader."});
    }

    Context& context_;
    const Graph& graph_;
    Inliner& inliner_;
    const std::vector<GroupPlan::Cluster> clusters_;
    /// The members of groups that are not made yet, each with the others that depend on it.
    std::unordered_map<NodeId, std::vector<NodeId>> waiting_;
};

} // namespace

void makeGroups(Context& context, Inliner& inliner, GroupPlan& plan)
{
    GroupMaker(context, inliner, plan).run();
}

} // namespace fuselens::passes
