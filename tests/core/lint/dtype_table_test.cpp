#include "core/analysis/types.h"
#include "core/base/error.h"
#include "core/ir/names.h"
#include "core/lint/dtypes/dtype_check.h"
#include "core/lint/dtypes/dtype_compression.h"
#include "core/lint/dtypes/set_cover.h"
#include "core/lint/linter.h"
#include "tests/support/graphs.h"

#include <QTest>

#include <bit>
#include <random>

using namespace fuselens;
using namespace fuselens::lint;

namespace {

constexpr std::string_view table = R"(
- func: aten::mul.Tensor
  type_alias:
    T0: [Float, Double]
    T1: [Float, Double]
  type_constraint:
  - {self: T0, other: T1, __ret_0: T0}
- func: aten::add.Tensor
  type_alias: {T0: [Float, Long], T1: [Bool]}
  type_constraint:
  - {self: T0, other: T0, alpha: T1, __ret_0: T0}
- func: aten::cat
  type_alias: {T0: [Float]}
  type_constraint:
  - {tensors: T0, __ret_0: T0}
- func: aten::max.dim
  type_alias: {T0: [Float], T1: [Long]}
  type_constraint:
  - {self: T0, values: T0, indices: T1}
)";

Options withTable()
{
    return {std::make_shared<const DtypeTable>(parseDtypeTable(table, "table.yaml"))};
}

Graph edgeGraph(QString lines)
{
    lines = "%f: f32[2,2] = input\n%d: f64[2,2] = input\n%n: i64[2,2] = input\n%b: b8[2,2] = input\n" + lines
        + "\nreturn %r";
    return testing::graphOf(lines.replace("edge.", "executorch.exir.dialects.edge._ops.aten.").toStdString());
}

QString violationsIn(const Graph& graph, const Options& options)
{
    QStringList messages;
    for (const Finding& finding : lintGraph(graph, options)) {
        if (finding.rule == "dtype-constraint")
            messages << QString::fromStdString(finding.message);
    }
    return messages.join('\n');
}

QString errorIn(std::string_view text)
{
    try {
        parseDtypeTable(text, "t.yaml");
    } catch (const Error& problem) {
        return problem.what();
    }
    return {};
}

} // namespace

class DtypeTableTest : public QObject {
    Q_OBJECT

private slots:
    void checks_data()
    {
        QTest::addColumn<QString>("lines");
        QTest::addColumn<bool>("allowed");
        QTest::newRow("two names with equal lists are independent") << "%r: f32 = edge.mul.Tensor(%f, %d)" << true;
        QTest::newRow("one name is one dtype") << "%r: f32 = edge.add.Tensor(%f, %n)" << false;
        QTest::newRow("scalars are not checked") << "%r = edge.add.Tensor(%f, 2, alpha=3)" << true;
        QTest::newRow("a declared result counts") << "%r: f64 = edge.mul.Tensor(%f, %f)" << false;
        QTest::newRow("else the inferred one") << "%r = edge.mul.Tensor(%f, %d)" << false;
        QTest::newRow("a list is its first element") << "%r: f32 = edge.cat.default([%f, %n])" << true;
        QTest::newRow("even if the rest fit") << "%r: f32 = edge.cat.default([%n, %f])" << false;
        QTest::newRow("named results") << "%m = edge.max.dim(%f, 0)\n%r: i64 = operator.getitem(%m, 1)" << true;
        QTest::newRow("are declared on getitem")
            << "%m = edge.max.dim(%f, 0)\n%r: i32 = operator.getitem(%m, 1)" << false;
        QTest::newRow("no entry") << "%r: b8 = edge.sin.default(%b)" << true;
        QTest::newRow("a given table binds ATen too") << "%r = torch.ops.aten.add.Tensor(%d, %d)" << false;
    }

    void checks()
    {
        QFETCH(QString, lines);
        QFETCH(bool, allowed);
        QCOMPARE(violationsIn(edgeGraph(lines), withTable()).isEmpty(), allowed);
    }

    void theBuiltInTableBindsEdgeOperators()
    {
        QCOMPARE(violationsIn(edgeGraph("%r: f64[2,2] = edge.mm.default(%f, %d)"), {}),
                 "The table does not allow aten::mm(self: Float, mat2: Double, __ret_0: Double). The nearest row has "
                 "(self: Double, mat2: Double, __ret_0: Double): cast f to Double.");
        QCOMPARE(violationsIn(edgeGraph("%r = edge.add.Tensor(%f, %n)"), {}), "");
        QCOMPARE(violationsIn(edgeGraph("%r = torch.ops.aten.relu.default(%b)"), {}), "");
    }

    void castsMend_data()
    {
        QTest::addColumn<QString>("line");
        QTest::addColumn<bool>("builtIn");
        QTest::newRow("an operand") << "%r: f64[2,2] = edge.mm.default(%f, %d)" << true;
        QTest::newRow("an operand and back") << "%r: b8[2,2] = edge.relu.default(%b)" << true;
        QTest::newRow("the result") << "%r: i64[2,2] = edge.sigmoid.default(%n)" << true;
        QTest::newRow("one of two slots") << "%r: f32[2,2,2] = edge.embedding.default(%f, %f)" << true;
        QTest::newRow("a list") << "%r: i64[4,2] = edge.cat.default([%n, %n])" << false;
    }

