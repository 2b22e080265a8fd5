#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/formats/flg/flg.h"
#include "core/ir/tensor_data.h"
#include "core/lint/dtypes/dtype_table.h"
#include "core/sources/saved_settings.h"
#include "core/sources/weights_file.h"
#include "core/sources/workspace.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <unordered_map>

namespace fuselens::trace {

namespace {

QString text(std::string_view bytes)
{
    return QString::fromUtf8(bytes.data(), static_cast<qsizetype>(bytes.size()));
}

qint64 number(std::size_t value)
{
    return static_cast<qint64>(value);
}

QJsonObject objectOf(const Arguments& fields);

QJsonValue jsonOf(const Attribute& field)
{
    if (field.kind() == Attribute::Kind::Call)
        return objectOf(field.items());
    if (!field.isSequence())
        return field.asInt() ? QJsonValue(qint64{*field.asInt()}) : text(field.asText().value_or(""));
    QJsonArray items;
    for (const Argument& item : field.items())
        items << jsonOf(item.value);
    return items;
}

QJsonObject objectOf(const Arguments& fields)
{
    QJsonObject object;
    for (const Argument& field : fields)
        object[text(field.name.view())] = jsonOf(field.value);
    return object;
}

QJsonObject optionsOf(const Pipeline& pipeline)
{
    QJsonArray ignored, forced;
    for (const passes::IgnoredGuard& guard : pipeline.passOptions.ignoredGuards)
        ignored << QJsonObject{{"pass", text(guard.pass)}, {"guard", text(guard.guard)}};
    for (const passes::ForcedRemark& remark : pipeline.passOptions.forcedRemarks) {
        QJsonArray nodes;
        for (const std::string& node : remark.nodes)
            nodes << text(node);
        forced << QJsonObject{{"pass", text(remark.pass)}, {"guard", text(remark.guard)}, {"nodes", nodes}};
    }
    QJsonObject options{{"ignored_guards", ignored}, {"forced", forced}};
    if (pipeline.passOptions.rules)
        options["rules"] = text(passes::printRules(*pipeline.passOptions.rules));
    if (pipeline.lintOptions.dtypeTable)
        options["dtype_table"] = text(lint::printDtypeTable(*pipeline.lintOptions.dtypeTable));
    return options;
}

class Writer {
public:
    Writer(const Pipeline& pipeline, const Trace* earlier, WeightsFile* weights, const Progress& progress)
        : pipeline_(pipeline), earlier_(earlier), weights_(weights), progress_(progress)
    {
    }

    QJsonObject graph(const Graph& written)
    {
        formats::FlgLinks links;
        const std::string flg = formats::writeFlg(written, links, progress_);
        return graph(flg, links.held);
    }

    QJsonObject graph(const std::string& flg, const std::vector<Tensor>& tensors)
    {
        charge(flg.size());
        QJsonArray held;
        for (const Tensor& each : tensors)
            held << tensor(each);
        return {{"flg", text(flg)}, {"held", held}};
    }

    QJsonArray stages()
    {
        QJsonArray list;
        for (std::size_t index = 0; index < pipeline_.stages.size(); ++index)
            list << stage(index);
        return list;
    }

    QJsonObject inputs()
    {
        QJsonObject named;
        for (const auto& [name, value] : pipeline_.inputs.tensors)
            named[text(name)] = tensor(value);
        return {{"seed", QString::number(pipeline_.inputs.seed)},
                {"memory_limit", number(pipeline_.inputs.memoryLimit)},
                {"tensors", named}};
    }

    /// Once everything else is written.
    QJsonArray tensors() const
    {
        QJsonArray list;
        for (const Tensor& each : tensors_) {
            progress_.report(static_cast<std::size_t>(list.size()), tensors_.size());
            if (const auto& range = each.fileRange(); range && weights_ != nullptr)
                list << QJsonObject{{"type", text(formats::flgText(each.type()))}, {"offset", number(range->offset)}};
            else
                list << text(formats::flgText(Attribute::tensor(inMemory(each))));
        }
        return list;
    }

private:
    QJsonObject stage(std::size_t index)
    {
        const Stage& stage = pipeline_.stages[index];
        const auto write = [&] { return written(*stage.behaviour()); };
        const WrittenStage own = weights_ != nullptr ? weights_->stage(stage.behaviour(), write) : write();
        QJsonObject saved = objectOf(own.fields);
        saved["kind"] = text(stage.traits().savedAs);
        saved["id"] = text(stage.id);
        saved["name"] = text(stage.name);
        saved["enabled"] = stage.enabled;
        if (!stage.section.empty())
            saved["section"] = QString::fromStdString(stage.section);
        if (stage.stepLimit)
            saved["step_limit"] = number(*stage.stepLimit);
        const bool endsEdits = stage.traits().isUsersOwn
            && (index + 1 == pipeline_.stages.size() || !pipeline_.stages[index + 1].traits().isUsersOwn);
        if (own.flg)
            saved["graph"] = graph(*own.flg, own.held);
        else if (endsEdits || own.needsResult)
            saved["graph"] = graph(graphAfter(index));
        return saved;
    }

