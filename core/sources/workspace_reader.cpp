#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/formats/flg/flg.h"
#include "core/ir/graph_builder.h"
#include "core/ir/tensor_data.h"
#include "core/ir/traversal.h"
#include "core/kernels/playback.h"
#include "core/lint/dtypes/dtype_table.h"
#include "core/sources/consent.h"
#include "core/sources/saved_settings.h"
#include "core/sources/stages.h"
#include "core/sources/weights_file.h"
#include "core/sources/workspace.h"
#include "core/trace/saved_fields.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <fmt/core.h>

namespace fuselens::trace {

namespace {

using SharedGraph = std::shared_ptr<const Graph>;

std::string text(const QJsonValue& value)
{
    return value.toString().toStdString();
}

std::size_t number(const QJsonValue& value)
{
    return static_cast<std::size_t>(std::max<qint64>(value.toInteger(), 0));
}

/// As SavedStage::fields has it. Qt's parser limits the depth.
Attribute fieldOf(const QJsonValue& value)
{
    Arguments items;
    const QJsonObject object = value.toObject();
    for (auto entry = object.begin(); entry != object.end(); ++entry)
        items.push_back({Symbol(entry.key().toStdString()), fieldOf(entry.value())});
    for (const QJsonValue item : value.toArray())
        items.push_back({{}, fieldOf(item)});
    if (value.isObject() || value.isArray())
        return value.isObject() ? savedObject(std::move(items))
                                : Attribute::nest(Attribute::Kind::List, std::move(items));
    return value.isString() ? Attribute::text(text(value))
        : value.isDouble()  ? Attribute::integer(value.toInteger())
                            : Attribute();
}

/// A pass from outside Fuselens was saved as the graph that it made.
Stage restorePassStage(std::string name, const SavedStage& saved)
{
    return saved.graph ? dumpStage(std::move(name), saved.graph) : Stage{.name = std::move(name)};
}

/// By StageTraits::savedAs.
const std::map<std::string, Stage (*)(std::string, const SavedStage&)> restorers{
    {"dump", restoreDumpStage},
    {"external", restoreExternalStage},
    {"edit", restoreEditStage},
    {"schedule", kernels::restorePlaybackStage}};

/// Less what edits only keep up to date, which a later release may do more of.
Graph withoutAnnotations(const Graph& graph)
{
    GraphBuilder builder(graph);
    for (const NodeId id : allNodes(graph)) {
        for (const ValueId result : graph.node(id).results) {
            if (Value value = graph.value(result); graph.node(id).kind == NodeKind::Call && value.type.isKnown()) {
                value.type = {};
                builder.update(result, std::move(value));
            }
        }
    }
    builder.update(Graph::root, Block{});
    return std::move(builder).finish();
}

/// Their ids may differ.
bool sameProgram(const Graph& a, const Graph& b, const Progress& progress)
{
    formats::FlgLinks first, second;
    return formats::writeFlg(withoutAnnotations(a), first, progress)
        == formats::writeFlg(withoutAnnotations(b), second, progress)
        && std::ranges::equal(first.held, second.held, haveSameBytes);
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
    const int version = file[workspaceVersionKey].toInt();
    if (version < 1)
        throw Error("this is not a Fuselens workspace");
    if (version > workspaceVersion)
        throw Error(fmt::format("this workspace is of version {}, and needs a later Fuselens", version));
    return file;
}

class Reader {
public:
    Reader(const QJsonObject& file, const std::string& path, Commands commands, const Progress& progress)
        : file_(file), path_(path), commands_(commands), progress_(progress)
    {
    }

    Workspace read() &&
    {
        for (const QJsonValue each : file_["tensors"].toArray()) {
            progress_.check();
            const Attribute literal =
                each.isObject() ? Attribute::tensor(tensorBeside(each)) : formats::parseLiteral(text(each));
            if (literal.asTensor() == nullptr)
                throw Error("an entry of this workspace's tensors is not a tensor");
            tensors_.push_back(*literal.asTensor());
        }
        read_.consent = std::make_shared<Consent>();
        read_.title = text(file_["title"]);
        read_.format = text(file_["format"]);
        read_.pipeline.input = graph(file_["input"]);
        read_.pipeline.inputName = text(file_["input_name"]);
        readOptions(file_["options"]);
        restoreSettings(fieldOf(file_["settings"]).items(), read_.pipeline);
        readInputs(file_["inputs"]);
        readStages(file_["stages"].toArray());

        const QJsonValue view = file_["view"];
        read_.view = {number(view["step"]), restoredNames(fieldOf(view["selection"]).items()), text(view["sides"])};
        if (const QJsonValue draft = file_["draft"]; draft.isObject())
            read_.view.draft = {text(draft["flg"]), number(draft["step"]), heldBy(draft)};
        return std::move(read_);
    }

private:
    /// It is read now, because a recovery copy is removed once it has been recovered.
    Tensor tensorBeside(const QJsonValue& entry) const
    try {
        const Type type = formats::parseType(text(entry["type"]));
        const auto shape = type.staticShape();
        if (!type.isTensor() || !shape)
            throw Error("an entry of this workspace's tensors is not a tensor");
        const std::uint64_t length = byteCountOf(Tensor::elided(type.dtype, *shape));
        return inMemory(
            {type.dtype, *shape, FileRange{WeightsFile::pathBeside(path_), number(entry["offset"]), length}});
    } catch (const Unevaluable& unreadable) {
        throw Error(unreadable.what());
    }

