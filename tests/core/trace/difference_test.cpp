#include "core/diff/difference.h"
#include "core/diff/headline.h"
#include "core/diff/rewrites.h"
#include "core/formats/flg/flg.h"
#include "core/formats/formats.h"
#include "core/ir/graph_builder.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "tests/support/data.h"
#include "tests/support/graphs.h"

#include <QTest>
#include <fmt/core.h>

#include <filesystem>
#include <random>

using namespace fuselens;
using namespace fuselens::trace;
using analysis::Matching;
using testing::graphOf;

namespace {

QString namesOf(const Graph& graph, const std::vector<NodeId>& nodes)
{
    QStringList names;
    for (const std::string& name : qualifiedNames(graph, nodes))
        names << QString::fromStdString(name);
    return names.join(' ');
}

/// Applies the difference, and checks that it gives `target` exactly and that undoing it gives `start`.
std::vector<Step> stepsBetween(const Graph& start, const Graph& target)
{
    Graph graph = start;
    Rewriter rewriter(graph);
    std::vector<Step> steps;
    applyDifference(rewriter, target, [&](Step step) { steps.push_back(std::move(step)); });
    [&] {
        QCOMPARE(QString::fromStdString(formats::writeFlg(graph)), QString::fromStdString(formats::writeFlg(target)));
    }();
    for (auto step = steps.rbegin(); step != steps.rend(); ++step)
        step->undo(graph);
    [&] { QVERIFY(graph == start); }();
    return steps;
}

QStringList titlesOf(const std::vector<Step>& steps)
{
    QStringList titles;
    for (const Step& step : steps)
        titles << QString::fromStdString(step.title) + (isQuietTitle(step.title) ? " (quiet)" : "");
    return titles;
}

QStringList summariesOf(const std::vector<Step>& steps)
{
    QStringList summaries;
    for (const Step& step : steps)
        summaries << QString::fromStdString(step.summary);
    return summaries;
}

/// Deals the names out again, so that each is still there and means something else; or numbers the values.
Graph renamed(const Graph& graph, std::mt19937& random, bool shuffled)
{
    std::vector<ValueId> values;
    std::vector<std::string> names;
    for (const NodeId id : allNodes(graph)) {
        for (const ValueId result : graph.node(id).results) {
            values.push_back(result);
            names.push_back(shuffled ? graph.value(result).name : std::to_string(names.size()));
        }
    }
    std::ranges::shuffle(names, random);
    GraphBuilder builder(graph);
    for (std::size_t i = 0; i < values.size(); ++i) {
        Value value = graph.value(values[i]);
        value.name = names[i];
        builder.update(values[i], std::move(value));
    }
    return std::move(builder).finish();
}

/// Few operators and few names, so that much is ambiguous. It has bodies, late operands and missing ones.
std::string randomLines(std::mt19937& random)
{
    const auto pick = [&](std::size_t count) { return random() % count; };
    std::string lines = pick(4) == 0 ? "%y = input\n%x = input\n" : "%x = input\n%y = input\n";
    const std::size_t count = 1 + pick(9);
    for (std::size_t i = 0; i < count; ++i) {
        const auto operand = [&] {
            return pick(4) == 0 || i == 0 ? "%x" : fmt::format("%v{}", pick(pick(12) == 0 ? 12 : i));
        };
        switch (pick(6)) {
        case 0:
            lines += fmt::format("%v{} = constant(value={})\n", i, pick(2));
            break;
        case 1:
            lines += fmt::format("%v{0} = cond({1}) {{ @captures\n%in{0} = torch.{2}({3})\nreturn %in{0}\n}}\n", i,
                                 operand(), pick(2) == 0 ? "neg" : "abs", operand());
            break;
        case 2:
            lines += fmt::format("%v{0}, %w{0} = torch.max({1}, {2})\n", i, operand(), pick(2));
            break;
        default:
            lines += fmt::format("%v{} = torch.{}({}, {})\n", i, pick(2) == 0 ? "add" : "mul", operand(), operand());
        }
    }
    return lines + fmt::format("return %v{}", pick(count));
}

} // namespace

