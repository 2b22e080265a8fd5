#pragma once

#include "ui/canvas/graph_view.h"
#include "ui/scene/scene_maker.h"

namespace fuselens::testing {

/// A GraphView on screen, with a Trace in it. The mouse works on the pane of the graph after.
struct ShownView {
    enum class Opening : std::uint8_t { Flat, AsUsual };

    explicit ShownView(Graph graph, const std::string& passes = "", std::size_t position = 0,
                       Opening opening = Opening::Flat);

    /// Waits until the view is drawn.
    void settle() const;
    void seek(std::size_t position);

    /// The node of the input with this name.
    NodeId operator[](std::string_view name) const;
    const ui::Scene& after() const { return *view.scenes()->after; }
    QPoint middleOf(NodeId node, ui::Sides side = ui::Sides::After) const;
    bool sees(NodeId node, ui::Sides side = ui::Sides::After) const;
    /// The fill of a box, read from the screen at a spot that has no text.
    QColor fillOf(NodeId node, ui::Sides side = ui::Sides::After) const;

    void click(NodeId node, Qt::KeyboardModifiers modifiers = {}) const;
    void drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {}) const;
    void press(Qt::Key key);

    trace::Cursor cursor;
    ui::GraphView view;
};

} // namespace fuselens::testing
