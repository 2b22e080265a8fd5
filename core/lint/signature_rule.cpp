// group-signature: a nested graph takes and gives what its call does.

#include "core/base/wording.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/lint/rules.h"
#include "core/ops/conventions.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::lint {

namespace {

class SignatureCheck {
public:
    SignatureCheck(const Graph& graph, NodeId id, BlockId body, std::vector<Finding>& found)
        : graph_(graph), id_(id), node_(graph.node(id)), body_(body), found_(found)
    {
    }

    void checkInputs(std::size_t given) const
    {
        const std::vector<NodeId> inputs = inputsOf(graph_, body_);
        // A function's caller may leave optional arguments out.
        if (given != inputs.size() && !(isSubroutine() && given < inputs.size())) {
            report(fmt::format("passes {} to a body that takes {}", counted(given, "value"), inputs.size()), {});
            return;
        }
        for (std::uint32_t slot = 0; node_.callsBody() && given == inputs.size() && slot < given; ++slot) {
            const ValueId input = graph_.node(inputs[slot]).result();
            if (input && differ(node_.operands[slot], input))
                report(
                    fmt::format("passes {} for the body's input {}", describe(node_.operands[slot]), describe(input)),
                    {inputs[slot]}, slot);
        }
    }

    void checkResults(std::size_t expected) const
    {
        const NodeId output = graph_.output(body_);
        const std::vector<Attribute> leaves = outputLeaves(graph_, body_);
        // A function's results may be taken as one tuple, or in part.
        if (!output || (isSubroutine() && (traitsOf(graph_).resultsAreOneTuple || expected < leaves.size())))
            return;
        if (leaves.size() != expected) {
            report(fmt::format("needs {} from a body that returns {}", counted(expected, "value"), leaves.size()),
                   {output});
            return;
        }
        for (std::size_t i = 0; node_.callsBody() && i < expected; ++i) {
            const auto slot = leaves[i].asSlot();
            const ValueId returned = slot ? graph_.node(output).operands[*slot] : ValueId();
            if (returned && differ(node_.results[i], returned))
                report(
                    fmt::format("gives {} where its body returns {}", describe(node_.results[i]), describe(returned)),
                    {graph_.producer(returned) ? graph_.producer(returned) : output});
        }
    }

private:
    bool isSubroutine() const { return node_.form == Form::Subroutine; }
    bool differ(ValueId a, ValueId b) const { return contradicts(graph_.value(a).type, graph_.value(b).type); }
    std::string describe(ValueId id) const
    {
        return fmt::format("{} ({})", graph_.value(id).name, toString(graph_.value(id).type));
    }

    void report(const std::string& predicate, std::vector<NodeId> related, std::optional<std::uint32_t> slot = {}) const
    {
        found_.push_back({.rule = "group-signature",
                          .node = id_,
                          .slot = slot,
                          .related = std::move(related),
                          .message = fmt::format("{} {}.", nameOf(graph_, id_), predicate)});
    }

    const Graph& graph_;
    NodeId id_;
    const Node& node_;
    BlockId body_;
    std::vector<Finding>& found_;
};

} // namespace

void checkSignature(const Subject& subject, NodeId id, std::vector<Finding>& found)
{
    const Node& node = subject.graph.node(id);
    if (node.bodies.empty())
        return;
    if (const auto arity = ops::bodyArityOf(node)) {
        for (const BlockId body : node.bodies) {
            const SignatureCheck check(subject.graph, id, body, found);
            check.checkInputs(arity->inputs);
            check.checkResults(arity->results);
        }
    }
}

} // namespace fuselens::lint
