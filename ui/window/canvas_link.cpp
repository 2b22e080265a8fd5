#include "ui/window/canvas_link.h"

#include "ui/canvas/graph_view.h"
#include "ui/document/passes.h"
#include "ui/window/centre_views.h"
#include "ui/window/main_window.h"

#include <QMenu>

namespace fuselens::ui {

namespace {

/// A pass that is seen whole shows nodes that are gone by its end. Choosing one goes to the Step that takes it.
void goToRemoval(Document& document, NodeId node)
{
    const std::optional<std::size_t> stage = Passes::of(document).selected();
    if (!stage)
        return;
    for (const std::size_t index : stepsOf(document.trace().runs()[*stage])) {
        if (std::ranges::count(document.trace().step(index).consumed, node) > 0) {
            Passes::of(document).showStep(index + 1);
            return;
        }
    }
}

void linkToDocument(GraphView& canvas, Document& document)
{
    QObject::connect(&document, &Document::opened, &canvas, &GraphView::clear);
    const auto present = [&] {
        if (const std::optional<std::size_t> stage = Passes::of(document).selected())
            canvas.presentStage(document.cursor(), *stage);
        else if (document.isOpen())
            canvas.present(document.cursor().sharedTrace(), document.cursor());
    };
    QObject::connect(&document, &Document::moved, &canvas, present);
    QObject::connect(&Passes::of(document), &Passes::selectionChanged, &canvas, present);
    QObject::connect(&document, &Document::selectionChanged, &canvas, [&] {
        if (canvas.selection() != document.selection())
            canvas.setSelection(document.selection());
    });
    QObject::connect(&document, &Document::revealRequested, &canvas, &GraphView::reveal);
    QObject::connect(&canvas, &GraphView::selectionChanged, &document, [&](const std::vector<NodeId>& nodes) {
        if (nodes.size() == 1 && document.stateWith(nodes.front()) == nullptr)
            goToRemoval(document, nodes.front());
        document.select(nodes);
    });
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
