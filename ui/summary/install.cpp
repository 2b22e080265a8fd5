#include "ui/summary/install.h"

#include "ui/summary/summary_view.h"
#include "ui/window/centre_views.h"
#include "ui/window/main_window.h"

#include <QAction>

namespace fuselens::ui {

void installSummary(MainWindow& window)
{
    Document& document = window.document();
    Passes& passes = Passes::of(document);
    auto& views = window.part<CentreViews>();
    auto* summary = new SummaryView(document);
    const QAction* action =
        views.addView(MainWindow::tr("S&ummary"), summary, Qt::Key_0, CentreViews::Place::BeforeCanvas);

    QObject::connect(action, &QAction::triggered, summary, [&] {
        if (!passes.selected() && document.position() > 0)
            passes.select(document.trace().runOfStep(document.position() - 1));
    });
    QObject::connect(summary, &SummaryView::stepChosen, &passes, &Passes::showStep);

    const auto leave = [&views, summary] {
        if (views.currentWidget() == summary)
            views.showCanvas();
    };
    // Whoever looks at one pass side by side, or reads text, sees the next that way too.
    QObject::connect(&passes, &Passes::selectionChanged, summary, [&, summary, leave, wasWhole = false]() mutable {
        if (!passes.selected())
            leave();
        else if (!wasWhole && views.showsCanvas())
            views.showView(summary);
        wasWhole = passes.selected().has_value();
    });
    QObject::connect(&document, &Document::moved, summary, [&, leave] {
        if (document.isOpen() && document.position() > 0 && !passes.selected())
            leave();
    });
    QObject::connect(&document, &Document::opened, summary, leave);
    QObject::connect(&document, &Document::revealRequested, summary, leave);
    QObject::connect(&passes, &Passes::compared, summary, leave);
}

} // namespace fuselens::ui
