#include "ui/window/canvas_link.h"

#include "ui/canvas/graph_view.h"
#include "ui/window/main_window.h"

#include <QActionGroup>
#include <QMenu>
#include <QToolBar>

namespace fuselens::ui {

namespace {

void linkToDocument(GraphView& canvas, Document& document)
{
    QObject::connect(&document, &Document::opened, &canvas, &GraphView::clear);
    QObject::connect(&document, &Document::moved, &canvas, [&] {
        if (document.isOpen())
            canvas.present(document.cursor().sharedTrace(), document.cursor());
    });
    QObject::connect(&document, &Document::selectionChanged, &canvas, [&] {
        if (canvas.selection() != document.selection())
            canvas.setSelection(document.selection());
    });
    QObject::connect(&document, &Document::revealRequested, &canvas, &GraphView::reveal);
    QObject::connect(&canvas, &GraphView::selectionChanged, &document, &Document::select);
}

void addSides(MainWindow& window)
{
    GraphView& canvas = window.canvas();
    auto* group = new QActionGroup(&window);
    const auto add = [&](const QString& text, Qt::Key key, Sides sides) {
        QAction* action =
            window.addCommand(Menu::View, text, key, Needs::Graph, [&canvas, sides] { canvas.setSides(sides); });
        action->setCheckable(true);
        action->setChecked(canvas.sides() == sides);
        group->addAction(action);
        window.addToToolbar(action);
        QObject::connect(&canvas, &GraphView::sidesChanged, action, [action, sides](Sides now) {
            if (now == sides)
                action->setChecked(true);
        });
    };
    add(MainWindow::tr("&Side by side"), Qt::Key_1, Sides::Both);
    add(MainWindow::tr("&Before"), Qt::Key_2, Sides::Before);
    add(MainWindow::tr("&After"), Qt::Key_3, Sides::After);
    window.addCommand(Menu::View, MainWindow::tr("Flip before and after"), Qt::Key_B, Needs::Graph,
                      [&canvas] { canvas.flip(); });
    window.menu(Menu::View).addSeparator();
}

} // namespace

void installCanvas(MainWindow& window)
{
    linkToDocument(window.canvas(), window.document());
    auto* gap = new QWidget;
    QSizePolicy yielding(QSizePolicy::Expanding, QSizePolicy::Preferred);
    yielding.setHorizontalStretch(1);
    gap->setSizePolicy(yielding);
    window.addToToolbar(gap);
    addSides(window);
    window.toolbar().addSeparator();
    QObject::connect(&window.canvas(), &GraphView::contextMenuRequested, &window, [&window](NodeId node, QPoint where) {
        QMenu menu(&window);
        emit window.contextMenuOpening(menu, node);
        if (!menu.isEmpty())
            menu.exec(where);
    });
}

} // namespace fuselens::ui
