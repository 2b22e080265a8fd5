#include "core/analysis/cost.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/diagnosis/bisect.h"
#include "core/ir/names.h"
#include "core/ops/cells.h"
#include "core/sources/assumed_sizes.h"
#include "core/sources/bound_sizes.h"
#include "core/sources/request.h"
#include "tests/support/graphs.h"

#include <QTemporaryDir>
#include <QTest>
#include <fmt/core.h>

using namespace fuselens;
using namespace fuselens::trace;
using testing::graphOf;
using testing::linesOf;

namespace {

constexpr std::string_view dynamicDump = R"dump(
def forward(self, s0: "Sym(s0)", x: "f32[2*s0, s1][s1, 1]cpu"):
    y: "f32[s0, 2*s1][2*s1, 1]cpu" = x.reshape(s0, -1)
    z: "f32[(s0//2), 2*s1][4*s1, 1]cpu" = y[slice(1, None, 2)]
    return z
)dump";

Pipeline opened(Sizes sizes)
{
    return open({.pasted = std::string(dynamicDump), .declarations = {.sizes = std::move(sizes)}}).pipeline;
}

const Type& typeOf(const Graph& graph, std::string_view name)
{
    return graph.value(graph.node(nodeNamed(graph, name)).result()).type;
}

std::string dumpOf(std::string_view inputs, std::string_view function, int line = 3, int extent = 4)
{
    std::string signature;
    for (const std::string_view input : pieces(inputs, ' '))
        signature += fmt::format(", {}: \"f32[{}]\"", input, extent);
    return fmt::format("def forward(self{}):\n    # File: model.py:{} in forward, code: f(x)\n"
                       "    y = torch.ops.aten.{}.default({})\n    return (y,)\n",
                       signature, line, function, pieces(inputs, ' ').back());
}

std::vector<std::size_t> lengthsOf(const Opened& opened)
{
    std::vector<std::size_t> lengths;
    for (const Lineage& lineage : opened.lineages)
        lengths.push_back(lineage.length);
    return lengths;
}

} // namespace

class SizesAndPhasesTest : public QObject {
    Q_OBJECT

private slots:
    void sizesGoIntoExpressionsStridesAndIntegers()
    {
        const Graph graph = *opened({{"s0", 6}, {"s1", 5}}).input;
        QCOMPARE(typeOf(graph, "s0").spelling.str(), "Sym(6)");
        QCOMPARE(typeOf(graph, "z").spelling.str(), "f32[3, 10][20, 1]cpu");
        const analysis::Types types(graph, {}, analysis::Types::Annotations::InputsOnly);
        QCOMPARE(toString(types.of(graph.node(nodeNamed(graph, "z")).result())), "f32[3,10]");
    }

    void sizesCanBeBoundInPartAndAgainAfterSaving()
    {
        Pipeline pipeline = opened({{"s1", 5}});
        QCOMPARE(toString(typeOf(*pipeline.input, "y")), "f32[s0,10]");
        pipeline.input =
            std::make_shared<const Graph>(graphOf(linesOf(*pipeline.input), "fx @declared(bound_sizes=['s1', 5])"));
        pipeline = redeclared(pipeline, {.sizes = {{"s0", 2}}}, "");
        QCOMPARE(toString(typeOf(*pipeline.input, "y")), "f32[2,10]");
        pipeline = redeclared(pipeline, {.sizes = {{"s0", 4}, {"s1", leftOpen}}}, "");
        QCOMPARE(toString(typeOf(*pipeline.input, "y")), "f32[4,2*s1]");
        QCOMPARE(inputSizesOf(*pipeline.input), (Sizes{{"s0", 4}, {"s1", leftOpen}}));
        QCOMPARE(pipeline.declarations.sizes, (Sizes{{"s0", 4}}));
    }

    void anyTextCanNameASize()
    {
        Graph graph = graphOf(R"(%x: f32["batch size","past + seq","seq - 3"] = input)"
                              "\nreturn %x",
                              "onnx");
        QCOMPARE(allSizesOf(graph).size(), 3U);
        QCOMPARE(toString(typeOf(bindSizes(graph, {{"batch size", 2}, {"past", 1}, {"seq", 7}}), "x")), "f32[2,8,4]");
        QVERIFY_THROWS_EXCEPTION(Error, bindSizes(graph, {{"seq", 1}}));
    }

