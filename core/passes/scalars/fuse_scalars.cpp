/// Collects the literal factors in a tree of linear operators into one, on the smallest tensor that can take it.
///
///     a = x * 2; e = einsum('ij,k->ijk', a, v); r = e * 3    =>    w = v * 6; r = einsum('ij,k->ijk', x, w)

#include "core/ir/traversal.h"
#include "core/passes/rewriting.h"
#include "core/passes/scalars/scalar_group.h"
#include "core/passes/sentences.h"
#include "core/passes/table.h"
#include "core/passes/why_not.h"

#include <algorithm>
#include <utility>

namespace fuselens::passes {

namespace {

/// One round over the graph: finds the group around each factor, and collects the factor of each.
class Round {
public:
    explicit Round(Context& context) : context_(context), graph_(context.graph()), returned_(returnedStorages(context))
    {
    }

    void run()
    {
        context_.forEachCall({"mul", "div", "floor_divide", "matmul", "einsum", "tensordot"}, [&](NodeId node) {
            std::optional<LinearNode> linear = groupOf_.contains(node) ? std::nullopt : linearNodeAt(context_, node);
            if (linear && (linear->scalar || linear->barrier))
                grow(rootAbove(std::move(*linear)));
        });
        sortFromLast();
        remarkOnBorders();
        // From the last, since a Step changes only its own members and those who read its root.
        for (const ScalarGroup& group : groups_) {
            if (!group.scalars.empty() && !group.members.front().linear.barrier)
                collectFactor(context_, group, returned_);
        }
    }

private:
    bool belongsTo(const LinearNode& user, const LinearNode::Operand& operand) const
    {
        const NodeId producer = graph_.producer(operand.value);
        return !user.barrier && std::cmp_equal(readCount(context_, operand.value), operand.slots)
            && graph_.blockOf(producer) == graph_.blockOf(user.node)
            && graph_.node(producer).stage == graph_.node(user.node).stage
            && !context_.modeSwitchBetween(producer, user.node);
    }

    std::optional<LinearNode> memberBehind(const LinearNode& user, const LinearNode::Operand& operand)
    {
        std::optional<LinearNode> linear =
            belongsTo(user, operand) ? linearNodeAt(context_, graph_.producer(operand.value)) : std::nullopt;
        return linear && !linear->barrier ? linear : std::nullopt;
    }

    LinearNode rootAbove(LinearNode node)
    {
        while (!node.barrier) {
            const ValueId result = graph_.node(node.node).result();
            const auto uses = graph_.uses(result);
            const auto read =
                std::ranges::find_if(uses, [&](Use use) { return !context_.meaningOf(use.user).is("assert"); });
            NodeId reader = read == uses.end() ? NodeId() : (*read).user;
            if (isListConstruction(graph_, reader) && graph_.useCount(graph_.node(reader).result()) == 1)
                reader = graph_.uses(graph_.node(reader).result()).front().user;
            std::optional<LinearNode> user = reader ? linearNodeAt(context_, reader) : std::nullopt;
            const auto owns = [&](const auto& operand) { return operand.value == result && belongsTo(*user, operand); };
            if (!user || std::ranges::none_of(user->operands, owns))
                break;
            node = std::move(*user);
        }
        return node;
    }

    void sortFromLast()
    {
        std::ranges::sort(groups_, [&](const ScalarGroup& a, const ScalarGroup& b) {
            return comesFirst(graph_, b.members.front().linear.node, a.members.front().linear.node);
        });
        for (std::size_t index = 0; index < groups_.size(); ++index) {
            for (const ScalarGroup::Member& member : groups_[index].members)
                groupOf_[member.linear.node] = index;
        }
    }

