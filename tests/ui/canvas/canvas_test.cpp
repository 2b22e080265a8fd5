#include "core/base/error.h"
#include "core/ir/names.h"
#include "core/layout/drawing_json.h"
#include "core/rewrite/rewriter.h"
#include "tests/support/graphs.h"
#include "tests/support/models.h"
#include "tests/ui/support/shown_view.h"
#include "ui/canvas/graph_view.h"
#include "ui/explore/reach.h"
#include "ui/explore/search.h"
#include "ui/scene/captions.h"
#include "ui/scene/folder.h"
#include "ui/scene/picture.h"
#include "ui/scene/shapes.h"

#include <QLabel>
#include <QSignalSpy>
#include <QTest>
#include <QTextDocument>
#include <QXmlStreamReader>

using namespace fuselens;
using namespace fuselens::testing;
using namespace fuselens::ui;

namespace {

QStringList textsIn(const QByteArray& svg)
{
    QStringList texts;
    QXmlStreamReader reader(svg);
    while (!reader.atEnd()) {
        if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text")
            texts << reader.readElementText();
    }
    return reader.hasError() ? QStringList{reader.errorString()} : texts;
}

std::set<std::string> namesOf(const Graph& graph, const std::vector<NodeId>& nodes)
{
    const std::vector<std::string> names = qualifiedNames(graph, nodes);
    return {names.begin(), names.end()};
}

} // namespace

class CanvasTest : public QObject {
    Q_OBJECT

private slots:
    void aStepShowsWhatItConsumedAndProduced()
    {
        ShownView shown(graphOf(decoderLines(8)), "fuse-pointwise");
        QVERIFY(shown.view.pane(Sides::Before)->isHidden());
        for (const std::size_t position : {9, 1, 16}) {
            shown.seek(position);
            const Step& step = *shown.cursor.step();
            for (const NodeId member : step.consumed) {
                QVERIFY(shown.sees(member, Sides::Before));
                QCOMPARE(shown.fillOf(member, Sides::Before), theme::light().consumed.pale);
            }
            QCOMPARE(shown.fillOf(step.produced.front()), theme::light().accent.pale);
            QVERIFY(shown.view.scenes()->beforeShift.isNull());
            QVERIFY(!shown.view.scenes()->before->hull.isEmpty());
        }
    }

    void theSidesAreLinked()
    {
        ShownView shown(graphOf(decoderLines(2)), "fuse-pointwise", 1);
        const QPoint was = shown.middleOf(shown["h0"], Sides::Before);
        shown.drag({5, 300}, {25, 260});
        QVERIFY((shown.middleOf(shown["h0"], Sides::Before) - was - QPoint(20, -40)).manhattanLength() <= 2);

        const QPoint under = shown.middleOf(shown["h0"]);
        const double zoom = shown.view.zoom();
        QWheelEvent wheel(under, under, {}, {0, 120}, {}, {}, Qt::NoScrollPhase, false);
        QCoreApplication::sendEvent(shown.view.pane(), &wheel);
        QVERIFY(shown.view.zoom() > zoom);
        QVERIFY((shown.middleOf(shown["h0"], Sides::Before) - under).manhattanLength() <= 3);

        shown.view.flip();
        QVERIFY(shown.view.pane(Sides::After)->isHidden());
        shown.view.flip();
        QVERIFY(shown.view.pane(Sides::Before)->isHidden());
    }

