#include "core/base/wording.h"
#include "core/formats/jit/jit.h"
#include "core/ir/names.h"
#include "core/lint/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace fuselens::lint {

namespace {

using formats::jit::NodeRole;
using formats::jit::roleOf;

class NodeCheck {
public:
    NodeCheck(const Graph& graph, NodeId id, std::vector<Finding>& found)
        : graph_(graph), id_(id), node_(graph.node(id)), found_(found)
    {
    }

    void run()
    {
        checkKind();
        checkStageSequence();
        checkConvention();
        for (std::uint32_t slot = 0; slot < node_.operands.size(); ++slot)
            checkOperand(slot);
        for (const ValueId result : node_.results)
            checkUseList(result);
    }

private:
    std::string label(NodeId id) const
    {
        return graph_.node(id).kind == NodeKind::Output ? "the return" : fmt::format("%{}", nameOf(graph_, id));
    }

    void report(std::string_view rule, std::string message, std::optional<std::uint32_t> slot = {}, NodeId related = {})
    {
        if (message.starts_with("the "))
            message.front() = 'T';
        found_.push_back({rule, Severity::Error, id_, slot, related ? std::vector{related} : std::vector<NodeId>(),
                          std::move(message)});
    }

    void checkKind()
    {
        if (node_.kind == NodeKind::Constant && !node_.operands.empty())
            report("constant-no-inputs",
                   fmt::format("{} is a Constant, yet has {}.", label(id_), counted(node_.operands.size(), "operand")),
                   0, graph_.producer(node_.operands.front()));
        if (node_.kind == NodeKind::Call && (roleOf(node_) == NodeRole::Param || roleOf(node_) == NodeRole::Return))
            report("no-param-or-return-in-body",
                   fmt::format("{} is a {} among the nodes; it belongs {}.", label(id_), node_.op.view(),
                               roleOf(node_) == NodeRole::Param ? "in the graph's inputs" : "at the graph's end"));
    }

    /// A graph's inputs are one sequence of stages, and its other nodes another. A group takes its inputs in any order.
    void checkStageSequence()
    {
        const NodeId previous = graph_.previous(id_);
        if (!previous || node_.kind == NodeKind::Output)
            return;
        const Node& before = graph_.node(previous);
        const bool isInput = node_.kind == NodeKind::Input;
        if (isInput == (before.kind == NodeKind::Input) && !(isInput && graph_.parent(id_))
            && node_.stage < before.stage)
            report("stages-never-decrease",
                   fmt::format("{} is in stage {}, but follows {}, which is in stage {}.", label(id_), node_.stage,
                               label(previous), before.stage),
                   {}, previous);
    }

    /// A Python op's `cconv` has a letter for each argument: t for a tensor, s for a scalar.
    void checkConvention()
    {
        const Attribute* declared =
            roleOf(node_) == NodeRole::PythonOp ? findArgument(node_.arguments, "cconv") : nullptr;
        if (declared == nullptr)
            return;
        const std::string_view letters = declared->asText().value_or("?");
        const auto tensors = static_cast<std::size_t>(std::ranges::count(letters, 't'));
        const auto scalars = static_cast<std::size_t>(std::ranges::count(letters, 's'));
        const Attribute* given = findArgument(node_.arguments, formats::jit::scalarsKey);
        const std::size_t givenScalars = given != nullptr ? given->items().size() : 0;
        if (tensors + scalars != letters.size())
            report("calling-convention",
                   fmt::format("{} declares the convention '{}', whose letters must be t or s.", label(id_), letters));
        else if (tensors != node_.operands.size() || scalars != givenScalars)
            report("calling-convention",
                   fmt::format("{} declares the convention '{}', of {} and {}, but has {} and {}.", label(id_), letters,
                               counted(tensors, "tensor"), counted(scalars, "scalar"),
                               counted(node_.operands.size(), "tensor"), counted(givenScalars, "scalar")));
    }

    void checkOperand(std::uint32_t slot)
    {
        const Value& value = graph_.value(node_.operands[slot]);
        const NodeId producer = graph_.producer(node_.operands[slot]);
        if (producer && node_.kind != NodeKind::Output && graph_.node(producer).stage > node_.stage)
            report("stage-order",
                   fmt::format("{} is in stage {}, but reads %{} from stage {}.", label(id_), node_.stage, value.name,
                               graph_.node(producer).stage),
                   slot, producer);
        if (value.type.kind == Type::Kind::Handle && slot + 1 < node_.operands.size())
            report("handle-last",
                   fmt::format("{} has the Handle %{} in slot {}; a Handle can only be in the last, slot {}.",
                               label(id_), value.name, slot, node_.operands.size() - 1),
                   slot, producer);

        const Attribute* selection = producer ? nullptr : findArgument(value.declared, formats::jit::firstSelectionKey);
        if (selection != nullptr && roleOf(node_) != NodeRole::Select)
            report("multi-only-through-select",
                   fmt::format("{} reads %{}, the whole tuple, instead of a result of it such as %{}.", label(id_),
                               value.name, selection->asText().value_or("")),
                   slot);
        if (producer && roleOf(node_) == NodeRole::Select)
            report("multi-only-through-select",
                   fmt::format("{} selects from %{}, which is no tuple.", label(id_), value.name), slot, producer);
    }

    /// What a use list calls the node.
    std::string printedId(NodeId user) const
    {
        const Node& node = graph_.node(user);
        if (const Attribute* hidden = findArgument(node.declared, formats::jit::hiddenIdKey))
            return std::string(hidden->asText().value_or(""));
        return node.result() ? graph_.value(node.result()).name : "0";
    }

    void checkUseList(ValueId result)
    {
        const Value& value = graph_.value(result);
        if (!value.printedUses)
            return;
        struct Tally {
            int listed = 0, real = 0;
            NodeId user;
        };
        std::map<std::pair<std::string, std::uint32_t>, Tally> tallies;
        for (const PrintedUse& use : *value.printedUses)
            ++tallies[{use.user, use.slot}].listed;
        for (const Use use : graph_.uses(result)) {
            Tally& tally = tallies[{printedId(use.user), use.slot}];
            ++tally.real;
            tally.user = use.user;
        }

        // In a dump that is cut short, the users that a list names may be among the lost lines.
        const bool isWhole = static_cast<bool>(graph_.output(graph_.blockOf(id_)));
        std::vector<std::string> faults;
        NodeId related;
        for (const auto& [use, tally] : tallies) {
            const std::string text = fmt::format("%{}.i{}", use.first, use.second);
            if (tally.listed < tally.real)
                faults.push_back(fmt::format("leaves out {}", text));
            else if (tally.listed > tally.real && tally.real > 0)
                faults.push_back(fmt::format("repeats {}", text));
            else if (tally.listed > tally.real && isWhole)
                faults.push_back(fmt::format("has {}, which is no use of it", text));
            if (tally.listed != tally.real && !related)
                related = tally.user;
        }
        if (!faults.empty())
            report("uses-match-inputs", fmt::format("The use list of %{} {}.", value.name, listed(faults)), {},
                   related);
    }

    const Graph& graph_;
    NodeId id_;
    const Node& node_;
    std::vector<Finding>& found_;
};

} // namespace

void checkJit2017(const Subject& subject, NodeId id, std::vector<Finding>& found)
{
    NodeCheck(subject.graph, id, found).run();
}

} // namespace fuselens::lint
