#include "core/formats/formats.h"

#include "core/base/files.h"
#include "core/base/limits.h"
#include "core/base/output_file.h"
#include "core/base/wording.h"
#include "core/formats/concrete/concrete.h"
#include "core/formats/defined_calls.h"
#include "core/formats/dot.h"
#include "core/formats/flg/flg.h"
#include "core/formats/fx/fx.h"
#include "core/formats/gzip.h"
#include "core/formats/hlo/hlo.h"
#include "core/formats/inductor/compile_log.h"
#include "core/formats/jit/jit.h"
#include "core/formats/mlir/mlir.h"
#include "core/formats/mlir/pass_log.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx_text/onnx_text.h"
#include "core/formats/pt2/pt2.h"
#include "core/formats/text/notebook.h"
#include "core/formats/text/pasted_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace fuselens::formats {

namespace {

constexpr void (*textReaders[])(TextDump&) = {fx::readPython, fx::readGraphText, fx::readTabular, jit::read,
                                              concrete::read, onnx_text::read,   hlo::read,       mlir::read};

/// These writers repeat the dump's own text for what they do not understand, and that text may be damaged.
template <std::string (*Write)(const Graph&)> std::string writeAndReadBack(const Graph& graph)
{
    std::string text = Write(graph);
    try {
        if (graph.output() && graph.nodeCount() > 1)
            readBytes(text, {});
    } catch (const Error& error) {
        throw Error(fmt::format("the graph holds damaged text, and could not be read back ({}); save it as .flg",
                                error.cause()));
    }
    return text;
}

struct Writer {
    std::string_view format;
    std::string_view description;
    std::string_view extensions; ///< Separated by blanks.
    std::string (*write)(const Graph&);
};

constexpr Writer writers[] = {
    {"flg", "Fuselens graph", ".flg", [](const Graph& graph) { return writeFlg(graph); }},
    {"fx", "Python", ".py .txt", fx::writePython},
    {"torchscript", "TorchScript IR", ".txt .ir", jit::write},
    {"jit2017", "JIT text of 2017", ".txt .expect", jit::write},
    {"concrete", "Concrete graph", ".txt", concrete::write},
    {"onnx", "ONNX model", ".onnx", writeOnnx},
    {"hlo", "XLA HLO", ".hlo .txt", writeAndReadBack<hlo::write>},
    {"mlir", "MLIR", ".mlir", writeAndReadBack<mlir::write>},
    {"dot", "Graphviz", ".dot .gv", writeDot},
};

bool suits(const Writer& writer, Dialect dialect)
{
    return dialectNamed(writer.format).value_or(dialect) == dialect;
}

const Writer& writerFor(const Graph& graph, std::string_view format)
{
    const std::string_view own = nameOf(graph.dialect());
    const auto* const writer = std::ranges::find(writers, format == "source" ? own : format, &Writer::format);
    if (writer != std::end(writers) && suits(*writer, graph.dialect())) {
        if (writer->format == "onnx")
            onnx_text::requireTensorValues(graph);
        return *writer;
    }
    if (writer != std::end(writers) || format == "pt2")
        throw Error(
            fmt::format("cannot convert {0} to {1}: this graph can be written as {0}, flg or dot", own, format));
    std::vector<std::string> known{"source"};
    for (const Writer& candidate : writers)
        known.emplace_back(candidate.format);
    throw Error(unknownName("format", format, known));
}

std::string_view formatOfExtension(const std::filesystem::path& path, Dialect dialect)
{
    const std::string extension = (path.extension() == ".gz" ? path.stem() : path).extension().string();
    std::string_view format = extension == ".pt2" ? "pt2" : "";
    std::vector<std::string> usable;
    for (const Writer& writer : writers) {
        if (isOneOf(extension, writer.extensions) && (format.empty() || suits(writer, dialect)))
            format = writer.format;
        if (suits(writer, dialect))
            usable.emplace_back(before(writer.extensions, " "));
    }
    if (format.empty())
        throw Error({path.string()}, fmt::format("the extension names no format; this graph's are {}", listed(usable)));
    return format;
}

constexpr const char* tooMuchText = "the text is past the limit of 1 GiB";

/// Spares the reading of a file that readText would refuse.
bool isTooMuchText(const std::string& path)
{
    std::error_code failure;
    if (std::filesystem::file_size(path, failure) <= limits::textBytes || failure)
        return false;
    std::string head(4, '\0');
    std::ifstream(path).read(head.data(), std::ssize(head));
    return !isGzip(head) && !looksLikeZip(head) && !looksLikeOnnx(head);
}

Dump readPassages(std::vector<Passage> passages, const Progress& progress)
{
    TextDump dump({}, progress);
    for (Passage& passage : passages) {
        blankLinePrefixes(passage.text);
        if (passages.size() == 1 && looksLikeFlg(passage.text))
            return {"flg", {{{}, 1, readFlg(passage.text, {}, progress)}}, {}};
        undoDoubleSpacing(passage);
        dump.turnTo(passage);
        for (const auto read : textReaders)
            read(dump);
    }
    return std::move(dump).finish();
}

Dump skimPassLog(std::string text)
{
    blankLinePrefixes(text);
    const auto log = std::make_shared<const mlir::PassLog>(std::move(text));
    Dump dump{"mlir", {}, log->notices(), {}, log};
    for (const mlir::PassLog::Dump& each : log->dumps())
        dump.graphs.push_back({each.function.empty() ? each.pass : fmt::format("{} on @{}", each.pass, each.function),
                               each.line, Graph({.dialect = Dialect::Mlir})});
    return dump;
}

Dump withEveryGraph(Dump dump, const std::string& name, const Progress& progress)
try {
    for (std::size_t index = 0, nodes = 0; dump.passLog && index < dump.graphs.size(); ++index) {
        progress.report(index, dump.graphs.size());
        dump.graphs[index].graph = dump.passLog->graphAt(index, progress);
        if ((nodes += dump.graphs[index].graph.nodeCount()) > limits::nodes)
            throw Error("the file is past the limit of " + counted(limits::nodes, "node"));
    }
    return dump;
} catch (const Error& error) {
    throw Error({name, error.location().line}, error.cause());
}

/// A log that shows the scheduler's work and no FX graph opens as the scheduler's own graphs.
Dump readPlainText(std::string text, const Progress& progress)
{
    if (mlir::looksLikePassLog(text) && !looksLikeFlg(text))
        return skimPassLog(std::move(text));
    const auto log = std::make_shared<CompileLog>();
    if (looksLikeSchedulerIr(text)) {
        const bool isFused = contains(text, ".snodes[");
        log->frames.push_back({});
        (log->compilations.emplace_back().texts.*(isFused ? &ScheduleTexts::irAfter : &ScheduleTexts::irBefore)) = text;
    }
    std::vector<Passage> passages = passagesOf(std::move(text), [&](const Passage& written) {
        if (contains(written.text, "] [__") || contains(written.text, R"("has_payload": ")"))
            log->read(written);
    });
    const bool hasFx =
        std::ranges::any_of(passages, [](const Passage& each) { return contains(each.text, "def forward("); });
    Dump dump = hasFx || log->compilations.empty() ? readPassages(std::move(passages), progress) : Dump{"fx", {}, {}};
    for (std::size_t index = 0; !hasFx && index < log->compilations.size(); ++index) {
        const CompileLog::Compilation& compilation = log->compilations[index];
        dump.graphs.push_back(
            {std::string(schedulerGraphTitle), compilation.line, Schedule(compilation.texts).graph()});
    }
    if (!log->frames.empty())
        dump.log = log;
    return dump;
}

Dump readText(std::string bytes, const Progress& progress)
{
    if (bytes.size() > limits::textBytes)
        throw Error(tooMuchText);
    std::string text = plainText(std::move(bytes));
    std::optional<std::string> outputs = notebookOutputs(text);
    if (!outputs)
        return readPlainText(std::move(text), progress);
    try {
        return readPlainText(plainText(std::move(*outputs)), progress);
    } catch (const Error& error) {
        // These lines are not the file's, so they must not pass for a place in it.
        const int line = error.location().line;
        throw Error(fmt::format("{} the notebook's outputs: {}", line > 0 ? fmt::format("at line {} of", line) : "in",
                                error.cause()));
    }
}

Dump readContent(std::string bytes, const std::string& path, const Progress& progress)
{
    if (looksLikeZip(bytes))
        return readPt2(bytes, progress);
    if (looksLikeOnnx(bytes))
        return readOnnx(std::move(bytes), path, progress);
    return readText(std::move(bytes), progress);
}

/// `path` is empty for bytes that lie in no folder.
Dump readAny(std::string bytes, const std::string& name, const std::string& path, const Progress& progress)
try {
    Inflated content = isGzip(bytes) ? gunzip(bytes, progress) : Inflated{std::move(bytes)};
    Dump dump = readContent(std::move(content.bytes), path, progress);
    if (content.cutShort)
        dump.notices.emplace_back("The gzip data is cut short.");
    for (const Entry& entry : dump.graphs) {
        if (const Attribute* sentence = findArgument(entry.graph.info().declared, cutShortKey))
            dump.notices.emplace_back(sentence->asText().value_or(""));
    }
    return dump;
} catch (const Error& error) {
    throw Error({name, error.location().line, error.location().column}, error.cause());
}

} // namespace

Dump readPath(const std::string& path, const Progress& progress)
{
    return withEveryGraph(skimPath(path, progress), path == "-" ? "standard input" : path, progress);
}

Dump skimPath(const std::string& path, const Progress& progress)
{
    if (path == "-")
        return readAny(readFile(path), "standard input", {}, progress);
    if (isTooMuchText(path))
        throw Error({path}, tooMuchText);
    return readAny(readFile(path), path, path, progress);
}

Dump readBytes(std::string bytes, const std::string& name, const Progress& progress)
{
    return withEveryGraph(readAny(std::move(bytes), name, {}, progress), name, progress);
}

std::string write(const Graph& graph, std::string_view format)
try {
    const Writer& writer = writerFor(graph, format);
    return writer.write(writer.format == "flg" ? graph : withoutDefinitions(graph));
} catch (const Unevaluable& unreadable) {
    throw Error(unreadable.what());
}

void save(const Graph& graph, const std::string& path, std::string_view format)
{
    const Writer& writer = writerFor(graph, format.empty() ? formatOfExtension(path, graph.dialect()) : format);
    FileTransaction transaction;
    const std::string bytes = writer.format == "onnx" && !isStream(path)
        ? writeOnnxBeside(withoutDefinitions(graph), path)
        : write(graph, writer.format);
    if (path.ends_with(".gz"))
        writeFile(path, gzip(bytes));
    else
        writeFile(path, bytes);
    transaction.commit();
}

std::vector<FileKind> readableKinds()
{
    return {{"Text dump or log",
             {".txt", ".py", ".log", ".ir", ".expect", ".ipynb", ".hlo", ".mlir", ".ttir", ".ttgir", ".gz"},
             {}},
            {"ONNX model", {".onnx"}, "onnx"},
            {"Exported program", {".pt2"}, {}},
            {"Fuselens graph", {".flg"}, "flg"}};
}

std::vector<FileKind> writableKinds(Dialect dialect)
{
    std::vector<FileKind> kinds;
    for (const Writer& writer : writers) {
        if (!suits(writer, dialect))
            continue;
        const std::vector<std::string_view> extensions = split(writer.extensions, ' ');
        kinds.push_back(
            {std::string(writer.description), {extensions.begin(), extensions.end()}, std::string(writer.format)});
    }
    return kinds;
}

} // namespace fuselens::formats
