#include "core/base/error.h"
#include "core/base/files.h"
#include "core/eval/npy.h"
#include "core/eval/statistics.h"
#include "core/ir/names.h"
#include "core/judge/check.h"
#include "core/ops/cells.h"
#include "core/rewrite/rewriter.h"
#include "tests/support/graphs.h"

#include <QTemporaryDir>
#include <QTest>

using namespace fuselens;
using namespace fuselens::testing;
using Cells = std::vector<double>;

namespace {

Cells outputOf(const Graph& graph, const eval::Inputs& inputs = {})
{
    return ops::cellsOf(*eval::evaluate(graph, inputs).front().asTensor());
}

QString refusalOf(const Graph& graph, const eval::Inputs& inputs = {})
{
    try {
        eval::evaluate(graph, inputs);
    } catch (const Unevaluable& refusal) {
        return refusal.what();
    }
    return {};
}

/// Makes one Step with `rewrite`, and checks it.
eval::Comparison check(const std::string& lines, const std::function<void(Rewriter&, const Graph&)>& rewrite)
{
    const Graph before = graphOf(lines);
    Graph after = before;
    Rewriter rewriter(after);
    rewrite(rewriter, after);
    return eval::checkStep(before, after, rewriter.commit({}), analysis::Types(before), {});
}

auto setting(const char* name, const char* argument, Attribute value)
{
    return [=](Rewriter& rewriter, const Graph& graph) {
        Node node = graph.node(nodeNamed(graph, name));
        setArgument(node.arguments, argument, value);
        rewriter.update(nodeNamed(graph, name), node);
    };
}

auto replacing(const char* name, const char* by)
{
    return [=](Rewriter& rewriter, const Graph& graph) {
        const NodeId old = nodeNamed(graph, name);
        rewriter.replaceUses(graph.node(old).result(), graph.node(nodeNamed(graph, by)).result());
        rewriter.erase(old);
    };
}

} // namespace

class InterpreterTest : public QObject {
    Q_OBJECT

private slots:
    void viewsSeeWritesAndCopiesDoNot()
    {
        const Graph graph = graphOf(
            "%x = torch.arange(4.0)\n%m = method view(%x, 2, 2)\n%t = method t(%m)\n%copy = method reshape(%t, -1)\n"
            "%row = operator.getitem(%t, 0)\n%w = method mul_(%row, -1)\n%z = method add_(%copy, 10)\n%r = "
            "torch.cat([%x, %copy])\nreturn %r");
        QCOMPARE(outputOf(graph), (Cells{0, 1, -2, 3, 10, 12, 11, 13}));
        QCOMPARE(ops::cellsOf(*eval::evaluateValue(graph, graph.node(nodeNamed(graph, "x")).result(), {}).asTensor()),
                 (Cells{0, 1, 2, 3}));
    }

    void runsLoops()
    {
        const Graph graph = graphOf("%x: f32[1] = input\n%n: int = constant prim::Constant(value=3)\n%yes: bool = "
                                    "constant prim::Constant(value=1)\n"
                                    "%r = prim::Loop(%n, %yes, %x) { @captures\n%i = input\n%h = input\n%next = "
                                    "aten::mul(%h, %x)\nreturn %yes, %next\n}\nreturn %r",
                                    "torchscript");
        QCOMPARE(outputOf(graph, {{{"x", ops::tensorOf(DType::F32, {1}, {2})}}}), Cells{16});
    }

    void randomValuesSuitTheirUseAndFollowTheSeed()
    {
        const Graph graph = graphOf(
            "%i: i64[64] = input\n%p_table: f32[3,4] = input\n%v: f32[4] = input\n%e = torch.embedding(%p_table, %i)\n"
            "%s = torch.sqrt(%v)\n%r = torch.div(%e, %s)\nreturn %r");
        QCOMPARE(eval::statisticsOf(outputOf(graph)).nans, 0U);
        QCOMPARE(outputOf(graph), outputOf(graph));
        QVERIFY(outputOf(graph) != outputOf(graph, {.seed = 1}));
    }

    void refusesByName()
    {
        QVERIFY(refusalOf(graphOf("%x: f32[2] = input\n%r = mystery(%x)\nreturn %r")).contains("mystery"));
        QVERIFY(refusalOf(graphOf("%r = torch.randn(2)\nreturn %r")).contains("random"));
        QVERIFY(
            refusalOf(graphOf("%pixels = input\n%r = torch.relu(%pixels)\nreturn %r")).contains("no value for pixels"));
        QVERIFY(refusalOf(graphOf("%x: qi8[2] = input\n%r = torch.neg(%x)\nreturn %r")).contains("qi8"));
        QVERIFY(refusalOf(graphOf("%a = torch.neg(%b)\n%b = torch.neg(%a)\nreturn %b")).contains("not defined ahead"));
        QVERIFY(refusalOf(graphOf("%r = torch.ones(1000000, 1000000)\nreturn %r")).contains("memory limit"));
    }

