#pragma once

#include "ui/widgets/plot.h"

#include <QWidget>

namespace fuselens::ui {

/// Draws a Plot with QCustomPlot, in the theme's colours. Its context menu saves it as an image or as CSV.
class PlotView : public QWidget {
    Q_OBJECT

public:
    explicit PlotView(QWidget* parent = nullptr);
    ~PlotView() override;

    void setPlot(Plot plot);
    const Plot& plot() const;
    /// A line across the chart at this x.
    void setMarker(std::optional<double> x);

    /// The extension decides: .csv, .pdf, .svg or .png. Throws Error.
    void save(const QString& path);
    /// Asks where to.
    void saveAs();

    /// The widget that takes the mouse, and where a point is in it.
    QWidget* surface() const;
    QPoint pixelOf(const PlotPoint& point) const;

    QSize sizeHint() const override { return {260, 190}; }

signals:
    /// The point nearest to a click or a drag.
    void pointChosen(const fuselens::ui::PlotPoint& point);
    void saveFailed(const QString& message);

protected:
    void changeEvent(QEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    class Chart;
    Chart* chart_;
};

} // namespace fuselens::ui
