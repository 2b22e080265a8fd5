#include "core/base/error.h"
#include "core/base/files.h"
#include "core/formats/formats.h"
#include "core/formats/gzip.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "tests/support/data.h"
#include "tests/support/graphs.h"

#include <QStringEncoder>
#include <QTest>

using namespace fuselens;
using testing::linesOf;

namespace {

const std::vector<std::string> textSamples{"fx/syntax.graph.txt",
                                           "fx/varied.module.txt",
                                           "fx/cond.export.txt",
                                           "fx/dynamo.readable.txt",
                                           "fx/block.tabular.txt",
                                           "jit/containers.scripted.txt",
                                           "jit/pointwise.fused_static.txt",
                                           "jit/stages.2017.txt",
                                           "concrete/nested.txt"};
const std::vector<std::string> otherSamples{"onnx_text/if_loop.ir.txt",        "onnx_text/if_loop.syntax.txt",
                                            "onnx_text/if_loop.printable.txt", "onnx_text/functions.ir.txt",
                                            "concrete/extensions.txt",         "concrete/untyped.txt",
                                            "fx/delegated.graph.txt",          "fx/boxed_profiled.code.txt",
                                            "fx/autocast.readable.txt",        "fx/export.readable.txt"};

std::string textOf(const std::string& name)
{
    return readFile(testing::dataPath("formats/" + name));
}

Graph parse(const std::string& text)
{
    return formats::readBytes(text, "test").graphs.at(0).graph;
}

std::string failureOf(const std::string& text)
{
    try {
        parse(text);
    } catch (const Error& error) {
        return error.what();
    }
    return "no failure";
}

/// `prefix` may hold %1 for the line's number.
std::string eachLine(const std::string& text, const QString& prefix, const QString& ending = "\n")
{
    QString result;
    int number = 5;
    for (const QString& line : QString::fromStdString(text).split('\n'))
        result += (prefix.contains("%1") ? prefix.arg(++number) : prefix) + line + ending;
    return result.toStdString();
}

const Attribute& valueOf(const Graph& graph, std::string_view name)
{
    return *graph.node(nodeNamed(graph, name)).storedValue();
}

} // namespace

class DumpsTest : public QObject {
    Q_OBJECT

private slots:
    void pastedVariantsGiveTheSameGraph()
    {
        std::vector<std::string> names = textSamples;
        names.insert(names.end(), otherSamples.begin(), otherSamples.end());
        for (const std::string& name : names) {
            const std::string text = textOf(name);
            const formats::Dump clean = formats::readBytes(text, name);
            QStringEncoder utf16(QStringEncoder::Utf16, QStringEncoder::Flag::WriteBom);
            for (const std::string& variant :
                 {eachLine(text, "", "\r\n"), "\xEF\xBB\xBF" + text, eachLine(text, "\t  "), formats::gzip(text),
                  QByteArray(utf16(QString::fromStdString(text))).toStdString(),
                  eachLine(text, "\x1b[1;32m", "\x1b[0m\n"),
                  "Here is my graph (it fails):\n```python\n" + text + "\n```\nreturn to me, thanks!\n",
                  eachLine(text, "> "),
                  eachLine(text, "[rank0]:V0101 10:00:0%1.5 77 torch/a.py:21] [0/0] [__graph_code] "),
                  eachLine(text, "[DUMP dce.cpp:%1] "), eachLine(text, "%1: "), eachLine(text, "", "  \n\n"),
                  "INFO:root:the graph: " + text}) {
                const formats::Dump dump = formats::readBytes(variant, name);
                QVERIFY2(dump.graphs.size() == 1 && dump.notices == clean.notices, variant.c_str());
                QVERIFY2(linesOf(dump.graphs[0].graph) == linesOf(parse(text)), variant.c_str());
            }
        }
    }

    void everyTruncationOpensAndSaysSo()
    {
        for (const std::string& name : textSamples) {
            const std::string text = textOf(name);
            const std::size_t end = text.find(name.ends_with("tabular.txt") ? "\noutput" : "  return ");
            const std::size_t last = std::min(end, text.find("\nreturn "));
            std::size_t nodes = 0;
            for (std::size_t length = last * 2 / 3; length < last; length += 3) {
                const formats::Dump dump = formats::readBytes(text.substr(0, length), name);
                const Graph& graph = dump.graphs.at(0).graph;
                QVERIFY2(findArgument(graph.info().declared, formats::cutShortKey), text.substr(0, length).c_str());
                QCOMPARE(dump.notices.size(), 1);
                nodes = std::max(nodes, graph.nodeCount());
                QVERIFY(graph.nodeCount() + 1 >= nodes);
            }
            QVERIFY(nodes > 0);
        }
    }

