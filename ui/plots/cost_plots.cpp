#include "ui/plots/cost_plots.h"

#include "core/base/wording.h"
#include "core/ir/names.h"
#include "core/ops/call.h"
#include "ui/widgets/passage.h"

#include <algorithm>
#include <map>

namespace fuselens::ui {

namespace {

using Role = PlotSeries::Role;
using Shape = PlotSeries::Shape;

constexpr std::size_t mostOperatorKinds = 8;
/// The roofline's machine is a round one, for telling kernels that wait on memory from those that do not.
constexpr double peakFlops = 20e12, peakBandwidth = 1e12;

QString tr(const char* text)
{
    return QObject::tr(text);
}

QString lowerBoundNote(std::int64_t uncounted)
{
    return tr("A lower bound: the size of %1 is not known.")
        .arg(oneLine(counted(static_cast<std::size_t>(uncounted), "node")));
}

/// `needsShapes` says whether unknown extents leave the figure short.
PlotKind byStep(const QString& title, const PlotAxis& y, double (*figure)(const trace::Verdict&), bool needsShapes)
{
    const auto make = [=](const trace::Cursor& cursor, NodeId, const Progress&) {
        const trace::Trace& trace = cursor.trace();
        if (trace.stepCount() == 0)
            return Plot{.note = tr("There are no Steps yet.")};
        PlotSeries line{y.title}, faults{tr("New lint error"), Shape::Dots, Role::Fault};
        for (std::size_t position = 0; position <= trace.stepCount(); ++position) {
            const trace::Verdict& verdict = trace.verdict(position);
            line.points.push_back({static_cast<double>(position), figure(verdict),
                                   position == 0 ? tr("The input") : oneLine(trace.step(position - 1).title),
                                   position});
            if (!verdict.introduced.empty())
                faults.points.push_back(line.points.back());
        }
        const std::int64_t uncounted = needsShapes ? trace.verdict(0).cost.uncounted : 0;
        if (uncounted > 0 && std::ranges::all_of(line.points, [](const PlotPoint& point) { return point.y == 0; }))
            return Plot{.note = tr("This needs the shapes of the inputs, which the file does not give.")};
        return Plot{.x = {.title = tr("Step"), .integral = true},
                    .y = y,
                    .series = {std::move(line), std::move(faults)},
                    .note = uncounted > 0 ? lowerBoundNote(uncounted) : QString()};
    };
    return {title, PlotKind::Scope::Trace, make};
}

struct Side {
    const trace::State& state;
    std::size_t position;
    Role role;

