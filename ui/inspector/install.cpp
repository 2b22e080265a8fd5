#include "ui/inspector/install.h"

#include "ui/canvas/graph_view.h"
#include "ui/inspector/inspector.h"
#include "ui/window/main_window.h"

namespace fuselens::ui {

void installInspector(MainWindow& window)
{
    auto* inspector = new Inspector(window.document());
    window.addDock("node", MainWindow::tr("Node"), inspector, Qt::RightDockWidgetArea);
    QObject::connect(inspector, &Inspector::bodyRequested, &window.canvas(), &GraphView::openBody);
}

} // namespace fuselens::ui