    void aTruncatedOnnxTextIsNeverTakenForTheWhole()
    {
        for (const std::string form : {"ir", "syntax", "printable"}) {
            const std::string text = textOf("onnx_text/if_loop." + form + ".txt");
            const std::size_t end = text.rfind(form == "syntax" ? "}" : "return");
            for (std::size_t length = text.size() * 2 / 3; length < end; length += 3) {
                const Graph graph = parse(text.substr(0, length));
                QVERIFY2(findArgument(graph.info().declared, formats::cutShortKey), text.substr(0, length).c_str());
            }
        }
    }

    void logsAndNotebooksGiveAllTheirGraphs()
    {
        for (const std::string name : {"logs/ranks.log", "logs/torch_trace.log", "logs/outputs.ipynb"}) {
            const formats::Dump dump = formats::readBytes(textOf(name), name);
            QCOMPARE(dump.graphs.size(), 2);
            QVERIFY(dump.notices.empty());
        }
    }

    void aTruncatedReturnOrGzipIsCutShortToo()
    {
        QCOMPARE(formats::readBytes("def forward(self, x):\n  y = -x\n  return (y, ", "").notices.size(), 1);
        const std::string packed = formats::gzip(textOf("fx/varied.graph.txt"));
        QCOMPARE(formats::readBytes(packed.substr(0, packed.size() / 2), "").notices.size(), 2);
    }

    void errorsGivePlaceAndCause()
    {
        QCOMPARE(failureOf("def forward(self, x):\n    y = torch.relu(x x)\n    return y\n"),
                 "test:2:22: expected ',' or ')', found 'x)'");
        QCOMPARE(failureOf("[A] graph(%x : Tensor):\n[A]   %y : Tensor aten::relu(%x)\n[A]   return (%y)\n"),
                 "test:2:33: expected '=', found the end of the line");
        QCOMPARE(failureOf("%0 = x # EncryptedScalar<uint3>\n%1 = sin(%0) # Tensor\nreturn %1\n"),
                 "test:2:16: expected a type such as EncryptedScalar<uint3>, found 'Tensor'");
        QCOMPARE(failureOf(" \n"), "test: the file is empty");
        QVERIFY(failureOf("Dear all,\n").starts_with("test: no graph found"));
    }

