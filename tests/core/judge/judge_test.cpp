#include "core/base/file_system.h"
#include "core/diagnosis/bisect.h"
#include "core/diagnosis/witness_files.h"
#include "core/eval/interpreter.h"
#include "core/formats/formats.h"
#include "core/judge/judge.h"
#include "core/sources/stages.h"
#include "tests/support/graphs.h"

#include <QTest>

using namespace fuselens;
using namespace fuselens::trace;

namespace {

const QString usualInputs = "%x: f32[4,6] = input; %y: f32[4,6] = input; ";

/// The text has lines separated by semicolons. `%t = f(...)` is `%t = torch.ops.aten.f(...)`, and `=!` keeps the name.
std::shared_ptr<const Graph> graphOf(QString lines)
{
    lines.replace("; ", "\n").replace(" = ", " = torch.ops.aten.").replace(" =! ", " = ");
    return std::make_shared<const Graph>(
        testing::graphOf(lines.replace("torch.ops.aten.input", "input").toStdString()));
}

std::shared_ptr<const Trace> traceOf(const QStringList& texts, JudgingOptions options = {})
{
    Pipeline pipeline{.judging = std::move(options)};
    for (const QString& text : texts) {
        const auto graph = graphOf(text.contains("input") ? text : usualInputs + text);
        if (pipeline.input)
            pipeline.stages.push_back(dumpStage("pass", graph));
        else
            pipeline.input = graph;
    }
    identify(pipeline.stages);
    return std::make_shared<const Trace>(std::move(pipeline));
}

/// "same", "different", "not checked", "lint" or the kind of a caveat.
QString verdictOf(const Bisection& found)
{
    if (found.firstBad)
        return found.firstBad->fault == BadStep::Fault::Lint ? "lint" : "different";
    if (!found.unchecked.empty())
        return "not checked";
    return found.caveats.empty() ? "same" : QString::fromStdString(found.caveats.front().values.caveat);
}

const QString clipped = "%a = add(%x, %y); %r = hardtanh(%a, 0, 6); return %r";
const QString unclipped = "%a = add(%x, %y); %r = relu(%a); return %r";

} // namespace

class JudgeTest : public QObject {
    Q_OBJECT

private slots:
    void aFusionThatClosesACycleIsNotCalledTheSame()
    {
        Pipeline pipeline{
            .input = graphOf(usualInputs
                             + "%a = sigmoid(%x); %m = cumsum(%a, 0); %b = tanh(%m); %r = mul(%a, %b); return %r"),
            .stages = {{.name = "fuse-pointwise"}}};
        pipeline.passOptions.ignoredGuards.push_back(passes::parseIgnoredGuard("fuse-pointwise:would-cycle"));
        const auto trace = std::make_shared<const Trace>(std::move(pipeline));
        QVERIFY(trace->verdict(trace->stepCount()).errors > 0);
        QVERIFY(!judge::Judge(trace).ofStep(trace->stepCount() - 1).checked());
    }

