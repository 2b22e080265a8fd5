#include "core/editing/fragment.h"

#include "core/base/error.h"
#include "core/editing/argument_text.h"
#include "core/editing/renewal.h"
#include "core/formats/flg/flg.h"
#include "core/ir/traversal.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace fuselens::trace {

namespace {

class Copier {
public:
    Copier(const Graph& source, Rewriter& target, bool renames) : source_(source), target_(target), renames_(renames) {}

    /// Has a value of the source stand for one that the target already has.
    void join(ValueId from, ValueId to) { values_[from] = to; }

    ValueId copy(ValueId id)
    {
        const auto [entry, isNew] = values_.try_emplace(id);
        if (isNew) {
            Value value = source_.value(id);
            value.printedUses.reset();
            if (source_.producer(id))
                value.name = nameFor(value.name, source_.producer(id));
            entry->second = target_.addValue(std::move(value));
        }
        return entry->second;
    }

    NodeId copy(NodeId id, Position position)
    {
        Node node = source_.node(id);
        if (!node.name.empty())
            node.name = nameFor(node.name, id);
        for (std::vector<ValueId>* values : {&node.operands, &node.results})
            std::ranges::transform(*values, values->begin(), [&](ValueId value) { return copy(value); });
        for (BlockId& body : node.bodies) {
            const BlockId made = target_.addBlock(source_.block(body));
            for (const NodeId inner : source_.nodes(body))
                copy(inner, target_.graph().end(made));
            body = made;
        }
        return target_.insert(std::move(node), position);
    }

private:
    std::string nameFor(const std::string& name, NodeId bearer)
    {
        if (!renames_ || namingScope(source_, source_.blockOf(bearer)) != Graph::root)
            return name;
        return target_.freshName(name.find_first_not_of("0123456789") == std::string::npos ? "" : name);
    }

    const Graph& source_;
    Rewriter& target_;
    bool renames_;
    std::unordered_map<ValueId, ValueId> values_;
};

/// Distinct and in program order.
std::vector<NodeId> siblings(const Graph& graph, std::vector<NodeId> nodes)
{
    const BlockId block = nodes.empty() ? Graph::root : graph.blockOf(nodes.front());
    std::erase_if(nodes,
                  [&](NodeId id) { return graph.blockOf(id) != block || graph.node(id).kind == NodeKind::Output; });
    if (nodes.empty())
        throw Error("Select some nodes other than the output.");
    std::ranges::sort(nodes, [&](NodeId a, NodeId b) { return graph.precedes(a, b); });
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    return nodes;
}

Graph blankLike(const Graph& graph)
{
    return Graph({.dialect = graph.dialect(), .opsets = graph.info().opsets});
}

} // namespace

Graph extractNodes(const Graph& graph, const analysis::Types& types, const std::vector<NodeId>& nodes)
{
    const std::vector<NodeId> members = siblings(graph, nodes);
    const std::unordered_set<NodeId> isMember(members.begin(), members.end());
    Graph extracted = blankLike(graph);
    Rewriter rewriter(extracted);
    Copier copier(graph, rewriter, false);
    Position nextInput{Graph::root, {}};
    const auto copyOver = [&](NodeId id) {
        if (graph.node(id).kind == NodeKind::Input)
            nextInput.after = copier.copy(id, nextInput);
        else
            copier.copy(id, extracted.end());
    };

    std::unordered_set<ValueId> supplied;
    for (const NodeId id : members) {
        for (const ValueId read : readsOf(graph, id)) {
            const NodeId producer = graph.producer(read);
            if (isMember.contains(producer) || !supplied.insert(read).second)
                continue;
            if (producer && graph.node(producer).kind != NodeKind::Call && graph.node(producer).results.size() == 1) {
                copyOver(producer);
                continue;
            }
            const ValueId input = rewriter.addValue({graph.value(read).name, types.of(read)});
            copier.join(read, input);
            nextInput.after = rewriter.insert({.kind = NodeKind::Input, .results = {input}}, nextInput);
        }
    }

    Node output{.kind = NodeKind::Output};
    const BlockId block = graph.blockOf(members.front());
    const auto isOutside = [&](Use use) { return !isMember.contains(ancestorIn(graph, block, use.user)); };
    for (const NodeId id : members) {
        copyOver(id);
        for (const ValueId result : graph.node(id).results) {
            const auto uses = graph.uses(result);
            if (graph.node(id).kind == NodeKind::Call
                && (uses.empty() || std::any_of(uses.begin(), uses.end(), isOutside)))
                output.addPositional(copier.copy(result));
        }
    }
    rewriter.insert(std::move(output), extracted.end());
    return withTypedOutputs(std::move(extracted));
}

std::string fragmentOf(const Graph& graph, const std::vector<NodeId>& nodes)
{
    Graph fragment = blankLike(graph);
    Rewriter rewriter(fragment);
    Copier copier(graph, rewriter, false);
    for (const NodeId id : siblings(graph, nodes))
        copier.copy(id, fragment.end());
    rewriter.insert({.kind = NodeKind::Output}, fragment.end());
    return formats::writeFlg(fragment);
}

std::vector<NodeId> pasteFragment(Rewriter& rewriter, std::string_view text, Position forInputs, Position forOthers)
{
    const Graph& graph = rewriter.graph();
    const Graph fragment = formats::readFlg(text);
    if (fragment.dialect() != graph.dialect())
        throw Error(fmt::format("Nodes of a graph in the {} dialect cannot be pasted into one in {}.",
                                nameOf(fragment.dialect()), nameOf(graph.dialect())));

    Copier copier(fragment, rewriter, true);
    const auto inReach = valuesInReach(graph, forOthers.block);
    for (const NodeId id : fragment.nodes()) {
        for (const ValueId read : readsOf(fragment, id)) {
            if (const auto found = inReach.find(fragment.value(read).name);
                !fragment.producer(read) && found != inReach.end())
                copier.join(read, found->second);
        }
    }

    // The inputs go in last, so that where the two places are one they still come first.
    std::vector<NodeId> inputs, others;
    for (const NodeId id : fragment.nodes()) {
        if (const NodeKind kind = fragment.node(id).kind; kind != NodeKind::Input && kind != NodeKind::Output)
            others.push_back(forOthers.after = copier.copy(id, forOthers));
    }
    for (const NodeId id : inputsOf(fragment))
        inputs.push_back(forInputs.after = copier.copy(id, forInputs));
    inputs.insert(inputs.end(), others.begin(), others.end());
    return inputs;
}

} // namespace fuselens::trace
