#include "core/base/text.h"
#include "core/diagnosis/script_parts.h"
#include "core/formats/formats.h"
#include "core/ir/graph_builder.h"
#include "core/ir/traversal.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::trace {

namespace {

constexpr std::string_view runner = R"(def tensor(dtype, shape, elements):
    dtype = getattr(torch, dtype)
    if isinstance(elements, bytes):
        return torch.frombuffer(bytearray(elements), dtype=dtype).reshape(shape).clone()
    return torch.tensor(elements, dtype=dtype).reshape(shape)


def observed(value):
    value = torch.as_tensor(value).detach()
    wide = value.cdouble() if value.is_complex() else value.double() if value.is_floating_point() else value.clone()
    return str(value.dtype), wide.resolve_conj().numpy()


def run(graph):
    torch.manual_seed(0)
    module, arguments, state = graph()
    given = tensors()
    for key in state:
        *parents, name = key.split(':')[-1].split('.')
        owner = module
        for parent in parents:
            if not hasattr(owner, parent):
                owner.add_module(parent, torch.nn.Module())
            owner = getattr(owner, parent)
        if hasattr(owner, name):
            delattr(owner, name)
        owner.register_buffer(name, given[key])
    module.eval()
    torch.manual_seed(0)
    with torch.no_grad():
        outputs = torch.utils._pytree.tree_leaves(module(*[given[key] for key in arguments]))
    seen = {f'output {i}': observed(output) for i, output in enumerate(outputs) if output is not None}
    seen.update({f'{key} after the call': observed(value) for key, value in given.items()})
)";

constexpr std::string_view layouts =
    R"(    held = [value for value in [*given.values(), *outputs] if isinstance(value, torch.Tensor) and value.numel()]
    storages = [value.untyped_storage().data_ptr() for value in held]
    seen['storage shared, as the first tensor with each'] = observed([storages.index(each) for each in storages])
    for i, output in enumerate(outputs):
        if isinstance(output, torch.Tensor):
            seen[f'strides of output {i}'] = observed([s for s, n in zip(output.stride(), output.shape) if n > 1])
)";

/// Moves the module's weights, and the values that the graph holds, to the script's tensors. Returns the graph without
/// them, and their keys.
std::pair<Graph, std::vector<std::string>> withoutState(const Graph& graph, ScriptTensors& tensors)
{
    GraphBuilder builder(graph);
    std::vector<std::string> keys;
    for (const NodeId id : allNodes(graph)) {
        Node node = graph.node(id);
        const bool holdsTensor = node.storedValue() == nullptr || node.storedValue()->asTensor() != nullptr;
        if (node.kind == NodeKind::Parameter && node.bodies.empty() && node.result() && holdsTensor) {
            node.op = node.op.empty() ? Symbol(fileSafe(graph.value(node.result()).name)) : node.op;
            keys.push_back(tensors.add(node.op.str(), graph, id));
            node.arguments.clear();
        } else if (node.kind == NodeKind::Input && graph.blockOf(id) == Graph::root) {
            node.arguments.clear();
        } else if (node.module) {
            const std::string prefix = node.op.str() + ".";
            Tensors state;
            Module module = *node.module;
            std::erase_if(module.settings, [&](const Argument& setting) {
                const Tensor* tensor = setting.value.asTensor();
                if (tensor != nullptr && tensor->hasData())
                    state.emplace(prefix + setting.name.str(), *tensor);
                return tensor != nullptr;
            });
            const auto& given = tensors.inputs().tensors;
            for (auto each = given.lower_bound(prefix); each != given.end() && each->first.starts_with(prefix); ++each)
                state.insert(*each);
            for (const auto& [path, tensor] : state)
                keys.push_back(tensors.add(path, tensor));
            node.module = std::make_shared<const Module>(std::move(module));
        }
        builder.update(id, std::move(node));
    }
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    return {std::move(builder).finish(), std::move(keys)};
}

/// Puts a module's source into a function of its own, so that two can use the same names. Its imports go to `imports`.
std::string enclosed(std::string_view source, std::string& imports)
{
    const bool buildsModules = source.find("        else:\n") != std::string_view::npos;
    std::string text;
    bool inConstructor = false;
    while (!source.empty()) {
        const std::string_view line = source.substr(0, source.find('\n'));
        source.remove_prefix(std::min(line.size() + 1, source.size()));
        inConstructor = line.starts_with("    def __init__") || (inConstructor && !line.empty());
        if (line.starts_with("import ") || line.starts_with("from "))
            imports += fmt::format("{}\n", line);
        else if (line.empty())
            text += text.empty() || text.ends_with("\n\n") || text.ends_with("):\n") ? "" : "\n";
        else if (!line.starts_with('#') && !trimmed(line).starts_with("# No stacktrace")
                 && (buildsModules || !inConstructor))
            text += fmt::format("    {}\n", line);
    }
    return text;
}

} // namespace

ScriptBody torchScriptBody(const std::array<const Graph*, 2>& graphs, ScriptTensors& tensors, bool observesLayout)
{
    ScriptBody body{.runner = fmt::format("{}{}    return seen\n", runner, observesLayout ? layouts : "")};
    for (std::size_t side = 0; side < graphs.size(); ++side) {
        const std::vector<std::string> arguments = tensors.addInputs(*graphs.at(side));
        const auto [graph, state] = withoutState(*graphs.at(side), tensors);
        body.graphs += fmt::format(
            "def {}():\n{}\n    return GraphModule(), {}, {}\n\n\n", side == 0 ? "before" : "after",
            enclosed(formats::write(graph, "source"), body.imports), listLiteral(arguments), listLiteral(state));
    }
    return body;
}

} // namespace fuselens::trace
