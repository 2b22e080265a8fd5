#include "core/base/error.h"
#include "core/base/files.h"
#include "core/formats/formats.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "tests/support/data.h"
#include "tests/support/graphs.h"

#include <QTest>

using namespace fuselens;
using testing::linesOf;

namespace {

Graph sample(const std::string& name)
{
    return formats::readPath(testing::dataPath("formats/" + name)).graphs.at(0).graph;
}

Graph parse(const std::string& text)
{
    return formats::readBytes(text, "test").graphs.at(0).graph;
}

const Node& named(const Graph& graph, std::string_view name)
{
    return graph.node(nodeNamed(graph, name));
}

std::string typeOf(const Graph& graph, std::string_view name)
{
    return toString(graph.value(named(graph, name).result()).type);
}

/// "op(arguments)"
std::string callOf(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    return toString(Attribute::nest(Attribute::Kind::Call, node.arguments, node.op),
                    [&](std::uint32_t slot) { return graph.value(node.operands[slot]).name; });
}

std::string callOf(const Graph& graph, std::string_view name)
{
    return callOf(graph, nodeNamed(graph, name));
}

std::string callsOf(const Graph& graph)
{
    std::string text;
    for (const NodeId id : graph.nodes())
        text += nameOf(graph, id) + " = " + callOf(graph, id) + "\n";
    return text;
}

} // namespace

class FxTest : public QObject {
    Q_OBJECT

private slots:
    void formsOfOneGraphAgree()
    {
        QCOMPARE(linesOf(sample("fx/syntax.code.txt")), linesOf(sample("fx/syntax.graph.txt")));
        QCOMPARE(callsOf(sample("fx/dynamo.readable.txt")), callsOf(sample("fx/dynamo.graph.txt")));
    }

    void readsOperatorsAsTheirFunctions()
    {
        const Graph graph = sample("fx/varied.module.txt");
        QCOMPARE(callOf(graph, "pow_1"), "operator.pow(-2, neg)");
        QCOMPARE(callOf(graph, "getitem"), "operator.getitem(seq_0, (Ellipsis, slice(1, -1, None), None))");
        QCOMPARE(callOf(graph, "getattr_1"), "builtins.getattr(x, 'shape')");
        QCOMPARE(callOf(graph, "sqrt"), "math.sqrt(getitem_1)");
        QCOMPARE(callOf(graph, "seq_0_weight"), "seq.0.weight()");
        QCOMPARE(inputsOf(graph).size(), 5);
        QCOMPARE(outputLeaves(graph).size(), 8);
    }

    void unquotedStringsKeepTheirCommas_data()
    {
        QTest::addColumn<QString>("target");
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<QString>("expected");
        QTest::newRow("equation") << "torch.einsum" << "uv, zu->z, %a, %a" << "('uv, zu->z', a, a)";
        QTest::newRow("leading comma") << "torch.einsum" << ",i->i, %a, %a" << "(',i->i', a, a)";
        QTest::newRow("list") << "torch.ops.aten.einsum.default" << "i,i, [%a, %a]" << "('i,i', [a, a])";
        QTest::newRow("message") << "torch._assert" << "%a, not in [0, 1), it's 5%" << "(a, 'not in [0, 1), it's 5%')";
        QTest::newRow("pattern") << "rearrange" << "%a, (b h) n -> b h n" << "(a, '(b h) n -> b h n')";
        QTest::newRow("slice") << "f" << "%a, slice(None, a, None), cuda:0" << "(a, slice(None, a, None), 'cuda:0')";
    }

    void unquotedStringsKeepTheirCommas()
    {
        QFETCH(QString, target);
        QFETCH(QString, arguments);
        QFETCH(QString, expected);
        const Graph graph =
            parse("graph():\n    %a : [#users=1] = placeholder[target=a]\n"
                  "    %b : [#users=1] = call_function[target="
                  + target.toStdString() + "](args = (" + arguments.toStdString() + "), kwargs = {})\n    return b");
        QCOMPARE(callOf(graph, "b"), (target + expected).toStdString());
    }

    void readsModulesFromTheRepr()
    {
        const Graph graph = parse("Net(\n  (blocks): ModuleList(\n    (0-2): 3 x Block(\n"
                                  "      (act): ReLU(inplace=True)\n    )\n  )\n  (conv): Conv2d(\n"
                                  "    3, 8, kernel_size=(1, 1)\n    (observer): Identity()\n  )\n)\n\n"
                                  "def forward(self, x):\n    a = getattr(self.blocks, \"1\").act(x)\n"
                                  "    b = a + 1\n    c = getattr(self.blocks, \"2\").act(b)\n"
                                  "    d = self.conv(c)\n    return d\n");
        QCOMPARE(named(graph, "c").module->className.str(), "ReLU");
        QVERIFY(*findArgument(named(graph, "a").module->settings, "inplace") == Attribute::boolean(true));
        QCOMPARE(named(graph, "d").module->settings.size(), 3);
        QCOMPARE(named(graph, "a").scope.str(), "blocks.1");
        QCOMPARE(named(graph, "b").scope.str(), "blocks");
    }

