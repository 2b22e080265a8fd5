#include "core/analysis/types.h"
#include "core/base/files.h"
#include "core/ir/names.h"
#include "core/ops/array/dim.h"
#include "core/ops/array/minifloat.h"
#include "core/ops/call.h"
#include "core/ops/insertion.h"
#include "tests/support/data.h"
#include "tests/support/graphs.h"

#include <QTest>

#include <cmath>

using namespace fuselens;
using namespace fuselens::testing;

namespace {

/// A graph with the inputs x and y, and one more line whose result is called r.
Graph graphAround(const QString& line, const QString& header)
{
    return graphOf("%x: f32[2,2] = input\n%y: f32[2,2] = input\n" + line.toStdString() + "\nreturn %r",
                   header.toStdString());
}

std::string operatorsPage()
{
    std::string page =
        "# Operators\n\n"
        "Every operator that Fuselens has a definition for. A `torch.` name also stands for its ATen, edge and\n"
        "TorchScript spellings, its method, and its in-place, `out=` and `_copy` variants. [Values](values.md) says\n"
        "what becomes of other operators, and how to add one.\n\n"
        "This page is generated: `FUSELENS_UPDATE_DOCS=1 build/bin/operators_test` rewrites it.\n";
    const std::pair<ops::Trait, const char*> traits[]{{ops::Elementwise, "elementwise"},
                                                      {ops::View, "view"},
                                                      {ops::InPlace, "in place"},
                                                      {ops::Random, "random"},
                                                      {ops::Effect, "effect"}};
    for (int family = 1; family < static_cast<int>(ops::Family::Fused); ++family) {
        std::string title(nameOf(static_cast<ops::Family>(family)));
        title[0] = static_cast<char>(std::toupper(title[0]));
        page += "\n## " + title + "\n\n| Operator | Traits | Spellings |\n| --- | --- | --- |\n";
        for (const ops::Definition* definition : ops::definitions()) {
            if (static_cast<int>(definition->family) != family)
                continue;
            QStringList own, spellings;
            for (const auto& [trait, name] : traits) {
                if ((definition->traits & trait) != 0)
                    own.append(name);
            }
            for (const std::string& spelling : definition->spellings)
                spellings.append(QString::fromStdString("`" + spelling + "`"));
            page += "| `" + definition->name + "` | " + own.join(", ").toStdString() + " | "
                + spellings.join(" ").toStdString() + " |\n";
        }
    }
    return page;
}

} // namespace

class OperatorsTest : public QObject {
    Q_OBJECT

private slots:
    void bindsSpellings_data()
    {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("header");
        QTest::addColumn<QString>("name");
        QTest::addColumn<int>("traits");
        const auto row = [](const char* call, const char* header, const char* name, ops::Trait traits) {
            QTest::newRow(call) << QString("%r = ") + call << QString(header) << QString(name) << int{traits};
        };
        row("torch.ops.aten.add.Tensor(%x, %y)", "fx", "add", ops::Elementwise);
        row("operator.iadd(%x, %y)", "fx", "add", ops::Elementwise | ops::InPlace);
        row("method relu_(%x)", "fx", "relu", ops::Elementwise | ops::InPlace);
        row("torch.mul(%x, 2, out=%y)", "fx", "mul", ops::Elementwise | ops::InPlace);
        row("module act(%x) @class(ReLU(inplace=True))", "fx", "relu", ops::Elementwise | ops::InPlace);
        row("module act(%x)", "fx", "", ops::Opaque);
        row("executorch_exir_dialects_edge__ops_aten__softmax_default(%x, 1, False)", "fx", "softmax", ops::Plain);
        row("torch.ops.aten.permute.default(%x, [1, 0])", "fx", "permute", ops::View | ops::MayAlias);
        row("torch.ops.aten.permute_copy.default(%x, [1, 0])", "fx", "permute", ops::Plain);
        row("method resize_(%x, 0)", "fx", "", ops::Opaque);
        row("torch.max(%x, %y)", "fx", "maximum", ops::Elementwise);
        row("torch.max(%x, 1)", "fx", "max", ops::Plain);
        row("torch.dropout(%x, 0.5, True)", "fx", "dropout", ops::Elementwise | ops::MayAlias | ops::Random);
        row("torch.dropout(%x, 0.5, False)", "fx", "dropout", ops::Elementwise | ops::MayAlias | ops::View);
        row("torch.relu(%x, mystery=1)", "fx", "", ops::Opaque);
        row("torch.add(%x)", "fx", "add", ops::Opaque);
        row("aten::mm(%x, %y)", "torchscript", "matmul", ops::Plain);
        row("Conv(%x, %y, kernel_shape=[3, 3])", "onnx @opsets(ai.onnx=17)", "conv2d", ops::Plain);
        row("multiply(%x, %y)", "concrete", "mul", ops::Elementwise);
    }

