#include "core/editing/argument_text.h"

#include "core/base/wording.h"
#include "core/formats/flg/attributes.h"
#include "core/formats/flg/flg.h"

#include <algorithm>
#include <utility>

namespace fuselens::trace {

namespace {

namespace flg = formats::flg;

std::vector<std::string> spell(const Graph& graph, const Node& node, std::vector<Tensor>& held)
{
    std::vector<std::string> texts;
    for (const Argument& argument : node.arguments) {
        std::string& text = texts.emplace_back();
        const auto writeOperand = [&](std::uint32_t slot) {
            const std::string& name = graph.value(node.operands[slot]).name;
            text += '%' + (flg::isBareName(name) ? name : flg::stringLiteral(name));
        };
        flg::AttributeWriter{text, writeOperand, &held}.arguments({argument});
    }
    return texts;
}

} // namespace

std::vector<std::string> argumentTexts(const Graph& graph, NodeId node)
{
    std::vector<Tensor> held;
    return spell(graph, graph.node(node), held);
}

std::unordered_map<std::string, ValueId> valuesInReach(const Graph& graph, BlockId block)
{
    std::unordered_map<std::string, ValueId> values;
    for (;; block = graph.blockOf(graph.owner(block))) {
        for (const NodeId id : graph.nodes(block)) {
            for (const ValueId result : graph.node(id).results)
                values.emplace(graph.value(result).name, result);
        }
        if (graph.block(block).isolated || !graph.owner(block))
            return values;
    }
}

Node withArguments(const Graph& graph, NodeId id, std::string_view text)
{
    Node node = graph.node(id);
    std::vector<Tensor> held;
    spell(graph, node, held);
    std::unordered_map<std::string, ValueId> values = valuesInReach(graph, graph.blockOf(id));
    for (const ValueId operand : std::exchange(node.operands, {}))
        values[graph.value(operand).name] = operand;

    const std::string closed = std::string(text) + ')', noFile;
    flg::Line line(closed, noFile, 0);
    const auto readOperand = [&] {
        const std::string name = line.name();
        if (node.kind != NodeKind::Call && node.kind != NodeKind::Output)
            throw Error("Only a call can have operands.");
        if (const auto found = values.find(name); found != values.end())
            return node.addOperand(found->second);
        std::vector<std::string> names;
        for (const auto& [known, value] : values)
            names.push_back(known);
        std::ranges::sort(names);
        throw Error(unknownName("value", name, names));
    };
    node.arguments = flg::AttributeReader{line, readOperand, &held}.arguments(')');
    line.expectEnd();
    return node;
}

std::shared_ptr<const Module> parseModule(const std::string& text)
{
    const Attribute call = formats::parseLiteral(text);
    const std::string_view path = call.word().view();
    if (path.empty())
        throw Error("expected a class such as Conv2d or ReLU(inplace=True)");
    return std::make_shared<const Module>(Module{Symbol(path.substr(path.rfind('.') + 1)), call.items()});
}

} // namespace fuselens::trace
