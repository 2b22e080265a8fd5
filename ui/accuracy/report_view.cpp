#include "ui/accuracy/report_view.h"

#include "ui/accuracy/pictures.h"
#include "ui/widgets/passage.h"
#include "ui/widgets/plot_view.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QHeaderView>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QTreeWidget>

namespace fuselens::ui {

namespace {

enum Column : std::uint8_t { Name, Share, Outputs, Why, Keep };

QString decibels(double figure)
{
    return QString::fromStdString(accuracy::decibelText(figure));
}

QTreeWidgetItem* rowOf(const accuracy::Layer& layer)
{
    auto* row = new QTreeWidgetItem({oneLine(layer.name), QString::number(layer.share * 100, 'f', 0) + "%",
                                     (layer.isMeasured ? "" : "~") + decibels(accuracy::decibelsOf(layer.cost)),
                                     layer.causes.empty() ? QString() : oneLine(nameOf(layer.causes.front().kind))});
    row->setToolTip(Name, plainTooltip(row->text(Name)));
    for (const Column column : {Share, Outputs})
        row->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    row->setCheckState(Keep, Qt::Unchecked);
    row->setToolTip(Keep, ReportView::tr("Keep this layer in f32"));
    return row;
}

} // namespace

ReportView::ReportView(QWidget* parent)
    : QWidget(parent), table_(new QTreeWidget), curve_(new PlotView), histogram_(new PlotView), tensors_(new QComboBox),
      zoom_(new QCheckBox(tr("Zoom in"))), causes_(new PassageLabel(2))
{
    table_->setAccessibleName(tr("Layers"));
    table_->setHeaderLabels({tr("Layer"), tr("Share"), tr("Outputs"), tr("Why"), tr("Keep in f32")});
    table_->headerItem()->setToolTip(Share, tr("Of the noise that the layers put into the outputs"));
    table_->headerItem()->setToolTip(Outputs, tr("Their SQNR if only this layer were lossy. ~ marks an estimate."));
    table_->setRootIsDecorated(false);
    table_->setUniformRowHeights(true);
    table_->setAllColumnsShowFocus(true);
    table_->setTextElideMode(Qt::ElideLeft);
    table_->setFrameShape(QFrame::NoFrame);
    table_->header()->setStretchLastSection(false);
    table_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    table_->header()->setSectionResizeMode(Name, QHeaderView::Stretch);
    table_->setContextMenuPolicy(Qt::ActionsContextMenu);
    table_
        ->addAction(tr("Keep this layer in f32"), Qt::Key_K, this,
                    [this] {
                        if (QTreeWidgetItem* row = table_->currentItem())
                            row->setCheckState(Keep,
                                               row->checkState(Keep) == Qt::Checked ? Qt::Unchecked : Qt::Checked);
                    })
        ->setShortcutContext(Qt::WidgetShortcut);
    curve_->setAccessibleName(tr("SQNR along the model"));
    histogram_->setAccessibleName(tr("Histogram"));

    auto* splitter = new QSplitter;
    splitter->addWidget(table_);
    splitter->addWidget(curve_);
    splitter->addWidget(histogramPane());
    table_->setMinimumWidth(46 * fontMetrics().averageCharWidth());
    splitter->setSizes({440, 270, 320});
    auto* inset = new QHBoxLayout;
    inset->setContentsMargins(10, 0, 10, 2);
    inset->addWidget(causes_);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    layout->addLayout(inset);
    layout->addWidget(splitter, 1);

    connect(table_, &QTreeWidget::currentItemChanged, this, &ReportView::showCurrent);
    connect(table_, &QTreeWidget::itemChanged, this, &ReportView::keep);
    connect(table_, &QTreeWidget::itemClicked, this, [this] {
        if (const accuracy::Layer* layer = currentLayer())
            emit layerChosen(*layer);
    });
    connect(curve_, &PlotView::pointChosen, this, [this](const PlotPoint& point) {
        showLayerOf(point.node);
        if (const accuracy::Layer* layer = currentLayer())
            emit layerChosen(*layer);
    });
}

QWidget* ReportView::histogramPane()
{
    tensors_->setAccessibleName(tr("Tensor"));
    zoom_->setToolTip(tr("Leave out the farthest tenth of the elements"));
    connect(tensors_, &QComboBox::activated, this, &ReportView::showHistogram);
    connect(zoom_, &QCheckBox::toggled, this, &ReportView::showHistogram);
    auto* choices = new QHBoxLayout;
    choices->setContentsMargins(10, 0, 10, 0);
    choices->setSpacing(10);
    choices->addWidget(tensors_, 1);
    choices->addWidget(zoom_);
    auto* pane = new QWidget;
    auto* layout = new QVBoxLayout(pane);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(choices);
    layout->addWidget(histogram_, 1);
    return pane;
}

void ReportView::setReport(std::shared_ptr<const accuracy::Report> report)
{
    const QScopedValueRollback following(following_, true);
    report_ = nullptr;
    table_->clear();
    report_ = std::move(report);
    if (!report_)
        return;
    QList<QTreeWidgetItem*> rows;
    std::ranges::transform(report_->layers, std::back_inserter(rows), rowOf);
    table_->addTopLevelItems(rows);
    curve_->setPlot(depthPlot(*report_));
    table_->setCurrentItem(rows.value(0));
}

void ReportView::showLayerOf(NodeId node)
{
    const QScopedValueRollback following(following_, true);
    for (int place = 0; place < table_->topLevelItemCount(); ++place) {
        const accuracy::Layer& layer = report_->layers[place];
        if (layer.node == node || std::ranges::count(layer.after, node) + std::ranges::count(layer.before, node) > 0) {
            table_->setCurrentItem(table_->topLevelItem(place));
            return;
        }
    }
}

const accuracy::Layer* ReportView::currentLayer() const
{
    const int place = table_->indexOfTopLevelItem(table_->currentItem());
    return report_ && place >= 0 ? &report_->layers[place] : nullptr;
}

void ReportView::showCurrent()
{
    const accuracy::Layer* layer = currentLayer();
    tensors_->clear();
    if (layer == nullptr)
        return;
    Passage passage{{oneLine(layer->name), Ink::Text, true}};
    for (const accuracy::Cause& cause : layer->causes)
        append(passage, "  ", {oneLine(cause.message)});
    if (layer->own.overflows == 0)
        append(passage, "  ",
               {tr("On exact operands its result is: %1.").arg(decibels(layer->own.sqnr())), Ink::Muted});
    causes_->setPassage(std::move(passage));

    const std::array titles{tr("Weight"), tr("Input"), tr("Result")};
    for (const accuracy::Distribution& distribution : layer->distributions) {
        tensors_->addItem(titles.at(static_cast<std::size_t>(distribution.of)));
        if (layer->causes.empty() || layer->causes.front().in == distribution.of)
            tensors_->setCurrentIndex(tensors_->count() - 1);
    }
    showHistogram();
    curve_->setMarker(static_cast<double>(layer->depth + 1));
    if (!following_)
        emit layerChosen(*layer);
}

void ReportView::showHistogram()
{
    const accuracy::Layer* layer = currentLayer();
    const int chosen = tensors_->currentIndex();
    histogram_->setPlot(
        layer != nullptr && chosen >= 0 ? histogramPlot(layer->distributions[chosen], zoom_->isChecked()) : Plot());
}

void ReportView::keep(QTreeWidgetItem* row)
{
    if (following_)
        return;
    if (row->checkState(Keep) == Qt::Checked) {
        const QScopedValueRollback following(following_, true);
        for (const std::size_t place :
             withReaders(*report_, {static_cast<std::size_t>(table_->indexOfTopLevelItem(row))}))
            table_->topLevelItem(static_cast<int>(place))->setCheckState(Keep, Qt::Checked);
    }
    emit keptChanged();
}

std::vector<std::size_t> ReportView::kept() const
{
    std::vector<std::size_t> places;
    for (int place = 0; place < table_->topLevelItemCount(); ++place) {
        if (table_->topLevelItem(place)->checkState(Keep) == Qt::Checked)
            places.push_back(place);
    }
    return places;
}

} // namespace fuselens::ui
