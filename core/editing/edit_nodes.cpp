#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/editing/argument_text.h"
#include "core/editing/edit_verbs.h"
#include "core/editing/fragment.h"
#include "core/formats/flg/flg.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"
#include "core/ops/insertion.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace fuselens::trace {

namespace {

/// Something to start from for each required argument that is not a tensor, by its name.
const std::map<std::string_view, std::string_view> startingLiterals{{"axes", "[0]"},
                                                                    {"chunks", "2"},
                                                                    {"dim", "0"},
                                                                    {"dim0", "0"},
                                                                    {"dim1", "1"},
                                                                    {"dims", "[1, 0]"},
                                                                    {"dtype", "torch.float32"},
                                                                    {"end", "4"},
                                                                    {"eps", "1e-05"},
                                                                    {"exponent", "2"},
                                                                    {"fill_value", "0.0"},
                                                                    {"k", "1"},
                                                                    {"kernel_size", "[2, 2]"},
                                                                    {"length", "1"},
                                                                    {"momentum", "0.1"},
                                                                    {"n", "4"},
                                                                    {"normalized_shape", "[4]"},
                                                                    {"num_groups", "1"},
                                                                    {"output_size", "[1, 1]"},
                                                                    {"pad", "[1, 1]"},
                                                                    {"repeats", "[1, 1]"},
                                                                    {"shape", "[-1]"},
                                                                    {"shifts", "[1]"},
                                                                    {"size", "[4, 4]"},
                                                                    {"split_size", "2"},
                                                                    {"start", "0"},
                                                                    {"training", "False"}};

/// "ij,jk->ik" for two operands, and so on along the alphabet.
std::string chainEquation(std::size_t operands)
{
    const auto label = [](std::size_t index) { return static_cast<char>('a' + (index + 8) % 26); };
    std::string equation;
    for (std::size_t index = 0; index < operands; ++index)
        equation += fmt::format("{}{}{}", index == 0 ? "" : ",", label(index), label(index + 1));
    return fmt::format("{}->{}{}", equation, label(0), label(operands));
}

/// Gives a call each required argument that it lacks. Tensors come from `supply` and then are left missing, for the
/// user to connect.
void fillRequired(Rewriter& rewriter, const ops::Definition& definition, Node& call, const std::vector<ValueId>& supply)
{
    std::size_t taken = 0;
    const auto nextOperand = [&](std::string_view name) {
        const std::string missing = taken < supply.size() ? "" : rewriter.freshName(fmt::format("missing_{}", name));
        return call.addOperand(taken < supply.size() ? supply[taken++] : rewriter.addValue({missing}));
    };
    const std::size_t listLength = std::max<std::size_t>(supply.size(), 2);
    for (std::size_t index = 0; index < definition.required; ++index) {
        const std::string& name = definition.arguments[index];
        if (findArgument(call.arguments, name) != nullptr)
            continue;
        if (name == "tensors") {
            std::vector<Attribute> items(listLength);
            std::ranges::generate(items, [&] { return nextOperand("operand"); });
            setArgument(call.arguments, name, Attribute::list(std::move(items)));
        } else if (name == "equation") {
            setArgument(call.arguments, name, Attribute::text(chainEquation(listLength)));
        } else if (const auto literal = startingLiterals.find(name); literal != startingLiterals.end()) {
            setArgument(call.arguments, name, formats::parseLiteral(literal->second));
        } else {
            setArgument(call.arguments, name, nextOperand(name));
        }
    }
}

Position afterInputs(const Graph& graph, BlockId block)
{
    const std::vector<NodeId> inputs = inputsOf(graph, block);
    return {block, inputs.empty() ? NodeId() : inputs.back()};
}

Position beforeOutput(const Graph& graph, BlockId block)
{
    return graph.output(block) ? graph.before(graph.output(block)) : graph.end(block);
}

BlockId blockOfSite(const EditSite& site)
{
    return site.nodes.empty() ? Graph::root : site.graph.blockOf(site.nodes.front());
}

/// Just after the last of the nodes, and after the block's inputs; with no nodes, at the end.
Position afterNodes(const EditSite& site)
{
    const Graph& graph = site.graph;
    const BlockId block = blockOfSite(site);
    Position position{block, {}};
    for (const NodeId node : site.nodes) {
        const NodeId holder = ancestorIn(graph, block, node);
        if (holder && (!position.after || graph.precedes(position.after, holder)))
            position.after = holder;
    }
    if (!position.after)
        position = afterInputs(graph, block);
    while (graph.next(position.after) && graph.node(graph.next(position.after)).kind == NodeKind::Input)
        position.after = graph.next(position.after);
    return site.nodes.empty() || position.after == graph.output(block) ? beforeOutput(graph, block) : position;
}

const ops::Definition& definitionNamed(const std::string& name)
{
    if (const ops::Definition* definition = ops::findDefinition(name))
        return *definition;
    std::vector<std::string> names;
    for (const ops::Definition* definition : ops::definitions())
        names.push_back(definition->name);
    throw Error(unknownName("operator", name, names));
}

/// The node again as another operator, with those of its arguments that the other has too, by name or by place.
std::vector<NodeId> respell(const EditSite& site, const ops::Definition& definition)
{
    const NodeId id = site.nodes.front();
    const ops::Call old = ops::bind(site.graph, id);
    Node call = site.graph.node(id);
    const std::vector<ValueId> operands = call.operands;
    call.arguments.clear();
    call.declared.clear();
    for (std::size_t index = 0; old.definition() != nullptr && index < definition.arguments.size(); ++index) {
        if (const std::string& name = definition.arguments[index]; old.given(name))
            setArgument(call.arguments, name, *old.argument(name));
    }
    call.renumberOperands();
    std::vector<ValueId> unused = operands;
    for (const ValueId used : call.operands)
        unused.erase(std::ranges::find(unused, used));
    fillRequired(site.rewriter, definition, call, unused);

    const Position position = site.graph.before(id);
    site.rewriter.erase(id);
    return ops::insertCall(site.rewriter, definition.name, std::move(call), position);
}

/// An attribute has a type of its own, which typing 1 for 1.0 must not change.
void keepFloats(Node& node, const Node& old)
{
    for (Argument& argument : node.arguments) {
        const Attribute* was = argument.name.empty() ? nullptr : findArgument(old.arguments, argument.name.view());
        if (was != nullptr && was->kind() == Attribute::Kind::Float && argument.value.kind() == Attribute::Kind::Int)
            argument.value = Attribute::real(*argument.value.asNumber());
    }
}

void requireFreeName(Rewriter& rewriter, const std::string& name)
{
    if (name.empty())
        throw Error("A name cannot be empty.");
    if (rewriter.freshName(name) != name)
        throw Error(fmt::format("Something else is already called {}.", name));
}

} // namespace

