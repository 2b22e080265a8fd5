#include "core/formats/fx/scopes.h"

#include "core/formats/text/strings.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ir/user_input.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace fuselens::formats::fx {

namespace {

constexpr std::size_t longestName = 1000;

std::string_view parentOf(std::string_view path)
{
    const std::size_t dot = path.rfind('.');
    return path.substr(0, dot == nowhere ? 0 : dot);
}

std::string_view sharedScope(std::string_view a, std::string_view b)
{
    const auto length = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
    const auto endsThere = [&](std::string_view path) { return length == path.size() || path[length] == '.'; };
    return endsThere(a) && endsThere(b) ? a.substr(0, length) : parentOf(a.substr(0, length));
}

bool hasExportPrefix(std::string_view name)
{
    // make_fx calls its second argument b_1.
    return (name.starts_with("p_") || name.starts_with("b_") || name.starts_with("c_")) && name.size() > 2
        && !isDigits(name.substr(2));
}

/// From "l_self_modules_layers_modules_0_parameters_weight_".
std::string moduleOfDynamoName(std::string_view name)
{
    constexpr std::string_view step = "_modules_";
    std::string path;
    for (std::string_view rest = after(before(before(name, "_parameters_"), "_buffers_"), step); !rest.empty();
         rest = after(rest, step))
        appendItem(path, before(rest, step), ".");
    return path;
}

/// Recovers module paths from torch.export's names, in which dots became underscores. An underscore was a dot if it is
/// next to a number, or if the names that agree up to it differ after it.
class FlatNames {
public:
    void add(std::string_view name)
    {
        const std::string_view module = moduleOf(name);
        for (std::size_t at = module.find('_'); at != nowhere; at = module.find('_', at + 1)) {
            const std::string_view word = before(module.substr(at + 1), "_");
            const auto [entry, isNew] = nextWords_.emplace(module.substr(0, at), word);
            if (!isNew && entry->second != word)
                entry->second = {};
        }
    }

    std::string modulePath(std::string_view name) const
    {
        const std::string_view module = moduleOf(name);
        std::string path(module);
        for (std::size_t at = module.find('_'); at != nowhere; at = module.find('_', at + 1)) {
            const std::string_view head = module.substr(0, at);
            const std::string_view next = nextWords_.at(head);
            if (next.empty() || isDigits(next) || isDigits(head.substr(head.rfind('_') + 1)))
                path[at] = '.';
        }
        return path;
    }

private:
    static std::string_view moduleOf(std::string_view name)
    {
        name.remove_prefix(2);
        for (const std::string_view leaf : {"_running_mean", "_running_var", "_num_batches_tracked", "_inv_freq"}) {
            if (name.ends_with(leaf))
                return name.substr(0, name.size() - leaf.size());
        }
        const std::size_t last = name.rfind('_');
        return name.substr(0, last == nowhere || name.size() > longestName ? 0 : last);
    }

    std::unordered_map<std::string_view, std::string_view> nextWords_; ///< Empty where there are several.
};

/// By node index, the module that holds each parameter.
std::vector<Symbol> scopesOfParameters(const Graph& graph)
{
    std::vector<Symbol> scopes(graph.nodeCapacity());
    FlatNames flatNames;
    std::vector<NodeId> flat;
    for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        if (node.kind == NodeKind::Parameter)
            scopes[id.index] = Symbol(parentOf(node.op.view()));
        if (!node.lifted)
            continue;
        const std::string& name = nameOf(graph, id);
        if (const Attribute* path = findArgument(node.declared, pathKey)) {
            scopes[id.index] = Symbol(parentOf(path->asText().value_or("")));
        } else if (!hasExportPrefix(name)) {
            scopes[id.index] = Symbol(moduleOfDynamoName(name));
        } else if (!name.starts_with("c_")) {
            flatNames.add(name);
            flat.push_back(id);
        }
    }
    for (const NodeId id : flat)
        scopes[id.index] = Symbol(flatNames.modulePath(nameOf(graph, id)));
    return scopes;
}

