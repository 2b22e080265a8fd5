#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/formats/flg/flg.h"
#include "core/lint/dtype_table.h"
#include "core/trace/stages.h"
#include "ui/workspace/workspace.h"
#include "ui/workspace/workspace_words.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <fmt/core.h>

namespace fuselens::ui {

namespace {

using Kind = trace::Stage::Kind;
using SharedGraph = std::shared_ptr<const Graph>;

std::string text(const QJsonValue& value)
{
    return value.toString().toStdString();
}

std::size_t number(const QJsonValue& value)
{
    return static_cast<std::size_t>(std::max<qint64>(value.toInteger(), 0));
}

std::vector<trace::NodeName> nodesOf(const QJsonValue& list)
{
    std::vector<trace::NodeName> names;
    for (const QJsonValue node : list.toArray())
        names.push_back({text(node[0]), number(node[1])});
    return names;
}

/// Their ids may differ.
bool sameProgram(const Graph& a, const Graph& b, const Progress& progress)
{
    formats::FlgLinks first, second;
    const auto sameCells = [](const Tensor& x, const Tensor& y) { return x.bytes() == y.bytes(); };
    return formats::writeFlg(a, first, progress) == formats::writeFlg(b, second, progress)
        && std::ranges::equal(first.held, second.held, sameCells);
}

QJsonObject parse(const std::string& bytes)
{
    if (bytes.size() > 2 * limits::textBytes)
        throw Error("a workspace is limited to 1 GiB");
    QJsonParseError problem{};
    const QJsonObject file =
        QJsonDocument::fromJson(QByteArray::fromRawData(bytes.data(), std::ssize(bytes)), &problem).object();
    if (problem.error != QJsonParseError::NoError)
        throw Error(fmt::format("this workspace is damaged at byte {}: {}", problem.offset,
                                problem.errorString().toStdString()));
    const int version = file[versionKey].toInt();
    if (version < 1)
        throw Error("this is not a Fuselens workspace");
    if (version > workspaceVersion)
        throw Error(fmt::format("this workspace is of version {}, and needs a later Fuselens", version));
    return file;
}

class Reader {
public:
    Reader(const QJsonObject& file, Commands commands, const Progress& progress)
        : file_(file), commands_(commands), progress_(progress)
    {
    }

    Workspace read() &&
    {
        for (const QJsonValue each : file_["tensors"].toArray()) {
            progress_.check();
            const Attribute literal = formats::parseLiteral(text(each));
            if (literal.asTensor() == nullptr)
                throw Error("an entry of this workspace's tensors is not a tensor");
            tensors_.push_back(*literal.asTensor());
        }
        read_.source = {.title = file_["title"].toString(), .format = file_["format"].toString()};
        read_.pipeline.input = graph(file_["input"]);
        read_.pipeline.inputName = text(file_["input_name"]);
        readOptions(file_["options"]);
        readInputs(file_["inputs"]);
        readStages(file_["stages"].toArray());

        const QJsonValue view = file_["view"];
        const auto sides = std::ranges::find_if(sideNames, [&](const char* name) { return view["sides"] == name; });
        read_.view = {number(view["step"]), nodesOf(view["selection"]),
                      sides == sideNames.end() ? Sides::Both : static_cast<Sides>(sides - sideNames.begin())};
        return std::move(read_);
    }

private:
    const Tensor& tensor(const QJsonValue& index) const
    {
        if (!index.isDouble() || number(index) >= tensors_.size())
            throw Error("this workspace refers to a tensor that it does not hold");
        return tensors_[number(index)];
    }

    SharedGraph graph(const QJsonValue& saved) const
    {
        formats::FlgLinks links;
        for (const QJsonValue index : saved["held"].toArray())
            links.held.push_back(tensor(index));
        try {
            return std::make_shared<const Graph>(formats::readFlg(text(saved["flg"]), links, progress_));
        } catch (const Error& error) {
            throw Error(fmt::format("a graph in this workspace is damaged at its line {}: {}", error.location().line,
                                    error.cause()));
        }
    }

    /// A table that this release cannot read must not keep the user from their graphs.
    void readTable(const QString& what, const std::function<void()>& read)
    {
        try {
            read();
        } catch (const Error& error) {
            read_.source.notices
                << QObject::tr("The saved %1 was left out: %2").arg(what, QString::fromStdString(error.cause()));
        }
    }

