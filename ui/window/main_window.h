#pragma once

#include "ui/document/document.h"
#include "ui/window/docks.h"
#include "ui/window/message_bar.h"

#include <QKeySequence>
#include <QMainWindow>

#include <span>

namespace fuselens::ui {

class GraphView;
class WelcomePage;

enum class Menu : std::uint8_t { File, Edit, View, Passes, Debug, Learn, Help };
/// When an action is enabled.
enum class Needs : std::uint8_t { Nothing, Graph, Selection };

struct WelcomeEntry {
    QString title, summary; ///< Plain text.
    std::function<void()> open;
    /// Runs on another thread, and gives what paints the entry's picture.
    std::function<std::function<void(QPainter& painter, const QRectF& room)>(const Progress& progress)> picture{};
};

/// A Document and its canvas, with a place for whatever a feature adds. It knows no feature: ui/launch.cpp has the
/// list. The window owns what is added, and destroys it before the Document.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    using Feature = void (*)(MainWindow& window);

    /// Installs the features in order, and then restores the docks.
    explicit MainWindow(std::span<const Feature> features);
    ~MainWindow() override;

    /// A new window with the same features, which deletes itself when it is closed.
    MainWindow& another() const;
    /// A part that an earlier feature added.
    template <typename Part> Part& part() const { return *findChild<Part*>(); }

    Document& document() const;
    GraphView& canvas() const;
    MessageBar& messages() const;
    WelcomePage& welcome() const;
    QToolBar& toolbar() const;
    /// A passing word in the status bar: "Saved step.svg."
    void showStatus(const QString& text);

    /// Opens dumps or a workspace, after asking about unsaved work.
    void open(trace::Request request, Landing landing = {});
    /// Asks about unsaved work, if there is any. Call it before Document::open.
    bool mayDiscard();
    /// mayDiscard() holds if each of these returns true.
    void addDiscardCheck(std::function<bool()> check);
    /// Offered each request ahead of the Document, and returns whether it took it.
    void addOpener(std::function<bool(const trace::Request& request, const Landing& landing)> opener);

    QMenu& menu(Menu which) const;
    QAction* addCommand(Menu menu, const QString& text, const QKeySequence& shortcut, Needs needs,
                        std::function<void()> action);
    /// These go at the right of the toolbar, in the order of the calls.
    void addToToolbar(QAction* action);
    void addToToolbar(QWidget* widget);

    /// It has an entry in View > Panels. `id` is what its place is remembered by.
    QDockWidget* addDock(const QString& id, const QString& title, QWidget* panel, Qt::DockWidgetArea area,
                         Docks::Heading heading = Docks::Heading::Title);
    /// Goes at the end of the View menu.
    void addViewMenu(QMenu& menu);
    /// Goes above the canvas and the earlier banners. It should hide itself when it has nothing to say.
    void addBanner(QWidget* banner);
    /// A tab under the canvas. A panel should do no work while it is not visible, and catch up in showEvent.
    void addTab(const QString& title, QWidget* panel);
    void setTabTitle(QWidget* panel, const QString& title);
    void setTabVisible(QWidget* panel, bool visible);
    /// Brings a tab's or a dock's panel to the front.
    void showPanel(QWidget* panel);

    /// `entries` is called whenever the welcome page is shown. An empty section is left out.
    void addWelcomeSection(const QString& title, std::function<std::vector<WelcomeEntry>()> entries);

signals:
    /// Add to the canvas's context menu here. The node is no id on the background; otherwise it is selected.
    void contextMenuOpening(QMenu& menu, fuselens::NodeId node);
    /// Add further kinds of stage to the "Add pass" menu here.
    void addPassMenuOpening(QMenu& menu);

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

} // namespace fuselens::ui
