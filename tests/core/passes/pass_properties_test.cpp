#include "core/base/error.h"
#include "core/judge/check.h"
#include "core/lint/linter.h"
#include "core/passes/fuse_selection.h"
#include "tests/support/graphs.h"
#include "tests/support/pass_runs.h"
#include "tests/support/random_programs.h"

#include <QTest>

#include <random>

using namespace fuselens;
using namespace fuselens::testing;

namespace {

/// FUSELENS_SEEDS asks for a longer search.
unsigned seedCount()
{
    return static_cast<unsigned>(std::max(150, qEnvironmentVariableIntValue("FUSELENS_SEEDS")));
}

Theme themeFor(std::string_view pass)
{
    return pass == "fuse-pointwise" || pass == "unfuse"       ? Theme::Pointwise
        : pass.ends_with("einsums")                           ? Theme::Einsums
        : pass == "fuse-scalars"                              ? Theme::Scalars
        : pass == "fuse-patterns" || pass == "fold-batchnorm" ? Theme::Layers
        : pass == "fuse-lookups"                              ? Theme::Encrypted
                                                              : Theme::Mixed;
}

QByteArray report(unsigned seed, const std::string& problem, const Graph& before, const Graph& after)
{
    return QByteArray::fromStdString("seed " + std::to_string(seed) + ": " + problem + "\n" + linesOf(before)
                                     + "became\n" + linesOf(after));
}

} // namespace

class PassPropertiesTest : public QObject {
    Q_OBJECT

private slots:
    void keepsMeaningAndSettles_data()
    {
        QTest::addColumn<QString>("pass");
        QTest::addColumn<int>("theme");
        for (const passes::Pass& pass : passes::allPasses())
            QTest::newRow(std::string(pass.name).c_str())
                << QString::fromUtf8(pass.name) << static_cast<int>(themeFor(pass.name));
        QTest::newRow("unfuse lookups") << "unfuse" << static_cast<int>(Theme::Encrypted);
        QTest::newRow("default") << "default" << static_cast<int>(Theme::Mixed);
        QTest::newRow("default on layers") << "default" << static_cast<int>(Theme::Layers);
        QTest::newRow("default when encrypted") << "default" << static_cast<int>(Theme::Encrypted);
    }

    void keepsMeaningAndSettles()
    {
        QFETCH(QString, pass);
        QFETCH(int, theme);
        std::size_t steps = 0;
        for (unsigned seed = 0; seed < seedCount(); ++seed) {
            Graph graph = randomProgram(static_cast<Theme>(theme), seed);
            if (pass == "unfuse")
                graph = runPasses(graph, "fuse-lookups,fuse-patterns,fuse-pointwise").graph;
            PassRun run = runPasses(graph, pass.toStdString());
            QVERIFY2(run.damage.empty() && run.unchecked.empty(),
                     report(seed, run.damage + run.unchecked, graph, run.graph));
            steps += run.steps.size();

            if (pass != "default") { // A later pass may open the way for an earlier one.
                const PassRun again = runPasses(run.graph, pass.toStdString());
                QVERIFY2(again.steps.empty(), report(seed, "a second run found " + again.consumed, graph, run.graph));
            }
            for (auto step = run.steps.rbegin(); step != run.steps.rend(); ++step) {
                QVERIFY(!step->title.empty() && !step->summary.empty() && !step->why.empty());
                step->undo(run.graph);
            }
            QVERIFY(run.graph == graph);
        }
        QVERIFY2(steps > seedCount() / 4, "the programs give this pass too little to do");
    }

    void catchesEachGuardSwitchedOff_data()
    {
        QTest::addColumn<QString>("guard");
        for (const passes::Pass& pass : passes::allPasses()) {
            for (const passes::Guard& guard : pass.guards) {
                const std::string name = std::string(pass.name) + ":" + std::string(guard.name);
                if (guard.forcible)
                    QTest::newRow(name.c_str()) << QString::fromStdString(name);
            }
        }
    }

    /// And forcing only the Remarks of a sound run does what switching the guard off does.
    void catchesEachGuardSwitchedOff()
    {
        QFETCH(QString, guard);
        const passes::IgnoredGuard ignored = passes::parseIgnoredGuard(guard.toStdString());
        bool caught = false;
        bool caughtByRemark = false;
        for (unsigned seed = 0; seed < 2000 && (seed < seedCount() / 3 || !caught || !caughtByRemark); ++seed) {
            const Graph graph = randomProgram(themeFor(ignored.pass), seed);
            const PassRun run = runPasses(graph, ignored.pass, {.ignoredGuards = {ignored}});
            if (run.damage.empty())
                continue;
            caught = true;
            QVERIFY(
                std::ranges::any_of(run.steps, [&](const Step& step) { return step.ignoredGuard == ignored.guard; }));
            passes::Options options{.forcedRemarks = runPasses(graph, ignored.pass).forcings};
            std::erase_if(options.forcedRemarks, [&](const auto& forced) { return forced.guard != ignored.guard; });
            caughtByRemark = caughtByRemark || !runPasses(graph, ignored.pass, options).damage.empty();
        }
        QVERIFY(caught);
        QVERIFY(caughtByRemark);
    }

    void survivesBrokenGraphs()
    {
        for (unsigned seed = 0; seed < seedCount() * 2; ++seed) {
            Graph graph = randomProgram(static_cast<Theme>(seed % 6), seed);
            std::mt19937 random(seed);
            Rewriter rewriter(graph);
            for (int fault = 0; fault < 3; ++fault) {
                const std::vector<NodeId> nodes = graph.nodes().toVector();
                const NodeId node = nodes[random() % nodes.size()];
                if (fault == 0 || graph.node(node).operands.empty())
                    rewriter.erase(node);
                else
                    rewriter.setOperand({node, 0}, ValueId(random() % graph.valueCapacity()));
            }
            PassRun run = runPasses(graph, "fold-constants,default,order-einsums,unfuse");
            for (auto step = run.steps.rbegin(); step != run.steps.rend(); ++step)
                step->undo(run.graph);
            QVERIFY(run.graph == graph);
        }
    }

    void fusesAnySelectionOrSaysWhyNot()
    {
        unsigned fused = 0;
        for (unsigned seed = 0; seed < seedCount(); ++seed) {
            const Graph before = randomProgram(Theme::Mixed, seed);
            std::mt19937 random(seed);
            std::vector<NodeId> selection = before.nodes().toVector();
            std::erase_if(selection, [&](NodeId) { return random() % 3 != 0; });
            Graph graph = before;
            Rewriter rewriter(graph);
            try {
                passes::fuseSelection(rewriter, selection);
            } catch (const Error&) {
                QVERIFY(graph == before);
                continue;
            }
            ++fused;
            QVERIFY2(lint::lintGraph(graph).empty() || !lint::lintGraph(graph).front().isError(),
                     report(seed, "lint", before, graph));
            QVERIFY2(eval::compareGraphs(before, graph, {}).same(), report(seed, "values", before, graph));
        }
        QVERIFY(fused > seedCount() / 4 && fused < seedCount());
    }
};

QTEST_GUILESS_MAIN(PassPropertiesTest)
#include "pass_properties_test.moc"