    void readOptions(const QJsonValue& options)
    {
        passes::Options& passOptions = read_.pipeline.passOptions;
        for (const QJsonValue guard : options["ignored_guards"].toArray())
            passOptions.ignoredGuards.push_back({text(guard["pass"]), text(guard["guard"])});
        for (const QJsonValue remark : options["forced"].toArray()) {
            passOptions.forcedRemarks.push_back({text(remark["pass"]), text(remark["guard"]), {}});
            for (const QJsonValue node : remark["nodes"].toArray())
                passOptions.forcedRemarks.back().nodes.push_back(text(node));
        }
        if (options["rules"].isString())
            readTable(QObject::tr("table of pattern rules"),
                      [&] { passOptions.rules = passes::parseRules(text(options["rules"]), {}); });
        if (options["dtype_table"].isString())
            readTable(QObject::tr("dtype table"), [&] {
                read_.pipeline.lintOptions.dtypeTable =
                    std::make_shared<const lint::DtypeTable>(lint::parseDtypeTable(text(options["dtype_table"]), {}));
            });
    }

    void readInputs(const QJsonValue& saved)
    {
        eval::Inputs& inputs = read_.pipeline.inputs;
        inputs.seed = saved["seed"].toString().toULongLong();
        if (number(saved["memory_limit"]) > 0)
            inputs.memoryLimit = number(saved["memory_limit"]);
        const QJsonObject named = saved["tensors"].toObject();
        for (auto entry = named.begin(); entry != named.end(); ++entry)
            inputs.tensors.emplace(entry.key().toStdString(), tensor(entry.value()));
    }

    trace::Stage stageOfKind(const QJsonValue& saved, const SharedGraph& result)
    {
        const std::string name = text(saved["name"]);
        const auto is = [&](Kind kind) { return saved["kind"] == stageKinds.at(static_cast<std::size_t>(kind)); };
        if (is(Kind::External))
            return trace::externalStage(name, text(saved["command"]));
        if (is(Kind::Dump) && !result)
            return trace::dumpStage(name,
                                    [why = text(saved["failure"])](const Progress&) -> Graph { throw Error(why); });
        if (!is(Kind::Edit))
            return result ? trace::dumpStage(name, result) : trace::Stage{.name = name};

        const QJsonValue edit = saved["edit"];
        if (const auto verb = trace::verbNamed(text(edit["verb"])))
            return {.kind = Kind::Edit,
                    .name = name,
                    .action = trace::actionFor({*verb, nodesOf(edit["nodes"]), text(edit["text"]),
                                                number(edit["result"]), number(edit["slot"])})};
        if (!result)
            throw Error(fmt::format("the edit '{}' in this workspace has neither a known verb nor a graph", name));
        return {.kind = Kind::Edit, .name = name, .action = trace::replacementBy(result)};
    }

    void readStages(const QJsonArray& list)
    {
        std::vector<trace::Stage>& stages = read_.pipeline.stages;
        std::size_t firstEdit = 0;
        for (qsizetype index = 0; index < list.size(); ++index) {
            const QJsonValue saved = list[index];
            const SharedGraph result = saved["graph"].isObject() ? graph(saved["graph"]) : nullptr;
            trace::Stage& stage = stages.emplace_back(stageOfKind(saved, result));
            stage.enabled = saved["enabled"].toBool(true);
            if (saved["step_limit"].isDouble())
                stage.stepLimit = number(saved["step_limit"]);
            if (stage.kind == Kind::External && stage.enabled && commands_ == Commands::Withhold) {
                stage.enabled = false;
                read_.withheld << saved["command"].toString();
            }
            if (stage.kind != Kind::Edit)
                firstEdit = stages.size();
            else if (result && list.at(index + 1)["kind"] != saved["kind"])
                holdEditsTo(result, firstEdit);
        }
    }

    /// The stages from `first` on are edits, which gave `result` when they were saved.
    void holdEditsTo(const SharedGraph& result, std::size_t first)
    {
        trace_ = std::make_unique<trace::Trace>(read_.pipeline, progress_, trace_.get());
        if (sameProgram(trace_->output().graph, *result, progress_))
            return;
        read_.pipeline.stages.resize(first);
        read_.pipeline.stages.push_back(
            {.kind = Kind::Edit, .name = "Edits, as saved", .action = trace::replacementBy(result)});
        read_.source.notices << QObject::tr("The stages before some edits no longer give the graph that was edited, so "
                                            "those edits are now one Step that restores the graph as it was saved.");
        read_.source.notices.removeDuplicates();
    }

    const QJsonObject& file_;
    Commands commands_;
    const Progress& progress_;
    std::vector<Tensor> tensors_;
    std::unique_ptr<trace::Trace> trace_;
    Workspace read_;
};

} // namespace

Workspace readWorkspace(const std::string& bytes, const std::string& file, Commands commands, const Progress& progress)
{
    try {
        const QJsonObject parsed = parse(bytes);
        return Reader(parsed, commands, progress).read();
    } catch (const Error& error) {
        throw Error({file}, error.cause());
    }
}

} // namespace fuselens::ui
