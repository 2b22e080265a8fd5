// What commands do to the user's files: they lose none, and pass over none in silence.

#include "core/base/error.h"
#include "core/base/file_system.h"
#include "core/base/files.h"
#include "core/base/output_file.h"
#include "core/eval/npy.h"
#include "core/formats/formats.h"
#include "core/ir/graph_builder.h"
#include "tests/app/support/program.h"
#include "tests/support/data.h"
#include "tests/support/graphs.h"

#include <QCoreApplication>
#include <QJsonArray>
#include <QTest>
#include <fmt/core.h>

#include <filesystem>

using namespace fuselens;
using namespace fuselens::testing;
namespace fs = std::filesystem;

namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool sanitized = true;
#else
constexpr bool sanitized = false;
#endif

const std::string difference = "flg 1 fx\n%x: f32[2] = input\n%y: f16[2] = input\n%d = torch.sub(%x, %y)\nreturn %d\n";

/// A model that adds up `count` weights of `size` elements each, which lie in `data` and so are saved beside it.
Graph modelOver(const std::string& data, int count, std::int64_t size, const std::string& name = "sum")
{
    std::string lines = "%s0: f32[1] = input\n";
    for (int i = 0; i < count; ++i)
        lines += fmt::format("%w{0}: f32[{2}] = parameter\n%m{0} = ReduceMax(%w{0})\n%s{1} = Add(%s{0}, %m{0})\n", i,
                             i + 1, size);
    const Graph graph = graphOf(lines + fmt::format("%y: f32[1] = Neg(%s{}) @name(\"{}\")\nreturn %y", count, name),
                                "onnx @opsets(ai.onnx=17)");
    GraphBuilder builder(graph);
    for (const NodeId id : graph.nodes()) {
        if (Node node = graph.node(id); node.kind == NodeKind::Parameter) {
            setArgument(
                node.arguments, "value",
                Attribute::tensor({DType::F32, {size}, FileRange{data, 0, static_cast<std::uint64_t>(size) * 4}}));
            builder.update(id, std::move(node));
        }
    }
    return std::move(builder).finish();
}

} // namespace

class FilesTest : public QObject {
    Q_OBJECT

    std::optional<TemporaryFolder> folder_;

    std::string path(const std::string& name) const { return folder_->path() + "/" + name; }

    /// In the folder, with the built fuselens on the PATH.
    Finished shell(const QString& script) const
    {
        return runProgram("bash",
                          {"-c", "PATH=$1:$PATH; cd \"$2\"; " + script, "-", QCoreApplication::applicationDirPath(),
                           QString::fromStdString(folder_->path())});
    }

    std::map<std::string, std::string> contents() const
    {
        std::map<std::string, std::string> files;
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_->path())) {
            if (entry.is_regular_file())
                files[entry.path()] = readFile(entry.path());
        }
        return files;
    }

    void writeNpy(const std::string& name, const std::vector<float>& elements) const
    {
        makeFolder(fs::path(path(name)).parent_path());
        writeFile(path(name), eval::npyBytes(Tensor::of(DType::F32, {std::ssize(elements)}, elements)));
    }

