#include "ui/pipeline/install.h"

#include "ui/canvas/graph_view.h"
#include "ui/pipeline/pipeline_panel.h"
#include "ui/pipeline/step_banner.h"
#include "ui/pipeline/transport.h"
#include "ui/window/main_window.h"

#include <QMenu>

namespace fuselens::ui {

void installPipeline(MainWindow& window)
{
    Document& document = window.document();
    auto* panel = new PipelinePanel(document);
    window.addDock("pipeline", MainWindow::tr("Pipeline"), panel, Qt::LeftDockWidgetArea);
    window.addBanner(new StepBanner(document));
    QObject::connect(panel, &PipelinePanel::addMenuOpening, &window, &MainWindow::addPassMenuOpening);
    QObject::connect(panel, &PipelinePanel::openRequested, &window,
                     [&window](const trace::Request& request) { window.open(request); });

    auto* transport = new Transport(document, [&canvas = window.canvas()] { return canvas.isDrawn(); }, &window);
    transport->fillToolbar(window.toolbar());
    QMenu& passes = window.menu(Menu::Passes);
    transport->fillMenu(passes);
    passes.addSeparator();
    panel->fillMenu(passes);
    passes.addSeparator();
}

} // namespace fuselens::ui
