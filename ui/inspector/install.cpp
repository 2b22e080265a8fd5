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
    window.addCommand(Menu::View, MainWindow::tr("Model &properties"), Qt::ALT | Qt::Key_Return, Needs::Graph,
                      [&window, inspector] {
                          window.showPanel(inspector);
                          inspector->showModel();
                      });
}

} // namespace fuselens::ui