    void bindsSpellings()
    {
        QFETCH(QString, line);
        QFETCH(QString, header);
        QFETCH(int, traits);
        const Graph graph = graphAround(line, header);
        const ops::Call call = ops::bind(graph, nodeNamed(graph, "r"));
        QTEST(QString::fromUtf8(call.name()), "name");
        for (int trait = 1; trait <= ops::Opaque; trait *= 2)
            QCOMPARE(call.has(static_cast<ops::Trait>(trait)), (traits & trait) != 0);
    }

    void readsArgumentsThroughConstants()
    {
        const Graph graph =
            graphAround("%one: int = constant prim::Constant(value=1)\n%zero: int = constant prim::Constant(value=0)\n"
                        "%order = prim::ListConstruct(%one, %zero)\n%r = aten::permute(%x, %order)",
                        "torchscript");
        const ops::Call call = ops::bind(graph, nodeNamed(graph, "r"));
        QCOMPARE(call.integers("dims"), (std::vector<std::int64_t>{1, 0}));
        QCOMPARE(call.schemaName(0), "self");
        QCOMPARE(graph.value(call.operand("input")).name, "x");
    }

    void findsDefinitionsAsUsersWriteThem()
    {
        for (const char* spelling : {"relu", "ReLU", "F.relu", "aten.relu_", "Relu", "torch.ops.aten.relu.default"})
            QCOMPARE(ops::findDefinition(spelling)->name, "relu");
        QVERIFY(ops::covers(*ops::findDefinition("Conv"), *ops::findDefinition("Conv2d")));
        QVERIFY(!ops::covers(*ops::findDefinition("Conv1d"), *ops::findDefinition("Conv2d")));
        QCOMPARE(ops::findDefinition("rleu"), nullptr);
    }

    void insertedCallsBindBack()
    {
        for (const char* header : {"fx", "torchscript", "onnx @opsets(ai.onnx=17)"}) {
            Graph graph = graphOf("%x: f32[2,2] = input\nreturn %x", header);
            const ValueId x = graph.node(graph.first()).result();
            Rewriter rewriter(graph);
            const auto insert = [&](const char* name, const char* argument, Attribute value) {
                Node node{.results = {rewriter.addValue({name})}};
                setArgument(node.arguments, "input", node.addOperand(x));
                setArgument(node.arguments, argument, std::move(value));
                return ops::insertCall(rewriter, name, std::move(node), graph.before(graph.output()), DType::F32)
                    .back();
            };
            QCOMPARE(ops::bind(graph, insert("mul", "other", Attribute::real(0.5))).number("other"), 0.5);
            const NodeId cast = insert("cast", "dtype", Attribute::word("torch.float16"));
            QCOMPARE(toString(analysis::Types(graph).of(graph.node(cast).result())), "f16[2,2]");
        }
    }

    void simplifiesSymbolicExtents()
    {
        const auto dim = [](const char* text) { return ops::Dim(Extent(Symbol(text))); };
        QCOMPARE(ops::toString(floorDivide(dim("8*s0*(2*s1 - 1)"), 4)), "4*s0*s1 - 2*s0");
        QCOMPARE(ops::toString(floorDivide(dim("(s0 + 1)**2"), dim("s0 + 1"))), "s0 + 1");
        QCOMPARE(ops::toString(floorDivide(dim("s0 - 1"), 2)), "((s0 - 1)//2)");
        QVERIFY((dim("s0") - dim("s0")).is(0));
        QVERIFY((ops::Dim(std::int64_t{1} << 62) * 4).isUnknown());
    }

    void everySmallFloatSurvivesRounding()
    {
        for (const DType dtype :
             {DType::F16, DType::BF16, DType::F8E4M3FN, DType::F8E4M3FNUZ, DType::F8E5M2, DType::F8E5M2FNUZ}) {
            const ops::Minifloat& format = ops::Minifloat::of(dtype);
            for (std::uint32_t code = 0; code < 1U << format.bits; ++code) {
                if (!std::isnan(format.decode(code)))
                    QCOMPARE(format.encode(format.decode(code)), code);
            }
        }
        QCOMPARE(ops::Minifloat::of(DType::F16).largest(), 65504.0);
        QCOMPARE(ops::Minifloat::of(DType::F16).round(2049), 2048.0);
        QCOMPARE(ops::Minifloat::of(DType::F8E4M3FN).largest(), 448.0);
    }

    void pageOfOperatorsIsCurrent()
    {
        const std::string path = dataPath("../../docs/operators.md");
        if (qEnvironmentVariableIsSet("FUSELENS_UPDATE_DOCS"))
            writeFile(path, operatorsPage());
        QVERIFY2(readFile(path) == operatorsPage(), "run this test with FUSELENS_UPDATE_DOCS=1");
    }
};

QTEST_GUILESS_MAIN(OperatorsTest)
#include "operators_test.moc"
