#include "core/base/error.h"
#include "core/base/files.h"
#include "core/diagnosis/reduce.h"
#include "core/formats/formats.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/sources/request.h"
#include "tests/support/data.h"
#include "tests/support/dumps.h"

#include <QTemporaryDir>
#include <QTest>
#include <fmt/core.h>

using namespace fuselens;
using testing::dataPath;
using testing::graphIn;
using Elements = std::vector<double>;

namespace {

std::string functionOf(const QString& lines, std::string_view heading = "@main()")
{
    return fmt::format("func.func {} {{\n{}\n}}\n", heading, lines.toStdString());
}

std::string banner(std::string_view when, std::string_view pass)
{
    return fmt::format("// -----// IR Dump {} Pass ({}) //----- //\n", when, pass);
}

std::shared_ptr<const trace::Trace> traceOf(const trace::Request& request)
{
    return std::make_shared<const trace::Trace>(trace::open(request).pipeline);
}

std::string scaled(std::string_view name, double factor)
{
    return functionOf(
        QString("%c = arith.constant %1 : f32\n%r = arith.mulf %x, %c : f32\nreturn %r : f32").arg(factor, 0, 'f', 1),
        fmt::format("private @{}(%x: f32) -> f32", name));
}

const std::string caller = functionOf(
    "%a = call @f(%x) : (f32) -> f32\n%b = call @g(%a) : (f32) -> f32\nreturn %b : f32", "@main(%x: f32) -> f32");

} // namespace

class MlirTest : public QObject {
    Q_OBJECT

private slots:
    void writesAnUnknownDialectBackUnchanged()
    {
        const std::string text = readFile(dataPath("formats/mlir/foreign.mlir"));
        const Graph graph = graphIn(text);
        QCOMPARE(formats::write(graphIn(formats::write(graph, "flg")), "source"), text);
        QCOMPARE(graph.node(nodeNamed(graph, "a#0")).source.str(), "kernel.py:4");
        QCOMPARE(graph.node(nodeNamed(graph, "s")).bodies.size(), 1U);
        QCOMPARE(graph.node(nodeNamed(graph, "i")).operands.size(), 2U); // The branches that lead to its block.
        QVERIFY(testing::findingsOn(graph).find("error") == std::string::npos);
        QVERIFY(testing::findingsOn(graph).find("defined-before-use") == std::string::npos);
    }

    void anOpenBracketIsASyntaxError()
    {
        QVERIFY(testing::failureIn(
                    functionOf("%a = tensor.empty( : tensor<2xf32>\n%b = tensor.empty() : tensor<2xf32>\nreturn"))
                    .find("expected the end of a '('")
                != std::string::npos);
    }

    void damagedTextIsNotWrittenOut()
    {
        Graph graph = graphIn(functionOf("%a = my.op() : f32\n%b = my.op() : f32\nreturn"));
        std::string saved = formats::write(graph, "flg");
        saved.replace(saved.find("my.op() :"), 9, "my.op( :");
        graph = graphIn(saved);
        QVERIFY_THROWS_EXCEPTION(Error, formats::write(graph, "mlir"));
    }

    void lintKnowsDominance()
    {
        std::string text = readFile(dataPath("formats/mlir/foreign.mlir"));
        text.insert(text.find("my.return"), "%late = arith.addi %next, %n : i32\n");
        QVERIFY(testing::findingsOn(graphIn(text)).find("compiler-error at late") != std::string::npos);
    }

