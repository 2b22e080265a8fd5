#include "core/eval/statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace fuselens::eval {

Statistics statisticsOf(const std::vector<double>& cells)
{
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    Statistics statistics{.count = cells.size(), .least = nan, .greatest = nan};
    double finite = 0;
    double squares = 0; // About the running mean, by Welford's method.
    for (const double cell : cells) {
        if (!std::isfinite(cell)) {
            ++(std::isnan(cell) ? statistics.nans : statistics.infinities);
            continue;
        }
        statistics.zeros += cell == 0 ? 1 : 0;
        statistics.least = std::fmin(statistics.least, cell);
        statistics.greatest = std::fmax(statistics.greatest, cell);
        const double surprise = cell - statistics.mean;
        statistics.mean += surprise / ++finite;
        squares += surprise * (cell - statistics.mean);
    }
    statistics.mean = finite > 0 ? statistics.mean : nan;
    statistics.deviation = std::sqrt(squares / finite);
    return statistics;
}

std::string toString(const Statistics& statistics)
{
    std::string text = std::isnan(statistics.mean)
        ? "no finite elements"
        : fmt::format("min {:.6g}, max {:.6g}, mean {:.6g}", statistics.least, statistics.greatest, statistics.mean);
    if (statistics.nans > 0)
        text += fmt::format(", {} NaN", statistics.nans);
    if (statistics.infinities > 0)
        text += fmt::format(", {} infinite", statistics.infinities);
    return text;
}

Histogram histogramOf(const std::vector<double>& cells, std::size_t mostBins)
{
    const Statistics statistics = statisticsOf(cells);
    if (std::isnan(statistics.least) || mostBins == 0)
        return {};
    const auto bins = static_cast<double>(mostBins);
    const double range = statistics.greatest - statistics.least;
    Histogram histogram{statistics.least, statistics.greatest / bins - statistics.least / bins,
                        std::vector<double>(mostBins)};
    const auto isWhole = [](double cell) { return !std::isfinite(cell) || cell == std::floor(cell); };
    if (histogram.width == 0 || (range < 0x1p53 && std::ranges::all_of(cells, isWhole))) {
        histogram.start -= 0.5;
        histogram.width = std::ceil((range + 1) / bins);
        histogram.counts.resize(static_cast<std::size_t>(std::ceil((range + 1) / histogram.width)));
    }
    const auto last = static_cast<double>(histogram.counts.size() - 1);
    for (const double cell : cells) {
        if (std::isfinite(cell))
            ++histogram.counts[static_cast<std::size_t>(std::min((cell - histogram.start) / histogram.width, last))];
    }
    return histogram;
}

} // namespace fuselens::eval
