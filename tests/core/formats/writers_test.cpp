#include "core/base/error.h"
#include "core/base/files.h"
#include "core/formats/formats.h"
#include "core/formats/onnx/onnx.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/rewrite/outline.h"
#include "tests/support/data.h"
#include "tests/support/graphs.h"

#include <QTemporaryDir>
#include <QTest>

using namespace fuselens;
namespace fs = std::filesystem;

namespace {

std::string pathOf(const std::string& name)
{
    return testing::dataPath("formats/" + name);
}

Graph load(const std::string& path)
{
    return formats::readPath(path).graphs.at(0).graph;
}

Graph through(const Graph& graph, std::string_view format)
{
    const formats::Dump dump = formats::readBytes(formats::write(graph, format), "written");
    if (dump.graphs.size() != 1 || !dump.notices.empty())
        throw Error("what was written is not one whole graph");
    return dump.graphs[0].graph;
}

/// The operators and the edges between them, whatever the values are called.
std::string wiringOf(const Graph& graph)
{
    std::string text;
    std::map<ValueId, std::size_t> numbers;
    for (const NodeId id : allNodes(graph)) {
        const Node& node = graph.node(id);
        text += node.callsBody() ? "body" : node.kind == NodeKind::Call ? node.op.str() : "-";
        for (const auto* values : {&node.operands, &node.results}) {
            for (const ValueId value : *values)
                text += " " + std::to_string(numbers.emplace(value, numbers.size()).first->second);
            text += ";";
        }
        text += "\n";
    }
    return text;
}

NodeId fuse(Graph& graph, Form form, const std::vector<NodeId>& members)
{
    Rewriter rewriter(graph);
    Step step;
    const NodeId fused = outline(rewriter, {form, Symbol("some_chain"), members}, step);
    rewriter.commit(std::move(step));
    return fused;
}

std::vector<NodeId> callsOf(const Graph& graph, BlockId block = Graph::root)
{
    std::vector<NodeId> calls = graph.nodes(block).toVector();
    std::erase_if(calls, [&](NodeId id) { return graph.node(id).kind != NodeKind::Call; });
    return calls;
}

const std::vector<std::string> oneOfEachDialect{"fx/syntax.code.txt", "jit/mlp.frozen.txt", "jit/stages.2017.txt",
                                                "concrete/tensors.txt", "onnx/functions.onnx"};

} // namespace

class WritersTest : public QObject {
    Q_OBJECT

private slots:
    void reprintsByteForByte()
    {
        for (const std::string name :
             {"jit/containers.scripted.txt", "jit/mlp.frozen.txt", "jit/pointwise.fused_static.txt",
              "jit/group.2017.txt", "jit/stages.2017.txt", "concrete/nested.txt", "concrete/tensors.txt",
              "onnx/if_loop.onnx", "onnx/functions.onnx"})
            QCOMPARE(formats::write(through(load(pathOf(name)), "flg"), "source"), readFile(pathOf(name)));
    }

    void pythonReadsBackAsTheSameProgram()
    {
        for (const std::string name : {"fx/syntax.graph.txt", "fx/varied.module.txt", "fx/cond.export.txt",
                                       "fx/dynamo.readable.txt", "pt2/cond.pt2"}) {
            const Graph graph = load(pathOf(name));
            const Graph back = through(graph, "source");
            QCOMPARE(wiringOf(back), wiringOf(graph));
            QCOMPARE(formats::write(back, "source"), formats::write(graph, "source"));
        }
    }

    void fusedGraphsReadBack()
    {
        for (const std::string& name : oneOfEachDialect) {
            for (const Form form : {Form::Group, Form::Pattern, Form::Lookup}) {
                Graph graph = load(pathOf(name));
                const std::vector<NodeId> calls = callsOf(graph);
                const BlockId body = graph.node(fuse(graph, form, {calls[0], calls[1]})).bodies.at(0);
                fuse(graph, Form::Group, {callsOf(graph, body).front()});

                const Graph back = through(graph, "source");
                QCOMPARE(wiringOf(back), wiringOf(graph));
                QCOMPARE(back.node(callsOf(back).front()).form,
                         graph.dialect() == Dialect::Onnx ? Form::Subroutine : form);
            }
        }
    }