Step addNode(const EditSite& site)
{
    Rewriter& rewriter = site.rewriter;
    const std::string& what = site.command.text;
    const auto newValue = [&](std::string_view stem, Type type = {}) {
        return rewriter.addValue({rewriter.freshName(traitsOf(site.graph).numbersValues ? "" : stem), std::move(type)});
    };

    Step step;
    if (what == "input") {
        const ValueId result = newValue("x", Type::tensor(DType::F32, Shape{4, 4}));
        step.produced = {rewriter.insert({.kind = NodeKind::Input, .results = {result}},
                                         afterInputs(site.graph, blockOfSite(site)))};
    } else if (what == "constant") {
        step.produced = {ops::insertConstant(rewriter, Attribute::tensor(Tensor::of<float>(DType::F32, {}, {1})),
                                             newValue("constant"), afterNodes(site))};
    } else {
        const ops::Definition& definition = definitionNamed(what);
        std::vector<ValueId> supply;
        for (const NodeId node : site.nodes) {
            if (site.graph.node(node).result())
                supply.push_back(site.graph.node(node).result());
        }
        Node call{.results = {newValue(definition.name)}};
        if (!site.nodes.empty()) {
            call.scope = site.graph.node(site.nodes.front()).scope;
            call.stage = site.graph.node(site.nodes.front()).stage;
        }
        fillRequired(rewriter, definition, call, supply);
        step.produced = ops::insertCall(rewriter, definition.name, std::move(call), afterNodes(site));
    }
    step.summary = fmt::format("Added {}.", nameOf(site.graph, step.produced.back()));
    return step;
}