    void clicksBandsAndKeysSelect()
    {
        ShownView shown(graphOf("%x = input\n%a = torch.neg(%x)\n%b = torch.abs(%a)\n%c = torch.exp(%b)\nreturn %c"));
        QSignalSpy changes(&shown.view, &GraphView::selectionChanged);
        shown.click(shown["a"]);
        shown.click(shown["c"], Qt::ShiftModifier);
        QVERIFY(shown.view.selection() == (std::vector{shown["a"], shown["c"]}));
        shown.press(Qt::Key_Up);
        QVERIFY(shown.view.selection() == std::vector{shown["b"]});
        shown.press(Qt::Key_Down);
        QVERIFY(shown.view.selection() == std::vector{shown["c"]});
        shown.press(Qt::Key_Escape);
        shown.drag(shown.middleOf(shown["x"]) - QPoint(150, 0), shown.middleOf(shown["a"]), Qt::ShiftModifier);
        QVERIFY(shown.view.selection() == (std::vector{shown["x"], shown["a"]}));
        shown.view.setSelection({shown["b"]});
        QCOMPARE(changes.size(), 6);
    }

    void aResultCanBeDraggedToAnOperand()
    {
        ShownView shown(graphOf("%x = input\n%a = torch.neg(%x)\n%b = torch.add(%a, %a)\nreturn %b"));
        shown.view.setConnectable(true);
        std::vector<std::pair<ValueId, Use>> requests;
        connect(&shown.view, &GraphView::connectRequested,
                [&](ValueId value, Use use) { requests.emplace_back(value, use); });
        for (const std::uint32_t slot : {1, 2}) {
            shown.drag(shown.view.resultPort(shown["x"]).toPoint(),
                       shown.view.operandPort({shown["b"], slot}).toPoint());
            QCOMPARE(requests.size(), slot);
            QVERIFY(requests.back() == std::pair(shown.after().graph.node(shown["x"]).result(), Use{shown["b"], slot}));
        }
    }

    void errorsAreRedAndAMissingOperandIsAGhost()
    {
        ShownView shown(graphOf("%x = input\n%a = torch.add(%x, %gone)\n%b = torch.neg(%a)\nreturn %b"));
        const BoxKey ghost = BoxKey::of(shown.after().graph.node(shown["a"]).operands[1]);
        QCOMPARE(shown.fillOf(shown["a"]), theme::light().error.pale);
        QCOMPARE(shown.fillOf(shown["b"]), theme::light().box);
        QCOMPARE(captionOf(shown.after(), ghost).shape, Caption::Shape::Ghost);
        QVERIFY(shown.after().guiltyEdges == (std::set{std::pair(ghost, BoxKey::of(shown["a"]))}));
    }

    void chipsTellLikeCallsApart()
    {
        const ShownView shown(
            graphOf("%x = input\n%p_weight = input\n%a = torch.mul(%x, 2.5)\n%b = torch.mm(%a, %p_weight)\n"
                    "%c = torch.einsum(\"ij->ji\", %b)\n%d = torch.softmax(%c, 1)\nreturn %d"));
        QStringList chips;
        for (const char* name : {"a", "b", "c", "d"})
            chips << captionOf(shown.after(), BoxKey::of(shown[name])).chip;
        QCOMPARE(chips, (QStringList{"2.5", "", "ij->ji", "1"}));
    }

    void aBoxShowsTheNameThatMessagesUseAndWhetherItWrites()
    {
        const ShownView shown(graphOf("%x: f32[2] = input\n%gate = torch.sigmoid(%x)\n%tanh_3 = torch.tanh(%gate)\n"
                                      "%neg = torch.neg(%tanh_3)\n%y = method relu_(%neg)\nreturn %y"));
        QStringList lines;
        for (const char* name : {"gate", "tanh_3", "neg", "y"}) {
            const Caption caption = captionOf(shown.after(), BoxKey::of(shown[name]));
            lines << caption.title + '|' + caption.name;
        }
        QCOMPARE(lines, (QStringList{"sigmoid|gate", "tanh|tanh_3", "neg|", "relu_|y"}));
    }

    void aBrokenGraphOpensAtItsError()
    {
        const QString lines = QString::fromStdString(decoderLines(8)).replace("(%q6, %k6)", "(%q6, %gone)");
        const ShownView shown(graphOf(lines.toStdString()));
        QVERIFY(shown.sees(shown["scores6"]));
    }

