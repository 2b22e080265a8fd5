#include "core/formats/dot.h"

#include "core/formats/text/strings.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"

#include <QString>
#include <fmt/core.h>

namespace fuselens::formats {

namespace {

/// Graphviz gives a meaning to backslashes and entities in a label, and refuses long strings and bad UTF-8.
std::string labelText(std::string_view text)
{
    constexpr std::size_t longest = 500;
    std::string label;
    for (const char c : QString::fromStdString(oneLine(text.substr(0, longest))).toStdString()) {
        if (c == '"' || c == '\\')
            label += '\\';
        label += c;
        if (c == '&')
            label += "amp;";
    }
    return text.size() > longest ? label + "..." : label;
}

std::string_view styleOf(const Node& node)
{
    if (node.kind == NodeKind::Input || node.kind == NodeKind::Output)
        return ", shape=ellipse";
    if (node.kind != NodeKind::Call)
        return ", color=gray50, fontcolor=gray30";
    return node.callsBody() ? ", peripheries=2" : "";
}

void writeBlock(const Graph& graph, BlockId block, const std::string& indent, std::string& text)
{
    for (const NodeId id : graph.nodes(block)) {
        const Node& node = graph.node(id);
        std::string label = labelText(nameOf(graph, id));
        if (!node.op.empty())
            label += "\\n" + labelText(node.module ? node.module->className.view() : node.op.view());
        if (node.result() && graph.value(node.result()).type.isKnown())
            label += "\\n" + labelText(toString(graph.value(node.result()).type));
        text += fmt::format("{}n{} [label=\"{}\"{}];\n", indent, id.index, label, styleOf(node));

        for (const BlockId body : node.bodies) {
            const Symbol name = graph.block(body).name;
            text += fmt::format("{0}subgraph cluster_{1} {{\n{0}  label=\"{2}\";\n", indent, body.index,
                                labelText(name.empty() ? nameOf(graph, id) : name.str()));
            writeBlock(graph, body, indent + "  ", text);
            text += indent + "}\n";
        }
    }
}

} // namespace

std::string writeDot(const Graph& graph)
{
    std::string text = "digraph {\n  node [shape=box, fontname=Helvetica];\n";
    writeBlock(graph, Graph::root, "  ", text);
    for (const NodeId id : allNodes(graph)) {
        for (const ValueId operand : graph.node(id).operands) {
            if (const NodeId producer = graph.producer(operand)) {
                text += fmt::format("  n{} -> n{};\n", producer.index, id.index);
                continue;
            }
            text += fmt::format("  missing{0} [label=\"{1}\", color=red, style=dashed];\n"
                                "  missing{0} -> n{2} [color=red];\n",
                                operand.index, labelText(graph.value(operand).name), id.index);
        }
        for (const BlockId body : graph.node(id).bodies) {
            if (const NodeId last = graph.last(body))
                text += fmt::format("  n{} -> n{} [style=dotted];\n", last.index, id.index);
        }
    }
    return text + "}\n";
}

} // namespace fuselens::formats
