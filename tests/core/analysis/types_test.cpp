#include "core/analysis/cost.h"
#include "core/analysis/effects.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/lint/linter.h"
#include "core/ops/call.h"
#include "core/rewrite/rewriter.h"
#include "core/trace/cursor.h"
#include "tests/support/graphs.h"
#include "tests/support/models.h"
#include "tests/support/random_programs.h"

#include <QTest>

#include <random>

using namespace fuselens;
using namespace fuselens::testing;
using analysis::Types;

namespace {

constexpr const char* onnx = "onnx @opsets(ai.onnx=17)";

ValueId valueNamed(const Graph& graph, std::string_view name)
{
    return graph.node(nodeNamed(graph, name)).result();
}

/// "rule at node" for each finding but dead nodes.
QStringList findingsOn(const Graph& graph)
{
    QStringList found;
    for (const lint::Finding& finding : lint::lintGraph(graph, {})) {
        if (finding.rule != "dead-node")
            found.append(QString::fromStdString(std::string(finding.rule) + " at " + nameOf(graph, finding.node)));
    }
    return found;
}

bool agree(const Graph& graph, const Types& a, const Types& b)
{
    return std::ranges::all_of(allNodes(graph), [&](NodeId id) {
        const auto same = [&](ValueId value) {
            return a.of(value) == b.of(value) && a.isStale(value) == contradicts(a.of(value), graph.value(value).type);
        };
        return std::ranges::all_of(graph.node(id).results, same) && a.meaningOf(id) == ops::bind(graph, id).meaning()
            && (a.faultAt(id) == nullptr) == (b.faultAt(id) == nullptr);
    });
}

/// Rewires an operand, moves a node, or changes a declared type, whether or not the graph stays sound.
void retypeAtRandom(Rewriter& rewriter, std::mt19937& random)
{
    const Graph& graph = rewriter.graph();
    const std::vector<NodeId> nodes = allNodes(graph);
    const auto any = [&] { return nodes[random() % nodes.size()]; };
    const NodeId id = any();
    const NodeId other = any();
    const Node& node = graph.node(id);
    const auto choice = random() % 3;
    if (choice == 0 && !node.operands.empty() && graph.node(other).result()) {
        rewriter.setOperand({id, static_cast<std::uint32_t>(random() % node.operands.size())},
                            graph.node(other).result());
    } else if (choice == 1 && node.kind == NodeKind::Call && other != id && graph.blockOf(other) == graph.blockOf(id)
               && graph.next(other) != id && graph.node(other).kind == NodeKind::Call) {
        rewriter.move(id, graph.after(other));
    } else if (node.result()) {
        rewriter.update(
            node.result(),
            {graph.value(node.result()).name, Type::tensor(DType::F32, Shape{3, std::int64_t(2 + random() % 2)})});
    }
}

} // namespace

class TypesTest : public QObject {
    Q_OBJECT

private slots:
    void infers_data()
    {
        QTest::addColumn<QString>("lines");
        QTest::addColumn<QString>("header");
        QTest::addColumn<QString>("type");
        const auto row = [](const char* name, const char* lines, const char* type, const char* header = "fx") {
            QTest::newRow(name) << QString(lines) << QString(header) << QString(type);
        };
        row("a number gives way", "%x: f16[3] = input\n%r = torch.mul(%x, 2.5)", "f16[3]");
        row("a scalar tensor gives way", "%x: i8[3] = input\n%y: i64[] = input\n%r = torch.add(%x, %y)", "i8[3]");
        row("NumPy's promotion", "%x: i64[3] = input\n%r = true_divide(%x, %x)", "f64[3]", "concrete");
        row("symbols",
            "%x: f32[n,m,8] = input\n%t = operator.getitem(%x, (slice(None), slice(1, None)))\n%c = torch.cat([%x, "
            "%t], 1)\n%r = method reshape(%c, -1, 8)",
            "f32[2*m*n - n,8]");
        row("Python's size arithmetic",
            "%x: f32[n,6] = input\n%n = method size(%x, 0)\n%m = operator.mul(%n, 2)\n%r = method view(%x, %m, -1)",
            "f32[2*n,3]");
        row("ONNX's shape arithmetic",
            "%x: f32[n,6] = input\n%rest = constant Constant(value=<i64[2] = [2, -1]>)\n%s = Shape(%x, end=1)\n"
            "%c = Concat(%s, %rest, axis=0)\n%r = Reshape(%x, %c)",
            "f32[n,2,3]", onnx);
        row("branches",
            "%x: f32[2,3] = input\n%c: b8[] = input\n%r = If(%c) {\n@name(\"then_branch\") @captures\n%a = "
            "Neg(%x)\nreturn %a\n} {\n"
            "@name(\"else_branch\") @captures\n%b = Concat(%x, %x, axis=0)\nreturn %b\n}",
            "f32[?,3]", onnx);
        row("a module's settings",
            "%x: f32[1,3,9,9] = input\n%r = module c(%x) @class(Conv2d(3, 5, kernel_size=(3, 3), stride=(2, 2)))",
            "f32[1,5,4,4]");
        row("a dtype without a shape", "%x: f16 = input\n%r = torch.softmax(%x, 0)", "f16");
        row("an annotation fills in", "%x = input\n%u: f32[4] = mystery(%x)\n%r = torch.sum(%u)", "f32[]");
        row("the unknown stays unknown", "%x = input\n%r = operator.add(%x, 1)", "?");
    }