    void selectingANearMissLightsTheNodeToBlame()
    {
        ShownView shown(graphOf("%x = input\n%sum = torch.add(%x, %x)\n%r = torch.relu(%sum)\n%other = "
                                "torch.sort(%sum)\nreturn %r, %other"),
                        "fuse-patterns");
        QCOMPARE(shown.after().remarksOn(BoxKey::of(shown["sum"])).size(), 1U);
        const auto margin = [&] {
            return shown.view.pane()->grab().toImage().pixelColor(
                shown.middleOf(shown["other"]) - QPoint(static_cast<int>(layout::Grid::boxWidth) / 2 + 2, 0));
        };
        QCOMPARE(margin(), theme::light().canvas);
        shown.click(shown["sum"]);
        QCOMPARE(margin(), theme::light().warning.pale);
    }

    void aBodyOpensAndCloses()
    {
        ShownView shown(graphOf(decoderLines(2)), "fuse-pointwise", 1);
        const NodeId fused = shown.cursor.step()->produced.front(), member = shown.cursor.step()->consumed.front();
        const QRectF place = shown.view.rectInPane(fused);
        shown.click(fused);
        shown.press(Qt::Key_Return);
        QVERIFY(shown.after().drawing.find(BoxKey::of(member)));
        const auto* breadcrumb = shown.view.findChild<QLabel*>("breadcrumb");
        QVERIFY(breadcrumb->isVisible() && breadcrumb->text().contains(nameOf(shown.after().graph, fused).c_str()));
        shown.press(Qt::Key_Backspace);
        QVERIFY(!breadcrumb->isVisible());
        QCOMPARE(shown.view.rectInPane(fused), place);

        shown.seek(3);
        shown.view.reveal(member);
        shown.settle();
        QCOMPARE(shown.after().graph.owner(shown.after().block), fused);
    }

    void aStubLeadsToItsOtherEndAndBack()
    {
        ShownView shown(graphOf(decoderLines(12)));
        shown.view.reveal(shown["masked10"]);
        shown.settle();
        const QRectF box = shown.after().rectOf(BoxKey::of(shown["masked10"]));
        const QPointF label =
            shown.middleOf(shown["masked10"]) + (stubRoom(box, false).center() - box.center()) * shown.view.zoom();
        QTest::mouseClick(shown.view.pane(), Qt::LeftButton, {}, label.toPoint());
        QVERIFY(shown.view.selection() == std::vector{shown["mask"]});
        QVERIFY(shown.sees(shown["mask"]) && !shown.sees(shown["masked10"]));
        shown.view.goBack();
        shown.settle();
        QVERIFY(shown.sees(shown["masked10"]));
        shown.view.goForward();
        shown.settle();
        QVERIFY(shown.sees(shown["mask"]));
    }

    void compactClosesHoles()
    {
        ShownView shown(graphOf(decoderLines(6)), "fuse-pointwise", 12);
        shown.view.setAnimated(true);
        const int rows = shown.after().drawing.rowCount();
        shown.view.compact();
        shown.settle();
        QVERIFY(shown.after().drawing.rowCount() < rows - 10);
        shown.seek(2);
        QCOMPARE(shown.after().drawing.rowCount(), rows);
    }

