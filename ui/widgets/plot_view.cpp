#include "ui/widgets/plot_view.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/wording.h"
#include "ui/theme/theme.h"
#include "ui/widgets/passage.h"

#include <QBuffer>
#include <QFileDialog>
#include <QPdfWriter>
#include <QSvgGenerator>
#include <QToolTip>
#include <qcustomplot.h>

#include <cmath>

namespace fuselens::ui {

namespace {

constexpr QSize savedSize(720, 420);
constexpr int longestCategory = 18;

QString amount(double value, const PlotAxis& axis)
{
    if (axis.unit.isEmpty())
        return QLocale(QLocale::English).toString(value, 'g', axis.integral ? 12 : 4);
    return (value < 0 ? "−" : "") + oneLine(scaled(std::abs(value), axis.unit.toStdString()));
}

template <typename Base> class Ticker : public Base {
public:
    explicit Ticker(PlotAxis axis) : axis_(std::move(axis)) { this->setTickCount(3); }

protected:
    QString getTickLabel(double tick, const QLocale&, QChar, int) override { return amount(tick, axis_); }
    double getTickStep(const QCPRange& range) override
    {
        const double step = Base::getTickStep(range);
        return axis_.integral ? std::max(1.0, std::floor(step)) : step;
    }

private:
    PlotAxis axis_;
};

QColor colourOf(PlotSeries::Role role, std::size_t number)
{
    const theme::Colours& colours = theme::colours();
    switch (role) {
    case PlotSeries::Role::Before:
        return colours.consumed.strong;
    case PlotSeries::Role::After:
        return colours.accent.strong;
    case PlotSeries::Role::Fault:
        return colours.error.strong;
    case PlotSeries::Role::Guide:
        return colours.faintText;
    case PlotSeries::Role::Plain:
        break;
    }
    return colours.series[number % colours.series.size()];
}

bool hasPoints(const Plot& plot)
{
    return std::ranges::any_of(plot.series, [](const PlotSeries& series) { return !series.points.empty(); });
}

} // namespace

class PlotView::Chart : public QCustomPlot {
public:
    explicit Chart(PlotView& view) : QCustomPlot(&view), note(new PassageLabel(4, &view)), view_(view)
    {
        addLayer("marker", layer("main"));
        layer("marker")->setMode(QCPLayer::lmBuffered);
        marker_ = new QCPItemStraightLine(this);
        marker_->setLayer("marker");
        marker_->setVisible(false);
        setAutoAddPlottableToLegend(false);
        setFocusPolicy(Qt::NoFocus);
        legend->setBorderPen(Qt::NoPen);
        legend->setFillOrder(QCPLegend::foColumnsFirst);
        legend->setMargins({12, 0, 6, 0});
        legend->setIconSize(14, 8);
        plotLayout()->insertRow(0);
        plotLayout()->addElement(0, 0, legend);
        plotLayout()->setRowStretchFactor(0, 0.001);
        plotLayout()->setRowSpacing(0);
        axisRect()->setMinimumMargins({6, 6, 14, 4});
    }

