#pragma once

#include <QList>
#include <QObject>

class QDockWidget;
class QMainWindow;
class QMenu;

namespace fuselens::ui {

/// A window's docks: their look, their menu, and their places from one run to the next.
class Docks : public QObject {
    Q_OBJECT

public:
    /// A panel that has a heading of its own, or tabs, needs only something to be dragged by.
    enum class Heading : std::uint8_t { Title, Grip };

    explicit Docks(QMainWindow& window);

    QDockWidget* add(const QString& id, const QString& title, QWidget* panel, Qt::DockWidgetArea area,
                     Heading heading = Heading::Title);
    QMenu& menu() const { return *menu_; }

    /// Call it once all docks are added. What it finds is what "Reset" goes back to.
    void restore();
    void save();
    /// Puts the docks away for the welcome page, and brings them back.
    void setAway(bool away);

private:
    QMainWindow& window_;
    QMenu* menu_;
    QList<QDockWidget*> docks_, away_;
    QByteArray firstState_;
};

} // namespace fuselens::ui
