#pragma once

#include "ui/document/document.h"
#include "ui/window/message_bar.h"

#include <QKeySequence>
#include <QMainWindow>

namespace fuselens::ui {

class GraphView;
struct PlotKind;

enum class Menu : std::uint8_t { File, Edit, View, Passes, Debug, Learn, Help };
/// When an action is enabled.
enum class Needs : std::uint8_t { Nothing, Graph, Selection };

/// A one-click remedy, shown beside its finding in the Problems panel.
struct Fix {
    QString label; ///< "Insert a cast"
    std::function<void()> apply;
};
/// Asked only for rows on screen. The finding is on Document::graph().
using FixFinder = std::function<std::optional<Fix>(const lint::Finding& finding)>;

struct WelcomeEntry {
    QString title, summary; ///< Plain text.
    std::function<void()> open;
};

/// Wires the panels to a Document, and has a place for whatever a feature adds. Each feature has an
/// `install...(MainWindow&)`, which the constructor calls before it restores the docks. The window owns what is added,
/// and destroys it before the Document.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    Document& document() const;
    GraphView& canvas() const;
    MessageBar& messages() const;
    /// A passing word in the status bar: "Saved step.svg."
    void showStatus(const QString& text);

    /// Opens dumps or a workspace, after asking about unsaved work.
    void open(trace::Request request, Landing landing = {});
    /// Asks about unsaved work, if there is any. Call it before Document::open.
    bool mayDiscard();

    QMenu& menu(Menu which) const;
    QAction* addCommand(Menu menu, const QString& text, const QKeySequence& shortcut, Needs needs,
                        std::function<void()> action);
    /// These go at the right of the toolbar, in the order of the calls.
    void addToToolbar(QAction* action);
    void addToToolbar(QWidget* widget);

    /// It starts hidden, and has an entry in View > Panels. `id` is what its place is remembered by.
    QDockWidget* addDock(const QString& id, const QString& title, QWidget* panel, Qt::DockWidgetArea area);
    /// Goes above the Step's sentence. It should hide itself when it has nothing to say.
    void addBanner(QWidget* banner);
    /// A tab under the canvas. A panel should do no work while it is not visible, and catch up in showEvent.
    void addTab(const QString& title, QWidget* panel);
    void setTabTitle(QWidget* panel, const QString& title);
    /// Brings a tab's or a dock's panel to the front.
    void showPanel(QWidget* panel);

    /// Goes under the node's facts. It should hide itself when it has nothing to say of Document::currentNode().
    void addInspectorSection(QWidget* section);
    void addPlot(PlotKind kind);
    void showPlot(const QString& title);
    void addFixFinder(FixFinder finder);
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
