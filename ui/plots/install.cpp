#include "ui/plots/install.h"

#include "ui/plots/cost_plots.h"
#include "ui/plots/plots_panel.h"
#include "ui/widgets/plot_view.h"
#include "ui/window/main_window.h"

namespace fuselens::ui {

void installPlots(MainWindow& window)
{
    auto* panel = new PlotsPanel(window.document());
    window.addDock("chart", MainWindow::tr("Chart"), panel, Qt::RightDockWidgetArea, Docks::Heading::Grip);
    window.addViewMenu(panel->menu());
    for (PlotKind& kind : costPlots())
        panel->addKind(std::move(kind));
    QObject::connect(&panel->view(), &PlotView::saveFailed, &window.messages(), &MessageBar::postError);
}

} // namespace fuselens::ui