private slots:
    void init()
    {
        folder_.emplace();
        writeFile(path("g.flg"), difference);
    }

    void aModelAndItsDataAreSavedTogether()
    {
        writeFile(path("ones"), std::string(64, '\x3f'));
        writeFile(path("zeros"), std::string(64, '\0'));
        formats::save(modelOver(path("ones"), 1, 16), path("m.onnx"));
        formats::save(modelOver(path("zeros"), 1, 16, std::string(4000, 'n')), path("other.onnx"));
        const auto before = contents();
        // The data fits within this limit, and the model does not.
        const Finished done = shell("ulimit -f 1; fuselens convert other.onnx -o m.onnx");
        QCOMPARE(done.exitCode, 2);
        QVERIFY2(done.err.contains("m.onnx: cannot save: File too large"), qPrintable(done.err));
        QCOMPARE(contents(), before);
    }

    void theDataOfARenamedModelIsNotReplaced()
    {
        writeFile(path("ones"), std::string(64, '\x3f'));
        writeFile(path("m.onnx.data"), "of old.onnx");
        formats::save(modelOver(path("ones"), 1, 16), path("m.onnx"));
        QCOMPARE(readFile(path("m.onnx.data")), "of old.onnx");
        QCOMPARE(shell("fuselens eval m.onnx").exitCode, 0);
    }

    void aTransactionThatFailsHalfwayIsUndone()
    {
        writeFile(path("removed"), "kept");
        makeFolder(path("lost"));
        const auto before = contents();
        {
            FileTransaction transaction;
            writeFile(path("g.flg"), "new");
            writeFile(path("added"), "new");
            transaction.remove(path("removed"));
            writeFile(path("lost/file"), "new");
            fs::remove_all(path("lost"));
            QVERIFY_THROWS_EXCEPTION(Error, transaction.commit());
        }
        QCOMPARE(contents(), before);
    }

    void aSaveKeepsLinksAndPermissions()
    {
        fs::create_symlink("g.flg", path("link"));
        fs::permissions(path("g.flg"), fs::perms::owner_all);
        writeFile(path("link"), "new");
        QVERIFY(fs::is_symlink(path("link")));
        QCOMPARE(readFile(path("g.flg")), "new");
        QCOMPARE(fs::status(path("g.flg")).permissions(), fs::perms::owner_all);
    }

    void writesThroughPipesAndDescriptors()
    {
        const QString text = QString::fromStdString(difference);
        QCOMPARE(
            shell("mkfifo p.flg; cat p.flg & fuselens convert g.flg -o p.flg; wait; test -p p.flg && echo pipe").out,
            text + "pipe\n");
        QCOMPARE(shell("fuselens convert g.flg -o >(cat); wait $!").out, text);
        QCOMPARE(shell("echo first > log; fuselens convert g.flg -o /dev/fd/3 3>>log; cat log").out, "first\n" + text);
    }

    void aFullDeviceSaysSoAndStaysADevice()
    {
        if (shell("mknod full.flg c 1 7 && : > full.flg").exitCode != 0)
            QSKIP("Making a device takes privileges.");
        QVERIFY(shell("fuselens convert g.flg -o full.flg").err.contains("the disk is full"));
        QVERIFY(fs::is_character_file(path("full.flg")));
    }

    void aReproducerReplacesOnlyAnEarlierOne()
    {
        const auto reduce = [&](const char* pass) {
            return shell(
                QString("fuselens reduce g.flg --exec %1='sed s/sub/add/ {in.flg}' --passes %1 -o out").arg(pass));
        };
        QCOMPARE(reduce("first").exitCode, 1);
        QCOMPARE(reduce("second").exitCode, 1);
        QCOMPARE(shell("ls out | grep -c 01_").out, "1\n");

        for (const char* change : {"echo mine > out/00_notes.txt", "rm out/00_notes.txt; echo '# mine' >> out/01_*"}) {
            shell(change);
            const auto before = contents();
            const Finished refused = reduce("third");
            QVERIFY2(refused.exitCode == 2 && refused.err.contains("other dumps or inputs (0"),
                     qPrintable(refused.err));
            QCOMPARE(contents(), before);
        }
    }

    void namesNeedNotBeUtf8()
    {
        for (const std::string name : {"caf\xe9", "\xee\xbe\x80", "\xed\xa0\x80\xc3", "\xef\xbb\xbf€"}) {
            QCOMPARE(unescapedPath(QString::fromStdString(escapedPath(name)).toStdString()), name);
        }
        const Finished done = shell(R"(set -e; n=caf$'\xe9'; mkdir $n; cp $(type -P cat) $n.program
            fuselens convert g.flg -o $n/0_$n.flg; cp g.flg $n/1_$n.flg
            fuselens bisect $n --exec copy="./$n.program {in.flg}" --passes copy --json
            fuselens render $n/0_$n.flg -o $n.svg; test -s $n.svg)");
        QVERIFY2(done.exitCode == 0, qPrintable(done.err));
        QVERIFY(done.json()["first_bad"].isNull());
    }

    void inputsGoByNameOrNumberAndFromArchives()
    {
        writeNpy("named/x.npy", {5, 5});
        writeNpy("named/y.npy", {1, 3});
        writeNpy("numbered/0.npy", {5, 5});
        writeNpy("numbered/1.npy", {1, 3});
        makeFolder(path("packed"));
        fs::copy(dataPath("inputs/named.npz"), path("packed"));
        fs::copy(dataPath("inputs/unnamed.npz"), path("."));
        for (const char* inputs : {"named", "numbered", "packed", "packed/named.npz", "unnamed.npz"}) {
            const Finished done = shell(QString("fuselens eval g.flg --json --inputs ") + inputs);
            QCOMPARE(done.err, "");
            QCOMPARE(done.json()["outputs"].toArray().at(0)["mean"], 3);
        }
    }

    void inputsThatMatchNothingAreNamed()
    {
        writeNpy("data/x.npy", {5, 5});
        writeNpy("data/why.npy", {1, 3});
        writeNpy("data/output_0.npy", {4, 2});
        writeFile(path("data/input_7.pb"), "");
        QCOMPARE(shell("fuselens eval g.flg --inputs data").err,
                 "fuselens: No input or weight of the graph matches input_7.pb and why.npy. Random values stand in for "
                 "y.\n");
        writeFile(path("data/cut.npz"), "PK");
        const Finished damaged = shell("fuselens eval g.flg --inputs data");
        QVERIFY2(damaged.exitCode == 2 && damaged.err.contains("cut.npz: the archive is cut short"),
                 qPrintable(damaged.err));
    }

    void memoryStaysFlatAcrossDumpsAndRunningOutIsAMessage()
    {
        if (sanitized)
            QSKIP("A sanitizer maps terabytes.");
        // Each dump has 256 MiB of weights in a file of its own, which takes no room on the disk.
        constexpr std::int64_t size = 4 << 20;
        for (int dump = 0; dump < 4; ++dump) {
            const std::string model = path(fmt::format("{}_pass.onnx", dump));
            writeFile(path("zeros"), "");
            fs::resize_file(path("zeros"), size * 4);
            formats::save(modelOver(path("zeros"), 16, size), model);
            fs::resize_file(model + ".data", 0);
            fs::resize_file(model + ".data", 16 * size * 4);
        }
        const Finished done = shell("ulimit -d 700000; fuselens bisect ?_pass.onnx");
        QVERIFY2(done.exitCode == 0, qPrintable(done.err));
        const Finished starved =
            shell("ulimit -d 250000; fuselens convert 0_pass.onnx --to onnx -o - | wc -c; exit ${PIPESTATUS[0]}");
        QVERIFY2(starved.exitCode == 2 && starved.err.contains("not enough memory"), qPrintable(starved.err));
    }
};

QTEST_GUILESS_MAIN(FilesTest)
#include "files_test.moc"