    void rebuild()
    {
        clearPlottables();
        const theme::Colours& colours = theme::colours();
        QFont small = view_.font();
        small.setPointSizeF(small.pointSizeF() * 0.85);
        setBackground(colours.panel);
        legend->setBrush(Qt::NoBrush);
        legend->setFont(small);
        legend->setTextColor(colours.mutedText);
        marker_->setPen(QPen(colours.consumed.strong, 1.4));
        styleAxis(*keyAxis(), plot.x, small);
        styleAxis(*valueAxis(), plot.y, small);
        valueAxis()->grid()->setVisible(true);

        const auto bars = std::ranges::count(plot.series, PlotSeries::Shape::Bars, &PlotSeries::shape);
        int bar = 0;
        for (std::size_t number = 0; number < plot.series.size(); ++number) {
            const PlotSeries& series = plot.series[number];
            const QColor colour = colourOf(series.role, number);
            QCPAbstractPlottable* drawn = series.shape == PlotSeries::Shape::Bars
                ? addBars(series, colour, bar++, static_cast<int>(bars))
                : addCurve(series, colour);
            drawn->setName(series.name);
            if (plot.series.size() > 1 && !series.name.isEmpty() && !series.points.empty())
                drawn->addToLegend();
        }
        legend->simplify();
        legend->setVisible(legend->itemCount() > 1);
        // QCustomPlot takes QWIDGETSIZE_MAX for "not set", and an empty legend would then squeeze the chart.
        legend->setMaximumSize(QWIDGETSIZE_MAX / 2, legend->visible() ? QWIDGETSIZE_MAX : 0);
        rescaleAxes();
        pad(*keyAxis(), plot.x);
        pad(*valueAxis(), plot.y);
        if (!plot.categories.isEmpty())
            nameCategories();
        replot(rpQueuedReplot);
    }

    void setMarker(std::optional<double> x)
    {
        marker_->setVisible(x.has_value());
        marker_->point1->setCoords(x.value_or(0), 1);
        marker_->point2->setCoords(x.value_or(0), 2);
        if (isVisible())
            layer("marker")->replot();
    }

    QPointF pixelOf(const PlotPoint& point) const
    {
        const QPointF pixel(keyAxis()->coordToPixel(point.x), valueAxis()->coordToPixel(point.y));
        return keyAxis() == xAxis ? pixel : pixel.transposed();
    }

    void drawOn(QPaintDevice& device)
    {
        QCPPainter painter(&device);
        painter.setMode(QCPPainter::pmVectorized);
        painter.setMode(QCPPainter::pmNoCaching);
        toPainter(&painter, savedSize.width(), savedSize.height());
    }

    Plot plot;
    PassageLabel* note;

protected:
    void mousePressEvent(QMouseEvent* event) override { mouseMoveEvent(event); }

    void mouseMoveEvent(QMouseEvent* event) override
    {
        const PlotPoint* point = (event->buttons() & Qt::LeftButton) != 0 ? nearest(event->position()) : nullptr;
        if (point != nullptr)
            emit view_.pointChosen(PlotPoint(*point));
    }

    bool event(QEvent* event) override
    {
        if (event->type() != QEvent::ToolTip)
            return QCustomPlot::event(event);
        const auto* help = static_cast<QHelpEvent*>(event);
        if (const PlotPoint* point = nearest(help->pos())) {
            const QString x = plot.categories.value(qRound(point->x), plot.x.title + ' ' + amount(point->x, plot.x));
            const QString text = QStringLiteral("%1\n%2: %3").arg(point->label, x, amount(point->y, plot.y));
            QToolTip::showText(help->globalPos(), plainTooltip(text.trimmed()), this);
        }
        return true;
    }

private:
    QCPAxis* keyAxis() const { return plot.categories.isEmpty() ? xAxis : yAxis; }
    QCPAxis* valueAxis() const { return plot.categories.isEmpty() ? yAxis : xAxis; }

