#include "ui/debugging/install.h"

#include "ui/debugging/debugger.h"
#include "ui/debugging/error_plot.h"
#include "ui/debugging/external_passes.h"
#include "ui/debugging/provenance_section.h"
#include "ui/debugging/reloader.h"
#include "ui/document/passes.h"
#include "ui/explore/explorer.h"
#include "ui/inspector/inspector.h"
#include "ui/plots/plots_panel.h"
#include "ui/window/main_window.h"
#include "ui/window/welcome_page.h"

#include <QFileDialog>
#include <QMenu>

namespace fuselens::ui {

namespace {

void compareTwoFiles(MainWindow& window)
{
    const std::vector<std::string>& open = window.document().source().request.paths;
    const QString start = open.empty() ? QString() : QString::fromStdString(open.front());
    const QString before = QFileDialog::getOpenFileName(&window, MainWindow::tr("Compare: the earlier graph"), start);
    if (before.isEmpty())
        return;
    const QString after =
        QFileDialog::getOpenFileName(&window, MainWindow::tr("Compare: the later graph"), QFileInfo(before).path());
    if (after.isEmpty())
        return;
    window.open({.paths = {before.toStdString(), after.toStdString()}});
    Passes::of(window.document()).selectOnceOpen();
}

} // namespace

void installDebugging(MainWindow& window)
{
    window.part<PlotsPanel>().addKind(errorPlot());
    window.part<Inspector>().addSection(new ProvenanceSection(window.document()));
    window.menu(Menu::Debug).addSeparator();
    auto* debugger = new Debugger(window);
    // The Explorer is installed after this.
    QTimer::singleShot(0, debugger, [&window, debugger] {
        QObject::connect(window.findChild<Explorer*>(), &Explorer::errorsWanted, debugger, &Debugger::colourByError);
    });
    window.menu(Menu::Debug).addSeparator();
    QAction* compare =
        window.addCommand(Menu::Debug, MainWindow::tr("Compare &two files…"), Qt::CTRL | Qt::SHIFT | Qt::Key_D,
                          Needs::Nothing, [&window] { compareTwoFiles(window); });
    window.welcome().addCommand(MainWindow::tr("Compare two files…"), compare);
    new Reloader(window, *debugger);
    installExternalPasses(window);
}

} // namespace fuselens::ui