    void freesValuesAfterTheirLastUse()
    {
        std::string lines = "%v0: f32[1000] = input\n";
        for (int i = 1; i <= 50; ++i)
            lines += "%v" + std::to_string(i) + " = torch.neg(%v" + std::to_string(i - 1) + ")\n";
        QCOMPARE(refusalOf(graphOf(lines + "return %v50"), {.memoryLimit = 12'000}), "");
        QVERIFY(refusalOf(graphOf(lines + "return %v50"), {.memoryLimit = 6'000}).contains("memory limit"));
    }

    void canBeCancelled()
    {
        const Progress progress;
        const Graph graph = graphOf("%x: f32[2] = input\n%a = torch.neg(%x)\n%b = torch.neg(%a)\nreturn %b");
        QVERIFY_THROWS_EXCEPTION(Cancelled, eval::evaluate(graph, {}, progress, [&](NodeId, ValueId, const Attribute&) {
                                     progress.cancel();
                                 }));
    }

    void readsAndWritesNpy()
    {
        const QTemporaryDir folder;
        const std::string path = folder.filePath("x.npy").toStdString();
        const Tensor tensor = ops::tensorOf(DType::I16, {2, 3}, {1, -2, 3, 4, 5, 6});
        std::string bytes = eval::npyBytes(tensor);
        writeFile(path, bytes);
        QCOMPARE(eval::readNpy(path), tensor);
        writeFile(path, bytes.replace(bytes.find("False"), 5, "True "));
        QCOMPARE(ops::cellsOf(eval::readNpy(path)), (Cells{1, 3, 5, -2, 4, 6}));
        writeFile(path, bytes.substr(0, bytes.size() - 1));
        QVERIFY_THROWS_EXCEPTION(Error, eval::readNpy(path));
    }

    void attachesTypesAndParameters()
    {
        const Tensor pair = ops::tensorOf(DType::F32, {2}, {1, 2});
        const eval::Inputs inputs{{{"x", pair}, {"layer.w", pair}}};
        const Graph graph = eval::attachInputs(graphOf("%x = input\n%w = parameter layer.w\nreturn %x, %w"), inputs);
        QCOMPARE(toString(graph.value(graph.node(graph.first()).result()).type), "f32[2]");
        QCOMPARE(graph.node(graph.first()).storedValue(), nullptr);
        QCOMPARE(*graph.node(nodeNamed(graph, "w")).storedValue()->asTensor(), pair);
        QVERIFY_THROWS_EXCEPTION(Error, eval::attachInputs(graphOf("%x: f32[3] = input\nreturn %x"), inputs));
    }

    void toleranceFollowsTheDtype()
    {
        const auto compare = [](DType dtype, double cell) {
            return eval::compare(Attribute::tensor(ops::tensorOf(dtype, {2, 2}, {1, 2, 3, 4})),
                                 Attribute::tensor(ops::tensorOf(dtype, {2, 2}, {1, 2, cell, 4})));
        };
        QVERIFY(compare(DType::F32, 3.000001).same());
        QVERIFY(compare(DType::F16, 3.004).same());
        QVERIFY(compare(DType::F64, 3.000001).different());
        QVERIFY(compare(DType::F32, std::nan("")).different());
        QCOMPARE(compare(DType::F32, 3.004).cell, (std::vector<std::int64_t>{1, 0}));
    }

    void catchesADroppedEpsilonBesideAnUnknownOperator()
    {
        const std::string lines = "%x = input\n%u: f32[4,8] = mystery(%x)\n%n = torch.layer_norm(%u, [8], "
                                  "eps=1e-05)\n%r = mystery(%n)\nreturn %r";
        QVERIFY(check(lines, setting("n", "cudnn_enable", Attribute::boolean(false))).same());
        const eval::Comparison dropped = check(lines, setting("n", "eps", Attribute::real(0)));
        QVERIFY(dropped.different());
        QCOMPARE(dropped.node, "n");
    }

    void checksMergesAgainstWhatCameBefore()
    {
        const std::string lines = "%x = input\n%u: f32[9] = mystery(%x)\n%a = torch.exp(%u)\n%b = torch.exp(%u)\n%c = "
                                  "torch.relu(%b)\n%d = torch.neg(%c)\n%r = mystery(%a, %d)\nreturn %r";
        QVERIFY(check(lines, replacing("b", "a")).same());
        QVERIFY(check(lines, replacing("c", "b")).same());
        QVERIFY(check(lines, replacing("d", "c")).different());
        const eval::Comparison unknown = check(lines, setting("u", "mode", Attribute::integer(1)));
        QVERIFY(!unknown.checked() && unknown.reason.find("mystery") != std::string::npos);
    }

    void seesAReadMovedAcrossAWrite()
    {
        const std::string lines = "%x: f32[9] = input\n%v = method view(%x, -1)\n%a = torch.sin(%x)\n%c = "
                                  "torch.cos(%a)\n%w = method relu_(%v)\n%b = torch.neg(%x)\nreturn %c, %b";
        const auto moving = [](const char* name, const char* after) {
            return [=](Rewriter& rewriter, const Graph& graph) {
                rewriter.move(nodeNamed(graph, name), graph.after(nodeNamed(graph, after)));
            };
        };
        QVERIFY(check(lines, moving("c", "w")).same());
        QVERIFY(check(lines, moving("b", "c")).different());
        QVERIFY(check(lines, moving("w", "b")).different());
    }

    void comparesWholeGraphs()
    {
        const Graph original = graphOf("%x: f32[5] = input\n%a = torch.add(%x, %x)\nreturn %a");
        QVERIFY(eval::compareGraphs(original, graphOf("%renamed = input\n%b = torch.mul(%renamed, 2)\nreturn %b"), {})
                    .same());
        QCOMPARE(eval::compareGraphs(original, graphOf("%x = input\n%b = torch.mul(%x, 3)\nreturn %b"), {}).node, "b");
        QVERIFY(!eval::compareGraphs(
                     original, graphOf("%x = input\n%w: f32[5] = parameter w\n%b = torch.mul(%x, %w)\nreturn %b"), {})
                     .checked());
    }

    void binsWholeNumbersOneEach()
    {
        const eval::Histogram histogram = eval::histogramOf({1, 1, 3, std::nan("")}, 40);
        QCOMPARE(histogram.counts, (Cells{2, 0, 1}));
        QCOMPARE(histogram.start, 0.5);
    }
};

QTEST_GUILESS_MAIN(InterpreterTest)
#include "interpreter_test.moc"
