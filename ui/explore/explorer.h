#pragma once

#include "ui/document/jobs.h"
#include "ui/scene/colouring.h"
#include "ui/scene/view_options.h"

#include <QKeySequence>
#include <QObject>

class QAction;
class QMenu;

namespace fuselens::ui {

class GraphView;
class MainWindow;

/// The commands for finding one's way about the canvas. It is a child of the window, where findChild finds it. The
/// direction, theme, type size and animation that the user chooses are kept in QSettings.
class Explorer : public QObject {
    Q_OBJECT

public:
    explicit Explorer(MainWindow& window);

    /// The figures for View > Colour by > Error: how far each node's value is from its reference.
    void setErrors(std::unordered_map<NodeId, double> errors);
    /// Switches to that colouring.
    void colourByError();

signals:
    /// The user has chosen that colouring, so its figures are wanted.
    void errorsWanted();

private:
    using Reach = std::vector<NodeId> (*)(const Graph&, const std::vector<NodeId>&);

    QAction* add(QMenu& menu, const QString& text, const QKeySequence& shortcut, std::function<void()> action);
    /// A switch that is remembered under `key`. `apply` is called whenever it comes to differ from what it was.
    void addSwitch(QMenu& menu, const QString& text, const QString& key, bool initial,
                   const std::function<void(bool)>& apply);
    void addSearch();
    void addZooming(QMenu& menu);
    void addGoing(QMenu& menu);
    void addScopes(QMenu& menu);
    void addFocus(QMenu& menu);
    void addColours(QMenu& menu);
    void addAppearance(QMenu& menu);
    void fillContextMenu(QMenu& menu, NodeId node);
    void changeOptions(const std::function<void(ViewOptions&)>& change);
    void focusOn(Reach reach);

    MainWindow& window_;
    GraphView& view_;
    Job focusing_;
    QMenu* focusMenu_ = nullptr;
    QAction *open_ = nullptr, *collapse_ = nullptr, *fit_ = nullptr, *compact_ = nullptr, *byError_ = nullptr;
    Colouring errors_ = Colouring::byError({});
};

} // namespace fuselens::ui