    void aLargeModelOpensAsItsArchitecture()
    {
        ShownView shown(graphOf(decoderLines(80)), "fuse-pointwise", 0, ShownView::Opening::AsUsual);
        QVERIFY(shown.after().drawing.boxCount() <= 6);
        QVERIFY(shown.view.visibleArea().contains(toQt(shown.after().drawing.bounds())));
        const Caption layers = captionOf(shown.after(), shown.after().diagram().boxOf(shown["q40"]));
        QCOMPARE(layers.title + " " + layers.chip, "layers × 80");

        QTest::mouseDClick(shown.view.pane(), Qt::LeftButton, {}, shown.middleOf(shown["q40"]));
        shown.settle();
        QCOMPARE(captionOf(shown.after(), shown.after().diagram().boxOf(shown["q0"])).title, "self_attn");
        QCOMPARE(captionOf(shown.after(), shown.after().diagram().boxOf(shown["q40"])).chip, "× 79");

        shown.seek(77);
        const NodeId fused = shown.cursor.step()->produced.front();
        QVERIFY(shown.after().drawing.find(BoxKey::of(fused)) && shown.sees(fused));
        QVERIFY(shown.after().drawing.boxCount() < 40);
        shown.click(fused);
        shown.view.collapseSelected();
        shown.settle();
        const BoxKey group = shown.after().diagram().boxOf(fused);
        QVERIFY(group.isGroup() && shown.after().stateOf(group).produced);
    }

    void aLargeLayoutShowsThePlaceInViewFirst()
    {
        const auto previewsOf = [](int layers) {
            const trace::Cursor cursor(traceOfPasses(graphOf(decoderLines(layers)), ""));
            const NodeId near = nodeNamed(cursor.after().graph, "q40");
            std::vector<std::size_t> boxes;
            const auto preview = [&](const Scenes& part) {
                boxes.push_back(part.after->drawing.find(BoxKey::of(near)) ? part.after->drawing.boxCount() : 0);
            };
            const Scenes whole = SceneMaker().make({.cursor = cursor, .near = near, .preview = preview});
            return std::pair(boxes, whole.after->drawing.boxCount());
        };
        QVERIFY(previewsOf(60).first.empty());
        const auto [parts, whole] = previewsOf(400);
        QCOMPARE(parts.size(), 1U);
        QVERIFY(parts.front() > 100 && parts.front() < whole / 5);
    }

    void lookingAheadChangesNoPicture()
    {
        const auto trace = traceOfPasses(graphOf(decoderLines(80)), "fuse-pointwise");
        SceneMaker plain, ahead;
        ViewOptions options{.collapse = {Collapse::Mode::Automatic}};
        for (std::size_t position = 1; position < 20; ++position) {
            const SceneRequest request{trace::Cursor(trace, position), options, true};
            const Scenes expected = plain.make(request), actual = ahead.make(request);
            QCOMPARE(toJson(actual.after->drawing, actual.after->diagram()),
                     toJson(expected.after->drawing, expected.after->diagram()));
            options = actual.options;
            ahead.prepareNext(request.cursor, options, {});
        }
    }

    void theLatestRequestWins()
    {
        ShownView shown(graphOf(decoderLines(60)), "fuse-pointwise");
        for (std::size_t position = 1; position <= 100; ++position) {
            shown.cursor.seek(position);
            shown.view.present(shown.cursor.sharedTrace(), shown.cursor);
            QCoreApplication::processEvents();
        }
        shown.settle();
        QCOMPARE(shown.view.scenes()->position, 100U);

        shown.view.setOptions({.direction = layout::Direction::LeftToRight});
        shown.view.clear();
        shown.cursor = trace::Cursor(traceOfPasses(graphOf("%x = input\nreturn %x"), ""));
        shown.seek(0);
        QCOMPARE(shown.after().drawing.boxCount(), 2U);
    }

    void focusHidesTheRest()
    {
        ShownView shown(graphOf(decoderLines(3)));
        const Graph graph = shown.after().graph;
        const std::vector<NodeId> between = pathsBetween(graph, {shown["gated1"], shown["gate1"]});
        QVERIFY(namesOf(graph, between) == (std::set<std::string>{"gate1", "sigmoid1", "silu1", "gated1"}));
        QVERIFY(namesOf(graph, descendantsOf(graph, {shown["down2"]}))
                == (std::set<std::string>{"down2", "x3", "output"}));
        QCOMPARE(ancestorsOf(graph, {shown["scores0"]}).size(), 6U);
        QVERIFY(namesOf(graph, neighbourhoodOf(graph, {shown["weights0"]})).contains("scaled0"));

        shown.view.setOptions({.focus = std::make_shared<std::vector<NodeId>>(between)});
        shown.settle();
        QCOMPARE(shown.after().drawing.boxCount(), 4U + 2); // And what they read: h1 and up1.
        shown.view.reveal(shown["q0"]);
        shown.settle();
        QVERIFY(shown.sees(shown["q0"]));
    }

