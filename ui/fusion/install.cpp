#include "ui/fusion/install.h"

#include "ui/fusion/dtype_actions.h"
#include "ui/fusion/dtypes_panel.h"
#include "ui/fusion/lookup_section.h"
#include "ui/fusion/why_not_panel.h"
#include "ui/inspector/inspector.h"
#include "ui/problems/problems_panel.h"
#include "ui/window/main_window.h"

#include <QMenu>

namespace fuselens::ui {

namespace {

void installDtypes(MainWindow& window)
{
    Document& document = window.document();
    auto* panel = new DtypesPanel(document);
    window.addTab(MainWindow::tr("Dtypes"), panel);

    const auto choose = [&window] { chooseDtypeTable(window); };
    QObject::connect(panel, &DtypesPanel::tableWanted, &window, choose);
    window.menu(Menu::Debug).addSeparator();
    window.addCommand(Menu::Debug, MainWindow::tr("Load dtype table…"), {}, Needs::Graph, choose);
    window.addCommand(Menu::Debug, MainWindow::tr("Use built-in dtype table"), {}, Needs::Graph,
                      [&document] { useDtypeTable(document, nullptr); });
    window.part<ProblemsPanel>().addFixFinder([&document](const lint::Finding& finding) -> std::optional<Fix> {
        if (finding.rule != "dtype-constraint")
            return std::nullopt;
        return Fix{MainWindow::tr("Insert cast"), [&document, node = finding.node] { insertCasts(document, node); }};
    });
}

void installWhyNot(MainWindow& window)
{
    auto* panel = new WhyNotPanel(window.document());
    window.addTab(MainWindow::tr("Why not?"), panel);
    QAction* ask = window.addCommand(Menu::Passes, MainWindow::tr("Why not fused?"), Qt::Key_W, Needs::Graph,
                                     [&window, panel] { window.showPanel(panel); });
    QObject::connect(&window, &MainWindow::contextMenuOpening, panel, [&window, ask](QMenu& menu) {
        if (window.document().selection().size() == 2)
            menu.addAction(ask);
    });
}

} // namespace

void installFusion(MainWindow& window)
{
    installDtypes(window);
    installWhyNot(window);
    window.part<Inspector>().addSection(new LookupSection(window.document()));
}

} // namespace fuselens::ui
