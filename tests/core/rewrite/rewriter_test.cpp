#include "core/ir/graph_builder.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/rewrite/rewriter.h"

#include <QTest>

#include <algorithm>
#include <map>
#include <random>

using namespace fuselens;

namespace {

Node call(const std::vector<ValueId>& operands, ValueId result)
{
    Node node{.op = Symbol("torch.add"), .results = {result}};
    for (const ValueId operand : operands)
        node.addPositional(operand);
    return node;
}

/// v0 is an input, and each later value is the one before added to itself.
Graph chain(int length)
{
    GraphBuilder builder;
    ValueId last = builder.addValue({"v0"});
    builder.append({.kind = NodeKind::Input, .results = {last}});
    for (int i = 1; i < length; ++i) {
        const ValueId next = builder.addValue({"v" + std::to_string(i)});
        builder.append(call({last, last}, next));
        last = next;
    }
    return std::move(builder).finish();
}

/// Whether the use lists, producers and ranks are what a plain reading of the nodes gives.
bool tablesAgree(const Graph& graph)
{
    std::map<ValueId, std::vector<Use>> uses;
    std::map<ValueId, NodeId> producers;
    const std::vector<NodeId> nodes = allNodes(graph);
    for (const NodeId id : nodes) {
        const Node& node = graph.node(id);
        for (std::uint32_t slot = 0; slot < node.operands.size(); ++slot)
            uses[node.operands[slot]].push_back({id, slot});
        for (const ValueId result : node.results)
            producers[result] = id;
        if (graph.next(id) && !graph.precedes(id, graph.next(id)))
            return false;
    }
    for (ValueId id{0}; id.index < graph.valueCapacity(); ++id.index) {
        if (!std::ranges::is_permutation(graph.uses(id).toVector(), uses[id]) || graph.useCount(id) != uses[id].size()
            || graph.producer(id) != producers[id])
            return false;
    }
    return nodes.size() == graph.nodeCount();
}

void editAtRandom(Rewriter& rewriter, std::mt19937& random)
{
    const Graph& graph = rewriter.graph();
    const std::vector<NodeId> nodes = allNodes(graph);
    const auto anyNode = [&] { return nodes[random() % nodes.size()]; };
    const auto anyValue = [&] { return graph.node(anyNode()).result(); };
    const NodeId id = anyNode();
    Node node = graph.node(id);
    switch (random() % 7) {
    case 0:
        if (id != graph.first())
            rewriter.erase(id);
        break;
    case 1:
        if (node.bodies.empty() && id != graph.first())
            rewriter.move(id, graph.after(anyNode()));
        break;
    case 2:
        rewriter.replaceUses(anyValue(), anyValue());
        break;
    case 3:
        node.addPositional(anyValue());
        rewriter.update(id, node);
        break;
    case 4:
        node.bodies.push_back(rewriter.addBlock({}));
        rewriter.update(id, node);
        rewriter.insert(call({anyValue()}, rewriter.addValue({rewriter.freshName("inner")})),
                        graph.end(node.bodies.back()));
        break;
    case 5:
        rewriter.update(node.result(), {rewriter.freshName("renamed"), Type::tensor(DType::F32)});
        break;
    default:
        rewriter.insert(call({anyValue(), anyValue()}, rewriter.addValue({rewriter.freshName("v")})), graph.after(id));
    }
}

} // namespace

class RewriterTest : public QObject {
    Q_OBJECT

private slots:
    void undoingAnyRunOfStepsRestoresTheGraph()
    {
        for (unsigned seed = 0; seed < 40; ++seed) {
            std::mt19937 random(seed);
            Graph graph = chain(12);
            Rewriter rewriter(graph);
            std::vector<Graph> states{graph};
            std::vector<Step> steps;
            while (steps.size() < 25) {
                for (auto count = 1 + random() % 4; count > 0; --count)
                    editAtRandom(rewriter, random);
                steps.push_back(rewriter.commit({}));
                states.push_back(graph);
            }
            QVERIFY(graph != states.front());
            for (std::size_t at = steps.size(), walk = 0; walk < 12; ++walk) {
                const std::size_t goal = random() % states.size();
                while (at > goal)
                    steps[--at].undo(graph);
                while (at < goal)
                    steps[at++].redo(graph);
                QVERIFY2(graph == states[at] && tablesAgree(graph), qPrintable(QString("seed %1").arg(seed)));
            }
        }
    }

    void aSnapshotDoesNotSeeLaterEdits()
    {
        Graph graph = chain(600);
        const Graph snapshot = graph;
        Rewriter(graph).erase(nodeNamed(graph, "v300"));
        QVERIFY(snapshot == chain(600));
        QCOMPARE(graph.nodeCount(), 599U);
    }

    void anErasedProducerLeavesItsUsersDangling()
    {
        Graph graph = chain(3);
        Rewriter(graph).erase(nodeNamed(graph, "v1"));
        const ValueId operand = graph.node(nodeNamed(graph, "v2")).operands[0];
        QVERIFY(!graph.producer(operand));
        QCOMPARE(graph.value(operand).name, "v1");
        QCOMPARE(graph.useCount(operand), 2U);
    }

    void orderSurvivesManyInsertionsAtOnePlace()
    {
        Graph graph = chain(3);
        Rewriter rewriter(graph);
        const NodeId anchor = nodeNamed(graph, "v1");
        for (int i = 0; i < 3000; ++i)
            rewriter.insert(call({}, rewriter.addValue({"n"})),
                            i % 2 == 0 ? graph.after(anchor) : graph.before(anchor));
        QVERIFY(tablesAgree(graph));
    }

    void rewiredUsersAreChangedNodes()
    {
        Graph graph = chain(3);
        Rewriter rewriter(graph);
        const NodeId middle = nodeNamed(graph, "v1");
        rewriter.replaceUses(graph.node(middle).result(), graph.node(middle).operands[0]);
        rewriter.erase(middle);
        QCOMPARE(rewriter.commit({.consumed = {middle}}).changed, std::vector{nodeNamed(graph, "v2")});
    }

    void twoNodesCannotProduceOneValue()
    {
        Graph graph = chain(2);
        Rewriter rewriter(graph);
        QVERIFY_THROWS_EXCEPTION(std::logic_error, rewriter.insert(call({}, ValueId(0)), graph.end()));
        QVERIFY(graph == chain(2));
    }

    void freshNamesAvoidThoseInUse()
    {
        Graph graph = chain(2);
        Rewriter rewriter(graph);
        QCOMPARE(rewriter.freshName("v1"), "v1_1");
        QCOMPARE(rewriter.freshName("v1"), "v1_2");
        QCOMPARE(rewriter.freshName("w"), "w");
    }
};

QTEST_GUILESS_MAIN(RewriterTest)
#include "rewriter_test.moc"