    void search_data()
    {
        QTest::addColumn<QString>("query");
        QTest::addColumn<int>("count");
        QTest::newRow("name") << "%SILU1" << 1;
        QTest::newRow("operator") << "op:softmax" << 3;
        QTest::newRow("type") << "type:f32[8, 8] op:sigmoid" << 3;
        QTest::newRow("another type") << "type:f16" << 0;
        QTest::newRow("scope") << "scope:layers.1.mlp op:mm" << 3;
        QTest::newRow("expression") << "name:/^[qk][01]$/" << 4;
        QTest::newRow("bad expression") << "/(/" << 0;
    }

    void search()
    {
        QFETCH(QString, query);
        QFETCH(int, count);
        const auto trace = traceOfPasses(graphOf(decoderLines(3)), "");
        QCOMPARE(std::ssize(Query(query).find(trace->input(), Folder(trace, nullptr, {}))), count);
        QCOMPARE(Query(query).fault().isEmpty(), query != "/(/");
    }

    void picturesComeInEveryFormat()
    {
        const Scenes scenes =
            SceneMaker().make({trace::Cursor(traceOfPasses(graphOf(decoderLines(30)), "fuse-pointwise"), 5)});
        Picture pair = Picture::ofStep(scenes);
        const QStringList texts = textsIn(pair.bytes(PictureFormat::Svg));
        QVERIFY2(texts.contains("BEFORE") && texts.contains("AFTER") && texts.contains("+"),
                 qPrintable(texts.join(' ')));
        QVERIFY(pair.size().height() < 1000);
        QVERIFY(pair.bytes(PictureFormat::Svg).contains(", sans-serif\""));
        pair.colours = &theme::dark();
        const QImage image = QImage::fromData(pair.bytes(PictureFormat::Png));
        QCOMPARE(image.size(), (pair.size() * 2).toSize());
        QCOMPARE(image.pixelColor(1, 1), theme::dark().canvas);
        QVERIFY(Picture::ofGraph(scenes).bytes(PictureFormat::Pdf).count("/Type /Page\n") > 3);
        QCOMPARE(
            textsIn(
                Picture::ofSelection(scenes, {nodeNamed(scenes.after->graph, "weights3")}).bytes(PictureFormat::Svg)),
            (QStringList{"softmax", "weights3", "f32[8,8]", "-1"}));
        QVERIFY_THROWS_EXCEPTION(Error, pair.save("picture.bmp"));
    }

    void hostileNamesStayText()
    {
        Graph graph = graphOf("%x = input\nreturn %x");
        const NodeId input = graph.first();
        Rewriter(graph).update(graph.node(input).result(), {"<b>&\"名\x01\n%1"});
        const Scenes scenes = SceneMaker().make({trace::Cursor(traceOfPasses(graph, ""))});
        const QString shown = "<b>&\"名\uFFFD %1";
        const QString texts = textsIn(Picture::ofGraph(scenes).bytes(PictureFormat::Svg)).join("");
        QVERIFY2(texts.startsWith(shown), qPrintable(texts));
        QTextDocument tooltip;
        tooltip.setHtml(tooltipOf(*scenes.after, BoxKey::of(input)));
        QVERIFY2(tooltip.toPlainText().startsWith(shown), qPrintable(tooltip.toPlainText()));
    }
};

QTEST_MAIN(CanvasTest)
#include "canvas_test.moc"
