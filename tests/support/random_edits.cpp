#include "tests/support/random_edits.h"

#include "core/ir/graph_builder.h"
#include "core/ir/traversal.h"

namespace fuselens::testing {

Node addOf(const std::vector<ValueId>& operands, ValueId result)
{
    Node node{.op = Symbol("torch.add"), .results = {result}};
    for (const ValueId operand : operands)
        node.addPositional(operand);
    return node;
}

Graph chainOfAdds(int length)
{
    GraphBuilder builder;
    ValueId last = builder.addValue({"v0", Type::tensor(DType::F32, Shape{2, 3})});
    builder.append({.kind = NodeKind::Input, .results = {last}});
    for (int i = 1; i < length; ++i) {
        const ValueId next = builder.addValue({"v" + std::to_string(i)});
        builder.append(addOf({last, last}, next));
        last = next;
    }
    Node output{.kind = NodeKind::Output};
    output.addPositional(last);
    builder.append(std::move(output));
    return std::move(builder).finish();
}

void editAtRandom(Rewriter& rewriter, std::mt19937& random)
{
    const Graph& graph = rewriter.graph();
    std::vector<NodeId> nodes = allNodes(graph);
    std::erase(nodes, graph.output());
    const auto anyNode = [&] { return nodes[random() % nodes.size()]; };
    const auto anyValue = [&] { return graph.node(anyNode()).result(); };
    const NodeId id = anyNode();
    Node node = graph.node(id);
    switch (random() % 7) {
    case 0:
        if (id != graph.first())
            rewriter.erase(id);
        break;
    case 1:
        if (node.bodies.empty() && id != graph.first())
            rewriter.move(id, graph.after(anyNode()));
        break;
    case 2:
        rewriter.replaceUses(anyValue(), anyValue());
        break;
    case 3:
        node.addPositional(anyValue());
        rewriter.update(id, node);
        break;
    case 4:
        node.bodies.push_back(rewriter.addBlock({}));
        rewriter.update(id, node);
        rewriter.insert(addOf({anyValue()}, rewriter.addValue({rewriter.freshName("inner")})),
                        graph.end(node.bodies.back()));
        break;
    case 5:
        rewriter.update(node.result(), {"v" + std::to_string(random() % 12), Type::tensor(DType::F32)});
        break;
    default:
        rewriter.insert(addOf({anyValue(), anyValue()}, rewriter.addValue({rewriter.freshName("v")})), graph.after(id));
    }
}

} // namespace fuselens::testing
