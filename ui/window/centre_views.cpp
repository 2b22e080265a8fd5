#include "ui/window/centre_views.h"

#include "ui/canvas/graph_view.h"
#include "ui/window/main_window.h"

#include <QActionGroup>
#include <QMenu>
#include <QToolBar>

namespace fuselens::ui {

CentreViews::CentreViews(MainWindow& window) : window_(window), group_(new QActionGroup(this))
{
    addWidget(&window.canvas());
}

void CentreViews::addCanvasCommands()
{
    GraphView& canvas = window_.canvas();
    const auto add = [&](const QString& text, Qt::Key key, Sides sides) {
        QAction* action = window_.addCommand(Menu::View, text, key, Needs::Graph, [this, sides] {
            window_.canvas().setSides(sides);
            showCanvas();
        });
        action->setCheckable(true);
        sides_.push_back(group_->addAction(action));
    };
    add(tr("&Side by side"), Qt::Key_1, Sides::Both);
    add(tr("&Before"), Qt::Key_2, Sides::Before);
    add(tr("&After"), Qt::Key_3, Sides::After);
    menuEnd_ = window_.addCommand(Menu::View, tr("Flip before and after"), Qt::Key_B, Needs::Graph, [this] {
        window_.canvas().flip();
        showCanvas();
    });
    window_.menu(Menu::View).addSeparator();
    window_.addToToolbar(sides_.front());
    toolbarEnd_ = window_.toolbar().addSeparator();
    connect(&canvas, &GraphView::sidesChanged, this, &CentreViews::checkCurrent);
    checkCurrent();
}

QAction* CentreViews::addView(const QString& title, QWidget* view, const QKeySequence& key, Place place)
{
    addWidget(view);
    QAction* action = window_.addCommand(Menu::View, title, key, Needs::Graph, [this, view] { showView(view); });
    action->setCheckable(true);
    views_.push_back(group_->addAction(action));
    const bool ahead = place == Place::BeforeCanvas;
    window_.menu(Menu::View).insertAction(ahead ? sides_.front() : menuEnd_, action);
    window_.toolbar().insertAction(ahead ? sides_.front() : toolbarEnd_, action);
    return action;
}

void CentreViews::showView(QWidget* view)
{
    setCurrentWidget(view);
    checkCurrent();
}

void CentreViews::showCanvas()
{
    showView(&window_.canvas());
}

void CentreViews::checkCurrent()
{
    if (showsCanvas())
        sides_.at(static_cast<std::size_t>(window_.canvas().sides()))->setChecked(true);
    else
        views_.at(static_cast<std::size_t>(currentIndex()) - 1)->setChecked(true);
}

} // namespace fuselens::ui
