#pragma once

#include "core/diagnosis/accuracy.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QTreeWidget;
class QTreeWidgetItem;

namespace fuselens::ui {

class PassageLabel;
class PlotView;

/// An accuracy report's layers by cost, its curve, and the histograms and causes of the current layer.
class ReportView : public QWidget {
    Q_OBJECT

public:
    explicit ReportView(QWidget* parent = nullptr);

    /// The first layer becomes the current one, and none is kept.
    void setReport(std::shared_ptr<const accuracy::Report> report);
    /// Makes the layer that has this node of either graph the current one, without a signal.
    void showLayerOf(NodeId node);
    /// The layers that are ticked to stay in f32, by their places in the report.
    std::vector<std::size_t> kept() const;

signals:
    void layerChosen(const fuselens::accuracy::Layer& layer);
    void keptChanged();

private:
    QWidget* histogramPane();
    const accuracy::Layer* currentLayer() const;
    void showCurrent();
    void showHistogram();
    void keep(QTreeWidgetItem* row);

    std::shared_ptr<const accuracy::Report> report_;
    QTreeWidget* table_;
    PlotView *curve_, *histogram_;
    QComboBox* tensors_;
    QCheckBox* zoom_;
    PassageLabel* causes_;
    bool following_ = false;
};

} // namespace fuselens::ui
