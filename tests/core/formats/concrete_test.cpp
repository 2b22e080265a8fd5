#include "core/base/error.h"
#include "core/ir/names.h"
#include "tests/support/dumps.h"
#include "tests/support/graphs.h"
#include "tests/support/pass_runs.h"

#include <QTest>

#include <numeric>

using namespace fuselens;
using namespace fuselens::testing;
using Elements = std::vector<double>;
using Integers = std::vector<std::int64_t>;

namespace {

/// The value of one expression over %0, with the graph written and read again on the way.
Elements valueOf(const std::string& expression, const Integers& elements, Tensor::Extents shape = {})
{
    if (shape.empty())
        shape = {std::ssize(elements)};
    const Graph graph = graphIn("%0 = x\n%1 = " + expression + "\nreturn %1\n");
    const std::string written = formats::write(graph, "source");
    if (written != "%0 = x\n%1 = " + expression + "\nreturn %1\n")
        throw Error("it is written as " + written);
    return outputElements(graph, {{{"x", Tensor::of(DType::I64, shape, elements)}}});
}

} // namespace

class ConcreteTest : public QObject {
    Q_OBJECT

private slots:
    void bitsAreCountedFromTheLowest()
    {
        QCOMPARE(valueOf("bits(%0)[0]", {12, 13, -1}), (Elements{0, 1, 1}));
        QCOMPARE(valueOf("bits(%0)[1:4]", {13, 11}), (Elements{6, 5}));
        QCOMPARE(valueOf("bits(%0)[1:3]", {-14, -12}), (Elements{1, 2}));
        QCOMPARE(valueOf("bits(%0)[3::-1]", {13}), (Elements{11}));
        QCOMPARE(valueOf("bits(%0)[2:]", {13}), (Elements{3}));
    }

    void lowBitsAreRoundedOrCutOff()
    {
        QCOMPARE(valueOf("round_bit_pattern(%0, lsbs_to_remove=2, overflow_protection=True, exactness=Exactness.EXACT)",
                         {5, 6, -2, -3}),
                 (Elements{4, 8, 0, -4}));
        QCOMPARE(valueOf("round_bit_pattern(%0, lsbs_to_remove=0)", {5}), (Elements{5}));
        QCOMPARE(valueOf("truncate_bit_pattern(%0, lsbs_to_remove=2)", {7, -1}), (Elements{4, -4}));
    }

    void extensionsHaveTheirMeanings()
    {
        QCOMPARE(valueOf("tlu(%0, table=[4 -1 3 2])", {1, 3, -2}), (Elements{-1, 2, 3}));
        QCOMPARE(valueOf("dynamic_tlu(%0, %0)", {2, 0, 1}), (Elements{1, 2, 0}));
        QCOMPARE(valueOf("relu(%0)", {-2, 3}), (Elements{0, 3}));
        QCOMPARE(valueOf("identity(%0)", {-2, 3}), (Elements{-2, 3}));
        QCOMPARE(valueOf("maxpool1d(%0, kernel_shape=(2,), strides=(1,), pads=(1, 1), dilations=(1,), ceil_mode=False)",
                         {-5, -2, -7}, {1, 1, 3}),
                 (Elements{-5, -2, -2, -7}));
    }

    void aConditionalNamesItsConditionSecond()
    {
        const std::string text = "%0 = x\n%1 = [10 20]\n%2 = 7\n%3 = %1 if %0 else %2\nreturn %3\n";
        const Graph graph = graphIn(text);
        QCOMPARE(outputElements(graph, {{{"x", Tensor::of(DType::I64, {2}, Integers{1, 0})}}}), (Elements{10, 7}));
        QCOMPARE(formats::write(graph, "source"), text);
    }

    void anIntegerBesideAnArrayIsAnAdvancedIndex()
    {
        Integers elements(8);
        std::iota(elements.begin(), elements.end(), 0);
        QCOMPARE(valueOf("%0[0, :, [0, 1]]", elements, {2, 2, 2}), (Elements{0, 2, 1, 3}));
        QCOMPARE(valueOf("%0[:, 0, [1, 0]]", elements, {2, 2, 2}), (Elements{1, 0, 5, 4}));
        QCOMPARE(valueOf("%0[1, :, 0]", elements, {2, 2, 2}), (Elements{4, 6}));
    }

