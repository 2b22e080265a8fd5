#include "core/base/error.h"
#include "core/base/files.h"
#include "core/diagnosis/bisect.h"
#include "core/formats/formats.h"
#include "core/ir/names.h"
#include "core/sources/request.h"
#include "tests/support/data.h"
#include "tests/support/dumps.h"

#include <QTemporaryDir>
#include <QTest>
#include <fmt/core.h>

using namespace fuselens;
using testing::graphIn;
using Elements = std::vector<double>;

namespace {

std::string sample(const std::string& name)
{
    return readFile(testing::dataPath("formats/hlo/" + name));
}

std::string moduleOf(std::string_view entry, std::string_view others = {})
{
    return fmt::format(
        "HloModule m\n\n{}\nENTRY %main {{\n  %x = f32[4]{{0}} parameter(0)\n  %y = f32[4]{{0}} parameter(1)\n{}}}\n",
        others, entry);
}

std::string fused(std::string_view operands)
{
    return moduleOf("  ROOT %kernel = f32[4]{0} fusion(%x, %y), kind=kLoop, calls=%body\n",
                    fmt::format("%body {{\n  %p = f32[4]{{0}} parameter(0)\n  %q = f32[4]{{0}} parameter(1)\n  %gap.1 "
                                "= f32[4]{{0}} subtract({})\n"
                                "  ROOT %bent.1 = f32[4]{{0}} tanh(%gap.1)\n}}\n",
                                operands));
}

} // namespace

class HloTest : public QObject {
    Q_OBJECT

private slots:
    void evaluatesLoopsReducersAndLayouts()
    {
        const Graph graph = graphIn(sample("loop.hlo"));
        QCOMPARE(testing::findingsOn(graph), "");
        QCOMPARE(testing::outputElements(graph), (Elements{24, 56}));
        QCOMPARE(testing::outputElements(graph, {}, 1), (Elements{1, 3, 2, 4}));
        QCOMPARE(graph.node(nodeNamed(graph, "rows")).scope.str(), "head");
        QCOMPARE(graph.node(nodeNamed(graph, "rows")).source.str(), "f.py:7");
    }

    void keepsWhatAcceleratorsPrint()
    {
        const Graph graph = graphIn(sample("accelerator.hlo"));
        const std::string written = formats::write(graphIn(formats::write(graph, "flg")), "source");
        for (const char* kept : {"{1,0:T(8,128)(2,1)S(1)} all-reduce-start", "sharding={devices=[2,1]<=[2]}",
                                 "replica_groups={{0,1}}", "\"epilogue\":\"DEFAULT\""})
            QVERIFY2(written.find(kept) != std::string::npos, kept);
        QCOMPARE(formats::write(graphIn(written), "source"), written);
    }

    void aWrongTypeIsAnError()
    {
        QCOMPARE(testing::findingsOn(graphIn(moduleOf("  ROOT %z = f32[5]{0} add(%x, %y)\n"))),
                 "stale-annotation at z");
        QVERIFY(testing::failureIn(
                    moduleOf("  %z = f32[4]{0} add(%x, %y), sharding=, a=1\n  ROOT %w = f32[4]{0} negate(%z)\n"))
                    .find("expected the value of sharding")
                != std::string::npos);
        QVERIFY(testing::failureIn(moduleOf("  %z = f32[4]{0} add(%x %y)\n  ROOT %w = f32[4]{0} negate(%z)\n"))
                    .find("expected")
                != std::string::npos);
    }

    void aLoopThatNeverEndsIsStopped()
    {
        std::string text = sample("loop.hlo");
        text.replace(text.find("s32[] constant(1)"), 17, "s32[] constant(0)");
        QVERIFY_THROWS_EXCEPTION(Unevaluable, testing::outputElements(graphIn(text)));
    }

    void aFolderIsAPipelineWithAStepForEachFusion_data()
    {
        QTest::addColumn<QString>("operands");
        QTest::newRow("sound") << "%p, %q";
        QTest::newRow("swapped") << "%q, %p";
    }
    void aFolderIsAPipelineWithAStepForEachFusion()
    {
        QFETCH(QString, operands);
        const QTemporaryDir folder;
        const auto save = [&](const char* name, const std::string& text) {
            writeFile(folder.filePath(name).toStdString(), text);
        };
        save("module_0001.jit_f.before_optimizations.txt",
             moduleOf("  %gap = f32[4]{0} subtract(%x, %y)\n  ROOT %bent = f32[4]{0} tanh(%gap)\n"));
        save("module_0001.jit_f.0000.late_passes.after_fusion.before_dce.txt", fused(operands.toStdString()));
        const auto trace =
            std::make_shared<const trace::Trace>(trace::open({.paths = {folder.path().toStdString()}}).pipeline);
        QCOMPARE(trace->pipeline().stages.at(0).name, "fusion");
        QCOMPARE(trace->pipeline().stages.at(0).section, "late passes");
        QCOMPARE(trace->stepCount(), 1U);
        const trace::Bisection found = trace::bisect(trace);
        QVERIFY(found.unchecked.empty());
        QCOMPARE(found.firstBad.has_value(), operands == "%q, %p");
        if (found.firstBad)
            QCOMPARE(found.firstBad->suspects.at(1).name, "body/gap.1");
    }

    void aNameThatComesBackWithAnotherTypeIsAnotherValue()
    {
        const std::string log = moduleOf("  %a = f32[2,2]{1,0} reshape(%x)\n  %b = f32[2,2]{1,0} negate(%a)\n  ROOT %c "
                                         "= f32[4]{0} reshape(%b)\n")
            + moduleOf("  %a = f32[4]{0} negate(%x)\n  ROOT %c = f32[4]{0} reshape(%a)\n");
        const trace::Bisection found =
            trace::bisect(std::make_shared<const trace::Trace>(trace::open({.pasted = log}).pipeline));
        QVERIFY(!found.firstBad && found.unchecked.empty() && found.checked.size() == 1);
    }
};

QTEST_GUILESS_MAIN(HloTest)
#include "hlo_test.moc"
