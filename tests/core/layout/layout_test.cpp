#include "core/analysis/repeats.h"
#include "core/analysis/scopes.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/layout/drawing_json.h"
#include "core/layout/engine.h"
#include "core/layout/history.h"
#include "tests/support/graphs.h"
#include "tests/support/models.h"
#include "tests/support/random_edits.h"

#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <QTemporaryDir>
#include <QTest>
#include <fmt/core.h>

#include <csignal>
#include <thread>

using namespace fuselens;
using namespace fuselens::layout;
using namespace fuselens::testing;
using namespace std::chrono_literals;

namespace {

Drawing drawingOf(const Graph& graph, Grid grid = {}, BlockId block = Graph::root)
{
    Job job;
    return layOut({graph, block}, grid, job);
}

BoxKey keyOf(const Graph& graph, std::string_view name)
{
    return BoxKey::of(nodeNamed(graph, name));
}

std::vector<Edge> edgesOf(const Drawing& drawing)
{
    std::vector<Edge> edges;
    for (std::size_t band = 0; band < drawing.bandCount(); ++band)
        std::ranges::copy(drawing.band(band).edges, std::back_inserter(edges));
    return edges;
}

/// Empty if the drawing has exactly the diagram's boxes and links, no boxes overlap, and each line runs from its
/// source down to its user and through no box.
std::string faultIn(const Drawing& drawing, const Diagram& diagram)
{
    using Ends = std::tuple<BoxKey, BoxKey, ValueId, std::uint32_t>;
    const auto endsOf = [](const Link& link) {
        return Ends(link.from, link.to, link.value, link.to.isGroup() ? 0 : link.use.slot);
    };
    std::set<BoxKey> wantedBoxes;
    std::vector<Link> links;
    for (const NodeId node : diagram.graph().nodes(diagram.block())) {
        if (diagram.boxOf(node)) {
            wantedBoxes.insert(diagram.boxOf(node));
            diagram.appendLinks(node, links);
        }
    }
    std::set<Ends> wantedLinks, drawnLinks;
    for (const Link& link : links) {
        wantedBoxes.insert({link.from, link.to});
        wantedLinks.insert(endsOf(link));
    }

    std::map<int, std::vector<float>> rows;
    std::map<BoxKey, std::int64_t> stubs;
    for (std::size_t band = 0; band < drawing.bandCount(); ++band) {
        for (const Box& box : drawing.band(band).boxes) {
            if (wantedBoxes.erase(box.key) == 0 && !box.key.isGroup())
                return fmt::format("a stray box, of kind {}", static_cast<int>(box.key.kind));
            std::vector<float>& row = rows[drawing.firstRow(band) + box.row];
            if (std::ranges::any_of(
                    row, [&](float other) { return std::abs(other - box.across) < drawing.grid().breadth(); }))
                return diagram.nameOf(box.key) + " overlaps another box";
            row.push_back(box.across);
            stubs[box.key] = box.stubsOut;
        }
    }
    if (!wantedBoxes.empty())
        return diagram.nameOf(*wantedBoxes.begin()) + " is not drawn";

    for (const Edge& edge : edgesOf(drawing)) {
        if (!wantedLinks.contains(endsOf(edge)) || !drawnLinks.insert(endsOf(edge)).second)
            return "a stray edge into " + diagram.nameOf(edge.to);
        stubs[edge.from] -= edge.stub ? 1 : 0;
        if (edge.stub)
            continue;
        const Place from = *drawing.find(edge.from), to = *drawing.find(edge.to);
        if (from.across != edge.start || from.row + 1 + std::ssize(edge.lanes) != to.row
            || std::abs(edge.end - to.across) > drawing.grid().breadth() / 2)
            return "a line into " + diagram.nameOf(edge.to) + " is loose";
        for (int row = from.row; const float lane : edge.lanes) {
            if (std::ranges::any_of(rows[++row],
                                    [&](float box) { return std::abs(box - lane) < drawing.grid().breadth() / 2; }))
                return "a line into " + diagram.nameOf(edge.to) + " runs through a box";
        }
    }
    if (drawnLinks != wantedLinks)
        return "an edge is missing";
    return std::ranges::all_of(stubs, [](const auto& each) { return each.second == 0; }) ? "" : "stubs are miscounted";
}

#define VERIFY_SOUND(...) QCOMPARE(QString::fromStdString(faultIn(__VA_ARGS__)), "")

/// A stand-in for the worker.
std::string scriptOf(const QTemporaryDir& folder, const QByteArray& lines)
{
    QFile file(folder.filePath("worker"));
    file.open(QIODevice::WriteOnly);
    file.write("#!/bin/sh\n" + lines + "\n");
    file.setPermissions(QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    return file.fileName().toStdString();
}

} // namespace

class LayoutTest : public QObject {
    Q_OBJECT

private slots:
    void drawsAModelInBandsWithStubsAtItsHub()
    {
        const Graph graph = graphOf(decoderLines(40));
        for (const Direction direction : {Direction::TopDown, Direction::LeftToRight}) {
            const Drawing drawing = drawingOf(graph, {direction});
            VERIFY_SOUND(drawing, {graph, Graph::root});
            QVERIFY(drawing.bandCount() > 4);
            QCOMPARE(drawing.boxCount(), 40U * 16 + 4);
            QCOMPARE(std::ranges::count(edgesOf(drawing), true, &Edge::stub), 39);
            QCOMPARE(drawing.bounds().width > drawing.bounds().height, direction == Direction::LeftToRight);
        }
    }