    void tellsFaultsFromCaveatsAndLookAlikes_data()
    {
        QTest::addColumn<QString>("before");
        QTest::addColumn<QString>("after");
        QTest::addColumn<QString>("verdict");
        const auto row = [](const char* name, const QString& before, const QString& after, const QString& verdict) {
            QTest::newRow(name) << before << after << verdict;
        };
        row("a clip that only large inputs reach", clipped, unclipped, "different");
        row("a clip that a sigmoid makes idle", "%a = sigmoid(%x); %r = hardtanh(%a, 0, 6); return %r",
            "%a = sigmoid(%x); %r = relu(%a); return %r", "same");
        row("a lost write to an input", "%w = copy_(%y, %x); %r = sin(%x); return %r", "%r = sin(%x); return %r",
            "different");
        row("a write that now reaches an input", "%c = clone(%x); %r = relu_(%c); return %r",
            "%r = relu_(%x); return %r", "different");
        row("an input returned for its copy", "%r = clone(%x); return %r", "return %x", "aliasing");
        row("other strides", "%t = t(%x); %r = contiguous(%t); return %r", "%t = t(%x); %r = clone(%t); return %r",
            "strides");
        const QString open = "%x: f32[s0,s1] = input; ";
        row("one size read for another", open + "%n = sym_size.int(%x, 0); %r = mul(%x, %n); return %r",
            open + "%n = sym_size.int(%x, 1); %r = mul(%x, %n); return %r", "different");
        row("a size that is an input, fixed",
            "%s0: int \"Sym(s0)\" = input; %x: f32[s0] = input; %r = div(%x, %s0); return %r",
            "%s0: int \"Sym(s0)\" = input; %x: f32[s0] = input; %r = div(%x, 4); return %r", "different");
        row("rows of small integers", "%x: u8[4,4] = input; %r = amin(%x, [1]); return %r",
            "%x: u8[4,4] = input; %r = amax(%x, [1]); return %r", "different");
        row("a bound that only a row of large numbers reaches", "%m = amin(%x, [1]); %r = clamp(%m, -6, 2); return %r",
            "%m = amin(%x, [1]); %r = clamp(%m, -6, 6); return %r", "different");
        row("a fault beside a huge fill value",
            "%m = gt(%y, 0); %a = mul(%x, 2); %r = masked_fill(%a, %m, -1e9); return %r",
            "%m = gt(%y, 0); %a = mul(%x, -100); %r = masked_fill(%a, %m, -1e9); return %r", "different");
        row("a shift that a softmax hides", "%a = add(%x, 3); %r = softmax(%a, 1); return %r",
            "%r = softmax(%x, 1); return %r", "same");
        row("a sum in another order", "%a = sum(%x, [0]); %r = sum(%a); return %r",
            "%a = sum(%x, [1]); %r = sum(%a); return %r", "same");
        row("a bypassed node that is left for later", "%a = sin(%x); %b = mul(%a, 1); %r = sigmoid(%b); return %r",
            "%a = sin(%x); %b = mul(%a, 1); %r = sigmoid(%a); return %r", "same");
        row("a product with zero", "%r = mul(%x, 0); return %r", "%r = zeros_like(%x); return %r", "nan");
        row("a rounding left out",
            "%h = _to_copy(%x, dtype=torch.float16); %r = _to_copy(%h, dtype=torch.float32); %s = sin(%r); return %s",
            "%s = sin(%x); return %s", "rounding");
        row("a fault after an unknown operator", "%u: f32[4,6] =! mine.op(%x); %r = sin(%u); return %r",
            "%u: f32[4,6] =! mine.op(%x); %r = cos(%u); return %r", "different");
        row("a sound rewrite between dropouts",
            "%d = dropout(%x, 0.5, True); %a = div(%d, 2); %r = dropout(%a, 0.5, True); return %r",
            "%d = dropout(%x, 0.5, True); %a = mul(%d, 0.5); %r = dropout(%a, 0.5, True); return %r", "same");
        row("two draws made one", "%a = rand_like(%x); %b = rand_like(%x); %r = sub(%a, %b); return %r",
            "%a = rand_like(%x); %r = sub(%a, %a); return %r", "different");
        row("an unknown operator in place of a known one", "%r = sin(%x); return %r",
            "%r: f32[4,6] =! mine.sine(%x); return %r", "not checked");
        const QString integers = "%x: i64[8] = input; ";
        row("floor for truncation", integers + "%r = remainder(%x, 3); return %r",
            integers + "%r = fmod(%x, 3); return %r", "different");
        const QString huge = "%x: f32[8,2048,4096] = input; %w: f32[4096,14336] = input; %p = matmul(%x, %w); ";
        row("a fault in a huge model", huge + "%r = silu(%p); return %r", huge + "%r = gelu(%p); return %r",
            "different");
        row("a sound rewrite in one", huge + "%r = silu(%p); return %r",
            huge + "%s = sigmoid(%p); %r = mul(%p, %s); return %r", "same");
    }
    void tellsFaultsFromCaveatsAndLookAlikes()
    {
        QFETCH(QString, before);
        QFETCH(QString, after);
        QFETCH(QString, verdict);
        const Bisection found = bisect(traceOf({before, after}));
        QCOMPARE(verdictOf(found), verdict);
        const bool isFinding = verdict != "same" && verdict != "not checked";
        QCOMPARE(bisect(traceOf({before, after}, {.strict = true})).firstBad.has_value(), isFinding);
        if (verdict == "same")
            QVERIFY(found.checked.front().values.tried.find("trial") != std::string::npos);
    }