/// The submodule that an operator stands for, or empty.
std::string_view submoduleOf(const Graph& graph, const Node& node, const std::vector<Symbol>& scopes)
{
    if (node.form == Form::Module)
        return node.op.view();
    for (const ValueId operand : node.operands) {
        const NodeId producer = graph.producer(operand);
        if (producer && !scopes[producer.index].empty() && graph.node(producer).kind != NodeKind::Call)
            return scopes[producer.index].view();
    }
    return {};
}

/// An ordinary argument may be called c_prev or p_drop. An export puts its state ahead of all the user's inputs and
/// calls operators by their schemas, and make_fx, which does too, ends the name of every input in _1.
void unliftLookalikes(GraphBuilder& builder)
{
    const Graph& graph = builder.graph();
    const auto isEager = [&](NodeId id) {
        const Node& node = graph.node(id);
        const std::string_view op = node.op.view();
        const bool onSizes = op.starts_with("torch.sym_") || op.starts_with("torch._");
        return node.kind == NodeKind::Call
            && (node.form == Form::Module || (op.starts_with("torch.") && !op.starts_with("torch.ops.") && !onSizes));
    };
    const auto isBySchema = [&](NodeId id) {
        return contains(graph.node(id).op.view(), "ops.") || contains(graph.node(id).op.view(), "aten");
    };
    const std::vector<NodeId> inputs = inputsOf(graph);
    const auto isGuessed = [&](NodeId id) {
        const Node& node = graph.node(id);
        return hasExportPrefix(nameOf(graph, id)) && findArgument(node.declared, pathKey) == nullptr
            && node.storedValue() == nullptr;
    };
    if (std::ranges::none_of(inputs, isGuessed))
        return;
    bool mayBeState = std::ranges::any_of(graph.nodes(), isBySchema) && std::ranges::none_of(graph.nodes(), isEager)
        && !std::ranges::all_of(inputs, [&](NodeId id) { return nameOf(graph, id).ends_with("_1"); });
    for (const NodeId id : inputs) {
        Node node = graph.node(id);
        mayBeState = mayBeState
            && (node.lifted || nameOf(graph, id).starts_with("token") || nameOf(graph, id).starts_with("obj_"));
        if (!mayBeState && isGuessed(id)) {
            node.lifted = false;
            setArgument(node.declared, userInputKey, Attribute::boolean(true));
            builder.update(id, std::move(node));
        }
    }
}

} // namespace

bool namesParameter(std::string_view inputName)
{
    return hasExportPrefix(inputName) || contains(inputName, "_parameters_") || contains(inputName, "_buffers_");
}

void assignScopes(GraphBuilder& builder)
{
    unliftLookalikes(builder);
    const Graph& graph = builder.graph();
    std::vector<Symbol> scopes = scopesOfParameters(graph);
    const bool anyScoped = !std::ranges::all_of(scopes, &Symbol::empty);
    std::vector<NodeId> between;
    Symbol previous;
    for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        if (node.kind != NodeKind::Call)
            continue;
        const std::string_view submodule =
            anyScoped || node.form == Form::Module ? submoduleOf(graph, node, scopes) : "";
        if (submodule.empty()) {
            between.push_back(id);
            continue;
        }
        scopes[id.index] = Symbol(parentOf(submodule));
        const Symbol shared(sharedScope(previous.view(), scopes[id.index].view()));
        for (const NodeId other : std::exchange(between, {}))
            scopes[other.index] = shared;
        previous = scopes[id.index];
    }
    for (const NodeId id : graph.nodes().toVector()) {
        if (scopes[id.index].empty() || !graph.node(id).scope.empty())
            continue;
        Node node = graph.node(id);
        node.scope = scopes[id.index];
        builder.update(id, std::move(node));
    }
}

} // namespace fuselens::formats::fx
