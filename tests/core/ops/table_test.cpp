#include "core/base/error.h"
#include "core/base/internal_error.h"
#include "core/eval/interpreter.h"
#include "core/ir/dialect.h"
#include "core/lint/linter.h"
#include "core/ops/table.h"
#include "tests/support/graphs.h"

#include <QTest>

using namespace fuselens;
using namespace fuselens::testing;

static_assert(!std::is_default_constructible_v<Required<bool>>, "a dialect could leave a trait out");

class TableTest : public QObject {
    Q_OBJECT

private slots:
    void refusesABadSignature()
    {
        QCOMPARE(ops::parseSignatures("f|onnx13:F(self, dim:N=-1 / !mode='a') -> i64").size(), 2U);
        for (const char* text : {"f(self", "tf:f(self)", "f(self, self)", "f(self:Q)", "f(dim=one)", "f(!mode)",
                                 "f(self) -> i63", "f(self dim)"})
            QVERIFY_THROWS_EXCEPTION(InternalError, ops::parseSignatures(text));
    }

    void anOperatorRefusesABadArgumentOnPurpose()
    {
        const Graph graph = graphOf("%x: f32[] = input\n%r = torch.ops.aten.diag_embed.default(%x)\nreturn %r");
        QCOMPARE(lint::lintGraph(graph).at(0).rule, "shape");
        const Graph sampled = graphOf("%x: f32[1,1,2,2] = input\n%g: f32[1,2,2,2] = input\n%r = "
                                      "torch.ops.aten.grid_sampler_2d.default(%x, %g, 7, 0, False)\nreturn %r");
        try {
            eval::evaluate(sampled, {});
            QFAIL("mode 7 was accepted");
        } catch (const Unevaluable& refusal) {
            QVERIFY2(QString(refusal.what()).contains("no mode 7"), refusal.what());
        }
    }

    void typesThatHashAlikeStayApart()
    {
        QVERIFY(lint::lintGraph(graphOf("%m: b8 = input\n%x = input\n%w: f32[4,4] = input\n%y = torch.mm(%x, %w)\n%r = "
                                        "torch.where(%m, %y, 0.0)\nreturn %r"))
                    .empty());
    }

    void everyDialectGoesByItsName()
    {
        QCOMPARE(allDialects().front(), Dialect::Fx);
        for (const Dialect dialect : allDialects())
            QCOMPARE(dialectNamed(nameOf(dialect)), dialect);
    }
};

QTEST_GUILESS_MAIN(TableTest)
#include "table_test.moc"