    void aSavedWitnessShowsTheFaultAgain()
    {
        const auto trace = traceOf({clipped, unclipped});
        const eval::Comparison values = bisect(trace).firstBad.value().values;
        QCOMPARE(values.expected, 6.0);
        QVERIFY(values.actual > 6);
        QVERIFY(values.witness->isForWholeGraph);

        const TemporaryFolder folder;
        saveWitness(*values.witness, folder.path());
        const eval::Inputs inputs = eval::loadInputs(folder.path(), trace->input().graph);
        QVERIFY(eval::evaluate(trace->input().graph, inputs) != eval::evaluate(trace->output().graph, inputs));
    }

    void eachStepOfADumpHasItsOwnVerdict()
    {
        judge::Judge judge(traceOf({"%a = div(%x, 2); %b = tanh(%a); %c = exp(%b); %r = sin(%c); return %r",
                                    "%a = mul(%x, 0.5); %b = tanh(%a); %c = exp(%b); %r = cos(%c); return %r"}));
        QCOMPARE(judge.trace()->stepCount(), 2U);
        QVERIFY(judge.ofStep(0).same());
        QVERIFY(judge.ofStep(1).different());
    }

    void aSecondFaultInOnePassIsNamedByItsOwnNode()
    {
        const QStringList dumps{"%a = add(%x, %y); %b = tanh(%a); %c = exp(%b); %r = sin(%c); return %r",
                                "%a = sub(%x, %y); %b = tanh(%a); %c = exp(%b); %r = cos(%c); return %r"};
        const Bisection all = bisect(traceOf(dumps, {.keepGoing = true}));
        QCOMPARE(all.firstBad->node.name, "a");
        QCOMPARE(all.laterBad.at(0).node.name, "r");
        QVERIFY(all.laterBad.at(0).message.ends_with("The fault at a comes first, and may be the cause."));
    }

    void aListThatWasEmptyDiffers()
    {
        judge::Judge judge(
            traceOf({"%r =! prim::ListConstruct(); return %r", "%r =! prim::ListConstruct(%x); return %r"}));
        QVERIFY(judge.ofSteps(0, judge.trace()->stepCount()).different());
    }

    void aWriteToNothingIsNotChecked()
    {
        const QString rest =
            "%s = sum(%x, [0]); %a = add(%v, %s); %w = select.int(%y, 0, 0); %c = copy_(%w, %a); return %s";
        judge::Judge judge(traceOf({"%v = select.int(%y, 0, 0); " + rest, rest}));
        QVERIFY(!judge.ofSteps(0, judge.trace()->stepCount()).checked());
    }

    void goesOnPastWhatIsAccepted()
    {
        const QStringList dumps{clipped, unclipped, "%a = sub(%x, %y); %r = relu(%a); return %r"};
        const Bisection all = bisect(traceOf(dumps, {.keepGoing = true}));
        QCOMPARE(all.firstBad->span.step, 1U);
        QCOMPARE(all.laterBad.size(), 1U);

        const std::string stage = traceOf(dumps)->runs().front().stage.id;
        const Bisection rest = bisect(traceOf(dumps, {.accepted = {{stage, all.firstBad->values.likeness}}}));
        QCOMPARE(rest.firstBad->span.step, 2U);
        QCOMPARE(rest.accepted, 1U);
    }

    void aToleranceAdmitsOnlyWhatItCovers()
    {
        const QStringList dumps{"%r = sin(%x); return %r",
                                "%h = _to_copy(%x, dtype=torch.float16); %s = sin(%h); "
                                "%r = _to_copy(%s, dtype=torch.float32); return %r"};
        const double sqnr = bisect(traceOf(dumps)).firstBad.value().values.sqnr.value();
        QVERIFY(60 < sqnr && sqnr < 90);
        QVERIFY(!bisect(traceOf(dumps, {.tolerance = {.leastSqnr = 50}})).firstBad);
        QVERIFY(bisect(traceOf(dumps, {.tolerance = {.leastSqnr = 100}})).firstBad);
    }

    void aToleranceHidesNoFaultThatLargeInputsShow()
    {
        QVERIFY(bisect(traceOf({clipped, unclipped}, {.tolerance = {.leastSqnr = 40}})).firstBad);
    }
};

QTEST_GUILESS_MAIN(JudgeTest)
#include "judge_test.moc"