    void aBareCastTakesThePrintedType()
    {
        const Graph graph =
            graphIn("%0 = 2.75 # ClearScalar<float64>\n%1 = astype(%0) # ClearScalar<uint2>\nreturn %1");
        QCOMPARE(outputElements(graph), (Elements{2}));
        QVERIFY(formats::write(graph, "source").find("astype(%0) ") != std::string::npos);
        QCOMPARE(findingsOn(graphIn("%0 = x\n%1 = astype(%0)\nreturn %1")), "unknown-op at 1");
        QCOMPARE(outputElements(graphIn("%0 = 2.75\n%1 = astype(%0, dtype=<class 'int'>)\nreturn %1")), (Elements{2}));
    }

    void shortenedTablesAreNeitherEvaluatedNorMerged()
    {
        const std::string lookup = "tlu(%0, table=[ 0  1  4  ...  25 36 49]) # EncryptedScalar<uint6>\n";
        const Graph graph = graphIn("%0 = x # EncryptedScalar<uint3>\n%1 = " + lookup + "%2 = " + lookup
                                    + "%3 = add(%1, %2) # EncryptedScalar<uint7>\nreturn %3\n");
        QCOMPARE(findingsOn(graph), "");
        QVERIFY_THROWS_EXCEPTION(Unevaluable, outputElements(graph));
        QVERIFY(runPasses(graph, "cse").steps.empty());
        QCOMPARE(linesOf(graphIn(formats::write(graph, "source"))), linesOf(graph));
    }

    void whatTheTextHidesStaysUnknown()
    {
        const formats::Dump dump =
            formats::readBytes("%0 = x                                   # EncryptedScalar<uint3>\n"
                               "%1 = <lambda>(%0)                        # EncryptedScalar<uint3>\n"
                               "%2 = array([[%0, %1], [%1 ... 0, %1]])   # EncryptedTensor<uint3, shape=(4, 2)>\n"
                               "%3 = [[[1 2]  [ ... ]  [7 8]]]           # ClearTensor<uint4, shape=(2, 4, 2)>\n"
                               "%4 = reshape(%3, newshape=(1, 1, 1,  ... , 2, 4, 2)) # ClearTensor<uint4, shape=(1, 1, "
                               "1, 1, 1, 1, 2, 4, 2)>\n"
                               "return %2, %4\n",
                               "test");
        const Graph& graph = dump.graphs.at(0).graph;
        QCOMPARE(findingsOn(graph), "unknown-op at 1, unknown-op at 2, unknown-op at 4");
        QCOMPARE(graph.node(nodeNamed(graph, "2")).operands.size(), 3);
        QVERIFY(dump.notices.at(0).starts_with("The text leaves out operands of %2"));
        QCOMPARE(linesOf(graphIn(formats::write(graph, "source"))), linesOf(graph));
    }

    void linesMayLackTypesAndBearHighlights()
    {
        const Graph graph = graphIn("%0 = [[1.5 2. ] [3.  4. ]]        ∈ [1.5, 4.0]        @ a.b        /m.py:3\n"
                                    "^^^^^^^^^^^^^^^^^^^^^^^^^^ one reason\n"
                                    "                           another\n"
                                    "                           /m.py:3\n"
                                    "%1 = sum(%0, axis=1)                                               /m.py:4\n"
                                    "return %1\n");
        QCOMPARE(outputElements(graph), (Elements{3.5, 7}));
        QCOMPARE(graph.node(nodeNamed(graph, "0")).scope.str(), "a.b");
        QCOMPARE(graph.node(nodeNamed(graph, "1")).source.str(), "/m.py:4");
    }

    void otherCompilersTextIsNotTakenForIt()
    {
        QVERIFY(failureIn("%0 = \"FHE.add_eint\"(%arg0, %arg1) : (!FHE.eint<4>) -> !FHE.eint<4>\nreturn %0\n")
                    .starts_with("test: no graph found"));
    }
};

QTEST_GUILESS_MAIN(ConcreteTest)
#include "concrete_test.moc"