    void hostileNamesStayText()
    {
        const std::string hostile = "a\"); import os #\n'\\ %0 = <b>&lt;";
        for (const std::string& name : oneOfEachDialect) {
            Graph graph = load(pathOf(name));
            Rewriter rewriter(graph);
            int count = 0;
            for (const NodeId id : graph.nodes().toVector()) {
                Node node = graph.node(id);
                for (const ValueId result : node.results) {
                    Value value = graph.value(result);
                    value.name = ++count == 2 ? "lambda" : hostile + std::to_string(count);
                    if (std::ranges::count(graph.node(graph.output()).operands, result) == 0)
                        rewriter.update(result, std::move(value));
                }
                node.source = node.scope = Symbol(hostile);
                rewriter.update(id, std::move(node));
            }
            rewriter.commit({});

            const Graph back = through(graph, "source");
            QCOMPARE(wiringOf(back), wiringOf(graph));
            QVERIFY(formats::write(graph, "dot").find("a\\\"); import os # '\\\\ %0 = <b>&amp;lt;")
                    != std::string::npos);
        }
    }

    void pythonQuotesWhatIsNoName()
    {
        const Graph graph =
            formats::readBytes(
                "graph():\n %x : [num_users=1] = placeholder[target=x]\n"
                " %y : [num_users=1] = call_function[target=exit();f](args = (%x, <a;b>), kwargs = {from: 1})\n"
                " return y",
                "")
                .graphs[0]
                .graph;
        QVERIFY(formats::write(graph, "fx").find("y = _call('exit();f', x, '<a;b>', **{'from': 1})\n")
                != std::string::npos);
        QCOMPARE(wiringOf(through(graph, "fx")), wiringOf(graph));
    }

    void newTensorsAreWritten()
    {
        for (const std::string& name : oneOfEachDialect) {
            const Tensor tensor = Tensor::of<double>(DType::F64, {2}, {0.1, -3});
            Graph graph = load(pathOf(name));
            Rewriter rewriter(graph);
            const NodeKind kind =
                name.starts_with("fx") || name.starts_with("onnx") ? NodeKind::Parameter : NodeKind::Constant;
            rewriter.insert({.kind = kind,
                             .arguments = {{Symbol("value"), Attribute::tensor(tensor)}},
                             .results = {rewriter.addValue({"made", tensor.type()})}},
                            graph.before(callsOf(graph).front()));
            rewriter.commit({});

            const Graph back = through(graph, "source");
            QVERIFY2(std::ranges::any_of(back.nodes(),
                                         [&](NodeId id) {
                                             const Attribute* value = back.node(id).storedValue();
                                             return value != nullptr && *value == Attribute::tensor(tensor);
                                         }),
                     name.c_str());
        }
    }

    void otherConversionsAreRefusedByName()
    {
        const Graph graph = load(pathOf("fx/syntax.code.txt"));
        try {
            formats::save(graph, "never.onnx");
            QFAIL("saved");
        } catch (const Error& error) {
            QVERIFY(error.cause().starts_with("cannot convert fx to onnx"));
        }
        QVERIFY_THROWS_EXCEPTION(Error, formats::write(graph, "pt2"));
        QVERIFY_THROWS_EXCEPTION(Error, formats::save(graph, "never.docx"));
    }

    void savesByExtension()
    {
        const QTemporaryDir folder;
        const Graph graph = load(pathOf("concrete/nested.txt"));
        const std::string path = folder.filePath("a.txt.gz").toStdString();
        formats::save(graph, path);
        QVERIFY(readFile(path).starts_with("\x1f\x8b"));
        QVERIFY(load(path) == graph);
    }

