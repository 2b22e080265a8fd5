#include "core/sources/definitions.h"

#include "core/base/error.h"
#include "core/formats/defined_calls.h"
#include "core/formats/flg/flg.h"
#include "core/formats/text/pasted_text.h"
#include "core/ir/graph_builder.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace fuselens::trace {

namespace {

/// Copies nodes into the bodies of a graph that is being built, without their types, which differ from call to call.
class BodyCopier {
public:
    BodyCopier(const Graph& source, GraphBuilder& target) : source_(source), target_(target) {}

    ValueId copy(ValueId id)
    {
        const auto [entry, isNew] = values_.try_emplace(id);
        if (isNew) {
            const NodeId producer = source_.producer(id);
            const bool isConstant = producer && source_.node(producer).kind == NodeKind::Constant;
            entry->second = target_.addValue({source_.value(id).name, isConstant ? source_.value(id).type : Type()});
        }
        return entry->second;
    }

    void copy(NodeId id, BlockId block)
    {
        Node node = source_.node(id);
        node.name = {};
        node.scope = node.source = {};
        node.declared = {};
        node.kind = node.kind == NodeKind::Parameter && node.storedValue() != nullptr ? NodeKind::Constant : node.kind;
        for (std::vector<ValueId>* values : {&node.operands, &node.results})
            std::ranges::transform(*values, values->begin(), [&](ValueId value) { return copy(value); });
        for (BlockId& body : node.bodies) {
            const BlockId made = target_.addBlock(source_.block(body));
            for (const NodeId inner : source_.nodes(body))
                copy(inner, made);
            body = made;
        }
        target_.append(std::move(node), block);
    }

private:
    const Graph& source_;
    GraphBuilder& target_;
    std::map<ValueId, ValueId> values_;
};

Graph readDefinitions(const std::string& given)
try {
    const std::string text = formats::plainText(given);
    Graph graph = formats::readFlg(text);
    // Without a `return`, an unfinished last line would pass for a file that was cut short.
    formats::FlgLinks links;
    graph = formats::readFlg(graph.output() ? text : text + "\nreturn\n", links);
    for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        const auto refuse = [&](const std::string& cause) {
            throw Error({{}, static_cast<int>(std::ranges::find(links.lines, id) - links.lines.begin()) + 1}, cause);
        };
        if (node.kind != NodeKind::Call)
            continue;
        if (node.form != Form::Subroutine || node.bodies.size() != 1 || !graph.output(node.bodies.front()))
            refuse("expected `subroutine OPERATOR(...) {`, a body that ends in `return`, and `}`");
        const BlockId body = node.bodies.front();
        if (const std::size_t inputs = inputsOf(graph, body).size();
            !node.arguments.empty() && inputs != node.operands.size())
            refuse(fmt::format("{} has {} %-arguments, and its body {} inputs", node.op.view(), node.operands.size(),
                               inputs));
        if (graph.node(graph.output(body)).arguments.empty())
            refuse(fmt::format("the body of {} returns nothing", node.op.view()));
        for (const NodeId inner : allNodes(graph, body)) {
            for (const ValueId operand : graph.node(inner).operands) {
                if (reachOf(graph, operand, inner) != Reach::Fine)
                    refuse(fmt::format("the body of {} reads %{} without defining it first", node.op.view(),
                                       graph.value(operand).name));
            }
        }
    }
    return graph;
} catch (const Error& error) {
    throw Error(fmt::format("in the definitions, line {}: {}", std::max(error.location().line, 1), error.cause()));
}

/// Finds what a call gives to each input of a definition: one of its operands, or a literal.
class Fitter {
public:
    Fitter(const Graph& graph, const Node& call) : graph_(graph), call_(call) {}

    std::optional<std::vector<Attribute>> fit(const Node& definition, std::size_t inputs) &&
    {
        // With no arguments, it takes the call's operands and passes over the rest.
        if (definition.arguments.empty()) {
            for (std::uint32_t slot = 0; slot < call_.operands.size(); ++slot)
                given_.push_back(Attribute::operand(slot));
            return given_.size() == inputs ? std::optional(given_) : std::nullopt;
        }
        given_.resize(inputs);
        return fits(definition.arguments, call_.arguments) ? std::optional(given_) : std::nullopt;
    }

private:
    bool fits(const Arguments& wanted, const Arguments& actual)
    {
        for (std::size_t i = 0; wanted.size() == actual.size() && i < wanted.size(); ++i) {
            const Attribute* other = !wanted[i].name.empty() ? findArgument(actual, wanted[i].name.view())
                                                             : (actual[i].name.empty() ? &actual[i].value : nullptr);
            if (other == nullptr || !fits(wanted[i].value, *other))
                return false;
        }
        return wanted.size() == actual.size();
    }