    void infers()
    {
        QFETCH(QString, lines);
        QFETCH(QString, header);
        const Graph graph = graphOf(lines.replace("{\n@", "{ @").toStdString() + "\nreturn %r", header.toStdString());
        QTEST(QString::fromStdString(toString(Types(graph).of(valueNamed(graph, "r")))), "type");
    }

    void reportsEachFaultOnce_data()
    {
        QTest::addColumn<QString>("call");
        QTest::addColumn<QString>("header");
        QTest::addColumn<QString>("finding");
        const auto row = [](const char* call, const char* finding, const char* header = "fx") {
            QTest::newRow(call) << QString(call) << QString(header) << QString(finding);
        };
        row("%a: f32[9] = torch.mm(%x, %x)", "shape at a");
        row("%a = torch.nn.functional.linear(%x, %h)", "dtype at a");
        row("%a = Add(%x, %h)", "dtype at a", onnx);
        row("%a = torch.einsum('ij->k', %x)", "einsum-equation at a");
        row("%a = torch.einsum('ijk', %x)", "einsum-equation at a");
        row("%a = torch.relu(%x, %x)", "calling-convention at a");
        row("%a = method add_(%i, 0.5)", "dtype at a");
        row("%s = torch.sum(%x)\n%a = torch.repeat_interleave(%s, 2, 0)", "shape at a");
        row("%a: f16[2,3] = torch.add(%x, %h)", "stale-annotation at a");
        row("%a = mystery(%x)", "unknown-op at a");
    }

    void reportsEachFaultOnce()
    {
        QFETCH(QString, call);
        QFETCH(QString, header);
        QFETCH(QString, finding);
        const std::string user = header == "fx" ? "torch.add" : "Add";
        const Graph graph = graphOf("%x: f32[2,3] = input\n%h: f16[2,3] = input\n%i: i64[3] = input\n"
                                        + call.toStdString() + "\n%b = " + user + "(%a, %x)\nreturn %b",
                                    header.toStdString());
        QCOMPARE(findingsOn(graph), QStringList{finding});
    }

    void branchThatCannotRunHasNoFaults()
    {
        const Graph graph = graphOf(
            "%x: f32[2] = input\n%two: int = constant prim::Constant(value=2)\n%rank = aten::dim(%x)\n%c = "
            "aten::eq(%rank, %two)\n"
            "%r = prim::If(%c) { @captures\n%a = aten::mm(%x, %x)\nreturn %a\n} { @captures\nreturn %x\n}\nreturn %r",
            "torchscript");
        QCOMPARE(findingsOn(graph), QStringList{});
    }

    void warnsWhereEncryptedFloatsBegin()
    {
        const Graph graph =
            graphOf("%x: enc i64<u3>[] = input\n%a = sqrt(%x)\n%b = sin(%a)\n%c = astype(%b, dtype=int_)\nreturn %c",
                    "concrete");
        QCOMPARE(findingsOn(graph), QStringList{"float-in-encrypted at a"});
    }

    void updateAgreesWithInferringAfresh()
    {
        for (unsigned seed = 0; seed < 200; ++seed) {
            std::mt19937 random(seed);
            Graph graph =
                graphOf("%x: f32[3,3] = input\n%y: f32[3,2] = input\n%a = torch.mm(%x, %y)\n%t = method t(%a)\n"
                        "%g = group fusion_group(%t, %x) {\n%p = input\n%q = input\n%m = torch.matmul(%p, %q)\n%n = "
                        "torch.relu(%m)\nreturn %n\n}\n"
                        "%u = mystery(%g)\n%c = torch.cat([%g, %u], 0)\n%s = torch.sum(%c, 1)\nreturn %s");
            Types types(graph);
            std::vector<Step> steps;
            Rewriter rewriter(graph);
            for (int i = 0; i < 6; ++i) {
                retypeAtRandom(rewriter, random);
                types.update(graph, footprintOf(steps.emplace_back(rewriter.commit({})).edits));
                QVERIFY2(agree(graph, types, Types(graph)), linesOf(graph).c_str());
            }
            for (; !steps.empty(); steps.pop_back()) {
                steps.back().undo(graph);
                types.update(graph, footprintOf(steps.back().edits));
                QVERIFY2(agree(graph, types, Types(graph)), linesOf(graph).c_str());
            }
        }
    }

