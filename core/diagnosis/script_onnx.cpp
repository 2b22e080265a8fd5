#include "core/base/text.h"
#include "core/diagnosis/script_parts.h"
#include "core/formats/formats.h"
#include "core/formats/text/literal_writer.h"
#include "core/ir/graph_builder.h"
#include "core/ir/traversal.h"

#include <fmt/core.h>

namespace fuselens::trace {

namespace {

constexpr std::string_view runner = R"(def tensor(dtype, shape, elements):
    if isinstance(elements, bytes):
        return numpy.frombuffer(elements, dtype).reshape(shape)
    return numpy.array(elements, dtype).reshape(shape)


def run(graph):
    model, inputs = graph()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    onnxruntime.set_seed(0)
    session = onnxruntime.InferenceSession(model, options, providers=['CPUExecutionProvider'])
    given = tensors()
    outputs = session.run(None, {name: given[key] for name, key in inputs.items()})
    return {f'output {i}': (str(output.dtype), output) for i, output in enumerate(map(numpy.asarray, outputs))}
)";

/// A line for each node, for whoever reads the script.
std::string listingOf(const Graph& graph)
{
    constexpr std::size_t mostLines = 40;
    constexpr std::size_t longestLine = 110;
    const std::string whole = formats::write(graph, "flg");
    std::string text;
    std::size_t lines = 0;
    for (const std::string_view piece : pieces(whole, '\n')) {
        const std::string_view line = trimmed(piece);
        if (!(line.starts_with('%') || line.starts_with("return")) || ++lines > mostLines)
            continue;
        std::string shown(line.substr(0, std::min(line.find(" @"), longestLine)));
        std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
        text += fmt::format("    # {}\n", shown);
    }
    return lines > mostLines ? text + "    # ...\n" : text;
}

} // namespace

ScriptBody onnxScriptBody(const std::array<const Graph*, 2>& graphs, ScriptTensors& tensors)
{
    ScriptBody body{.imports = "import onnxruntime\n", .runner = std::string(runner)};
    for (std::size_t side = 0; side < graphs.size(); ++side) {
        const Graph& graph = *graphs.at(side);
        std::string feeds;
        const auto feed = [&](NodeId id, const std::string& key) {
            feeds +=
                fmt::format("{}{}: {}", feeds.empty() ? "" : ", ",
                            formats::quotedText(graph.value(graph.node(id).result()).name), formats::quotedText(key));
        };
        const std::vector<std::string> keys = tensors.addInputs(graph);
        GraphBuilder builder(graph);
        std::size_t position = 0;
        for (const NodeId id : graph.nodes()) {
            Node node = graph.node(id);
            const Tensor* stored = node.storedValue() != nullptr ? node.storedValue()->asTensor() : nullptr;
            // Large weights become inputs, and so stay out of the model's text.
            const bool isFedWeight = node.kind == NodeKind::Parameter
                && (stored == nullptr || stored->fileRange() || ScriptTensors::isLarge(*stored));
            if (node.kind != NodeKind::Input && !isFedWeight)
                continue;
            Value value = graph.value(node.result());
            feed(id, isFedWeight ? tensors.add(value.name, graph, id) : keys.at(position++));
            if (stored != nullptr && !value.type.isKnown())
                value.type = stored->type();
            builder.update(node.result(), std::move(value));
            builder.update(id, Node{.kind = NodeKind::Input, .results = node.results});
        }
        body.graphs +=
            fmt::format("def {}():\n{}    model = {}\n    return model, {{{}}}\n\n\n", side == 0 ? "before" : "after",
                        listingOf(graph), base64Literal(formats::write(builder.graph(), "source"), 8), feeds);
    }
    return body;
}

} // namespace fuselens::trace
