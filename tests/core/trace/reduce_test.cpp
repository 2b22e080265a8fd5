#include "core/base/error.h"
#include "core/diagnosis/script.h"
#include "core/ops/call.h"
#include "core/sources/stages.h"
#include "tests/support/graphs.h"

#include <QTest>

using namespace fuselens;
using namespace fuselens::trace;

namespace {

/// Each text has calls separated by semicolons. `t = f(...)` is `%t = torch.f(...)`.
Reduction reduced(const QString& before, const QString& after, std::string_view dialect = "fx")
{
    const auto graphOf = [&](QString calls) {
        calls.replace("; ", "\n").replace(" = ", dialect == "fx" ? " = torch." : " = aten::");
        const std::string inputs = "%x: f32[4,4] = input\n%w: f32[4,4] = input\n%g: f32[4] = input\n";
        return std::make_shared<const Graph>(testing::graphOf(inputs + calls.toStdString(), dialect));
    };
    const auto trace = std::make_shared<const Trace>(
        Pipeline{.input = graphOf(before), .stages = {dumpStage("pass", graphOf(after))}});
    return reduce(trace, bisect(trace).firstBad.value());
}

QString operatorsOf(const Graph& graph)
{
    QStringList names;
    for (const NodeId id : graph.nodes()) {
        if (graph.node(id).kind == NodeKind::Call)
            names.append(QString::fromStdString(ops::operatorName(graph, id)));
    }
    return names.join(' ');
}

} // namespace

class ReduceTest : public QObject {
    Q_OBJECT

private slots:
    void keepsTheWholeRewrite_data()
    {
        QTest::addColumn<QString>("before");
        QTest::addColumn<QString>("after");
        QTest::addColumn<QString>("kept");
        QTest::newRow("a factor sunk below a product")
            << "%a = sin(%x); %m = mul(%a, %g); %p = matmul(%m, %w); %r = tanh(%p); return %r"
            << "%a = sin(%x); %p = matmul(%a, %w); %n = mul(%p, %g); %r = tanh(%n); return %r"
            << "mul matmul => matmul mul";
        QTest::newRow("and below nodes that stay as they are")
            << "%a = sin(%x); %m = mul(%a, %g); %p = matmul(%m, %w); %q = neg(%p); %s = relu(%q); %r = tanh(%s); "
               "return %r"
            << "%a = sin(%x); %p = matmul(%a, %w); %q = neg(%p); %s = relu(%q); %n = mul(%s, %g); %r = tanh(%n); "
               "return %r"
            << "mul matmul neg relu => matmul neg relu mul";
        QTest::newRow("a factor hoisted") << "%a = sin(%x); %p = matmul(%a, %w); %q = neg(%p); %s = relu(%q); %n = "
                                             "mul(%s, %g); %r = tanh(%n); return %r"
                                          << "%a = sin(%x); %m = mul(%a, %g); %p = matmul(%m, %w); %q = neg(%p); %s = "
                                             "relu(%q); %r = tanh(%s); return %r"
                                          << "matmul neg relu mul => mul matmul neg relu";
        QTest::newRow("another setting") << "%a = sin(%x); %m = softmax(%a, 0); %r = tanh(%m); return %r"
                                         << "%a = sin(%x); %m = softmax(%a, 1); %r = tanh(%m); return %r"
                                         << "softmax => softmax";
        QTest::newRow("a write that the rewrite reads")
            << "%a = sin(%x); %u = relu_(%a); %m = sqrt(%a); %r = tanh(%m); return %r"
            << "%a = sin(%x); %u = relu_(%a); %m = square(%a); %r = tanh(%m); return %r"
            << "sin relu sqrt => sin relu square";
        QTest::newRow("a lost write to an input") << "%a = sin(%x); %u = add_(%w, %x); %r = tanh(%a); return %r"
                                                  << "%a = sin(%x); %r = tanh(%a); return %r" << "add => ";
    }

    void keepsTheWholeRewrite()
    {
        QFETCH(QString, before);
        QFETCH(QString, after);
        const Reduction reduction = reduced(before, after);
        QTEST(operatorsOf(reduction.trace->input().graph) + " => " + operatorsOf(reduction.trace->output().graph),
              "kept");
    }

    void aScriptIsOfferedOnlyWhereItCanRun()
    {
        const QString before = "%r = sin(%x); return %r";
        const QString after = "%r = cos(%x); return %r";
        const Script script = scriptFor(reduced(before, after));
        QVERIFY(QString::fromStdString(script.text).contains("torch.cos(x)"));
        QVERIFY(script.largeTensors.empty());
        QVERIFY_THROWS_EXCEPTION(Error, scriptFor(reduced(before, after, "torchscript")));
    }
};

QTEST_GUILESS_MAIN(ReduceTest)
#include "reduce_test.moc"