    void repeatedLayersAreSolvedOnce()
    {
        Engine engine;
        Job job{.engine = &engine};
        const Graph graph = graphOf(decoderLines(300));
        QVERIFY(layOut({graph, Graph::root}, {}, job).bandCount() > 30);
        QVERIFY(engine.requestCount() <= 6);
        QCOMPARE(job.notice, "");
    }

    void differentWorkersGiveTheSameDrawing()
    {
        Engine engine({.most = 1});
        Job job{.engine = &engine};
        const Graph graph = graphOf(decoderLines(12));
        QVERIFY(layOut({graph, Graph::root}, {}, job) == drawingOf(graph));
    }

    void brokenGraphsDraw()
    {
        const Graph graph = graphOf("%x = input\n%a = torch.add(%x, %b)\n%b = torch.mul(%a, %gone)\n"
                                    "%early = torch.neg(%late)\n%late = torch.add(%x, %late)\nreturn %b");
        const Drawing drawing = drawingOf(graph);
        VERIFY_SOUND(drawing, {graph, Graph::root});
        QVERIFY(drawing.find(BoxKey::of(graph.node(nodeNamed(graph, "b")).operands[1])));
        QVERIFY(drawing.find(keyOf(graph, "late"))->row < drawing.find(keyOf(graph, "early"))->row);
        QCOMPARE(std::ranges::count(edgesOf(drawing), true, &Edge::stub), 2); // One to break each cycle.
        QCOMPARE(drawingOf(Graph()).boxCount(), 0U);
    }

