#pragma once

#include <QList>
#include <QObject>

class QAction;
class QDockWidget;

namespace fuselens::ui {
class MainWindow;
}

namespace fuselens::ui::lessons {

class Tutor;

/// Full screen with large type, and no panel but the lesson's. Page Down and Page Up, which a clicker sends, go through
/// the Steps and the lesson's pages. Leaving puts everything back, so none of it is saved with the window.
class Presenter : public QObject {
public:
    Presenter(MainWindow& window, Tutor& tutor, QDockWidget& lessonDock);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void begin();
    void end();
    void hidePanels();
    void setLargeType(bool large);
    void forward();
    void backward();

    MainWindow& window_;
    Tutor& tutor_;
    QDockWidget& lessonDock_;
    QAction* action_;

    // As they were before presenting.
    QByteArray docks_;
    Qt::WindowStates windowState_;
    bool largeType_ = false;
};

} // namespace fuselens::ui::lessons