    QString name() const { return position == 0 ? tr("Input") : tr("Step %1").arg(position); }
};

/// The graphs that a chart compares: the input and the one on screen, or at the input, the last one.
std::vector<Side> sidesAt(const trace::Cursor& cursor)
{
    const trace::Trace& trace = cursor.trace();
    if (trace.stepCount() == 0)
        return {{trace.input(), 0, Role::After}};
    if (cursor.position() == 0)
        return {{trace.input(), 0, Role::Before}, {trace.output(), trace.stepCount(), Role::After}};
    return {{trace.input(), 0, Role::Before}, {cursor.after(), cursor.position(), Role::After}};
}

Plot liveMemoryPlot(const trace::Cursor& cursor, NodeId, const Progress& progress)
{
    Plot plot{.x = {.title = tr("Percent of the schedule")}, .y = {.title = tr("Live memory"), .unit = "B"}};
    QStringList peaks;
    bool complete = true, any = false;
    for (const Side& side : sidesAt(cursor)) {
        progress.check();
        const analysis::LiveMemory memory = analysis::liveMemory(side.state.graph, side.state.types);
        PlotSeries series{side.name(), Shape::Stairs, side.role};
        for (std::size_t index = 0; index < memory.schedule.size(); ++index) {
            const NodeId node = memory.schedule[index];
            if (side.state.graph.node(node).kind == NodeKind::Call)
                series.points.push_back({static_cast<double>(series.points.size()), memory.bytes[index],
                                         oneLine(nameOf(side.state.graph, node)), side.position, node});
        }
        // Fusion shortens the schedule, so both are stretched to one length.
        for (PlotPoint& point : series.points)
            point.x *= 100 / std::max(static_cast<double>(series.points.size()) - 1, 1.0);
        plot.series.push_back(std::move(series));
        peaks << oneLine(scaled(memory.peak, "B"));
        complete = complete && memory.complete;
        any = any || memory.peak > 0;
    }
    if (!any)
        return {.note = tr("This needs the shapes of the inputs, which the file does not give.")};
    plot.note = (complete ? tr("Peak %1") : tr("Peak at least %1")).arg(peaks.join(" → "));
    return plot;
}

Plot operatorCountPlot(const trace::Cursor& cursor, NodeId, const Progress& progress)
{
    struct Tally {
        std::string name;
        std::array<double, 2> count{};
        std::array<NodeId, 2> first{};
    };
    const std::vector<Side> sides = sidesAt(cursor);
    std::map<std::string, Tally> byName;
    for (std::size_t side = 0; side < sides.size(); ++side) {
        const Graph& graph = sides[side].state.graph;
        for (const NodeId node : graph.nodes()) {
            progress.check();
            if (graph.node(node).kind != NodeKind::Call)
                continue;
            const std::string name = ops::operatorName(graph, node);
            Tally& tally = byName.try_emplace(name, Tally{name}).first->second;
            if (tally.count[side]++ == 0)
                tally.first[side] = node;
        }
    }
    std::vector<Tally> tallies;
    for (auto& [name, tally] : byName)
        tallies.push_back(std::move(tally));
    std::ranges::stable_sort(tallies, std::greater(),
                             [](const Tally& each) { return std::max(each.count[0], each.count[1]); });

    Plot plot{.x = {.title = tr("Operator")}, .y = {.title = tr("Count"), .integral = true, .fromZero = true}};
    if (tallies.size() > mostOperatorKinds) {
        plot.note = tr("The %1 commonest of %2 operators").arg(mostOperatorKinds).arg(tallies.size());
        tallies.resize(mostOperatorKinds);
    }
    for (const Tally& tally : tallies)
        plot.categories << oneLine(tally.name);
    for (std::size_t side = 0; side < sides.size(); ++side) {
        PlotSeries series{sides[side].name(), Shape::Bars, sides[side].role};
        for (std::size_t row = 0; row < tallies.size(); ++row)
            series.points.push_back({static_cast<double>(row), tallies[row].count[side], series.name,
                                     sides[side].position, tallies[row].first[side]});
        plot.series.push_back(std::move(series));
    }
    return plot;
}

Plot rooflinePlot(const trace::Cursor& cursor, NodeId, const Progress& progress)
{
    Plot plot{.x = {.title = tr("FLOP per byte"), .logarithmic = true},
              .y = {.title = tr("Attainable rate"), .unit = "FLOP/s", .logarithmic = true},
              .note = tr("At best, given 1 TB/s and 20 TFLOP/s.")};
    const auto onRoof = [](double intensity) {
        return PlotPoint{intensity, std::min(peakFlops, intensity * peakBandwidth)};
    };
    const double ridge = peakFlops / peakBandwidth;
    double lowest = ridge, highest = ridge;
    for (const Side& side : sidesAt(cursor)) {
        PlotSeries series{side.name(), Shape::Dots, side.role};
        for (const NodeId node : side.state.graph.nodes()) {
            progress.check();
            const analysis::Cost cost = analysis::costOf(side.state.graph, side.state.types, node);
            if (cost.flops <= 0 || cost.traffic <= 0 || !cost.complete())
                continue;
            PlotPoint point = onRoof(cost.flops / cost.traffic);
            point.label = oneLine(nameOf(side.state.graph, node));
            point.position = side.position;
            point.node = node;
            lowest = std::min(lowest, point.x);
            highest = std::max(highest, point.x);
            series.points.push_back(std::move(point));
        }
        plot.series.push_back(std::move(series));
    }
    if (plot.series.front().points.empty())
        return {.note = tr("No kernel has known arithmetic and memory traffic.")};
    plot.series.insert(plot.series.begin(),
                       {{}, Shape::Line, Role::Guide, {onRoof(lowest / 2), onRoof(ridge), onRoof(highest * 2)}});
    return plot;
}

} // namespace

std::vector<PlotKind> costPlots()
{
    using trace::Verdict;
    return {
        byStep(
            tr("Operators by Step"), {.title = tr("Operators"), .integral = true},
            [](const Verdict& verdict) { return static_cast<double>(verdict.ops); }, false),
        byStep(
            tr("Kernels by Step"), {.title = tr("Kernels"), .integral = true},
            [](const Verdict& verdict) { return static_cast<double>(verdict.cost.kernels); }, false),
        byStep(
            tr("Memory traffic by Step"), {.title = tr("Memory traffic"), .unit = "B"},
            [](const Verdict& verdict) { return verdict.cost.traffic; }, true),
        byStep(
            tr("FLOPs by Step"), {.title = tr("Arithmetic"), .unit = "FLOP", .fromZero = true},
            [](const Verdict& verdict) { return verdict.cost.flops; }, true),
        byStep(
            tr("Lookups by Step"), {.title = tr("Lookups"), .integral = true, .fromZero = true},
            [](const Verdict& verdict) { return verdict.cost.lookups; }, false),
        {tr("Live memory"), PlotKind::Scope::Step, liveMemoryPlot},
        {tr("Operator counts"), PlotKind::Scope::Step, operatorCountPlot},
        {tr("Roofline"), PlotKind::Scope::Step, rooflinePlot},
    };
}

} // namespace fuselens::ui
