#include "ui/values/install.h"

#include "core/eval/input_files.h"
#include "ui/values/inputs_dialog.h"
#include "ui/values/values_panel.h"
#include "ui/window/main_window.h"

#include <QFileDialog>

#include <algorithm>

namespace fuselens::ui {

namespace {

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
            [pipeline = document.pipeline(), changes](const Progress&) {
                trace::Pipeline next = redeclared(pipeline, changes.declarations, changes.folder);
                next.inputs.seed = changes.seed;
                const Graph& graph = *next.input;
                return std::pair(
                    next,
                    changes.folder.empty() ? "" : unmatchedNotice(eval::readInputFiles(changes.folder, graph), graph));
            },
            [this, &document, dialog](std::pair<trace::Pipeline, std::string> loaded) {
                auto& [pipeline, notice] = loaded;
                window_.messages().dismiss("inputs");
                if (!notice.empty())
                    window_.messages().post({QString::fromStdString(notice), Message::Tone::Warning, {}, "inputs"});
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