    void computes_data()
    {
        QTest::addColumn<QString>("lines");
        QTest::addColumn<Elements>("elements");
        const QString square = "%m = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>\n";
        const QString zeros = "%z = arith.constant dense<0.0> : tensor<2x2xf32>\n",
                      back = "\nreturn %r : tensor<2x2xf32>";
        QTest::newRow("named product") << square + zeros
                + "%r = linalg.matmul ins(%m, %m : tensor<2x2xf32>, tensor<2x2xf32>) outs(%z : tensor<2x2xf32>) -> "
                  "tensor<2x2xf32>"
                + back << Elements{7, 10, 15, 22};
        QTest::newRow("transpose") << square + zeros
                + "%r = linalg.transpose ins(%m : tensor<2x2xf32>) outs(%z : tensor<2x2xf32>) permutation = [1, 0]"
                + back << Elements{1, 3, 2, 4};
        QTest::newRow("stablehlo") << square
                + "%r = stablehlo.dot_general %m, %m, contracting_dims = [0] x [0] : (tensor<2x2xf32>, "
                  "tensor<2x2xf32>) -> tensor<2x2xf32>"
                + back << Elements{10, 14, 14, 20};
        QTest::newRow("slices") << square + zeros
                + "%s = tensor.extract_slice %m[0, 1] [2, 1] [1, 1] : tensor<2x2xf32> to tensor<2xf32>\n"
                  "%r = tensor.insert_slice %s into %z[1, 0] [1, 2] [1, 1] : tensor<2xf32> into tensor<2x2xf32>"
                + back << Elements{0, 0, 2, 4};
        QTest::newRow("a loop swaps") << "%a = arith.constant 1.0 : f32\n%b = arith.constant 2.0 : f32\n"
                                         "%r:2 = affine.for %i = 0 to 3 iter_args(%p = %a, %q = %b) -> (f32, f32) "
                                         "{\naffine.yield %q, %p : f32, f32\n}\nreturn %r#0 : f32"
                                      << Elements{2};
        QTest::newRow("floors") << "%a = arith.constant -7 : index\n%r = affine.apply affine_map<(d) -> ((d floordiv "
                                   "2) * 10 + d mod 2)>(%a)\nreturn %r : index"
                                << Elements{-39};
        QTest::newRow("narrow integers")
            << "%a = arith.constant -2 : i8\n%b = arith.constant 2 : i8\n%r = arith.divui %a, %b : i8\nreturn %r : i8"
            << Elements{127};
        QTest::newRow("a view writes through")
            << "%b = memref.alloc() : memref<4xf32>\n%one = arith.constant 1.0 : f32\n%two = arith.constant 2.0 : f32\n"
               "linalg.fill ins(%one : f32) outs(%b : memref<4xf32>)\n%v = memref.subview %b[1] [2] [2] : "
               "memref<4xf32> to memref<2xf32, strided<[2], offset: 1>>\n"
               "linalg.fill ins(%two : f32) outs(%v : memref<2xf32, strided<[2], offset: 1>>)\nreturn %b : "
               "memref<4xf32>"
            << Elements{1, 2, 1, 2};
    }
    void computes()
    {
        QFETCH(QString, lines);
        QFETCH(Elements, elements);
        QCOMPARE(testing::outputElements(graphIn(functionOf(lines))), elements);
    }

    void anAttributeThatIsNotUnderstoodLeavesTheOperationUnknown()
    {
        const Graph graph = graphIn(
            functionOf("%a = arith.constant 1.1 : f32\n%r = arith.truncf %a downward : f32 to f16\nreturn %r : f16"));
        QCOMPARE(testing::findingsOn(graph), "unknown-op at r");
    }

    void aNestIsOneBoxJoinedToTheWriterOfItsBuffer()
    {
        const Graph graph = graphIn(readFile(dataPath("formats/mlir/buffers.mlir")));
        const NodeId writer = nodeNamed(graph, "roots'1"), reader = nodeNamed(graph, "y'2");
        QCOMPARE(findArgument(graph.node(reader).arguments, "computes")->asText(), "subf over 2×4");
        QVERIFY(std::ranges::count(readsOf(graph, reader), graph.node(writer).result()) > 0);
    }

    void findsAReadOfWhatNothingWrote()
    {
        const auto trace = traceOf({.paths = {dataPath("pipelines/alias")}});
        const trace::Bisection found = trace::bisect(trace);
        QCOMPARE(found.firstBad.value().span.pass, "loop-fusion");
        QVERIFY(found.firstBad->message.find("reads rows[0,0], which nothing has written") != std::string::npos);
        const trace::Reduction reduction = trace::reduce(trace, *found.firstBad);
        const std::string pair = banner("After", "input") + formats::write(reduction.trace->input().graph, "source")
            + banner("After", "fusion") + formats::write(reduction.trace->output().graph, "source");
        QVERIFY(trace::bisect(traceOf({.pasted = pair})).firstBad);
    }

    void findsAReadOutOfBounds()
    {
        const auto copying = [](int end) {
            return functionOf(QString("affine.for %i = 0 to %1 {\n%v = affine.load %x[%i] : "
                                      "memref<4xf32>\naffine.store %v, %y[0] : memref<1xf32>\n}\nreturn")
                                  .arg(end),
                              "@main(%x: memref<4xf32>, %y: memref<1xf32>)");
        };
        const auto messageFor = [&](int end) {
            return QString::fromStdString(trace::bisect(traceOf({.pasted = banner("After", "a") + copying(4)
                                                                     + banner("After", "b") + copying(end)}))
                                              .firstBad.value()
                                              .message);
        };
        QVERIFY(messageFor(5).contains("reads x[4], which lies outside its shape [4]"));
        QVERIFY(messageFor(3).contains("y[0]"));
    }

