#include "ui/accuracy/install.h"

#include "ui/accuracy/accuracy_panel.h"
#include "ui/accuracy/definitions.h"
#include "ui/accuracy/tolerance_dialog.h"
#include "ui/canvas/graph_view.h"
#include "ui/window/main_window.h"

namespace fuselens::ui {

namespace {

void editTolerances(MainWindow& window, const std::string& stage)
{
    Document& document = window.document();
    auto* dialog = new ToleranceDialog(document.pipeline(), stage, &window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(&document, &Document::opened, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::accepted, &document, [&document, dialog] {
        trace::Pipeline pipeline = document.pipeline();
        dialog->applyTo(pipeline.judging);
        if (pipeline.judging != document.pipeline().judging)
            document.change(ToleranceDialog::tr("Set tolerances"), std::move(pipeline));
    });
    dialog->open();
}

std::string currentStage(const Document& document)
{
    const trace::Trace& trace = document.trace();
    return document.position() > 0 ? trace.runs()[trace.runOfStep(document.position() - 1)].stage.id : "";
}

} // namespace

void installAccuracy(MainWindow& window)
{
    auto* panel = new AccuracyPanel(window.document(), window.canvas());
    window.addTab(AccuracyPanel::tr("Accuracy"), panel);
    QObject::connect(panel, &AccuracyPanel::toleranceRequested, &window,
                     [&window](const std::string& stage) { editTolerances(window, stage); });
    QObject::connect(panel, &AccuracyPanel::said, &window, &MainWindow::showStatus);
    window.addCommand(Menu::Debug, AccuracyPanel::tr("Where did the accurac&y go?"), {}, Needs::Graph,
                      [&window, panel] { window.showPanel(panel); });
    window.addCommand(Menu::Passes, AccuracyPanel::tr("T&olerances…"), {}, Needs::Graph,
                      [&window] { editTolerances(window, currentStage(window.document())); });
    new Definitions(window);
}

} // namespace fuselens::ui