    /// A barrier is a group of its own.
    void grow(LinearNode root)
    {
        ScalarGroup group;
        group.members.push_back({std::move(root)});
        for (std::size_t place = 0; place < group.members.size(); ++place) {
            const ScalarGroup::Member user = group.members[place];
            groupOf_[user.linear.node] = groups_.size();
            if (user.linear.scalar)
                group.scalars.push_back(place);
            for (const LinearNode::Operand& operand : user.linear.operands) {
                const double exponent = user.exponent * operand.power;
                if (std::optional<LinearNode> member = memberBehind(user.linear, operand))
                    group.members.push_back(
                        {std::move(*member), exponent, user.inDenominator || operand.inDenominator, place});
                else
                    group.leaves.push_back({operand.value, place, exponent});
            }
        }
        groups_.push_back(std::move(group));
    }

    /// Where two groups touch, and both have a factor or a barrier keeps one from a third.
    void remarkOnBorders()
    {
        std::vector<bool> carries(groups_.size()); // Whether a factor is in the group, or behind its barrier.
        std::vector<bool> remarked(groups_.size());
        for (std::size_t index = groups_.size(); index-- > 0;) {
            const ScalarGroup& group = groups_[index];
            carries[index] = !group.scalars.empty();
            for (const ScalarGroup::Leaf& leaf : group.leaves) {
                const auto source = groupOf_.find(graph_.producer(leaf.value));
                if (source == groupOf_.end() || !carries[source->second])
                    continue;
                carries[index] = carries[index] || group.members.front().linear.barrier;
                if (group.scalars.empty() || remarked[source->second])
                    continue;
                remarked[source->second] = true;
                const LinearNode& producer = groups_[source->second].members.front().linear;
                const LinearNode& user = group.members[leaf.user].linear;
                remarked[index] = remarked[index] || (user.barrier && !producer.barrier);
                remarkOn(producer, user, leaf.value);
            }
        }
    }

    void remarkOn(const LinearNode& producer, const LinearNode& user, ValueId value)
    {
        if (std::optional<Refusal> barrier = producer.barrier ? producer.barrier : user.barrier) {
            barrier->nodes.push_back(producer.barrier ? user.node : producer.node);
            context_.remark(std::move(*barrier));
        } else if (std::optional<Refusal> switched = modeSwitched(context_, producer.node, user.node)) {
            context_.remark(std::move(*switched));
        } else if (readCount(context_, value) > 1) {
            const NodeId reader = std::ranges::find(user.operands, value, &LinearNode::Operand::value)->reader;
            OtherUse other = otherUseOf(graph_, value, reader);
            context_.remark(
                {scalar_guards::singleUse, {producer.node, user.node}, other.node, std::move(other.sentence)});
        }
    }

    Context& context_;
    const Graph& graph_;
    std::vector<bool> returned_;
    std::vector<ScalarGroup> groups_;
    std::unordered_map<NodeId, std::size_t> groupOf_;
};

void run(Context& context)
{
    if (!canSpellCalls(context.graph()))
        return;
    context.untilSettled([&] { Round(context).run(); });
}

std::string outsideRule(Context& context, const NodePair& pair)
{
    return pair.misfit([&](NodeId node) { return linearNodeAt(context, node).has_value(); }, "lets no factor through");
}

} // namespace

Pass fuseScalars()
{
    return {
        "fuse-scalars",
        "Collects the literal factors around linear operators into one, on the smallest tensor.",
        {{scalar_guards::singleUse, "A scaled value has another user, which needs it as it is."},
         {LinearNode::roundingDivision, "A division rounds, so it is not linear.", true},
         {LinearNode::integer, "The arithmetic is on integer tensors or on sizes."},
         {scalar_guards::mutationBetween, "An operand is written in place between its factor and the result.", true},
         {LinearNode::notFinite, "A divisor is zero, or the factor overflows or underflows."},
         {scalar_guards::wouldAlias,
          "Without its factor the result would be an operand, and one is written or both are seen outside."},
         {LinearNode::narrowRange, "A product in f16 or a smaller float could overflow if a factor moved across it."},
         modeBetween},
        run,
        {outsideRule, "They have no factors to collect, and none can move to a smaller tensor."}};
}

} // namespace fuselens::passes
