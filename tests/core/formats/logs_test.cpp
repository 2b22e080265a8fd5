// Dumps among other things: other processes' lines, a trace's records, a notebook's cells, a model's source.
#include "core/sources/lineages.h"
#include "tests/support/dumps.h"
#include "tests/support/graphs.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTest>

using namespace fuselens;
using namespace fuselens::testing;

namespace {

std::string dumpOf(const std::string& op)
{
    return "class GraphModule(torch.nn.Module):\n    def forward(self, x: \"f32[2]\"):\n        y: \"f32[2]\" = torch."
        + op + "(x);  x = None\n        return (y,)\n";
}

QStringList linesIn(const std::string& text)
{
    return QString::fromStdString(text).chopped(1).split('\n');
}

std::string eachLine(const std::string& text, const QString& prefix, const QString& ending = "\n")
{
    return (prefix + linesIn(text).join(ending + prefix) + ending).toStdString();
}

std::string notebookOf(const QJsonArray& outputs)
{
    const QJsonObject cell{
        {"cell_type", "code"}, {"source", QString::fromStdString(dumpOf("tan"))}, {"outputs", outputs}};
    return QJsonDocument(QJsonObject{{"cells", QJsonArray{cell}}}).toJson().toStdString();
}

void requireGraphs(const formats::Dump& dump, const std::vector<std::string>& ops)
{
    QCOMPARE(dump.graphs.size(), ops.size());
    for (std::size_t i = 0; i < ops.size(); ++i)
        QCOMPARE(linesOf(dump.graphs[i].graph), linesOf(graphIn(dumpOf(ops[i]))));
}

} // namespace

class LogsTest : public QObject {
    Q_OBJECT

private slots:
    void processesAreToldApart()
    {
        const QStringList first = linesIn(dumpOf("sin"));
        const QStringList second = linesIn(dumpOf("cos"));
        for (const QString tag : {"[rank%1]:", "[default%1]:", "2025-01-02T03:04:05.1Z [rank%1]: ", "[1,%1]<stdout>:",
                                  "%1: ", "(Worker pid=7%1) ", "V1226 10:05:16.648000 7%1 a.py:1] [0/0] "}) {
            QString log = "Starting\n";
            for (qsizetype i = 0; i < first.size(); ++i)
                log += tag.arg(0) + first[i] + "\n" + tag.arg(1) + second[i] + "\n";
            const formats::Dump dump = formats::readBytes(log.toStdString(), "log");
            requireGraphs(dump, {"sin", "cos"});
            QCOMPARE(dump.graphs.at(1).line, 5);
            QVERIFY(dump.graphs.at(1).title.ends_with("1]"));
            QCOMPARE(trace::sortIntoLineages(dump.graphs, {}).size(), 2);
        }
    }

    void lineNumbersAreNoRanks()
    {
        QString numbered;
        int number = 0;
        for (const QString& line : linesIn(dumpOf("sin")))
            numbered += QString("%1: %2\n").arg(++number).arg(line);
        requireGraphs(formats::readBytes(numbered.toStdString(), "log"), {"sin"});

        const std::string list = "1: a\n1: b\n1: c\n2: d\n2: e\n2: f\n";
        const formats::Dump dump = formats::readBytes(dumpOf("sin") + list + dumpOf("cos"), "log");
        QCOMPARE(dump.graphs.at(1).title, "GraphModule");
    }

    void anErrorInOneProcessHasTheFilesLine()
    {
        QCOMPARE(
            failureIn("[rank0]:def forward(self, x):\n[rank1]:idle\n[rank0]:  y = x x;  x = None\n[rank0]:  return y\n")
                .substr(0, 10),
            "test:3:17:");
    }

    void aDoubleSpacedLogKeepsItsTitlesAndLines()
    {
        const std::string log = " ===== Forward graph 0 =====\n" + dumpOf("sin");
        for (const QString ending : {"\n\n", "\r\n\r\n", "\n[INFO] \n"}) {
            const formats::Dump dump = formats::readBytes(eachLine(log, "[INFO] ", ending), "log");
            requireGraphs(dump, {"sin"});
            QCOMPARE(dump.graphs.at(0).title, "Forward graph 0");
            QCOMPARE(dump.graphs.at(0).line, 5);
        }
    }

    void aTraceGivesEachPayloadItsName()
    {
        const auto record = [](const std::string& head, const std::string& payload) {
            return "V1226 10:02:53.771000 13759 a.py:1] {" + head
                + R"(, "frame_id": 2, "frame_compile_id": 1, "has_payload": "8e"})" + "\n" + eachLine(payload, "\t");
        };
        const formats::Dump dump = formats::readBytes(
            record(R"("aot_forward_graph": {})", dumpOf("sin"))
                + record(R"("artifact": {"name": "key", "encoding": "json"})", "[\"def forward(self, x):\\n y\"]\n")
                + record(R"("artifact": {"name": "after_post_grad_graph", "encoding": "string"})", dumpOf("cos")),
            "log");
        requireGraphs(dump, {"sin", "cos"});
        QCOMPARE(dump.graphs.at(0).title, "aot_forward_graph [2/1]");
        QCOMPARE(dump.graphs.at(1).title, "after_post_grad_graph [2/1]");
        QVERIFY(dump.notices.empty());
    }

    void aNotebookGivesWhatItsCellsShowed()
    {
        const QString printed = QString::fromStdString(dumpOf("sin"));
        const auto stream = [](const char* name, const QString& text) {
            return QJsonObject{{"output_type", "stream"}, {"name", name}, {"text", QJsonArray{text}}};
        };
        const QString repr = "'" + QString::fromStdString(dumpOf("cos")).replace("\n", "\\n") + "'";
        requireGraphs(formats::readBytes(notebookOf({stream("stdout", printed.first(90)), stream("stderr", "Warning\n"),
                                                     stream("stdout", printed.sliced(90)),
                                                     QJsonObject{{"data", QJsonObject{{"text/plain", repr}}}}}),
                                         "n.ipynb"),
                      {"sin", "cos"});
        QVERIFY(failureIn(notebookOf({})).starts_with("test: the notebook has no outputs"));
        QVERIFY(failureIn(notebookOf({}).substr(0, 70)).starts_with("test: the notebook is cut short"));
    }

    void aModelsSourceGivesWayToItsDump()
    {
        const std::string simple =
            "class Net(nn.Module):\n    def forward(self, h):\n        h = torch.tanh(h)\n        return h\n";
        const std::string nested =
            "class Net(nn.Module):\n    def forward(self, h):\n        return torch.tanh(h + 1)\n";
        for (const std::string& source : {simple, nested}) {
            for (const std::string& text :
                 {source + dumpOf("sin"), dumpOf("sin") + source, source + eachLine(dumpOf("sin"), "I01 a.py:1] ")}) {
                const formats::Dump dump = formats::readBytes(text, "test");
                requireGraphs(dump, {"sin"});
                QVERIFY(dump.notices.at(0).ends_with("as a model's source, not a dump."));
            }
        }
        QCOMPARE(failureIn(simple), "no failure");
        QVERIFY(failureIn(simple + dumpOf("sin(")).starts_with("test:7:"));
    }
};

QTEST_GUILESS_MAIN(LogsTest)
#include "logs_test.moc"
