#include "ui/values/reading.h"

#include "core/eval/interpreter.h"
#include "core/ops/array/complex.h"
#include "core/ops/cells.h"
#include "ui/widgets/passage.h"

#include <QObject>

namespace fuselens::ui {

namespace {

/// Each costs a run of the graph, or at least a copy of its cells.
constexpr std::size_t mostReadings = 16;

Plot histogramPlot(const std::vector<double>& cells)
{
    constexpr std::size_t bins = 40;
    const eval::Histogram histogram = eval::histogramOf(cells, bins);
    PlotSeries bars{.name = QObject::tr("elements"), .shape = PlotSeries::Shape::Bars};
    for (std::size_t i = 0; i < histogram.counts.size(); ++i) {
        const double start = histogram.start + histogram.width * static_cast<double>(i);
        bars.points.push_back({start + histogram.width / 2, histogram.counts[i],
                               QObject::tr("%1 to %2").arg(start, 0, 'g', 4).arg(start + histogram.width, 0, 'g', 4)});
    }
    Plot plot{.y = {.title = QObject::tr("elements"), .integral = true, .fromZero = true}};
    if (bars.points.empty())
        plot.note = QObject::tr("No element is finite.");
    else
        plot.series.push_back(std::move(bars));
    return plot;
}

void collect(const QString& name, const Attribute& content, std::vector<Reading>& readings)
{
    for (std::size_t i = 0; i < content.items().size(); ++i)
        collect(QString("%1[%2]").arg(name).arg(i), content.items()[i].value, readings);
    const Tensor* tensor = content.asTensor();
    if (readings.size() == mostReadings || (tensor == nullptr && !content.asNumber()))
        return;
    if (tensor != nullptr && ops::isComplex(tensor->dtype())) {
        const ops::Context evaluation = ops::plainEvaluation();
        const ops::Array whole = ops::Array::from(*tensor);
        collect(name + ".real", Attribute::tensor(ops::realPart(whole).toTensor()), readings);
        collect(name + ".imag", Attribute::tensor(ops::imaginaryPart(whole).toTensor()), readings);
        return;
    }
    Reading& reading = readings.emplace_back(Reading{name});
    reading.type = tensor != nullptr
        ? tensor->type()
        : Type::scalar(content.kind() == Attribute::Kind::Bool ? DType::Bool
                                                               : (content.asInt() ? DType::I64 : DType::F64));
    reading.shape = tensor != nullptr ? tensor->shape() : Tensor::Extents();
    reading.cells = std::make_shared<const std::vector<double>>(tensor != nullptr ? ops::cellsOf(*tensor)
                                                                                  : std::vector{*content.asNumber()});
    reading.statistics = eval::statisticsOf(*reading.cells);
    reading.histogram = histogramPlot(*reading.cells);
}

} // namespace

std::vector<Reading> readNode(const Graph& graph, NodeId id, const eval::Inputs& inputs, const Progress& progress)
{
    const Node& node = graph.node(id);
    std::vector<Reading> readings;
    if (id == graph.output()) {
        const std::vector<Attribute> outputs = eval::evaluate(graph, inputs, progress);
        for (std::size_t i = 0; i < outputs.size(); ++i)
            collect(QObject::tr("output %1").arg(i), outputs[i], readings);
        return readings;
    }
    for (const ValueId value : node.kind == NodeKind::Output ? node.operands : node.results) {
        const bool isWanted = graph.useCount(value) > 0 || readings.empty();
        if (isWanted && readings.size() < mostReadings)
            collect(oneLine(graph.value(value).name), eval::evaluateValue(graph, value, inputs, progress), readings);
    }
    return readings;
}

} // namespace fuselens::ui
