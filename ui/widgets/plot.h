#pragma once

#include "core/trace/cursor.h"

#include <QColor>
#include <QStringList>

#include <functional>
#include <optional>
#include <vector>

namespace fuselens::ui {

struct PlotPoint {
    double x = 0, y = 0;
    QString label{}; ///< Plain text, for its tooltip and its row of CSV.
    // A click on the point goes to whichever of these it has.
    std::optional<std::size_t> position{};
    NodeId node{};
};

struct PlotSeries {
    enum class Shape : std::uint8_t { Line, Stairs, Bars, Dots };
    /// Colours come from the theme. Plain series take its series colours in turn.
    enum class Role : std::uint8_t { Plain, Before, After, Fault, Guide };

    QString name{};
    Shape shape = Shape::Line;
    Role role = Role::Plain;
    std::vector<PlotPoint> points{}; ///< By rising x, unless they are Dots.
};

struct PlotAxis {
    QString title{};
    QString unit{}; ///< "B", "FLOP": ticks then read "3.2 MB".
    bool logarithmic = false;
    bool integral = false;
    bool fromZero = false;
};

/// A chart as plain data, which any thread may make.
struct Plot {
    PlotAxis x{}, y{};
    std::vector<PlotSeries> series{};
    /// If given, x is an index into these, and the bars lie on their sides so that the names can be read.
    QStringList categories{};
    /// Plain text: a caveat under the chart, or with no points, the reason why there are none.
    QString note{};
};

/// One row for each point.
QString toCsv(const Plot& plot);

/// A chart that the Plots panel offers.
struct PlotKind {
    /// What makes it out of date. The x of a chart of the Trace is the position, which the panel marks.
    enum class Scope : std::uint8_t { Trace, Step, Selection };

    QString title;
    Scope scope = Scope::Step;
    /// Runs on another thread. `node` is Document::currentNode().
    std::function<Plot(const trace::Cursor& cursor, NodeId node, const Progress& progress)> make;
};

} // namespace fuselens::ui