    WrittenStage written(const Action& action) const
    {
        const SavedStage saved = action.saved(progress_);
        WrittenStage stage{.fields = saved.fields, .needsResult = saved.needsResult};
        formats::FlgLinks links;
        if (saved.graph)
            stage.flg = formats::writeFlg(*saved.graph, links, progress_);
        for (const Tensor& each : links.held)
            stage.held.push_back(weights_ != nullptr ? weights_->store(each, progress_) : each);
        return stage;
    }

    /// Runs the pipeline no further than it must.
    Graph graphAfter(std::size_t index)
    {
        Pipeline leading = pipeline_;
        leading.stages.resize(index + 1);
        const bool isAhead = earlier_ != nullptr && earlier_->runs().size() > index;
        latest_ = std::make_unique<const Trace>(std::move(leading), progress_,
                                                isAhead || !latest_ ? earlier_ : latest_.get());
        return latest_->output().graph;
    }

    /// Weights are stored once, however many graphs share them.
    qint64 tensor(const Tensor& given)
    {
        progress_.check();
        const bool goesBeside = weights_ != nullptr && given.hasData();
        const Tensor wanted = goesBeside ? weights_->store(given, progress_) : given;
        const std::size_t key = goesBeside ? wanted.fileRange().value().offset
            : wanted.hasData()             ? hashOfBytes(wanted, progress_)
                                           : 0;
        std::vector<std::size_t>& alike = byContent_[key];
        for (const std::size_t index : alike) {
            const Tensor& known = tensors_[index];
            if (known == wanted
                || (known.type() == wanted.type() && known.hasData() && wanted.hasData()
                    && haveSameBytes(known, wanted)))
                return number(index);
        }
        charge(goesBeside || !wanted.hasData() ? 0 : byteCountOf(wanted) / 3 * 4);
        alike.push_back(tensors_.size());
        tensors_.push_back(wanted);
        return number(alike.back());
    }

    void charge(std::size_t bytes)
    {
        size_ += bytes;
        if (size_ > limits::textBytes)
            throw Error("a workspace is limited to 1 GiB; save the graph in its own dialect instead");
    }

    const Pipeline& pipeline_;
    const Trace* earlier_;
    WeightsFile* weights_; ///< Null if the workspace holds its tensors.
    const Progress& progress_;
    std::unique_ptr<const Trace> latest_;
    std::vector<Tensor> tensors_;
    std::unordered_map<std::size_t, std::vector<std::size_t>> byContent_;
    std::size_t size_ = 0;
};

std::string write(const Workspace& workspace, const Trace* earlier, WeightsFile* weights, const Progress& progress)
{
    Writer writer(workspace.pipeline, earlier, weights, progress);
    const WorkspaceView& view = workspace.view;
    QJsonObject file{{workspaceVersionKey, workspaceVersion},
                     {"title", text(workspace.title)},
                     {"format", text(workspace.format)},
                     {"input_name", text(workspace.pipeline.inputName)},
                     {"input", writer.graph(*workspace.pipeline.input)},
                     {"stages", writer.stages()},
                     {"options", optionsOf(workspace.pipeline)},
                     {"settings", objectOf(savedSettings(workspace.pipeline))},
                     {"inputs", writer.inputs()},
                     {"view",
                      QJsonObject{{"step", number(view.position)},
                                  {"selection", jsonOf(savedNames(view.selection))},
                                  {"sides", text(view.sides)}}}};
    if (view.draft) {
        QJsonObject draft = writer.graph(view.draft->text, view.draft->held);
        draft["step"] = number(view.draft->position);
        file["draft"] = draft;
    }
    file["tensors"] = writer.tensors();
    return QJsonDocument(file).toJson().toStdString();
}

} // namespace

std::string writeWorkspace(const Workspace& workspace, const Trace* earlier, const Progress& progress)
{
    return write(workspace, earlier, nullptr, progress);
}

std::string writeWorkspace(const Workspace& workspace, const Trace* earlier, WeightsFile& weights,
                           const Progress& progress)
{
    const std::scoped_lock lock(weights.writing());
    std::string bytes = write(workspace, earlier, &weights, progress);
    weights.finish();
    return bytes;
}

} // namespace fuselens::trace
