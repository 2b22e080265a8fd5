#include "ui/accuracy/pictures.h"

#include "ui/widgets/passage.h"

#include <QObject>

#include <algorithm>
#include <cmath>

namespace fuselens::ui {

namespace {

using accuracy::Range;
using Role = PlotSeries::Role;
using Shape = PlotSeries::Shape;

constexpr int bins = 41;
/// Where an empty bin is drawn, since the scale is logarithmic.
constexpr double noElements = 0.5;

std::vector<float> finiteOf(std::vector<float> elements)
{
    std::erase_if(elements, [](float element) { return !std::isfinite(element); });
    return elements;
}

Range spanOf(const accuracy::Distribution& distribution, bool zoomed)
{
    std::vector<float> elements = finiteOf(distribution.before);
    if (!zoomed)
        std::ranges::copy(finiteOf(distribution.after), std::back_inserter(elements));
    std::ranges::sort(elements);
    const std::size_t tail = zoomed ? elements.size() / 20 : 0;
    const Range span = elements.empty() ? Range() : Range{elements[tail], elements[elements.size() - 1 - tail]};
    return span.least < span.greatest
        ? span
        : Range{span.least - 0.5 - std::abs(span.least), span.least + 0.5 + std::abs(span.least)};
}

PlotSeries outlineOf(const QString& name, Role role, const std::vector<float>& elements, Range span)
{
    const double width = (span.greatest - span.least) / bins;
    std::vector<double> counts(bins);
    for (const float element : elements) {
        if (element >= span.least && element <= span.greatest)
            ++counts[std::min(static_cast<int>((element - span.least) / width), bins - 1)];
    }
    PlotSeries series{name, Shape::Stairs, role, {{span.least - width, noElements}}};
    for (int bin = 0; bin <= bins; ++bin)
        series.points.push_back(
            {span.least + bin * width, bin < bins ? std::max(counts[bin], noElements) : noElements});
    return series;
}

} // namespace

Plot depthPlot(const accuracy::Report& report)
{
    std::vector<const accuracy::Layer*> layers(report.layers.size());
    for (const accuracy::Layer& layer : report.layers)
        layers[layer.depth] = &layer;
    PlotSeries total{QObject::tr("Result"), Shape::Line, Role::After};
    PlotSeries alone{QObject::tr("Outputs"), Shape::Dots, Role::Before};
    PlotSeries broken{QObject::tr("NaN, inf"), Shape::Dots, Role::Fault};
    for (const accuracy::Layer* layer : layers) {
        const auto add = [&](PlotSeries& series, double decibels) {
            if (std::isfinite(decibels))
                series.points.push_back(
                    {static_cast<double>(layer->depth + 1), decibels, oneLine(layer->name), {}, layer->node});
        };
        add(total, layer->total.sqnr());
        add(alone, accuracy::decibelsOf(layer->cost));
        if (layer->total.overflows > 0)
            add(broken, 0);
    }
    return {.x = {.title = QObject::tr("Layer"), .integral = true},
            .y = {.title = QObject::tr("SQNR, dB")},
            .series = {total, alone, broken}};
}

Plot histogramPlot(const accuracy::Distribution& distribution, bool zoomed)
{
    const Range span = spanOf(distribution, zoomed);
    Plot plot{.x = {.title = oneLine(distribution.name)}, .y = {.title = QObject::tr("Sampled"), .logarithmic = true}};
    if (!distribution.after.empty())
        plot.series.push_back(outlineOf(QObject::tr("After"), Role::After, distribution.after, span));
    plot.series.push_back(outlineOf(QObject::tr("Before"), Role::Before, distribution.before, span));
    if (!distribution.range)
        return plot;
    // An end that is far off, as a narrow float's mostly is, would squeeze the elements into one line.
    const double reach = (span.greatest - span.least) * (zoomed ? 0.1 : 1.5);
    QString name = QObject::tr("Range");
    for (const double end : {distribution.range->least, distribution.range->greatest}) {
        if (end >= span.least - reach && end <= span.greatest + reach)
            plot.series.push_back({std::exchange(name, {}),
                                   Shape::Line,
                                   Role::Fault,
                                   {{end, noElements}, {end, static_cast<double>(distribution.before.size())}}});
    }
    if (!name.isEmpty())
        plot.x.title += QObject::tr(", in a range of %1 to %2")
                            .arg(distribution.range->least, 0, 'g', 5)
                            .arg(distribution.range->greatest, 0, 'g', 5);
    return plot;
}

Colouring colouringByLoss(const accuracy::Report& report)
{
    auto grades = std::make_shared<std::unordered_map<NodeId, int>>();
    for (const accuracy::Layer& layer : report.layers) {
        const double decibels = accuracy::decibelsOf(layer.cost);
        const auto grade =
            std::ranges::count_if(std::array{60.0, 40.0, 25.0, 10.0}, [&](double limit) { return decibels < limit; });
        for (const std::vector<NodeId>* nodes : {&layer.after, &layer.before}) {
            for (const NodeId node : *nodes) {
                if (layer.cost > 0)
                    grades->emplace(node, static_cast<int>(grade));
            }
        }
    }
    return {QObject::tr("Outputs, if only this layer is lossy"),
            {"60 dB or more", "40 to 60 dB", "25 to 40 dB", "10 to 25 dB", QObject::tr("less, or not finite")},
            Colouring::Scale::Heat,
            [grades](const Scene&, NodeId node) {
                const auto found = grades->find(node);
                return found != grades->end() ? found->second : Colouring::none;
            }};
}

} // namespace fuselens::ui
