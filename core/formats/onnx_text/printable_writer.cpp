#include "core/formats/flg/flg.h"
#include "core/formats/onnx_text/onnx_text.h"
#include "core/formats/text/literal_writer.h"
#include "core/ir/traversal.h"

#include <fmt/core.h>

namespace fuselens::formats::onnx_text {

namespace {

constexpr double mostElementsShown = 8;

std::string tensorText(const Tensor& tensor)
{
    const std::string type = toString(tensor.type());
    if (!tensor.hasData() || tensor.type().cellCount().value_or(0) > mostElementsShown)
        return fmt::format("<{}>", type);
    return flgText(Attribute::tensor(tensor));
}

class Writer {
public:
    Writer(const Graph& graph, const LineTags& tags) : graph_(graph), tags_(tags) {}

    std::string write() &&
    {
        writeBlock(Graph::root, graph_.info().name, {}, {});
        return std::move(text_);
    }

private:
    void writeBlock(BlockId block, std::string_view name, NodeId owner, const std::string& indent)
    {
        const std::string tag = owner ? tags_(owner) : "";
        text_ += fmt::format("{}{}graph {} (\n", tag, indent, oneLine(name));
        const std::vector<NodeId> nodes = graph_.nodes(block).toVector();
        for (const NodeKind kind : {NodeKind::Input, NodeKind::Parameter}) {
            bool isFirst = true;
            for (const NodeId id : nodes) {
                if (graph_.node(id).kind != kind)
                    continue;
                if (std::exchange(isFirst, false) && kind == NodeKind::Parameter)
                    text_ += tag + indent + ") initializers (\n";
                writeSource(id, indent + "  ");
            }
        }
        text_ += tag + indent + ") {\n";
        for (const NodeId id : nodes) {
            if (graph_.node(id).kind != NodeKind::Input && graph_.node(id).kind != NodeKind::Parameter)
                writeNode(id, indent + "  ");
        }
        text_ += tag + indent + "}\n";
    }

    void writeSource(NodeId id, const std::string& indent)
    {
        const Node& node = graph_.node(id);
        const Tensor* tensor = node.storedValue() != nullptr ? node.storedValue()->asTensor() : nullptr;
        text_ += fmt::format("{}{}{}{}\n", tags_(id), indent, results(node, tensor == nullptr),
                             tensor != nullptr ? " = " + tensorText(*tensor) : "");
    }

    void writeNode(NodeId id, const std::string& indent)
    {
        const Node& node = graph_.node(id);
        const LiteralWriter literal{[&](const Attribute& part) -> std::optional<std::string> {
            if (const auto slot = part.asSlot())
                return reference(node.operands.at(*slot));
            return part.asTensor() != nullptr ? std::optional(tensorText(*part.asTensor())) : std::nullopt;
        }};
        std::string attributes, operands;
        for (const Argument& argument : node.arguments) {
            if (argument.name.empty())
                appendItem(operands, literal(argument.value));
            else
                appendItem(attributes, fmt::format("{} = {}", oneLine(argument.name.view()), literal(argument.value)));
        }
        text_ += tags_(id) + indent;
        if (node.kind == NodeKind::Output) {
            text_ += "return " + operands + "\n";
            return;
        }
        const std::string_view op = !node.op.empty() ? node.op.view() : node.callsBody() ? "FusionGroup" : "Constant";
        text_ += fmt::format("{} = {}{}({})\n", results(node, false), oneLine(op),
                             attributes.empty() ? "" : "[" + attributes + "]", operands);
        for (const BlockId body : node.bodies)
            writeBlock(body, graph_.block(body).name.view(), id, indent + "  ");
    }

    std::string reference(ValueId value) const { return "%" + oneLine(graph_.value(value).name); }

    std::string results(const Node& node, bool withTypes) const
    {
        std::string text;
        for (const ValueId result : node.results) {
            const Type& type = graph_.value(result).type;
            appendItem(text, reference(result) + (withTypes && type.isKnown() ? ": " + oneLine(toString(type)) : ""));
        }
        return text;
    }

    const Graph& graph_;
    const LineTags& tags_;
    std::string text_;
};

} // namespace

std::string writePrintable(const Graph& graph, const LineTags& tags)
{
    return Writer(graph, tags).write();
}

} // namespace fuselens::formats::onnx_text