    void passesLeaveTheTypesThatInferenceFindsAfresh()
    {
        for (unsigned seed = 0; seed < 120; ++seed) {
            const auto trace = traceOfPasses(randomProgram(static_cast<Theme>(seed % 6), seed), "default,unfuse");
            for (trace::Cursor cursor(trace); cursor.position() < trace->stepCount();) {
                cursor.seek(cursor.position() + 1);
                const Graph& graph = cursor.after().graph;
                QVERIFY2(agree(graph, cursor.after().types, Types(graph)), linesOf(graph).c_str());
            }
        }
    }

    void likeCallsDifferByAllThatTheirRulesRead()
    {
        const Graph graph = graphOf("%x: f32[2,3] = input\n%n: i64[2,3] = input\n%a = torch.sum(%x, 0)\n"
                                    "%b = torch.sum(%x, 1)\n%c = torch.sum(%n, 1)\n%d: f32[7] = torch.sum(%x, 1)\n"
                                    "%e = torch.sum(%x, 1, keepdim=True)\n%f = torch.neg(%b)\n%g = torch.neg(%d)\n"
                                    "%h = torch.mm(%x, %x)\n%i = torch.mm(%x, %x)\nreturn %a, %c, %e, %f, %g, %h, %i");
        const Types types(graph);
        QStringList found;
        for (const char* name : {"a", "b", "c", "d", "e"})
            found << QString::fromStdString(toString(types.of(valueNamed(graph, name))));
        QCOMPARE(found, (QStringList{"f32[3]", "f32[2]", "i64[2]", "f32[2]", "f32[2,1]"}));
        QCOMPARE(findingsOn(graph), (QStringList{"shape at h", "shape at i", "stale-annotation at d"}));
    }

    void aUserSeesAConstantThatTakesThePlaceOfACall()
    {
        Graph graph = graphOf("%x: f32[2,3] = input\n%c: f64[] = torch.mystery()\n%y = torch.mul(%x, %c)\nreturn %y");
        Types types(graph);
        Rewriter rewriter(graph);
        Node constant{.kind = NodeKind::Constant, .results = {valueNamed(graph, "c")}};
        setArgument(constant.arguments, "value", Attribute::tensor(Tensor::of(DType::F64, {}, std::vector{2.0})));
        rewriter.update(nodeNamed(graph, "c"), constant);
        const std::vector<NodeId> retyped = types.update(graph, footprintOf(rewriter.commit({}).edits));
        QCOMPARE(std::ranges::count(retyped, nodeNamed(graph, "y")), 1);
    }

    void aModuleThatIsNoLongerCalledLosesItsCallersTypes()
    {
        Graph graph = graphOf("%p: b8[] = input\n%x: f32[3] = input\n"
                              "%m = parameter m {\n%a = input\n%s = torch.sin(%a)\nreturn (%s,)\n}\n"
                              "%c = torch.ops.higher_order.cond(%p, %m, %m, (%x,))\nreturn %c");
        Types types(graph);
        const ValueId inner = valueNamed(graph, "s");
        QVERIFY(types.of(inner).shape);
        Rewriter rewriter(graph);
        Node node = graph.node(nodeNamed(graph, "c"));
        node.op = Symbol("mystery");
        rewriter.update(nodeNamed(graph, "c"), node);
        types.update(graph, footprintOf(rewriter.commit({}).edits));
        QVERIFY(!types.of(inner).shape);
        QVERIFY(agree(graph, types, Types(graph)));
    }

    void aLoopThatReadsItsOwnBodySettles()
    {
        const Graph graph = graphOf("%x: f32[2,4] = input\n%n: i64[] = input\n"
                                    "%l = Loop(%n, %t, %x) { @captures\n%i: i64[] = input\n%c: b8[] = input\n"
                                    "%h = input\n%t = Transpose(%h)\nreturn %c, %t\n}\nreturn %l",
                                    onnx);
        QVERIFY(findingsOn(graph).join(' ').contains("at l"));
    }