    void onnxCallsHaveBodiesWithTheirAttributes()
    {
        const Graph graph = load(pathOf("onnx/functions.onnx"));
        const std::vector<NodeId> calls = callsOf(graph);
        const auto factorOf = [&](NodeId call) {
            const BlockId body = graph.node(call).bodies.at(0);
            return *graph.node(graph.previous(callsOf(graph, body).front())).storedValue()->asTensor();
        };
        QCOMPARE(factorOf(calls[0]), Tensor::of<float>(DType::F32, {}, {3}));
        QCOMPARE(factorOf(calls[1]), Tensor::of<float>(DType::F32, {}, {0.5}));
        QCOMPARE(inputsOf(graph, graph.node(calls[1]).bodies[0]).size(), 1);
        QCOMPARE(graph.node(calls[0]).scope.str(), "encoder.scale");
        QCOMPARE(graph.node(calls[1]).scope.str(), "layer1.0.scale");
        QCOMPARE(toString(graph.value(graph.node(graph.first()).result()).type), "f32[N,2]");
    }

    void aChangedOnnxBodyBecomesANewFunction()
    {
        Graph graph = load(pathOf("onnx/functions.onnx"));
        const NodeId product = callsOf(graph, graph.node(callsOf(graph)[0]).bodies[0]).front();
        Node node = graph.node(product);
        node.op = Symbol("Div");
        Rewriter rewriter(graph);
        rewriter.update(product, std::move(node));
        rewriter.commit({});

        const Graph back = through(graph, "onnx");
        QCOMPARE(wiringOf(back), wiringOf(graph));
        QCOMPARE(back.node(callsOf(back)[1]).op.str(), "local::Scale");
    }

    void externalDataIsLocatedAndMovesWithTheModel()
    {
        const QTemporaryDir temporary;
        const fs::path folder = temporary.path().toStdString();
        const Graph graph = load(pathOf("onnx/external.onnx"));
        const auto weightOf = [](const Graph& of) { return *of.node(nodeNamed(of, "w")).storedValue()->asTensor(); };
        QVERIFY(weightOf(graph).fileRange());

        formats::save(graph, folder / "copy.onnx");
        const Graph copy = load(folder / "copy.onnx");
        QVERIFY(weightOf(copy).fileRange()->path.ends_with("copy.onnx.data"));
        QCOMPARE(weightOf(copy).bytes(), weightOf(graph).bytes());

        formats::save(copy, folder / "beside.onnx");
        QCOMPARE(readFile(folder / "beside.onnx"), readFile(folder / "copy.onnx"));
        QCOMPARE(weightOf(through(graph, "onnx")).bytes(), weightOf(graph).bytes());
    }

    void externalDataStaysInTheFolder()
    {
        const QTemporaryDir temporary;
        const fs::path folder = temporary.path().toStdString();
        fs::create_directory(folder / "inner");
        fs::copy(pathOf("onnx/external.data"), folder / "secret.bin");
        std::string model = readFile(pathOf("onnx/external.onnx"));

        writeFile(folder / "inner/m.onnx", model);
        QCOMPARE(formats::readPath(folder / "inner/m.onnx").notices.size(), 1);
        fs::create_symlink(folder / "secret.bin", folder / "inner/external.data");
        QVERIFY_THROWS_EXCEPTION(Error, load(folder / "inner/m.onnx"));
        writeFile(folder / "inner/m.onnx", model.replace(model.find("external.data"), 13, "../secret.bin"));
        QVERIFY_THROWS_EXCEPTION(Error, load(folder / "inner/m.onnx"));
    }

    void aTruncatedModelOpensAsFarAsItGoes()
    {
        const std::string model = readFile(pathOf("onnx/if_loop.onnx"));
        const formats::Dump dump = formats::readBytes(model.substr(0, model.size() * 3 / 4), "m");
        QVERIFY(!callsOf(dump.graphs.at(0).graph).empty());
        QVERIFY(findArgument(dump.graphs[0].graph.info().declared, formats::cutShortKey));
        QVERIFY_THROWS_EXCEPTION(Error, formats::readBytes(model.substr(0, 10), "m"));
    }
};

QTEST_GUILESS_MAIN(WritersTest)
#include "writers_test.moc"
