#include "ui/window/canvas_link.h"

#include "ui/canvas/graph_view.h"
#include "ui/window/centre_views.h"
#include "ui/window/main_window.h"

#include <QMenu>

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

} // namespace

void installCanvas(MainWindow& window)
{
    linkToDocument(window.canvas(), window.document());
    auto* gap = new QWidget;
    QSizePolicy yielding(QSizePolicy::Expanding, QSizePolicy::Preferred);
    yielding.setHorizontalStretch(1);
    gap->setSizePolicy(yielding);
    window.addToToolbar(gap);
    window.part<CentreViews>().addCanvasCommands();
    QObject::connect(&window.canvas(), &GraphView::contextMenuRequested, &window, [&window](NodeId node, QPoint where) {
        QMenu menu(&window);
        emit window.contextMenuOpening(menu, node);
        if (!menu.isEmpty())
            menu.exec(where);
    });
}

} // namespace fuselens::ui