    void castsMend()
    {
        QFETCH(QString, line);
        QFETCH(bool, builtIn);
        const Options options = builtIn ? Options() : withTable();
        Graph graph = edgeGraph(line);
        const NodeId node = nodeNamed(graph, "r");
        const Type promised = graph.value(graph.node(node).result()).type;
        const analysis::Types types(graph);
        Rewriter rewriter(graph);
        QVERIFY(!mendDtypes(rewriter, {graph, types, options}, node).produced.empty());
        const std::vector<Finding> left = lintGraph(graph, options);
        QVERIFY2(left.empty(), (left.empty() ? "" : left.front().message + "\n" + testing::linesOf(graph)).c_str());
        QVERIFY(analysis::Types(graph).of(graph.node(graph.output()).operands.front()) == promised);
        QVERIFY(testing::linesOf(graph).find("aten._to_copy.default") != std::string::npos);
    }

    void compressionIsExactAndReadsBack()
    {
        std::mt19937 random(1);
        for (int turn = 0; turn < 200; ++turn) {
            const std::size_t arity = 1 + random() % 4;
            std::string json = "[";
            for (std::size_t tuples = 1 + random() % 30; tuples > 0; --tuples) {
                json += "[";
                for (std::size_t i = 0; i < arity; ++i)
                    json += std::array{"Float,", "Half,", "Int,", "Bool,"}[random() % (2 + turn % 3)];
                json += "],";
            }
            const OperatorDtypes entry = parseDtypeTable(json + "]", "tuples.json").operators().at(0);
            const Compression result = compress(entry);
            QVERIFY(result.minimal);
            const DtypeTable again = parseDtypeTable(printDtypeTable(DtypeTable({result.entry})), "out.yaml");
            QVERIFY(again.operators().at(0).expand() == entry.expand());
            QCOMPARE(compress(again.operators().at(0)).entry.rows.size(), result.entry.rows.size());
        }
    }

    void equalAndIndependentArgumentsTakeOneRow()
    {
        const auto rows = [](std::string_view json) {
            return compress(parseDtypeTable(json, "").operators().at(0)).entry.rows;
        };
        using Rows = std::vector<OperatorDtypes::Row>;
        QCOMPARE(rows("[[Float, Float], [Int, Int]]"), (Rows{{0, 0}}));
        QCOMPARE(rows("[[Float, Float], [Int, Int], [Int, Float], [Float, Int]]"), (Rows{{0, 1}}));
    }

    void theCoverIsMinimum()
    {
        std::mt19937 random(2);
        for (int turn = 0; turn < 200; ++turn) {
            constexpr unsigned count = 10;
            std::vector<std::vector<std::uint32_t>> sets(count);
            std::vector<unsigned> masks(count);
            for (std::uint32_t element = 0; element < 16; ++element) {
                for (unsigned set = 0; set < count; ++set) {
                    if (set == element % count || random() % 5 == 0) {
                        sets[set].push_back(element);
                        masks[set] |= 1U << element;
                    }
                }
            }
            const auto covers = [&](unsigned choice) {
                unsigned covered = 0;
                for (unsigned set = 0; set < count; ++set)
                    covered |= (choice >> set & 1U) != 0 ? masks[set] : 0;
                return covered == 0xFFFF;
            };
            int fewest = count;
            for (unsigned choice = 0; choice < 1U << count; ++choice)
                fewest = covers(choice) ? std::min(fewest, std::popcount(choice)) : fewest;
            unsigned chosen = 0;
            for (const std::size_t set : minimumCover(sets, 16, {}).chosen)
                chosen |= 1U << set;
            QVERIFY(covers(chosen));
            QCOMPARE(std::popcount(chosen), fewest);
        }
    }

    void badTablesSayWhere()
    {
        const std::string head = "- func: aten::abs\n  type_alias:\n    T0: [Float]\n  type_constraint:\n";
        QCOMPARE(errorIn(head + "  - self: T1\n"), "t.yaml:5:11: unknown alias 'T1'; did you mean 'T0'?");
        QCOMPARE(errorIn(head + "  - self: T0\n  - slef: T0\n"),
                 "t.yaml:6:5: unknown key 'slef'; did you mean 'self'?");
        QCOMPARE(errorIn("[[Float, Dubble]]"), "t.yaml:1:10: unknown dtype 'Dubble'; did you mean 'Double'?");
        QCOMPARE(errorIn("[[Float, Int], [Int]]"), "t.yaml:1:16: this tuple has 1 dtype, but the first has 2");
        QCOMPARE(errorIn("- func: aten::abs\n"), "t.yaml:1:3: 'type_alias' is missing");
        QCOMPARE(errorIn(""), "t.yaml:1:1: the table is empty");
    }
};

QTEST_GUILESS_MAIN(DtypeTableTest)
#include "dtype_table_test.moc"
