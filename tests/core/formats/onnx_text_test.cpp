#include "core/base/error.h"
#include "core/base/files.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "tests/support/data.h"
#include "tests/support/dumps.h"

#include <QTest>

using namespace fuselens;
using namespace fuselens::testing;
using Elements = std::vector<double>;

namespace {

formats::Dump sample(const std::string& name)
{
    return formats::readPath(dataPath("formats/" + name));
}

/// Each node's operator, operands and results, and the body that it lies in. Printers sort attributes, and so bodies.
std::multiset<std::string> structureOf(const Graph& graph)
{
    std::multiset<std::string> nodes;
    for (const NodeId id : allNodes(graph)) {
        const Node& node = graph.node(id);
        std::string text = graph.block(graph.blockOf(id)).name.str() + ": " + node.op.str();
        for (const auto* values : {&node.operands, &node.results}) {
            for (const ValueId value : *values)
                text += " " + graph.value(value).name;
        }
        nodes.insert(text);
    }
    return nodes;
}

std::string typeOf(const Graph& graph, std::string_view name)
{
    return toString(graph.value(graph.node(nodeNamed(graph, name)).result()).type);
}

const Attribute& attributeOf(const Graph& graph, std::string_view node, std::string_view name)
{
    return *findArgument(graph.node(nodeNamed(graph, node)).arguments, name);
}

std::int64_t opsetOf(const Graph& graph)
{
    return findArgument(graph.info().opsets, "ai.onnx")->asInt().value_or(0);
}

eval::Inputs given(const char* name, const std::vector<float>& elements)
{
    return {{{name, Tensor::of(DType::F32, {std::ssize(elements)}, elements)}}};
}

} // namespace

class OnnxTextTest : public QObject {
    Q_OBJECT

private slots:
    void eachPrinterGivesTheModelsGraph()
    {
        const Graph model = sample("onnx/if_loop.onnx").graphs.at(0).graph;
        for (const std::string form : {"printable", "syntax", "ir"}) {
            const formats::Dump dump = sample("onnx_text/if_loop." + form + ".txt");
            QCOMPARE(dump.graphs.size(), 1);
            QCOMPARE(dump.format, "onnx");
            QVERIFY2(structureOf(dump.graphs[0].graph) == structureOf(model), form.c_str());
            QCOMPARE(findingsOn(dump.graphs[0].graph), "");
        }
    }

    void functionsKeepTheirDefaults()
    {
        const Graph model = sample("onnx/functions.onnx").graphs.at(0).graph;
        QCOMPARE(outputElements(sample("onnx_text/functions.ir.txt").graphs.at(0).graph), outputElements(model));

        const std::string text = "<ir_version: 10, opset_import: [\"\" : 18, \"my\" : 1]>\n"
                                 "g (float[2] x) => (float[2] y) { t = my.F (x) y = my.F <a = 3.0> (t) }\n"
                                 "<domain: \"my\", opset_import: [\"\" : 18]>\n"
                                 "F <a: float = 2> (v) => (r) { r = LeakyRelu <alpha: float = @a> (v) }\n";
        QCOMPARE(outputElements(graphIn(text), given("x", {-1, 1})), (Elements{-6, 1}));
    }

    void aCallThatNeedsAnUnprintedDefaultStaysUnknown()
    {
        const formats::Dump dump = sample("onnx_text/functions.syntax.txt");
        QVERIFY(dump.notices.at(0).starts_with("The text leaves out the default of 'factor'"));
        QVERIFY(findingsOn(dump.graphs[0].graph).starts_with("unknown-op"));
    }

    void smallWeightsAreTakenFromWhereTheyAreExact()
    {
        const Graph graph = sample("onnx_text/exported.ir.txt").graphs.at(0).graph;
        QCOMPARE(*attributeOf(graph, "l.bias", "value").asTensor(),
                 Tensor::of(DType::F32, {2}, std::vector{-0.30655455589294434F, -0.016418304294347763F}));
        QCOMPARE(*attributeOf(graph, "l.weight", "value").asTensor(), Tensor::elided(DType::F32, {2, 8}));
        QCOMPARE(typeOf(graph, "x"), "f32[b,1,4,4]");
        QCOMPARE(findingsOn(graph), "");
    }

    void anXMayBeALetterOfADimension()
    {
        const Graph graph = graphIn("graph g (\n  %a[FLOAT, batchxmax_lenx3]\n  %b[INT64, ?xSoftmaxout_dim_0xseq]\n"
                                    "  %c[BOOL, scalar]\n  %d[FLOAT16]\n) {\n  return %a\n}\n");
        QCOMPARE(typeOf(graph, "a"), "f32[batch,max_len,3]");
        QCOMPARE(typeOf(graph, "b"), "i64[?,Softmaxout_dim_0,seq]");
        QCOMPARE(typeOf(graph, "c"), "b8[]");
        QCOMPARE(typeOf(graph, "d"), "f16");
    }

