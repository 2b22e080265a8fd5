#include "core/base/process.h"

#include "core/base/error.h"

#include <QDeadlineTimer>
#include <QFile>
#include <QProcess>
#include <fmt/core.h>

#include <csignal>
#include <cstring>
#include <optional>
#include <unistd.h>
#include <utility>

namespace fuselens {

namespace {

/// A child with a process group of its own, so that whatever it starts ends with it.
class Child : public QProcess {
public:
    explicit Child(std::vector<std::string> words) : words_(std::move(words))
    {
        for (std::string& word : words_)
            arguments_.push_back(word.data());
        arguments_.push_back(nullptr);
        // Qt would mangle a word that is not UTF-8. If this exec fails, Qt's own fails too, and reports why.
        setChildProcessModifier([this] {
            ::setpgid(0, 0);
            ::execvp(arguments_.front(), arguments_.data());
        });
    }
    ~Child() override
    {
        if (state() == NotRunning)
            return;
        ::kill(-static_cast<pid_t>(processId()), SIGKILL);
        waitForFinished();
    }

    /// Throws Error unless the program ends well and in time.
    void run(std::chrono::seconds timeout, const Progress& progress)
    {
        constexpr int pollMilliseconds = 50;
        const std::string& name = words_.front();
        QStringList texts;
        for (const std::string& word : words_)
            texts << QString::fromStdString(word);
        start(texts.front(), texts.mid(1));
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

private:
    std::vector<std::string> words_;
    std::vector<char*> arguments_;
};

} // namespace

std::vector<std::string> splitCommand(const std::string& command)
{
    std::vector<std::string> words;
    std::optional<std::string> word;
    char quote = 0;
    const auto finishWord = [&] {
        if (word)
            words.push_back(*std::exchange(word, std::nullopt));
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

void runProgram(const std::vector<std::string>& words, const Streams& streams, std::chrono::seconds timeout,
                const Progress& progress)
{
    const auto fileOf = [](const std::string& path) {
        return path.empty() ? QProcess::nullDevice() : QString::fromStdString(path);
    };
    Child child(words);
    child.setStandardInputFile(fileOf(streams.input));
    child.setStandardOutputFile(fileOf(streams.output));
    child.setStandardErrorFile(fileOf(streams.error));
    child.run(timeout, progress);
}

std::string withStandardError(const std::string& cause, const std::string& path)
{
    constexpr qint64 mostBytes = 4000;
    QFile file(QString::fromStdString(path));
    if (!file.open(QIODevice::ReadOnly))
        return cause;
    file.seek(std::max<qint64>(0, file.size() - mostBytes));
    const QString text = QString::fromUtf8(file.read(mostBytes)).trimmed();
    return text.isEmpty() ? cause : fmt::format("{}. Its standard error:\n{}", cause, text.toStdString());
}

} // namespace fuselens