    bool fits(const Attribute& wanted, const Attribute& actual)
    {
        if (const std::optional<std::uint32_t> input = wanted.asSlot()) {
            given_.at(*input) = actual;
            return actual.asSlot() || !hasOperands(actual);
        }
        if (wanted.isSequence() && actual.isSequence())
            return fits(wanted.items(), actual.items());
        const std::optional<Attribute> literal =
            actual.asSlot() ? ops::literalOf(graph_, call_.operands.at(*actual.asSlot())) : actual;
        // ONNX keeps its attributes in f32.
        if (literal && literal->asNumber() && wanted.kind() == Attribute::Kind::Float)
            return static_cast<float>(*literal->asNumber()) == static_cast<float>(*wanted.asNumber());
        return literal && (*literal == wanted || (wanted.asInt() && literal->asNumber() == wanted.asNumber()));
    }

    static bool hasOperands(const Attribute& argument)
    {
        return argument.asSlot() || std::ranges::any_of(argument.items(), hasOperands, &Argument::value);
    }

    const Graph& graph_;
    const Node& call_;
    std::vector<Attribute> given_;
};

/// The body takes the call's operands in their order, and has its literals as constants.
void attachBody(GraphBuilder& builder, NodeId id, const Graph& library, BlockId definition,
                const std::vector<Attribute>& given)
{
    Node call = builder.graph().node(id);
    const BlockId body = builder.addBlock({.isolated = true});
    BodyCopier copier(library, builder);
    const std::vector<NodeId> inputs = inputsOf(library, definition);
    for (std::uint32_t slot = 0; slot < call.operands.size(); ++slot) {
        const auto taker = std::ranges::find(given, Attribute::operand(slot));
        const ValueId input = taker != given.end() ? copier.copy(library.node(inputs[taker - given.begin()]).result())
                                                   : builder.addValue({fmt::format("unread_{}", slot)});
        builder.append({.kind = NodeKind::Input, .results = {input}}, body);
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (!given[i].asSlot())
            builder.append({.kind = NodeKind::Constant,
                            .arguments = {{Symbol("value"), given[i]}},
                            .results = {copier.copy(library.node(inputs[i]).result())}},
                           body);
    }
    for (const NodeId inner : library.nodes(definition)) {
        if (library.node(inner).kind != NodeKind::Input)
            copier.copy(inner, body);
    }
    call.form = Form::Subroutine;
    call.bodies = {body};
    setArgument(call.declared, formats::definedKey, Attribute::boolean(true));
    builder.update(id, std::move(call));
}

/// Writes a definition that mirrors a call. `source` has the nodes of its body, and the values that it reads.
std::string definitionText(const Graph& source, const Node& call, const std::vector<NodeId>& members,
                           const std::vector<ValueId>& results)
{
    GraphBuilder builder(GraphInfo{.dialect = source.dialect()});
    const BlockId body = builder.addBlock({.isolated = true});
    BodyCopier copier(source, builder);
    Node head{.form = Form::Subroutine, .op = call.op, .arguments = call.arguments, .bodies = {body}};
    std::set<ValueId> seen;
    for (const ValueId operand : call.operands) {
        if (!seen.insert(operand).second)
            throw Error(fmt::format("{} reads {} twice, so it does not show what each operand is for", call.op.view(),
                                    source.value(operand).name));
        builder.append({.kind = NodeKind::Input, .results = {copier.copy(operand)}}, body);
        head.operands.push_back(builder.addValue({source.value(operand).name}));
    }
    for (const NodeId member : members)
        copier.copy(member, body);
    Node output{.kind = NodeKind::Output};
    for (const ValueId result : results)
        output.addPositional(copier.copy(result));
    builder.append(std::move(output), body);
    builder.append(std::move(head));
    const std::string text = formats::writeFlg(builder.graph());
    const std::size_t start = text.find("\nsubroutine") + 1;
    return text.substr(start, text.rfind("\n}") + 2 - start) + "\n";
}

/// The earlier graph's value whose readers now read `result`.
ValueId replacedBy(const Graph& before, const Graph& after, ValueId result)
{
    for (const Use& use : after.uses(result)) {
        if (before.contains(use.user) && before.node(use.user).op == after.node(use.user).op
            && before.node(use.user).operands.size() == after.node(use.user).operands.size())
            return before.node(use.user).operands[use.slot];
    }
    if (before.contains(result) && before.producer(result))
        return result;
    for (const NodeId id : before.nodes(after.blockOf(after.producer(result)))) {
        for (const ValueId value : before.node(id).results) {
            if (before.value(value).name == after.value(result).name)
                return value;
        }
    }
    throw Error(fmt::format("nothing shows which value {} replaced", after.value(result).name));
}

