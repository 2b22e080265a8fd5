#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/rewrite/rewriter.h"
#include "tests/support/graphs.h"
#include "tests/support/random_edits.h"

#include <QTest>

#include <algorithm>
#include <map>
#include <random>

using namespace fuselens;
using namespace fuselens::testing;

namespace {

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

} // namespace

class RewriterTest : public QObject {
    Q_OBJECT

private slots:
    void undoingAnyRunOfStepsRestoresTheGraph()
    {
        for (unsigned seed = 0; seed < 40; ++seed) {
            std::mt19937 random(seed);
            Graph graph = chainOfAdds(12);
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
        Graph graph = chainOfAdds(600);
        const Graph snapshot = graph;
        Rewriter(graph).erase(nodeNamed(graph, "v300"));
        QVERIFY(snapshot == chainOfAdds(600));
        QCOMPARE(graph.nodeCount(), 600U);
    }

    void anErasedProducerLeavesItsUsersDangling()
    {
        Graph graph = chainOfAdds(3);
        Rewriter(graph).erase(nodeNamed(graph, "v1"));
        const ValueId operand = graph.node(nodeNamed(graph, "v2")).operands[0];
        QVERIFY(!graph.producer(operand));
        QCOMPARE(graph.value(operand).name, "v1");
        QCOMPARE(graph.useCount(operand), 2U);
    }

    void orderSurvivesManyInsertionsAtOnePlace()
    {
        Graph graph = chainOfAdds(3);
        Rewriter rewriter(graph);
        const NodeId anchor = nodeNamed(graph, "v1");
        for (int i = 0; i < 3000; ++i)
            rewriter.insert(addOf({}, rewriter.addValue({"n"})),
                            i % 2 == 0 ? graph.after(anchor) : graph.before(anchor));
        QVERIFY(tablesAgree(graph));
    }

    void rewiredUsersAreChangedNodes()
    {
        Graph graph = chainOfAdds(3);
        Rewriter rewriter(graph);
        const NodeId middle = nodeNamed(graph, "v1");
        rewriter.replaceUses(graph.node(middle).result(), graph.node(middle).operands[0]);
        rewriter.erase(middle);
        QCOMPARE(rewriter.commit({.consumed = {middle}}).changed, std::vector{nodeNamed(graph, "v2")});
    }

    void twoNodesCannotProduceOneValue()
    {
        Graph graph = chainOfAdds(2);
        Rewriter rewriter(graph);
        QVERIFY_THROWS_EXCEPTION(std::logic_error, rewriter.insert(addOf({}, ValueId(0)), graph.end()));
        QVERIFY(graph == chainOfAdds(2));
    }

    void aNodeIsFoundUnderItsNameOfTheMoment()
    {
        for (unsigned seed = 0; seed < 30; ++seed) {
            std::mt19937 random(seed);
            Graph graph =
                testing::graphOf("%\"a/b\" = input\n%7 = f(%\"a/b\")\n%007 = f(%7)\n%v1 = f(%007)\nreturn %v1");
            Rewriter rewriter(graph);
            for (int edit = 0; edit < 12; ++edit)
                testing::editAtRandom(rewriter, random);
            Bearers expected{{"absent", {}}};
            std::vector<std::string> names{"absent"};
            for (const NodeId id : allNodes(graph))
                expected[names.emplace_back(qualifiedName(graph, id))].push_back(id);
            QVERIFY(bearersOf(graph, names) == expected);
        }
    }

    void aNameThatOnlySharesItsTagIsFree()
    {
        Graph graph = testing::graphOf("%007 = input\nreturn %007");
        QVERIFY(NameTag("007") == NameTag("7"));
        Rewriter rewriter(graph);
        QCOMPARE(rewriter.freshName("7"), "7");
        QCOMPARE(rewriter.freshName("007"), "007_1");
        QCOMPARE(rewriter.freshName("output"), "output");
    }

    void freshNamesAvoidThoseInUse()
    {
        Graph graph = chainOfAdds(2);
        Rewriter rewriter(graph);
        QCOMPARE(rewriter.freshName("v1"), "v1_1");
        QCOMPARE(rewriter.freshName("v1"), "v1_2");
        QCOMPARE(rewriter.freshName("w"), "w");
    }
};

QTEST_GUILESS_MAIN(RewriterTest)
#include "rewriter_test.moc"
