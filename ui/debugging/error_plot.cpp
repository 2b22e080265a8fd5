#include "ui/debugging/error_plot.h"

#include "core/base/wording.h"
#include "core/diagnosis/bisect.h"
#include "ui/widgets/passage.h"

#include <QObject>

#include <cmath>

namespace fuselens::ui {

namespace {

// A logarithmic axis has no place for 0 or infinity.
constexpr double leastShown = 1e-9;
constexpr double mostShown = 1e9;

Plot plotErrors(const trace::Cursor& cursor, NodeId, const Progress& progress)
{
    using Shape = PlotSeries::Shape;
    using Role = PlotSeries::Role;
    PlotSeries total{QObject::tr("in all"), Shape::Line, Role::Plain};
    PlotSeries same{QObject::tr("sound"), Shape::Dots, Role::Guide};
    PlotSeries different{QObject::tr("bad"), Shape::Dots, Role::Fault};
    std::vector<std::string> unchecked;
    for (const trace::StageError& error : errorsByStage(cursor.sharedTrace(), progress)) {
        const trace::StageRun& run = cursor.trace().runs()[error.run];
        const auto pointOf = [&](const eval::Comparison& comparison) {
            const double difference = std::isnan(comparison.maxDifference) ? mostShown : comparison.maxDifference;
            return PlotPoint{static_cast<double>(run.end), std::clamp(difference, leastShown, mostShown),
                             oneLine(run.stage.name + ": " + toString(comparison)), run.end};
        };
        if (error.againstInput.checked())
            total.points.push_back(pointOf(error.againstInput));
        if (error.againstPrevious.checked())
            (error.againstPrevious.different() ? different : same).points.push_back(pointOf(error.againstPrevious));
        else
            unchecked.push_back(run.stage.name);
    }
    Plot plot{.x = {.title = QObject::tr("Step"), .integral = true, .fromZero = true},
              .y = {.title = QObject::tr("Error"), .logarithmic = true}};
    for (PlotSeries* series : {&total, &same, &different}) {
        if (!series->points.empty())
            plot.series.push_back(std::move(*series));
    }
    if (!unchecked.empty())
        plot.note = QObject::tr("Not checked: %1.").arg(oneLine(listed(unchecked, 4)));
    else
        plot.note =
            plot.series.empty() ? QObject::tr("No pass changes the graph.") : QObject::tr("Zero is drawn at 1e-9.");
    return plot;
}

} // namespace

PlotKind errorPlot()
{
    return {QObject::tr("Error by step"), PlotKind::Scope::Trace, plotErrors};
}

} // namespace fuselens::ui
