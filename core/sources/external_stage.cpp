#include "core/base/error.h"
#include "core/base/file_system.h"
#include "core/base/files.h"
#include "core/base/process.h"
#include "core/diff/difference.h"
#include "core/formats/formats.h"
#include "core/sources/definitions.h"
#include "core/sources/stages.h"
#include "core/sources/weights.h"
#include "core/trace/saved_fields.h"

#include <QFile>
#include <QTemporaryDir>
#include <fmt/core.h>

#include <utility>

namespace fuselens::trace {

namespace {

class ExternalPass : public Action {
public:
    ExternalPass(const std::string& text, std::chrono::seconds timeout)
        : command_(text), words_(splitCommand(text)), timeout_(timeout)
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
            throw Error(withStandardError(error.cause(), folder.filePath("stderr").toStdString()));
        }
        applyDifference(bench.rewriter, define(result, definitions_), bench.commit, bench.progress);
    }

    std::string summary() const override { return "Runs: " + command_; }
    std::optional<std::string> commandLine() const override { return command_; }
    std::shared_ptr<const Action> renewed() const override { return std::make_shared<ExternalPass>(*this); }

    std::shared_ptr<const Action> redeclared(const Pipeline& pipeline) const override
    {
        if (pipeline.declarations.definitions == definitions_)
            return nullptr;
        auto told = std::make_shared<ExternalPass>(*this);
        told->definitions_ = pipeline.declarations.definitions;
        return told;
    }

    SavedStage saved(const Progress& /*progress*/) const override
    {
        return {{{Symbol("command"), Attribute::text(command_)},
                 {Symbol("timeout"), Attribute::integer(timeout_.count())}}};
    }

private:
    bool mentions(const std::string& placeholder) const { return command_.find(placeholder) != std::string::npos; }

    Graph runIn(const QTemporaryDir& folder, const Graph& graph, const Progress& progress) const
    {
        std::vector<std::string> words = words_;
        const auto fileFor = [&](const std::string& role) {
            const bool isFlg = mentions("{" + role + ".flg}");
            const QString path =
                folder.filePath(QString::fromStdString(role + (isFlg ? ".flg" : sourceExtension(graph))));
            for (std::string& word : words)
                word = unescapedPath(QString::fromStdString(escapedPath(word))
                                         .replace(QString::fromStdString("{" + role + (isFlg ? ".flg}" : "}")), path)
                                         .toStdString());
            return std::pair(path, isFlg || mentions("{" + role + "}"));
        };
        const auto [input, namesInput] = fileFor("in");
        const auto [output, namesOutput] = fileFor("out");
        formats::save(graph, input.toStdString(), input.endsWith(".flg") ? "flg" : "source");

        runProgram(words,
                   {namesInput ? "" : input.toStdString(), namesOutput ? "" : output.toStdString(),
                    folder.filePath("stderr").toStdString()},
                   timeout_, progress);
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

    std::string command_;
    std::vector<std::string> words_;
    std::chrono::seconds timeout_;
    std::string definitions_;
};

} // namespace

Stage externalStage(std::string name, const std::string& command, std::chrono::seconds timeout)
{
    return {.kind = Stage::Kind::External,
            .name = std::move(name),
            .action = std::make_shared<ExternalPass>(command, timeout)};
}

Stage restoreExternalStage(std::string name, const SavedStage& saved)
{
    const Fields fields(saved.fields);
    return externalStage(std::move(name), fields.text("command"),
                         fields.has("timeout") ? timeoutOf(fields.count("timeout")) : defaultTimeout);
}

std::chrono::seconds timeoutOf(std::size_t seconds)
{
    constexpr std::size_t longest = 1'000'000;
    return std::chrono::seconds(std::min(seconds, longest));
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
