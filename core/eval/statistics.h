#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace fuselens::eval {

/// Of a tensor's cells. The figures cover the finite ones, and are NaN if there are none.
struct Statistics {
    std::size_t count = 0, zeros = 0, nans = 0, infinities = 0;
    double least = 0, greatest = 0, mean = 0, deviation = 0;
};

Statistics statisticsOf(const std::vector<double>& cells);

/// "min -1.2, max 3.4, mean 0.05, 2 NaN"
std::string toString(const Statistics& statistics);

/// Equal bins over the finite cells.
struct Histogram {
    double start = 0, width = 1;
    std::vector<double> counts;
};

/// Whole numbers get bins that are a whole number wide and centred on them.
Histogram histogramOf(const std::vector<double>& cells, std::size_t mostBins);

} // namespace fuselens::eval
