#include "core/passes/rewriting.h"

#include "core/ir/dialect.h"
#include "core/ir/traversal.h"
#include "core/ops/conventions.h"
#include "core/ops/side_effects.h"
#include "core/passes/sentences.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::passes {

namespace {

/// Visits `values` and then whatever they may be views of or hold, going on from each that `visit` accepts.
void walkStorages(const Context& context, std::vector<ValueId> values, const std::function<bool(ValueId)>& visit)
{
    const Graph& graph = context.graph();
    while (!values.empty()) {
        const ValueId value = values.back();
        values.pop_back();
        const NodeId producer = value && visit(value) ? graph.producer(value) : NodeId();
        if (!producer || !traitsOf(graph).writesInPlace)
            continue;
        const ops::Meaning& meaning = context.meaningOf(producer);
        if (meaning.has(ops::InPlace)) {
            values.push_back(context.call(producer).written());
        } else if (meaning.has(ops::Container)
                   || (meaning.is("einsum") && context.call(producer).operands("tensors").size() == 1)) {
            std::ranges::copy(graph.node(producer).operands, std::back_inserter(values));
        } else if (meaning.has(ops::MayAlias)) {
            const ValueId input = context.call(producer).operand("input");
            const DType from = context.typeOf(input).dtype;
            const DType to = context.typeOf(value).dtype;
            if (!meaning.is("cast") || from == to || from == DType::Unknown || to == DType::Unknown)
                values.push_back(input);
        }
    }
}

} // namespace

Link linkAt(const Graph& graph, NodeId call)
{
    const Node& node = graph.node(call);
    Link link{{call}, node.result(), {}};
    for (const ValueId result : node.results) {
        if (result != link.result && graph.useCount(result) > 0)
            link.otherReader = graph.uses(result).front().user;
    }
    if (!ops::mayReturnExtras(node))
        return link;
    const ops::Family family = ops::bind(graph, call).family();
    const auto selects = [&](Use use) {
        const ops::Call user = ops::bind(graph, use.user);
        return graph.blockOf(use.user) == graph.blockOf(call) && user.is("getitem") && user.integer("index");
    };
    const bool givesTuple = family == ops::Family::Normalization || family == ops::Family::Pooling;
    if (!givesTuple || node.results.size() != 1 || !std::ranges::all_of(graph.uses(link.result), selects))
        return link;

    for (const NodeId selection : usersOf(graph, call)) {
        const ValueId selected = graph.node(selection).result();
        if (link.result == node.result() && ops::bind(graph, selection).integer("index") == 0)
            link.result = selected;
        else if (graph.useCount(selected) > 0)
            link.otherReader = graph.uses(selected).front().user;
        link.nodes.push_back(selection);
    }
    return link;
}

bool isListConstruction(const Graph& graph, NodeId node)
{
    return node && buildsList(graph, graph.node(node));
}

bool canSpellCalls(const Graph& graph)
{
    return !traitsOf(graph).typesAreBinding;
}

bool isReturned(const Graph& graph, ValueId value)
{
    return std::ranges::any_of(graph.uses(value),
                               [&](Use use) { return graph.node(use.user).kind == NodeKind::Output; });
}

std::vector<ValueId> storagesBehind(const Context& context, ValueId value)
{
    std::vector<ValueId> found;
    std::unordered_set<ValueId> seen;
    walkStorages(context, {value}, [&](ValueId next) {
        const bool isNew = seen.insert(next).second;
        if (isNew)
            found.push_back(next);
        return isNew;
    });
    return found;
}

std::vector<bool> returnedStorages(const Context& context)
{
    const Graph& graph = context.graph();
    std::vector<bool> returned(graph.valueCapacity());
    for (const BlockId block : context.blocks()) {
        if (const NodeId output = graph.output(block)) {
            walkStorages(context, graph.node(output).operands, [&](ValueId value) {
                const bool isNew = !returned[value.index];
                returned[value.index] = true;
                return isNew;
            });
        }
    }
    return returned;
}

std::optional<Refusal> modeSwitched(Context& context, NodeId from, NodeId to)
{
    const NodeId marker = context.modeSwitchBetween(from, to);
    if (!marker)
        return std::nullopt;
    const Graph& graph = context.graph();
    return Refusal{modeBetween.name,
                   {from, to},
                   marker,
                   fmt::format("{} switches a mode between {} and {}, so they run under different rules.",
                               mention(graph, marker), mention(graph, from), mention(graph, to))};
}

std::vector<NodeId> assertionsOn(const Context& context, ValueId value)
{
    // A value with more uses than this is shared whatever they are, and is asked about by each of them.
    constexpr std::size_t mostUses = 16;
    const Graph& graph = context.graph();
    std::vector<NodeId> assertions;
    if (graph.useCount(value) > mostUses || !graph.producer(value))
        return assertions;
    const auto isRead = [&](ValueId result) { return graph.useCount(result) > 0; };
    for (const Use use : graph.uses(value)) {
        const Node& user = graph.node(use.user);
        if (context.meaningOf(use.user).is("assert") && ops::assertsMetadata(user)
            && graph.blockOf(use.user) == graph.blockOf(graph.producer(value))
            && std::ranges::none_of(user.results, isRead))
            assertions.push_back(use.user);
    }
    return assertions;
}

