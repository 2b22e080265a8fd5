#include "ui/window/docks.h"

#include <QDockWidget>
#include <QLabel>
#include <QMainWindow>
#include <QMenu>
#include <QScreen>
#include <QSettings>

namespace fuselens::ui {

namespace {

constexpr QSize usualSize(1560, 900);
constexpr QMargins frameAllowance(2, 28, 2, 4);
const QString geometryKey = QStringLiteral("window/geometry");
const QString stateKey = QStringLiteral("window/docks");

void fillAsPanel(QWidget& widget)
{
    widget.setBackgroundRole(QPalette::Base);
    widget.setAutoFillBackground(true);
}

} // namespace

Docks::Docks(QMainWindow& window) : QObject(&window), window_(window), menu_(new QMenu(tr("&Panels"), &window))
{
    window.setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    window.setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    menu_->addSeparator();
    menu_->addAction(tr("Reset"), this, [this] { window_.restoreState(firstState_); });
}

QDockWidget* Docks::add(const QString& id, const QString& title, QWidget* panel, Qt::DockWidgetArea area,
                        Heading heading)
{
    auto* dock = new QDockWidget(title, &window_);
    dock->setObjectName(id);
    auto* bar = new QLabel;
    fillAsPanel(*bar);
    if (heading == Heading::Title) {
        bar->setText(title.toUpper());
        bar->setProperty("role", "heading");
        bar->setContentsMargins(10, 8, 10, 6);
    } else {
        bar->setStyleSheet("font-size: 2px");
    }
    bar->setCursor(Qt::OpenHandCursor);
    dock->setTitleBarWidget(bar);
    fillAsPanel(*panel);
    dock->setWidget(panel);
    window_.addDockWidget(area, dock);
    menu_->insertAction(menu_->actions().at(docks_.size()), dock->toggleViewAction());
    docks_ << dock;
    return dock;
}

void Docks::restore()
{
    firstState_ = window_.saveState();
    const QSettings settings;
    if (!window_.restoreGeometry(settings.value(geometryKey).toByteArray()))
        window_.resize(usualSize.boundedTo(window_.screen()->availableSize().shrunkBy(frameAllowance)));
    window_.restoreState(settings.value(stateKey).toByteArray());
}

void Docks::save()
{
    QSettings settings;
    settings.setValue(geometryKey, window_.saveGeometry());
    if (away_.isEmpty())
        settings.setValue(stateKey, window_.saveState());
}

void Docks::setAway(bool away)
{
    menu_->menuAction()->setEnabled(!away);
    if (!away) {
        for (QDockWidget* dock : std::exchange(away_, {}))
            dock->show();
        return;
    }
    if (window_.isVisible())
        save();
    for (QDockWidget* dock : docks_) {
        if (dock->isVisibleTo(&window_)) {
            away_ << dock;
            dock->hide();
        }
    }
}

} // namespace fuselens::ui
