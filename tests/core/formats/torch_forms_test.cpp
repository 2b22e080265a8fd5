// The less common things that torch and ExecuTorch print.
#include "core/base/error.h"
#include "core/formats/pt2/schema.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "tests/support/dumps.h"
#include "tests/support/graphs.h"
#include "tests/support/pass_runs.h"

#include <QTest>

using namespace fuselens;
using namespace fuselens::testing;
using Elements = std::vector<double>;

namespace {

const std::string statements = "    add = x + y;  x = y = None\n";

std::string plainLines()
{
    return linesOf(graphIn("def forward(self, x, y):\n" + statements + "    return (add,)\n"));
}

std::string call(const std::string& name, const std::string& target, const std::string& arguments)
{
    return "  %" + name + " : [num_users=1] = call_function[target=" + target + "](args = (" + arguments
        + "), kwargs = {})\n";
}

std::string placeholder(const std::string& name)
{
    return "  %" + name + " : [num_users=1] = placeholder[target=" + name + "]\n";
}

Elements printedTensor(const std::string& text)
{
    return outputElements(graphIn("graph():\n  %c : Tensor = prim::Constant[value=" + text + "]()\n  return (%c)\n"));
}

Tensor floats(Tensor::Extents shape, const std::vector<float>& elements)
{
    return Tensor::of(DType::F32, std::move(shape), elements);
}

} // namespace

class TorchFormsTest : public QObject {
    Q_OBJECT

private slots:
    void wrappersAroundTheStatementsAreNoNodes()
    {
        const std::string range = " = torch._C._profiler._RecordFunctionFast('## 2 ##'); _rf.__enter__()\n";
        for (const std::string& body :
             {"args_list):\n    args_iter = iter(args_list)\n    x = next(args_iter)\n    y = next(args_iter)\n"
              "    args_list.clear()\n"
                  + statements + "    return (add,)\n",
              "x, y):\n    _rf" + range + "    _rf_add" + range + statements
                  + "    _rf_add.__exit__(None, None, None)\n    return (add,)\n    _rf.__exit__(None, None, None)\n",
              "a):\n    _tree_leaf_0, _tree_leaf_1, = pytree.tree_leaves((self, a,))\n"
              "    x, y, = self._in_shuffle_graph(_tree_leaf_0, _tree_leaf_1)\n"
                  + statements
                  + "    return pytree.tree_unflatten(self._out_shuffle_graph(_tree_leaf_0, _tree_leaf_1, add), "
                    "self._out_spec)\n",
              "x, y):\n    \"\"\"\n    stack_trace: ('File \"m.py\", line 2\\n'\n     '  def forward(self, x): '\n"
              "     'return x')\n    \"\"\"\n"
                  + statements + "    return (add,)\n",
              "\n    primals,\n):\n    x: \"Sub(f32[2])\"  # PlainAOTInput(idx=0)\n    y: \"Sub(f32[2])\"\n"
              "    x, y, = fx_pytree.tree_flatten_spec([primals], self._in_spec)\n"
                  + statements
                  + "    return pytree.tree_unflatten((\n        add,  # Output\n    ), self._out_spec)\n"}) {
            const formats::Dump dump = formats::readBytes("def forward(self, " + body, "test");
            QCOMPARE(dump.graphs.size(), 1);
            QVERIFY(dump.notices.empty());
            QCOMPARE(linesOf(dump.graphs[0].graph), plainLines());
        }
    }

    void complexNumbersAreNoTuples()
    {
        const Graph listed =
            graphIn("graph():\n" + placeholder("x")
                    + call("f", "torch.f", "%x, (1+2j), (-0-2j), 1e-05j, (nan+infj), (3j,)") + "  return f");
        const Graph code = graphIn("def forward(self, x):\n  f = torch.f(x, (1+2j), complex(-0.0, -2.0), "
                                   "complex(0.0, 1e-05), (nan+infj), (3j,))\n  return f");
        QCOMPARE(linesOf(listed), linesOf(code));
        const std::string written = formats::write(listed, "fx");
        QVERIFY(written.find("(x, complex(1.0, 2.0), complex(-0.0, -2.0), complex(0.0, 1e-05), complex(nan, inf), "
                             "(complex(0.0, 3.0),))")
                != std::string::npos);
        QCOMPARE(linesOf(graphIn(written)), linesOf(listed));
    }

    void anEinsumMayListItsIndices()
    {
        const Graph graph =
            graphIn("def forward(self, x):\n  e = torch.functional.einsum(x, [0, 1], x, [27, 1], [27, 0])\n"
                    "  return e");
        QCOMPARE(outputElements(graph, {{{"x", floats({2, 2}, {1, 2, 3, 4})}}}), (Elements{5, 11, 11, 25}));
    }

    void eachPrintedSliceHasItsOwnScale()
    {
        QCOMPARE(printedTensor("(1,.,.) =  0.25 *   1.0000  2.0000  (2,.,.) =   1  2 (3,.,.) =  100 *   1.5  2.0 "
                               "[ CPUDoubleType{3,1,2} ]"),
                 (Elements{0.25, 0.5, 1, 2, 150, 200}));
        QCOMPARE(printedTensor("Columns 1 to 6 1 2 3 4 5 6  Columns 7 to 10-7 8 9 10 [ CPUFloatType{1,10} ]"),
                 (Elements{1, 2, 3, 4, 5, 6, -7, 8, 9, 10}));
    }

    void anArchiveNamesItsNewerDTypes()
    {
        QCOMPARE(formats::dtypeOfSchemaCode(34), DType::U32);
        QCOMPARE(formats::dtypeOfSchemaCode(35), DType::U64);
        QCOMPARE(formats::wordOfSchemaCode("as_scalar_type", 33).word().str(), "torch.float8_e8m0fnu");
    }

