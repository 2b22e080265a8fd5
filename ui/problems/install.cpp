#include "ui/problems/install.h"

#include "ui/problems/problems_panel.h"
#include "ui/problems/remarks_panel.h"
#include "ui/window/main_window.h"

#include <QMenu>

namespace fuselens::ui {

void installProblems(MainWindow& window)
{
    Document& document = window.document();
    auto* problems = new ProblemsPanel(document);
    auto* remarks = new RemarksPanel(document);
    window.addTab(MainWindow::tr("Problems"), problems);
    window.addTab(MainWindow::tr("Not fused"), remarks);
    QObject::connect(problems, &ProblemsPanel::titleChanged, &window,
                     [&window, problems](const QString& title) { window.setTabTitle(problems, title); });
    QObject::connect(remarks, &RemarksPanel::titleChanged, &window,
                     [&window, remarks](const QString& title) { window.setTabTitle(remarks, title); });

    const auto goToProblem = [&window, problems](bool forward) {
        window.showPanel(problems);
        problems->goToNext(forward);
    };
    window.addCommand(Menu::Debug, MainWindow::tr("&Next problem"), Qt::Key_F8, Needs::Graph,
                      [=] { goToProblem(true); });
    window.addCommand(Menu::Debug, MainWindow::tr("&Previous problem"), Qt::SHIFT | Qt::Key_F8, Needs::Graph,
                      [=] { goToProblem(false); });
    QAction* checking =
        window.addCommand(Menu::Debug, MainWindow::tr("Check &values at every Step"), {}, Needs::Nothing,
                          [&document] { document.setChecksValues(!document.checksValues()); });
    checking->setCheckable(true);
    checking->setChecked(document.checksValues());
    window.menu(Menu::Debug).addSeparator();
}

} // namespace fuselens::ui