class DifferenceTest : public QObject {
    Q_OBJECT

private slots:
    void namesTheKindOfChange_data()
    {
        QTest::addColumn<QString>("from");
        QTest::addColumn<QString>("to");
        QTest::addColumn<QString>("node");
        QTest::addColumn<QString>("what");
        QTest::addColumn<QString>("sentence");
        QTest::newRow("operator") << "torch.mul" << "torch.div" << "b" << "operator" << "mul → div";
        QTest::newRow("attribute") << "dim=1" << "dim=0" << "c" << "attribute" << "dim: 1 → 0";
        QTest::newRow("type") << "%a: f32" << "%a: f16" << "a" << "type" << "type: f32[2] → f16[2]";
        QTest::newRow("operand") << "(%a, %w)" << "(%a, %x)" << "b" << "operand" << "other: w → x";
        QTest::newRow("weight") << "[1, 2]" << "[1, 3]" << "w" << "weight" << "value: ";
    }
    void namesTheKindOfChange()
    {
        QFETCH(QString, from);
        QFETCH(QString, to);
        QFETCH(QString, node);
        QFETCH(QString, what);
        QFETCH(QString, sentence);
        QString lines = "%x = input\n%w = parameter w(value=<f32[2] = [1, 2]>)\n%a: f32[2] = torch.relu(%x)\n"
                        "%b = torch.mul(%a, %w)\n%c = torch.softmax(%b, dim=1)\nreturn %c";
        const Graph before = graphOf(lines.toStdString());
        const Graph after = graphOf(lines.replace(from, to).toStdString());
        std::mt19937 random(1);
        for (const Graph& earlier : {before, renamed(before, random, false)}) {
            const Matching matching(earlier, after);
            QCOMPARE(namesOf(after, matching.changed()), node);
            QVERIFY(matching.added().empty() && matching.removed().empty());
            QCOMPARE(matching.changesOf(matching.changed().front()).names(), std::vector{what.toStdString()});
        }
        const Matching matching(before, after);
        const std::string said = describeChange({before, after, matching}, matching.changed().front());
        QVERIFY2(said.starts_with(sentence.toStdString()), said.c_str());
    }