    void anUnknownSizeGetsTheNearest()
    {
        try {
            opened({{"s11", 5}});
            QFAIL("it was accepted");
        } catch (const Error& error) {
            QCOMPARE(QString(error.what()), "unknown size 's11'; did you mean 's1'?");
        }
    }

    void sizesFollowFromGivenTensors()
    {
        const eval::Inputs inputs{{{"x", ops::tensorOf(DType::F32, {6, 5}, std::vector<double>(30))}}};
        const SizedGraph sized = withAllSizes(*opened({}).input, inputs);
        QCOMPARE(sized.fromInputs, (Sizes{{"s0", 3}, {"s1", 5}}));
        QVERIFY(sized.assumed.empty());
    }

    void assumedSizesAreRelatedAsTheGraphNeeds()
    {
        const Graph graph = graphOf(R"(
            %x: f32[batch,seq] = input
            %cache: f32[batch,past] = input
            %mask: f32[batch,total] = input
            %all = Concat(%cache, %x, axis=1)
            %r = Mul(%all, %mask)
            return %r)",
                                    "onnx");
        const SizedGraph sized = withAllSizes(bindSizes(graph, {{"seq", 7}, {"past", 20}}), {});
        QCOMPARE(sized.assumed, (Sizes{{"batch", 1}, {"total", 27}}));
        const analysis::Cost cost = analysis::costOf(sized.graph, analysis::Types(sized.graph));
        QVERIFY(cost.complete());
        QCOMPARE(cost.flops, 27.0);
    }

    void eachPhaseAndGraphInAFolderIsALineage()
    {
        const QTemporaryDir folder;
        const std::pair<const char*, std::string> dumps[] = {{"0_pre_grad_a", dumpOf("L_x_", "sin")},
                                                             {"1_joint_graph_a", dumpOf("primals_1 tangents_1", "cos")},
                                                             {"2_post_grad_a", dumpOf("primals_1", "sin")},
                                                             {"3_post_grad_b", dumpOf("primals_1", "tan")},
                                                             {"4_post_grad_a", dumpOf("primals_1", "exp", 9)},
                                                             {"5_post_grad_a", dumpOf("primals_1", "exp", 9, 5)},
                                                             {"6_post_grad_a", dumpOf("primals_1 tangents_1", "neg")},
                                                             {"7_post_grad_b", "not a dump"}};
        for (const auto& [name, text] : dumps)
            writeFile(folder.filePath(name).toStdString() + ".py", text);
        const Opened all = open({.paths = {folder.path().toStdString()}});
        QCOMPARE(lengthsOf(all), (std::vector<std::size_t>{1, 1, 2, 1, 1, 2}));
        QCOMPARE(all.lineages.at(all.lineage).title, "forward graph, from 2_post_grad_a.py");
        QCOMPARE(bisect(std::make_shared<const Trace>(all.pipeline)).firstBad.value().span.pass, "post_grad_b");
    }

    void otherPassesMayChangeTheInputs()
    {
        const QTemporaryDir folder;
        writeFile(folder.filePath("0_dynamo.py").toStdString(), dumpOf("L_x_", "sin"));
        writeFile(folder.filePath("1_lower.py").toStdString(), dumpOf("arg0_1", "sin", 3, 5));
        QCOMPARE(open({.paths = {folder.path().toStdString()}}).pipeline.stages.size(), 1U);
    }

    void aRecompilationInALogIsALineageOfItsOwn()
    {
        const std::string log =
            dumpOf("primals_1", "sin") + "\n" + dumpOf("primals_1", "sin", 3, 5) + "\n" + dumpOf("primals_1", "cos");
        QCOMPARE(lengthsOf(open({.pasted = log})), (std::vector<std::size_t>{2, 1}));
    }
};

QTEST_GUILESS_MAIN(SizesAndPhasesTest)
#include "sizes_and_phases_test.moc"