    void nestingIsLimited()
    {
        const auto nested = [](std::size_t depth) {
            return "def forward(self, x):\n  return " + std::string(depth, '[') + "x" + std::string(depth, ']');
        };
        QCOMPARE(outputLeaves(parse(nested(200))).size(), 1);
        QCOMPARE(failureOf(nested(100'000)), "test:2:210: nesting is past the limit of 200 levels");

        std::string blocks = "graph(%x : bool):\n";
        for (int i = 0; i < 1000; ++i)
            blocks += " = prim::If(%x)\nblock0():\n";
        QVERIFY(failureOf(blocks).ends_with("limit of 200 levels"));
        QVERIFY(failureOf("def f(self, x):  # fuselens: group 'g'\n  y = f(self, x)\n  return y\n"
                          "def forward(self, x):\n  y = f(self, x)\n  return y\n")
                    .ends_with("limit of 200 levels"));
    }

    void aLogGivesEachGraphWithItsTitle()
    {
        const std::string log =
            eachLine("TRACED GRAPH\n ===== Forward graph 0 =====\n" + textOf("fx/dynamo.readable.txt"), "I01 a.py:1] ")
            + "[trace] def forward(self, x):\n[trace] LOAD_FAST x\n"
            + eachLine("After Peephole: \n" + textOf("jit/pointwise.fused_static.txt"), "[DUMP b.cpp:2] ")
            + "def forward(self, x):\n  y = x x;  x = None\n  return y\n" + textOf("fx/cond.export.txt");
        const formats::Dump dump = formats::readBytes(log, "log");
        QCOMPARE(dump.graphs.size(), 3);
        QCOMPARE(dump.graphs[0].title, "Forward graph 0");
        QCOMPARE(dump.graphs[0].line, 4);
        QCOMPARE(dump.graphs[1].title, "After Peephole");
        QCOMPARE(dump.graphs[1].graph.dialect(), Dialect::TorchScript);
        QVERIFY(dump.notices.back().starts_with("A graph was passed over, at line "));
    }

    void readingCanBeCancelled()
    {
        const Progress progress;
        progress.cancel();
        for (const std::string& name : textSamples)
            QVERIFY_THROWS_EXCEPTION(Cancelled, formats::readBytes(textOf(name), name, progress));
    }

    void torchScriptConstantsHaveTheirKinds()
    {
        const Graph scripted = parse(textOf("jit/containers.scripted.txt"));
        QVERIFY(valueOf(scripted, "50") == Attribute::boolean(false));
        QVERIFY(valueOf(scripted, "6") == Attribute());
        QVERIFY(valueOf(scripted, "47") == Attribute::text("a, b # (c)"));
        QVERIFY(valueOf(scripted, "26") == Attribute::text("expected \"2-D\"\ninput"));

        const Graph frozen = parse(textOf("jit/mlp.frozen.txt"));
        QCOMPARE(*valueOf(frozen, "self.4.bias").asTensor(),
                 Tensor::of<float>(DType::F32, {4}, {-0.1765F, -0.1238F, -0.2059F, 0.1305F}));
        QCOMPARE(*valueOf(frozen, "self.4.weight").asTensor(), Tensor::elided(DType::F32, {4, 16}));
        QCOMPARE(frozen.node(nodeNamed(frozen, "input")).scope.str(), "3");

        const Graph odd = parse("graph():\n %a : Float(2) = prim::Constant[value=0.01 * 50 25 [ CPUFloatType{2} ]]()\n"
                                " %b : int[] = prim::Constant[value=annotate(List[int], [])]()\n"
                                " %c : float = prim::Constant[value=1.]()\n return (%a)\n");
        QCOMPARE(*valueOf(odd, "a").asTensor(), Tensor::of<float>(DType::F32, {2}, {0.5, 0.25}));
        QVERIFY(valueOf(odd, "b") == Attribute::list({}));
        QVERIFY(valueOf(odd, "c") == Attribute::real(1));
    }

    void blocksCaptureAndGroupsDoNot()
    {
        const Graph scripted = parse(textOf("jit/containers.scripted.txt"));
        QCOMPARE(capturesOf(scripted, nodeNamed(scripted, "total")).size(), 3);

        const Graph fused = parse(textOf("jit/group.2017.txt"));
        const Node& group = fused.node(nodeNamed(fused, "6"));
        QCOMPARE(group.form, Form::Group);
        QVERIFY(fused.block(group.bodies.at(0)).isolated);
    }

    void hiddenIdsComeFromUseLists()
    {
        const Graph graph = parse(textOf("jit/stages.2017.txt"));
        const auto idOf = [&](std::string_view name) {
            return *findArgument(graph.node(nodeNamed(graph, name)).declared, "id");
        };
        QVERIFY(idOf("3") == Attribute::text("2"));
        QCOMPARE(graph.node(nodeNamed(graph, "8")).stage, 1);

        const Graph far = parse("graph(%1 : Float(2)) {\n  %2 : Float(2) = neg(%1), uses = [%3.i0];\n"
                                "  %9 : Float(2) = ^F()(%2), uses = [[%0.i0]];\n  return (%9);\n}\n");
        QVERIFY(*findArgument(far.node(nodeNamed(far, "9")).declared, "id") == Attribute::text("3"));
    }

    void concreteTellsEncryptedFromClear()
    {
        const Graph graph = parse(textOf("concrete/tensors.txt"));
        const auto typeOf = [&](std::string_view name) {
            return toString(graph.value(graph.node(nodeNamed(graph, name)).result()).type);
        };
        QCOMPARE(typeOf("x"), "enc uint3[2,2]");
        QCOMPARE(typeOf("1"), "f64[2,2]");
        QCOMPARE(*valueOf(graph, "1").asTensor(), Tensor::of<double>(DType::F64, {2, 2}, {0.5, 1.5, 2, 3.25}));
        QVERIFY(!valueOf(graph, "5").asTensor()->hasData());
        QCOMPARE(allBlocks(parse(textOf("concrete/nested.txt"))).size(), 3);
    }

    void concreteErrorReportsOpen()
    {
        const Graph graph =
            parse("%0 = x        # EncryptedScalar<uint3>\n%1 = sin(%0)  # EncryptedScalar<float64>  ∈ [0, 1]\n"
                  "^^^^^^^^^^^^^^^^ only integers are supported\n        f.py:3\nreturn %1\n");
        QCOMPARE(graph.nodeCount(), 3);
        QCOMPARE(parse("%0 = x # EncryptedScalar<uint3>\n^^^ cut short here\n").nodeCount(), 1);
    }
};

QTEST_GUILESS_MAIN(DumpsTest)
#include "dumps_test.moc"