    std::vector<Tensor> heldBy(const QJsonValue& saved) const
    {
        std::vector<Tensor> held;
        for (const QJsonValue index : saved["held"].toArray())
            held.push_back(tensor(index));
        return held;
    }

    const Tensor& tensor(const QJsonValue& index) const
    {
        if (!index.isDouble() || number(index) >= tensors_.size())
            throw Error("this workspace refers to a tensor that it does not hold");
        return tensors_[number(index)];
    }

    SharedGraph graph(const QJsonValue& saved) const
    {
        formats::FlgLinks links{.lines = {}, .held = heldBy(saved)};
        try {
            return std::make_shared<const Graph>(formats::readFlg(text(saved["flg"]), links, progress_));
        } catch (const Error& error) {
            throw Error(fmt::format("a graph in this workspace is damaged at its line {}: {}", error.location().line,
                                    error.cause()));
        }
    }

    /// A table that this release cannot read must not keep the user from their graphs.
    void readTable(std::string_view what, const std::function<void()>& read)
    {
        try {
            read();
        } catch (const Error& error) {
            read_.notices.push_back(fmt::format("The saved {} was left out: {}", what, error.cause()));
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
            readTable("table of pattern rules",
                      [&] { passOptions.rules = passes::parseRules(text(options["rules"]), {}); });
        if (options["dtype_table"].isString())
            readTable("dtype table", [&] {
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

    static Stage restored(QJsonObject saved, const SharedGraph& result)
    {
        saved.remove("graph");
        const auto restorer = restorers.find(text(saved["kind"]));
        return (restorer != restorers.end() ? restorer->second : restorePassStage)(text(saved["name"]),
                                                                                   {fieldOf(saved).items(), result});
    }

    void readStages(const QJsonArray& list)
    {
        std::vector<Stage>& stages = read_.pipeline.stages;
        std::size_t firstEdit = 0;
        for (qsizetype index = 0; index < list.size(); ++index) {
            const QJsonValue saved = list[index];
            const SharedGraph result = saved["graph"].isObject() ? graph(saved["graph"]) : nullptr;
            Stage& stage = stages.emplace_back(restored(saved.toObject(), result));
            stage.id = text(saved["id"]);
            stage.enabled = saved["enabled"].toBool(true);
            stage.section = saved["section"].toString().toStdString();
            if (saved["step_limit"].isDouble())
                stage.stepLimit = number(saved["step_limit"]);
            if (const auto command = stage.behaviour()->commandLine())
                guard(stage, *command);
            if (!stage.traits().isUsersOwn)
                firstEdit = stages.size();
            else if (result && list.at(index + 1)["kind"] != saved["kind"])
                holdEditsTo(result, firstEdit);
        }
    }

    void guard(Stage& stage, const std::string& command)
    {
        if (stage.enabled && commands_ == Commands::Run) {
            accepted_.insert(command);
            read_.consent->give(command);
            return;
        }
        if (stage.enabled)
            read_.withheld.push_back(command);
        if (!accepted_.contains(command))
            read_.consent->require(command);
        stage.enabled = false;
        stage = needingConsent(stage, read_.consent);
    }

    /// The stages from `first` on are edits, which gave `result` when they were saved.
    void holdEditsTo(const SharedGraph& result, std::size_t first)
    {
        trace_ = std::make_unique<Trace>(read_.pipeline, progress_, trace_.get());
        if (sameProgram(trace_->output().graph, *result, progress_))
            return;
        read_.pipeline.stages.resize(first);
        read_.pipeline.stages.push_back(editStage("Edits, as saved", replacementBy(result)));
        const std::string notice = "The stages before some edits no longer give the graph that was edited, so those "
                                   "edits are now one Step that restores the graph as it was saved.";
        if (std::ranges::count(read_.notices, notice) == 0)
            read_.notices.push_back(notice);
    }

    const QJsonObject& file_;
    const std::string& path_;
    Commands commands_;
    const Progress& progress_;
    std::vector<Tensor> tensors_;
    std::unique_ptr<Trace> trace_;
    std::set<std::string> accepted_;
    Workspace read_;
};

} // namespace

Workspace readWorkspace(const std::string& bytes, const std::string& file, Commands commands, const Progress& progress)
{
    try {
        const QJsonObject parsed = parse(bytes);
        return Reader(parsed, file, commands, progress).read();
    } catch (const Error& error) {
        throw Error({file}, error.cause());
    }
}

} // namespace fuselens::trace