    void printableGraphLeavesKindsOpsetAndDomainsToBeInferred()
    {
        const formats::Dump dump = formats::readBytes("graph g (\n  %x:0[FLOAT, 2]\n) {\n"
                                                      "  %/a (1) = Elu[alpha = 1](%x:0)\n"
                                                      "  %b = Unsqueeze[axes = [0]](%/a (1))\n"
                                                      "  %c = Clip(%b, %, %)\n"
                                                      "  %d = QuickGelu[alpha = 2](%c)\n"
                                                      "  return %d\n}\n",
                                                      "test");
        const Graph& graph = dump.graphs.at(0).graph;
        QVERIFY(attributeOf(graph, "/a (1)", "alpha") == Attribute::real(1));
        QCOMPARE(opsetOf(graph), 12);
        QVERIFY(dump.notices.at(0).starts_with("The text states no opset"));
        QCOMPARE(graph.node(nodeNamed(graph, "d")).op.str(), "com.microsoft::QuickGelu");
        QCOMPARE(findingsOn(graph), "");
    }

    void theSyntaxTakesOddNamesAndTensors()
    {
        const Graph graph =
            graphIn("<\n ir_version: 8,\n opset_import: [\"\" : 18],\n doc_string: \"a\n\\\"b\\\"\"\n>\n"
                    "g (float[Max(1, n)] \"a, b\", seq(float[]) float) => (float[] /fc/y_0)\n"
                    "  <float16[2] h = , bool[1] k = ..., float[1] e = [\"location\": \"w.bin\"]>\n"
                    "{\n  # two\n  [\"n 1\"] c = Constant <value: tensor = float t {-2.5e+00}> ()\n"
                    "  /fc/y_0 = Clip (\"a, b\", , c)\n}\n");
        QCOMPARE(typeOf(graph, "a, b"), "f32[Max(1, n)]");
        QCOMPARE(graph.value(graph.node(nodeNamed(graph, "float")).result()).type.kind, Type::Kind::List);
        for (const char* name : {"h", "k", "e"})
            QVERIFY(!attributeOf(graph, name, "value").asTensor()->hasData());
        QCOMPARE(outputElements(graphIn("g (float[2] x) => (float[2] y) { c = Constant <value = float {-2.5}> ()\n"
                                        "y = Clip (x, , c) }"),
                                given("x", {-3, 1})),
                 (Elements{-3, -2.5}));
    }

    void onlyATextWithAllItsTensorsMakesAModel()
    {
        const Graph whole = graphIn("g (float[2] x) => (float[2] y) <float[2] w = {2, 3}> { y = Mul (x, w) }");
        QCOMPARE(outputElements(graphIn(formats::write(whole, "source")), given("x", {1, 2})), (Elements{2, 6}));
        const Graph partial = sample("onnx_text/exported.ir.txt").graphs.at(0).graph;
        QVERIFY_THROWS_EXCEPTION(Error, formats::write(partial, "source"));
        QVERIFY_THROWS_EXCEPTION(Error, formats::write(graphIn(formats::write(partial, "flg")), "onnx"));
    }

    void anErrorNamesItsPlace()
    {
        QCOMPARE(failureIn("graph g (\n  %x[FLOAT, 2]\n) {\n  %y = Relu(%x\n  return %y\n}\n"),
                 "test:4:15: expected ')', found the end of the line");
        QCOMPARE(failureIn("g (float x) => (float y) {\n  y = Elu <alpha = > (x\n}\n"),
                 "test:3:1: expected ')', found '}'");
    }

    void theExportersTorchScriptHasOnnxMeanings()
    {
        const std::string text = "graph(%x : Float(2)):\n"
                                 "  %k : Float() = onnx::Constant[value={2}, onnx_name=\"/Constant\"]()\n"
                                 "  %s : Long(1) = onnx::Constant[value={2}]()\n"
                                 "  %f : Float(2) = onnx::ConstantOfShape[value={1}](%s)\n"
                                 "  %m : Float(2) = onnx::Mul[onnx_name=\"/Mul\"](%x, %k)\n"
                                 "  %a : Float(2) = onnx::Add(%m, %f)\n"
                                 "  %u : Float(1, 2) = onnx::Unsqueeze[axes=[0]](%a)\n"
                                 "  return (%u)\n";
        const Graph graph = graphIn(text);
        QCOMPARE(findingsOn(graph), "");
        QCOMPARE(outputElements(graph, given("x", {1, 2})), (Elements{3, 5}));
        QCOMPARE(formats::write(graph, "source"), text);
    }
};

QTEST_GUILESS_MAIN(OnnxTextTest)
#include "onnx_text_test.moc"

#include <set>