    void aConstantMayHaveNoResult()
    {
        const Graph graph = graphOf("%x: f32[2] = input\nconstant Constant(value=<b8[] = [1]>)\nreturn %x", onnx);
        QCOMPARE(toString(Types(graph).of(valueNamed(graph, "x"))), "f32[2]");
    }

    void updateStopsWhereNothingChanges()
    {
        Graph graph =
            graphOf("%x: f32[3] = input\n%a = torch.sin(%x)\n%b = torch.neg(%a)\n%c = torch.neg(%b)\nreturn %c");
        Types types(graph);
        Rewriter rewriter(graph);
        Node node = graph.node(nodeNamed(graph, "a"));
        node.op = Symbol("torch.cos");
        rewriter.update(nodeNamed(graph, "a"), node);
        QCOMPARE(std::ranges::count(types.update(graph, footprintOf(rewriter.commit({}).edits)), nodeNamed(graph, "c")),
                 0);
    }

    void viewsAreFreeAndFusedInteriorsHaveNoTraffic()
    {
        const Graph graph = graphOf("%x: f32[2,3] = input\n%t = method t(%x)\n%m = torch.mm(%x, %t)\n"
                                    "%g = group fusion_group(%m) {\n%p = input\n%a = torch.relu(%p)\n%b = "
                                    "torch.neg(%a)\nreturn %b\n}\nreturn %g");
        const Types types(graph);
        QCOMPARE(costOf(graph, types, nodeNamed(graph, "t")), analysis::Cost{});
        QCOMPARE(costOf(graph, types, nodeNamed(graph, "g")),
                 (analysis::Cost{.kernels = 1, .flops = 8, .traffic = 32}));
        QCOMPARE(costOf(graph, types), (analysis::Cost{.kernels = 2, .flops = 32, .matrixFlops = 24, .traffic = 96}));
        QCOMPARE(liveMemory(graph, types).bytes, (std::vector<double>{24, 24, 40, 56, 40}));
        const Graph symbolic = graphOf("%x: f32[n] = input\n%a = torch.relu(%x)\nreturn %a");
        QVERIFY(!costOf(symbolic, Types(symbolic)).complete());
    }

    void aGraphWithNoWriteStillHasAliasesAndSeesTheFirst()
    {
        Graph graph = graphOf("%x = input\n%v = method view(%x, -1)\n%a = method relu(%v)\nreturn %a");
        const ValueId x = valueNamed(graph, "x");
        Types types(graph);
        QVERIFY(analysis::Effects(graph, types).mayAlias(x, valueNamed(graph, "v")));

        analysis::Effects effects(graph, types);
        QCOMPARE(effects.anyWrite(x), NodeId());
        Rewriter rewriter(graph);
        Node node = graph.node(nodeNamed(graph, "a"));
        node.op = Symbol("relu_");
        rewriter.update(nodeNamed(graph, "a"), node);
        const Footprint touched = footprintOf(rewriter.commit({}).edits);
        types.update(graph, touched);
        effects.update(touched);
        QCOMPARE(effects.anyWrite(x), nodeNamed(graph, "a"));
        QCOMPARE(analysis::Effects(graph, types).anyWrite(x), nodeNamed(graph, "a"));
    }

    void findsWritesThroughViewsAndBodies()
    {
        Graph graph = graphOf("%x = input\n%v = method view(%x, -1)\n%a = torch.sin(%x)\n"
                              "%g = group fusion_group(%v) {\n%p = input\n%w = method relu_(%p)\nreturn %w\n}\n%b = "
                              "torch.cos(%x)\nreturn %a, %b");
        analysis::Effects effects(graph);
        const auto node = [&](const char* name) { return nodeNamed(graph, name); };
        const ValueId x = valueNamed(graph, "x");
        QVERIFY(effects.mayAlias(x, valueNamed(graph, "g")));
        QVERIFY(!effects.mayAlias(x, valueNamed(graph, "a")));
        QVERIFY(effects.hasEffect(node("g")) && !effects.hasEffect(node("a")));
        QCOMPARE(effects.writeBetween(x, node("a"), node("b")), node("w"));
        QCOMPARE(effects.writeAfter(x, node("b")), NodeId());

        Rewriter rewriter(graph);
        rewriter.move(node("g"), graph.after(node("b")));
        effects.update(footprintOf(rewriter.commit({}).edits));
        QCOMPARE(effects.writeBetween(x, node("a"), node("b")), NodeId());
        QCOMPARE(effects.writeAfter(x, node("b")), node("w"));
    }
};

QTEST_GUILESS_MAIN(TypesTest)
#include "types_test.moc"