    void readsAnnotations()
    {
        const Graph graph = parse("def forward(self, a: \"f32[2*s7*(2*s2 - 1), Max(1, s0)]\", b: \"bf16[16][1]cuda:0\","
                                  " c: \"Sym(u0 >= 0)\", d: i64[], e : typing.Dict[str, int]):\n    return a\n");
        QCOMPARE(typeOf(graph, "a"), "f32[2*s7*(2*s2 - 1),Max(1, s0)]");
        QCOMPARE(typeOf(graph, "b"), "bf16[16]");
        QCOMPARE(typeOf(graph, "c"), "bool");
        QCOMPARE(typeOf(graph, "d"), "i64[]");
        QCOMPARE(typeOf(graph, "e"), "?");
        QCOMPARE(typeOf(sample("fx/flattened.readable.txt"), "b_1"), "f32[s96]");
        QCOMPARE(typeOf(sample("fx/fx_graph_runnable.py"), "a_1"), "f32[2,3]");
    }

    void marksParametersAndRecoversTheirModules()
    {
        const std::string code = "def forward(self, p_net_0_self_attn_q_proj_weight, p_net_0_self_attn_k_proj_weight, "
                                 "c_x, b_1):\n    neg = torch.ops.aten.neg.default(c_x)\n    return neg\n";
        const Graph graph = parse(code);
        QCOMPARE(named(graph, "p_net_0_self_attn_q_proj_weight").scope.str(), "net.0.self_attn.q_proj");
        QVERIFY(named(graph, "c_x").lifted);
        QVERIFY(!named(graph, "b_1").lifted);

        const Graph signed_ = parse(code + "Graph signature:\n  b_1: BUFFER target='a.b.n'\n  c_x: USER_INPUT\n");
        QVERIFY(!named(signed_, "c_x").lifted);
        QCOMPARE(named(signed_, "b_1").scope.str(), "a.b");
        QVERIFY(named(sample("fx/dynamo.readable.txt"), "l_s_modules_l_parameters_bias_").lifted);
    }

    void nestedClassesAreBodies()
    {
        const Graph graph = sample("fx/cond.export.txt");
        QCOMPARE(callOf(graph, "true_graph_0/add"), "torch.ops.aten.add.Tensor(sin, y)");
        QCOMPARE(graph.blockOf(graph.producer(named(graph, "true_graph_0/sin").operands[0])),
                 named(graph, "true_graph_0").bodies.at(0));
        QVERIFY(named(graph, "gt").source.view().starts_with("model.py:78"));
    }

    void readsTheTable()
    {
        const Graph graph = sample("fx/block.tabular.txt");
        QCOMPARE(callOf(graph, "getattr_1"), "builtins.getattr(x, 'shape')");
        QCOMPARE(callOf(graph, "chunk"), "chunk(qkv, 3, dim=-1)");
        QCOMPARE(callOf(graph, "getitem_3"), "operator.getitem(chunk, 0)");
    }

    void splitsEdgeSpellings()
    {
        for (const std::string op : {"aten._softmax.default", "aten.sum.dim_IntList", "aten.pow.Tensor_Scalar",
                                     "aten.mean.dim", "quantized_decomposed.quantize_per_tensor.default"}) {
            std::string flat = op;
            std::ranges::replace(flat, '.', '_');
            const Graph graph =
                parse("def forward(self, x):\n  y = executorch_exir_dialects_edge__ops_" + flat + "(x)\n  return y");
            QCOMPARE(named(graph, "y").op.str(), "executorch.exir.dialects.edge._ops." + op);
        }
    }

    void holdsBrokenGraphs()
    {
        const Graph graph =
            parse("def forward(self, x):\n  a = late.relu()\n  late = x + lost\n  a = -x\n  return a\n");
        QCOMPARE(graph.producer(named(graph, "a").operands[0]), nodeNamed(graph, "late"));
        QVERIFY(!graph.producer(named(graph, "late").operands[1]));
        QCOMPARE(callOf(graph, graph.producer(graph.node(graph.output()).operands[0])), "operator.neg(x)");
    }

    void refusesToHideAnEdgeInAnExpression()
    {
        for (const std::string body : {"y = torch.relu(x + 1)\n  return y", "y = torch.relu(2 * x)\n  return y",
                                       "y = torch.relu(x.t())\n  return y", "y = torch.relu(torch.neg(x))\n  return y",
                                       "return x + 1", "return torch.relu(x)"})
            QVERIFY_THROWS_EXCEPTION(Error, parse("def forward(self, x):\n  " + body + "\n"));
    }

    void readsAnArchiveWithItsWeights()
    {
        const Graph graph = sample("pt2/cond.pt2");
        // The parameter was saved as a transposed view.
        QCOMPARE(*named(graph, "p_w").storedValue()->asTensor(),
                 Tensor::of<float>(DType::F32, {3, 2}, {0, 3, 1, 4, 2, 5}));
        QVERIFY(named(graph, "p_w").lifted);
        QCOMPARE(typeOf(graph, "reshape"), "f32[2*s77]");
        QCOMPARE(callOf(graph, "cond"), "torch.ops.higher_order.cond(gt, true_graph_0, false_graph_0, (matmul,))");
        QCOMPARE(callOf(graph, "getitem"), "operator.getitem(cond, 0)");
        QCOMPARE(callOf(graph, "true_graph_0/sin"), "torch.ops.aten.sin.default(matmul)");
        QVERIFY_THROWS_EXCEPTION(Error, parse(readFile(testing::dataPath("formats/pt2/cond.pt2")).substr(0, 1000)));
    }
};

QTEST_GUILESS_MAIN(FxTest)
#include "fx_test.moc"