/// Whether a node that nothing computes belongs in every call's definition, as an epsilon does and a weight does not.
bool isFixed(const Graph& graph, NodeId id)
{
    constexpr std::int64_t mostElements = 8;
    const std::optional<Attribute> literal = ops::literalOf(graph, graph.node(id).result());
    return literal && (literal->asTensor() == nullptr || literal->asTensor()->cellCount() <= mostElements);
}

} // namespace

bool isDefinable(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    if (node.kind != NodeKind::Call || node.form != Form::Function || !node.bodies.empty())
        return false;
    const ops::Call call = ops::bind(graph, id);
    return call.has(ops::Opaque) && call.definition() == nullptr;
}

Graph define(const Graph& given, const std::string& definitions)
{
    if (definitions.empty())
        return given;
    const Graph library = readDefinitions(definitions);
    std::multimap<std::string_view, const Node*> byOperator;
    for (const NodeId id : library.nodes()) {
        if (library.node(id).kind == NodeKind::Call)
            byOperator.emplace(library.node(id).op.view(), &library.node(id));
    }
    const Graph graph = formats::withoutDefinitions(given);
    GraphBuilder builder(graph);
    for (const NodeId id : allNodes(graph)) {
        const Node& call = graph.node(id);
        for (auto [entry, end] = byOperator.equal_range(call.op.view()); entry != end && isDefinable(graph, id);
             ++entry) {
            const BlockId body = entry->second->bodies.front();
            if (const auto arguments = Fitter(graph, call).fit(*entry->second, inputsOf(library, body).size())) {
                attachBody(builder, id, library, body, *arguments);
                break;
            }
        }
    }
    return std::move(builder).finish();
}

std::string withDefinition(std::string definitions, const Graph& graph, const std::string& addition)
{
    if (definitions.find_first_not_of(" \t\r\n") == std::string::npos)
        definitions = fmt::format("flg {} {}\n", formats::flgVersion, nameOf(graph.dialect()));
    return addition.empty() ? definitions : definitions + "\n" + addition;
}

std::string blankDefinition(const Graph& graph, NodeId node)
{
    try {
        return definitionText(graph, graph.node(node), {}, {});
    } catch (const Error&) {
        return fmt::format("subroutine {}() {{\n  return\n}}\n", graph.node(node).op.view());
    }
}

std::string definitionAsReplaced(const Graph& before, const Graph& after, NodeId node)
{
    const Node& call = after.node(node);
    std::vector<ValueId> results;
    for (const ValueId result : call.results)
        results.push_back(replacedBy(before, after, result));
    std::set<ValueId> unread(call.operands.begin(), call.operands.end());
    std::set<NodeId> members;
    for (std::vector<ValueId> waiting = results; !waiting.empty();) {
        const ValueId value = waiting.back();
        waiting.pop_back();
        const NodeId producer = before.producer(value);
        if (std::ranges::count(call.operands, value) > 0)
            unread.erase(value);
        else if (!producer || (before.node(producer).kind != NodeKind::Call && !isFixed(before, producer)))
            throw Error(fmt::format("what {} replaced depends on {}, which is not among its operands",
                                    nameOf(after, node), before.value(value).name));
        else if (members.insert(producer).second)
            std::ranges::copy(readsOf(before, producer), std::back_inserter(waiting));
    }
    // A constant that only the new call reads says, like a literal, which calls the definition is for.
    Node head = call;
    for (Argument& argument : head.arguments) {
        const ValueId operand = argument.value.asSlot() ? call.operands[*argument.value.asSlot()] : ValueId();
        if (unread.contains(operand) && after.producer(operand) && isFixed(after, after.producer(operand)))
            argument.value = *ops::literalOf(after, operand);
    }
    head.renumberOperands();
    for (const ValueId operand : head.operands) {
        if (unread.contains(operand))
            throw Error(fmt::format("{} reads {}, which what it replaced did not", nameOf(after, node),
                                    after.value(operand).name));
    }
    std::vector<NodeId> ordered(members.begin(), members.end());
    std::ranges::sort(ordered, [&](NodeId a, NodeId b) { return comesFirst(before, a, b); });
    return definitionText(before, head, ordered, results);
}

} // namespace fuselens::trace
