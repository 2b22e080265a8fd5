#include "ui/lessons/presenter.h"

#include "ui/canvas/graph_view.h"
#include "ui/lessons/tutor.h"
#include "ui/theme/theme.h"
#include "ui/window/docks.h"
#include "ui/window/main_window.h"

#include <QDockWidget>
#include <QMenuBar>
#include <QScreen>
#include <QStatusBar>

namespace fuselens::ui::lessons {

namespace {

const QString messageTopic = QStringLiteral("presenting");
constexpr int reminderMilliseconds = 4000;

} // namespace

Presenter::Presenter(MainWindow& window, Tutor& tutor, QDockWidget& lessonDock)
    : QObject(&window), window_(window), tutor_(tutor), lessonDock_(lessonDock),
      action_(window.addCommand(Menu::Learn, tr("&Present"), Qt::Key_F11, Needs::Graph, [] {}))
{
    action_->setObjectName("present");
    action_->setCheckable(true);
    connect(action_, &QAction::toggled, this, [this](bool on) { on ? begin() : end(); });
    connect(&window.document(), &Document::opened, this, [this] {
        if (window_.document().isOpen() || !action_->isChecked())
            return;
        // The welcome page has put the docks away as they were while presenting. It must put away the usual ones.
        Docks& docks = *window_.findChild<Docks*>();
        docks.setAway(false);
        action_->setChecked(false);
        docks.setAway(true);
    });
    connect(&tutor, &Tutor::pageChanged, this, [this] {
        if (action_->isChecked() && tutor_.lesson() != nullptr)
            hidePanels();
    });
    window.installEventFilter(this);
    window.canvas().installEventFilter(this);
}

void Presenter::begin()
{
    docks_ = window_.saveState();
    windowState_ = window_.windowState();
    largeType_ = theme::largeType();
    hidePanels();
    // The shortcuts of a hidden menu bar are dead, so it is only made flat.
    window_.menuBar()->setMaximumHeight(0);
    window_.statusBar()->hide();
    window_.setWindowState(windowState_ | Qt::WindowFullScreen);
    setLargeType(true);
    window_.resizeDocks({&lessonDock_}, {window_.screen()->size().width() * 36 / 100}, Qt::Horizontal);
    window_.canvas().setFocus();
    window_.messages().post({tr("Page Down goes on, and Esc leaves."), Message::Tone::Note, {}, messageTopic});
    QTimer::singleShot(reminderMilliseconds, this, [this] { window_.messages().dismiss(messageTopic); });
}

void Presenter::end()
{
    window_.messages().dismiss(messageTopic);
    setLargeType(largeType_);
    window_.menuBar()->setMaximumHeight(QWIDGETSIZE_MAX);
    window_.statusBar()->show();
    window_.setWindowState(windowState_);
    const bool hasLesson = lessonDock_.isVisible();
    window_.restoreState(docks_);
    if (hasLesson)
        lessonDock_.show();
}

void Presenter::hidePanels()
{
    const bool needsTab = tutor_.isOnPage() && !tutor_.page().setup.panel.isEmpty();
    for (QDockWidget* dock : window_.findChildren<QDockWidget*>()) {
        const bool needed =
            dock == &lessonDock_ ? tutor_.lesson() != nullptr : needsTab && dock->objectName() == "details";
        dock->setVisible(needed && dock->isVisible());
    }
}

void Presenter::setLargeType(bool large)
{
    if (large == theme::largeType())
        return;
    theme::setLargeType(large);
    window_.canvas().zoomBy(large ? theme::largeTypeFactor : 1 / theme::largeTypeFactor);
}

void Presenter::forward()
{
    Document& document = window_.document();
    if (tutor_.isOnPage() && tutor_.page().isPrediction() && !tutor_.isOver())
        tutor_.showAnswer();
    else if (document.position() < document.trace().stepCount())
        document.seek(document.position() + 1);
    else if (tutor_.isOnPage())
        tutor_.next();
}

void Presenter::backward()
{
    Document& document = window_.document();
    if (document.position() > 0)
        document.seek(document.position() - 1);
    else if (tutor_.isOnPage())
        tutor_.back();
}

/// The window sees the keys that no widget wanted. The canvas wants Escape while it has a selection to drop.
bool Presenter::eventFilter(QObject* watched, QEvent* event)
{
    if ((event->type() != QEvent::Close && event->type() != QEvent::KeyPress) || !action_->isChecked())
        return false;
    if (event->type() == QEvent::Close) {
        action_->setChecked(false);
        return false;
    }
    const int key = static_cast<QKeyEvent*>(event)->key();
    if (key == Qt::Key_PageDown)
        forward();
    else if (key == Qt::Key_PageUp)
        backward();
    else if (key == Qt::Key_Escape && (watched == &window_ || window_.canvas().selection().empty()))
        action_->setChecked(false);
    else
        return false;
    return true;
}

} // namespace fuselens::ui::lessons
