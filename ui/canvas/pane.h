#pragma once

#include "ui/canvas/transition.h"
#include "ui/scene/scene_painter.h"

#include <QWidget>

namespace fuselens::ui {

class Viewpoint;

/// Shows one scene through a shared Viewpoint, and turns the mouse's doings into requests.
class Pane : public QWidget {
    Q_OBJECT

public:
    Pane(Viewpoint& viewpoint, ScenePainter& painter, QWidget* parent);

    /// `shift` moves the scene so that it lines up with that of the other pane.
    void setScene(std::shared_ptr<const Scene> scene, QPointF shift = {});
    const Scene* scene() const { return scene_.get(); }
    void setHeading(const QString& heading);
    void setOverlay(Overlay overlay);
    void setPills(ValuePills::Side pills);
    void setShowsLegend(bool shows);
    void setConnectable(bool connectable) { connectable_ = connectable; }
    Transition& transition() { return transition_; }

    /// From the scene to this widget.
    QTransform transform() const;
    /// In the scene. One more operand port than the node has operands is the spare.
    QPointF resultPort(NodeId node, std::size_t result) const;
    QPointF operandPort(Use use) const;

signals:
    /// With no key, on the background.
    void clicked(fuselens::layout::BoxKey key, bool extending);
    void doubleClicked(fuselens::layout::BoxKey key);
    void bandDrawn(const std::vector<fuselens::layout::BoxKey>& keys);
    void stubClicked(fuselens::layout::BoxKey key, bool leaving, QPoint globalPosition);
    void connectRequested(fuselens::ValueId value, fuselens::Use use);
    void menuRequested(fuselens::layout::BoxKey key, QPoint globalPosition);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void showEvent(QShowEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    enum class Drag : std::uint8_t { None, Undecided, Pan, Band, Wire };

    struct Hit {
        enum class Part : std::uint8_t { Box, StubIn, StubOut, Result };

        BoxKey key{};
        Part part = Part::Box;
        std::size_t result = 0;
    };

    QPointF toScene(QPointF position) const { return transform().inverted().map(position); }
    Hit hitAt(QPointF position) const;
    /// The operand that a wire dropped here would feed.
    std::optional<Use> dropAt(QPointF position) const;
    void showTooltip(const QHelpEvent& event);
    void paintGesture(QPainter& painter);

    Viewpoint& viewpoint_;
    ScenePainter& painter_;
    std::shared_ptr<const Scene> scene_;
    QPointF shift_;
    QString heading_;
    Overlay overlay_;
    ValuePills::Side pills_;
    Transition transition_;
    bool showsLegend_ = false, connectable_ = false;

    Drag drag_ = Drag::None;
    Hit pressed_;
    BoxKey hovered_;
    QPointF pressPosition_, pointer_;
};

} // namespace fuselens::ui