Step renameNode(const EditSite& site)
{
    const NodeId id = site.nodes.front();
    const std::string old = nameOf(site.graph, id);
    const std::string& name = site.command.text;
    Node node = site.graph.node(id);
    if (name == old)
        return {};

    if (node.name.empty() && node.results.empty())
        throw Error(fmt::format("{} has no result to name.", old));
    requireFreeName(site.rewriter, name);

    if (node.name.empty()) {
        Value value = site.graph.value(node.result());
        value.name = name;
        site.rewriter.update(node.result(), std::move(value));
    } else {
        node.name = name;
        site.rewriter.update(id, std::move(node));
    }
    return {.summary = fmt::format("Renamed {} to {}.", old, name)};
}

Step renameResult(const EditSite& site)
{
    const Node& node = site.graph.node(site.nodes.front());
    const std::vector<ValueId>& values = node.kind == NodeKind::Output ? node.operands : node.results;
    if (site.command.result >= values.size())
        throw Error(fmt::format("{} has no such result.", nameOf(site.graph, site.nodes.front())));
    const ValueId id = values[site.command.result];
    Value value = site.graph.value(id);
    if (value.name == site.command.text)
        return {};
    requireFreeName(site.rewriter, site.command.text);
    Step step{.summary = fmt::format("Renamed {} to {}.", value.name, site.command.text)};
    value.name = site.command.text;
    site.rewriter.update(id, std::move(value));
    return step;
}

Step setOperator(const EditSite& site)
{
    const NodeId id = site.nodes.front();
    const std::string& spelling = site.command.text;
    Node node = site.graph.node(id);
    if (node.op == std::string_view(spelling))
        return {};
    if (node.kind != NodeKind::Call || spelling.empty())
        throw Error("Only a call has an operator, and it must have one.");

    Step step{.summary = fmt::format("Changed {} from {} to {}.", nameOf(site.graph, id), node.op.view(), spelling)};
    const ops::Definition* definition = node.bodies.empty() ? ops::findDefinition(spelling) : nullptr;
    if (definition != nullptr && definition->name == spelling && ops::canSpell(site.graph, spelling)) {
        step.consumed = {id};
        step.produced = respell(site, *definition);
        return step;
    }
    node.op = Symbol(spelling);
    if (node.form == Form::Method && spelling.find('.') != std::string::npos)
        node.form = Form::Function;
    site.rewriter.update(id, std::move(node));
    return step;
}

Step setArguments(const EditSite& site)
{
    const NodeId id = site.nodes.front();
    Node node = withArguments(site.graph, id, site.command.text);
    if (traitsOf(site.graph).inputsPrecedeAttributes)
        keepFloats(node, site.graph.node(id));
    if (node == site.graph.node(id))
        return {};
    site.rewriter.update(id, std::move(node));
    pullOperandsAhead(site.rewriter, id);
    return {.summary = fmt::format("Changed the arguments of {}.", nameOf(site.graph, id))};
}

Step setType(const EditSite& site)
{
    const std::vector<ValueId>& results = site.graph.node(site.nodes.front()).results;
    if (site.command.result >= results.size())
        throw Error(fmt::format("{} has no such result.", nameOf(site.graph, site.nodes.front())));
    const ValueId result = results[site.command.result];
    Value value = site.graph.value(result);
    value.type = site.command.text.empty() ? Type() : formats::parseType(site.command.text);
    Step step{.summary = fmt::format("Declared {} to be {}.", value.name, toString(value.type))};
    if (value != site.graph.value(result))
        site.rewriter.update(result, std::move(value));
    return step;
}

Step setModule(const EditSite& site)
{
    const NodeId id = site.nodes.front();
    Node node = site.graph.node(id);
    if (node.form != Form::Module)
        throw Error(fmt::format("{} does not call a submodule.", nameOf(site.graph, id)));
    node.module = site.command.text.empty() ? nullptr : parseModule(site.command.text);
    Step step{.summary = fmt::format("Declared {} to be {}.", node.op.view(),
                                     node.module ? node.module->className.view() : "of unknown class")};
    if (node != site.graph.node(id))
        site.rewriter.update(id, std::move(node));
    return step;
}

Step pasteNodes(const EditSite& site)
{
    const BlockId block = blockOfSite(site);
    Step step{.produced = pasteFragment(site.rewriter, site.command.text, afterInputs(site.graph, block),
                                        beforeOutput(site.graph, block))};
    step.summary = fmt::format("Pasted {}.", counted(step.produced.size(), "node"));
    return step;
}

} // namespace fuselens::trace