std::size_t readCount(const Context& context, ValueId value)
{
    const std::size_t uses = context.graph().useCount(value);
    return uses > 1 ? uses - assertionsOn(context, value).size() : uses;
}

bool isDead(Context& context, NodeId node)
{
    const Graph& graph = context.graph();
    const Node& record = graph.node(node);
    if (std::ranges::any_of(record.results, [&](ValueId result) { return graph.useCount(result) > 0; })
        || record.kind == NodeKind::Input || record.kind == NodeKind::Output)
        return false;
    if (!graph.output(graph.blockOf(node))) // A dump that was cut short has lost its users.
        return false;
    if (record.kind != NodeKind::Call)
        return true;
    return !context.effects().hasEffect(node) && !context.effects().isRandom(node);
}

void consume(Context& context, NodeId node, Step& step)
{
    context.rewriter().erase(node);
    step.consumed.push_back(node);
}

void consumeDead(Context& context, std::vector<ValueId> values, Step& step)
{
    const Graph& graph = context.graph();
    std::vector<NodeId> erased;
    while (!values.empty()) {
        const NodeId producer = graph.producer(values.back());
        values.pop_back();
        if (!producer || !isDead(context, producer))
            continue;
        std::ranges::copy(readsOf(graph, producer), std::back_inserter(values));
        context.rewriter().erase(producer);
        erased.push_back(producer);
    }
    step.consumed.insert(step.consumed.begin(), erased.rbegin(), erased.rend());
}

void replaceUses(Rewriter& rewriter, const std::unordered_map<ValueId, ValueId>& replacements)
{
    std::vector<NodeId> users;
    for (const auto& replacement : replacements) {
        for (const Use use : rewriter.graph().uses(replacement.first))
            users.push_back(use.user);
    }
    std::ranges::sort(users);
    users.erase(std::unique(users.begin(), users.end()), users.end());
    for (const NodeId user : users) {
        Node node = rewriter.graph().node(user);
        for (ValueId& operand : node.operands) {
            if (const auto found = replacements.find(operand); found != replacements.end())
                operand = found->second;
        }
        rewriter.update(user, std::move(node));
    }
}

ValueId addValueLike(Rewriter& rewriter, ValueId model, std::string_view suffix, Type type)
{
    std::string stem = rewriter.graph().value(model).name;
    if (stem.find_first_not_of("0123456789") == std::string::npos)
        stem.clear();
    else if (!stem.ends_with(suffix))
        stem = stem.substr(0, stem.find(std::string(suffix) + "_")) + std::string(suffix);
    return rewriter.addValue({.name = rewriter.freshName(stem), .type = std::move(type)});
}

void setCallArgument(const ops::Call& call, Node& copy, std::string_view name, Attribute value)
{
    const Arguments& given = call.node().arguments;
    for (std::size_t i = 0; i < given.size(); ++i) {
        if (&given[i].value == call.argument(name)) {
            copy.arguments[i].value = std::move(value);
            return;
        }
    }
    if (traitsOf(call.graph()).inputsPrecedeAttributes && value.asSlot()) { // An optional input follows the others.
        const auto firstAttribute = std::ranges::find_if(copy.arguments, [](auto& item) { return !item.name.empty(); });
        auto omitted = firstAttribute; // An omitted one may have been written as an empty name.
        while (omitted != copy.arguments.begin() && std::prev(omitted)->value.isNone())
            --omitted;
        copy.arguments.insert(copy.arguments.erase(omitted, firstAttribute), {{}, std::move(value)});
        return;
    }
    for (std::size_t i = 0; i < call.argumentCount(); ++i) {
        if (call.argumentName(i) == name)
            setArgument(copy.arguments, call.schemaName(i), value);
    }
}

std::optional<Attribute> knownContent(Context& context, ValueId value)
{
    const Graph& graph = context.graph();
    std::optional<Attribute> content = ops::literalOf(graph, value);
    if (const NodeId producer = graph.producer(value);
        !content && producer && ops::isParameter(graph, value) && !ops::mayBeUpdatedByOutput(graph, value)) {
        if (const Attribute* stored = graph.node(producer).storedValue())
            content = *stored;
    }
    const Tensor* tensor = content ? content->asTensor() : nullptr;
    const bool writable = tensor != nullptr || (content && content->isSequence());
    if ((tensor != nullptr && !tensor->hasData()) || (writable && context.effects().anyWrite(value)))
        return std::nullopt;
    return content;
}

} // namespace fuselens::passes