    void awkwardShapesDraw()
    {
        std::string star = "%x = input\n", ladder = "%v0 = input\n";
        for (int i = 0; i < 1000; ++i) {
            star += fmt::format("%u{} = torch.neg(%x)\n", i);
            ladder += fmt::format(
                "%l{0} = torch.neg(%v{0})\n%r{0} = torch.abs(%v{0})\n%v{1} = torch.add(%l{0}, %r{0})\n", i, i + 1);
        }
        for (const Graph& graph :
             {graphOf(star + "return %u0"), graphOf(ladder + "return %v1000"), chainOfAdds(20'000)}) {
            const Drawing drawing = drawingOf(graph);
            VERIFY_SOUND(drawing, {graph, Graph::root});
            QVERIFY2(drawing.bounds().width < 20 * Grid::boxWidth, qPrintable(QString::number(drawing.bounds().width)));
        }
    }

    void fusionMovesNothingAndCanBeRetraced()
    {
        const auto trace = traceOfPasses(graphOf(decoderLines(20)), "fuse-pointwise");
        QVERIFY(trace->stepCount() >= 40);
        Job job;
        trace::Cursor cursor(trace);
        History history(cursor, Graph::root, {}, nullptr, job);
        std::vector<Drawing> drawings{history.at(0, job)};
        for (std::size_t position = 1; position <= trace->stepCount(); ++position) {
            cursor.seek(position);
            const Drawing was = drawings.back(), now = history.at(position, job);
            VERIFY_SOUND(now, {cursor.after().graph, Graph::root});
            for (const NodeId node : cursor.after().graph.nodes()) {
                const NodeId origin = node == cursor.step()->produced.front() ? cursor.step()->consumed.back() : node;
                if (const auto place = now.find(BoxKey::of(node)))
                    QVERIFY(now.rect(*place) == was.rect(*was.find(BoxKey::of(origin))));
            }
            drawings.push_back(now);
        }
        History jumping(trace::Cursor(trace), Graph::root, {}, nullptr, job);
        for (const std::size_t position : {30, 3, 0, 17, 40, 39}) {
            QVERIFY(history.at(position, job) == drawings[position]);
            QVERIFY(jumping.at(position, job) == drawings[position]);
        }
        QVERIFY(History(cursor, Graph::root, {}, nullptr, job).at(cursor.position(), job).rowCount()
                < drawings.back().rowCount());
    }

    void drawingsThatALongHistoryForgotComeBackTheSame()
    {
        const auto trace = traceOfPasses(graphOf(decoderLines(120)), "fuse-pointwise,unfuse");
        QVERIFY(trace->stepCount() >= 480);
        Job job;
        History history(trace::Cursor(trace), Graph::root, {}, nullptr, job);
        std::vector<Drawing> drawings;
        for (std::size_t position = 0; position <= trace->stepCount(); ++position)
            drawings.push_back(history.at(position, job));
        for (const std::size_t position : {3, 470, 128, 127, 129, 400, 0, 480})
            QVERIFY(history.at(position, job) == drawings[position]);

        trace::Pipeline pipeline = trace->pipeline();
        pipeline.stages[0].stepLimit = 70;
        const auto other = std::make_shared<const trace::Trace>(pipeline, Progress(), trace.get());
        QVERIFY(history.follow(other, nullptr));
        QVERIFY(history.at(70, job) == drawings[70]);
        const Drawing last = history.at(other->stepCount(), job);
        VERIFY_SOUND(last, {other->output().graph, Graph::root});
    }

    void anInsertionRedoesOnlyItsBand()
    {
        Graph graph = graphOf(decoderLines(30));
        const Drawing before = drawingOf(graph);
        Rewriter rewriter(graph);
        const NodeId user = nodeNamed(graph, "weights15");
        const ValueId extra = rewriter.addValue({"extra"});
        rewriter.insert(addOf({graph.node(user).operands[0]}, extra), graph.before(user));
        rewriter.setOperand({user, 0}, extra);

        Drawing after = before;
        Job job;
        patch(after, {graph, Graph::root}, rewriter.commit({}), job);
        VERIFY_SOUND(after, {graph, Graph::root});
        for (std::size_t band = 0; band < after.bandCount(); ++band)
            QCOMPARE(after.band(band).boxes != before.band(band).boxes, band == after.find(BoxKey::of(user))->band);
    }

    void randomEditsKeepTheDrawingTrue()
    {
        for (unsigned seed = 0; seed < 12; ++seed) {
            std::mt19937 random(seed);
            Graph graph = seed % 2 == 0 ? graphOf(decoderLines(9)) : chainOfAdds(12);
            Folding folding{.groups = {{}, {}}};
            for (std::uint32_t node = 0; seed % 4 == 2 && node < 120; ++node)
                folding.groupOf.push_back(node < 80 ? Folding::open : node / 100);
            const Diagram diagram(graph, Graph::root, &folding);
            Job job;
            const Drawing first = layOut(diagram, {}, job);
            Drawing drawing = first;
            Rewriter rewriter(graph);
            std::vector<Patch> patches;
            for (int step = 0; step < 50; ++step) {
                for (unsigned edits = 1 + random() % 3; edits > 0; --edits)
                    editAtRandom(rewriter, random);
                patches.push_back(patch(drawing, diagram, rewriter.commit({}), job));
                const std::string fault = faultIn(drawing, diagram);
                QVERIFY2(fault.empty(), fmt::format("seed {}, Step {}: {}", seed, step, fault).c_str());
            }
            std::for_each(patches.rbegin(), patches.rend(), [&](const Patch& each) { each.undo(drawing); });
            QVERIFY(drawing == first);
            QCOMPARE(job.notice, "");
        }
    }

    void aFailingWorkerGivesAPlainLayoutAndANotice_data()
    {
        QTest::addColumn<QByteArray>("script");
        QTest::addColumn<QString>("cause");
        QTest::newRow("dies in the middle of a job")
            << QByteArray("head -c 4 >/dev/null; kill -KILL $$") << "it stopped";
        QTest::newRow("stalls") << QByteArray("exec sleep 600") << "time limit";
        QTest::newRow("is missing") << QByteArray() << "could not be started";
    }

    void aFailingWorkerGivesAPlainLayoutAndANotice()
    {
        QFETCH(QByteArray, script);
        QFETCH(QString, cause);
        const QTemporaryDir folder;
        Engine engine({.program = script.isEmpty() ? folder.filePath("none").toStdString() : scriptOf(folder, script),
                       .timeLimit = cause == "time limit" ? 50ms : 60s});
        Job job{.engine = &engine};
        const Graph graph = graphOf(decoderLines(20));
        VERIFY_SOUND(layOut({graph, Graph::root}, {}, job), {graph, Graph::root});
        QVERIFY2(QString::fromStdString(job.notice).contains(cause), job.notice.c_str());
        QVERIFY(engine.workerProcessIds().empty());
    }

    void aKilledWorkerIsReplaced()
    {
        Engine engine({.most = 1});
        const Graph first = graphOf(decoderLines(1)), second = graphOf(decoderLines(2)),
                    third = graphOf(decoderLines(3));
        Job job{.engine = &engine};
        layOut({first, Graph::root}, {}, job);
        const int victim = engine.workerProcessIds().at(0);
        QCOMPARE(kill(victim, SIGKILL), 0);
        VERIFY_SOUND(layOut({second, Graph::root}, {}, job), {second, Graph::root});

        Job later{.engine = &engine};
        QVERIFY(layOut({third, Graph::root}, {}, later) == drawingOf(third));
        QCOMPARE(later.notice, "");
        QVERIFY(engine.workerProcessIds().at(0) != victim);
    }

    void waitingForAWorkerCanBeCancelled()
    {
        const QTemporaryDir folder;
        Engine engine({.program = scriptOf(folder, "exec sleep 600"), .timeLimit = 600s});
        Job job{.engine = &engine};
        const std::jthread canceller([&] {
            while (job.progress.fraction() < 0)
                std::this_thread::yield();
            job.progress.cancel();
        });
        const Graph graph = chainOfAdds(5);
        QVERIFY_THROWS_EXCEPTION(Cancelled, layOut({graph, Graph::root}, {}, job));
    }

    void jsonNamesBoxesAndWhatIsInlined()
    {
        Graph graph = graphOf("%x = input\n%p_w = input\n%y = torch.mm(%x, %p_w)\nreturn %y");
        const std::string name = "a\"b\\\n<名>";
        Rewriter(graph).update(graph.node(nodeNamed(graph, "y")).result(), {name});
        const QJsonObject json =
            QJsonDocument::fromJson(toJson(drawingOf(graph), {graph, Graph::root}).c_str()).object();
        QCOMPARE(json["nodes"].toArray().size(), 3);
        QCOMPARE(json["nodes"][1]["name"].toString().toStdString(), name);
        QCOMPARE(json["nodes"][1]["inlined"].toArray(), QJsonArray{"p_w"});
        QCOMPARE(json["edges"][0]["from"].toString(), "x");
    }

    void operatorsWithNoScopeJoinTheModuleBesideThem()
    {
        const Graph graph = graphOf(decoderLines(5));
        const analysis::Architecture architecture = analysis::architectureOf(graph);
        const auto partOf = [&](std::string_view name) {
            return architecture.parts[architecture.partOf[nodeNamed(graph, name).index]];
        };
        QCOMPARE(partOf("weights2").path, "layers.2.self_attn");
        QCOMPARE(partOf("silu4").path, "layers.4.mlp");
        QCOMPARE(partOf("mask").path, "");
        const std::vector<std::uint32_t>& layers = architecture.parts.front().children;
        QCOMPARE(layers.size(), 5U);
        for (const std::uint32_t layer : layers)
            QCOMPARE(architecture.parts[layer].signature, architecture.parts[layers.front()].signature);
    }

    void repeatsAreFoundWithoutScopesAndTakeTheirWeights()
    {
        std::string lines = decoderLines(10);
        lines =
            QString::fromStdString(lines).remove(QRegularExpression(" @scope.*")).replace("%p_", "%w_").toStdString();
        const Graph graph = graphOf(lines);
        const analysis::Architecture architecture = analysis::architectureOf(graph);
        const auto partOf = [&](std::string_view name) { return architecture.partOf[nodeNamed(graph, name).index]; };
        QCOMPARE(architecture.parts.front().children.size(), 10U);
        QCOMPARE(partOf("q4"), partOf("x5"));
        QCOMPARE(partOf("q4"), partOf("w_layers_4_mlp_up_weight"));
        QVERIFY(partOf("q4") != partOf("q5"));
    }

    void aLongProgramWithNoStructureIsSliced()
    {
        std::mt19937 random(1);
        std::string lines = "%v0 = input\n";
        constexpr int length = 20'000;
        for (int i = 1; i <= length; ++i)
            lines += fmt::format("%v{} = op{}(%v{})\n", i, random() % 100, i - 1);
        const auto parts = analysis::architectureOf(graphOf(lines + fmt::format("return %v{}", length))).parts;
        QCOMPARE(parts.front().children.size(), 8U);
        std::size_t covered = 0;
        for (const analysis::Architecture::Part& part : parts) {
            QVERIFY(!part.children.empty() || part.size() <= 2000);
            covered += part.children.empty() ? part.size() : 0;
        }
        QCOMPARE(covered, std::size_t{length});
    }

    void repeatsStartAtTheNarrowestCut()
    {
        std::vector<std::size_t> tokens{100, 101, 102};
        for (std::size_t i = 0; i < 7 * 9 + 3; ++i)
            tokens.push_back(i % 7);
        std::vector<std::uint32_t> widths(tokens.size() + 1, 3);
        widths[5] = 1;
        QVERIFY(analysis::findRepeats(tokens, widths, 4) == (std::vector<analysis::Repeat>{{5, 7, 9}}));
        std::iota(tokens.begin(), tokens.end(), 0);
        QVERIFY(analysis::findRepeats(tokens, widths, 4).empty());
    }
};

QTEST_GUILESS_MAIN(LayoutTest)
#include "layout_test.moc"
