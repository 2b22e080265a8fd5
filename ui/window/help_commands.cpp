#include "ui/window/help_commands.h"

#include "ui/window/main_window.h"

#include <QApplication>
#include <QBoxLayout>
#include <QDialog>
#include <QMenu>
#include <QMenuBar>
#include <QTextBrowser>

namespace fuselens::ui {

namespace {

QString tr(const char* text)
{
    return MainWindow::tr(text);
}

QString row(const QString& left, const QString& right)
{
    return QStringLiteral("<tr><td width='150'><b>%1</b></td><td>%2</td></tr>")
        .arg(left.toHtmlEscaped(), right.toHtmlEscaped());
}

QString keyRows(const QMenu& menu, const QString& path = {})
{
    QString rows;
    for (const QAction* action : menu.actions()) {
        if (action->menu() != nullptr)
            rows += keyRows(*action->menu(), path + action->iconText() + ": ");
        else if (!action->shortcut().isEmpty())
            rows += row(action->shortcut().toString(QKeySequence::NativeText), path + action->text().remove('&'));
    }
    return rows;
}

/// Made from the menus, so that it cannot fall behind them.
QString keysPage(const MainWindow& window)
{
    QString page;
    for (const QAction* title : window.menuBar()->actions()) {
        if (const QString rows = keyRows(*title->menu()); !rows.isEmpty())
            page += QStringLiteral("<h3>%1</h3><table>%2</table>").arg(title->iconText(), rows);
    }
    return page;
}

QString marksPage()
{
    return tr("<h3>On the canvas</h3><table>") + row(tr("− on orange"), tr("This Step consumes the node."))
        + row(tr("+ on blue"), tr("This Step produces it. A stacked box has a body, which Enter opens."))
        + row(tr("~ in a blue outline"), tr("This Step changes it in place."))
        + row(tr("! on red"), tr("Lint finds an error there. A dashed box is an operand that nothing produces."))
        + row(tr("? in grey"), tr("A guard kept it from being fused. Select it to light the node to blame."))
        + tr("</table><h3>In the pipeline</h3><table>")
        + row("✓", tr("No new lint error, and the values were compared and are the same."))
        + row("○", tr("No new lint error, but the values were not compared. The tooltip says why."))
        + row("…", tr("The values have yet to be compared."))
        + row("✕", tr("A new lint error, different values, or a stage that failed."))
        + row("✎", tr("Your own edit, which is free to change the values.")) + "</table>";
}

QString aboutPage()
{
    return tr("<h2>Fuselens %1</h2><p>A debugger for tensor-compiler graphs.</p>"
              "<p>It runs on Qt %2, draws charts with QCustomPlot, and has Graphviz lay graphs out in a process of "
              "its own.</p>")
        .arg(QApplication::applicationVersion(), QString::fromLatin1(qVersion()));
}

void showPage(MainWindow& window, const QString& title, const QString& html, QSize size)
{
    auto* dialog = new QDialog(&window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(title);
    auto* page = new QTextBrowser;
    page->document()->setDocumentMargin(14);
    page->setHtml(html);
    auto* layout = new QVBoxLayout(dialog);
    layout->setContentsMargins({});
    layout->addWidget(page);
    dialog->resize(size);
    dialog->show();
}

} // namespace

void installHelp(MainWindow& window)
{
    window.addCommand(Menu::Help, tr("&Keys"), Qt::Key_F1, Needs::Nothing,
                      [&window] { showPage(window, tr("Keys"), keysPage(window), {480, 620}); });
    window.addCommand(Menu::Help, tr("What the &marks mean"), {}, Needs::Nothing,
                      [&window] { showPage(window, tr("What the marks mean"), marksPage(), {660, 380}); });
    window.addCommand(Menu::Help, tr("&About Fuselens"), {}, Needs::Nothing,
                      [&window] { showPage(window, tr("About Fuselens"), aboutPage(), {440, 190}); });
}

} // namespace fuselens::ui
