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

#include <unordered_map>

namespace fuselens::ui {

namespace {

using Kind = trace::Stage::Kind;

QString text(std::string_view bytes)
{
    return QString::fromUtf8(bytes.data(), static_cast<qsizetype>(bytes.size()));
}

qint64 number(std::size_t value)
{
    return static_cast<qint64>(value);
}

QJsonArray nodesOf(const std::vector<trace::NodeName>& names)
{
    QJsonArray nodes;
    for (const trace::NodeName& name : names)
        nodes << QJsonArray{text(name.name), number(name.occurrence)};
    return nodes;
}

QJsonObject optionsOf(const trace::Pipeline& pipeline)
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

/// Whether only the graph that it makes can stand for it.
bool isOpaque(const trace::Stage& stage)
{
    return stage.action && !stage.judgedAsWhole() && trace::editCommandOf(*stage.action) == nullptr;
}

class Writer {
public:
    Writer(const trace::Pipeline& pipeline, const trace::Trace* earlier, const Progress& progress)
        : pipeline_(pipeline), progress_(progress)
    {
        trace::Pipeline leading = pipeline;
        while (!leading.stages.empty() && leading.stages.back().kind != Kind::Edit && !isOpaque(leading.stages.back()))
            leading.stages.pop_back();
        if (!leading.stages.empty())
            trace_ = std::make_shared<const trace::Trace>(std::move(leading), progress, earlier);
    }

    QJsonObject graph(const Graph& written)
    {
        formats::FlgLinks links;
        const std::string flg = formats::writeFlg(written, links, progress_);
        charge(flg.size());
        QJsonArray held;
        for (const Tensor& each : links.held)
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
            list << text(formats::flgText(Attribute::tensor(each)));
        }
        return list;
    }

private:
    QJsonObject stage(std::size_t index)
    {
        const trace::Stage& stage = pipeline_.stages[index];
        QJsonObject saved{{"kind", stageKinds.at(static_cast<std::size_t>(stage.kind))},
                          {"name", text(stage.name)},
                          {"enabled", stage.enabled}};
        if (stage.stepLimit)
            saved["step_limit"] = number(*stage.stepLimit);
        if (stage.kind == Kind::External)
            saved["command"] = text(trace::commandOf(stage).value_or(""));
        else if (stage.kind == Kind::Dump)
            addDump(saved, stage);
        else if (const trace::EditCommand* edit = stage.action ? trace::editCommandOf(*stage.action) : nullptr)
            saved["edit"] = QJsonObject{{"verb", text(nameOf(edit->verb))},
                                        {"nodes", nodesOf(edit->nodes)},
                                        {"text", text(edit->text)},
                                        {"result", number(edit->result)},
                                        {"slot", number(edit->slot)}};

        const bool endsEdits = stage.kind == Kind::Edit
            && (index + 1 == pipeline_.stages.size() || pipeline_.stages[index + 1].kind != Kind::Edit);
        if (endsEdits || isOpaque(stage))
            saved["graph"] = graph(trace::Cursor(trace_, trace_->runs()[index].end).after().graph);
        return saved;
    }

    /// A dump that cannot be read is a failed stage now, and is one again when the workspace is opened.
    void addDump(QJsonObject& saved, const trace::Stage& stage)
    {
        std::optional<Graph> dump;
        try {
            dump = trace::dumpOf(stage, progress_);
        } catch (const Error& error) {
            saved["failure"] = error.what();
        }
        if (dump)
            saved["graph"] = graph(*dump);
    }

    /// Weights are stored once, however many graphs share them.
    qint64 tensor(const Tensor& wanted)
    {
        progress_.check();
        const std::string_view bytes = wanted.hasData() ? wanted.bytes() : std::string_view();
        std::vector<std::size_t>& alike = byContent_[std::hash<std::string_view>{}(bytes)];
        for (const std::size_t index : alike) {
            if (tensors_[index] == wanted)
                return number(index);
        }
        charge(bytes.size() / 3 * 4);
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

    const trace::Pipeline& pipeline_;
    const Progress& progress_;
    std::shared_ptr<const trace::Trace> trace_;
    std::vector<Tensor> tensors_;
    std::unordered_map<std::size_t, std::vector<std::size_t>> byContent_;
    std::size_t size_ = 0;
};

} // namespace

std::string writeWorkspace(const Workspace& workspace, const trace::Trace* earlier, const Progress& progress)
{
    Writer writer(workspace.pipeline, earlier, progress);
    const WorkspaceView& view = workspace.view;
    QJsonObject file{{versionKey, workspaceVersion},
                     {"title", workspace.source.title},
                     {"format", workspace.source.format},
                     {"input_name", text(workspace.pipeline.inputName)},
                     {"input", writer.graph(*workspace.pipeline.input)},
                     {"stages", writer.stages()},
                     {"options", optionsOf(workspace.pipeline)},
                     {"inputs", writer.inputs()},
                     {"view",
                      QJsonObject{{"step", number(view.position)},
                                  {"selection", nodesOf(view.selection)},
                                  {"sides", sideNames.at(static_cast<std::size_t>(view.sides))}}}};
    file["tensors"] = writer.tensors();
    return QJsonDocument(file).toJson().toStdString();
}

} // namespace fuselens::ui
