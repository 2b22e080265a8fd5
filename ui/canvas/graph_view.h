#pragma once

#include "ui/scene/colouring.h"
#include "ui/scene/value_pills.h"
#include "ui/scene/view_options.h"

#include <QWidget>

namespace fuselens::trace {
class Cursor;
class Trace;
} // namespace fuselens::trace

namespace fuselens::ui {

struct Scene;
struct Scenes;

/// The centre of the window: the graph before and after a Step, the overview strip and the breadcrumb.
///
/// It lays out on a thread of its own and shows its own progress. With the focus it takes Up, Down, Enter, Backspace,
/// F, Escape, plus and minus; it leaves Left, Right, Space and B to the window.
class GraphView : public QWidget {
    Q_OBJECT

public:
    explicit GraphView(QWidget* parent = nullptr);
    ~GraphView() override;

    /// Shows the Step that ends at the cursor, and brings it into view; at position 0, the one graph. Call it after
    /// every move, and whenever the Trace is replaced: if that has the same source, the view keeps its place.
    void present(std::shared_ptr<const trace::Trace> trace, const trace::Cursor& cursor);
    /// Shows all of a stage that ends at the cursor: its input beside its output.
    void presentStage(const trace::Cursor& cursor, std::size_t stage);
    /// Forgets the graph and the place in it. Call it before presenting another file.
    void clear();

    Sides sides() const;
    void setSides(Sides sides);
    /// Before becomes After; anything else becomes Before.
    void flip();

    /// Nodes of the graph before or after.
    const std::vector<NodeId>& selection() const;
    /// Does not scroll, and does not emit selectionChanged.
    void setSelection(std::vector<NodeId> nodes);
    /// Scrolls to a node, and opens whatever body or collapsed scope hides it.
    void reveal(NodeId node);

    void setColouring(Colouring colouring);
    const Colouring& colouring() const;
    /// Lights up the results of a search.
    void setMatches(std::vector<NodeId> nodes);
    /// Shown beside the nodes that have boxes of their own, until they are set to none or the view is cleared.
    void setValuePills(ValuePills pills);
    /// Whether a box under the pointer shows a handle from which its result can be dragged to an operand.
    void setConnectable(bool connectable);
    void setAnimated(bool animated);
    bool isAnimated() const;

    const ViewOptions& options() const;
    void setOptions(ViewOptions options);
    /// Shows a body of the node, or does nothing if it has none.
    void openBody(NodeId node, std::size_t body = 0);
    /// Or leaves the focus, if there is one.
    void leaveBody();
    /// Opens the selected body, expands the selected part, or goes to where the selected value comes from.
    void openSelected();
    /// Collapses the innermost part around the selection.
    void collapseSelected();
    /// Closes the holes that Steps have left.
    void compact();

    void fit();
    void frameSelection();
    void zoomBy(double factor);
    double zoom() const;
    /// To an operand of the selected node, or to a user.
    void walk(bool toUser);

    /// Jumps, such as along a stub, into a body or to a revealed node, can be retraced.
    void goBack();
    void goForward();
    bool canGoBack() const;
    bool canGoForward() const;

    /// Whether what was last asked for is on screen, and at rest.
    bool isDrawn() const;
    /// What is on screen; null before the first drawing.
    std::shared_ptr<const Scenes> scenes() const;
    /// The part of the scene that a pane shows.
    QRectF visibleArea() const;
    /// The widget that shows one side and takes its mouse events. With Both, that of the graph after.
    QWidget* pane(Sides side = Sides::After) const;
    /// Where the box that shows a node is in pane(side); null if it is not drawn there.
    QRectF rectInPane(NodeId node, Sides side = Sides::After) const;
    /// Where in pane() the handle of a result, or the port of an operand, is.
    QPointF resultPort(NodeId node, std::size_t result = 0) const;
    QPointF operandPort(Use use) const;

signals:
    /// By the user's hand.
    void selectionChanged(const std::vector<fuselens::NodeId>& nodes);
    void sidesChanged(fuselens::ui::Sides sides);
    /// A result was dragged to an operand of the graph after. The slot is the node's number of operands if it was
    /// dropped on the spare port that follows the last.
    void connectRequested(fuselens::ValueId value, fuselens::Use use);
    /// The node is no id on the background. A node that was not selected has been by now.
    void contextMenuRequested(fuselens::NodeId node, QPoint globalPosition);
    /// isDrawn() has become true.
    void drawn();
    /// The boxes round the place in view are on screen, while the rest of a large picture is laid out.
    void previewed();

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    class Controller;
    std::unique_ptr<Controller> controller_;
};

} // namespace fuselens::ui