    void splicesFunctionsAndBlamesTheRightBanner_data()
    {
        QTest::addColumn<QString>("when");
        QTest::addColumn<QString>("guilty");
        QTest::newRow("after") << "After" << "second";
        QTest::newRow("before") << "Before" << "first";
    }
    void splicesFunctionsAndBlamesTheRightBanner()
    {
        QFETCH(QString, when);
        QFETCH(QString, guilty);
        std::string log;
        for (const auto& [first, second] : {std::pair(scaled("f", 2), scaled("f", 2)),
                                            std::pair(scaled("g", 3), scaled("g", 4)), std::pair(caller, caller)})
            log += banner(when.toStdString(), "first") + first + banner(when.toStdString(), "second") + second;
        const auto trace = traceOf({.pasted = log});
        QCOMPARE(trace->pipeline().stages.at(2).section, "@g");
        QCOMPARE(trace->input().graph.block(Graph::root).name.str(), "main");
        QCOMPARE(trace::bisect(trace).firstBad.value().span.pass, guilty.toStdString());
    }

    void aLogInAFolderIsNotTakenForOneDump()
    {
        const QTemporaryDir folder;
        writeFile(folder.filePath("passes.log").toStdString(),
                  banner("After", "first") + scaled("f", 2) + banner("After", "second") + scaled("f", 3));
        const trace::Request request{.paths = {folder.path().toStdString()}};
        QCOMPARE(trace::bisect(traceOf(request)).firstBad.value().span.pass, "second");

        writeFile(folder.filePath("input.mlir").toStdString(), scaled("f", 2));
        QVERIFY(trace::bisect(traceOf(request)).unchecked.at(0).reason.ends_with("open it by itself"));
    }

    void aFailedPassIsTheFindingOnItsOperation()
    {
        const std::string function =
            "\"func.func\"() <{function_type = () -> f32, sym_name = \"main\"}> ({\n%0 = \"my.one\"() {n = 1} : () -> "
            "f32\n%1 = \"my.one\"() {n = 2} : () -> f32\n\"func.return\"(%1) : (f32) -> ()\n}) : () -> ()\n";
        const std::string log = banner("After", "cse") + function
            + "a.mlir:3:4: error: no lowering\na.mlir:3:4: note: see current operation: %7 = \"my.one\"() {n = 2} : () "
              "-> f32\n"
              "// -----// IR Dump After Lower Failed (lower) //----- //\n"
            + function;
        const trace::BadStep bad = trace::bisect(traceOf({.pasted = log})).firstBad.value();
        QCOMPARE(bad.span.pass, "lower");
        QCOMPARE(bad.node.name, "1");
        QVERIFY(bad.message.find("no lowering") != std::string::npos);
    }

    void branchesAndUnknownEffectsAreNotChecked()
    {
        std::string text = readFile(dataPath("formats/mlir/foreign.mlir"));
        std::string log = banner("After", "a") + text + banner("After", "b");
        log += text.replace(text.find("addi %i, %n"), 11, "addi %n, %i");
        const trace::Bisection found = trace::bisect(traceOf({.pasted = log}));
        QVERIFY(!found.firstBad && found.checked.empty() && found.unchecked.size() == 1);
    }

    void rewritesThatDifferOnlyInTheirTypesAreJudgedApart()
    {
        const auto through = [](const char* first, const char* second) {
            const QString trip =
                "%n = arith.trunci %x : i32 to TYPE\n%r = arith.extsi %n : TYPE to i32\nreturn %r : i32";
            const auto function = [&](const char* name, const char* type) {
                return functionOf(type == nullptr ? "return %x : i32" : QString(trip).replace("TYPE", type),
                                  fmt::format("@{}(%x: i32) -> i32", name));
            };
            return function("f", first) + function("g", second);
        };
        const auto log = banner("After", "a") + "module {\n" + through(nullptr, nullptr) + "}\n" + banner("After", "b")
            + "module {\n" + through("i16", "i8") + "}\n";
        const trace::Bisection found = trace::bisect(traceOf({.pasted = log}));
        QVERIFY(found.firstBad.value().node.name.starts_with("g/"));
    }

    void aChangedGlobalIsAChange()
    {
        const auto holding = [](int number) {
            return fmt::format("module {{\nmemref.global @g : memref<1xi32> = dense<{}>\n{}}}\n", number,
                               functionOf("%g = memref.get_global @g : memref<1xi32>\nreturn %g : memref<1xi32>"));
        };
        QCOMPARE(
            trace::bisect(traceOf({.pasted = banner("After", "a") + holding(1) + banner("After", "b") + holding(2)}))
                .unchecked.size(),
            1U);
    }

    void aLogThatIsCutShortIsNoFinding()
    {
        const trace::Bisection found = trace::bisect(traceOf({.paths = {dataPath("formats/mlir/cut_short.log")}}));
        QVERIFY(!found.firstBad && !found.checked.empty());
    }
};

QTEST_GUILESS_MAIN(MlirTest)
#include "mlir_test.moc"