    static void styleAxis(QCPAxis& axis, const PlotAxis& wanted, const QFont& font)
    {
        const theme::Colours& colours = theme::colours();
        axis.setRangeReversed(false);
        axis.setScaleType(wanted.logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
        if (wanted.logarithmic)
            axis.setTicker(QSharedPointer<Ticker<QCPAxisTickerLog>>::create(wanted));
        else
            axis.setTicker(QSharedPointer<Ticker<QCPAxisTicker>>::create(wanted));
        axis.setLabel(axis.orientation() == Qt::Horizontal || wanted.unit.isEmpty() ? wanted.title : QString());
        axis.setLabelFont(font);
        axis.setLabelColor(colours.mutedText);
        axis.setLabelPadding(axis.orientation() == Qt::Horizontal ? 1 : 5);
        axis.setPadding(4);
        axis.setTickLabelFont(font);
        axis.setTickLabelColor(colours.mutedText);
        axis.setBasePen(QPen(colours.boxBorder));
        axis.setTickPen(QPen(colours.boxBorder));
        axis.setTickLength(0, 3);
        axis.setSubTicks(false);
        axis.grid()->setVisible(false);
        axis.grid()->setPen(QPen(theme::mix(colours.border, colours.panel, 0.5)));
        axis.grid()->setZeroLinePen(Qt::NoPen);
        axis.setRange(wanted.logarithmic ? 1 : 0, 2);
    }

    static void pad(QCPAxis& axis, const PlotAxis& wanted)
    {
        if (wanted.fromZero && !wanted.logarithmic)
            axis.setRange(0, std::max(axis.range().upper * 1.08, wanted.integral ? 1.0 : 0.0));
        else
            axis.scaleRange(1.08);
    }

    void nameCategories()
    {
        auto ticker = QSharedPointer<QCPAxisTickerText>::create();
        for (int index = 0; index < plot.categories.size(); ++index) {
            const QString& name = plot.categories[index];
            ticker->addTick(index, name.size() > longestCategory ? name.left(longestCategory - 1) + "…" : name);
        }
        yAxis->setTicker(ticker);
        yAxis->setLabel({});
        yAxis->setRange(-0.6, static_cast<double>(plot.categories.size()) - 0.4);
        yAxis->setRangeReversed(true);
    }

    QCPAbstractPlottable* addBars(const PlotSeries& series, const QColor& colour, int place, int places)
    {
        const double gap =
            series.points.size() > 1 && plot.categories.isEmpty() ? series.points[1].x - series.points[0].x : 1;
        const double width = 0.84 * gap / places;
        auto* bars = new QCPBars(keyAxis(), valueAxis());
        bars->setWidth(width);
        bars->setPen(Qt::NoPen);
        bars->setBrush(colour);
        for (const PlotPoint& point : series.points)
            bars->addData(point.x + (place - (places - 1) / 2.0) * width, point.y);
        return bars;
    }

    QCPAbstractPlottable* addCurve(const PlotSeries& series, const QColor& colour)
    {
        QVector<double> keys, values;
        for (const PlotPoint& point : series.points) {
            keys << point.x;
            values << point.y;
        }
        QCPGraph* graph = addGraph(keyAxis(), valueAxis());
        graph->setData(keys, values);
        const bool dashed = series.role == PlotSeries::Role::Before || series.role == PlotSeries::Role::Guide;
        // Qt strokes a line that is wider than a pixel many times more slowly.
        graph->setPen(QPen(colour, series.points.size() > 1000 ? 1 : 1.7, dashed ? Qt::DashLine : Qt::SolidLine));
        if (series.shape == PlotSeries::Shape::Dots || series.points.size() == 1) {
            graph->setLineStyle(QCPGraph::lsNone);
            graph->setScatterStyle(QCPScatterStyle(series.role == PlotSeries::Role::Before ? QCPScatterStyle::ssCircle
                                                                                           : QCPScatterStyle::ssDisc,
                                                   colour, 6));
        } else if (series.shape == PlotSeries::Shape::Stairs) {
            graph->setLineStyle(QCPGraph::lsStepLeft);
        }
        return graph;
    }

    /// Along x, unless the chart is all dots.
    const PlotPoint* nearest(QPointF pixel) const
    {
        const bool scattered = std::ranges::all_of(plot.series, [](const PlotSeries& series) {
            return series.shape == PlotSeries::Shape::Dots || series.role == PlotSeries::Role::Guide;
        });
        const double across = scattered ? 1 : 1e-4;
        const PlotPoint* best = nullptr;
        double least = std::numeric_limits<double>::infinity();
        for (const PlotSeries& series : plot.series) {
            for (const PlotPoint& point : series.points) {
                const QPointF offset =
                    keyAxis() == xAxis ? pixelOf(point) - pixel : (pixelOf(point) - pixel).transposed();
                const double distance = std::hypot(offset.x(), offset.y() * across);
                if (distance < least && series.role != PlotSeries::Role::Guide) {
                    least = distance;
                    best = &point;
                }
            }
        }
        return best;
    }

    PlotView& view_;
    QCPItemStraightLine* marker_ = nullptr;
};

PlotView::PlotView(QWidget* parent) : QWidget(parent), chart_(new Chart(*this))
{
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(chart_, 1);
    auto* inset = new QHBoxLayout;
    inset->setContentsMargins(10, 0, 10, 4);
    inset->addWidget(chart_->note, 1, Qt::AlignTop);
    layout->addLayout(inset);
    setPlot({});
}

PlotView::~PlotView() = default;

void PlotView::setPlot(Plot plot)
{
    chart_->note->setPassage({{plot.note, Ink::Muted}});
    chart_->note->setVisible(!plot.note.isEmpty());
    chart_->setVisible(hasPoints(plot));
    chart_->plot = std::move(plot);
    chart_->rebuild();
}

const Plot& PlotView::plot() const
{
    return chart_->plot;
}

void PlotView::setMarker(std::optional<double> x)
{
    chart_->setMarker(x);
}

QWidget* PlotView::surface() const
{
    return chart_;
}

QPoint PlotView::pixelOf(const PlotPoint& point) const
{
    return chart_->pixelOf(point).toPoint();
}

void PlotView::save(const QString& path)
{
    QBuffer bytes;
    bytes.open(QIODevice::WriteOnly);
    const QString extension = QFileInfo(path).suffix().toLower();
    if (extension == "csv") {
        bytes.write(toCsv(plot()).toUtf8());
    } else if (extension == "png") {
        chart_->toPixmap(savedSize.width(), savedSize.height(), 2).save(&bytes, "PNG");
    } else if (extension == "svg") {
        QSvgGenerator svg;
        svg.setOutputDevice(&bytes);
        svg.setResolution(logicalDpiX());
        svg.setSize(savedSize);
        svg.setViewBox(QRect({}, savedSize));
        chart_->drawOn(svg);
    } else if (extension == "pdf") {
        QPdfWriter pdf(&bytes);
        pdf.setResolution(logicalDpiX());
        pdf.setPageSize(QPageSize(QSizeF(savedSize) / logicalDpiX(), QPageSize::Inch, {}, QPageSize::ExactMatch));
        pdf.setPageMargins({});
        chart_->drawOn(pdf);
    } else {
        throw Error({path.toStdString()}, "a chart is saved as .png, .svg, .pdf or .csv");
    }
    writeFile(path.toStdString(), {bytes.data().constData(), static_cast<std::size_t>(bytes.size())});
}

void PlotView::saveAs()
{
    QString filter;
    QString path = QFileDialog::getSaveFileName(
        this, tr("Save the chart"), "chart",
        tr("PNG image (*.png);;SVG image (*.svg);;PDF document (*.pdf);;CSV table (*.csv)"), &filter);
    if (path.isEmpty())
        return;
    if (QFileInfo(path).suffix().isEmpty())
        path += filter.section('*', 1).chopped(1);
    try {
        save(path);
    } catch (const Error& error) {
        emit saveFailed(QString::fromUtf8(error.what()));
    }
}

void PlotView::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange)
        chart_->rebuild();
}

void PlotView::contextMenuEvent(QContextMenuEvent* event)
{
    QMenu menu;
    menu.addAction(tr("Save as image or CSV…"), this, &PlotView::saveAs);
    menu.addAction(tr("Copy the image"), [this] {
        QApplication::clipboard()->setPixmap(chart_->toPixmap(savedSize.width(), savedSize.height(), 2));
    });
    menu.addAction(tr("Copy the figures"), [this] { QApplication::clipboard()->setText(toCsv(plot())); });
    menu.exec(event->globalPos());
}

} // namespace fuselens::ui
