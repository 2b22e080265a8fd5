#include "core/base/error.h"
#include "core/base/files.h"
#include "core/formats/formats.h"
#include "core/trace/difference.h"
#include "core/trace/stages.h"
#include "core/trace/weights.h"

#include <QDeadlineTimer>
#include <QFile>
#include <QProcess>
#include <QTemporaryDir>
#include <fmt/core.h>

#include <csignal>
#include <cstring>
#include <unistd.h>
#include <utility>

namespace fuselens::trace {

namespace {

/// Blanks separate words. Quotes of either kind and a backslash protect them, and nothing is expanded.
QStringList splitCommand(const std::string& command)
{
    QStringList words;
    std::optional<std::string> word;
    char quote = 0;
    const auto finishWord = [&] {
        if (word)
            words << QString::fromStdString(*std::exchange(word, std::nullopt));
    };
    for (std::size_t i = 0; i < command.size(); ++i) {
        const char c = command[i];
        if (quote == 0 && (c == ' ' || c == '\t' || c == '\n')) {
            finishWord();
            continue;
        }
        word = word.value_or("");
        const char next = i + 1 < command.size() ? command[i + 1] : '\0';
        if (c == '\\' && next != 0 && (quote == 0 || (quote == '"' && (next == '"' || next == '\\'))))
            *word += command[++i];
        else if (c == quote)
            quote = 0;
        else if (quote == 0 && (c == '"' || c == '\''))
            quote = c;
        else
            *word += c;
    }
    finishWord();
    if (quote != 0)
        throw Error(fmt::format("a quote is left open in the command: {}", command));
    if (words.empty())
        throw Error("the command is empty");
    return words;
}

/// The end of what a program wrote to standard error, where a traceback has its cause.
std::string withStandardError(const std::string& cause, const QString& path)
{
    constexpr qint64 mostBytes = 4000;
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        return cause;
    file.seek(std::max<qint64>(0, file.size() - mostBytes));
    const QString text = QString::fromUtf8(file.read(mostBytes)).trimmed();
    return text.isEmpty() ? cause : fmt::format("{}. Its standard error:\n{}", cause, text.toStdString());
}

/// A child with a process group of its own, so that whatever it starts ends with it.
class Child : public QProcess {
public:
    Child()
    {
        setChildProcessModifier([] { ::setpgid(0, 0); });
    }
    ~Child() override
    {
        if (state() == NotRunning)
            return;
        ::kill(-static_cast<pid_t>(processId()), SIGKILL);
        waitForFinished();
    }

    /// Throws Error unless the program ends well and in time.
    void run(QStringList words, std::chrono::seconds timeout, const Progress& progress)
    {
        constexpr int pollMilliseconds = 50;
        const QString program = words.takeFirst();
        const std::string name = program.toStdString();
        start(program, words);
        if (!waitForStarted(-1))
            throw Error(fmt::format("cannot start {}: {}", name, errorString().toStdString()));
        for (const QDeadlineTimer deadline(timeout); state() != NotRunning; waitForFinished(pollMilliseconds)) {
            progress.check();
            if (deadline.hasExpired())
                throw Error(fmt::format("{} timed out after {} s", name, timeout.count()));
        }
        if (exitStatus() == CrashExit)
            throw Error(fmt::format("{} crashed ({})", name, ::strsignal(exitCode())));
        if (exitCode() != 0)
            throw Error(fmt::format("{} ended with exit code {}", name, exitCode()));
    }
};

class ExternalPass : public Action {
public:
    ExternalPass(const std::string& text, std::chrono::seconds timeout)
        : command(text), words_(splitCommand(text)), timeout_(timeout)
    {
    }

    void perform(Workbench& bench) const override
    {
        const QTemporaryDir folder;
        if (!folder.isValid())
            throw Error("cannot make a temporary folder: " + folder.errorString().toStdString());
        Graph result;
        try {
            result = runIn(folder, bench.rewriter.graph(), bench.progress);
        } catch (const Error& error) {
            throw Error(withStandardError(error.cause(), folder.filePath("stderr")));
        }
        applyDifference(bench.rewriter, result, bench.commit, bench.progress);
    }

    std::string command;

private:
    bool mentions(const std::string& placeholder) const { return command.find(placeholder) != std::string::npos; }

    Graph runIn(const QTemporaryDir& folder, const Graph& graph, const Progress& progress) const
    {
        QStringList words = words_;
        const auto fileFor = [&](const std::string& role) {
            const bool isFlg = mentions("{" + role + ".flg}");
            const QString path =
                folder.filePath(QString::fromStdString(role + (isFlg ? ".flg" : sourceExtension(graph))));
            words.replaceInStrings(QString::fromStdString("{" + role + (isFlg ? ".flg}" : "}")), path);
            return std::pair(path, isFlg || mentions("{" + role + "}"));
        };
        const auto [input, namesInput] = fileFor("in");
        const auto [output, namesOutput] = fileFor("out");
        formats::save(graph, input.toStdString(), input.endsWith(".flg") ? "flg" : "source");

        Child child;
        child.setStandardInputFile(namesInput ? QProcess::nullDevice() : input);
        child.setStandardOutputFile(namesOutput ? QProcess::nullDevice() : output);
        child.setStandardErrorFile(folder.filePath("stderr"));
        child.run(words, timeout_, progress);
        if (QFile(output).size() == 0)
            throw Error("the command wrote no graph");
        return restoreWeights(readOutput(output.toStdString(), graph.dialect(), progress), graph);
    }

    static Graph readOutput(const std::string& path, Dialect dialect, const Progress& progress)
    try {
        Graph graph = formats::readPath(path, progress).graphs.back().graph;
        if (const Attribute* cutShort = findArgument(graph.info().declared, formats::cutShortKey))
            throw Error(std::string(cutShort->asText().value_or("")));
        if (graph.dialect() != dialect)
            throw Error(fmt::format("it is {}, not {}", nameOf(graph.dialect()), nameOf(dialect)));
        return graph;
    } catch (const Error& error) {
        const int line = error.location().line;
        throw Error(fmt::format("the command's output cannot be read{}: {}",
                                line > 0 ? fmt::format(" at line {}", line) : "", error.cause()));
    }

    QStringList words_;
    std::chrono::seconds timeout_;
};

} // namespace

Stage externalStage(std::string name, const std::string& command, std::chrono::seconds timeout)
{
    return {.kind = Stage::Kind::External,
            .name = std::move(name),
            .action = std::make_shared<ExternalPass>(command, timeout)};
}

std::optional<std::string> commandOf(const Stage& stage)
{
    const auto* pass = dynamic_cast<const ExternalPass*>(stage.action.get());
    return pass != nullptr ? std::optional(pass->command) : std::nullopt;
}

Stage renewed(Stage stage)
{
    if (const auto* pass = dynamic_cast<const ExternalPass*>(stage.action.get()))
        stage.action = std::make_shared<ExternalPass>(*pass);
    return stage;
}

std::string sourceExtension(const Graph& graph)
{
    for (const formats::FileKind& kind : formats::writableKinds(graph.dialect())) {
        if (kind.format == nameOf(graph.dialect()))
            return kind.extensions.front();
    }
    return ".flg";
}

} // namespace fuselens::trace
