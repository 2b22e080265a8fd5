#include "ui/values/install.h"

#include "core/base/error.h"
#include "ui/values/inputs_dialog.h"
#include "ui/values/values_panel.h"
#include "ui/window/main_window.h"

#include <QFileDialog>

#include <algorithm>

namespace fuselens::ui {

namespace {

bool hasDumps(const trace::Pipeline& pipeline)
{
    return std::ranges::any_of(pipeline.stages,
                               [](const trace::Stage& stage) { return stage.kind == trace::Stage::Kind::Dump; });
}

/// Later dumps have to be read again, so that they are told the same as the first.
void redeclareDumps(trace::Pipeline& pipeline, trace::Request request, const InputChanges& changes,
                    const Progress& progress)
{
    for (const auto& [name, type] : changes.declarations.types)
        request.declarations.types.insert_or_assign(name, type);
    for (const auto& [name, module] : changes.declarations.modules)
        request.declarations.modules.insert_or_assign(name, module);
    if (!changes.folder.empty())
        request.inputsFolder = changes.folder;
    const std::vector<trace::Stage> fresh = trace::open(request, progress).pipeline.stages;
    for (trace::Stage& stage : pipeline.stages) {
        const auto same = std::ranges::find(fresh, stage.name, &trace::Stage::name);
        if (stage.kind == trace::Stage::Kind::Dump && same != fresh.end())
            stage.action = same->action;
    }
}

trace::Pipeline withChanges(trace::Pipeline pipeline, const trace::Request& request, const InputChanges& changes,
                            const Progress& progress)
{
    Graph graph = trace::declare(*pipeline.input, changes.declarations);
    if (!changes.folder.empty()) {
        pipeline.inputs.tensors = eval::loadInputs(changes.folder, graph).tensors;
        if (pipeline.inputs.tensors.empty())
            throw Error({changes.folder}, "it holds no NAME.npy or input_N.pb file");
    }
    pipeline.inputs.seed = changes.seed;
    pipeline.input = std::make_shared<const Graph>(eval::attachInputs(std::move(graph), pipeline.inputs));
    if (hasDumps(pipeline) && !request.paths.empty())
        redeclareDumps(pipeline, request, changes, progress);
    return pipeline;
}

/// Runs the commands, and is the window's child.
class InputCommands : public QObject {
public:
    explicit InputCommands(MainWindow& window) : QObject(&window), window_(window), job_(window.document().jobs()) {}

    void edit()
    {
        const Document& document = window_.document();
        if (!document.isOpen())
            return;
        auto* dialog = new InputsDialog(*document.pipeline().input, document.pipeline().inputs.seed, &window_);
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        connect(dialog, &InputsDialog::submitted, this, [this, dialog] { apply(dialog->changes(), dialog); });
        connect(dialog, &QDialog::rejected, this, [this] { job_.cancel(); });
        dialog->open();
    }

    void load()
    {
        const QString folder = QFileDialog::getExistingDirectory(&window_, ValuesPanel::tr("Load inputs"));
        if (!folder.isEmpty() && window_.document().isOpen())
            apply({.folder = folder.toStdString(), .seed = window_.document().pipeline().inputs.seed}, nullptr);
    }

private:
    void apply(const InputChanges& changes, const QPointer<InputsDialog>& dialog)
    {
        Document& document = window_.document();
        job_.onFailed = [this, dialog](const QString& reason) {
            dialog ? dialog->refuse(reason) : window_.messages().postError(reason);
        };
        job_.start(
            ValuesPanel::tr("Setting the inputs"),
            [pipeline = document.pipeline(), request = document.source().request, changes](const Progress& progress) {
                return withChanges(pipeline, request, changes, progress);
            },
            [&document, dialog](trace::Pipeline pipeline) {
                if (dialog)
                    dialog->accept();
                document.change(ValuesPanel::tr("Set the inputs"), std::move(pipeline));
            });
    }

    MainWindow& window_;
    Job job_;
};

} // namespace

void installValues(MainWindow& window)
{
    auto* commands = new InputCommands(window);
    auto* panel = new ValuesPanel(window.document());
    window.addTab(ValuesPanel::tr("Values"), panel);
    QObject::connect(panel, &ValuesPanel::inputsRequested, commands, [commands] { commands->edit(); });
    window.addCommand(Menu::Debug, ValuesPanel::tr("&Inputs and modules…"), QKeySequence("Ctrl+I"), Needs::Graph,
                      [commands] { commands->edit(); });
    window.addCommand(Menu::Debug, ValuesPanel::tr("&Load inputs…"), {}, Needs::Graph,
                      [commands] { commands->load(); });
}

} // namespace fuselens::ui
