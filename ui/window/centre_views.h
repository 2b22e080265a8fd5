#pragma once

#include <QKeySequence>
#include <QStackedWidget>

class QActionGroup;

namespace fuselens::ui {

class MainWindow;

/// What fills the centre of the window, below the banners: the canvas, or a view that a feature has added in its
/// place. Reach it with window.part<CentreViews>().
class CentreViews : public QStackedWidget {
    Q_OBJECT

public:
    enum class Place : std::uint8_t { BeforeCanvas, AfterCanvas };

    explicit CentreViews(MainWindow& window);

    /// Adds the commands that choose the canvas and its sides. It comes before any call of addView.
    void addCanvasCommands();
    /// The view gets a button on the toolbar and an entry in the View menu, beside those of the canvas. It should do
    /// no work while it is not visible, and catch up in showEvent.
    QAction* addView(const QString& title, QWidget* view, const QKeySequence& key = {},
                     Place place = Place::AfterCanvas);

    void showView(QWidget* view);
    void showCanvas();
    bool showsCanvas() const { return currentIndex() == 0; }

private:
    void checkCurrent();

    MainWindow& window_;
    QActionGroup* group_;
    std::vector<QAction*> sides_; ///< In the order of Sides.
    std::vector<QAction*> views_; ///< For each widget after the canvas.
    QAction *toolbarEnd_ = nullptr, *menuEnd_ = nullptr;
};

} // namespace fuselens::ui