    void aCastToAnUnknownDTypeIsNoCopy()
    {
        const Graph graph =
            graphIn("def forward(self, x: \"f32[2]\"):\n  y = x.to(torch.float8_e8m0fnu)\n  return y\n");
        QCOMPARE(findingsOn(graph), "");
        QVERIFY_THROWS_EXCEPTION(Unevaluable, outputElements(graph));
    }

    void aDelegateIsABodyThatOwnsItsWeights()
    {
        const std::string edge = "executorch.exir.dialects.edge._ops.aten.";
        const Graph graph =
            graphIn("graph():\n" + placeholder("x")
                    + "  %lowered_module_0 : [num_users=1] = get_attr[target=lowered_module_0]\n"
                    + "    backend_id: XnnpackBackend\n    lowered graph():\n" + placeholder("p_weight")
                    + placeholder("x") + call("d", edge + "sub.Tensor", "%x, %p_weight") + "      return (d,)\n"
                    + call("run", "torch.ops.higher_order.executorch_call_delegate", "%lowered_module_0, %x")
                    + call("d", "operator.getitem", "%run, 0") + "  return (d,)\n");
        QCOMPARE(findingsOn(graph), "");
        QCOMPARE(allBlocks(graph).size(), 2);
        QCOMPARE(outputElements(graph, {{{"x", floats({2}, {5, 7})}, {"p_weight", floats({2}, {1, 2})}}}),
                 (Elements{4, 5}));
    }

    void theMarkOfAFailingNodeBecomesANotice()
    {
        const std::string rest = call("s", "torch.sin", "%x,") + "  return s\n";
        const formats::Dump dump = formats::readBytes("graph():\n-->" + placeholder("x") + rest, "test");
        QCOMPARE(linesOf(dump.graphs.at(0).graph), linesOf(graphIn("graph():\n" + placeholder("x") + rest)));
        QCOMPARE(dump.notices.at(0), "The dump points at the node x.");
    }

    void autocastNarrowsProductsOnlyWhileItIsOn()
    {
        const Graph graph = graphIn("def forward(self, x: \"f32[1, 1]\"):\n"
                                    "  a = x @ x\n"
                                    "  on = torch.amp.autocast_mode._enter_autocast('cpu', None, True, None)\n"
                                    "  b = x @ x\n"
                                    "  c = x * x\n"
                                    "  off = torch.amp.autocast_mode._enter_autocast('cpu', None, False, None)\n"
                                    "  d = x @ x\n"
                                    "  exit = torch.amp.autocast_mode._exit_autocast(off)\n"
                                    "  e = x @ x\n"
                                    "  exit_1 = torch.amp.autocast_mode._exit_autocast(on)\n"
                                    "  f = x @ x\n"
                                    "  return (a, b, c, d, e, f)\n");
        QCOMPARE(findingsOn(graph), "");
        Elements squares;
        for (std::size_t i = 0; i < 6; ++i)
            squares.push_back(outputElements(graph, {{{"x", floats({1, 1}, {257})}}}, i).at(0));
        QCOMPARE(squares, (Elements{66049, 65536, 66049, 66049, 65536, 66049}));
    }

    void autocastFollowsTheDeviceAndReachesIntoBodies()
    {
        QCOMPARE(findingsOn(
                     graphIn("class GraphModule(torch.nn.Module):\n"
                             "  def forward(self, x: \"f32[2, 2][2, 1]cuda:0\", y: \"f32[2, 2][2, 1]cpu\"):\n"
                             "    sub = self.sub\n"
                             "    r = torch.ops.higher_order.wrap_with_autocast('cuda', None, True, False, sub, x, y)\n"
                             "    return r\n"
                             "  class sub(torch.nn.Module):\n"
                             "    def forward(self, x, y):\n"
                             "      a: \"f16[2, 2][2, 1]cuda:0\" = x @ x\n"
                             "      b: \"f32[2, 2][2, 1]cuda:0\" = torch.softmax(a, -1)\n"
                             "      c: \"f32[2, 2][2, 1]cpu\" = y @ y\n"
                             "      return (b, c)\n")),
                 "");
    }

    void autocastAroundDynamosGraphShowsInItsAnnotations()
    {
        const auto findings = [](const std::string& input, const std::string& softmax) {
            return findingsOn(graphIn("def forward(self, " + input + ": \"f32[2, 2]\"):\n  a: \"bf16[2, 2]\" = " + input
                                      + " @ " + input + "\n  b: \"" + softmax
                                      + "[2, 2]\" = a.softmax(-1)\n  return b\n"));
        };
        QCOMPARE(findings("L_x_", "bf16"), "");
        QCOMPARE(findings("L_x_", "f32"), "");
        QCOMPARE(findings("x", "f32"), "stale-annotation at a");
    }

    void aRewriteUnderAutocastStaysUnderIt()
    {
        const PassRun run =
            runPasses(graphIn("def forward(self, x: \"f32[2, 2]\"):\n"
                              "  on = torch.amp.autocast_mode._enter_autocast('cpu', None, True, None)\n"
                              "  t = torch.einsum('ij->ji', x)\n"
                              "  e: \"bf16[2, 2]\" = torch.einsum('ij,jk->ik', t, x)\n"
                              "  exit = torch.amp.autocast_mode._exit_autocast(on)\n"
                              "  return e\n"),
                      "fuse-einsums");
        QCOMPARE(run.steps.size(), 1);
        QCOMPARE(run.damage, "");
        QCOMPARE(run.unchecked, "");
        QCOMPARE(findingsOn(run.graph), "");
    }
};

QTEST_GUILESS_MAIN(TorchFormsTest)
#include "torch_forms_test.moc"