    void renamingEveryValueOfARealGraphChangesNothing()
    {
        std::mt19937 random(2);
        int graphs = 0;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(testing::dataPath("pipelines"))) {
            if (!entry.path().filename().string().starts_with("0"))
                continue;
            const Graph graph = formats::readPath(entry.path().string()).graphs.front().graph;
            for (const bool shuffled : {false, true}) {
                const Graph other = renamed(graph, random, shuffled);
                QVERIFY2(Matching(graph, other).same(), entry.path().c_str());
                const std::vector<Step> steps = stepsBetween(graph, other);
                QCOMPARE(steps.size(), 1U);
                QVERIFY(onlyRenames(steps.front()));
            }
            ++graphs;
        }
        QVERIFY(graphs >= 10);
    }

    void distrustsNamesThatWereHandedOutAgain()
    {
        const Graph before = graphOf("%x = input\n%add = torch.add(%x, 0)\n%add_1 = torch.add(%add, 1)\n"
                                     "%add_2 = torch.add(%add_1, 2)\n%add_3 = torch.add(%add_2, 3)\nreturn %add_3");
        const Graph after = graphOf("%x = input\n%add = torch.add(%x, 1)\n%add_1 = torch.add(%add, 2)\n"
                                    "%add_2 = torch.add(%add_1, 3)\nreturn %add_2");
        QCOMPARE(namesOf(before, Matching(before, after).removed()), "add");
    }

    void trustsNamesWhereStructureCannotTell()
    {
        const Graph before =
            graphOf("%x = input\n%a = torch.relu(%x)\n%b = torch.relu(%a)\n%c = torch.relu(%b)\nreturn %c");
        const Graph after = graphOf("%x = input\n%a = torch.relu(%x)\n%c = torch.relu(%a)\nreturn %c");
        QCOMPARE(namesOf(before, Matching(before, after).removed()), "b");
    }

    void splitsAPassIntoLocalSteps()
    {
        const Graph before = graphOf("%x = input\n%a = torch.mm(%x, %x)\n%b = torch.relu(%a)\n%c = torch.tanh(%b)\n"
                                     "%dead = torch.neg(%c)\n%d = torch.silu(%c)\nreturn %d");
        const Graph after = graphOf("%x = input\n%f = mm_relu(%x, %x)\n%c = torch.tanh(%f)\n"
                                    "%s = torch.sigmoid(%c)\n%m = torch.mul(%c, %s)\nreturn %m");
        const std::vector<Step> steps = stepsBetween(before, after);
        QCOMPARE(summariesOf(steps),
                 QStringList({"Fused mm and relu into mm_relu, at b.", "Removed neg, at dead.",
                              "Split silu into sigmoid and mul, at d."}));
        QCOMPARE(namesOf(before, steps[0].consumed), "a b");
        QVERIFY(steps[0].changed.empty());
    }

    void fusionsThatShareAMaskStayApart()
    {
        const Graph before = graphOf("%x = input\n%m = input\n%n = Neg(%m)\n%a = Add(%x, %n)\n%b = Softmax(%a)\n"
                                     "%c = Add(%b, %n)\n%d = Softmax(%c)\nreturn %d",
                                     "onnx");
        const Graph after = graphOf("%x = input\n%m = input\n%b = Masked(%x, %m) @name(\"one\")\n"
                                    "%d = Masked(%b, %m) @name(\"two\")\nreturn %d",
                                    "onnx");
        QCOMPARE(titlesOf(stepsBetween(before, after)),
                 QStringList({"Add, Softmax → Masked", "Add, Softmax → Masked", "Removed Neg"}));
    }

    void aMovedOperatorIsOneRewrite()
    {
        const Graph before = graphOf("%x = input\n%t = torch.t(%x)\n%a = torch.relu(%t)\n%b = torch.tanh(%a)\n"
                                     "%c = torch.sum(%b)\nreturn %c");
        const Graph after = graphOf("%x = input\n%a = torch.relu(%x)\n%b = torch.tanh(%a)\n%t = torch.t(%b)\n"
                                    "%c = torch.sum(%t)\nreturn %c");
        QCOMPARE(titlesOf(stepsBetween(before, after)), QStringList{"Moved t"});
    }

    void onlyWhatMeansNothingIsQuiet()
    {
        const auto titleOf = [](const std::string& from, const std::string& to) {
            const auto graph = [](const std::string& line) {
                return graphOf("%x = input\n" + line + "\nreturn %y", "onnx");
            };
            return titlesOf(stepsBetween(graph(from), graph(to))).join('|');
        };
        QVERIFY(titleOf("%y = Gather(%x, %x)", "%y = Gather(%x, %x, axis=0)").endsWith("(quiet)"));
        QCOMPARE(titleOf("%y = Gather(%x, %x)", "%y = Gather(%x, %x, axis=1)"), "Gather with other attributes");
        const std::string constant = "%k = constant(value=<f32[1] = [2]>)\n%y = Add(%x, %k)";
        QVERIFY(titleOf(constant, "%k = parameter k(value=<f32[1] = [2]>)\n%y = Add(%x, %k)").endsWith("(quiet)"));
        QCOMPARE(titleOf(constant, "%k = parameter k(value=<f32[1] = [3]>)\n%y = Add(%x, %k)"),
                 "Other weights or constants");
    }

    void reportsARenamedOutput()
    {
        const Graph before = graphOf("%x = input\n%y = Neg(%x)\nreturn %y", "onnx");
        const Graph after = graphOf("%x = input\n%z = Neg(%x)\nreturn %z", "onnx");
        QCOMPARE(summariesOf(stepsBetween(before, after)), QStringList{"Renamed the output y to z."});
    }

    void aSharedConstantJoinsNoSteps()
    {
        const Graph before =
            graphOf("%x = input\n%two = constant(value=2)\n%a = torch.div(%x, %two)\n%b = torch.relu(%a)\n"
                    "%c = torch.div(%b, %two)\nreturn %c");
        const Graph after = graphOf("%x = input\n%a = half(%x)\n%b = torch.relu(%a)\n%c = half(%b)\nreturn %c");
        const std::vector<Step> steps = stepsBetween(before, after);
        QCOMPARE(steps.size(), 2U);
        QCOMPARE(namesOf(before, steps[1].consumed), "two");
    }

    void aNodeThatTakesOverAResultIsAFusion()
    {
        const Graph before =
            graphOf("%x = input\n%c = Conv(%x) @name(\"conv\")\n%r = Relu(%c)\n%y = Neg(%r)\nreturn %y", "onnx");
        const Graph after = graphOf("%x = input\n%r = FusedConv(%x) @name(\"conv\")\n%y = Neg(%r)\nreturn %y", "onnx");
        QCOMPARE(summariesOf(stepsBetween(before, after)), QStringList{"Fused Conv and Relu into FusedConv, at r."});
    }

    void orderMattersOnlyAgainstAnOperand()
    {
        const Graph start =
            graphOf("%x = input\n%a = torch.neg(%x)\n%b = torch.abs(%x)\n%c = torch.add(%a, %b)\nreturn %c");
        const Graph swapped =
            graphOf("%x = input\n%b = torch.abs(%x)\n%a = torch.neg(%x)\n%c = torch.add(%a, %b)\nreturn %c");
        const Graph late =
            graphOf("%x = input\n%a = torch.neg(%x)\n%c = torch.add(%a, %b)\n%b = torch.abs(%x)\nreturn %c");
        QVERIFY(Matching(start, swapped).same());
        QCOMPARE(stepsBetween(start, swapped).size(), 1U);
        QCOMPARE(namesOf(late, Matching(start, late).changed()), "c");
        const std::vector<Step> steps = stepsBetween(start, late);
        QCOMPARE(steps.size(), 1U);
        QVERIFY(namesOf(start, steps[0].changed).contains("c"));
    }

    void movingANodePastAWriteIsAChange()
    {
        const Graph start = graphOf("%x = input\n%a = torch.neg(%x)\n%b = method relu_(%x)\nreturn %a, %b");
        const Graph swapped = graphOf("%x = input\n%b = method relu_(%x)\n%a = torch.neg(%x)\nreturn %a, %b");
        QVERIFY(!Matching(start, swapped).same());
        QCOMPARE(stepsBetween(start, swapped).size(), 1U);
    }

    void equalGraphsNeedNoStep()
    {
        const Graph graph = graphOf("%x = input\n%a = torch.neg(%gone)\nreturn %a");
        QVERIFY(stepsBetween(graph, graph).empty());
    }

    void anyGraphBecomesAnyOther()
    {
        std::mt19937 random(3);
        for (int round = 0; round < 3000 && !QTest::currentTestFailed(); ++round) {
            const std::string lines = randomLines(random);
            const Graph before = graphOf(lines);
            const Graph after = graphOf(randomLines(random));
            stepsBetween(before, round % 3 == 0 ? renamed(after, random, true) : after);
            QVERIFY2(Matching(before, renamed(before, random, round % 2 == 0)).same(), lines.c_str());
        }
    }
};

QTEST_GUILESS_MAIN(DifferenceTest)
#include "difference_test.moc"
